package artifacts

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"fnmflow/internal/durable"
	"fnmflow/quantity"
)

// A Model is the content of a model file: all that a prediction needs.
type Model struct {
	// Kind names the architecture, and so says how to read Spec and Arrays.
	Kind        string                `json:"kind"`
	Inputs      []quantity.Quantity   `json:"inputs"`
	Outputs     []quantity.Quantity   `json:"outputs"`
	Priors      []quantity.Prior      `json:"priors,omitempty"`
	Observables []quantity.Observable `json:"observables,omitempty"`
	// Drawn describes the columns that the Priors draw, and their fields, as the training data has them.
	Drawn []quantity.Quantity `json:"drawn,omitempty"`
	quantity.Physics
	Provenance Provenance `json:"provenance"`
	// Spec belongs to the package that implements Kind. It is stored in compact form.
	Spec   json.RawMessage `json:"spec,omitempty"`
	Arrays []Array         `json:"arrays"`
	// TrainingRows holds the SampleHash of each row that the model saw.
	TrainingRows []uint64 `json:"-"`
}

// An Array is a named block of numbers in C order. It has Float32 or Float64 values, not both.
type Array struct {
	Name string `json:"name"`
	// Shape multiplies to the number of values.
	Shape   []int     `json:"shape"`
	Float32 []float32 `json:"-"`
	Float64 []float64 `json:"-"`
}

// Type returns Float32 or Float64.
func (a Array) Type() Type {
	if a.Float64 != nil {
		return Float64
	}
	return Float32
}

// Len returns the number of values.
func (a Array) Len() int { return len(a.Float32) + len(a.Float64) }

// Array returns the named array, or an error that lists the arrays there are.
func (m *Model) Array(name string) (Array, error) {
	names := make([]string, len(m.Arrays))
	for i, a := range m.Arrays {
		if a.Name == name {
			return a, nil
		}
		names[i] = a.Name
	}
	return Array{}, fmt.Errorf("the model has no array %q; it has %s", name, strings.Join(names, ", "))
}

// The two columns that follow the arrays.
const (
	trainingRowsColumn = "training_rows"
	checksumColumn     = "checksum"
)

type modelMetadata struct {
	Version int `json:"version"`
	*Model
}

func (m *Model) validate() error {
	for _, q := range slices.Concat(m.Inputs, m.Outputs, m.Drawn) {
		if err := checkSize(q); err != nil {
			return fmt.Errorf("quantity %q %w", q.Name, err)
		}
		if err := m.ValidateOn(q); err != nil {
			return err
		}
	}
	taken := map[string]bool{trainingRowsColumn: true, checksumColumn: true}
	for _, a := range m.Arrays {
		switch {
		case taken[a.Name]:
			return fmt.Errorf("the array name %q is used twice or reserved", a.Name)
		case a.Float32 != nil && a.Float64 != nil:
			return fmt.Errorf("array %q has both float32 and float64 values", a.Name)
		case a.Len() != quantity.Quantity{Components: a.Shape}.Size():
			return fmt.Errorf("array %q has %d values, which do not fit its shape %v", a.Name, a.Len(), a.Shape)
		case a.Len() > math.MaxInt32:
			return fmt.Errorf("array %q has %d values, and the limit is %d", a.Name, a.Len(), math.MaxInt32)
		}
		taken[a.Name] = true
	}
	return nil
}

