package artifacts

import (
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

	"fnmflow/quantity"
)

// An ArrowTable is another program's Arrow IPC file (Feather 2) or stream. Its columns are understood as those of a
// plain Parquet file are.
type ArrowTable struct {
	Columns []Column
	// Unreadable says, for each column that is missing from Columns, why it is.
	Unreadable map[string]string

	path    string
	leaves  map[string]leaf
	gridded []string
}

var errEnough = errors.New("no more records are needed")

// OpenArrowTable describes a table from its first row. It holds nothing open.
func OpenArrowTable(path string) (*ArrowTable, error) {
	t := &ArrowTable{Unreadable: map[string]string{}, path: path, leaves: map[string]leaf{}}
	err := t.records(func(record arrow.Record) error {
		for i, field := range record.Schema().Fields() {
			l, err := arrowLeaf(field, record.Column(i))
			if len(record.Schema().FieldIndices(field.Name)) > 1 {
				err = errors.New("has a name that is used twice")
			}
			if err != nil {
				t.Unreadable[field.Name] = err.Error()
				continue
			}
			l.index = i
			t.leaves[field.Name] = l
			if _, ok := statedQuantity(field.Name, l.nesting, field.Metadata.ToMap()); ok {
				t.gridded = append(t.gridded, field.Name)
			}
			if !l.isBookkeeping() {
				t.Columns = append(t.Columns, l.Column)
			}
		}
		return errEnough
	})
	if err == nil {
		err = errors.New("has no rows")
	}
	if !errors.Is(err, errEnough) {
		return nil, inFile(path, err)
	}
	return t, nil
}

// Scan streams the named columns, which hold numbers, to visit one row at a time. The batch's IDs count the
// rows, and it is reused between calls.
func (t *ArrowTable) Scan(names []string, visit func(*Batch) error) error {
	batch := Batch{Rows: []int{0}, IDs: []int64{0}, Failures: []string{""}, Values: make([][]float64, len(names))}
	return inFile(t.path, t.records(func(record arrow.Record) (err error) {
		for row := range int(record.NumRows()) {
			batch.Failures[0] = ""
			if status := t.leaves[statusColumn]; status.isBookkeeping() {
				if column := record.Column(status.index); column.IsValid(row) && column.ValueStr(row) != statusOK {
					batch.Failures[0] = strings.Clone(column.ValueStr(row)) // to outlive the record
				}
			}
			for c, name := range names {
				l := t.leaves[name]
				if batch.Values[c], err = appendArrow(batch.Values[c][:0], record.Column(l.index), row, row+1, l.nesting); err != nil {
					return fmt.Errorf("column %q %w in row %d", name, err, batch.Rows[0])
				}
			}
			if err := visit(&batch); err != nil {
				return err
			}
			batch.Rows[0]++
			batch.IDs[0]++
		}
		return nil
	}))
}

// HasIDs is as for a Dataset.
func (t *ArrowTable) HasIDs() bool { return hasIDs(t.leaves) }

// StatesGrid is as for a Dataset.
func (t *ArrowTable) StatesGrid(name string) bool { return slices.Contains(t.gridded, name) }

// Key returns a column of single values as text.
func (t *ArrowTable) Key(name string) (Key, error) {
	key := Key{Name: name}
	l, ok := t.leaves[name]
	if !ok {
		return key, fmt.Errorf("%s: column %q %s", t.path, name, t.Unreadable[name])
	}
	err := t.records(func(record arrow.Record) error {
		for row := range int(record.NumRows()) {
			key.Values = append(key.Values, strings.Clone(record.Column(l.index).ValueStr(row)))
		}
		return nil
	})
	return key, inFile(t.path, err)
}

