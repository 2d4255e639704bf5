package solve

import (
	"bufio"
	"encoding/gob"
	"io"
	"maps"
	"time"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
	"fnmflow/internal/durable"
)

// snapshotRate, in bytes a second, bounds what a solver writes besides its data set. A snapshot repeats the rows that
// are in no row group yet, so a fast solver saves just after it has written a group, and a slow one after most rows.
const snapshotRate = 1 << 20

// A snapshot, followed by the writer's state, is a sweep's progress. The row groups that are written stay where they
// are.
type snapshot struct {
	// Ahead holds, by position, the solved rows that wait for an earlier one.
	Ahead  map[int]artifacts.Row
	Timing artifacts.Timing
}

// progress is what a sweep keeps for its snapshots.
type progress struct {
	checkpoint *durable.Checkpoint
	// ahead holds the rows of the last run's Ahead that this run has not reached.
	ahead    map[int]artifacts.Row
	earlier  artifacts.Timing
	solving  time.Duration // in this run, summed over the threads
	rowBytes int           // of the row that was solved last
	unsaved  bool
	savedAt  time.Time
}

func (s *sweep) resume() error {
	var saved snapshot
	resumed, err := s.checkpoint.Load(func(r io.Reader) error {
		buffered := bufio.NewReader(r) // so that gob reads no further than it must
		if err := gob.NewDecoder(buffered).Decode(&saved); err != nil {
			return err
		}
		return s.writer.Resume(buffered)
	})
	if err != nil {
		return err
	}
	s.ahead, s.earlier, s.savedAt = saved.Ahead, saved.Timing, time.Now()
	if resumed {
		logrus.Infof("resuming with %d of %d rows done", s.writer.Rows()+len(s.ahead), s.end-s.first)
	}
	return nil
}

func (s *sweep) saveIfDue() error {
	if !s.unsaved || !s.checkpoint.Due() {
		return nil
	}
	size := s.writer.StateBytes() + (s.waiting+len(s.ahead))*s.rowBytes
	if float64(size) > snapshotRate*time.Since(s.savedAt).Seconds() {
		return nil
	}
	return s.save()
}

// saveAll saves every row that is solved by now.
func (s *sweep) saveAll() error {
	for len(s.pool.solved) > 0 {
		s.note(<-s.pool.solved)
	}
	if !s.unsaved {
		return nil
	}
	return s.save()
}

func (s *sweep) save() error {
	err := s.checkpoint.Save(func(w io.Writer) error {
		saved := snapshot{Ahead: map[int]artifacts.Row{}, Timing: s.timing()}
		maps.Copy(saved.Ahead, s.ahead)
		for position := s.written(); position < s.started; position++ {
			if slot := s.slotOf(position); slot.done {
				saved.Ahead[position] = slot.row
			}
		}
		wall, cpu := s.stage.Elapsed()
		saved.Timing.WallSeconds += wall
		saved.Timing.CPUSeconds += cpu
		if err := gob.NewEncoder(w).Encode(saved); err != nil {
			return err
		}
		return s.writer.SaveState(w)
	})
	s.unsaved, s.savedAt = false, time.Now()
	return err
}

// timing returns the work of all runs, and the wall and CPU time of the earlier ones.
func (s *sweep) timing() artifacts.Timing {
	timing := s.earlier
	timing.Rows = s.end - s.first
	timing.WorkSeconds += s.solving.Seconds() / float64(max(1, len(s.pool.funcs)))
	if s.job.Collects != nil {
		timing.WorkSeconds += s.job.Collects.Seconds()
	}
	return timing
}
