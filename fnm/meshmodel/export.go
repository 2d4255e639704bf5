package meshmodel

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"

	"fnmflow/fnm/graph"
	"fnmflow/fnm/prediction"
	"fnmflow/fnm/uncertainty"
	"fnmflow/fnm/units"
	"fnmflow/quantity"
)

// No graph can find a mesh's boundary or its weights. So an exported model reads all that follows from the mesh alone
// as one input, its geometry, with a row for each site: the points, and then the cells if an output lies on those.
// Its channels are these two, the weights of each observable, and then the network's quadrature and features for each
// mirror image.
const (
	isPointChannel = iota
	outsideChannel // the Fraction by which the mesh is far from the model's
	firstObservable
)

// recordedSites is the number for which an exported network is recorded. It only steers choices between equal formulas.
const recordedSites = 1021

// Geometry describes that input. Its name differs between models that need different values in it.
func (m *Model) Geometry() quantity.Quantity {
	channels := m.firstImageChannel() + int(m.images())*m.imageChannels()
	hash := sha256.Sum256(fmt.Append(nil, m.layers, m.frame, m.mirrors, m.traits, m.observables(), channels))
	return quantity.Quantity{
		Name: fmt.Sprintf("%s_geometry_%x", m.Mesh[0].Name, hash[:3]), Components: []int{channels}, On: m.Mesh[0].On,
	}
}

// observables returns those of the outputs on the mesh.
func (m *Model) observables() []quantity.Observable {
	return slices.DeleteFunc(slices.Clone(m.Observables), func(o quantity.Observable) bool {
		return !m.observed(o).IsOnMesh()
	})
}

// observed returns the output that is an observable's one field, or else a zero quantity.
func (m *Model) observed(o quantity.Observable) quantity.Quantity {
	for _, q := range m.Outputs {
		if slices.Equal(o.Fields, []string{q.Name}) {
			return q
		}
	}
	return quantity.Quantity{}
}

func (m *Model) firstImageChannel() int { return firstObservable + len(m.observables()) }

func (m *Model) imageChannels() int {
	inputs := m.on(smallest).Inputs
	return inputs[0].Channels() + inputs[1].Channels()
}

// SameSites reports whether two models have the same sites on any mesh.
func (m *Model) SameSites(other *Model) bool { return m.hasCellOutput() == other.hasCellOutput() }

// AtSites returns the Geometry of a sample, and each of its Inputs that is a field, at all sites. The vectors are nil.
func (m *Model) AtSites(s Sample) (geometry []float64, fields [][]float64, err error) {
	on, err := m.frame.fit(s.Mesh)
	if err != nil {
		return nil, nil, err
	}
	g, width := m.geometryOf(on), m.Geometry().Channels()
	sites := slices.Concat(g.sampling[:]...)
	slices.SortFunc(sites, func(a, b site) int { return a.index - b.index })
	geometry, fields = make([]float64, len(sites)*width), make([][]float64, len(m.Inputs))
	zeros, unknown := make([][]float64, len(m.Inputs)), make([][]float64, len(m.Inputs))
	for i, q := range m.Inputs {
		zeros[i], unknown[i] = make([]float64, q.SizeOn(on)), slices.Repeat([]float64{math.NaN()}, q.SizeOn(on))
		if q.IsOnMesh() {
			fields[i] = g.atSites(q.On.Per, s.Inputs[i])
		}
	}

	outside := m.compare(m.traitsOf(Sample{on, unknown}, g.sampling)).Fraction
	for p := range on.NumPoints() {
		geometry[p*width+isPointChannel], geometry[p*width+outsideChannel] = 1, outside
	}
	for k, o := range m.observables() {
		part := m.observed(o).On.Per
		weights, err := o.WeightsOnMesh(s.Mesh, part == quantity.PerCell)
		if err != nil {
			return nil, nil, err
		}
		first, _ := g.span(part)
		for i, w := range weights {
			geometry[(first+i)*width+firstObservable+k] = w
		}
	}
	var row [][]float32
	for _, q := range m.on(capacity{len(sites), len(sites)}).Inputs {
		row = append(row, make([]float32, q.Size()))
	}
	channel := m.firstImageChannel()
	for seen := range m.images() {
		m.fillInputs(row, m.newScaled(g, zeros), sites, seen)
		for values := range slices.Chunk(slices.Concat(row[0], row[1]), len(sites)) {
			for i, value := range values {
				geometry[i*width+channel] = float64(value)
			}
			channel++
		}
	}
	return geometry, fields, nil
}

