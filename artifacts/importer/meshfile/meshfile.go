// Package meshfile reads meshes and their fields from other programs' files, and writes them as VTU. A format is known
// by its content, not by its extension.
package meshfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

// The limits of one file, beside those of package mesh.
const (
	maxBytes    = 16 << 30
	maxValues   = 1 << 30 // in all its arrays
	maxFields   = 1024
	maxChannels = 4096
)

var (
	errCutOff        = errors.New("it is cut off")
	errUnknownFormat = errors.New("it is no VTU, VTP, legacy VTK, Gmsh or frd file, and no whole STL file")
)

// Content is what a file holds. The mesh is valid, and is in 2D if all its points have z = 0. The fields' names differ:
// one on the cells that has the name of one on the points ends in "_cells".
type Content struct {
	Format string
	Mesh   *mesh.Mesh
	Fields []mesh.Field
	// Notes says what was left out.
	Notes []string
	// Histories holds each field at all its steps, by name, if [ReadRun] was asked for them.
	Histories map[string]quantity.History

	// time holds the one that a VTK file may state.
	time []float64
	// inTime has the steps kept in past, which goes with Fields, and kept counts their values.
	inTime bool
	past   []past
	kept   int
	// isCounted says that the times are whole numbers in the names of files, and so may only count the steps.
	isCounted bool
}

const lastStepNote = "it has several steps, of which each field takes its last"

// Read reads a file. An error starts with the path.
func Read(path string) (*Content, error) { return ReadRun(path, []string{path}, false) }

func read(path string, inTime bool) (*Content, error) {
	data, err := readBytes(path)
	if err != nil {
		return nil, err
	}
	return decodeSteps(data, inTime)
}

// readBytes leaves the path out of its errors.
func readBytes(path string) (data []byte, err error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		err = errors.New("it is a folder, a pipe or a device, not a file")
	case info.Size() > maxBytes:
		err = fmt.Errorf("it has %d bytes, and the limit is %d", info.Size(), int64(maxBytes))
	default:
		data, err = os.ReadFile(path)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return data, err
}

// Decode reads the bytes of a file.
func Decode(data []byte) (*Content, error) { return decodeSteps(data, false) }

func decodeSteps(data []byte, inTime bool) (*Content, error) {
	if len(data) == 0 {
		return nil, errors.New("it is empty")
	}
	data = withoutBOM(data)
	format, decode := recognise(data[:min(len(data), startBytes)], len(data))
	if decode == nil {
		return nil, errUnknownFormat
	}
	content := &Content{Format: format, Mesh: &mesh.Mesh{Dim: 3}, inTime: inTime}
	err := decode(content, data)
	if errors.Is(err, errCutOff) && !bytes.Contains(data, []byte("\n")) && bytes.Count(data, []byte("\r")) > 1 {
		return nil, errors.New("its lines end in CR alone; save it with LF or CRLF")
	}
	if err != nil {
		return nil, err
	}
	if err := content.Mesh.CheckIndices(); err != nil {
		return nil, err
	}
	if content.Mesh.IsFlat() {
		content.Mesh = content.Mesh.WithDim(2)
	}
	if err := content.Mesh.Validate(); err != nil {
		return nil, err
	}
	if err := content.separateNames(); err != nil {
		return nil, err
	}
	for i := len(content.past); inTime && i < len(content.Fields); i++ { // of a format that has one step
		content.past = append(content.past, past{[]float64{0}, content.Fields[i].Values})
	}
	return content, content.finishHistories()
}

// withoutBOM decodes text that has a byte order mark. Any other file is spared the copy.
func withoutBOM(data []byte) []byte {
	if len(data) > 0 && data[0] >= 0xef {
		data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // bad text becomes U+FFFD
	}
	return data
}

// startBytes are enough to recognise a format.
const startBytes = 4096

// Recognises reports whether a file starts as one of this package's formats.
func Recognises(file *io.SectionReader) bool {
	start := make([]byte, startBytes)
	n, _ := file.ReadAt(start, 0) // a file may be shorter
	_, decode := recognise(withoutBOM(start[:n]), int(file.Size()))
	return decode != nil
}

func recognise(first []byte, size int) (format string, decode func(*Content, []byte) error) {
	start := bytes.ToLower(bytes.TrimSpace(first))
	starts := func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) }
	switch {
	case starts("<") && bytes.Contains(start, []byte("<vtkfile")):
		return "VTK XML", readXML
	case starts("# vtk datafile"):
		return "legacy VTK", readLegacy
	case starts("$") && bytes.Contains(start, []byte("$meshformat")):
		return "Gmsh", readGmsh
	case isBinarySTL(first, size): // whose header is free, and often starts with "solid"
		return "STL", readBinarySTL
	case starts("solid") && (bytes.Contains(start, []byte("facet")) || bytes.IndexByte(start, 0) >= 0):
		return "STL", readTextSTL
	case bytes.HasPrefix(first, []byte("    1C")), bytes.HasPrefix(first, []byte("    2C")):
		return "CalculiX frd", readFRD
	}
	return "", nil
}

func (c *Content) separateNames() error {
	onPoints, taken := map[string]bool{}, map[string]bool{}
	for _, f := range c.Fields {
		onPoints[f.Name] = onPoints[f.Name] || !f.OnCells
	}
	for i := range c.Fields {
		f := &c.Fields[i]
		if f.OnCells && onPoints[f.Name] {
			f.Name += "_cells"
		}
		if taken[f.Name] {
			return fmt.Errorf("it has two arrays named %q", f.Name)
		}
		taken[f.Name] = true
	}
	return nil
}

// Field returns the field of that name, or nil.
func (c *Content) Field(name string) *mesh.Field {
	if i := slices.IndexFunc(c.Fields, func(f mesh.Field) bool { return f.Name == name }); i >= 0 {
		return &c.Fields[i]
	}
	return nil
}

func (c *Content) note(format string, arguments ...any) {
	if note := fmt.Sprintf(format, arguments...); len(c.Notes) < maxFields && !slices.Contains(c.Notes, note) {
		c.Notes = append(c.Notes, note)
	}
}

// checkRoom refuses one more field, of count·channels values, if the fields would then be past the limits.
func checkRoom(fields []mesh.Field, name string, count, channels int) error {
	values := count * channels
	for _, f := range fields {
		values += len(f.Values)
	}
	switch {
	case channels < 1 || channels > maxChannels:
		return fmt.Errorf("array %q has %d components, and must have 1 to %d", name, channels, maxChannels)
	case len(fields) >= maxFields:
		return fmt.Errorf("it has more than %d arrays, which is the limit", maxFields)
	case values > maxValues:
		return fmt.Errorf("its arrays have more than %d values, which is the limit", maxValues)
	}
	return nil
}
