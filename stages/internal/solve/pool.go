package solve

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"fnmflow/artifacts"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
	"fnmflow/solvers/problem"
)

// These bound the rows that are started and not yet written, though each thread always has room for two.
const (
	windowValues = 1 << 19
	windowRows   = 1024
)

// A pool solves the slots that it gets on todo, and returns them on solved.
type pool struct {
	// columns lists the copied inputs, then the outputs, the residual and the observables.
	columns      []artifacts.Column
	copied       []span // where each of those lies in a problem.Func's input
	residual     int    // the position of its column, or -1
	observers    []observer
	funcs        []problem.Func // one for each thread
	slots        []slot
	todo, solved chan *slot // each with room for all slots
}

// A slot holds one row.
type slot struct {
	input  []float64
	values [][]float64   // by column
	row    artifacts.Row // points into values
	took   time.Duration
	done   bool // it is back from the pool
}

type span struct{ start, end int }

func newPool(job problem.Job, threads, rows int) (*pool, error) {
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
		o, err := newObserver(observable, quantities)
		if err != nil {
			return nil, err
		}
		if slices.Contains(quantity.Names(quantities), observable.Column) {
			continue
		}
		p.observers, quantities = append(p.observers, o), append(quantities, o.output)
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
	window := min(windowRows, windowValues/max(start+rowValues, 1))
	if slices.ContainsFunc(quantities, quantity.Quantity.IsOnMesh) {
		window = 0 // the rows may be of any size
	}
	p.slots = make([]slot, min(rows, max(2*threads, window)))
	for i := range p.slots {
		p.slots[i].values = quantity.NewSamples(quantities)
	}
	p.todo, p.solved = make(chan *slot, len(p.slots)), make(chan *slot, len(p.slots))
	return p, nil
}

// start runs the threads until todo is closed or ctx is cancelled.
func (p *pool) start(ctx context.Context) {
	for _, f := range p.funcs {
		go func() {
			for s := range p.todo {
				if ctx.Err() != nil {
					return
				}
				start := time.Now()
				p.solveRow(f, &s.row, s.values, s.input)
				s.took = time.Since(start)
				p.solved <- s
			}
		}()
	}
}

// AppendInput appends to dst what a Func gets for a row of a batch of the Job's Inputs.
func AppendInput(dst []float64, batch *artifacts.Batch, row int) []float64 {
	for column := range batch.Values {
		dst = append(dst, batch.Sample(column, row)...)
	}
	return dst
}

// solveRow gives row its values, or a failure with the copied inputs and the residual. A row that has already failed is
// not solved.
func (p *pool) solveRow(f problem.Func, row *artifacts.Row, slot [][]float64, input []float64) {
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

func (p *pool) compute(f problem.Func, slot [][]float64, input []float64) error {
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
		column := firstObservable + i
		if err := o.apply(slot[column], lists.Pick(nil, slot, o.columns)...); err != nil {
			return fmt.Errorf("%s: %w", o.output.Name, err)
		}
		if err := roundAsStored(p.columns[column], slot[column]); err != nil {
			return err
		}
	}
	return nil
}

// roundAsStored rounds values to the column's precision. A value that is then not finite is an error, unless the
// column is optional.
func roundAsStored(column artifacts.Column, values []float64) error {
	if err := column.CheckFits(values); err != nil {
		return err
	}
	if column.Type == artifacts.Float32 {
		for i, v := range values {
			values[i] = float64(float32(v))
		}
	}
	return nil
}
