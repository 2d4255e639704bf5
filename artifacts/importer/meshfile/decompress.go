package meshfile

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"

	"github.com/klauspost/compress/zlib"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
)

// A decompressor appends the content of a block, which should have the given size, to dst.
type decompressor func(dst, block []byte, size int) ([]byte, error)

// newDecompressor returns nil for an unknown name.
func newDecompressor(name string) decompressor {
	switch name {
	case "vtkZLibDataCompressor":
		return newInflater()
	case "vtkLZ4DataCompressor":
		return decompressLZ4
	case "vtkLZMADataCompressor":
		return decompressXZ
	}
	return nil
}

// appendStream reads one byte too many, so that the stream's end is reached and its checksum compared.
func appendStream(dst []byte, stream io.Reader, size int) ([]byte, error) {
	buffer := bytes.NewBuffer(dst)
	_, err := buffer.ReadFrom(io.LimitReader(stream, int64(size)+1))
	return buffer.Bytes(), err
}

func newInflater() decompressor {
	var stream io.ReadCloser
	return func(dst, block []byte, size int) (_ []byte, err error) {
		if stream == nil {
			stream, err = zlib.NewReader(bytes.NewReader(block))
		} else {
			err = stream.(zlib.Resetter).Reset(bytes.NewReader(block), nil)
		}
		if err != nil {
			return nil, err
		}
		return appendStream(dst, stream, size)
	}
}

func decompressLZ4(dst, block []byte, size int) ([]byte, error) {
	const bestRatio = 255
	size = min(size, bestRatio*len(block))
	dst = slices.Grow(dst, size)
	n, err := lz4.UncompressBlock(block, dst[len(dst):][:size])
	return dst[:len(dst)+n], err
}

func decompressXZ(dst, block []byte, size int) ([]byte, error) {
	config := xz.ReaderConfig{DictCap: lzma.MinDictCap, SingleStream: true}
	stream, err := config.NewReader(bytes.NewReader(withDictionary(block, size)))
	if err != nil {
		return nil, err
	}
	return appendStream(dst, stream, size)
}

// withDictionary returns an xz stream whose dictionary is no larger than its content needs. The decoder allocates what
// the stream declares, and VTK declares up to 64 MB for each block of 32 kB.
func withDictionary(stream []byte, size int) []byte {
	const streamHeader, checksum = 12, 4
	if len(stream) <= streamHeader || len(stream) < streamHeader+4*int(stream[streamHeader])+checksum {
		return stream
	}
	stream = slices.Clone(stream)
	header := stream[streamHeader:][:4*int(stream[streamHeader])]
	filter := bytes.LastIndex(header, []byte{0x21, 1}) // LZMA2, with one byte of properties
	if filter < 0 || filter+2 == len(header) {
		return stream
	}
	header[filter+2] = min(header[filter+2], lzma.EncodeDictCap(int64(size)))
	binary.LittleEndian.PutUint32(stream[streamHeader+len(header):], crc32.ChecksumIEEE(header))
	return stream
}
