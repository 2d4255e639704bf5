package meshfile

import (
	"bytes"

	"fnmflow/internal/lists"
	"fnmflow/quantity/mesh"
)

var frdTypes = []foreignType{
	1:  {Type: mesh.Hexahedron},
	2:  {Type: mesh.Wedge},
	3:  {Type: mesh.Tetra},
	4:  {Type: mesh.Hexahedron20, order: []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 16, 17, 18, 19, 12, 13, 14, 15}},
	5:  {Type: mesh.Wedge15, order: []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 13, 14, 9, 10, 11}},
	6:  {Type: mesh.Tetra10},
	7:  {Type: mesh.Triangle},
	8:  {Type: mesh.Triangle6},
	9:  {Type: mesh.Quad},
	10: {Type: mesh.Quad8},
	11: {Type: mesh.Line},
	12: {Type: mesh.Line3},
}

// The widths of the columns of an frd file.
const (
	frdKeyWidth   = 3
	frdValueWidth = 12
)

// An frdFile is a result of CalculiX: blocks of nodes, elements and values, in fixed columns or in binary.
type frdFile struct {
	taggedFile
	// The last line of text, and the format of the current block.
	rest      []byte
	tagWidth  int
	valueType numberType
	blocks    int
}

func readFRD(c *Content, data []byte) error {
	f := &frdFile{taggedFile: taggedFile{scanner: scanner{data: data}, Content: c}}
	for f.err == nil {
		header := f.line()
		starts := func(key string) bool { return bytes.HasPrefix(bytes.TrimSpace(header), []byte(key)) }
		switch {
		case starts("9999"): // which a run that failed does not write
			return f.finish()
		case starts("2C"):
			var x [3]float64
			f.records(f.startBlock(header), x[:], func(tag int) { f.addPoint(tag, x) })
		case starts("3C"):
			f.elements(f.startBlock(header))
		case starts("100C"):
			f.results(f.startBlock(header), timeIn(columns(header, 12, 24)))
		case !starts("1") && len(header) > 0: // which starts a remark or a parameter
			f.unexpected(string(header), "the start of a block")
		}
	}
	return f.err
}

// columns returns what a line has from one column up to another, without spaces.
func columns(line []byte, from, to int) []byte {
	return bytes.TrimSpace(line[min(from, len(line)):min(to, len(line))])
}

func (f *frdFile) wholeIn(text []byte) int { return f.whole(f.parse(text), 1<<53) }

// startBlock takes the format from a block's first line, and returns the number of its records.
func (f *frdFile) startBlock(header []byte) int {
	format := string(columns(header, 73, 75))
	f.binary = format == "2" || format == "3"
	f.tagWidth, f.valueType = 10, float32Type
	switch format {
	case "", "0":
		f.tagWidth = 5
	case "3":
		f.valueType = float64Type
	}
	f.blocks++
	return f.count(f.wholeIn(columns(header, 24, 36)), 4)
}

// nextLine moves to a line that starts with a key, such as -1.
func (f *frdFile) nextLine(key string) {
	line := f.line()
	if string(columns(line, 0, frdKeyWidth)) != key {
		f.unexpected(string(line), "a line that starts with "+key)
	}
	f.rest = line[min(frdKeyWidth, len(line)):]
}

// column takes the next column of the current line.
func (f *frdFile) column(width int) []byte {
	if len(f.rest) < width {
		f.unexpected(string(f.rest), "a full column")
	}
	text := columns(f.rest, 0, width)
	f.rest = f.rest[min(width, len(f.rest)):]
	return text
}

// nextInteger reads a whole number, which as text has the given width.
func (f *frdFile) nextInteger(width int) int {
	if f.binary {
		return f.integer(int32Type)
	}
	return f.wholeIn(f.column(width))
}

// eachRecord calls read with the tag of each record of a block. As text, the line -3 ends them, whatever their count.
func (f *frdFile) eachRecord(count int, read func(tag int)) {
	for i := 0; f.err == nil; i++ {
		if f.binary && i == count {
			return
		}
		if !f.binary && bytes.HasPrefix(f.data[f.at:], []byte(" -3")) {
			f.line()
			return
		}
		if !f.binary {
			f.nextLine("-1")
		}
		read(f.nextInteger(f.tagWidth))
	}
}

// records reads a tag and some values at a time, and calls use with each tag.
func (f *frdFile) records(count int, values []float64, use func(tag int)) {
	f.eachRecord(count, func(tag int) {
		for k := range values {
			if f.binary {
				values[k] = f.number(f.valueType)
				continue
			}
			if len(f.rest) == 0 {
				f.nextLine("-2")
				f.column(f.tagWidth)
			}
			values[k] = f.parse(f.column(frdValueWidth))
		}
		if !f.binary && len(f.rest) > 0 {
			f.unexpected(string(f.rest), "its end")
		}
		if f.err == nil {
			use(tag)
		}
	})
}

func (f *frdFile) elements(count int) {
	const width = 5
	var nodeTags []int
	f.eachRecord(count, func(tag int) {
		t := f.elementType(frdTypes, f.nextInteger(width))
		if f.binary {
			f.take(2 * int32Type.size) // the group and the material
		}
		f.rest = nil
		nodeTags = lists.Resized(nodeTags, t.nodes())
		for i := range nodeTags {
			if !f.binary && len(f.rest) == 0 {
				f.nextLine("-2")
			}
			nodeTags[i] = f.nextInteger(f.tagWidth)
		}
		f.addCell(tag, t, nodeTags)
	})
}

func (f *frdFile) results(count int, time float64) {
	f.nextLine("-4")
	field := mesh.Field{Name: string(columns(f.rest, 2, 10))}
	for range min(f.wholeIn(columns(f.rest, 10, 15)), maxChannels+1) {
		f.nextLine("-5")
		if isDerived := string(columns(f.rest, 30, 35)) == "1"; !isDerived { // as the length ALL of a vector is
			field.Labels = append(field.Labels, string(columns(f.rest, 2, 10)))
		}
	}
	field.Channels = len(field.Labels)
	if field.Channels == 1 {
		field.Labels = nil
	}
	index := f.startField(field, f.blocks, time)
	values := make([]float64, field.Channels)
	f.records(count, values, func(tag int) { f.giveAt(index, tag, values) })
}
