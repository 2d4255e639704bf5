package meshmodel

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/fnm/network"
	"fnmflow/fnm/nn"
	"fnmflow/fnm/units"
	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

// torusRatio is the length of the Fourier layers' torus over that of the frame's box.
const torusRatio = 1.25

// A capacity is the room in a network's row: for all sites, and for those on the boundary, which come first.
type capacity struct{ sites, boundary int }

// smallest serves wherever only the weights matter, which are the same for every capacity.
var smallest = capacity{sites: 2, boundary: 1}

// aligned gives a channel an odd number of cache lines, so that channels do not evict each other.
func (c capacity) aligned() capacity {
	const line = 16
	lines := (c.sites + line - 1) / line
	return capacity{(lines | 1) * line, max(c.boundary, 1)}
}

// on returns the model's network for rows of a capacity. Its inputs are the quadrature, the features of each site, the
// parameters if there are any, and then a mask for each part of the mesh that an output lies on.
func (m *Model) on(c capacity) *network.Model {
	axes := []quantity.Axis{quantity.PeriodicAxis("site", c.sites, 1)} // so that the loss weighs all sites alike
	column := func(name string, axes []quantity.Axis, channels int) quantity.Quantity {
		return quantity.Quantity{Name: name, Axes: axes, Components: []int{channels}}
	}
	dim := len(m.frame.Low)
	features, parameters := dim+mesh.InputChannels(dim, m.frame.CellDim)+len(m.mirrors), 0
	for _, q := range m.Inputs {
		if q.IsOnMesh() {
			features += q.Channels()
		} else {
			parameters += q.Channels()
		}
	}
	n := &network.Model{}
	n.Title, n.Outputs = m.Name()+" on meshes", units.AtOnePoint(m.Outputs)
	n.Inputs = append(n.Inputs, column("quadrature", axes, m.layers.QuadratureChannels()))
	n.Inputs = append(n.Inputs, column("features", axes, features))
	if parameters > 0 {
		n.Inputs = append(n.Inputs, column("parameters", nil, parameters))
	}
	for _, part := range m.outputParts() {
		n.Inputs = append(n.Inputs, column(string(part), axes, 1))
	}
	for i, q := range m.Outputs {
		if q.IsOnMesh() {
			n.Outputs[i].Axes = axes
		}
	}

	layers := m.layers
	layers.Parameters, layers.Outputs = parameters > 0, n.Outputs
	if m.frame.BoundaryMeasure > 0 {
		layers.Boundary = c.boundary
	}
	n.Trained = nn.Trained{Network: layers, Inputs: n.Inputs, Outputs: n.Outputs, Values: m.weights}
	return n
}

// outputParts lists the parts of the mesh that outputs lie on.
func (m *Model) outputParts() (parts []quantity.MeshPart) {
	for _, q := range m.Outputs {
		if q.IsOnMesh() && !slices.Contains(parts, q.On.Per) {
			parts = append(parts, q.On.Per)
		}
	}
	return parts
}

// A scaled sample has the numbers of a model's inputs: its fields at every site, and its vectors joined.
type scaled struct {
	*geometry
	fields     [][]float64
	parameters []float64
}

func (m *Model) newScaled(g *geometry, numbers [][]float64) scaled {
	s := scaled{geometry: g, fields: [][]float64{g.shape}, parameters: slices.Concat(vectorsOf(m, numbers)...)}
	for i, q := range m.Inputs {
		if q.IsOnMesh() {
			s.fields = append(s.fields, g.atSites(q.On.Per, numbers[i]))
		}
	}
	return s
}

// put writes the channels of one slot of a column, [channels][slots].
func put(column []float32, slot int, channels []float64) {
	slots := len(column) / len(channels)
	for c, value := range channels {
		column[c*slots+slot] = float32(value)
	}
}

// featureSigns returns the factor on each feature of a site in an image: on its position, its shape and its fields.
func (m *Model) featureSigns(seen image) []float64 {
	directions := m.directions(seen)
	signs := slices.Concat(directions, mesh.InputSigns(directions, m.frame.CellDim))
	for i, q := range m.Inputs {
		if q.IsOnMesh() {
			signs = append(signs, m.signs(seen, i)...)
		}
	}
	return signs
}

