package formats

import (
	"encoding/binary"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"fnmflow/artifacts/importer/array"
)

const (
	npyMagic          = "\x93NUMPY"
	maxNpyHeaderBytes = 1 << 16
)

// The header of an npy file is a Python dict with these three keys.
var (
	npyType  = regexp.MustCompile(`'descr':\s*(\[|'([<>|])(\w)(\d*)[^']*')`)
	npyOrder = regexp.MustCompile(`'fortran_order':\s*(True|False)`)
	npyShape = regexp.MustCompile(`'shape':\s*\(([\dL,\s]*)\)`)
	digits   = regexp.MustCompile(`\d+`)
)

var npyKinds = map[string]array.Kind{"b": array.Bool, "i": array.Int, "u": array.Uint, "f": array.Float}

func readNpy(data *io.SectionReader) (*array.Array, error) {
	var start [12]byte // the magic, the version, and the header's length in 2 bytes (version 1) or 4
	if _, err := data.ReadAt(start[:], 0); err != nil {
		return nil, err
	}
	offset, length := int64(len(start)), int64(binary.LittleEndian.Uint32(start[8:]))
	if start[6] == 1 {
		offset, length = offset-2, length&0xffff
	}
	if string(start[:6]) != npyMagic || start[6] > 3 {
		return nil, fmt.Errorf("is not npy of version 1 to 3: it starts with %q", start[:8])
	}
	if length > maxNpyHeaderBytes {
		return nil, fmt.Errorf("declares a header of %d bytes, and the limit is %d", length, maxNpyHeaderBytes)
	}
	header := make([]byte, length)
	if _, err := data.ReadAt(header, offset); err != nil {
		return nil, err
	}
	dtype := npyType.FindStringSubmatch(string(header))
	order, lengths := npyOrder.FindSubmatch(header), npyShape.FindSubmatch(header)
	if dtype == nil || order == nil || lengths == nil {
		return nil, fmt.Errorf("is damaged: its header is %.80q", header)
	}
	element := array.Element{Kind: npyKinds[dtype[3]], BigEndian: dtype[2] == ">"}
	element.Bytes, _ = strconv.Atoi(dtype[4]) // without a size it is unknown
	if !element.IsKnown() {
		names := map[string]string{
			"": "records", "O": "Python objects, as ragged arrays do", "c": "complex numbers", "f": "long doubles",
		}
		name, ok := names[dtype[3]]
		if !ok {
			name = "the dtype " + dtype[1]
		}
		return nil, fmt.Errorf("holds %s; save booleans, integers or floats of up to 64 bits", name)
	}
	var shape []int
	for _, text := range digits.FindAll(lengths[1], -1) {
		n, _ := strconv.Atoi(string(text)) // on overflow it is the largest int, which is past the limit
		shape = append(shape, n)
	}
	return from("NumPy")(array.Dense(rest(data, offset+length), element, shape, string(order[1]) == "True"))
}
