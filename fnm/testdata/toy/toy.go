// Package toy is the least that a kind of model needs: the affine map of least squares, from one vector to another.
// interop/test_extending.py adds it to the list of families.
package toy

import (
	"context"
	"encoding/json"

	"gonum.org/v1/gonum/mat"

	"fnmflow/artifacts"
	"fnmflow/fnm/model"
	"fnmflow/quantity"
)

// Family is its entry in that list.
var Family = model.Family{
	Kind: "toy", Summary: "an affine map", Stage: "train-baseline",
	Options: append([]model.Option{model.Above("ridge", "weight of the penalty", 0, 1e9)}, model.RowOptions...),
	Plan: func(t model.Task, rows int, s model.Settings) (model.Untrained, error) {
		m := newAffine(t)
		m.Rows, m.ridge = s.Rows(rows), model.Get(s, "ridge", 1e-9)
		return m, nil
	},
	Open: func(t model.Task, _ json.RawMessage, arrays model.Arrays) (model.Fitted, error) {
		m := newAffine(t)
		return m, arrays.Fill(m.arrays())
	},
}

type affine struct {
	model.Base
	in, out int
	ridge   float64
	matrix  *mat.Dense // [in + 1][out]
}

func newAffine(t model.Task) *affine {
	in, out := t.Inputs[0].Size(), t.Outputs[0].Size()
	return &affine{Base: model.Base{Task: t, Title: "toy"}, in: in, out: out, matrix: mat.NewDense(in+1, out, nil)}
}

func (m *affine) arrays() []artifacts.Array {
	return []artifacts.Array{{Name: "matrix", Shape: []int{m.in + 1, m.out}, Float64: m.matrix.RawMatrix().Data}}
}

func (m *affine) Need(rows int, _ [][]quantity.Transform, _ model.Machine) (model.Need, error) {
	return model.Need{Bytes: 8 * rows * m.RowWidth(), RowsAtOnce: rows}, nil
}

// Fit solves for the training rows, and for one more row for each weight that pulls it towards zero.
func (m *affine) Fit(_ context.Context, job model.Job) (model.Effort, error) {
	rows := len(job.Training)
	x, y := mat.NewDense(rows+m.in, m.in+1, nil), mat.NewDense(rows+m.in, m.out, nil)
	for i, row := range job.Training {
		x.Set(i, m.in, 1)
		for j := range m.in {
			x.Set(i, j, float64(job.Inputs[0].Numbers[int(row)*m.in+j]))
			x.Set(rows+j, j, m.ridge)
		}
		for j := range m.out {
			y.Set(i, j, float64(job.Outputs[0].Numbers[int(row)*m.out+j]))
		}
	}
	if err := m.matrix.Solve(x, y); err != nil {
		return model.Effort{}, err
	}
	return model.Effort{}, job.Validate()
}

func (m *affine) FLOPs() int { return model.FLOPsOf(m.arrays()) }

func (m *affine) Stored(shared model.Shared) (any, []artifacts.Array) { return shared, m.arrays() }

func (m *affine) Start(model.Request) (*model.Runner, error) {
	return m.NewRunner(func(b model.Batch, reports []model.Report) error {
		for i := range len(reports) * m.out {
			row, out := i/m.out, i%m.out
			sum := m.matrix.At(m.in, out)
			for in := range m.in {
				sum += float64(b.Inputs[0][row*m.in+in]) * m.matrix.At(in, out)
			}
			b.Outputs[0][i] = float32(sum)
		}
		return nil
	}), nil
}