// records visits each record that has rows.
func (t *ArrowTable) records(visit func(arrow.Record) error) (err error) {
	f, err := os.Open(t.path)
	if err != nil {
		return err
	}
	defer closeInput(f)
	defer recoverDamage(&err)
	info, err := f.Stat()
	if err != nil {
		return err
	}
	reader, err := ipc.NewReaderFromMessageReader(newCheckedMessages(io.NewSectionReader(f, 0, info.Size())),
		ipc.WithAllocator(boundedAllocator{memory.DefaultAllocator}))
	for err == nil && reader.Next() {
		if record := reader.Record(); record.NumRows() > 0 {
			if err := visit(record); err != nil {
				return err
			}
		}
	}
	if err == nil {
		err = reader.Err()
	}
	switch {
	case errors.Is(err, errCutOff):
		return errCutOff
	case err != nil:
		return damaged(err)
	}
	return nil
}

func arrowLeaf(field arrow.Field, values arrow.Array) (l leaf, err error) {
	l.Quantity = quantity.Quantity{Name: field.Name}
	for row := 0; ; {
		list, ok := values.(array.ListLike)
		if !ok {
			break
		}
		start, end := list.ValueOffsets(row)
		if list.IsNull(row) || start == end {
			return l, errors.New("has a null or an empty list in row 0")
		}
		l.nesting, values, row = append(l.nesting, int(end-start)), list.ListValues(), int(start)
	}
	switch id := values.DataType().ID(); {
	case id == arrow.FLOAT32:
		l.Type = Float32
	case len(l.nesting) == 0 && (id == arrow.STRING || id == arrow.LARGE_STRING):
		l.Type = Text
	case len(l.nesting) == 0 && arrow.IsInteger(id):
		l.Type = Int64
	case id == arrow.FLOAT64 || id == arrow.BOOL || arrow.IsInteger(id):
		l.Type = Float64
	default:
		return l, fmt.Errorf("has the Arrow type %s; only float32, float64, integers and booleans can be read", field.Type)
	}
	if err := checkShape(l.nesting); err != nil || len(l.nesting) == 0 {
		return l, err
	}
	l.Quantity, err = inferQuantity(field.Name, l.nesting, field.Metadata.ToMap())
	return l, err
}

// appendArrow appends the elements from start up to end, which must be lists of the given nesting. A null number is NaN.
func appendArrow(dst []float64, values arrow.Array, start, end int, nesting []int) (_ []float64, err error) {
	if len(nesting) > 0 {
		list := values.(array.ListLike)
		for i := start; i < end && err == nil; i++ {
			from, to := list.ValueOffsets(i)
			if list.IsNull(i) || int(to-from) != nesting[0] {
				return nil, errors.New("is ragged or null: it does not have the shape of the first row")
			}
			dst, err = appendArrow(dst, list.ListValues(), int(from), int(to), nesting[1:])
		}
		return dst, err
	}
	number := arrowNumbers(values)
	dst = slices.Grow(dst, end-start)
	for i := start; i < end; i++ {
		if values.IsNull(i) {
			dst = append(dst, math.NaN())
		} else {
			dst = append(dst, number(i))
		}
	}
	return dst, nil
}

func arrowNumbers(values arrow.Array) func(i int) float64 {
	switch v := values.(type) {
	case *array.Float32:
		return widened(v.Value)
	case *array.Float64:
		return v.Value
	case *array.Int8:
		return widened(v.Value)
	case *array.Int16:
		return widened(v.Value)
	case *array.Int32:
		return widened(v.Value)
	case *array.Int64:
		return widened(v.Value)
	case *array.Uint8:
		return widened(v.Value)
	case *array.Uint16:
		return widened(v.Value)
	case *array.Uint32:
		return widened(v.Value)
	case *array.Uint64:
		return widened(v.Value)
	}
	return func(i int) float64 {
		if values.(*array.Boolean).Value(i) {
			return 1
		}
		return 0
	}
}

func widened[T number | int8 | int16 | uint8 | uint16 | uint32 | uint64](value func(int) T) func(int) float64 {
	return func(i int) float64 { return float64(value(i)) }
}
