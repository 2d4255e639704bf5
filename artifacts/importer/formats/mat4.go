package formats

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"fnmflow/artifacts/importer/array"
)

// A MATLAB file of version 4 is a sequence of matrices, each a header, a name and numbers in Fortran order.
type mat4Header struct {
	// Type has the decimal digits M0PT: the byte order, 0, the element, and 0 for numbers, 1 for text or 2 for sparse.
	Type, Rows, Columns, IsComplex, NameBytes uint32
}

const (
	mat4HeaderBytes  = 20
	maxMat4NameBytes = 256
)

var mat4Elements = []array.Element{
	{Kind: array.Float, Bytes: 8}, {Kind: array.Float, Bytes: 4}, {Kind: array.Int, Bytes: 4},
	{Kind: array.Int, Bytes: 2}, {Kind: array.Uint, Bytes: 2}, {Kind: array.Uint, Bytes: 1},
}

// A mat4Matrix is a variable, with its values still in the file.
type mat4Matrix struct {
	mat4Header
	element array.Element
	values  *io.SectionReader
}

// parseMAT4Header reports whether data starts with a valid header, in either byte order.
func parseMAT4Header(data []byte) (m mat4Matrix, ok bool) {
	for machine, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		if _, err := binary.Decode(data, order, &m.mat4Header); err != nil {
			break
		}
		precision := int(m.Type / 10 % 100)
		isType := int(m.Type/1000) == machine && precision < len(mat4Elements) && m.Type%10 <= 2
		if isType && m.IsComplex <= 1 && 1 < m.NameBytes && m.NameBytes <= maxMat4NameBytes {
			m.element = mat4Elements[precision]
			m.element.BigEndian = order == binary.BigEndian
			return m, true
		}
	}
	return m, false
}

func isMAT4(start []byte) bool {
	_, ok := parseMAT4Header(start)
	return ok
}

func mat4Matrices(data *io.SectionReader) (map[string]mat4Matrix, error) {
	matrices := map[string]mat4Matrix{}
	for at, count := int64(0), 0; at < data.Size(); count++ {
		if count == maxEntries {
			return nil, errTooNested
		}
		start, err := io.ReadAll(io.NewSectionReader(data, at, mat4HeaderBytes+maxMat4NameBytes))
		if err != nil {
			return nil, err
		}
		m, ok := parseMAT4Header(start)
		if !ok && len(start) >= mat4HeaderBytes {
			// A simulator that is killed leaves its values behind a header that does not count them yet.
			return nil, fmt.Errorf("is damaged, or was not closed: no matrix starts at byte %d", at)
		}
		at += mat4HeaderBytes + int64(m.NameBytes)
		values, valueBytes := uint64(m.Rows)*uint64(m.Columns), int64(m.element.Bytes)<<m.IsComplex
		if !ok || at > data.Size() || values > uint64((data.Size()-at)/valueBytes) {
			return nil, array.ErrCutOff
		}
		m.values = io.NewSectionReader(data, at, int64(values)*valueBytes)
		at += m.values.Size()
		name, _, _ := bytes.Cut(start[mat4HeaderBytes:][:m.NameBytes], []byte{0})
		matrices[string(name)] = m
	}
	return matrices, nil
}

// open returns the values, which for text are the codes of its characters.
func (m mat4Matrix) open() (*array.Array, error) {
	if m.values == nil {
		return nil, errors.New("is missing")
	}
	return array.Dense(m.values, m.element, []int{int(m.Rows), int(m.Columns)}, true)
}

func (s Source) readMAT4(files *array.Files, data *io.SectionReader) (*array.Array, error) {
	matrices, err := mat4Matrices(data)
	if err != nil {
		return nil, err
	}
	_, isMatrix := matrices[s.Key]
	if _, isResult := matrices["Aclass"]; isResult && !isMatrix {
		return s.readModelica(files, matrices)
	}
	found := entries{}
	for name, m := range matrices {
		found[name] = func() (*array.Array, error) {
			if m.Type%10 != 0 || m.IsComplex != 0 {
				return nil, errors.New("is complex, sparse or text; save a full array of real numbers")
			}
			return from("MATLAB v4")(m.open())
		}
	}
	return found.open(s)
}
