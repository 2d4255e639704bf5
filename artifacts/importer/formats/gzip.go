package formats

import (
	"compress/gzip"
	"fmt"
	"io"

	"fnmflow/artifacts/importer/array"
)

const (
	gzipMagic = "\x1f\x8b"
	// maxGunzippedBytes bounds the temporary file, as gzip does not declare its size.
	maxGunzippedBytes = 16 << 30
)

// readGzip unpacks a file, and reads what it holds.
func (s Source) readGzip(files *array.Files, data *io.SectionReader) (*array.Array, error) {
	stream, err := gzip.NewReader(data)
	if err != nil {
		return nil, damaged(err)
	}
	content, err := files.Spool(func(w io.Writer) error {
		_, err := io.Copy(w, io.LimitReader(stream, maxGunzippedBytes+1))
		return damaged(err)
	})
	if err != nil {
		return nil, err
	}
	if content.Size() > maxGunzippedBytes {
		return nil, fmt.Errorf("unpacks to more than the limit of %d GiB; unpack it with gunzip", maxGunzippedBytes>>30)
	}
	s.isUnpacked = true
	a, err := s.read(files, content)
	if err == nil {
		a.Origin = "gzip, " + a.Origin
	}
	return a, err
}
