package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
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
	return slices.DeleteFunc(slices.Clone(p.inputs), func(q quantity.Quantity) bool { return p.integers[q.Name] != nil })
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
