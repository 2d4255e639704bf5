package response

import (
	"context"
	"fmt"
	"math"
	"slices"

	"fnmflow/analysis/surrogate"
	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// Runs are some of the solver's runs.
type Runs struct {
	// Solved and Failed hold their parameters x.
	Solved, Failed [][]float64
	// Results has the y of the first solved ones, with NaN or nothing for a value that is not known.
	Results [][]float64
}

// Join adds the other runs, apart from those that it has and from their results.
func (r Runs) Join(others Runs) Runs {
	join := func(known, more [][]float64) [][]float64 {
		isKnown := func(x []float64) bool {
			return slices.ContainsFunc(known, func(other []float64) bool { return slices.Equal(x, other) })
		}
		return slices.Concat(known, slices.DeleteFunc(slices.Clone(more), isKnown))
	}
	return Runs{join(r.Solved, others.Solved), join(r.Failed, others.Failed), r.Results}
}

// Rows returns the most that a model was trained on.
func (s *Surrogate) Rows() (rows int) {
	for _, m := range s.ensemble.Members {
		rows = max(rows, len(m.Hashes))
	}
	return rows
}

// RecordedRuns returns those of the first model, whose labels are the ensemble's, if it records all their parameters.
func (s *Surrogate) RecordedRuns() (runs Runs) {
	m, columns := s.ensemble.Members[0], s.Space.columns
	failed := slices.DeleteFunc(samplesOf(columns, m.Failed), func(sample [][]float64) bool {
		return artifacts.FirstNotFinite(slices.Concat(sample...)) >= 0
	})
	solved := samplesOf(columns, m.Solved)
	runs.Solved = s.Space.parametersOf(columns, solved)
	runs.Failed = s.Space.parametersOf(columns, failed)
	runs.Results = make([][]float64, len(runs.Solved))
	for _, q := range s.Observables {
		values := m.Solved(q)
		if len(values) != len(runs.Solved) {
			values = slices.Repeat([][]float64{slices.Repeat([]float64{math.NaN()}, q.Size())}, len(runs.Solved))
		}
		for i := range values {
			runs.Results[i] = append(runs.Results[i], values[i]...)
		}
	}
	for i, sample := range solved {
		if !s.Space.holds(runs.Solved[i], sample) {
			runs.Results[i] = nil
		}
	}
	return runs
}

// holds reports whether x gives a sample of the columns. It does not if a prior now fixes one of its values elsewhere.
func (s *Space) holds(x []float64, sample [][]float64) bool {
	values := quantity.NewSamples(s.columns)
	s.scatter(values, x)
	return slices.EqualFunc(slices.Concat(values...), slices.Concat(sample...), func(a, b float64) bool {
		return math.Abs(a-b) <= quantity.SingleRounding*math.Abs(b)
	})
}

// samplesOf returns the rows of some columns, or nil unless each column has as many.
func samplesOf(columns []quantity.Quantity, rowsOf func(quantity.Quantity) [][]float64) (samples [][][]float64) {
	for c, q := range columns {
		rows := rowsOf(q)
		if c == 0 {
			samples = make([][][]float64, len(rows))
		}
		if len(rows) != len(samples) {
			return nil
		}
		for i, row := range rows {
			samples[i] = append(samples[i], row)
		}
	}
	return samples
}

// ReadRuns returns those in some data sets or parameter files.
func (s *Surrogate) ReadRuns(ctx context.Context, paths []string) (runs Runs, err error) {
	var columns []quantity.Quantity
	for b := range s.Space.varying {
		if surrogate.Index(columns, b.Column) < 0 {
			columns = append(columns, s.Space.columns[b.column])
		}
	}
	var solved, failed [][][]float64
	for _, path := range paths {
		err := scanFile(ctx, path, columns, func(sample [][]float64, hasFailed bool) {
			if hasFailed {
				failed = append(failed, sample)
			} else {
				solved = append(solved, sample)
			}
		})
		if err != nil {
			return runs, err
		}
	}
	return Runs{Solved: s.Space.parametersOf(columns, solved), Failed: s.Space.parametersOf(columns, failed)}, nil
}

// scanFile visits the rows that have all their values in the columns. Only a failed one may lack any.
func scanFile(ctx context.Context, path string, columns []quantity.Quantity, visit func([][]float64, bool)) error {
	file, err := artifacts.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := file.Expect(columns...); err != nil {
		return err
	}
	data, err := file.Arranged(columns...)
	if err != nil {
		return err
	}
	return data.Scan(quantity.Names(columns), nil, func(b *artifacts.Batch) error {
		for row, failure := range b.Failures {
			sample := make([][]float64, len(columns))
			for c := range columns {
				sample[c] = slices.Clone(b.Sample(c, row))
			}
			if artifacts.FirstNotFinite(slices.Concat(sample...)) < 0 {
				visit(sample, failure != "")
			} else if failure == "" {
				return fmt.Errorf("%s: id %d: a parameter is not a finite number", path, b.IDs[row])
			}
		}
		return ctx.Err()
	})
}

// parametersOf returns the x of each sample of some columns, which include all that vary.
func (s *Space) parametersOf(quantities []quantity.Quantity, samples [][][]float64) (xs [][]float64) {
	for _, sample := range samples {
		x := make([]float64, s.Dim())
		for b := range s.varying {
			at := surrogate.Index(quantities, b.Column)
			copy(x[b.first:][:b.Dim], sample[at][b.offset:])
			for i := range b.Values.All { // the column of a choice has a 1 at the chosen value
				if sample[at][b.offset+i] > 0.5 {
					x[b.first] = float64(i)
				}
			}
		}
		xs = append(xs, x)
	}
	return xs
}
