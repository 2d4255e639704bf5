package meshfile

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"fnmflow/quantity/mesh"
)

const (
	maxNesting  = 16
	maxElements = 1 << 20
)

// An element is one of an XML file.
type element struct {
	name       string
	attributes []xml.Attr
	children   []*element
	text       []byte
}

func (e *element) attribute(name string) string {
	for _, a := range e.attributes {
		if a.Name.Local == name {
			return strings.TrimSpace(a.Value)
		}
	}
	return ""
}

// integer returns an attribute that is a count, or the fallback if there is none.
func (e *element) integer(name string, fallback int) (int, error) {
	text := e.attribute(name)
	n, err := strconv.Atoi(cmp.Or(text, strconv.Itoa(fallback)))
	if err != nil || n < 0 {
		return 0, fmt.Errorf("%s is %.30q in place of a count", name, text)
	}
	return n, nil
}

// child returns the first child of that name, or an empty one.
func (e *element) child(name string) *element {
	for _, child := range e.children {
		if child.name == name {
			return child
		}
	}
	return &element{name: name}
}

// array returns the child whose Name is given, or nil.
func (e *element) array(name string) *element {
	for _, child := range e.children {
		if child.attribute("Name") == name {
			return child
		}
	}
	return nil
}

// parseXML returns the root element. The decoder sees only the tags: the text of arrays is far longer, and what follows
// the tag AppendedData is not XML.
func parseXML(data []byte) (*element, error) {
	reader := bytes.NewReader(data)
	decoder := xml.NewDecoder(reader)
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	document := &element{}
	open := []*element{document}
	for elements := 0; len(open) > 1 || elements == 0; {
		parent, rest := open[len(open)-1], data[len(data)-reader.Len():]
		if parent.name == "AppendedData" {
			_, parent.text, _ = bytes.Cut(rest, []byte("_"))
			break
		}
		if parent.name == "DataArray" {
			text, _, _ := bytes.Cut(rest, []byte("<"))
			reader.Reset(rest[len(text):])
			parent.addText(text)
		}
		token, err := decoder.Token()
		if err != nil && reader.Len() == 0 {
			return nil, errCutOff
		} else if err != nil {
			return nil, badXML(err, data[:len(data)-reader.Len()])
		}
		switch token := token.(type) {
		case xml.StartElement:
			child := &element{name: token.Name.Local, attributes: token.Attr}
			parent.children = append(parent.children, child)
			open = append(open, child)
			elements++
		case xml.EndElement:
			open = open[:len(open)-1]
		}
		if len(open) > maxNesting || elements > maxElements {
			return nil, fmt.Errorf("it has more than %d elements or %d levels, the limit", maxElements, maxNesting)
		}
	}
	return document.children[0], nil
}

func (e *element) addText(text []byte) {
	text = bytes.TrimSpace(text)
	switch {
	case len(text) == 0:
	case len(e.text) == 0:
		e.text = text[:len(text):len(text)] // so that appending leaves the file's bytes alone
	default:
		e.text = append(append(e.text, ' '), text...)
	}
}

func badXML(err error, before []byte) error {
	cause := err.Error()
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		cause = syntax.Msg // whose line does not count the text of arrays
	}
	return fmt.Errorf("line %d is no valid XML: %.100q", 1+bytes.Count(before, []byte("\n")), cause)
}

// readXML reads VTU and VTP.
func readXML(c *Content, data []byte) error {
	root, err := parseXML(data)
	if err != nil {
		return err
	}
	kind := root.attribute("type")
	if kind != "UnstructuredGrid" && kind != "PolyData" {
		return fmt.Errorf("it holds VTK's %.30q; save it as one UnstructuredGrid (.vtu) or PolyData (.vtp)", kind)
	}
	f, err := newXMLFile(root)
	if err != nil {
		return err
	}
	for _, e := range root.child(kind).child("FieldData").children {
		if slices.Contains(timeArrays, e.attribute("Name")) {
			c.time, _ = decodeArray[float64](f, e, 1) // it may be text, such as a date
		}
	}
	var pieces []*piece
	for _, e := range root.child(kind).children {
		if e.name != "Piece" || e.attribute("NumberOfPoints") == "0" {
			continue
		}
		p := f.piece(e, kind == "PolyData", c)
		if f.err != nil {
			return f.err
		}
		pieces = append(pieces, p)
	}
	return c.join(pieces)
}

