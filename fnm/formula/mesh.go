package formula

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/fnm/sharedmesh"
	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

// A meshScope is what a scope knows of the mesh that its scattered axes stand for.
type meshScope struct {
	// shared is nil if there is none.
	shared  *sharedmesh.Mesh
	locator *mesh.Locator
	// own, unless nil, has the quantities of a scope in which each row has its own mesh. Then shared is a stand-in, on
	// which formulas are checked, and [Scope.MoveTo] records those that were stated on the mesh of a row.
	own    []quantity.Quantity
	stated []statement
	// meshless has those of own that lie on no mesh.
	meshless *Scope
}

// A statement is a formula, and the method of a scope and the text that made it.
type statement struct {
	*Formula
	state func(*Scope, string) (*Formula, error)
	text  string
}

// standIn returns a small mesh with the name and the dimension of the given positions.
func standIn(positions quantity.Quantity) *sharedmesh.Mesh {
	dim := positions.Channels()
	m := &mesh.Mesh{Dim: dim, Points: floats.Span(make([]float64, 3*dim), 0, 1)}
	m.AddCell(mesh.Line, 0, 1)
	m.AddCell(mesh.Line, 1, 2)
	return &sharedmesh.Mesh{Mesh: m, Name: positions.On.Mesh}
}

// onPoints returns the quantities with the fields on a mesh as fields on scattered points, and without any mesh itself.
func onPoints(quantities []quantity.Quantity, m *sharedmesh.Mesh) (flat []quantity.Quantity) {
	for _, q := range quantities {
		if q = m.Flat(q); !q.IsOnMesh() {
			flat = append(flat, q)
		}
	}
	return flat
}

// newMeshScope returns a scope in which each row has its own mesh, or nil if no quantity is a mesh.
func newMeshScope(quantities []quantity.Quantity) *Scope {
	at := slices.IndexFunc(quantities, quantity.Quantity.IsMesh)
	if at < 0 {
		return nil
	}
	m := standIn(quantities[at])
	own := slices.DeleteFunc(slices.Clone(quantities), quantity.Quantity.IsMesh)
	s := NewScope(onPoints(own, m), m)
	s.own = own
	s.meshless = NewScope(slices.DeleteFunc(slices.Clone(own), quantity.Quantity.IsOnMesh), nil)
	return s
}

// keep notes a formula for MoveTo, and has it describe its fields as they lie on each row's mesh.
func (s *Scope) keep(t statement) {
	if s.own == nil {
		return
	}
	_, err := t.state(s.meshless, t.text)
	t.NeedsMesh = err != nil
	t.Output = s.shared.Restore(t.Output)
	for i, operand := range t.Operands {
		t.Operands[i].Quantity = s.shared.Restore(operand.Quantity)
	}
	s.stated = append(s.stated, t)
}

// MoveTo makes the scope's formulas take samples on the valid mesh of a row. One that has no value there, as at a place
// outside it, then fails on every sample.
func (s *Scope) MoveTo(m *mesh.Mesh) {
	if s.stated == nil {
		return
	}
	shared := &sharedmesh.Mesh{Mesh: m, Name: s.shared.Name}
	here := NewScope(onPoints(s.own, shared), shared)
	for _, t := range s.stated {
		var f *Formula
		if f, t.err = t.state(here, t.text); t.err == nil {
			t.node, t.inputs, t.program = f.node, f.inputs, nil
		}
	}
}

// placementOf tells what of the mesh an axis stands for, if anything.
func (s *Scope) placementOf(axis quantity.Axis) quantity.Placement {
	if s.shared == nil {
		return quantity.Placement{}
	}
	return s.shared.Restore(quantity.Quantity{Axes: []quantity.Axis{axis}}).On
}

// sharesAt is that of the axis, but interpolates within the cells of the mesh.
func (s *Scope) sharesAt(axis quantity.Axis, x []float64) ([]float64, error) {
	on := s.placementOf(axis)
	switch {
	case on.Mesh != "" && s.own != nil: // any place will do on the stand-in
		return axis.Weights(), nil
	case on.Mesh != "" && s.shared.Moves:
		return nil, errors.New("is not fixed, as the mesh moves between runs")
	case on.Mesh == "" || s.shared.CellDim() == 0:
		return axis.SharesAt(x)
	case s.locator == nil:
		s.locator = s.shared.NewLocator()
	}
	return s.locator.SharesAt(x, on.Per == quantity.PerCell)
}
