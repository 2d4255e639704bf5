package meshmodel

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

// A frame is what all of a model's meshes are measured against.
type frame struct {
	// CellDim is the dimension of their cells, and 0 for points alone.
	CellDim int `json:"cell_dim"`
	// Low and High are the corners of the box around the training meshes.
	Low  []float64 `json:"low"`
	High []float64 `json:"high"`
	// Measure and BoundaryMeasure are their means.
	Measure         float64 `json:"measure"`
	BoundaryMeasure float64 `json:"boundary_measure"`
}

// size returns the longest side of the box.
func (f frame) size() float64 { return floats.Distance(f.Low, f.High, math.Inf(1)) }

// place returns a coordinate as −1 to 1 across the box, whose sides count as at least a thousandth of its size.
func (f frame) place(axis int, x float64) float64 {
	return (2*x - f.Low[axis] - f.High[axis]) / max(f.High[axis]-f.Low[axis], 1e-3*f.size())
}

// fit returns the mesh as the model takes it, or the reason that it cannot.
func (f frame) fit(on *mesh.Mesh) (*mesh.Mesh, error) {
	kinds := []string{"points without cells", "lines", "a surface", "a volume"}
	switch {
	case on.Dim > len(f.Low):
		return nil, fmt.Errorf("the mesh is in %dD, and the model's are in %dD", on.Dim, len(f.Low))
	case f.CellDim == 0:
		on = &mesh.Mesh{Dim: on.Dim, Points: on.Points}
	case on.CellDim() != f.CellDim:
		return nil, fmt.Errorf("the mesh is %s, and each of the model's is %s", kinds[on.CellDim()], kinds[f.CellDim&3])
	}
	return on.WithDim(len(f.Low)), nil
}

// A rule is the quadrature of a mesh: a weight for each point, in the domain and on its boundary.
type rule struct{ domain, boundary []float64 }

func ruleOf(on *mesh.Mesh) rule {
	if on.CellDim() == 0 {
		return rule{on.Weights(), make([]float64, on.NumPoints())}
	}
	return rule{on.Weights(), on.Boundary().Weights()}
}

// The groups of sites, in the order in which a network takes them.
const (
	onBoundary = iota
	inside
	atCentres
	groups
)

// A site is a point, or from the number of points on a cell, with its weights.
type site struct {
	index            int
	domain, boundary float64
}

// A sampling lists sites by group.
type sampling [groups][]site

// A geometry is a mesh as a network sees it.
type geometry struct {
	*mesh.Mesh
	sampling
	// positions and shape hold the coordinates and the [mesh.Mesh.Inputs] of each site.
	positions, shape []float64
}

// hasCellOutput reports whether the centres of the cells are sites.
func (m *Model) hasCellOutput() bool {
	return slices.ContainsFunc(m.Outputs, func(q quantity.Quantity) bool { return q.On.Per == quantity.PerCell })
}

// samplingOf returns all the sites of a mesh.
func (m *Model) samplingOf(on *mesh.Mesh) (s sampling) {
	r := ruleOf(on)
	s[inside] = make([]site, 0, on.NumPoints())
	for p, weight := range r.domain {
		group := inside
		if r.boundary[p] > 0 {
			group = onBoundary
		}
		s[group] = append(s[group], site{p, weight, r.boundary[p]})
	}
	for c := 0; c < on.NumCells() && m.hasCellOutput(); c++ {
		s[atCentres] = append(s[atCentres], site{index: on.NumPoints() + c})
	}
	return s
}

func (m *Model) geometryOf(on *mesh.Mesh) *geometry {
	g := &geometry{Mesh: on, sampling: m.samplingOf(on)}
	g.positions = g.atSites(quantity.PerPoint, on.Points)
	g.shape = g.atSites(quantity.PerPoint, on.Inputs(m.frame.size()))
	return g
}

// atSites returns a field on the points or the cells at every site.
func (g *geometry) atSites(part quantity.MeshPart, values []float64) []float64 {
	hasCentres := len(g.sampling[atCentres]) > 0
	switch {
	case part == quantity.PerCell && hasCentres:
		return append(g.ToPoints(values, len(values)/g.NumCells()), values...)
	case part == quantity.PerCell:
		return g.ToPoints(values, len(values)/g.NumCells())
	case hasCentres:
		return slices.Concat(values, g.ToCells(values, len(values)/g.NumPoints()))
	}
	return values
}

// span returns the first of the sites that are points or cells, and their number.
func (g *geometry) span(part quantity.MeshPart) (first, count int) {
	if part == quantity.PerCell {
		return g.NumPoints(), g.NumCells()
	}
	return 0, g.NumPoints()
}

// A census counts the sites in each group.
type census [groups]int

func (s sampling) census() (c census) {
	for group, sites := range s {
		c[group] = len(sites)
	}
	return c
}

func (c census) total() int { return c[onBoundary] + c[inside] + c[atCentres] }

const (
	// rowSites is about the most sites in a training row, and mostRows the most rows that one mesh gives.
	rowSites, mostRows = 4096, 8
)

// stratum returns the number of neighbouring sites for which one stands in training.
func (c census) stratum() int { return (c.total() + rowSites - 1) / rowSites }

// dealt returns the number of rows that [geometry.deal] gives, and the sites of each.
func (c census) dealt() (rows int, each census) {
	stratum := c.stratum()
	for group, count := range c {
		each[group] = (count + stratum - 1) / stratum
	}
	return min(stratum, mostRows), each
}

// deal returns the training rows of a mesh. If it is large, each group is cut into strata of neighbours, and a row has
// another random site of each, with the weights of the whole stratum.
func (g *geometry) deal(f frame, random *rand.Rand) []sampling {
	stratum := g.census().stratum()
	if stratum == 1 {
		return []sampling{g.sampling}
	}
	rows := make([]sampling, min(stratum, mostRows))
	for group, sites := range g.sampling {
		for neighbours := range slices.Chunk(g.alongCurve(f, sites), stratum) {
			var whole site
			for _, s := range neighbours {
				whole.domain, whole.boundary = whole.domain+s.domain, whole.boundary+s.boundary
			}
			order := random.Perm(len(neighbours))
			for row := range rows {
				whole.index = neighbours[order[row%len(order)]].index
				rows[row][group] = append(rows[row][group], whole)
			}
		}
	}
	return rows
}

// alongCurve returns the sites in Morton's order, in which those that follow each other are neighbours.
func (g *geometry) alongCurve(f frame, sites []site) []site {
	const bits = 21
	keys, size := make([]uint64, g.census().total()), f.size()
	for _, s := range sites {
		for a, x := range g.positions[s.index*g.Dim:][:g.Dim] {
			cell := uint64(max(x-f.Low[a], 0) / size * (1<<bits - 1))
			for bit := range bits {
				keys[s.index] |= cell >> bit & 1 << (bit*g.Dim + a)
			}
		}
	}
	sites = slices.Clone(sites)
	slices.SortFunc(sites, func(a, b site) int { return cmp.Compare(keys[a.index], keys[b.index]) })
	return sites
}

// reuse returns the geometry of a mesh, which is the last one if rows share their mesh.
func (m *Model) reuse(last *geometry, on *mesh.Mesh) *geometry {
	if last != nil && last.Equal(on) {
		return last
	}
	return m.geometryOf(on)
}
