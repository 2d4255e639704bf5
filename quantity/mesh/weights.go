package mesh

import "gonum.org/v1/gonum/floats"

// Measures returns the length, area or volume of each cell. Cells below the mesh's dimension get 0.
func (m *Mesh) Measures() []float64 {
	measures := make([]float64, m.NumCells())
	view := cellView{Mesh: m}
	for c := range m.domain() {
		measures[c] = view.size(c).measure
	}
	return measures
}

// Weights returns a quadrature weight for each point, so that ∫f ≈ Σ w_p·f_p to second order. They add up to the
// measure of the domain, and are positive except at points that none of its cells has. Without cells they are
// the sizes of the Voronoi cells.
func (m *Mesh) Weights() []float64 {
	if m.CellDim() == 0 {
		return m.cloudWeights()
	}
	return m.cellWeights()
}

func (m *Mesh) cellWeights() []float64 {
	weights := make([]float64, m.NumPoints())
	m.eachShare(func(_, point int, part float64) { weights[point] += part })
	return weights
}

// eachShare splits the measure of each cell of the domain among its points.
func (m *Mesh) eachShare(add func(cell, point int, part float64)) {
	view := cellView{Mesh: m}
	for c := range m.domain() {
		view.shares(c, func(point int32, part float64) { add(c, int(point), part) })
	}
}

// ToPoints turns a field on the cells, [cells][channels], into one on the points with the same integral: each point
// gets a weighted mean of its cells, or 0 if it has none.
func (m *Mesh) ToPoints(values []float64, channels int) []float64 {
	means := newMeans(m.NumPoints(), channels)
	m.eachShare(func(cell, point int, part float64) { means.add(point, part, values[cell*channels:][:channels]) })
	return means.result()
}

// ToCells turns a field on the points, [points][channels], into its mean over each cell, which has the same integral.
func (m *Mesh) ToCells(values []float64, channels int) []float64 {
	means := newMeans(m.NumCells(), channels)
	view := cellView{Mesh: m}
	for c := range m.Types {
		view.shares(c, func(point int32, part float64) { means.add(c, part, values[int(point)*channels:][:channels]) })
	}
	return means.result()
}

// means accumulates weighted means of several channels at several places.
type means struct {
	sums, weights []float64
	channels      int
}

func newMeans(places, channels int) means {
	return means{make([]float64, places*channels), make([]float64, places), channels}
}

func (m means) add(place int, weight float64, values []float64) {
	m.weights[place] += weight
	for k, value := range values {
		m.sums[place*m.channels+k] += weight * value
	}
}

func (m means) result() []float64 {
	for place, weight := range m.weights {
		if weight > 0 {
			floats.Scale(1/weight, m.sums[place*m.channels:][:m.channels])
		}
	}
	return m.sums
}
