package gp

import (
	"gonum.org/v1/gonum/floats"

	"fnmflow/internal/compute/dense"
)

// transposes holds the matrices that only gradients need.
type transposes struct {
	inputBases   []dense.Matrix // [rank][size], of each input that has components
	pointWeights []dense.Matrix // [Size][Rows], of each group
}

// slopes holds a block's gradients with respect to x, z, y and the correlations.
type slopes struct{ dx, dz, dy, dk dense.Matrix }

// Gradient is Predict, and also fills dInputs with dOutputsᵀ·∂outputs/∂inputs, row by row.
func (p *Predictor) Gradient(dInputs, dOutputs, outputs, inputs [][]float32) {
	if p.inputBases == nil {
		p.prepareGradients()
	}
	p.run(task{dInputs: dInputs, dOutputs: dOutputs, outputs: outputs, inputs: inputs})
}

func (p *Predictor) prepareGradients() {
	p.inputBases = basesOf(p.inputs)
	for i, g := range p.Groups {
		p.pointWeights = append(p.pointWeights, dense.Over(p.weights[i], p.Rows, g.Size).T().Clone())
	}
	for i, w := range p.workers {
		p.workers[i].slopes = slopes{w.x.Clone(), w.x.Clone(), w.y.Clone(), w.correlations.Clone()}
	}
}

// gradientBlock follows predictBlock, whose x and y it reads.
func (p *Predictor) gradientBlock(w *workspace, dInputs, dOutputs [][]float32, first, rows int) {
	dx, dy := w.dx.RowRange(0, rows), w.dy.RowRange(0, rows)
	for i, part := range split(dy, p.OutputRanks) {
		p.outputs[i].linear().project(part, dOutputs[i], func(row int) int { return first + row }, w.scratch)
	}
	for row := range rows {
		clear(dx.Row(row))
	}
	column := 0
	for i, g := range p.Groups {
		own := dy.ColumnRange(column, column+g.Size)
		for row := range rows {
			g.restoreGradient(own.Row(row), w.y.Row(row)[column:])
		}
		p.posteriorGradient(w, i, dx, own, w.x.RowRange(0, rows))
		column += g.Size
	}
	for i, part := range split(dx, p.InputRanks) {
		p.inputs[i].linear().expand(dInputs[i][first*p.inputs[i].size:], part, p.inputBases[i], w.scratch)
	}
}

// posteriorGradient adds to dx the gradient of one group at the points x, with z = x/ℓ and s_i = |z − z_i|²/2:
//
//	dx += Σ_i c_i·(z_i − z)/ℓ,   where c_i = −k′(s_i)·(weight_i·dy).
func (p *Predictor) posteriorGradient(w *workspace, group int, dx, dy, x dense.Matrix) {
	g := p.Groups[group]
	z, dz := w.z.place(x, g.Kernel), w.dz.RowRange(0, x.Rows)
	for row := range x.Rows {
		clear(dz.Row(row))
	}
	for lo := 0; lo < p.Rows; lo += blockPoints {
		hi := min(lo+blockPoints, p.Rows)
		c := w.correlations.RowRange(0, x.Rows).ColumnRange(0, hi-lo)
		dk := w.dk.RowRange(0, x.Rows).ColumnRange(0, hi-lo)
		points := p.clouds[group].part(lo, hi)
		dense.Product(dk, dy, p.pointWeights[group].ColumnRange(lo, hi))
		if g.Family == ANOVA {
			for row := range x.Rows {
				floats.Scale(-1, dk.Row(row))
				g.anovaSlopes(dz.Row(row), dk.Row(row), z.rows.Row(row), points, w.scratch)
			}
			continue
		}
		declines[g.Family].between(c, z, points, w.scratch)
		for row := range x.Rows {
			floats.Mul(c.Row(row), dk.Row(row))
			floats.AddScaled(dz.Row(row), floats.Sum(c.Row(row)), z.rows.Row(row))
		}
		dense.SubtractProduct(dz, c, points.rows)
	}
	for row := range x.Rows {
		floats.Div(dz.Row(row), g.Lengths)
		g.bendGradient(dz.Row(row), x.Row(row))
		floats.Sub(dx.Row(row), dz.Row(row))
	}
}