// WriteModel writes m to path, atomically.
func WriteModel(path string, m *Model) error {
	version := versionFor(slices.Concat(m.Inputs, m.Outputs, m.Drawn), m.Priors)
	content, err := encodeModel(modelMetadata{Version: version, Model: m})
	if err != nil {
		return inFile(path, err)
	}
	return durable.WriteFile(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// encodeModel returns a sealed IPC file of one row, with a list column for each array.
func encodeModel(m modelMetadata) ([]byte, error) {
	if err := m.validate(); err != nil {
		return nil, err
	}
	description, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	var fields []arrow.Field
	var columns []arrow.Array
	size := 2*len(description) + 4096 // the schema is stored twice
	add := func(name string, column arrow.Array, dataBytes int) {
		fields, columns = append(fields, arrow.Field{Name: name, Type: column.DataType()}), append(columns, column)
		size += dataBytes + 2*len(name) + 512
	}
	for _, a := range m.Arrays {
		data := bytesOf(a.Float32)
		if a.Type() == Float64 {
			data = bytesOf(a.Float64)
		}
		add(a.Name, singleList(arrowTypes[a.Type()], a.Len(), data), len(data))
	}
	hashes := bytesOf(m.TrainingRows)
	add(trainingRowsColumn, singleList(arrow.PrimitiveTypes.Uint64, len(m.TrainingRows), hashes), len(hashes))
	checksum := array.NewStringBuilder(memory.DefaultAllocator)
	checksum.Append(blankSeal)
	add(checksumColumn, checksum.NewArray(), len(blankSeal))

	metadata := arrow.NewMetadata([]string{metadataKey}, []string{string(description)})
	schema := arrow.NewSchema(fields, &metadata)
	content := &appendOnlyFile{bytes.NewBuffer(make([]byte, 0, size))}
	writer, err := ipc.NewFileWriter(content, ipc.WithSchema(schema))
	if err != nil {
		return nil, err
	}
	if err := errors.Join(writer.Write(array.NewRecord(schema, columns, 1)), writer.Close()); err != nil {
		return nil, err
	}
	seal(content.Bytes())
	return content.Bytes(), nil
}

// singleList returns a column whose one row is a list of n values that lie in data, which is not copied.
func singleList(element arrow.DataType, n int, data []byte) arrow.Array {
	values := array.NewData(element, n, []*memory.Buffer{nil, memory.NewBufferBytes(data)}, nil, 0, 0)
	offsets := memory.NewBufferBytes(arrow.Int32Traits.CastToBytes([]int32{0, int32(n)}))
	list := array.NewData(arrow.ListOf(element), 1, []*memory.Buffer{nil, offsets}, []arrow.ArrayData{values}, 0, 0)
	return array.NewListData(list)
}

// An appendOnlyFile is a buffer for ipc.FileWriter, which seeks only to learn its position.
type appendOnlyFile struct{ *bytes.Buffer }

func (f *appendOnlyFile) Seek(int64, int) (int64, error) { return int64(f.Len()), nil }

// ErrForeignArrow is the error of ReadModel for a whole Arrow file that is no model.
var ErrForeignArrow = errors.New(
	"is an Arrow file without a model's checksum: fnmflow did not write it, or it is damaged")

// ReadModel reads a model file, after checking the hash of all its bytes. The caller owns the arrays.
func ReadModel(path string) (*Model, error) {
	if err := expectFormat(path, ModelFormat); err != nil {
		return nil, err
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, inFile(path, err)
	}
	m, err := decodeModel(content)
	return m, inFile(path, err)
}

func decodeModel(content []byte) (_ *Model, err error) {
	defer recoverDamage(&err)
	if len(content) <= len(arrowMagic) || !bytes.HasSuffix(content, []byte(arrowMagic)) {
		return nil, errCutOff
	}
	checksum, err := unseal(content)
	if err != nil {
		return nil, err
	}
	if checksum == "" {
		return nil, ErrForeignArrow
	}
	reader, err := ipc.NewFileReader(bytes.NewReader(content))
	if err != nil {
		return nil, damaged(err)
	}
	m := &Model{}
	description, _ := reader.Schema().Metadata().GetValue(metadataKey)
	if err := decodeMetadata(description, &modelMetadata{Model: m}); err != nil {
		return nil, err
	}
	record, err := reader.RecordAt(0)
	if err != nil {
		return nil, damaged(err)
	}
	listValues := func(column int) arrow.Array { return record.Column(column).(*array.List).ListValues() }
	for i := range m.Arrays {
		switch values := listValues(i).(type) {
		case *array.Float32:
			m.Arrays[i].Float32 = values.Float32Values()
		case *array.Float64:
			m.Arrays[i].Float64 = values.Float64Values()
		}
	}
	m.TrainingRows = listValues(len(m.Arrays)).(*array.Uint64).Uint64Values()
	if err := m.validate(); err != nil {
		return nil, err
	}
	return m, nil
}