// fillInputs writes a row of the network's inputs, for some sites of an image of a sample and padding after them.
func (m *Model) fillInputs(dst [][]float32, s scaled, sites []site, seen image) {
	const marker = 0.1 // of an image; it is small, so that the images start out alike
	signs := m.featureSigns(seen)
	for _, column := range dst {
		clear(column)
	}
	f, all, angles := m.frame, s.census().total(), make([]float64, s.Dim)
	var features, quadrature []float64
	for slot, site := range sites {
		features = features[:0]
		for a, x := range s.positions[site.index*s.Dim:][:s.Dim] {
			features = append(features, f.place(a, x))
		}
		for _, field := range s.fields {
			channels := len(field) / all
			features = append(features, field[site.index*channels:][:channels]...)
		}
		floats.Mul(features, signs)
		for i := range m.mirrors {
			features = append(features, marker*float64(seen>>i&1*2-1))
		}
		floats.ScaleTo(angles, math.Pi/torusRatio, features[:s.Dim])
		boundary := 0.0
		if f.BoundaryMeasure > 0 {
			boundary = site.boundary / f.BoundaryMeasure
		}
		quadrature = m.layers.Describe(quadrature[:0], site.domain/f.Measure, boundary, angles)
		put(dst[0], slot, quadrature)
		put(dst[1], slot, features)
	}
	masks := dst[2:]
	if len(s.parameters) > 0 {
		put(dst[2], 0, s.parameters)
		masks = dst[3:]
	}
	// A mask turns the mean square over all slots into that over the part's own.
	for i, part := range m.outputParts() {
		own := 0
		s.eachOf(part, sites, func(int, int) { own++ })
		factor := float32(math.Sqrt(float64(len(masks[i])) / float64(own)))
		s.eachOf(part, sites, func(slot, _ int) { masks[i][slot] = factor })
	}
}

// eachOf visits those of the sites that are points, or cells, with their slots and their numbers in the mesh.
func (g *geometry) eachOf(part quantity.MeshPart, sites []site, visit func(slot, number int)) {
	first, count := g.span(part)
	for slot, s := range sites {
		if number := s.index - first; 0 <= number && number < count {
			visit(slot, number)
		}
	}
}

// fillOutputs writes the numbers of the model's outputs as a row of the network's.
func (m *Model) fillOutputs(dst [][]float32, g *geometry, sites []site, numbers [][]float64, seen image) {
	for i, q := range m.Outputs {
		if !q.IsOnMesh() {
			put(dst[i], 0, numbers[i])
			continue
		}
		clear(dst[i])
		signs, values := m.signs(seen, len(m.Inputs)+i), make([]float64, q.Channels())
		g.eachOf(q.On.Per, sites, func(slot, number int) {
			put(dst[i], slot, floats.MulTo(values, signs, numbers[i][number*len(signs):][:len(signs)]))
		})
	}
}

// addOutputs undoes fillOutputs, and adds the image's share to the numbers.
func (m *Model) addOutputs(numbers [][]float64, row [][]float32, g *geometry, sites []site, seen image) {
	for i, q := range m.Outputs {
		factors, slots := m.signs(seen, len(m.Inputs)+i), len(row[i])/q.Channels()
		floats.Scale(1/float64(m.images()), factors)
		read := func(slot, number int) {
			for c, factor := range factors {
				numbers[i][number*len(factors)+c] += factor * float64(row[i][c*slots+slot])
			}
		}
		if q.IsOnMesh() {
			g.eachOf(q.On.Per, sites, read)
		} else {
			read(0, 0)
		}
	}
}

// countOn returns the number of places at which q has values on a mesh, which is 1 for a vector.
func countOn(on *mesh.Mesh, q quantity.Quantity) int {
	switch q.On.Per {
	case quantity.PerPoint:
		return on.NumPoints()
	case quantity.PerCell:
		return on.NumCells()
	}
	return 1
}
