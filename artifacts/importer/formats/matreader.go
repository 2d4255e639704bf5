package formats

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// A matReader reads elements from a stream and counts its bytes.
type matReader struct {
	order  binary.ByteOrder
	stream io.Reader
	offset int64
}

func (r *matReader) Read(p []byte) (int, error) {
	n, err := r.stream.Read(p)
	r.offset += int64(n)
	return n, err
}

func (r *matReader) skipTo(offset int64) error {
	if offset < r.offset {
		return errors.New("is damaged: an element is longer than it declares")
	}
	_, err := io.CopyN(io.Discard, r, offset-r.offset)
	return damaged(err)
}

// tag reads the type and the size of an element, and returns also where the next one starts.
func (r *matReader) tag() (kind uint32, size, next int64, err error) {
	if err := binary.Read(r, r.order, &kind); err != nil {
		return 0, 0, 0, damaged(err)
	}
	if kind>>16 != 0 { // up to 4 bytes of data share 8 bytes with their tag
		return kind & 0xffff, int64(kind >> 16), r.offset + 4, nil
	}
	var length uint32
	err = binary.Read(r, r.order, &length)
	return kind, int64(length), r.offset + (int64(length)+7)&^7, damaged(err)
}

// parts returns the data of the next n elements, which must be short.
func (r *matReader) parts(n int) ([][]byte, error) {
	parts := make([][]byte, n)
	for i := range parts {
		_, size, next, err := r.tag()
		if err != nil {
			return nil, err
		}
		if size > maxMatPartBytes {
			return nil, fmt.Errorf("declares %d bytes of names or dimensions, and the limit is %d",
				size, maxMatPartBytes)
		}
		parts[i] = make([]byte, size)
		if _, err := io.ReadFull(r, parts[i]); err != nil {
			return nil, damaged(err)
		}
		if err := r.skipTo(next); err != nil {
			return nil, err
		}
	}
	return parts, nil
}
