package surrogate

import (
	"context"
	"fmt"
	"os"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/fnm/formula"
	"fnmflow/fnm/sharedmesh"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// A Truth reads results from a data set. It computes formulas, and the observables that the data lacks.
type Truth struct {
	// Columns are those that a batch must have, in order.
	Columns []quantity.Quantity

	results []Result
	// positions has the column of each result, or those of its operands if computed has room for it.
	positions       [][]int
	computed, truth [][]float64
	operands        [][]float64
}

// NewTruth starts the Columns with the given ones.
func NewTruth(data *artifacts.Dataset, given []quantity.Quantity, results []Result) (*Truth, error) {
	n := len(results)
	t := &Truth{
		Columns: slices.Clone(given), results: results,
		positions: make([][]int, n), computed: make([][]float64, n), truth: make([][]float64, n),
	}
	for i, r := range results {
		stored := r.Quantity
		stored.Name = r.Declared.Column
		needed := []quantity.Quantity{stored}
		switch {
		case r.Observer == nil:
		case r.Formula != nil || !data.Has(stored.Name):
			needed, t.computed[i] = r.Operands, make([]float64, r.Size())
		default:
			if err := data.Expect(stored); err != nil {
				return nil, err
			}
		}
		for _, q := range needed {
			if Index(t.Columns, q.Name) < 0 {
				t.Columns = append(t.Columns, q)
			}
			t.positions[i] = append(t.positions[i], Index(t.Columns, q.Name))
		}
	}
	return t, nil
}

// Of returns the results in a row of a batch, which are valid until the next call. Some may be undefined.
func (t *Truth) Of(b *artifacts.Batch, row int) (results [][]float64, undefined error) {
	for i, r := range t.results {
		t.operands = t.operands[:0]
		for _, column := range t.positions[i] {
			t.operands = append(t.operands, b.Sample(column, row))
		}
		if r.Formula != nil {
			t.computed[i] = lists.Resized(t.computed[i], r.Formula.Size())
		}
		t.truth[i] = t.computed[i]
		if t.computed[i] == nil {
			t.truth[i] = t.operands[0]
		} else if err := r.Observer.Apply(t.truth[i], t.operands...); err != nil && undefined == nil {
			undefined = fmt.Errorf("the truth has no %s: %w", r.Name, err)
		}
	}
	return t.truth, undefined
}

// Scan visits each row of a data set with the values of some quantities, one after another. Each is the formula of its
// name, on the data's own grids, or else a column.
func (s Statements) Scan(ctx context.Context, data *artifacts.Dataset, quantities []quantity.Quantity,
	visit func(b *artifacts.Batch, row int, values []float64, undefined error),
) error {
	shared, err := sharedmesh.Find(data, s.Reads)
	if shared != nil {
		if data, err = shared.Flatten(ctx, data, os.TempDir()); err == nil {
			defer data.Close()
		}
	}
	if err != nil {
		return err
	}
	results, err := s.results(data, shared, quantities)
	if err != nil {
		return err
	}
	truth, err := NewTruth(data, nil, results)
	if err != nil {
		return err
	}
	if err := data.Expect(truth.Columns...); err != nil {
		return err
	}
	return data.Scan(quantity.Names(truth.Columns), nil, func(b *artifacts.Batch) error {
		for row := range b.Rows {
			values, undefined := truth.Of(b, row)
			visit(b, row, slices.Concat(values...), undefined)
		}
		return ctx.Err()
	})
}

func (s Statements) results(
	data *artifacts.Dataset, shared *sharedmesh.Mesh, quantities []quantity.Quantity,
) (results []Result, err error) {
	known, err := data.Quantities(s.Reads...)
	if err != nil {
		return nil, err
	}
	for _, q := range known {
		if q.IsField() && !data.StatesGrid(q.Name) {
			return nil, fmt.Errorf("%s: does not state the grid of %s, which a formula needs", data.Path, q.Name)
		}
	}
	for _, q := range quantities {
		results = append(results, Result{Quantity: q, Declared: quantity.Observable{Column: q.Name}})
	}
	scope := formula.NewScope(known, shared)
	for i, text := range slices.Concat(s.Definitions, s.Texts) {
		parse := scope.Parse
		if i < len(s.Definitions) {
			parse = scope.Define
		}
		f, err := parse(text)
		if err != nil {
			return nil, fmt.Errorf("%s: formula %.80q: %w", data.Path, text, err)
		}
		if at := Index(quantities, f.Output.Name); at >= 0 {
			results[at] = resultOf(f)
		}
	}
	return results, nil
}
