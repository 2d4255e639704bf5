package artifacts

import (
	"fmt"
	"slices"

	"fnmflow/internal/lists"
	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

// withoutMeshes moves the columns on meshes among the Unreadable ones.
func (d *Dataset) withoutMeshes() {
	d.Columns = slices.DeleteFunc(d.Columns, func(c Column) bool {
		if !c.IsOnMesh() {
			return false
		}
		d.Unreadable[c.Name] = fmt.Sprintf("lies on the mesh %q, and this stage cannot take meshes", c.On.Mesh)
		if c.IsMesh() {
			d.Unreadable[c.Name] = "is a mesh, and this stage cannot take meshes"
		}
		delete(d.leaves, c.Name)
		return true
	})
}

// MeshOf returns the name of the first mesh that one of the named columns is or lies on, or "" if there is none.
func (d *Dataset) MeshOf(names ...string) string {
	for _, name := range names {
		if l := d.leaves[name]; l.IsOnMesh() {
			return l.On.Mesh
		}
	}
	return ""
}

// MeshColumns returns the names of the columns that make up a mesh: its points, and then any that describe its cells.
// [quantity.MeshFromSamples] takes their samples.
func (d *Dataset) MeshColumns(name string) ([]string, error) {
	if _, err := d.Column(name); err != nil {
		return nil, err
	}
	quantities := quantitiesOf(d.Columns)
	positions, err := quantity.FindMesh(quantities, name)
	return lists.Pick(nil, quantity.Names(quantities), positions), inFile(d.Path, err)
}

// ReadMesh returns the named mesh in the row at a position.
func (d *Dataset) ReadMesh(name string, row int) (*mesh.Mesh, error) {
	names, err := d.MeshColumns(name)
	if err != nil {
		return nil, err
	}
	batch, err := d.Read(names, []int{row})
	if err != nil {
		return nil, err
	}
	m, err := quantity.MeshFromSamples(d.leaves[name].Channels(), batch.Samples(0))
	if err != nil {
		return nil, fmt.Errorf("%s: the mesh %q of the row with id %d: %w", d.Path, name, batch.IDs[0], err)
	}
	return m, nil
}

// Counts returns for each row the number of points or cells at which a column on a mesh has values. It is 0 where a
// failed row or an Optional column has none. It reads nothing.
func (d *Dataset) Counts(name string) []int {
	l := d.leaves[name]
	counts, first := make([]int, len(l.lengths)), firstList(l.lengths)
	for row, n := range l.lengths {
		if n == repeated {
			n = l.lengths[first]
		}
		counts[row] = n / l.Channels()
	}
	return counts
}

// IsShared reports whether each of the named MeshColumns, of which there must be one, is the same in all the rows that
// have the mesh. It reads nothing.
func (d *Dataset) IsShared(names ...string) bool {
	varies := func(name string) bool {
		lengths := d.leaves[name].lengths
		first := firstList(lengths)
		return first < 0 || firstList(lengths[first+1:]) >= 0
	}
	return len(names) > 0 && !slices.ContainsFunc(names, varies)
}
