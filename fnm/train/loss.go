package train

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
	"fnmflow/quantity"

	"gonum.org/v1/gonum/floats"
)

// The losses and norms. A vector's norm is always the Euclidean one.
const (
	Relative = "relative" // (45): ‖y − prediction‖/(‖y‖ + floor)
	Squared  = "squared"  // (46): ‖y − prediction‖²
	L2       = "l2"
	H1       = "h1" // L2 of the field and of its first derivatives
)

// MaxExponent is the largest p of an Lp norm. Higher powers of a small error are lost in single precision.
const MaxExponent = 6

// Exponent returns the p of a norm named "lp", such as "l1" or "l2.5", and whether it is from 1 to MaxExponent.
func Exponent(norm string) (p float64, ok bool) {
	digits, named := strings.CutPrefix(norm, "l")
	p, err := strconv.ParseFloat(digits, 64)
	return p, named && err == nil && p >= 1 && p <= MaxExponent
}

// A Loss measures the error of one sample, in physical proportions whatever the scaling, and adds it up over outputs.
type Loss struct {
	// Norm is H1 or has an [Exponent].
	Kind, Norm string
	// Floor is added to the norm of the truth, in units of the output's typical spread (1 if it is unscaled).
	Floor float64
	// Balance is the weight of the errors of a channel in small units, beside those of the channel that varies most.
	// Without it such a channel would go unlearned, and at 1 a channel of mere noise would spoil the others.
	Balance float64
}

// record returns the loss of each sample, "b". It finds the outputs' masks among the inputs, by name.
func (l Loss) record(
	g *compute.Graph, outputs []Column, predictions, targets []compute.Tensor, inputs map[string]compute.Tensor,
) compute.Tensor {
	total := compute.NewTemporary(targets[0].Pick("b"))
	for i, column := range outputs {
		unit := column.unit()
		normSquared := func(x compute.Tensor) compute.Tensor {
			if column.Mask != "" {
				x = g.Product("bcp", inputs[column.Mask].At('c', 0), x)
			}
			return l.normSquared(g, column.Quantity, x)
		}
		difference := g.Affine("bcp", compute.Scalar(-1), targets[i], predictions[i])
		scales := channelsFirst(column.Quantity, column.balanced(l.Balance), 1/unit)
		errorSquared := normSquared(g.Product("bcp", scales, difference))
		if l.Kind == Squared {
			g.Add(total, errorSquared, compute.One)
			continue
		}
		sized := column.sized()
		scale := channelsFirst(column.Quantity, sized.Scale, 1/unit)
		truth := g.Affine("bcp", scale, targets[i], channelsFirst(column.Quantity, sized.Shift, 1/unit))
		truthSquared := normSquared(truth)
		norm := g.Affine("b", compute.One, power(g, truthSquared, 0.5), compute.Scalar(l.Floor))
		g.Add(total, power(g, errorSquared, 0.5), g.Power(norm, -1))
	}
	return total
}

// sized returns the scaling from the column's numbers to what a relative loss takes for the truth.
func (c Column) sized() Scaling {
	s := Scaling{c.Scaling.Channels, slices.Clone(c.Shift), slices.Clone(c.Scale)}
	for channel, size := range c.Sizes {
		for i := channel; size != 0 && i < len(s.Shift); i += s.Channels {
			s.Shift[i], s.Scale[i] = size, 0
		}
	}
	return s
}

// unit returns the typical scale. Errors are measured in it, so that single precision holds them in any units.
func (s Scaling) unit() float64 { return floats.Norm(s.Scale, 2) / math.Sqrt(float64(len(s.Scale))) }

// balanced returns the scales, with those of a channel in small units raised until their norm is share of the largest
// channel's.
func (s Scaling) balanced(share float64) []float64 {
	const smallUnits = 0.03
	norms, scales := make([]float64, s.Channels), slices.Clone(s.Scale)
	for i, scale := range scales {
		norms[i%s.Channels] = math.Hypot(norms[i%s.Channels], scale)
	}
	largest := slices.Max(norms)
	for i := range scales {
		if norm := norms[i%s.Channels]; norm < smallUnits*largest {
			scales[i] *= max(1, share*largest/norm)
		}
	}
	return scales
}

// power returns x^p, moved just enough to have a slope at zero.
func power(g *compute.Graph, x compute.Tensor, p float64) compute.Tensor {
	return g.Power(g.Affine(x.Labels(), compute.One, x, compute.Scalar(1e-30)), p)
}

// channelsFirst returns factor times one sample of q, as "cp".
func channelsFirst(q quantity.Quantity, sample []float64, factor float64) compute.Tensor {
	values, channels, points := make([]float64, len(sample)), q.Channels(), q.Points()
	for i, x := range sample {
		values[i%channels*points+i/channels] = factor * x
	}
	return compute.NewConstant(values, nn.BatchOf(q, 0)[1:])
}

// normSquared returns the squared norm of each sample of x, with integrals taken as means over the domain.
func (l Loss) normSquared(g *compute.Graph, q quantity.Quantity, x compute.Tensor) compute.Tensor {
	grid := make(compute.Shape, len(q.Axes))
	for a, axis := range q.Axes {
		grid[a] = compute.Dim{Label: 'A' + byte(a), Size: axis.Len()}
	}
	x = x.Regroup("p", grid)
	square := g.Product(x.Labels(), x, x)
	if l.Norm == H1 {
		for a, axis := range q.Axes {
			derivative := func(add func(int, int, float64)) { differences(axis, add) }
			slope := nn.Along(g, x, grid[a].Label, axis.Len(), derivative)
			g.Add(square, slope, slope)
		}
	}
	mean := func(y compute.Tensor) compute.Tensor {
		for a, axis := range q.Axes {
			y = nn.Average(g, y, grid[a].Label, axis)
		}
		return y
	}
	if p, ok := Exponent(l.Norm); ok && p != 2 {
		atPoints := g.Product("b"+grid.Labels(), square, compute.One) // the channels of a point are a Euclidean vector
		return power(g, mean(power(g, atPoints, p/2)), 2/p)
	}
	return g.Product("b", mean(square), compute.One)
}

// differences adds up the matrix of the derivative along an axis, taken as of length 1: central differences, which
// wrap around a periodic axis and are one-sided at the ends of any other.
func differences(axis quantity.Axis, add func(row, column int, value float64)) {
	n, x := axis.Len(), axis.Coordinates
	for i := range n {
		before, after := max(i-1, 0), min(i+1, n-1)
		if axis.IsPeriodic() {
			before, after = (i+n-1)%n, (i+1)%n
		}
		distance := x[after] - x[before]
		if distance <= 0 {
			distance += axis.Period
		}
		add(i, after, axis.Length()/distance)
		add(i, before, -axis.Length()/distance)
	}
}
