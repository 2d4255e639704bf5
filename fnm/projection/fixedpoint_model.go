package projection

import (
	"fmt"
	"sync"

	"fnmflow/fnm/model"
	"fnmflow/fnm/nn"
	"fnmflow/fnm/train"
)

// The diagnostics of a fixed-point model.
const (
	// Residual is that of the projected equation, relative to the size of its terms.
	Residual = "residual"
	// SpectralGap is the distance from 1 to the nearest eigenvalue of the derivative of the learned T at the solution.
	SpectralGap = "spectral_gap"
	// ProjectionNorm is the L2 norm of the equation's projection, and the same for all rows.
	ProjectionNorm = "projection_norm"
)

// shareScale gives f the scale of x and a polynomial shift, so that their numbers obey an equation of the same form.
func shareScale(f, x *train.Scaling, space Space) {
	for i, scale := range f.Scale {
		// A constant channel of x has a negligible scale, under which f would have huge numbers.
		if x.Scale[i] < 1e-6*scale {
			x.Scale[i] = scale
		}
	}
	f.Shift, f.Scale = space.Nearest(f.Shift), x.Scale
}

// solveIn makes a runner predict by solving x = T(x) + f.
func (n FixedPoint) solveIn(runner *model.Runner, e nn.Engine, t model.Task) error {
	norm, err := n.Outputs[0].Norm(e)
	if err != nil {
		return err
	}
	equation, size := n.NewEquation(e), t.Outputs[0].Size()
	gradient := sync.OnceValue(equation.NewGradient)
	runner.Diagnostics = []string{Residual, SpectralGap, ProjectionNorm}
	runner.NewBatch = t.HostBatches(func(b model.Batch, reports []model.Report) error {
		for row := range reports {
			of := func(numbers [][]float32) []float32 { return numbers[0][row*size:][:size] }
			s, report := equation.Solve(of(b.Outputs), of(b.Inputs)), &reports[row]
			copy(report.Values, []float64{s.Residual, s.Gap, norm})
			if !s.Converged {
				report.Failure = fmt.Sprintf("the projected equation did not converge: its residual is %.2g",
					s.Residual)
			}
			if b.DInputs != nil && !gradient()(of(b.DInputs), of(b.DOutputs)) {
				report.Failure = "the projected equation is singular at its solution"
			}
		}
		return equation.Err()
	})
	return equation.Err()
}
