package model

import (
	"slices"

	"fnmflow/fnm/graph"
	"fnmflow/fnm/units"
	"fnmflow/quantity"
)

// Base is for a model to embed. It stays on its training grids, filters inputs from others and interpolates outputs to
// them, and cannot be exported.
type Base struct {
	Task
	Title string
	Rows  units.Recipe
}

// Name implements [Fitted].
func (b *Base) Name() string { return b.Title }

// Dimension implements [Fitted].
func (*Base) Dimension() int { return 0 }

// Record implements [Fitted].
func (*Base) Record([]*graph.Node) ([]*graph.Node, bool) { return nil, false }

// Recipe implements [Untrained].
func (b *Base) Recipe() units.Recipe { return b.Rows }

// Adapt implements [Untrained].
func (*Base) Adapt(func(n int) ([][][]float64, error)) (bool, error) { return false, nil }

// ToModel leads from the points of q to those of an input.
func (b *Base) ToModel(input int, q quantity.Quantity) (graph.LinearMap, error) {
	own := b.Inputs[input]
	if err := CheckGrid(q, own); err != nil || q.Equal(own) {
		return nil, err
	}
	return quantity.Filtering(q, own), nil
}

// FromModel implements [Fitted].
func (b *Base) FromModel(output int, q quantity.Quantity) (graph.LinearMap, error) {
	own := b.Outputs[output]
	if err := CheckGrid(q, own); err != nil || q.Equal(own) {
		return nil, err
	}
	return quantity.Interpolating(own, q), nil
}

// NewRunner returns a runner on the training grids, whose batches lie in the host's memory and call run.
func (b *Base) NewRunner(run func(batch Batch, reports []Report) error) *Runner {
	const rows = 256
	return &Runner{
		Inputs: b.Inputs, Outputs: b.Outputs, ToModel: b.ToModel, FromModel: b.FromModel,
		Rows: rows, NewBatch: b.HostBatches(run), Close: func() {},
	}
}

// HostBatches returns a [Runner]'s NewBatch, for batches that lie in the host's memory and call run.
func (t Task) HostBatches(run func(batch Batch, reports []Report) error) func(int, bool) (Batch, error) {
	return func(rows int, gradient bool) (Batch, error) {
		batch := Batch{Inputs: NewRows(t.Inputs, rows), Outputs: NewRows(t.Outputs, rows)}
		if gradient {
			batch.DInputs, batch.DOutputs = NewRows(t.Inputs, rows), NewRows(t.Outputs, rows)
		}
		batch.Run = func(reports []Report) error { return run(batch, reports) }
		return batch, nil
	}
}

// RowWidth returns the number of values in a row.
func (t Task) RowWidth() (width int) {
	for _, q := range slices.Concat(t.Inputs, t.Outputs) {
		width += q.Size()
	}
	return width
}
