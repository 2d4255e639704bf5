package meshmodel

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"fnmflow/fnm/support"
)

// The traits of a sample are the numbers by which its mesh and its fields are compared with those of the training rows.
// They come in pairs of one unit: the least and the greatest of each coordinate and of each channel of a field. Then
// follow the moments, which tell how the domain lies in its own box, and the measures of it and of its boundary.
// The last is the measure around a typical point, for points alone: their model also learns from how they are spaced.
const measureTraits = 3

// moments lists the products of coordinates whose means change if a part is turned or mirrored within its box.
func moments(dim int) []string {
	if dim == 2 {
		return []string{"x", "y", "xy"}
	}
	return []string{"x", "y", "z", "xy", "yz", "xz"}
}

func (m *Model) traitNames() (names []string) {
	name := m.Mesh[0].Name
	for _, axis := range []string{"x", "y", "z"}[:m.Mesh[0].Channels()] {
		names = append(names, "the least "+axis+" of "+name, "the greatest "+axis+" of "+name)
	}
	for _, q := range m.Inputs {
		for c := 0; c < q.Channels() && q.IsOnMesh(); c++ {
			names = append(names, "the least "+q.ChannelName(c), "the greatest "+q.ChannelName(c))
		}
	}
	for _, moment := range moments(m.Mesh[0].Channels()) {
		names = append(names, "the mean "+strings.Join(strings.Split(moment, ""), "·")+" of "+name+
			", with its own box running from -1 to 1,")
	}
	measures := []string{"count", "length", "area", "volume"}
	dim := m.frame.CellDim & 3
	if dim == 0 {
		dim = m.Mesh[0].Channels()
	}
	return append(names, "the "+measures[dim]+" of "+name, "the "+measures[dim-1]+" of the boundary of "+name,
		"the "+measures[dim]+" around a typical point of "+name)
}

func (m *Model) traitsOf(s Sample, sites sampling) (traits []float64) {
	addRanges := func(values []float64, channels int) {
		for c := range channels {
			least, greatest := math.Inf(1), math.Inf(-1)
			for i := c; i < len(values); i += channels {
				least, greatest = min(least, values[i]), max(greatest, values[i])
			}
			traits = append(traits, least, greatest)
		}
	}
	addRanges(s.Mesh.Points, s.Mesh.Dim)
	g := geometry{Mesh: s.Mesh, sampling: sites}
	for i, q := range m.Inputs {
		if q.IsOnMesh() {
			addRanges(g.atSites(q.On.Per, s.Inputs[i]), q.Channels())
		}
	}
	var box frame
	box.Low, box.High = s.Mesh.Bounds()
	var domain, boundary float64
	products := moments(s.Mesh.Dim)
	means := make([]float64, len(products))
	for _, group := range sites[:atCentres] {
		for _, site := range group {
			domain, boundary = domain+site.domain, boundary+site.boundary
			for k, product := range products {
				term := site.domain
				for _, axis := range product {
					a := int(axis - 'x')
					term *= box.place(a, s.Mesh.Points[site.index*s.Mesh.Dim+a])
				}
				means[k] += term
			}
		}
	}
	floats.Scale(1/domain, means)
	typical := 0.0
	if m.frame.CellDim == 0 {
		typical = typicalWeight(sites[inside])
	}
	return append(append(traits, means...), domain, boundary, typical)
}

// typicalWeight is the geometric mean of those that are not 0, which changes with the grading as with the number.
func typicalWeight(sites []site) float64 {
	var weights []float64
	for _, s := range sites {
		if s.domain > 0 {
			weights = append(weights, s.domain)
		}
	}
	if weights == nil {
		return 0
	}
	return stat.GeometricMean(weights, nil)
}

// traitRanges holds the range of each trait over a model's rows.
type traitRanges struct {
	Least    []float64 `json:"least"`
	Greatest []float64 `json:"greatest"`
}

func (r *traitRanges) add(traits []float64) {
	if r.Least == nil {
		r.Least, r.Greatest = slices.Clone(traits), slices.Clone(traits)
	}
	for i, value := range traits {
		r.Least[i], r.Greatest[i] = min(r.Least[i], value), max(r.Greatest[i], value)
	}
}

// Excess says how far a sample lies from the model's rows. Its Fraction is 0 near them.
func (p *Predictor) Excess(s Sample) (worst support.Excess) {
	on, err := p.frame.fit(s.Mesh)
	if err != nil {
		return worst // there is no prediction either
	}
	p.last = p.reuse(p.last, on)
	worst = p.compare(p.traitsOf(Sample{on, s.Inputs}, p.last.sampling))
	if p.support != nil {
		if excess := p.support.Excess(vectorsOf(p.Model, s.Inputs)); excess.Fraction >= worst.Fraction {
			return excess
		}
	}
	return worst
}

// compare returns the excess of the trait that is farthest from its range. It passes over those that are NaN.
func (m *Model) compare(traits []float64) (worst support.Excess) {
	for i, value := range traits {
		least, greatest := m.traits.Least[i], m.traits.Greatest[i]
		length, slack := m.margins(i)
		if distance := max(least-value, value-greatest); distance > slack && distance/length > worst.Fraction {
			worst = support.Excess{
				Fraction: distance / length, Name: m.traitNames()[i], Value: value, Low: least, High: greatest,
			}
		}
	}
	return worst
}

// margins returns the length that a trait's distance from its range is measured in, and the distance that is still
// near: a share of that range, or what another mesh of the same part changes.
func (m *Model) margins(trait int) (length, slack float64) {
	const remeshing = 0.03 // of a measure, or of the whole range of a coordinate or a channel
	r := m.traits
	least, greatest, whole := r.Least[trait], r.Greatest[trait], r.Greatest[trait]
	switch measures := len(r.Least) - measureTraits; {
	case trait < measures-len(moments(m.Mesh[0].Channels())):
		whole = r.Greatest[trait|1] - r.Least[trait&^1]
	case trait < measures:
		whole = 1
	}
	tail := 2 / math.Log(float64(m.Training.Rows+1)) // a few rows miss more of the tails
	noise := max(remeshing*whole, 1e-6*math.Abs(greatest))
	return max(greatest-least, noise), max(tail*(greatest-least), noise)
}
