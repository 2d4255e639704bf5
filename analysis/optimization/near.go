package optimization

import (
	"fmt"
	"slices"

	"fnmflow/analysis/response"
)

// A nearMap follows the observables with the margins of the data, so that a search keeps to those as to any limit.
type nearMap struct {
	response.Map
	dim, observables, margins int
}

func (m nearMap) Values(y, x []float64) error {
	width := m.observables + m.margins
	rows := len(y) / width
	err := m.Map.Values(y[:rows*m.observables], x)
	for row := rows - 1; row >= 0; row-- {
		copy(y[row*width:], y[row*m.observables:][:m.observables])
		m.Margins(y[row*width+m.observables:][:m.margins], x[row*m.dim:][:m.dim])
	}
	return err
}

// Gradient takes one row.
func (m nearMap) Gradient(dx, dy, x []float64) error {
	err := m.Map.Gradient(dx, dy[:m.observables], x)
	if weights := dy[m.observables:]; slices.Max(weights) > 0 {
		m.AddMarginGradient(dx, weights, x)
	}
	return err
}

// keepNear adds a limit for each margin among the values of y. The margins are shares of the inputs' ranges.
func (p *problem) keepNear(observables, width int) {
	const scale = 0.25
	for at := observables; at < width; at++ {
		p.limits = append(p.limits, limit{Constraint{Term: Term{At: at}, Upper: true}, scale})
	}
}

// firstMargin returns the position in y of the margins of the data.
func (s *search) firstMargin() int { return s.observables + len(s.safety.constraints) }

// beyondEdge reports whether a point lies outside the data by more than some distance, which may be negative.
func (s *search) beyondEdge(at point, distance float64) bool {
	isBeyond := func(margin float64) bool { return margin > distance }
	return at.y != nil && slices.ContainsFunc(at.y[s.firstMargin():], isBeyond)
}

// farMiss says why a point that is not near the data will not do.
func (s *search) farMiss(at point) string {
	x := make([]float64, len(at.v))
	s.parameters(x, make([]float64, len(x)), at.v)
	const advice = "solve runs there and train again, or pass --extrapolate"
	if excess := s.maps[0].Excess(x); excess.Fraction > 0 {
		return fmt.Sprintf("no training data near it (%v); %s", excess, advice)
	}
	return "too little training data near it; " + advice
}
