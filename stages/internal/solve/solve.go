// Package solve is the driver of the solver stages. It streams the rows of a parameter file through a solver on all
// threads and writes the results in the same order, so that the bytes do not depend on the number of threads and the
// memory does not depend on the number of rows. A row that fails keeps its place and its reason.
package solve

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
	"fnmflow/quantity"
	"fnmflow/stages/internal/cli"
)

// A Func solves one sample. It fills outputs, which has a flat sample for each of the Job's Outputs, or returns why it
// cannot. input holds the values of the Job's Inputs, one after another, and the result must depend on it alone.
type Func func(outputs [][]float64, input []float64) error

// A Job says what a stage computes from each row.
type Job struct {
	// Inputs are the columns of the parameter file to read. Each is copied to the data set unless an output has its name.
	Inputs  []quantity.Quantity
	Outputs []quantity.Quantity
	// Observables are computed from the outputs as they are stored, so a reader who recomputes them gets the same.
	// Of several for one column, the first is computed and all are declared.
	Observables []quantity.Observable
	Priors      []quantity.Prior
	Physics     quantity.Physics
	// Residual adds the column "residual". A Func then has one more output, of one value, which is NaN until it sets it
	// and is stored even if the row fails.
	Residual bool
	// Exact stores fields as float64.
	Exact bool
	// EarlierWork is added to the time that the Funcs take, if they only collect results.
	EarlierWork time.Duration
	// NewFunc is called once for each thread that has work.
	NewFunc func() (Func, error)
}

// CheckPrior returns an error if params says that the column of prior, the problem's own, was drawn from another.
func CheckPrior(params *artifacts.Dataset, prior quantity.Prior, problem string) error {
	at := slices.IndexFunc(params.Priors, func(p quantity.Prior) bool { return p.Column == prior.Column })
	if at >= 0 && params.Priors[at] != prior {
		return fmt.Errorf("column %q was drawn from another prior (%s), not from that of %s",
			prior.Column, params.Priors[at].Describe(), problem)
	}
	return prior.Validate()
}

// RunFile opens a parameter file and runs the job that newJob makes for it.
func RunFile(ctx context.Context, stage *cli.Stage, path, out string, newJob func(*artifacts.Dataset) (Job, error)) error {
	params, err := artifacts.Open(path)
	if err != nil {
		return err
	}
	defer params.Close()
	job, err := newJob(params)
	if err != nil {
		return err
	}
	return Run(ctx, stage, params, out, job)
}

// Run solves every row of params and writes the data set, and its timing, to out. It is an error if no row is solved.
func Run(ctx context.Context, stage *cli.Stage, params *artifacts.Dataset, out string, job Job) error {
	if params.Rows() == 0 {
		return fmt.Errorf("%s: has no rows", params.Path)
	}
	pool, err := newPool(job, stage.Threads(), params.Rows())
	if err != nil {
		return fmt.Errorf("%s: %w", params.Path, err)
	}
	provenance, err := stage.Provenance()
	if err != nil {
		return err
	}
	writer, err := artifacts.Create(out, artifacts.Header{
		Columns: pool.columns, Priors: job.Priors, Observables: job.Observables, Physics: job.Physics, Provenance: provenance,
	})
	if err != nil {
		return err
	}
	defer writer.Discard()

	work := job.EarlierWork
	var failed failures
	advance := stage.Progress("solving", params.Rows())
	err = params.Scan(quantity.Names(job.Inputs), nil, func(batch *artifacts.Batch) error {
		for first := 0; first < batch.Len(); first += len(pool.slots) {
			start := time.Now()
			rows, err := pool.solve(ctx, batch, first, advance)
			if err != nil {
				return err
			}
			work += time.Since(start)
			for _, row := range rows {
				failed.note(row)
				if err := writer.Append(row); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if failed.count == params.Rows() {
		return fmt.Errorf("%s: no row could be solved; %s", params.Path, failed.first)
	}
	if err := writer.Commit(); err != nil {
		return err
	}
	if failed.count > 0 {
		logrus.Warnf("%d of %d rows failed and have their reasons in the status column; %s",
			failed.count, params.Rows(), failed.first)
	}
	logrus.Infof("solved %d rows into %s", params.Rows()-failed.count, out)
	return stage.WriteTiming(out, artifacts.Timing{WorkSeconds: work.Seconds(), Rows: params.Rows()})
}

// failures counts failed rows and describes the first.
type failures struct {
	count int
	first string
}

func (f *failures) note(row artifacts.Row) {
	if row.Failure == "" {
		return
	}
	if f.count++; f.count == 1 {
		f.first = fmt.Sprintf("id %d: %s", row.ID, row.Failure)
	}
}
