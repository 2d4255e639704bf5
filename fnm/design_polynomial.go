package fnm

import (
	"fmt"
	"slices"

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

// present tells the user how well the spaces hold the outputs, which no training can improve on.
func (d polynomial) present(data train.Data) (train.Data, error) {
	const poor = 0.02
	rows := data.Training[:min(len(data.Training), 32)]
	for i, column := range data.Outputs {
		if !column.IsField() {
			continue
		}
		misfit, sample := 0.0, make([]float64, column.Size())
		for _, row := range rows {
			column.Decode(sample, column.Numbers[row*len(sample):])
			misfit += d.to[i].Misfit(sample) / float64(len(rows))
		}
		text := fmt.Sprintf("%d coefficients hold %s to a relative error of %.1e", d.to[i].Dimension(), column.Name, misfit)
		if misfit > poor {
			logrus.Warnf("%s; only a higher degree can do better", text)
		} else {
			logrus.Info(text)
		}
	}
	return data, nil
}

func (d polynomial) toModel(e nn.Engine, i int, q quantity.Quantity) (regridder, error) {
	if q.Equal(d.inputs[i]) {
		return unchanged, nil
	}
	transfer, err := d.from[i].From(q, e)
	return transfer.Apply, err
}

func (d polynomial) fromModel(i int, q quantity.Quantity) (regridder, error) {
	if q.Equal(d.outputs[i]) {
		return unchanged, nil
	}
	transfer, err := d.to[i].To(q)
	return transfer.Apply, err
}

func unchanged(sample []float64) []float64 { return sample }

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
	return runner{[]string{Residual, SpectralGap, ProjectionNorm}, func(rows int) batch {
		b := batch{inputs: newRows(d.inputs, rows), outputs: newRows(d.outputs, rows)}
		b.run = func(reports []Report) {
			for row := range reports {
				s := equation.Solve(b.outputs[0][row*size:][:size], b.inputs[0][row*size:][:size])
				copy(reports[row].Values, []float64{s.Residual, s.Gap, norm})
				if !s.Converged {
					reports[row].Failure = fmt.Sprintf("the projected equation did not converge: its residual is %.2g", s.Residual)
				}
			}
		}
		return b
	}}, nil
}
