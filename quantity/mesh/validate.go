package mesh

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

const (
	// maxCoordinate keeps the square of a volume finite.
	maxCoordinate = 1e40
	// A cell is empty if its measure is below this share of a cube as wide as it is long.
	emptyShare = 1e-13
	// A cell is inverted if more than this share of it is inside out. Crash simulations do leave a little.
	invertedShare = 0.25
)

// Validate reports the first fault of a mesh: one of [Mesh.CheckIndices], or a cell that is empty or inverted. Points
// and cells are counted from 0.
//
// Programs differ in which way round they number a cell, even within a file, so either way is taken. A cell is
// inverted if a quarter of it is inside out, or if it has folded over a neighbour or is twisted against one.
func (m *Mesh) Validate() error {
	if err := m.CheckIndices(); err != nil {
		return err
	}
	dim := m.CellDim()
	mirrored := make([]bool, m.NumCells())
	view := cellView{Mesh: m}
	for c := range m.domain() {
		size := view.size(c)
		insideOut := (size.unsigned - size.measure) / 2
		if insideOut > invertedShare*size.unsigned && m.Types[c].NumNodes() > 0 {
			return fmt.Errorf("%s is inverted: much of it is inside out", m.describe(c))
		}
		if size.isEmpty(dim) {
			return fmt.Errorf("%s is empty: it has no %s", m.describe(c), measureNames[dim])
		}
		mirrored[c] = size.oriented.Z < 0
	}
	if dim < m.Dim {
		return nil
	}
	return m.checkFolds(mirrored)
}

var measureNames = []string{1: "length", 2: "area", 3: "volume"}

func (s cellSize) isEmpty(dim int) bool {
	return s.measure <= emptyShare*math.Pow(s.reach, float64(dim))
}

// EmptyCells lists the cells that have no length, area or volume, to within rounding.
func (m *Mesh) EmptyCells() (empty []int) {
	view := cellView{Mesh: m}
	for c, t := range m.Types {
		if view.size(c).isEmpty(t.Dim()) {
			empty = append(empty, c)
		}
	}
	return empty
}

// checkFolds looks for two cells that lie on the same hand of a side that they share, or differ on the order of its
// corners. It blames the cell that is in most such pairs.
func (m *Mesh) checkFolds(mirrored []bool) error {
	var folds []int
	m.matchSides(func(shared []sharedSide) {
		var seen [2]*sharedSide
		for i, s := range shared {
			hand := 0
			if s.forward != mirrored[s.cell] {
				hand = 1
			}
			other := seen[hand]
			if s.beside != shared[0].beside {
				other = &shared[0]
			}
			if other != nil {
				if folds == nil {
					folds = make([]int, m.NumCells())
				}
				folds[s.cell]++
				folds[other.cell]++
			}
			seen[hand] = &shared[i]
		}
	})
	if folds == nil {
		return nil
	}
	worst := slices.Index(folds, slices.Max(folds))
	return fmt.Errorf("%s is inverted or repeated: it overlaps a neighbour", m.describe(worst))
}

// describe names a cell for messages, as in "cell 7, a triangle near (0.5, 0.25),".
func (m *Mesh) describe(c int) string {
	x := m.point(m.Cell(c)[0])
	place := fmt.Sprintf("%.4g, %.4g", x.X, x.Y)
	if m.Dim == 3 {
		place += fmt.Sprintf(", %.4g", x.Z)
	}
	return fmt.Sprintf("cell %d, a %v near (%s),", c, m.Types[c], place)
}

// CheckIndices is the quick part of [Mesh.Validate], after which no method panics: the sizes are within the limits,
// the points are finite, and each cell has a known type and the right number of points, which exist.
func (m *Mesh) CheckIndices() error {
	switch {
	case m.Dim != 2 && m.Dim != 3:
		return fmt.Errorf("its points have %d coordinates, and must have 2 or 3", m.Dim)
	case len(m.Points) == 0:
		return errors.New("it has no points")
	case len(m.Points)%m.Dim != 0:
		return fmt.Errorf("%d coordinates do not make points in %dD", len(m.Points), m.Dim)
	case len(m.Ends) != len(m.Types):
		return fmt.Errorf("it has %d cells and %d cell types", len(m.Ends), len(m.Types))
	}
	if err := CheckSize(m.NumPoints(), m.NumCells(), len(m.Nodes)); err != nil {
		return err
	}
	for i, x := range m.Points {
		if !(math.Abs(x) <= maxCoordinate) {
			return fmt.Errorf("point %d has the coordinate %v", i/m.Dim, x)
		}
	}
	start := 0
	for c, end := range m.Ends {
		if int(end) < start || int(end) > len(m.Nodes) {
			return fmt.Errorf("cell %d runs from entry %d to %d of %d in the connectivity", c, start, end, len(m.Nodes))
		}
		if err := m.checkCell(m.Types[c], m.Cell(c)); err != nil {
			return fmt.Errorf("cell %d %w", c, err)
		}
		start = int(end)
	}
	if start != len(m.Nodes) {
		return fmt.Errorf("its cells use %d of the %d entries in the connectivity", start, len(m.Nodes))
	}
	return nil
}

func (m *Mesh) checkCell(t Type, nodes []int32) error {
	switch {
	case !t.Known():
		return fmt.Errorf("has %v, which is not supported", t)
	case t.Dim() > m.Dim:
		return fmt.Errorf("is a %v among points in %dD", t, m.Dim)
	case len(nodes) > MaxCellNodes:
		return fmt.Errorf("has %d points, and the limit is %d", len(nodes), MaxCellNodes)
	case t.NumNodes() > 0 && len(nodes) != t.NumNodes(), len(nodes) <= t.Dim():
		return fmt.Errorf("is a %v with %d points", t, len(nodes))
	}
	points := m.NumPoints()
	for _, node := range nodes {
		if (node < 0 || int(node) >= points) && (node != EndOfFace || t != Polyhedron) {
			return fmt.Errorf("names point %d, but the points are 0 to %d", node, points-1)
		}
	}
	if t == Polyhedron && !isClosed(nodes) {
		return errors.New("is a polyhedron whose faces do not close")
	}
	return nil
}
