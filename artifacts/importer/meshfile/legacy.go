package meshfile

import (
	"bytes"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"

	"fnmflow/quantity/mesh"
)

var legacyTypes = map[string]numberType{
	"char": {'i', 1}, "signed_char": {'i', 1}, "short": {'i', 2}, "int": {'i', 4}, "long": {'i', 8},
	"unsigned_char": {'u', 1}, "unsigned_short": {'u', 2}, "unsigned_int": {'u', 4}, "unsigned_long": {'u', 8},
	"vtktypeint8": {'i', 1}, "vtktypeint16": {'i', 2}, "vtktypeint32": {'i', 4}, "vtktypeint64": {'i', 8},
	"vtktypeuint8": {'u', 1}, "vtktypeuint16": {'u', 2}, "vtktypeuint32": {'u', 4}, "vtktypeuint64": {'u', 8},
	"vtkidtype": {'i', 4}, "float": {'f', 4}, "double": {'f', 8},
}

// legacyChannels gives the channels of the attributes that are declared as KEYWORD name type.
var legacyChannels = map[string]int{
	"VECTORS": 3, "NORMALS": 3, "TENSORS": 9, "TENSORS6": 6, "GLOBAL_IDS": 1, "PEDIGREE_IDS": 1, "EDGE_FLAGS": 1,
}

// legacyLists are the keywords of polygonal data, in the order of polyTypes.
var legacyLists = []string{"VERTICES", "LINES", "POLYGONS", "TRIANGLE_STRIPS"}

// A legacyFile is a file in VTK's format before XML: lines of keywords, each followed by numbers.
type legacyFile struct {
	scanner
	content   *Content
	piece     *piece
	cells     cellList
	types     []int32
	polygonal [4]cellList
	lattice   lattice
	// The arrays that follow have this many entries, and are on the cells or on the points.
	entries int
	onCells bool
}

func readLegacy(c *Content, data []byte) error {
	f := &legacyFile{scanner: scanner{data: data, bigEndian: true}, content: c, piece: newPiece(), entries: -1}
	f.more()
	f.line() // the version, which the keywords make plain
	f.line() // the title
	f.binary = f.skip("BINARY")
	if !f.binary {
		f.expect("ASCII")
	}
	f.expect("DATASET")
	f.word()
	for f.more() {
		f.section(strings.ToUpper(string(f.word())))
	}
	if !f.binary && data[len(data)-1] > ' ' { // nothing else would show that the last number has lost digits
		f.failf("%w, or else its last line lacks a line break", errCutOff)
	}
	if f.err == nil {
		f.addCells()
	}
	if f.err != nil {
		return f.err
	}
	c.Mesh = &f.piece.Mesh
	err := f.piece.finish()
	c.Fields = f.piece.fields
	return err
}

func (f *legacyFile) section(keyword string) {
	switch keyword {
	case "POINTS":
		points := f.textInteger()
		f.check(mesh.CheckSize(points, 0, 0))
		f.piece.Points = legacyNumbers[float64](f, 3*points, f.numberType())
		f.metadata(3)
	case "CELLS":
		f.cells = f.cellList()
	case "CELL_TYPES":
		f.types = legacyNumbers[int32](f, f.textInteger(), int32Type)
	case "VERTICES", "LINES", "POLYGONS", "TRIANGLE_STRIPS":
		f.polygonal[slices.Index(legacyLists, keyword)] = f.cellList()
	case "DIMENSIONS", "ORIGIN", "SPACING", "ASPECT_RATIO", "X_COORDINATES", "Y_COORDINATES", "Z_COORDINATES":
		f.latticeSection(keyword)
	case "POINT_DATA", "CELL_DATA":
		f.entries, f.onCells = f.textInteger(), keyword == "CELL_DATA"
	case "FIELD":
		f.word()
		for range f.count(f.textInteger(), 1) {
			if name := f.name(); name != "NULL_ARRAY" {
				channels, entries := f.textInteger(), f.textInteger()
				f.array(name, channels, entries, f.lowerWord())
			}
		}
	default:
		f.attribute(keyword)
	}
}

func (f *legacyFile) attribute(keyword string) {
	switch keyword {
	case "SCALARS":
		name, kind, channels := f.name(), f.lowerWord(), 1
		endOfLine := f.scanner
		if rest := bytes.TrimSpace(endOfLine.line()); len(rest) > 0 {
			channels = f.textInteger()
		}
		if f.skip("LOOKUP_TABLE") {
			f.word()
		}
		f.array(name, channels, f.entries, kind)
	case "TEXTURE_COORDINATES":
		name, channels := f.name(), f.textInteger()
		f.array(name, channels, f.entries, f.lowerWord())
	case "COLOR_SCALARS":
		name, channels := f.name(), f.textInteger()
		f.array(name, channels, f.entries, "colour")
	case "LOOKUP_TABLE":
		f.word()
		legacyNumbers[float64](f, 4*f.textInteger(), uint8Type)
	default:
		channels, known := legacyChannels[keyword]
		if !known {
			f.unexpected(keyword, "a keyword")
		}
		name := f.name()
		f.array(name, channels, f.entries, f.lowerWord())
	}
}

func (f *legacyFile) lowerWord() string { return strings.ToLower(string(f.word())) }

