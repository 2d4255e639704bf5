package meshmodel

import (
	"math"
	"slices"

	"fnmflow/fnm/support"
)

// The traits of a sample are the numbers by which its mesh and its fields are compared with those of the training rows.
// They come in pairs of one unit: the least and the greatest of each coordinate and of each channel of a field. Then
// follow the measures of the domain and of its boundary.
const measureTraits = 2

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
	measures := []string{"count", "length", "area", "volume"}
	dim := m.frame.CellDim & 3
	if dim == 0 {
		dim = m.Mesh[0].Channels()
	}
	return append(names, "the "+measures[dim]+" of "+name, "the "+measures[dim-1]+" of the boundary of "+name)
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
	for i, q := range m.Inputs {
		if q.IsOnMesh() {
			addRanges(s.Inputs[i], q.Channels())
		}
	}
	var domain, boundary float64
	for _, group := range sites {
		for _, site := range group {
			domain, boundary = domain+site.domain, boundary+site.boundary
		}
	}
	return append(traits, domain, boundary)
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

// Excess says how far a sample lies from the model's rows. Its Fraction is 0 near them. A trait may leave its range by
// a share of that range, and by what another mesh of the same part changes.
func (p *Predictor) Excess(s Sample) (worst support.Excess) {
	const remeshing = 0.03 // of a measure, or of the whole range of a coordinate or a channel
	if p.support != nil {
		worst = p.support.Excess(vectorsOf(p.Model, s.Inputs))
	}
	var err error
	if s.Mesh, err = p.frame.fit(s.Mesh); err != nil {
		return worst // there is no prediction either
	}
	p.last = p.reuse(p.last, s.Mesh)
	r, traits := p.traits, p.traitsOf(s, p.last.sampling)
	tail := 2 / math.Log(float64(p.Training.Rows+1)) // a few rows miss more of the tails
	for i, value := range traits {
		least, greatest, whole := r.Least[i], r.Greatest[i], r.Greatest[i]
		if i < len(traits)-measureTraits {
			whole = r.Greatest[i|1] - r.Least[i&^1]
		}
		length := max(greatest-least, remeshing*whole, 1e-6*math.Abs(greatest))
		distance := max(least-value, value-greatest)
		isFar := distance > max(tail*(greatest-least), remeshing*whole, 1e-6*math.Abs(greatest))
		if isFar && distance/length > worst.Fraction {
			worst = support.Excess{
				Fraction: distance / length, Name: p.traitNames()[i], Value: value, Low: least, High: greatest,
			}
		}
	}
	return worst
}