// RecordAtSites returns the prediction for the Geometry and the Inputs as [Model.AtSites] gives them. Its fields have
// values at all sites.
func (m *Model) RecordAtSites(
	geometry *graph.Node, inputs []*graph.Node, residuals uncertainty.Residuals,
) prediction.Recording {
	r := prediction.Recording{Deviation: graph.Number(1)}
	r.Outputs = m.units.Record(inputs, units.Regridding{}, func(numbers []*graph.Node) []*graph.Node {
		means := slices.Repeat([]*graph.Node{graph.Number(0)}, len(m.Outputs))
		for seen := range m.images() {
			for i, y := range m.recordImage(geometry, numbers, seen) {
				signs := graph.Row(m.signs(seen, len(m.Inputs)+i))
				means[i] = means[i].Plus(y.Times(signs.Scaled(1 / float64(m.images()))))
			}
		}
		return means
	})
	for i, y := range r.Outputs {
		r.Deviations = append(r.Deviations, m.deviation(i, y, residuals))
	}
	return r
}

// recordImage returns what the network makes of one image. The geometry has its features, with 0 for those of fields.
func (m *Model) recordImage(geometry *graph.Node, numbers []*graph.Node, seen image) []*graph.Node {
	network := m.on(capacity{recordedSites, recordedSites}).Trained
	first := m.firstImageChannel() + int(seen)*m.imageChannels()
	middle, end := first+network.Inputs[0].Channels(), first+m.imageChannels()

	var parts []*graph.Node
	markers := end - len(m.mirrors) // which follow the fields
	fields := markers
	for i, q := range m.Inputs {
		if q.IsOnMesh() {
			parts, fields = append(parts, numbers[i].Times(graph.Row(m.signs(seen, i)))), fields-q.Channels()
		}
	}
	parts = slices.Insert(parts, 0, geometry.Slice(middle, fields))
	if markers < end {
		parts = append(parts, geometry.Slice(markers, end))
	}
	operands := []*graph.Node{geometry.Slice(first, middle), graph.Concat(parts...)}
	if vectors := vectorsOf(m, numbers); vectors != nil {
		operands = append(operands, graph.Concat(vectors...))
	}
	network.Inputs = network.Inputs[:len(operands)] // only the loss reads the masks
	return graph.Externals(&network, operands, m.Outputs)
}

// RecordMask returns what is 1 at the sites where a field has its values, and 0 at the others.
func RecordMask(geometry *graph.Node, field quantity.Quantity) *graph.Node {
	isPoint := geometry.Pick(isPointChannel)
	if field.On.Per == quantity.PerCell {
		return graph.Number(1).Minus(isPoint)
	}
	return isPoint
}

// RecordObservable returns one of the model's observables, given its field y at all sites.
func (m *Model) RecordObservable(o quantity.Observable, geometry, y *graph.Node) *graph.Node {
	if o.Kind == quantity.Maximum {
		mask := RecordMask(geometry, m.observed(o))
		own := y.Where(mask).Plus(graph.Number(math.Inf(-1)).Unless(mask))
		return own.Reduce(graph.Largest, 1, y.Channels).Plus(y.Scaled(0).Reduce(graph.Sum, 1, y.Channels))
	}
	at := slices.IndexFunc(m.observables(), func(own quantity.Observable) bool { return own.Column == o.Column })
	return y.Times(geometry.Pick(firstObservable+at)).Reduce(graph.Sum, 1, y.Channels)
}

// RecordExcess returns the Fraction of [Predictor.Excess]. It is NaN if an input is not finite.
func (m *Model) RecordExcess(geometry *graph.Node, inputs []*graph.Node) *graph.Node {
	worst, trait := geometry.Pick(outsideChannel).Reduce(graph.Largest, 1, 1), 2*m.Mesh[0].Channels()
	if m.support != nil {
		worst = worst.Max(m.support.Record(vectorsOf(m, inputs)))
	}
	for i, q := range m.Inputs {
		for c := 0; c < q.Channels() && q.IsOnMesh(); c++ {
			for _, sign := range []float64{-1, 1} { // the least, and the greatest
				value := inputs[i].Pick(c).Scaled(sign).Reduce(graph.Largest, 1, 1).Scaled(sign)
				distance := graph.Number(m.traits.Least[trait]).Minus(value).
					Max(value.Minus(graph.Number(m.traits.Greatest[trait])))
				length, slack := m.margins(trait)
				worst = worst.Max(distance.Over(graph.Number(length)).Where(distance.Minus(graph.Number(slack))))
				trait++
			}
		}
	}
	for _, x := range inputs {
		worst = worst.Plus(x.Scaled(0).Sum())
	}
	return worst
}
