package gp

import (
	"context"
	"math"

	"fnmflow/internal/compute/dense"
)

const quickSteps = 30

// LeaveOneOut returns each row of y less its prediction from all the other rows, under one quickly tuned kernel.
// The columns of x are the coordinates of inputs with the given ranks. If ctx is done, the result means nothing.
func LeaveOneOut(ctx context.Context, x dense.Matrix, ranks []int, y dense.Matrix) dense.Matrix {
	t := newTuner(x, y, x.Rows, usualLogarithms(x, ranks))
	best := t.improve(ctx, Group{Size: y.Columns}.with(Matern, t.usual), quickSteps)
	if t.cost(ctx, best.Kernel) == math.Inf(1) {
		return t.y // the error of the mean
	}
	residuals := t.factor.Solve(t.y)
	t.factor.Invert(t.inverse)
	for i := range residuals.Rows {
		for c := range residuals.Columns {
			residuals.Row(i)[c] /= t.inverse.At(i, i)
		}
	}
	return residuals
}
