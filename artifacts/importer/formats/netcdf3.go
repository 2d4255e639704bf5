package formats

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"fnmflow/artifacts/importer/array"
)

// A NetCDF-3 file is a header, which lists dimensions, attributes and variables, and then big-endian values in C order.
// One dimension may be unlimited. The variables along it are interleaved: a record holds one slice of each.
const (
	netCDFText           = 2 // the type of characters
	maxNetCDFHeaderBytes = 64 << 20
)

var netCDFElements = map[int64]array.Element{
	1: {Kind: array.Int, Bytes: 1}, netCDFText: {Kind: array.Uint, Bytes: 1}, 3: {Kind: array.Int, Bytes: 2},
	4: {Kind: array.Int, Bytes: 4}, 5: {Kind: array.Float, Bytes: 4}, 6: {Kind: array.Float, Bytes: 8},
	7: {Kind: array.Uint, Bytes: 1}, 8: {Kind: array.Uint, Bytes: 2}, 9: {Kind: array.Uint, Bytes: 4},
	10: {Kind: array.Int, Bytes: 8}, 11: {Kind: array.Uint, Bytes: 8},
}

type netCDFVariable struct {
	name             string
	isRecord, isText bool
	// shape leaves out the unlimited dimension, and bytes is the size of an array of that shape.
	shape        []int
	begin, bytes int64
	element      array.Element
	attributes   map[string]attribute
}

// A netCDFHeader reads the parts of a header in turn. After an error, which it keeps, all are zero.
type netCDFHeader struct {
	stream *bufio.Reader
	// left is the number of bytes that may follow.
	left                    int64
	countBytes, offsetBytes int64
	err                     error
}

func (h *netCDFHeader) fail(err error) { h.err = cmp.Or(h.err, err) }

// take returns n bytes, and passes over their padding to a multiple of 4.
func (h *netCDFHeader) take(n int64) []byte {
	if n < 0 || n > h.left {
		h.fail(array.ErrCutOff)
	}
	if h.err != nil {
		return nil
	}
	content := make([]byte, (n+3)&^3)
	h.left -= int64(len(content))
	_, h.err = io.ReadFull(h.stream, content)
	return content[:n]
}

func (h *netCDFHeader) integer(size int64) int64 {
	var padded [8]byte
	copy(padded[8-size:], h.take(size))
	return int64(binary.BigEndian.Uint64(padded[:]))
}

func (h *netCDFHeader) count() int64 { return h.integer(h.countBytes) }
func (h *netCDFHeader) name() string { return string(h.take(h.count())) }

// list calls read for each entry of a list of dimensions, attributes or variables.
func (h *netCDFHeader) list(read func(name string)) {
	h.take(4) // which of these it is
	n := h.count()
	if n > maxEntries {
		h.fail(errTooNested)
	}
	for ; n > 0 && h.err == nil; n-- {
		read(h.name())
	}
}

func (h *netCDFHeader) element() (element array.Element, isText bool) {
	kind := h.integer(4)
	element, known := netCDFElements[kind]
	if !known {
		h.fail(fmt.Errorf("is damaged: it has the type %d, which NetCDF-3 lacks", kind))
	}
	element.BigEndian = true
	return element, kind == netCDFText
}

// attributes reads a list of them, and returns the packingAttributes.
func (h *netCDFHeader) attributes() map[string]attribute {
	found := map[string]attribute{}
	h.list(func(name string) {
		element, isText := h.element()
		n := min(h.count(), maxNetCDFHeaderBytes+1)
		content := h.take(max(n, -1) * int64(element.Bytes))
		if h.err != nil || !slices.Contains(packingAttributes, name) {
			return
		}
		a := attribute{isFloat: element.Kind == array.Float}
		a.isTrue = isText && strings.HasPrefix(strings.ToLower(string(content)), "t")
		data := io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
		if values, err := array.Dense(data, element, []int{int(n)}, false); err == nil && !isText && n <= maxEntries {
			a.numbers, h.err = values.All()
		}
		found[name] = a
	})
	return found
}

