package artifacts

import (
	"encoding/json"
	"os"

	"github.com/sirupsen/logrus"

	"fnmflow/internal/durable"
)

// A Timing says how long a stage took to make an artifact. It lies in a side file, as it differs from run to run.
type Timing struct {
	WallSeconds float64 `json:"wall_seconds"`
	CPUSeconds  float64 `json:"cpu_seconds"`
	// WorkSeconds is the wall time of the stage's own work (solving, training, predicting), without reading and
	// writing.
	WorkSeconds float64 `json:"work_seconds"`
	Rows        int     `json:"rows"`
	Threads     int     `json:"threads"`
	// StepSeconds is the median time of a training step, and 0 for other stages.
	StepSeconds float64 `json:"step_seconds,omitempty"`
}

// TimingPath returns the path of the side file of an artifact.
func TimingPath(artifact string) string { return artifact + ".time.json" }

// TrainingOf names the training that led to an errors file. Its side file is a copy of the model's, or the total of an
// ensemble's.
func TrainingOf(errorsFile string) string { return errorsFile + ".train" }

// WriteTiming writes the side file of an artifact.
func WriteTiming(artifact string, timing Timing) error {
	return durable.WriteJSON(TimingPath(artifact), timing)
}

// ReadTiming reads the side file of an artifact. If there is none, the error is fs.ErrNotExist.
func ReadTiming(artifact string) (Timing, error) {
	var timing Timing
	text, err := os.ReadFile(TimingPath(artifact))
	if err == nil {
		err = json.Unmarshal(text, &timing)
	}
	return timing, inFile(TimingPath(artifact), err)
}

// SumTimings writes the side file of a merged data set: the times of its shards as if they had run one after another,
// on the most threads that any had. Shards without a readable timing are left out, with their rows.
func SumTimings(merged string, shards []string) error {
	var sum Timing
	threadSeconds := 0.0
	for _, shard := range shards {
		t, err := ReadTiming(shard)
		if err != nil {
			logrus.Warnf("%v; the merged timing leaves this shard out", err)
			continue
		}
		sum.WallSeconds += t.WallSeconds
		sum.CPUSeconds += t.CPUSeconds
		sum.Rows += t.Rows
		sum.Threads = max(sum.Threads, t.Threads)
		threadSeconds += t.WorkSeconds * float64(t.Threads)
	}
	sum.WorkSeconds = threadSeconds / float64(max(1, sum.Threads))
	return WriteTiming(merged, sum)
}
