package pilot

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"fnmflow/fnm/transform"
)

// regressors returns the channels of vector inputs that a trend may read: as many as the rows can fit well.
func (p *Pilot) regressors() []*Channel {
	const rowsForEach = 4
	ofField := func(c *Channel) bool { return p.quantities[c.Column].IsField() }
	vectors := slices.DeleteFunc(p.inputsByPriority(), ofField)
	return vectors[:min(len(vectors), p.rows/rowsForEach)]
}

// fitTrend fits the logarithm of the channel's size in each row to the inputs as now chosen, by least squares.
func (p *Pilot) fitTrend(c *Channel) {
	const ridge = 1e-6 // for inputs that are constant, or that depend on each other
	inputs := p.regressors()
	x, spreads := p.standardised(inputs)
	d := len(inputs)
	system, sizes := mat.NewDense(p.rows+d, d+1, nil), mat.NewVecDense(p.rows+d, nil)
	for row := range p.rows {
		if size := floats.Norm(c.values[row*len(c.points):][:len(c.points)], 2); size > 0 {
			system.SetRow(row, append(slices.Clone(x.Row(row)), 1))
			sizes.SetVec(row, math.Log(size))
		}
	}
	for k := range d {
		system.Set(p.rows+k, k, ridge)
	}
	var rates mat.VecDense
	c.Terms, c.trend = nil, slices.Repeat([]float64{1}, p.rows)
	if rates.SolveVec(system, sizes) != nil {
		return
	}
	for k, input := range inputs {
		of := transform.Transform{Channel: input.Channel}
		if input.Chosen {
			of = input.Transform
		}
		c.Terms = append(c.Terms, transform.Term{
			Input: input.Column, Of: of, Rate: rates.AtVec(k) / spreads[k], Centre: stat.Mean(input.seen(), nil),
		})
	}
	for row := range c.trend {
		c.trend[row] = math.Exp(floats.Dot(x.Row(row), rates.RawVector().Data[:d]))
	}
}

func (p *Pilot) fitTrends(outputs []*Channel) {
	for _, c := range outputs {
		if c.Chosen && c.Kind == transform.Trend {
			p.fitTrend(c)
		}
	}
}

// trendAt returns the trend at one of the channel's values, which is 1 if it has none.
func (c *Channel) trendAt(i int) float64 {
	if c.trend == nil {
		return 1
	}
	return c.trend[i/len(c.points)]
}
