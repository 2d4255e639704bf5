package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer"
	"fnmflow/artifacts/importer/formats"
	"fnmflow/internal/durable"
	"fnmflow/quantity"
	"fnmflow/solvers/external"
	"fnmflow/stages/internal/solve"
)

// parameters are the columns of a data set that the solver gets: those that hold numbers, and are no notes.
type parameters struct {
	data   *artifacts.Dataset
	inputs []quantity.Quantity
	// integers holds, by name, the whole of each input that a float64 could round, such as random seeds.
	integers map[string][]int64
}

// openParameters opens a Parquet file, or else a data set that it makes of a table, in a scratch folder beside out.
func openParameters(ctx context.Context, path, out string) (*artifacts.Dataset, error) {
	data, err := artifacts.Open(path)
	if err == nil {
		return data, nil
	}
	scratch, err := durable.ScratchFolder(out)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch) // the open file outlives its name
	converted := filepath.Join(scratch, "parameters.parquet")
	if err := importer.EachColumn(ctx, formats.Source{Path: path}, converted); err != nil {
		return nil, err
	}
	data, err = artifacts.Open(converted)
	if err == nil {
		data.Path = path
	}
	return data, err
}

func parametersOf(data *artifacts.Dataset) (parameters, error) {
	p := parameters{data: data, integers: map[string][]int64{}}
	if _, err := data.Quantities(slices.Sorted(maps.Keys(data.Unreadable))...); err != nil {
		return p, err
	}
	for _, c := range data.Columns {
		if c.Note {
			continue
		}
		if c.Type == artifacts.Text || c.Optional {
			logrus.Warnf("%s: column %q does not always hold numbers, so the solver does not get it", data.Path, c.Name)
			continue
		}
		p.inputs = append(p.inputs, c.Quantity)
		if c.Type != artifacts.Int64 {
			continue
		}
		values, err := data.Integers(c.Name)
		if err != nil {
			return p, err
		}
		if slices.ContainsFunc(values, isBeyondFloat) {
			p.integers[c.Name] = values
		}
	}
	if p.inputs == nil {
		return p, fmt.Errorf("%s: has no column of numbers", data.Path)
	}
	return p, nil
}

func isBeyondFloat(n int64) bool { return n < -external.MaxExact || n > external.MaxExact }

// floats returns the inputs that are stored as float64.
func (p parameters) floats() []quantity.Quantity {
	isInteger := func(q quantity.Quantity) bool { return p.integers[q.Name] != nil }
	return slices.DeleteFunc(slices.Clone(p.inputs), isInteger)
}

// scan visits the sample of each row that has not failed.
func (p parameters) scan(visit func(external.Sample) error) error {
	return p.data.Scan(quantity.Names(p.inputs), nil, func(batch *artifacts.Batch) error {
		for row, failure := range batch.Failures {
			if failure != "" {
				continue
			}
			if err := visit(p.sample(batch, row)); err != nil {
				return err
			}
		}
		return nil
	})
}

// sample returns a row of a batch of the inputs.
func (p parameters) sample(batch *artifacts.Batch, row int) external.Sample {
	sample := external.Sample{Values: solve.AppendInput(nil, batch, row), Integers: map[string]int64{}}
	for name, values := range p.integers {
		if n := values[batch.Rows[row]]; isBeyondFloat(n) {
			sample.Integers[name] = n
		}
	}
	return sample
}
