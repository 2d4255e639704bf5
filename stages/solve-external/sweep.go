package main

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"

	"fnmflow/artifacts"
	"fnmflow/quantity"
	"fnmflow/solvers/external"
	"fnmflow/stages/internal/cli"
)

// maxWarnings is the number of failed runs that are logged as they happen.
const maxWarnings = 10

// A sweep runs the solver once for each distinct sample of a parameter file.
type sweep struct {
	runs *external.Runs
	parameters
	// names holds the name of each row's run, by the row's position.
	names map[int]string

	mutex       sync.Mutex
	failures    map[string]string // by the name of the run
	running     map[string]bool
	ran, reused int
	runTime     time.Duration // of all runs together, reused ones included
}

func newSweep(runs *external.Runs, p parameters) *sweep {
	return &sweep{
		runs: runs, parameters: p, names: map[int]string{}, failures: map[string]string{}, running: map[string]bool{},
	}
}

func (s *sweep) run(ctx context.Context, stage *cli.Stage, shard artifacts.Shard) error {
	keys, err := s.data.RowNames()
	if err != nil {
		return err
	}
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(stage.Threads())
	first, end := shard.Range(s.data.Rows())
	advance := stage.Progress("running", end-first)
	scanErr := s.data.ScanRange(quantity.Names(s.inputs), first, end, func(batch *artifacts.Batch) error {
		for row, position := range batch.Rows {
			id := keys.Apply(artifacts.Row{ID: batch.IDs[row]}, position).ID
			if err := running.Err(); err != nil {
				return err
			}
			sample := s.sample(batch, row)
			name := s.runs.Name(sample)
			s.names[position] = name
			s.runs.Link(id, name)
			if batch.Failures[row] != "" || !s.begin(name) {
				advance(1)
				continue
			}
			group.Go(func() error {
				defer advance(1)
				outcome, err := s.runs.Solve(running, sample)
				if err == nil {
					s.note(id, name, outcome)
				}
				return err
			})
		}
		return nil
	})
	if err := cmp.Or(group.Wait(), scanErr, s.runs.Finish(ctx)); err != nil {
		return err
	}
	if shard.IsWhole() {
		if err := s.runs.CheckCodes(); err != nil {
			return err
		}
	}
	logrus.Infof("ran %d samples and reused %d in %s", s.ran, s.reused, s.runs.Folder())
	return nil
}

// begin marks a sample as running, unless an earlier row has it running or failed.
func (s *sweep) begin(name string) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if _, failed := s.failures[name]; failed || s.running[name] {
		s.reused++
		return false
	}
	s.running[name] = true
	return true
}

func (s *sweep) note(id int64, name string, outcome external.Outcome) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.running, name)
	s.runTime += outcome.Time
	if outcome.Reused {
		s.reused++
	} else {
		s.ran++
	}
	if outcome.Failure == "" {
		return
	}
	s.failures[name] = outcome.Failure
	switch {
	case len(s.failures) > maxWarnings:
	case outcome.LastLogLine == "":
		logrus.Warnf("id %d: %s", id, outcome.Failure)
	default:
		logrus.Warnf("id %d: %s; the log ends with %q", id, outcome.Failure, outcome.LastLogLine)
	}
}

// wallTime returns how long the sweep would take with nothing to reuse.
func (s *sweep) wallTime(threads int) time.Duration {
	return s.runTime / time.Duration(max(1, min(threads, s.ran+s.reused)))
}

// collect is the problem.Func that reads what run left.
func (s *sweep) collect(outputs [][]float64, input []float64) error {
	name := s.names[int(input[len(input)-1])]
	if failure, failed := s.failures[name]; failed {
		return errors.New(failure)
	}
	return s.runs.Read(outputs, name)
}
