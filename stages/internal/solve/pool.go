package solve

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// chunkValues bounds the values held for rows that wait to be written, though each thread always has room for one row.
const chunkValues = 1 << 19

// A pool solves a chunk of rows at a time, each into a slot of its own.
type pool struct {
	// columns lists the copied inputs, then the outputs, the residual and the observables.
	columns   []artifacts.Column
	copied    []span // where each of those lies in a Func's input
	residual  int    // the position of its column, or -1
	observers []observer
	funcs     []Func          // one for each thread
	slots     [][][]float64   // [row of the chunk][column][value]
	rows      []artifacts.Row // the results, which point into slots
}

type span struct{ start, end int }

// An observer computes a column from the columns at the given positions.
type observer struct {
	*quantity.Observer
	fields []int
}

func newPool(job Job, threads, rows int) (*pool, error) {
	p := &pool{residual: -1}
	var quantities []quantity.Quantity
	start := 0
	for _, q := range job.Inputs {
		if !slices.Contains(quantity.Names(job.Outputs), q.Name) {
			quantities, p.copied = append(quantities, q), append(p.copied, span{start, start + q.Size()})
		}
		start += q.Size()
	}
	quantities = append(quantities, job.Outputs...)
	if job.Residual {
		p.residual, quantities = len(quantities), append(quantities, quantity.Quantity{Name: "residual"})
	}
	for _, observable := range job.Observables {
		prepared, err := observable.Prepare(quantities)
		if err != nil {
			return nil, err
		}
		if slices.Contains(quantity.Names(quantities), observable.Column) {
			continue
		}
		o := observer{Observer: prepared}
		for _, name := range observable.Fields {
			o.fields = append(o.fields, slices.Index(quantity.Names(quantities), name))
		}
		p.observers, quantities = append(p.observers, o), append(quantities, o.Output)
	}
	p.columns = artifacts.ColumnsOf(quantities...)
	if job.Exact {
		p.columns = artifacts.ExactColumnsOf(quantities...)
	}
	if job.Residual {
		p.columns[p.residual].Optional = true
	}

	for range min(threads, rows) {
		f, err := job.NewFunc()
		if err != nil {
			return nil, err
		}
		p.funcs = append(p.funcs, f)
	}

	rowValues := 0
	for _, q := range quantities {
		rowValues += q.Size()
	}
	p.slots = make([][][]float64, min(rows, max(threads, chunkValues/rowValues)))
	for i := range p.slots {
		p.slots[i] = quantity.NewSamples(quantities)
	}
	p.rows = make([]artifacts.Row, len(p.slots))
	return p, nil
}

// solve returns the results for as many rows of batch, from first, as there are slots. They last until the next call.
func (p *pool) solve(ctx context.Context, batch *artifacts.Batch, first int, advance func(int)) ([]artifacts.Row, error) {
	rows := p.rows[:min(len(p.rows), batch.Len()-first)]
	var taken atomic.Int64
	var threads sync.WaitGroup
	for _, f := range p.funcs {
		threads.Go(func() {
			var input []float64
			for ctx.Err() == nil {
				i := int(taken.Add(1)) - 1
				if i >= len(rows) {
					return
				}
				rows[i] = artifacts.Row{ID: batch.IDs[first+i], Failure: batch.Failures[first+i]}
				input = AppendInput(input[:0], batch, first+i)
				p.solveRow(f, &rows[i], p.slots[i], input)
				advance(1)
			}
		})
	}
	threads.Wait()
	return rows, ctx.Err()
}

// AppendInput appends to dst what a Func gets for a row of a batch of the Job's Inputs.
func AppendInput(dst []float64, batch *artifacts.Batch, row int) []float64 {
	for column := range batch.Values {
		dst = append(dst, batch.Sample(column, row)...)
	}
	return dst
}

// solveRow gives row its values, or a failure with the copied inputs and the residual. A row that has already failed is not solved.
func (p *pool) solveRow(f Func, row *artifacts.Row, slot [][]float64, input []float64) {
	row.Values = slot[:len(p.copied)]
	for c, s := range p.copied {
		copy(slot[c], input[s.start:s.end])
	}
	if row.Failure != "" {
		return
	}
	if p.residual >= 0 {
		slot[p.residual][0] = math.NaN()
	}
	if err := p.compute(f, slot, input); err != nil {
		row.Failure = err.Error()
		if p.residual >= 0 {
			row.Values = make([][]float64, p.residual+1)
			copy(row.Values, slot[:len(p.copied)])
			row.Values[p.residual] = slot[p.residual]
		}
		return
	}
	row.Values = slot
}

func (p *pool) compute(f Func, slot [][]float64, input []float64) error {
	firstObservable := len(slot) - len(p.observers)
	if err := f(slot[len(p.copied):firstObservable], input); err != nil {
		return err
	}
	for c, values := range slot[:firstObservable] {
		if err := roundAsStored(p.columns[c], values); err != nil {
			return err
		}
	}
	for i, o := range p.observers {
		fields := make([][]float64, len(o.fields))
		for k, c := range o.fields {
			fields[k] = slot[c]
		}
		if err := o.Apply(slot[firstObservable+i], fields...); err != nil {
			return fmt.Errorf("%s: %w", o.Output.Name, err)
		}
	}
	return nil
}

// roundAsStored rounds values to the column's precision. A value that is then not finite is an error, unless the
// column is optional.
func roundAsStored(column artifacts.Column, values []float64) error {
	narrow, largest := column.Type == artifacts.Float32, math.MaxFloat64
	if narrow {
		largest = math.MaxFloat32
	}
	for _, v := range values {
		if !(-largest <= v && v <= largest) && !column.Optional {
			return fmt.Errorf("%s reaches %.3g, which is not a finite %s", column.Name, v, column.Type)
		}
	}
	if narrow {
		for i, v := range values {
			values[i] = float64(float32(v))
		}
	}
	return nil
}
