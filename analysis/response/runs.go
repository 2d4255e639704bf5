package response

import (
	"context"
	"fmt"
	"slices"

	"fnmflow/analysis/surrogate"
	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// Runs hold the parameters x of some of the solver's runs.
type Runs struct{ Solved, Failed [][]float64 }

// Rows returns the most that a model was trained on.
func (s *Surrogate) Rows() (rows int) {
	for _, m := range s.ensemble.Members {
		rows = max(rows, len(m.Hashes))
	}
	return rows
}

// RecordedRuns returns those of the first model that reads all the parameters and records its rows, if there is one.
func (s *Surrogate) RecordedRuns() (runs Runs) {
	for _, m := range s.ensemble.Members {
		solved, failed := m.Vectors()
		runs = Runs{s.Space.parametersOf(m.Inputs, solved), s.Space.parametersOf(m.Inputs, failed)}
		if runs.Solved != nil {
			break
		}
	}
	return runs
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
	return Runs{s.Space.parametersOf(columns, solved), s.Space.parametersOf(columns, failed)}, nil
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

// parametersOf returns the x of each sample of some quantities, or nil if they lack a column that varies.
func (s *Space) parametersOf(quantities []quantity.Quantity, samples [][][]float64) (xs [][]float64) {
	for _, sample := range samples {
		x := make([]float64, s.Dim())
		for b := range s.varying {
			at := surrogate.Index(quantities, b.Column)
			if at < 0 || sample[at] == nil {
				return nil
			}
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
