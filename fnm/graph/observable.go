package graph

import (
	"fmt"

	"fnmflow/quantity"
)

// Observe records an observable, given the quantities of its Fields and a sample of each. It is NaN where
// [quantity.Observer.Apply] finds it undefined.
func Observe(o quantity.Observable, fields []quantity.Quantity, samples []*Node) (*Node, error) {
	observer, err := o.Prepare(fields)
	if err != nil {
		return nil, err
	}
	x := samples[0]
	switch o.Kind {
	case quantity.Integral, quantity.Point:
		slopes := quantity.NewSamples(fields) // of a linear function, they are its weights
		err := observer.Gradient(slopes, ones(x.Channels), quantity.NewSamples(fields)...)
		return x.Times(Array(slopes[0], x.Channels)).Reduce(Sum, 1, x.Channels), err
	case quantity.Maximum:
		return x.Reduce(Largest, 1, x.Channels).Plus(x.Scaled(0).Reduce(Sum, 1, x.Channels)), nil
	case quantity.Moments:
		return moments(x, Array(fields[0].Weights(), 1)), nil
	case quantity.Forces:
		return forces(observer, o.Wall, fields[1].Axes[0].Len(), x, samples[1])
	case quantity.Effective, quantity.Energy:
		return effective(x, samples[1], fields[0].Axes[1].Len(), o.Kind == quantity.Energy), nil
	}
	return nil, fmt.Errorf("the observable %s is of the kind %q, which no export computes", o.Column, o.Kind)
}

func ones(n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = 1
	}
	return values
}

func moments(x, weights *Node) *Node {
	average := func(x *Node) *Node { return x.Times(weights).Sum().Over(weights.Sum()) }
	first := x.Take([]int{0}, 1)
	mean := first.Plus(average(x.Minus(first)))
	d := x.Minus(mean)
	square := d.Times(d)
	variance := average(square)
	std := variance.Apply(Sqrt)
	skewness := average(square.Times(d)).Over(variance.Times(std))
	kurtosis := average(square.Times(square)).Over(variance.Times(variance)).Minus(Number(3))
	return Concat(mean, std, skewness, kurtosis)
}

// atPoints returns x at some of its points.
func (x *Node) atPoints(points []int) *Node {
	var positions []int
	for _, point := range points {
		for c := range x.Channels {
			positions = append(positions, point*x.Channels+c)
		}
	}
	return x.Take(positions, x.Channels)
}

// forces is Σ p̄·(Δx, Δy) along the wall, times the matrix that the observer shows for a unit step along x and along y.
func forces(observer *quantity.Observer, wall []int, along int, xy, p *Node) (*Node, error) {
	stride := p.Points / along
	if len(wall) == 0 {
		wall = []int{0, along - 1}
	}
	matrix := make([]float64, 4)
	for direction := range 2 {
		points := make([]float64, xy.Size())
		points[2*wall[1]*stride+direction] = 1
		if err := observer.Apply(matrix[2*direction:][:2], points, ones(p.Points)); err != nil {
			return nil, err
		}
	}
	var starts, ends []int
	for i := wall[0]; i < wall[1]; i++ {
		starts, ends = append(starts, i*stride), append(ends, (i+1)*stride)
	}
	mean := p.atPoints(starts).Plus(p.atPoints(ends)).Scaled(0.5)
	return xy.atPoints(ends).Minus(xy.atPoints(starts)).Times(mean).Reduce(Sum, 1, 2).Dot(Array(matrix, 2)), nil
}

// effective is the homogenised tensor of pixels in rows of n2. Each pair of channels is for the two correctors χ_k.
func effective(coefficient, corrector *Node, n2 int, energy bool) *Node {
	n1 := corrector.Points / n2
	corner := func(di, dj int) *Node {
		points := make([]int, corrector.Points)
		for at := range points {
			points[at] = (at/n2+di)%n1*n2 + (at+dj)%n2
		}
		return corrector.atPoints(points)
	}
	c00, c01, c10, c11 := corrector, corner(0, 1), corner(1, 0), corner(1, 1)
	diagonal, antidiagonal := c11.Minus(c00), c10.Minus(c01)
	u1 := diagonal.Plus(antidiagonal).Scaled(float64(n1) / 2).Plus(Row([]float64{1, 0}))
	u2 := diagonal.Minus(antidiagonal).Scaled(float64(n2) / 2).Plus(Row([]float64{0, 1}))
	a11, a12, a22 := coefficient.Pick(0), coefficient.Pick(1), coefficient.Pick(2)
	flux1, flux2 := a11.Times(u1).Plus(a12.Times(u2)), a12.Times(u1).Plus(a22.Times(u2))
	pixels := Concat(flux1, flux2)
	if energy {
		outer := func(l, k *Node) *Node { return l.Pick(0, 0, 1, 1).Times(k.Pick(0, 1, 0, 1)) }
		twist := c00.Minus(c01).Minus(c10).Plus(c11)
		stiffness := a11.Scaled(float64(n1*n1) / 12).Plus(a22.Scaled(float64(n2*n2) / 12))
		pixels = outer(u1, flux1).Plus(outer(u2, flux2)).Plus(outer(twist, twist.Times(stiffness)))
	}
	return pixels.Reduce(Sum, 1, 4).Over(Number(float64(corrector.Points)))
}
