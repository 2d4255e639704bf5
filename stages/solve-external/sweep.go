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
	"fnmflow/stages/internal/solve"
)

// maxWarnings is the number of failed runs that are logged as they happen.
const maxWarnings = 10

// A sweep runs the solver once for each distinct sample of a parameter file.
type sweep struct {
	runs *external.Runs

	mutex       sync.Mutex
	failures    map[string]string // by the name of the run
	ran, reused int
	runTime     time.Duration // of all runs together, reused ones included
}

func (s *sweep) run(ctx context.Context, stage *cli.Stage, params *artifacts.Dataset, inputs []quantity.Quantity) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(stage.Threads())
	started := map[string]bool{}
	advance := stage.Progress("running", params.Rows())
	scanErr := params.Scan(quantity.Names(inputs), nil, func(batch *artifacts.Batch) error {
		for row, id := range batch.IDs {
			if err := ctx.Err(); err != nil {
				return err
			}
			sample := solve.AppendInput(nil, batch, row)
			name := s.runs.Name(sample)
			s.runs.Link(id, name)
			if batch.Failures[row] != "" || started[name] {
				advance(1)
				continue
			}
			started[name] = true
			group.Go(func() error {
				defer advance(1)
				outcome, err := s.runs.Solve(ctx, sample)
				if err == nil {
					s.note(id, name, outcome)
				}
				return err
			})
		}
		return nil
	})
	if err := cmp.Or(group.Wait(), scanErr); err != nil {
		return err
	}
	logrus.Infof("ran %d samples and reused %d in %s", s.ran, s.reused, s.runs.Folder())
	return nil
}

func (s *sweep) note(id int64, name string, outcome external.Outcome) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.runTime += outcome.Time
	if outcome.Reused {
		s.reused++
		return
	}
	s.ran++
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

// collect is the solve.Func that reads what run left.
func (s *sweep) collect(outputs [][]float64, sample []float64) error {
	if failure, failed := s.failures[s.runs.Name(sample)]; failed {
		return errors.New(failure)
	}
	return s.runs.Read(outputs, sample)
}
