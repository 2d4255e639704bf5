package fnm_test

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/internal/durable"
	"fnmflow/quantity"
)

func checkpointOf(output string) *artifacts.Checkpoint {
	return artifacts.NewCheckpoint(output, func() (string, error) { return "job", nil })
}

// stoppedAfter trains until the progress has come to stop, and returns how far it came.
// The model is nil if it was stopped.
func stoppedAfter(
	t *testing.T, data *artifacts.Dataset, s fnm.Settings, output string, stop int,
) (m *fnm.Model, reports int) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := 0
	s.Checkpoint, s.Progress = checkpointOf(output), func(int) func(int) {
		return func(n int) {
			done, reports = done+n, reports+1
			if done >= stop {
				cancel()
			}
		}
	}
	m, _, err := fnm.Train(ctx, data, s)
	if err != nil && !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	return m, reports
}

// mirroredData declares that z → −z gives q = (4 − q₁, q₂).
func mirroredData(t *testing.T) *artifacts.Dataset {
	mirror := quantity.Symmetry{Name: "mirror", Actions: map[string]quantity.Action{
		"z": {Matrix: [][]float64{{-1, 0}, {0, -1}}}, "q": {Matrix: [][]float64{{-1, 0}, {0, 1}},
			Offset: []float64{4, 0}},
	}}
	return someRows(t, 0, rowsInFile, func(h *artifacts.Header) { h.Symmetries = []quantity.Symmetry{mirror} }, drawn)
}

func TestStoppedTrainingGoesOnToTheSameBytes(t *testing.T) {
	const steps = 40
	data, rng := mirroredData(t), rand.New(rand.NewPCG(8, 1))
	for name, change := range map[string]func(*fnm.Settings){
		"SOAP":           func(*fnm.Settings) {},
		"Adam":           func(s *fnm.Settings) { s.Optimizer = "adam" },
		"Muon":           func(s *fnm.Settings) { s.Optimizer = "muon" },
		"paper":          func(s *fnm.Settings) { s.Recipe, s.Outputs = fnm.PaperRecipe, []string{"q"} },
		"symmetric MLP":  func(s *fnm.Settings) { s.Kind, s.Inputs, s.Outputs = fnm.MLP, []string{"z"}, []string{"q"} },
		"polynomial":     func(s *fnm.Settings) { s.Kind = fnm.Polynomial },
		"Leray-Schauder": func(s *fnm.Settings) { s.Kind = fnm.LeraySchauder },
		"fixed point":    func(s *fnm.Settings) { s.Kind, s.FixedPoint = fnm.Polynomial, true },
	} {
		t.Run(name, func(t *testing.T) {
			data, s, output := data, small("f", "u"), filepath.Join(t.TempDir(), "model.arrow")
			s.Steps, s.Width, s.Batch = steps, 8, 7
			change(&s)
			if s.FixedPoint {
				data = equationData(t)
				s.Inputs, s.Outputs = []string{data.Columns[0].Name}, []string{data.Columns[1].Name}
			}
			want, stop := savedBytes(t, trained(t, data, s)), 0
			for stop < steps {
				before := stop
				stop, s.Threads = min(steps, stop+1+rng.IntN(15)), 1+rng.IntN(3)
				if m, reports := stoppedAfter(t, data, s, output, stop); m != nil ||
					reports != stop-before+min(before, 1) {
					t.Fatalf("from step %d to %d it reported %d times", before, stop, reports)
				}
			}
			if m, _ := stoppedAfter(t, data, s, output, steps+1); !bytes.Equal(savedBytes(t, m), want) {
				t.Error("the model differs from that of an unbroken run")
			}
		})
	}
}

func TestAGaussianProcessGoesOnToTheSameBytes(t *testing.T) {
	data, output := smoothData(t), filepath.Join(t.TempDir(), "model.arrow")
	s := fnm.Settings{Kind: fnm.GaussianProcess, Inputs: []string{"z"}, Outputs: []string{"q", "u"}, Threads: 1}
	unbroken, steps := stoppedAfter(t, data, s, filepath.Join(t.TempDir(), "other.arrow"), 1000)
	var size int64
	for stop := 1; stop < steps; stop += 2 {
		stoppedAfter(t, data, s, output, stop)
		before := size
		if size = must(os.Stat(durable.CheckpointPath(output))).Size(); size <= before {
			t.Errorf("after %d of %d steps the checkpoint holds nothing new", stop, steps)
		}
	}
	if m, _ := stoppedAfter(t, data, s, output, 1000); !bytes.Equal(savedBytes(t, m), savedBytes(t, unbroken)) {
		t.Error("the model differs from that of an unbroken run")
	}
}

func TestATimeLimitKeepsItsSteps(t *testing.T) {
	data, s, output := smoothData(t), small("z", "q"), filepath.Join(t.TempDir(), "model.arrow")
	s.Steps, s.TimeLimit = 0, time.Nanosecond
	stoppedAfter(t, data, s, output, 1)
	s.TimeLimit = 2 * time.Second // as if the machine were now faster
	if m, _ := stoppedAfter(t, data, s, output, 1<<30); m.Training.Steps != 1 {
		t.Errorf("a run of 1 step resumed as one of %d", m.Training.Steps)
	}
}

func TestDivergenceLeavesNoCheckpoint(t *testing.T) {
	data, s, output := smoothData(t), small("z", "q"), filepath.Join(t.TempDir(), "model.arrow")
	s.Steps, s.LearningRate = 50, 1e30
	stoppedAfter(t, data, s, output, 1)
	must(os.Stat(durable.CheckpointPath(output)))
	s.Checkpoint = checkpointOf(output)
	_, _, err := fnm.Train(t.Context(), data, s)
	expectError(t, err, "the loss became")
	if left := must(os.ReadDir(filepath.Dir(output))); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}
