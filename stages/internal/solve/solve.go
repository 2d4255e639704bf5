// Package solve is the driver of the solver stages. It streams the rows of a parameter file through a solver on all
// threads and writes the results in the same order, so that the bytes do not depend on the number of threads and the
// memory does not depend on the number of rows. A row that fails keeps its place and its reason. The driver also gives
// every solver its shards, and saves and resumes its progress.
package solve

import (
	"context"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
	"fnmflow/quantity"
	"fnmflow/solvers/problem"
	"fnmflow/stages/internal/cli"
)

// garbagePercent keeps a long sweep's memory at that of a short one, where Go would let garbage double it. The heap is
// a few large buffers without pointers, so collecting often costs next to nothing.
const garbagePercent = 15

// A Driver holds the flags that every solver has.
type Driver struct {
	// Params and Out are the paths of the parameter file and of the data set.
	Params, Out *string
	Shard       artifacts.Shard
	// Open opens the parameter file. By default it must be Parquet.
	Open  func(path string) (*artifacts.Dataset, error)
	stage *cli.Stage
}

// New declares --params, --out and --shard.
func New(stage *cli.Stage) *Driver {
	d := &Driver{
		stage:  stage,
		Params: stage.Input("params", "parameter `file`"),
		Out:    stage.Output("out", "data set `file` to write"),
	}
	d.Open = artifacts.Open
	usage := "solve only part `i/n` of the rows, with i from 1 to n; merge-shards joins the parts"
	stage.Flags.Func("shard", usage, func(text string) (err error) {
		d.Shard, err = artifacts.ParseShard(text)
		return err
	})
	stage.Unrecorded("shard") // the merged data set is the same
	return d
}

// Run opens the parameter file and solves the job that newJob makes for it. It writes the data set and its timing.
// It is an error if no row is solved, except in a shard.
func (d *Driver) Run(ctx context.Context, newJob func(params *artifacts.Dataset) (problem.Job, error)) error {
	params, err := d.Open(*d.Params)
	if err != nil {
		return err
	}
	defer params.Close()
	// This hashes the inputs once and for all, as newJob may take days, in which they could be replaced.
	if _, err := d.stage.Provenance(); err != nil {
		return err
	}
	job, err := newJob(params)
	if err != nil {
		return err
	}
	// A loop goes on from a proposed batch that is empty or that fails: the next round learns from it.
	isProposed := params.Provenance.Stage == "propose-runs"
	if params.Rows() == 0 && !isProposed {
		return fmt.Errorf("%s: has no rows", params.Path)
	}
	debug.SetGCPercent(garbagePercent)
	s, err := d.newSweep(params, job)
	if err != nil {
		return err
	}
	defer s.writer.Discard()
	if err := s.resume(); err != nil {
		return err
	}
	if err := s.run(ctx); err != nil {
		return err
	}
	if failed, first := s.writer.Failures(); failed == params.Rows() && d.Shard.IsWhole() && !isProposed {
		s.checkpoint.Remove()
		return fmt.Errorf("%s: no row could be solved; %s", params.Path, first)
	}
	if err := s.writer.Commit(); err != nil {
		return err
	}
	s.checkpoint.Remove()
	logrus.Infof("solved %d rows into %s", ReportFailures(s.writer), *d.Out)
	return d.stage.WriteTiming(*d.Out, s.timing())
}

// ReportFailures warns of the failed rows of a data set, if any, and returns the number of the others.
func ReportFailures(w *artifacts.Writer) (solved int) {
	failed, first := w.Failures()
	if failed > 0 {
		logrus.Warnf("%d of %d rows failed and have their reasons in the status column; %s", failed, w.Rows(), first)
	}
	return w.Rows() - failed
}

func (d *Driver) newSweep(params *artifacts.Dataset, job problem.Job) (*sweep, error) {
	s := &sweep{stage: d.stage, params: params, job: job}
	s.first, s.end = d.Shard.Range(params.Rows())
	var err error
	if s.pool, err = newPool(job, d.stage.Threads(), s.end-s.first); err != nil {
		return nil, fmt.Errorf("%s: %w", params.Path, err)
	}
	provenance, err := d.stage.Provenance()
	if err != nil {
		return nil, err
	}
	if s.names, err = params.RowNames(); err != nil {
		return nil, err
	}
	columns := slices.Clone(s.pool.columns)
	s.integers = slices.Sorted(maps.Keys(job.Integers))
	for _, name := range s.integers {
		columns = append(columns, artifacts.Column{Quantity: quantity.Quantity{Name: name}, Type: artifacts.Int64})
	}
	header := artifacts.Header{
		Columns: s.names.Extend(columns), Priors: job.Priors, Observables: job.Observables,
		Physics: job.Physics, Provenance: provenance, Chosen: params.Chosen,
	}
	if !d.Shard.IsWhole() {
		header.Details = job.ShardDetails
	}
	if s.writer, err = artifacts.Create(*d.Out, header); err != nil {
		return nil, err
	}
	s.writer.SetShard(d.Shard, params.Rows())
	if job.Collects == nil {
		s.checkpoint = d.stage.Checkpoint(*d.Out, s.first, s.end)
	}
	return s, nil
}
