package quantity

import (
	"cmp"
	"fmt"
	"slices"

	"fnmflow/internal/lists"
	"fnmflow/quantity/mesh"
)

// A Placement puts a quantity on a mesh, in place of axes. A sample then has Channels values for each of the mesh's
// points or cells, one after another. Their number differs between samples, so Points and Size are 0.
//
// A mesh is itself such quantities, which [MeshQuantities] lists: the positions of its points, under the mesh's name,
// and for its cells the three lists of a [mesh.Mesh].
type Placement struct {
	Mesh string   `json:"mesh"`
	Per  MeshPart `json:"per"`
}

// A MeshPart is what a quantity on a mesh has one value for.
type MeshPart string

// The parts of a mesh. A node is one use of a point by a cell.
const (
	PerPoint MeshPart = "point"
	PerCell  MeshPart = "cell"
	PerNode  MeshPart = "node"
)

// MeshQuantities returns the quantities that make up a mesh in 2D or 3D, in the order of [MeshSamples].
func MeshQuantities(name string, dim int, withCells bool) []Quantity {
	points := Quantity{Name: name, Components: []int{dim}, On: Placement{name, PerPoint}}
	if !withCells {
		return []Quantity{points}
	}
	return []Quantity{
		points,
		{Name: name + ".cell_types", On: Placement{name, PerCell}},
		{Name: name + ".cell_ends", On: Placement{name, PerCell}},
		{Name: name + ".cell_nodes", On: Placement{name, PerNode}},
	}
}

// FieldOn returns the quantity of a field on the named mesh. The field's Values are a sample of it.
func FieldOn(meshName string, f mesh.Field) Quantity {
	q := Quantity{Name: f.Name, Labels: f.Labels, On: Placement{meshName, PerPoint}}
	if f.OnCells {
		q.On.Per = PerCell
	}
	if f.Channels > 1 {
		q.Components = []int{f.Channels}
	}
	return q
}

// IsOnMesh reports whether q is a field on a mesh, or one of the MeshQuantities.
func (q Quantity) IsOnMesh() bool { return q.On != Placement{} }

// IsVector reports whether q lies neither on axes nor on a mesh.
func (q Quantity) IsVector() bool { return !q.IsField() && !q.IsOnMesh() }

// SizeOn returns the number of values in a sample of q, if that lies on the mesh m, and otherwise its Size.
func (q Quantity) SizeOn(m *mesh.Mesh) int {
	switch q.On.Per {
	case PerPoint:
		return m.NumPoints() * q.Channels()
	case PerCell:
		return m.NumCells() * q.Channels()
	case PerNode:
		return len(m.Nodes) * q.Channels()
	}
	return q.Size()
}

// IsMesh reports whether q holds the positions of a mesh's points, and so stands for that mesh.
func (q Quantity) IsMesh() bool { return q.IsOnMesh() && q.Name == q.On.Mesh }

// IsConnectivity reports whether q is one of the lists of integers that describe a mesh's cells.
func (q Quantity) IsConnectivity() bool {
	return q.IsOnMesh() && slices.Contains(Names(MeshQuantities(q.On.Mesh, 0, true)[1:]), q.Name)
}

// MeshSamples returns a sample of each of the mesh's MeshQuantities. The first is the mesh's own memory.
func MeshSamples(m *mesh.Mesh) [][]float64 {
	if m.NumCells() == 0 {
		return [][]float64{m.Points}
	}
	return [][]float64{m.Points, widen(m.Types), widen(m.Ends), widen(m.Nodes)}
}

func widen[T mesh.Type | int32](integers []T) []float64 {
	values := make([]float64, len(integers))
	for i, n := range integers {
		values[i] = float64(n)
	}
	return values
}

// MeshFromSamples undoes MeshSamples. The mesh has passed [mesh.Mesh.CheckIndices], and shares the first sample.
func MeshFromSamples(dim int, samples [][]float64) (*mesh.Mesh, error) {
	m := &mesh.Mesh{Dim: dim, Points: samples[0]}
	if len(samples) > 1 {
		types, ends, nodes := samples[1], samples[2], samples[3]
		if err := mesh.CheckSize(m.NumPoints(), len(types), len(nodes)); err != nil {
			return nil, err
		}
		var errs [3]error
		m.Types, errs[0] = narrow[mesh.Type](types)
		m.Ends, errs[1] = narrow[int32](ends)
		m.Nodes, errs[2] = narrow[int32](nodes)
		if err := cmp.Or(errs[:]...); err != nil {
			return nil, err
		}
	}
	if err := m.CheckIndices(); err != nil {
		return nil, err
	}
	return m, nil
}