func (f *xmlFile) piece(e *element, isPolygonal bool, c *Content) *piece {
	p, points := newPiece(), f.integer(e, "NumberOfPoints", 0)
	f.check(mesh.CheckSize(points, 0, 0))
	p.Points = readArray[float64](f, e.child("Points").child("DataArray"), "Points", 3*points)
	if isPolygonal {
		for which, name := range []string{"Verts", "Lines", "Polys", "Strips"} {
			cells := f.integer(e, "NumberOf"+name, 0)
			f.check(p.addPolygonal(f.cellList(e.child(name), "offsets", "connectivity", cells), which))
		}
	} else {
		f.addCells(p, e.child("Cells"), f.integer(e, "NumberOfCells", 0))
	}
	for _, array := range e.child("PointData").children {
		f.addField(p, array, mesh.Field{}, points, c)
	}
	for _, array := range e.child("CellData").children {
		f.addField(p, array, mesh.Field{OnCells: true}, p.cells, c)
	}
	if f.err == nil {
		f.check(p.finish())
	}
	return p
}

// cellList reads n lists, or anyLength of them.
func (f *xmlFile) cellList(e *element, endsName, nodesName string, n int) (list cellList) {
	f.check(mesh.CheckSize(0, max(n, 0), 0))
	list.ends = readArray[int32](f, e.array(endsName), endsName, n)
	if len(list.ends) > 0 {
		list.nodes = readArray[int32](f, e.array(nodesName), nodesName, max(int(list.ends[len(list.ends)-1]), 0))
	}
	return list
}

func (f *xmlFile) addCells(p *piece, e *element, cells int) {
	list := f.cellList(e, "offsets", "connectivity", cells)
	types := readArray[int32](f, e.array("types"), "types", cells)
	polyhedron := f.polyhedra(e, cells)
	if f.err == nil {
		f.check(p.addCells(list, func(i int) int32 { return types[i] }, polyhedron))
	}
}

// polyhedra returns a function that gives the nodes of a cell that is a polyhedron.
func (f *xmlFile) polyhedra(e *element, cells int) func(i int) ([]int32, error) {
	if e.array("polyhedron_offsets") != nil { // since version 2.3 of the format
		faces := f.cellList(e, "face_offsets", "face_connectivity", anyLength)
		facesOf := f.cellList(e, "polyhedron_offsets", "polyhedron_to_faces", cells)
		return func(i int) (nodes []int32, err error) {
			own, err := facesOf.at(i)
			for k := 0; k < len(own) && err == nil; k++ {
				nodes, err = appendFace(nodes, faces, int(own[k]))
			}
			return nodes, err
		}
	}
	var streams cellList
	if e.array("faceoffsets") != nil {
		streams.ends = readArray[int32](f, e.array("faceoffsets"), "faceoffsets", cells)
		streams.nodes = readArray[int32](f, e.array("faces"), "faces", anyLength)
	}
	previous := int32(0)
	for i, end := range streams.ends { // other cells have −1
		previous = max(previous, end)
		streams.ends[i] = previous
	}
	return func(i int) ([]int32, error) {
		stream, _ := streams.at(i) // without one, it has no faces
		return polyhedronOf(stream)
	}
}

func (f *xmlFile) addField(p *piece, e *element, field mesh.Field, count int, c *Content) {
	field.Name = cmp.Or(e.attribute("Name"), fmt.Sprint("array_", len(p.fields)))
	if kind := e.attribute("type"); kind == "String" || kind == "Bit" {
		c.note("array %q is left out, since it holds no numbers", field.Name)
		return
	}
	field.Channels = f.integer(e, "NumberOfComponents", 1)
	f.check(checkRoom(p.fields, field.Name, count, field.Channels))
	field.Values = readArray[float64](f, e, field.Name, count*field.Channels)
	if f.err != nil {
		return
	}
	for k := range field.Channels {
		field.Labels = append(field.Labels, e.attribute(fmt.Sprint("ComponentName", k)))
	}
	p.addField(field)
}
