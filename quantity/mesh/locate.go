package mesh

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Place says how to read a field somewhere: a field on the points has the value Σ Weights[i]·field[Points[i]] there,
// and a field on the cells has that of Cell.
type Place struct {
	Cell    int // or −1 in a mesh without cells
	Points  []int32
	Weights []float64
	// Distance is how far the place that was asked for lies from this one, or without cells from the nearest point.
	// It is 0 inside the domain, to within rounding.
	Distance float64
}

// Value returns the channels of a field at the place.
func (p Place) Value(f Field) []float64 {
	if f.OnCells {
		return slices.Clone(f.Values[p.Cell*f.Channels:][:f.Channels])
	}
	value := make([]float64, f.Channels)
	for i, point := range p.Points {
		floats.AddScaled(value, p.Weights[i], f.Values[int(point)*f.Channels:][:f.Channels])
	}
	return value
}

// A Locator finds places in a mesh, each in O(log n). It serves one goroutine at a time.
type Locator struct {
	view  cellView
	cells []int // of the domain
	tree  *tree
	cloud *neighbourSearch // in place of the others, where there are no cells
}

// NewLocator prepares to find places in the mesh, in O(n log n).
func (m *Mesh) NewLocator() *Locator {
	l := &Locator{view: cellView{Mesh: m}}
	if m.CellDim() == 0 {
		l.cloud = m.newNeighbourSearch()
		return l
	}
	l.cells = slices.Collect(m.domain())
	l.tree = newTree(len(l.cells), func(i int32) box {
		c := l.cells[i]
		b := m.boxAround(m.Cell(c))
		if elements[m.Types[c]].isQuadratic() { // it can bulge past its nodes
			for k := range 3 {
				margin := (b.high[k] - b.low[k]) / 4
				b.low[k] -= margin
				b.high[k] += margin
			}
		}
		return b
	})
	return l
}

// Locate returns the place at x, which has Dim finite coordinates, or a nearby one on the mesh if x is outside. Fields
// are interpolated by the shape functions of the cell there, and without cells by inverse distances.
func (l *Locator) Locate(x []float64) Place {
	target := (&Mesh{Dim: l.view.Dim, Points: x}).point(0)
	if l.cloud != nil {
		return l.amongPoints(target)
	}
	best := Place{Distance: math.Inf(1)}
	l.tree.search(target, func(i int32) float64 {
		l.view.pieces(l.cells[i], func(p *piece) {
			values, distance := p.invert(target)
			if !(distance < best.Distance) {
				return
			}
			best = Place{Cell: l.cells[i], Distance: distance}
			for node, value := range values {
				for _, point := range p.points[node] {
					best.Points = append(best.Points, point)
					best.Weights = append(best.Weights, value/float64(len(p.points[node])))
				}
			}
		})
		return best.Distance * best.Distance
	})
	return best
}

// SharesAt returns the share of each point, or of each cell, in a field's value at x. It allows for a place on a curved
// boundary, which straight cells may just miss.
func (l *Locator) SharesAt(x []float64, onCells bool) ([]float64, error) {
	const slack = 0.02 // of the diagonal
	if sum := floats.Sum(x); len(x) != l.view.Dim || math.IsNaN(sum) || math.IsInf(sum, 0) {
		return nil, fmt.Errorf("has the point %v, but the mesh needs %d coordinates", x, l.view.Dim)
	}
	low, high := l.view.Bounds()
	place := l.Locate(x)
	if !(place.Distance <= slack*floats.Distance(low, high, 2)) {
		return nil, fmt.Errorf("lies at %v, which is %.3g away from the mesh", x, place.Distance)
	}
	if onCells {
		shares := make([]float64, l.view.NumCells())
		shares[place.Cell] = 1
		return shares, nil
	}
	shares := make([]float64, l.view.NumPoints())
	for i, point := range place.Points {
		shares[point] += place.Weights[i]
	}
	return shares, nil
}

// newtonSteps bounds the search for a place in a curved cell, which takes about 4 steps.
const newtonSteps = 20

// invert finds the place in the piece that maps to x, by Newton's method held inside the reference cell. It returns
// the shape functions there, and the distance left to x.
func (p *piece) invert(x vector) (values []float64, distance float64) {
	values = make([]float64, len(p.nodes))
	gradients := make([]vector, len(p.nodes))
	at := meanOf(p.corners)
	for range newtonSteps {
		p.shapeFunctions(values, gradients, at)
		residual := x.minus(p.origin)
		for i, value := range values {
			residual = residual.minus(p.offsets[i].times(value))
		}
		distance = residual.norm()

		step, previous := p.solve(gradients, residual), at
		for k := p.dim - 1; k >= 0; k-- {
			at[k] = min(max(at[k]+step[k], 0), p.extent(k, at))
		}
		if !(floats.Distance(at[:], previous[:], 1) > 1e-14) {
			break
		}
	}
	return values, distance
}

// solve returns the step in the reference cell that best makes up a residual, by Cramer's rule. A line or a surface
// has its Jacobian completed by directions at right angles to it.
func (p *piece) solve(gradients []vector, residual vector) [3]float64 {
	a, b, c := p.tangents(gradients)
	switch p.dim {
	case 1:
		return [3]float64{a.dot(residual) / a.squared()}
	case 2:
		c = a.cross(b)
	}
	step := vector{residual.dot(b.cross(c)), residual.dot(c.cross(a)), residual.dot(a.cross(b))}
	return step.times(1 / a.dot(b.cross(c))).array()
}

// amongPoints weighs the nearest points by Franke and Little's ((R − d) / R·d)², where R is the distance to the
// farthest of them, so that a point has no weight as it joins or leaves them.
func (l *Locator) amongPoints(x vector) Place {
	neighbours := l.cloud.nearest(x, neighboursPerDirection+1)
	nearest, radius := math.Sqrt(neighbours[0].squared), math.Sqrt(neighbours[len(neighbours)-1].squared)
	place := Place{Cell: -1, Distance: nearest}
	for _, n := range neighbours {
		weight := 1.0
		if distance := math.Sqrt(n.squared); distance > nearest { // relative to the nearest, so that d = 0 is no pole
			weight = (radius - distance) / (radius - nearest) * nearest / distance
		}
		place.Points = append(place.Points, n.point)
		place.Weights = append(place.Weights, weight*weight)
	}
	floats.Scale(1/floats.Sum(place.Weights), place.Weights)
	return place
}