func (f *legacyFile) name() string { return unescape(f.word()) }

// unescape undoes the %20 and the like in a name.
func unescape(word []byte) string {
	if name, err := url.PathUnescape(string(word)); err == nil {
		return name
	}
	return string(word)
}

func (f *legacyFile) numberType() numberType { return f.typeNamed(f.lowerWord()) }

func (f *legacyFile) typeNamed(name string) numberType {
	t, known := legacyTypes[name]
	if !known {
		f.unexpected(name, "a type of number")
	}
	return t
}

// legacyNumbers reads the numbers that follow a keyword's line.
func legacyNumbers[T float64 | int32](f *legacyFile, n int, t numberType) []T {
	if f.binary {
		f.line()
	}
	return numbers[T](&f.scanner, n, t)
}

// array reads an array. One before POINT_DATA and CELL_DATA belongs to the whole file, and may be its time.
func (f *legacyFile) array(name string, channels, entries int, kind string) {
	f.check(mesh.CheckSize(0, entries, 0))
	f.check(checkRoom(f.piece.fields, name, entries, channels))
	if f.err != nil {
		return
	}
	field, n := mesh.Field{Name: name, OnCells: f.onCells, Channels: channels}, channels*entries
	switch kind {
	case "string", "utf8_string", "bit":
		f.skipValues(kind, n)
		f.metadata(channels)
		if f.entries >= 0 {
			f.content.note("array %q is left out, since it holds no numbers", name)
		}
		return
	case "colour": // bytes, which text gives as shares of 255
		field.Values = legacyNumbers[float64](f, n, uint8Type)
		for i := 0; i < len(field.Values) && !f.binary; i++ {
			field.Values[i] = math.Round(255 * field.Values[i])
		}
	default:
		field.Values = legacyNumbers[float64](f, n, f.typeNamed(kind))
	}
	field.Labels = f.metadata(channels)
	if f.entries >= 0 {
		f.piece.addField(field)
	} else if slices.Contains(timeArrays, name) {
		f.content.time = field.Values
	}
}

func (f *legacyFile) skipValues(kind string, n int) {
	if kind == "bit" {
		if f.binary {
			n = (n + 7) / 8
		}
		legacyNumbers[float64](f, n, uint8Type)
		return
	}
	f.line()
	for range f.count(n, 1) {
		if !f.binary {
			f.line()
			continue
		}
		// The top two bits say whether the length takes 8, 4, 2 or 1 bytes.
		first := f.integer(uint8Type)
		length := first & 0x3f
		for range 8>>(first>>6) - 1 {
			length = length<<8 | f.integer(uint8Type)
		}
		f.take(length)
	}
}

// metadata reads the lines that may follow an array, up to an empty one, and returns the names of its channels.
func (f *legacyFile) metadata(channels int) (labels []string) {
	if !f.skip("METADATA") {
		return nil
	}
	f.line()
	for f.at < len(f.data) {
		switch string(f.line()) {
		case "":
			return labels
		case "COMPONENT_NAMES":
			labels = make([]string, channels)
			for k := range labels {
				labels[k] = unescape(f.line())
			}
		}
	}
	return labels
}

// cellList reads lists that each start with their length or, since version 5, their offsets and then their points.
func (f *legacyFile) cellList() (list cellList) {
	n, size := f.textInteger(), f.textInteger()
	f.check(mesh.CheckSize(0, n, size))
	if !f.skip("OFFSETS") {
		list, err := splitCounted(legacyNumbers[int32](f, size, int32Type), n)
		f.check(err)
		return list
	}
	offsets := legacyNumbers[int32](f, n, f.numberType())
	f.metadata(1)
	f.expect("CONNECTIVITY")
	list.nodes = legacyNumbers[int32](f, size, f.numberType())
	f.metadata(1)
	list.ends = offsets[min(1, len(offsets)):]
	return list
}

func (f *legacyFile) addCells() {
	if len(f.types) != len(f.cells.ends) {
		f.fail(fmt.Errorf("it has %d cells and %d cell types", len(f.cells.ends), len(f.types)))
		return
	}
	f.check(f.piece.addCells(f.cells, func(i int) int32 { return f.types[i] }, func(i int) ([]int32, error) {
		stream, _ := f.cells.at(i) // which addCells has checked
		return polyhedronOf(stream)
	}))
	for which, list := range f.polygonal {
		f.check(f.piece.addPolygonal(list, which))
	}
	if f.lattice.points != nil {
		f.check(f.lattice.addTo(f.piece))
	}
}

func (f *legacyFile) latticeSection(keyword string) {
	triple := func() []float64 { return []float64{f.parse(f.word()), f.parse(f.word()), f.parse(f.word())} }
	switch keyword {
	case "DIMENSIONS":
		f.lattice.points = []int{f.textInteger(), f.textInteger(), f.textInteger()}
	case "ORIGIN":
		f.lattice.origin = triple()
	case "SPACING", "ASPECT_RATIO":
		f.lattice.spacing = triple()
	default:
		n := f.textInteger()
		f.lattice.coordinates[keyword[0]-'X'] = legacyNumbers[float64](f, n, f.numberType())
		f.metadata(1)
	}
}
