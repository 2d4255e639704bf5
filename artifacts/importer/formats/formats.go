// Package formats opens the arrays in other programs' files. A format is known by its first bytes, not by its extension.
package formats

import (
	"bytes"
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

var errTooNested = fmt.Errorf("has more than %d entries or %d levels of nesting, which is the limit", maxEntries, maxNesting)

// A Source is an array in a file.
type Source struct {
	Path string
	// Key picks one of several arrays. Its parts are joined by "/".
	Key   string
	Table table.Options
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
	start, err := io.ReadAll(io.NewSectionReader(data, 0, matHeaderBytes))
	if err != nil {
		return nil, err
	}
	starts := func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) }
	// A table may start with PAR1 or MATLAB too, so such a word does not count without what follows it in its format.
	isMATLAB := starts("MATLAB") && bytes.Contains(start, []byte("MAT-file"))
	var found entries
	switch {
	case starts(npyMagic):
		found = entries{"": func() (*array.Array, error) { return readNpy(data) }}
	case starts("PK\x03\x04"), starts("PK\x05\x06"):
		found, err = zipEntries(files, data)
	case starts("\x80"):
		found, err = oldTorchEntries(data)
	case hasHDF5Signature(data):
		return readHDF5(files, s, isMATLAB)
	case isMATLAB:
		found, err = matEntries(files, data)
	case starts("PAR1\x15"): // a page's header and the footer both start with Thrift's field 1, an integer
		return readParquet(files, s)
	case starts("ARROW1\x00"), starts("\xff\xff\xff\xff"):
		return readArrow(files, s)
	default:
		found = entries{"": func() (*array.Array, error) { return table.Read(files, data, s.Table) }}
	}
	if err != nil {
		return nil, err
	}
	return found.open(s.Key)
}

// entries holds a function that opens each array of a file, by key. The key of a lone array is "".
type entries map[string]func() (*array.Array, error)

func (e entries) open(key string) (*array.Array, error) {
	keys := slices.Sorted(maps.Keys(e))
	if key == "" && len(keys) == 1 {
		key = keys[0]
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
	if err == nil || errors.Is(err, array.ErrNoRoom) {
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
