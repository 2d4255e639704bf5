package meshfile

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fnmflow/internal/lists"
	"fnmflow/quantity/mesh"
)

var (
	gmshHexahedron = []int{
		0, 1, 2, 3, 4, 5, 6, 7,
		8, 11, 13, 9, 16, 18, 19, 17, 10, 12, 14, 15,
		22, 23, 21, 24, 20, 25, 26,
	}
	gmshWedge   = []int{0, 1, 2, 3, 4, 5, 6, 9, 7, 12, 14, 13, 8, 10, 11, 15, 17, 16}
	gmshPyramid = []int{0, 1, 2, 3, 4, 5, 8, 10, 6, 7, 9, 11, 12}
)

var gmshTypes = []foreignType{
	1:  {Type: mesh.Line},
	2:  {Type: mesh.Triangle},
	3:  {Type: mesh.Quad},
	4:  {Type: mesh.Tetra},
	5:  {Type: mesh.Hexahedron},
	6:  {Type: mesh.Wedge},
	7:  {Type: mesh.Pyramid},
	8:  {Type: mesh.Line3},
	9:  {Type: mesh.Triangle6},
	10: {Type: mesh.Quad9},
	11: {Type: mesh.Tetra10, order: []int{0, 1, 2, 3, 4, 5, 6, 7, 9, 8}},
	12: {Type: mesh.Hexahedron27, order: gmshHexahedron},
	13: {Type: mesh.Wedge18, order: gmshWedge},
	14: {Type: mesh.Pyramid13, order: gmshPyramid, extra: 1},
	15: {Type: mesh.Vertex},
	16: {Type: mesh.Quad8},
	17: {Type: mesh.Hexahedron20, order: gmshHexahedron},
	18: {Type: mesh.Wedge15, order: gmshWedge},
	19: {Type: mesh.Pyramid13, order: gmshPyramid},
}

// A gmshFile is a file in the format MSH 2, 4.0 or 4.1: sections from $Name to $EndName.
type gmshFile struct {
	taggedFile
	version  float64
	sizeType numberType // of counts in version 4
	tagType  numberType // of the tags in $Nodes and $Elements
	nodeTags []int
}

func readGmsh(c *Content, data []byte) error {
	f := &gmshFile{taggedFile: taggedFile{scanner: scanner{data: data}, Content: c}, tagType: int32Type}
	for f.more() {
		word := string(f.word())
		name, isSection := strings.CutPrefix(word, "$")
		if !isSection {
			f.unexpected(word, "a section")
		}
		f.line()
		f.section(name)
		f.expect("$End" + name)
	}
	return f.finish()
}

func (f *gmshFile) section(name string) {
	switch {
	case name == "MeshFormat":
		f.format()
	case name == "Nodes" && f.version < 3:
		for range f.textCount() {
			f.addPoint(f.integer(int32Type), f.position(0))
		}
	case name == "Elements" && f.version < 3:
		f.elements2()
	case name == "Nodes":
		f.blocks(f.nodeBlock)
	case name == "Elements":
		f.blocks(func(_, kind, count int) {
			t := f.elementType(gmshTypes, kind)
			for range count {
				f.element(f.integer(f.tagType), t)
			}
		})
	case name == "NodeData", name == "ElementData", name == "ElementNodeData":
		f.field(name)
	default:
		f.take(bytes.Index(f.data[f.at:], []byte("$End"+name)))
	}
}

func (f *gmshFile) format() {
	f.version = f.parse(f.word())
	f.binary = f.textInteger() == 1
	f.sizeType = numberType{'u', f.textInteger()}
	if !(f.version >= 2 && f.version < 3) && f.version != 4 && f.version != 4.1 {
		f.failf("it has version %v of Gmsh's format, and must have 2 or 4", f.version)
	}
	if f.sizeType.size != 4 && f.sizeType.size != 8 {
		f.failf("its numbers have %d bytes, and must have 4 or 8", f.sizeType.size)
		f.sizeType = uint64Type
	}
	if f.version == 4.1 {
		f.tagType = f.sizeType
	}
	if f.binary {
		f.line()
		f.bigEndian = bytes.Equal(f.take(4), []byte{0, 0, 0, 1})
	}
}

// textCount reads a count that has a line of its own.
func (f *gmshFile) textCount() int {
	n := f.textInteger()
	f.line()
	return f.count(n, 2)
}

