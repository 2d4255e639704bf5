package sharedmesh

import (
	"slices"

	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

// A transfer interpolates fields from other meshes of the same part to a shared one.
type transfer struct {
	to   *Mesh
	from *mesh.Mesh
	// places has, for each point or cell of the shared mesh, where it lies in the other.
	places map[quantity.MeshPart][]mesh.Place
}

// apply returns the values of q, which lies on the mesh from, on the shared mesh.
func (t *transfer) apply(from *mesh.Mesh, q quantity.Quantity, values []float64) (transferred []float64) {
	if t.from == nil || !t.from.Equal(from) {
		kept := *from
		kept.Points = slices.Clone(from.Points)
		t.from, t.places = &kept, map[quantity.MeshPart][]mesh.Place{}
	}
	if t.places[q.On.Per] == nil {
		t.places[q.On.Per] = t.locate(q.On.Per)
	}
	for _, place := range t.places[q.On.Per] {
		transferred = append(transferred, place.Value(q.AsField(values))...)
	}
	return transferred
}

// locate finds the places of the points or the cells. A mesh that moves is first stretched to the other's box.
func (t *transfer) locate(part quantity.MeshPart) (places []mesh.Place) {
	low, high := t.to.Bounds()
	otherLow, otherHigh := t.from.Bounds()
	locator := t.from.NewLocator()
	for x := range slices.Chunk(slices.Clone(t.to.positions(part)), t.to.Dim) {
		for a := range x {
			if t.to.Moves && high[a] > low[a] {
				x[a] = otherLow[a] + (x[a]-low[a])/(high[a]-low[a])*(otherHigh[a]-otherLow[a])
			}
		}
		places = append(places, locator.Locate(x))
	}
	return places
}
