// Package formats opens the arrays and tables in other programs' files. A format is known by its first bytes, not by
// its extension.
package formats

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"fnmflow/artifacts/importer/array"
	"fnmflow/artifacts/importer/table"
	"fnmflow/internal/lists"
)

// Limits on the containers in a file.
const (
	maxNesting = 16
	maxEntries = 1 << 16
)

// startBytes of a file tell its format.
const startBytes = 1024

var errTooNested = fmt.Errorf("has more than %d entries or %d levels of nesting, which is the limit",
	maxEntries, maxNesting)

// A Source is an array in a file.
type Source struct {
	Path string
	// Key picks one of several arrays, whose parts are joined by "/", or a column of a table, or a sheet of a workbook.
	Key string
	// Default is the key to take if Key is empty and the file holds several arrays.
	Default string
	Table   table.Options

	isUnpacked bool // from gzip, so that Path no longer leads to the content
}

// ParseSource reads FILE[:KEY]. It ends the path at the last colon before which it names a file, so that both
// may hold colons.
func ParseSource(location string) Source {
	for end := len(location); end > 0; end = strings.LastIndexByte(location[:end], ':') {
		if _, err := os.Stat(location[:end]); err == nil {
			return Source{Path: location[:end], Key: strings.TrimPrefix(location[end:], ":")}
		}
	}
	path, key, _ := strings.Cut(location, ":")
	return Source{Path: path, Key: key}
}

func (s Source) String() string {
	if s.Key == "" {
		return s.Path
	}
	return s.Path + ":" + s.Key
}

// Open returns the array, which lives as long as files. An error starts with the path.
func (s Source) Open(files *array.Files) (*array.Array, error) {
	a, err := s.open(files)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = array.ErrCutOff
	}
	if err != nil && !strings.HasPrefix(err.Error(), s.Path+": ") {
		err = fmt.Errorf("%s: %w", s.Path, err)
	}
	return a, err
}

func (s Source) open(files *array.Files) (*array.Array, error) {
	data, err := files.Open(s.Path)
	if err != nil {
		return nil, err
	}
	return s.read(files, data)
}

func (s Source) read(files *array.Files, data *io.SectionReader) (*array.Array, error) {
	start, err := io.ReadAll(io.NewSectionReader(data, 0, startBytes))
	if err != nil {
		return nil, err
	}
	starts := func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) }
	// A table may start with PAR1 or MATLAB too, so such a word counts only with what follows it in its format.
	isMATLAB := starts("MATLAB") && bytes.Contains(start[:min(len(start), matHeaderBytes)], []byte("MAT-file"))
	isParquet := starts("PAR1\x15") // a page's header and the footer both start with Thrift's field 1, an integer
	isArrow := starts("ARROW1\x00") || starts("\xff\xff\xff\xff")
	isHDF5 := hasHDF5Signature(data)
	var found entries
	switch {
	case s.isUnpacked && (starts(gzipMagic) || isParquet || isArrow || isHDF5):
		return nil, errors.New("is gzip around a format that has its own compression; unpack it with gunzip")
	case starts(gzipMagic):
		return s.readGzip(files, data)
	case starts(npyMagic):
		found = entries{"": func() (*array.Array, error) { return readNpy(data) }}
	case starts("PK\x03\x04"), starts("PK\x05\x06"):
		return s.readZip(files, data)
	case isHDF5:
		return readHDF5(files, s, isMATLAB)
	case isMATLAB:
		found, err = matEntries(files, data)
	case isMAT4(start):
		return s.readMAT4(files, data)
	case starts("CDF\x01"), starts("CDF\x02"), starts("CDF\x05"):
		found, err = netCDFEntries(files, data)
	case starts("\x80"):
		found, err = oldTorchEntries(data)
	case isParquet || isArrow:
		return s.readFrame(files)
	default:
		if err := checkKnown(start, data.Size()); err != nil {
			return nil, err
		}
		return table.Read(files, data, s.asColumn())
	}
	if err != nil {
		return nil, err
	}
	return found.open(s)
}

// asColumn returns the options of a table in which the key, if there is one, chooses a column.
func (s Source) asColumn() table.Options {
	options := s.Table
	if s.Key != "" {
		options.Choose = func(names []string, _ int) ([]int, error) { return table.Named([]string{s.Key}, names) }
	}
	return options
}

// entries holds a function that opens each array of a file, by key. The key of a lone array is "".
type entries map[string]func() (*array.Array, error)

func (e entries) open(s Source) (*array.Array, error) {
	key, keys := s.Key, slices.Sorted(maps.Keys(e))
	switch {
	case key != "":
	case len(keys) == 1:
		key = keys[0]
	case e[s.Default] != nil:
		key = s.Default
	}
	open, ok := e[key]
	if !ok {
		return nil, missingKey(key, keys)
	}
	a, err := open()
	if err != nil && key != "" {
		err = fmt.Errorf("%q %w", key, err)
	}
	return a, err
}

func missingKey(key string, keys []string) error {
	switch {
	case len(keys) == 0:
		return errors.New("holds no array of numbers")
	case len(keys) == 1 && keys[0] == "":
		return fmt.Errorf("holds one array, which has no key; leave out :%s", key)
	case key == "":
		return fmt.Errorf("holds several arrays; choose one as FILE:KEY from %s", lists.Quote(keys))
	}
	return fmt.Errorf("has no key %q; it has %s", key, lists.Quote(keys))
}

// damaged words the error of a decoder, which may be nil, to follow the name of the file.
func damaged(err error) error {
	if err == nil || errors.Is(err, array.ErrNoRoom) || errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("is damaged: %w", err)
}

// rest returns data from offset on.
func rest(data *io.SectionReader, offset int64) *io.SectionReader {
	return io.NewSectionReader(data, offset, max(data.Size()-offset, 0))
}

// from notes in an array, unless there is an error, the format that it came from.
func from(format string) func(*array.Array, error) (*array.Array, error) {
	return func(a *array.Array, err error) (*array.Array, error) {
		if err == nil {
			a.Origin = fmt.Sprint(format, ", ", a.Element)
		}
		return a, err
	}
}