// position reads a point, and passes over its parameters on a curve or a surface.
func (f *gmshFile) position(parameters int) (x [3]float64) {
	for k := range x {
		x[k] = f.number(float64Type)
	}
	numbers[float64](&f.scanner, parameters, float64Type)
	return x
}

func (f *gmshFile) element(tag int, t foreignType) {
	if f.err != nil {
		return
	}
	f.nodeTags = lists.Resized(f.nodeTags, t.nodes())
	for i := range f.nodeTags {
		f.nodeTags[i] = f.integer(f.tagType)
	}
	f.addCell(tag, t, f.nodeTags)
}

// elements2 reads the elements of version 2. As text each gives its type and its number of labels; in binary a run of
// them does.
func (f *gmshFile) elements2() {
	next := func() int { return f.integer(int32Type) }
	var kind, run, labels int
	for left := f.textCount(); left > 0 && f.err == nil; left-- {
		if f.binary && run <= 0 {
			kind, run, labels = next(), next(), next()
		}
		tag := next()
		if !f.binary {
			kind, labels = next(), next()
		}
		for range f.count(labels, 1) {
			next()
		}
		f.element(tag, f.elementType(gmshTypes, kind))
		run--
	}
}

// blocks reads a section of version 4, which has a block for each entity of the geometry.
func (f *gmshFile) blocks(block func(dim, kind, count int)) {
	blocks := f.count(f.integer(f.sizeType), 4)
	f.check(mesh.CheckSize(0, f.integer(f.sizeType), 0))
	if f.version == 4.1 {
		numbers[float64](&f.scanner, 2, f.sizeType) // the least and the greatest tag
	}
	for range blocks {
		dim, entity, kind := f.integer(int32Type), f.integer(int32Type), f.integer(int32Type)
		if f.version == 4 {
			dim = entity
		}
		block(dim, kind, f.count(f.integer(f.sizeType), 4))
	}
}

func (f *gmshFile) nodeBlock(dim, isParametric, count int) {
	parameters := dim * min(isParametric, 1)
	if f.version == 4 {
		for range count {
			f.addPoint(f.integer(f.tagType), f.position(parameters))
		}
		return
	}
	for _, tag := range numbers[float64](&f.scanner, count, f.tagType) {
		f.addPoint(f.whole(tag, 1<<53), f.position(parameters))
	}
}

// field reads values at nodes, at elements, or at each node of each element, which become their mean at the nodes.
func (f *gmshFile) field(section string) {
	var header [3][]string // lines of text, of real numbers and of whole numbers
	for i := range header {
		for range min(f.textCount(), maxFields) {
			f.more()
			header[i] = append(header[i], string(f.line()))
		}
	}
	if len(header[2]) < 3 {
		f.failf("a section $%s does not give its step, its components and its length", section)
		return
	}
	whole := func(i int) int { return f.whole(f.parse([]byte(header[2][i])), 1<<31) }
	name := strings.Trim(append(header[0], "")[0], `"`)
	field := mesh.Field{Name: cmp.Or(name, fmt.Sprint("array_", len(f.Fields))), Channels: whole(1)}
	field.OnCells = section == "ElementData"
	index := f.startField(field, whole(0), timeIn([]byte(append(header[1], "")[0])))
	for left := f.count(whole(2), 4); left > 0 && f.err == nil; left-- {
		tag := f.integer(int32Type)
		if section == "ElementNodeData" {
			f.elementNodeValues(index, tag)
			continue
		}
		values := numbers[float64](&f.scanner, field.Channels, float64Type)
		if f.err == nil {
			f.giveAt(index, tag, values)
		}
	}
}

func (f *gmshFile) elementNodeValues(field, tag int) {
	channels, nodes := f.Fields[field].Channels, f.count(f.integer(int32Type), 2)
	values := numbers[float64](&f.scanner, nodes*channels, float64Type)
	cell, found := f.cells.find(tag)
	if !found || nodes < len(f.Mesh.Cell(int(cell))) {
		f.failf("%q has values at %d nodes of element %d, which does not have those", f.Fields[field].Name, nodes, tag)
	}
	if f.err != nil {
		return
	}
	t := gmshTypes[slices.IndexFunc(gmshTypes, func(t foreignType) bool { return t.Type == f.Mesh.Types[cell] })]
	for i, point := range f.Mesh.Cell(int(cell)) {
		f.give(field, point, values[t.source(i)*channels:][:channels])
	}
}
