package formats

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	"fnmflow/artifacts/importer/array"
)

// A MATLAB file of version 5 to 7 is a header and a sequence of elements, each a type, a size and its data. A matrix
// is an element made of others: flags, dimensions, a name, and then numbers in Fortran order or a struct's fields.
const (
	matHeaderBytes  = 128
	maxMatPartBytes = 1 << 20 // in the flags, dimensions or names of a matrix

	matMatrix, matCompressed = 14, 15

	matStructClass, matFirstNumberClass, matLastNumberClass, matOpaqueClass = 2, 6, 15, 17

	matComplexFlag = 0x800
)

var matElements = map[uint32]array.Element{
	1: {Kind: array.Int, Bytes: 1}, 2: {Kind: array.Uint, Bytes: 1},
	3: {Kind: array.Int, Bytes: 2}, 4: {Kind: array.Uint, Bytes: 2},
	5: {Kind: array.Int, Bytes: 4}, 6: {Kind: array.Uint, Bytes: 4},
	7: {Kind: array.Float, Bytes: 4}, 9: {Kind: array.Float, Bytes: 8},
	12: {Kind: array.Int, Bytes: 8}, 13: {Kind: array.Uint, Bytes: 8},
}

func matEntries(files *array.Files, data *io.SectionReader) (entries, error) {
	var mark [2]byte
	if _, err := data.ReadAt(mark[:], matHeaderBytes-2); err != nil {
		return nil, err
	}
	order := map[string]binary.ByteOrder{"IM": binary.LittleEndian, "MI": binary.BigEndian}[string(mark[:])]
	if order == nil {
		return nil, errors.New("is damaged: its MATLAB header states no byte order")
	}
	found := entries{}
	for at := int64(matHeaderBytes); at < data.Size(); {
		tags := matReader{order: order, stream: rest(data, at)}
		kind, size, _, err := tags.tag()
		if err != nil {
			return nil, err
		}
		if at+tags.offset+size > data.Size() {
			return nil, array.ErrCutOff
		}
		variable := matVariable{files, order, io.NewSectionReader(data, at, tags.offset+size), kind == matCompressed}
		r, err := variable.reader()
		if err == nil {
			_, err = variable.list(found, r, "", 0)
		}
		if err != nil {
			return nil, err
		}
		at += tags.offset + size
	}
	return found, nil
}

// A matVariable is an element at the top of a file.
type matVariable struct {
	files      *array.Files
	order      binary.ByteOrder
	data       *io.SectionReader
	compressed bool
}

func (v matVariable) reader() (*matReader, error) {
	if !v.compressed {
		return &matReader{order: v.order, stream: bufio.NewReader(rest(v.data, 0))}, nil
	}
	stream, err := zlib.NewReader(rest(v.data, 8))
	return &matReader{order: v.order, stream: stream}, damaged(err)
}

// list adds the arrays of the next matrix to found, and returns where the matrix ends.
func (v matVariable) list(found entries, r *matReader, key string, depth int) (end int64, err error) {
	if depth > maxNesting || len(found) >= maxEntries {
		return 0, errTooNested
	}
	kind, size, _, err := r.tag()
	end = r.offset + size
	if err != nil || kind != matMatrix || size == 0 {
		return end, err
	}
	parts, err := r.parts(3)
	if err != nil {
		return 0, err
	}
	if len(parts[0]) < 4 {
		return 0, errors.New("is damaged: a matrix has no flags")
	}
	flags, dimensions, name := v.order.Uint32(parts[0]), parts[1], parts[2]
	class := flags & 0xff
	if class == matOpaqueClass { // an object, such as a table or a string, has no dimensions
		dimensions, name = nil, parts[1]
	}
	var shape []int
	for i := 0; i+4 <= len(dimensions); i += 4 {
		shape = append(shape, int(int32(v.order.Uint32(dimensions[i:]))))
	}
	if depth == 0 {
		key = string(name)
	}
	start := r.offset
	switch {
	case key == "": // MATLAB's own bookkeeping
	case class == matStructClass && slices.Equal(shape, []int{1, 1}):
		return end, v.listFields(found, r, key, depth)
	case class >= matFirstNumberClass && class <= matLastNumberClass && flags&matComplexFlag == 0:
		found[key] = func() (*array.Array, error) { return v.read(start, shape) }
	default:
		found[key] = func() (*array.Array, error) {
			return nil, errors.New("is complex, sparse, text, a cell array, a struct array or an object; " +
				"save a full array of real numbers")
		}
	}
	return end, nil
}

func (v matVariable) listFields(found entries, r *matReader, key string, depth int) error {
	parts, err := r.parts(2) // the length of a name, and the names
	if err != nil || len(parts[1]) == 0 {
		return err
	}
	if len(parts[0]) != 4 || v.order.Uint32(parts[0]) == 0 {
		return errors.New("is damaged: the names of a struct's fields have no length")
	}
	for padded := range slices.Chunk(parts[1], int(v.order.Uint32(parts[0]))) {
		name, _, _ := bytes.Cut(padded, []byte{0})
		end, err := v.list(found, r, path.Join(key, fmt.Sprintf("%.63s", name)), depth+1)
		if err == nil {
			err = r.skipTo(end)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// read opens the numbers in the element at start.
func (v matVariable) read(start int64, shape []int) (*array.Array, error) {
	count, err := array.Size(shape)
	if err != nil {
		return nil, err
	}
	r, err := v.reader()
	if err != nil {
		return nil, err
	}
	if err := r.skipTo(start); err != nil {
		return nil, err
	}
	kind, size, _, err := r.tag()
	if err != nil {
		return nil, err
	}
	element, known := matElements[kind]
	if !known || size != int64(count*element.Bytes) {
		return nil, fmt.Errorf("is damaged: it has %d bytes of type %d for the shape %v", size, kind, shape)
	}
	element.BigEndian = v.order == binary.BigEndian
	values := rest(v.data, r.offset)
	if v.compressed {
		values, err = v.files.Unpack(r, size)
		if err == nil {
			_, err = io.Copy(io.Discard, r) // zlib checks its sum at the end
		}
		if err != nil {
			return nil, damaged(err)
		}
	}
	return from("MATLAB v5")(array.Dense(values, element, shape, true))
}
