package seen

import (
	"context"
	"maps"
	"slices"
	"strings"

	"fnmflow/artifacts"
	"fnmflow/fnm/model"
	"fnmflow/fnm/trainset"
	"fnmflow/quantity"
)

// A model of few rows records their vectors, so that further runs can be chosen from the model alone.
const mostRuns, mostRunValues = 1024, 1 << 16

// Each prefix and a column's name are that of an array [rows, values] in a model file.
const solvedPrefix, failedPrefix = "runs.solved.", "runs.failed."

// Solved returns a vector in each of the model's rows, or nil if it records none of that name and size.
func (r *Rows) Solved(q quantity.Quantity) [][]float64 { return r.recorded(solvedPrefix, q) }

// Failed is Solved for the rows on which the solver failed. Their values may be NaN.
func (r *Rows) Failed(q quantity.Quantity) [][]float64 { return r.recorded(failedPrefix, q) }

func (r *Rows) recorded(prefix string, q quantity.Quantity) [][]float64 {
	for _, array := range r.runs {
		if array.Name == prefix+q.Name && len(array.Shape) == 2 && array.Shape[1] == q.Size() {
			return slices.Collect(slices.Chunk(slices.Clone(array.Float64), q.Size()))
		}
	}
	return nil
}

// recordRuns keeps the parameters of the rows, and then their results, as far as there is room.
func (r *Rows) recordRuns(ctx context.Context, rows trainset.Selection, t model.Task) error {
	if rows.Len() > mostRuns {
		return nil
	}
	parameters, results := quantity.Names(t.Inputs), quantity.Names(t.Outputs)
	for _, p := range r.priors {
		parameters = append(parameters, p.Column)
	}
	for _, o := range t.Observables {
		results = append(results, o.Column)
	}
	var names []string
	room := mostRunValues
	admit := func(candidates []string) {
		for _, name := range candidates {
			q, missing := rows.Quantities(name)
			if missing == nil && !q[0].IsField() && rows.Len()*q[0].Size() <= room && !slices.Contains(names, name) {
				names, room = append(names, name), room-rows.Len()*q[0].Size()
			}
		}
	}
	admit(parameters)
	if names == nil {
		return nil
	}
	failed := newTable(failedPrefix, names)
	if _, err := rows.ScanFailed(ctx, names, failed.add); err != nil {
		return err
	}
	admit(results)
	solved := newTable(solvedPrefix, names)
	err := rows.Scan(ctx, names, func(sample [][]float64) error {
		solved.add(sample)
		return nil
	})
	r.runs = slices.DeleteFunc(slices.Concat(solved, failed), func(a artifacts.Array) bool { return a.Shape[0] == 0 })
	return err
}

// A table has an array for each of some columns.
type table []artifacts.Array

func newTable(prefix string, names []string) (t table) {
	for _, name := range names {
		t = append(t, artifacts.Array{Name: prefix + name, Shape: make([]int, 2)})
	}
	return t
}

func (t table) add(sample [][]float64) {
	for c := 0; c < len(t) && t[c].Shape[0] < mostRuns; c++ {
		t[c].Shape[0]++
		t[c].Shape[1] = len(sample[c])
		t[c].Float64 = append(t[c].Float64, sample[c]...)
	}
}

func (r *Rows) readRuns(arrays model.Arrays) {
	for _, name := range slices.Sorted(maps.Keys(arrays)) {
		if strings.HasPrefix(name, solvedPrefix) || strings.HasPrefix(name, failedPrefix) {
			r.runs = append(r.runs, arrays[name])
		}
	}
}