// MeshIn returns the first mesh among some quantities, given a sample of each, or nil if there is none.
func MeshIn(quantities []Quantity, samples [][]float64) (*mesh.Mesh, error) {
	at := slices.IndexFunc(quantities, Quantity.IsMesh)
	if at < 0 {
		return nil, nil
	}
	positions, err := FindMesh(quantities, quantities[at].Name)
	if err != nil {
		return nil, err
	}
	return MeshFromSamples(quantities[at].Channels(), lists.Pick(nil, samples, positions))
}

func narrow[T mesh.Type | int32](values []float64) ([]T, error) {
	integers := make([]T, len(values))
	for i, v := range values {
		integers[i] = T(v)
		if float64(integers[i]) != v {
			return nil, fmt.Errorf("its cells are described with %v, which is no type or index", v)
		}
	}
	return integers, nil
}

// FindMesh returns the positions among the quantities of those that make up the named mesh, in the order of
// MeshQuantities. It is an error unless the mesh is there, whole.
func FindMesh(quantities []Quantity, name string) (positions []int, err error) {
	at := slices.IndexFunc(quantities, func(q Quantity) bool { return q.IsMesh() && q.Name == name })
	if at < 0 {
		return nil, fmt.Errorf("there is no mesh %q", name)
	}
	dim := quantities[at].Channels()
	if dim != 2 && dim != 3 {
		return nil, fmt.Errorf("the points of the mesh %q have %d coordinates, and must have 2 or 3", name, dim)
	}
	needsCells := func(q Quantity) bool { return q.On.Mesh == name && (q.On.Per != PerPoint || q.IsConnectivity()) }
	for _, part := range MeshQuantities(name, dim, slices.ContainsFunc(quantities, needsCells)) {
		at := slices.IndexFunc(quantities, part.Equal)
		if at < 0 {
			return nil, fmt.Errorf("the mesh %q lacks %v", name, part)
		}
		positions = append(positions, at)
	}
	return positions, nil
}

// ValidatePlacements reports the first quantity on a mesh that the others do not declare.
func ValidatePlacements(quantities []Quantity) error {
	for _, q := range quantities {
		if !q.IsOnMesh() {
			continue
		}
		if q.IsField() {
			return fmt.Errorf("%q has axes and lies on a mesh too", q.Name)
		}
		if !slices.Contains([]MeshPart{PerPoint, PerCell, PerNode}, q.On.Per) {
			return fmt.Errorf("%q has a value for each %q, which is no part of a mesh", q.Name, q.On.Per)
		}
		if _, err := FindMesh(quantities, q.On.Mesh); err != nil {
			return fmt.Errorf("%q lies on a mesh, but %w", q.Name, err)
		}
	}
	return nil
}

// CheckMeshSamples reports the first mesh among the samples that is malformed, or the first field that does not fit its
// mesh. It passes over empty fields.
func CheckMeshSamples(quantities []Quantity, samples [][]float64) error {
	counts := map[Placement]int{}
	for _, q := range quantities {
		if !q.IsMesh() {
			continue
		}
		positions, err := FindMesh(quantities, q.Name)
		if err != nil {
			return err
		}
		m, err := MeshFromSamples(q.Channels(), lists.Pick(nil, samples, positions))
		if err != nil {
			return fmt.Errorf("the mesh %q: %w", q.Name, err)
		}
		counts[Placement{q.Name, PerPoint}] = m.NumPoints()
		counts[Placement{q.Name, PerCell}] = m.NumCells()
		counts[Placement{q.Name, PerNode}] = len(m.Nodes)
	}
	for i, q := range quantities {
		got, want := len(samples[i]), counts[q.On]*q.Channels()
		if q.IsOnMesh() && got > 0 && got != want {
			return fmt.Errorf("%q has %d values, but the %d %ss of the mesh %q need %d",
				q.Name, got, counts[q.On], q.On.Per, q.On.Mesh, want)
		}
	}
	return nil
}
