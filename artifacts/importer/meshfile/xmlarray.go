package meshfile

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
)

var xmlTypes = map[string]numberType{
	"Int8": {'i', 1}, "Int16": {'i', 2}, "Int32": {'i', 4}, "Int64": {'i', 8},
	"UInt8": {'u', 1}, "UInt16": {'u', 2}, "UInt32": {'u', 4}, "UInt64": {'u', 8},
	"Float32": {'f', 4}, "Float64": {'f', 8},
}

// anyLength stands for the length of an array that nothing else in the file gives.
const anyLength = -1

// An xmlFile decodes the arrays of a file. After its first error it returns empty ones.
type xmlFile struct {
	bigEndian  bool
	header     numberType // of the sizes before the bytes of an array
	decompress decompressor
	appended   *element
	values     int // so far
	err        error
}

func newXMLFile(root *element) (*xmlFile, error) {
	compressor, header := root.attribute("compressor"), cmp.Or(root.attribute("header_type"), "UInt32")
	f := &xmlFile{
		bigEndian:  root.attribute("byte_order") == "BigEndian",
		header:     xmlTypes[header],
		decompress: newDecompressor(compressor),
		appended:   root.child("AppendedData"),
	}
	if f.decompress == nil && compressor != "" {
		return nil, fmt.Errorf("it has the unknown compressor %.30q", compressor)
	}
	if f.header.size < 4 || f.header.kind == 'f' {
		return nil, fmt.Errorf("it has the unknown header_type %.30q", header)
	}
	return f, nil
}

func (f *xmlFile) check(err error) {
	if f.err == nil {
		f.err = err
	}
}

func (f *xmlFile) integer(e *element, name string, fallback int) int {
	n, err := e.integer(name, fallback)
	f.check(err)
	return n
}

// readArray returns the values of an array, of which there must be want.
func readArray[T float64 | int32](f *xmlFile, e *element, name string, want int) []T {
	if f.err != nil || want == 0 {
		return nil
	}
	if e == nil || len(e.attributes) == 0 {
		f.check(fmt.Errorf("it lacks the array %q", name))
		return nil
	}
	values, err := decodeArray[T](f, e, want)
	if err != nil {
		f.check(fmt.Errorf("array %q: %w", name, err))
		return nil
	}
	return values
}

func decodeArray[T float64 | int32](f *xmlFile, e *element, want int) ([]T, error) {
	t, known := xmlTypes[e.attribute("type")]
	if !known {
		return nil, fmt.Errorf("it has the unknown type %.30q", e.attribute("type"))
	}
	admit := func(n int) error {
		f.values += min(n, maxValues+1)
		if want != anyLength && n != want {
			return fmt.Errorf("it has %d values in place of %d", n, want)
		}
		if f.values > maxValues {
			return fmt.Errorf("it takes the file past the limit of %d values", maxValues)
		}
		return nil
	}

	if e.attribute("format") == "ascii" {
		n := countWords(e.text)
		if err := admit(n); err != nil {
			return nil, err
		}
		s := scanner{data: append(e.text, '\n')} // so that a bad last word does not look cut off
		return numbers[T](&s, n, t), s.err
	}
	stream, err := f.streamOf(e)
	if err != nil {
		return nil, err
	}
	data, err := f.unpack(stream, func(size int) error { return admit(size / t.size) })
	if err != nil {
		return nil, err
	}
	s := scanner{data: data, binary: true, bigEndian: f.bigEndian}
	return numbers[T](&s, len(data)/t.size, t), s.err
}

func countWords(text []byte) (n int) {
	for s := (scanner{data: text}); s.more(); s.word() {
		n++
	}
	return n
}

// A stream holds the bytes of an array, plain or in base64, and perhaps those of later arrays.
type stream struct {
	scanner
	isBase64 bool
	decoded  []byte // and not yet taken
}

func (f *xmlFile) streamOf(e *element) (*stream, error) {
	switch format := e.attribute("format"); format {
	case "binary":
		text := e.text
		if bytes.ContainsAny(text, " \t\r\n") {
			text = bytes.Join(bytes.Fields(text), nil)
		}
		return &stream{scanner: scanner{data: text}, isBase64: true}, nil
	case "appended":
		offset, err := e.integer("offset", 0)
		s := &stream{scanner: scanner{data: f.appended.text}, isBase64: f.appended.attribute("encoding") != "raw"}
		s.take(offset)
		return s, err
	default:
		return nil, fmt.Errorf("it has the unknown format %.30q", format)
	}
}

// next returns n bytes. It decodes no more base64 than it must, since a header may be padded on its own.
func (s *stream) next(n int) []byte {
	if !s.isBase64 {
		return s.take(n)
	}
	var err error
	s.decoded, err = base64.StdEncoding.AppendDecode(s.decoded, s.take((n-len(s.decoded)+2)/3*4))
	if err != nil || len(s.decoded) < n {
		s.fail(errors.New("its base64 is damaged"))
		return nil
	}
	data := s.decoded[:n]
	s.decoded = s.decoded[n:]
	return data
}

// sizes reads n numbers of an array's header. Each is at most maxBytes.
func (f *xmlFile) sizes(from *stream, n int) ([]int, error) {
	s := scanner{data: from.next(n * f.header.size), binary: true, bigEndian: f.bigEndian}
	if from.err != nil {
		return nil, from.err
	}
	sizes := make([]int, n)
	for i := range sizes {
		sizes[i] = s.whole(s.number(f.header), maxBytes)
		if sizes[i] < 0 {
			return nil, fmt.Errorf("it has the size %d", sizes[i])
		}
	}
	return sizes, s.err
}

// unpack returns the bytes of an array, once admit has accepted their number. Plain bytes follow their size.
// Compressed ones follow the number of blocks, the size of a block and of the last, and each block's compressed size.
func (f *xmlFile) unpack(from *stream, admit func(size int) error) ([]byte, error) {
	if f.decompress == nil {
		header, err := f.sizes(from, 1)
		if err == nil {
			err = admit(header[0])
		}
		if err != nil {
			return nil, err
		}
		return from.next(header[0]), from.err
	}

	header, err := f.sizes(from, 3)
	if err != nil {
		return nil, err
	}
	blockSize, lastSize := header[1], cmp.Or(header[2], header[1])
	packedSizes, err := f.sizes(from, header[0])
	if err != nil {
		return nil, err
	}
	size := 0
	if len(packedSizes) > 0 {
		size = int(min(float64(len(packedSizes)-1)*float64(blockSize)+float64(lastSize), maxBytes))
	}
	if err := admit(size); err != nil {
		return nil, err
	}
	var data []byte // grows with what the blocks really hold
	for _, packedSize := range packedSizes {
		packed := from.next(packedSize)
		if from.err != nil {
			return nil, from.err
		}
		want := min(len(data)+blockSize, size)
		data, err = f.decompress(data, packed, want-len(data))
		if err != nil || len(data) != want {
			return nil, errors.New("its compressed data are damaged")
		}
	}
	if len(data) != size {
		return nil, errors.New("its last block is larger than the others")
	}
	return data, nil
}
