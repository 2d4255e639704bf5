package advdiff

import (
	"math"

	"fnmflow/quantity"
)

// A mesh discretises the equation of one mode on equal cells of width h, to fourth order, as
//
//	M·dφ/dt + (A + κk²M)·φ = b,   with M and A tridiagonal.
//
// It is a Petrov-Galerkin method. On each cell the test functions have slopes proportional to E = exp(−∫u/κ), which
// makes A exact at the nodes for any velocity, with no oscillation however fast the flow. M takes φ to be the parabola
// through a node and its neighbours. Every integral is then a mean over a cell with the weight E, written ⟨·⟩.
type mesh struct {
	cells int
	nodes quantity.Axis

	// Integrals use Simpson's rule on evenly spaced samples, perCell intervals to a cell.
	perCell   int
	fromInput quantity.Resampler // from the caller's points to the samples
	fromNodes quantity.Resampler // from the nodes to the samples
	source    []float64          // Γ = ∫G at the samples
	velocity  []float64          // u at the samples

	rows []row // one for each node

	nodeVelocity, smoothVelocity []float64 // scratch space of roughness
}

// A row is the equation of one node: its rows of M and A, and its entry of b.
type row struct {
	mass, transport band
	load            float64
}

// A band holds the coefficients of φ at the previous node, this one and the next.
type band struct{ lower, diagonal, upper float64 }

// newMesh returns a mesh for velocities given on input, with at least minPanels panels of Simpson's rule.
// Both counts are powers of two.
func newMesh(cells, minPanels int, input quantity.Axis) *mesh {
	perCell := 2 * max(1, minPanels/cells)
	nodes, samples := x1Axis(cells+1), x1Axis(cells*perCell+1)
	source := make([]float64, samples.Len())
	for i, x := range samples.Coordinates {
		source[i] = cumulativeSource(x)
	}
	return &mesh{
		cells: cells, nodes: nodes, perCell: perCell,
		fromInput: input.Resampler(samples, quantity.Narrow), fromNodes: nodes.Resampler(samples, quantity.Narrow),
		source: source, velocity: make([]float64, samples.Len()), rows: make([]row, nodes.Len()),
		nodeVelocity: make([]float64, nodes.Len()), smoothVelocity: make([]float64, samples.Len()),
	}
}

// assemble builds M, A and b for a velocity on the input points.
func (m *mesh) assemble(velocity []float64) {
	m.fromInput.Apply(m.velocity, velocity)
	clear(m.rows)
	h := 1 / float64(m.cells)
	for i := range m.cells {
		c := m.cellMeans(i)
		left, right := &m.rows[i], &m.rows[i+1]

		// The flux ⟨uφ − κφ′⟩ = forward·φ_i − backward·φ_{i+1} leaves the left node and enters the right one.
		forward, backward := c.conductance+max(c.velocity, 0), c.conductance+max(-c.velocity, 0)
		left.transport.diagonal += forward
		left.transport.upper -= backward
		right.transport.lower -= forward
		right.transport.diagonal += backward

		// By parts, the integral of f against a test function is the distance of ⟨∫f⟩ from ∫f at its node.
		left.load += c.source - m.source[i*m.perCell]
		right.load += m.source[(i+1)*m.perCell] - c.source
		left.mass.addParabola(h, c.s1, c.s2, c.s3)
		right.mass.addParabola(-h, c.s1-1, c.s2-2*c.s1+1, c.s3-3*c.s2+3*c.s1-1) // the means of (s − 1)ᵏ
	}

	// At the walls φ′ = 0: the flux is uφ, and the parabola's missing neighbour is the mirror image of the other.
	first, last := &m.rows[0], &m.rows[m.cells]
	first.transport.diagonal -= m.velocity[0]
	last.transport.diagonal += m.velocity[len(m.velocity)-1]
	first.mass.lower, first.mass.upper = 0, first.mass.lower+first.mass.upper
	last.mass.lower, last.mass.upper = last.mass.lower+last.mass.upper, 0
}

// addParabola adds h·⟨∫₀ˢ φ⟩, where φ is the parabola through the nodes s = −1, 0, 1 and sₖ = ⟨sᵏ⟩.
func (b *band) addParabola(h, s1, s2, s3 float64) {
	b.lower += h * (s3/6 - s2/4)
	b.diagonal += h * (s1 - s3/3)
	b.upper += h * (s3/6 + s2/4)
}

// means holds the integrals over one cell, along which s runs from 0 to 1.
type means struct {
	s1, s2, s3  float64 // ⟨s⟩, ⟨s²⟩, ⟨s³⟩
	velocity    float64 // ⟨u⟩
	source      float64 // ⟨Γ⟩
	conductance float64 // κE/∫E at the downstream end: the diffusion that is left beside upwind advection
}

func (m *mesh) cellMeans(cell int) means {
	var c means
	ds := 1 / float64(m.perCell)
	dx := ds / float64(m.cells)
	total, exponent, e := 0.0, 0.0, 1.0
	for k := 0; k <= m.perCell; k++ {
		i, s := cell*m.perCell+k, float64(k)*ds
		if k > 0 {
			exponent -= intervalMean(m.velocity, i-1) * dx / diffusivity
			e = math.Exp(exponent)
		}
		w := simpsonWeight(k, m.perCell) * e
		total += w
		c.s1 += w * s
		c.s2 += w * s * s
		c.s3 += w * s * s * s
		c.velocity += w * m.velocity[i]
		c.source += w * m.source[i]
	}
	return means{
		s1: c.s1 / total, s2: c.s2 / total, s3: c.s3 / total, velocity: c.velocity / total, source: c.source / total,
		conductance: diffusivity * min(1, e) / (total * dx),
	}
}

// simpsonWeight returns the weight of point k in Simpson's rule on an even number of unit intervals.
func simpsonWeight(k, intervals int) float64 {
	if k == 0 || k == intervals {
		return 1.0 / 3
	}
	return float64(1+k%2) * (2.0 / 3)
}

// intervalMean returns the mean between evenly spaced samples i and i+1 of the cubic through the nearest four.
func intervalMean(u []float64, i int) float64 {
	switch i {
	case 0:
		return (9*u[0] + 19*u[1] - 5*u[2] + u[3]) / 24
	case len(u) - 2:
		return (9*u[i+1] + 19*u[i] - 5*u[i-1] + u[i-2]) / 24
	}
	return (13*(u[i]+u[i+1]) - u[i-1] - u[i+2]) / 24
}

// speedLimit returns the largest |u| for which E changes slowly enough between samples for Simpson's rule.
func (m *mesh) speedLimit() float64 { return diffusivity * float64(m.cells*m.perCell) / 2 }

// roughness estimates the relative size of the ripples in φ that the nodes cannot show. A ripple δu in the assembled
// velocity, of wavelength 2h or less, makes one of at most δu·h/πκ. Comparing two meshes would miss those that
// repeat with every cell.
func (m *mesh) roughness() float64 {
	for i := range m.nodeVelocity {
		m.nodeVelocity[i] = m.velocity[i*m.perCell]
	}
	m.fromNodes.Apply(m.smoothVelocity, m.nodeVelocity)
	ripple := math.Sqrt(squaredDistance(m.velocity, m.smoothVelocity, 1) / float64(len(m.velocity)))
	return ripple / (float64(m.cells) * math.Pi * diffusivity)
}

// squaredDistance returns Σ_i (a[i] − b[i·stride])².
func squaredDistance(a, b []float64, stride int) float64 {
	sum := 0.0
	for i, v := range a {
		d := v - b[i*stride]
		sum += d * d
	}
	return sum
}
