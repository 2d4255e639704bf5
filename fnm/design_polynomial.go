package fnm

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/sirupsen/logrus"

	"fnmflow/fnm/nn"
	"fnmflow/fnm/projection"
	"fnmflow/fnm/train"
	"fnmflow/quantity"
)

// polynomial is the design of a neural projection operator. Its scaling multiplies a channel by a constant and adds a
// polynomial, so a prediction is a polynomial in physical units too, and has a value at any point.
type polynomial struct {
	direct
	// from holds the spaces that the inputs are projected onto, and to those of the outputs.
	from, to []projection.Space
}

func (m *Model) core() projection.Core {
	return projection.Core{Width: m.architecture.Width, Layers: m.architecture.Layers}
}

func newPolynomial(m *Model) (design, error) {
	if m.projection.FixedPoint {
		n, err := projection.NewFixedPoint(m.projection, m.core(), m.Inputs, m.Outputs)
		return fixedPoint{polynomial{direct{n, m.Inputs, m.Outputs}, n.Outputs, n.Outputs}, n}, err
	}
	n, err := projection.NewPolynomial(m.projection, m.core(), m.Inputs, m.Outputs)
	return polynomial{direct{n, m.Inputs, m.Outputs}, n.Inputs, n.Outputs}, err
}

func (d polynomial) dimension() (n int) {
	for _, space := range d.to {
		n += space.Dimension()
	}
	return n
}

func (d polynomial) rescale(_, outputs []statistics) {
	for i, space := range d.to {
		outputs[i].Shift = space.Nearest(outputs[i].Shift)
	}
}

// present tells the user how well the spaces hold the fields, which no training can improve on.
func (d polynomial) present(data train.Data) (train.Data, error) {
	for i, space := range d.from {
		if column := data.Inputs[i]; column.IsField() {
			samples, err := data.Samples(column, misfitRows)
			if err != nil {
				return data, err
			}
			if misfit := space.Misfit(samples); misfit > poorMisfit {
				logrus.Warnf("%d coefficients hold the input %s to a relative error of %.1e; the model cannot see the rest without a higher degree",
					space.Dimension(), column.Name, misfit)
			}
		}
	}
	for i, column := range data.Outputs {
		if !column.IsField() {
			continue
		}
		samples, err := data.Samples(column, misfitRows)
		if err != nil {
			return data, err
		}
		misfit := d.to[i].Misfit(samples)
		text := fmt.Sprintf("%d coefficients hold %s to a relative error of %.1e", d.to[i].Dimension(), column.Name, misfit)
		if misfit > poorMisfit {
			logrus.Warnf("%s; only a higher degree can do better", text)
		} else {
			logrus.Info(text)
		}
	}
	return data, nil
}

func (d polynomial) toModel(e nn.Engine, i int, q quantity.Quantity) (regridder, error) {
	if q.Equal(d.inputs[i]) {
		return quantity.Regridder{}, nil
	}
	return d.from[i].From(q, e)
}

func (d polynomial) fromModel(i int, q quantity.Quantity) (regridder, error) {
	if q.Equal(d.outputs[i]) {
		return quantity.Regridder{}, nil
	}
	transfer, err := d.to[i].To(q)
	if errors.Is(err, projection.ErrGrowth) && checkGrid(q, d.outputs[i]) == nil {
		// Polynomials that nearly fill a grid mean nothing between its points, but their values on it are sound.
		return d.direct.fromModel(i, q)
	}
	return transfer, err
}

// fixedPoint is the design of a model that learns T, and predicts by solving x = T(x) + f.
type fixedPoint struct {
	polynomial
	equation projection.FixedPoint
}

func (d fixedPoint) network() (nn.Network, []quantity.Quantity) {
	return d.Network, slices.Concat(d.inputs, d.outputs)
}

// rescale gives f the scale of x, and both a polynomial shift, so that the scaled numbers obey an equation of the same form.
func (d fixedPoint) rescale(inputs, outputs []statistics) {
	d.polynomial.rescale(inputs, outputs)
	for i, scale := range inputs[0].Scale {
		// A constant channel of x has a negligible scale, under which f would have huge numbers.
		if outputs[0].Scale[i] < 1e-6*scale {
			outputs[0].Scale[i] = scale
		}
	}
	inputs[0].Shift, inputs[0].Scale = d.to[0].Nearest(inputs[0].Shift), outputs[0].Scale
}

func (d fixedPoint) present(data train.Data) (train.Data, error) {
	data.Inputs = slices.Concat(data.Inputs, data.Outputs)
	return d.polynomial.present(data)
}

func (d fixedPoint) newRunner(e nn.Engine) (runner, error) {
	norm, err := d.to[0].Norm(e)
	if err != nil {
		return runner{}, err
	}
	equation, size := d.equation.NewEquation(e), d.outputs[0].Size()
	solve := func(b batch, row int, report *Report) {
		s := equation.Solve(b.outputs[0][row*size:][:size], b.inputs[0][row*size:][:size])
		copy(report.Values, []float64{s.Residual, s.Gap, norm})
		if !s.Converged {
			report.Failure = fmt.Sprintf("the projected equation did not converge: its residual is %.2g", s.Residual)
		}
	}
	newGradient := sync.OnceValue(equation.NewGradient)
	return runner{
		diagnostics: []string{Residual, SpectralGap, ProjectionNorm},
		newBatch: func(rows int) (batch, error) {
			b := d.hostBatch(rows)
			b.run = func(reports []Report) error {
				for row := range reports {
					solve(b, row, &reports[row])
				}
				return equation.Err()
			}
			return b, equation.Err()
		},
		newGradientBatch: func(rows int) (batch, error) {
			b, gradient := d.hostGradientBatch(rows), newGradient()
			b.run = func(reports []Report) error {
				for row := range reports {
					solve(b, row, &reports[row])
					if !gradient(b.dInputs[0][row*size:][:size], b.dOutputs[0][row*size:][:size]) {
						reports[row].Failure = "the projected equation is singular at its solution"
					}
				}
				return equation.Err()
			}
			return b, equation.Err()
		},
	}, nil
}
