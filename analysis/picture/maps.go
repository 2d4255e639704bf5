package picture

import (
	"io"
	"maps"
	"slices"

	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

// A Map has one value for each point of a field. Shares are drawn on a scale from 0 to 1.
type Map struct {
	Title    string
	Values   []float64
	IsShares bool
}

func (m Map) scale() scale {
	if m.IsShares {
		return scale{0, 1, []uint32{0xfff5eb, 0xfdd0a2, 0xfd8d3c, 0xd94801, 0x7f2704}}
	}
	return sequentialScale(m.Values)
}

// Maps draws some on the points of q: on its mesh, or else on its scattered points or its grid, in 2D or more.
func Maps(w io.Writer, on *mesh.Mesh, q quantity.Quantity, all []Map) error {
	var panels []Panel
	if on == nil {
		on = cloudOf(q)
	}
	if on == nil {
		for _, m := range all {
			v := views(quantity.Quantity{Name: m.Title, Axes: q.Axes}, m.Values)[0]
			panels = append(panels, colourMap(v, m.scale()))
		}
		return Sheet(w, panels, 3, panelWidth, panelHeight)
	}
	renderings := render(on, nil)
	for _, m := range all {
		for _, r := range renderings {
			panels = append(panels, r.panel(meshView{m.Title, q.On.Per == quantity.PerCell, m.Values}, m.scale()))
		}
	}
	return meshSheet(w, panels, 2, renderings[0].window)
}

// cloudOf returns the scattered points of q as a mesh without cells, or nil.
func cloudOf(q quantity.Quantity) *mesh.Mesh {
	positions := q.Positions()
	if !q.IsScattered() || len(positions) > 3 {
		return nil
	}
	cloud, directions := &mesh.Mesh{Dim: len(positions)}, slices.Sorted(maps.Keys(positions))
	for p := range q.Points() {
		for _, direction := range directions {
			cloud.Points = append(cloud.Points, positions[direction][p])
		}
	}
	return cloud
}