// variable reads the entry of a variable. The unlimited one among the dimensions has the length 0.
func (h *netCDFHeader) variable(name string, dimensions []int) netCDFVariable {
	v := netCDFVariable{name: name}
	for d, rank := int64(0), h.count(); d < rank && h.err == nil; d++ {
		switch id := h.count(); {
		case id < 0 || id >= int64(len(dimensions)) || d > array.MaxDimensions:
			h.fail(fmt.Errorf("is damaged: %.40q has a dimension that the file lacks", name))
		case d == 0 && dimensions[id] == 0:
			v.isRecord = true
		default:
			v.shape = append(v.shape, dimensions[id])
		}
	}
	v.attributes = h.attributes()
	v.element, v.isText = h.element()
	h.count() // its size, which overflows for a large one
	v.begin = h.integer(h.offsetBytes)
	size, err := array.Size(v.shape)
	h.fail(err)
	v.bytes = int64(size * v.element.Bytes)
	return v
}

func netCDFEntries(files *array.Files, data *io.SectionReader) (entries, error) {
	h := netCDFHeader{stream: bufio.NewReader(data), left: min(data.Size(), maxNetCDFHeaderBytes)}
	switch version := byte(h.integer(4)); version {
	case 1:
		h.countBytes, h.offsetBytes = 4, 4
	case 2:
		h.countBytes, h.offsetBytes = 4, 8
	default:
		h.countBytes, h.offsetBytes = 8, 8
	}
	records := h.count()
	var dimensions []int
	h.list(func(string) { dimensions = append(dimensions, int(h.count())) })
	h.attributes()
	var variables []netCDFVariable
	h.list(func(name string) { variables = append(variables, h.variable(name, dimensions)) })
	if h.err != nil {
		return nil, h.err
	}

	var recordBytes int64
	interleaved := slices.DeleteFunc(slices.Clone(variables), func(v netCDFVariable) bool { return !v.isRecord })
	for _, v := range interleaved {
		recordBytes += (v.bytes + 3) &^ 3
	}
	if len(interleaved) == 1 { // a lone variable has no padding
		recordBytes = interleaved[0].bytes
	}
	if isStreamed := records == -1 || records == math.MaxUint32; isStreamed && len(interleaved) > 0 {
		records = (data.Size() - interleaved[0].begin) / recordBytes
	}
	found := entries{}
	for _, v := range variables {
		found[v.name] = func() (*array.Array, error) { return v.open(files, data, records, recordBytes) }
	}
	return found, nil
}

func (v netCDFVariable) open(
	files *array.Files, data *io.SectionReader, records, recordBytes int64,
) (*array.Array, error) {
	if v.isText {
		return nil, errors.New("is text; choose a variable of numbers")
	}
	packing, err := packingOf(v.attributes, v.element)
	if err != nil {
		return nil, err
	}
	if v.begin < 0 {
		return nil, array.ErrCutOff
	}
	values, shape := rest(data, v.begin), v.shape
	if v.isRecord {
		shape = append([]int{int(records)}, shape...)
		if values, err = v.gather(files, values, records, recordBytes); err != nil {
			return nil, err
		}
	}
	a, err := array.Dense(values, v.element, shape, false)
	if err == nil {
		a.Decode, a.FitsFloat32 = packing.decode, a.FitsFloat32 && !packing.isScaled()
	}
	return from("NetCDF-3"+packing.String())(a, err)
}

// gather spools the variable's slice of each record. data starts with the first.
func (v netCDFVariable) gather(
	files *array.Files, data *io.SectionReader, records, recordBytes int64,
) (*io.SectionReader, error) {
	if records > 0 && (data.Size() < v.bytes || records-1 > (data.Size()-v.bytes)/recordBytes) {
		return nil, array.ErrCutOff
	}
	return files.Spool(func(w io.Writer) error {
		for record := range records {
			if _, err := io.Copy(w, io.NewSectionReader(data, record*recordBytes, v.bytes)); err != nil {
				return err
			}
		}
		return nil
	})
}
