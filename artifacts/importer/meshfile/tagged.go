package meshfile

import (
	"slices"

	"fnmflow/internal/lists"
	"fnmflow/quantity/mesh"
)

// A numbering maps the tags of a file, which are mostly 1, 2, 3 and so on, to indices.
type numbering struct {
	dense  []int32 // index + 1, or 0
	sparse map[int]int32
}

func (n *numbering) find(tag int) (index int32, found bool) {
	if tag >= 0 && tag < len(n.dense) && n.dense[tag] > 0 {
		return n.dense[tag] - 1, true
	}
	index, found = n.sparse[tag]
	return index, found
}

func (n *numbering) add(tag, index int) {
	if tag < 0 || tag > 4*index+1<<16 {
		if n.sparse == nil {
			n.sparse = map[int]int32{}
		}
		n.sparse[tag] = int32(index)
		return
	}
	n.dense = append(n.dense, make([]int32, max(tag+1-len(n.dense), 0))...)
	n.dense[tag] = int32(index) + 1
}

// A foreignType is another program's type of element.
type foreignType struct {
	mesh.Type
	// Node i of the cell is node order[i] of the element. Without an order they are numbered alike.
	order []int
	extra int // nodes at the end that the cell does without
}

func (t foreignType) nodes() int { return t.NumNodes() + t.extra }

func (t foreignType) source(i int) int {
	if t.order == nil {
		return i
	}
	return t.order[i]
}

// A taggedFile is a file of a finite-element program, which names nodes and elements by tags, and can give a field at
// several steps and on a part of the mesh only.
type taggedFile struct {
	scanner
	*Content
	points, cells numbering
	states        []fieldState // of each field
}

type fieldState struct {
	step  int
	time  float64
	given []int32 // how many values have been added up at each point or cell
}

func (f *taggedFile) addPoint(tag int, x [3]float64) {
	if _, found := f.points.find(tag); found {
		f.failf("it has node %d twice", tag)
	}
	if len(f.Fields) > 0 {
		f.failf("it has nodes after its results, as when the mesh changes between steps")
	}
	f.check(mesh.CheckSize(f.Mesh.NumPoints()+1, 0, 0))
	if f.err == nil {
		f.points.add(tag, f.Mesh.NumPoints())
		f.Mesh.Points = append(f.Mesh.Points, x[:]...)
	}
}

// addCell adds an element, unless it repeats the last, as it does in Gmsh 2 for each group that it is in.
func (f *taggedFile) addCell(tag int, t foreignType, nodeTags []int) {
	m := f.Mesh
	if len(f.Fields) > 0 {
		f.failf("it has elements after its results, as when the mesh changes between steps")
	}
	f.check(mesh.CheckSize(0, m.NumCells()+1, len(m.Nodes)+len(nodeTags)))
	if f.err != nil {
		return
	}
	nodes := make([]int32, 0, 32)
	for i := range t.NumNodes() {
		point, found := f.points.find(nodeTags[t.source(i)])
		if !found {
			f.failf("element %d names node %d, which is missing", tag, nodeTags[t.source(i)])
		}
		nodes = append(nodes, point)
	}
	if last := m.NumCells() - 1; last < 0 || m.Types[last] != t.Type || !slices.Equal(m.Cell(last), nodes) {
		m.AddCell(t.Type, nodes...)
	}
	f.cells.add(tag, m.NumCells()-1)
}

// startField returns the index of a field, ready for the values of a step, or −1 after an error. The values of
// another step are dropped, or go to its history.
func (f *taggedFile) startField(field mesh.Field, step int, time float64) int {
	count := f.Mesh.NumPoints()
	if field.OnCells {
		count = f.Mesh.NumCells()
	}
	i := slices.IndexFunc(f.Fields, func(other mesh.Field) bool { return other.String() == field.String() })
	if i < 0 {
		f.check(checkRoom(f.Fields, field.Name, count, field.Channels))
	}
	switch {
	case f.err != nil:
		return -1
	case i < 0:
		field.Values = make([]float64, count*field.Channels)
		f.Fields = append(f.Fields, field)
		f.states = append(f.states, fieldState{step, time, make([]int32, count)})
		return len(f.Fields) - 1
	case f.states[i].step != step:
		if !f.inTime {
			f.note(lastStepNote)
		} else if f.endStep(i) {
			f.check(f.keep(i, f.states[i].time))
		}
		f.states[i].step, f.states[i].time = step, time
		clear(f.states[i].given)
	}
	return i
}

// give adds values at a point or a cell. Where a step gives several, the field has their mean.
func (f *taggedFile) give(field int, place int32, values []float64) {
	given := &f.states[field].given[place]
	*given++
	mean := f.Fields[field].Values[int(place)*len(values):]
	for k, value := range values {
		if *given == 1 {
			mean[k] = value
		} else {
			mean[k] += (value - mean[k]) / float64(*given)
		}
	}
}

// giveAt is give for the node or the element with a tag.
func (f *taggedFile) giveAt(field, tag int, values []float64) {
	places, name := &f.points, "node"
	if f.Fields[field].OnCells {
		places, name = &f.cells, "element"
	}
	place, found := places.find(tag)
	if !found {
		f.failf("%q has a value at %s %d, which is missing", f.Fields[field].Name, name, tag)
		return
	}
	f.give(field, place, values)
}

// endStep reports whether a field covers the domain. Outside it, where there is no weight, a gap becomes 0.
func (f *taggedFile) endStep(i int) bool {
	m, dim, field, given := f.Mesh, f.Mesh.CellDim(), f.Fields[i], f.states[i].given
	lacks := func(place int32) bool { return given[place] == 0 }
	covers := dim > 0 || !slices.Contains(given, 0)
	for c := 0; c < m.NumCells() && covers; c++ {
		places := m.Cell(c)
		if field.OnCells {
			places = []int32{int32(c)}
		}
		covers = m.Types[c].Dim() < dim || !slices.ContainsFunc(places, lacks)
	}
	for place := range int32(len(given)) {
		if lacks(place) {
			clear(field.Values[int(place)*field.Channels:][:field.Channels])
		}
	}
	return covers
}

// finish leaves out the fields that do not cover the domain.
func (f *taggedFile) finish() error {
	var whole []int
	for i := 0; i < len(f.Fields) && f.err == nil; i++ {
		if f.endStep(i) {
			f.check(f.keep(i, f.states[i].time))
			whole = append(whole, i)
		} else {
			f.note("%q is left out, since it covers only a part of the mesh", f.Fields[i].Name)
		}
	}
	f.Fields = lists.Pick(nil, f.Fields, whole)
	if f.inTime && f.err == nil {
		f.past = lists.Pick(nil, f.past, whole)
	}
	return f.err
}

// elementType looks up a program's number for a type.
func (f *taggedFile) elementType(types []foreignType, kind int) foreignType {
	if kind < 1 || kind >= len(types) {
		f.failf("it has elements of type %d; only linear and quadratic ones are supported", kind)
		return foreignType{Type: mesh.Vertex}
	}
	return types[kind]
}
