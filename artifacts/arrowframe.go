package artifacts

import (
	"cmp"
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

// An arrowFrame is the path of an Arrow IPC file (Feather 2) or stream. It holds nothing open.
type arrowFrame struct{ path string }

// openArrowFrame describes the columns from the first record, as those of a plain Parquet file are described.
func openArrowFrame(path string) (*Frame, error) {
	var frame *Frame
	file := arrowFrame{path}
	err := file.records(func(record arrow.Record) error {
		var columns []FrameColumn
		for i, field := range record.Schema().Fields() {
			l, err := arrowLeaf(field, record.Column(i))
			l.index = i
			c := FrameColumn{leaf: l}
			if err != nil {
				c.Unreadable = err.Error()
			}
			_, c.StatesGrid = statedQuantity(field.Name, l.nesting, field.Metadata.ToMap())
			columns = append(columns, c)
		}
		description, _ := record.Schema().Metadata().GetValue(pandasKey)
		frame = newFrame("Arrow", file, columns, description)
		return errEnough
	})
	if frame == nil {
		return nil, inFile(path, cmp.Or(err, errors.New("has no rows")))
	}
	return frame, nil
}

func (arrowFrame) Close() {}

func (f arrowFrame) cells(columns []leaf, visit func([]string) error) error {
	cells := make([]string, len(columns))
	return inFile(f.path, f.records(func(record arrow.Record) error {
		for row := range int(record.NumRows()) {
			for i, l := range columns {
				cells[i] = arrowCell(record.Column(l.index), row)
			}
			if err := visit(cells); err != nil {
				return err
			}
		}
		return nil
	}))
}

func (f arrowFrame) arrays(l leaf, visit func([]float64) error) error {
	var values []float64
	rows := 0
	return inFile(f.path, f.records(func(record arrow.Record) (err error) {
		for row := range int(record.NumRows()) {
			values, err = appendArrow(values[:0], record.Column(l.index), row, row+1, l.nesting)
			if err != nil {
				return fmt.Errorf("column %q is ragged: row %d %w", l.Name, rows, err)
			}
			if err := visit(values); err != nil {
				return err
			}
			rows++
		}
		return nil
	}))
}

// records visits each record that has rows.
func (f arrowFrame) records(visit func(arrow.Record) error) (err error) {
	file, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer closeInput(file)
	defer recoverDamage(&err)
	info, err := file.Stat()
	if err != nil {
		return err
	}
	messages, err := newCheckedMessages(io.NewSectionReader(file, 0, info.Size()))
	if err != nil {
		return err
	}
	allocator := boundedAllocator{memory.DefaultAllocator}
	reader, err := ipc.NewReaderFromMessageReader(messages, ipc.WithAllocator(allocator))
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
	row := 0
	for row < values.Len()-1 && values.IsNull(row) {
		row++
	}
	for list, isList := values.(array.ListLike); isList; list, isList = values.(array.ListLike) {
		start, end := list.ValueOffsets(row)
		if list.IsNull(row) || start == end {
			return l, errors.New("starts with a null or an empty list")
		}
		if end > int64(list.ListValues().Len()) { // which would be allocated for each row
			return l, errors.New("is damaged: a list is longer than all its values")
		}
		l.nesting, values, row = append(l.nesting, int(end-start)), list.ListValues(), int(start)
	}
	if categories, ok := values.(*array.Dictionary); ok && len(l.nesting) == 0 {
		values = categories.Dictionary()
	}
	switch id := values.DataType().ID(); {
	case id == arrow.FLOAT16 || id == arrow.FLOAT32:
		l.Type = Float32
	case len(l.nesting) == 0 && (id == arrow.STRING || id == arrow.LARGE_STRING || id == arrow.STRING_VIEW):
		l.Type = Text
	case len(l.nesting) == 0 && arrow.IsInteger(id):
		l.Type = Int64
	case arrowNumbers(values) != nil:
		l.Type = Float64
	default:
		return l, fmt.Errorf("has the Arrow type %s; only numbers, booleans and text can be read", field.Type)
	}
	if err := checkShape(l.nesting); err != nil || len(l.nesting) == 0 {
		return l, err
	}
	l.Quantity, err = inferQuantity(field.Name, l.nesting, field.Metadata.ToMap())
	return l, err
}

// arrowCell returns a single value as text.
func arrowCell(values arrow.Array, i int) string {
	if values.IsNull(i) {
		return ""
	}
	if categories, ok := values.(*array.Dictionary); ok {
		return arrowCell(categories.Dictionary(), categories.GetValueIndex(i))
	}
	if number := arrowNumbers(values); number != nil && !arrow.IsInteger(values.DataType().ID()) {
		return floatCell(number(i))
	}
	return strings.Clone(values.ValueStr(i)) // to outlive the record
}

// appendArrow appends the elements from start up to end, which must be lists of the given nesting. A null is NaN.
func appendArrow(dst []float64, values arrow.Array, start, end int, nesting []int) (_ []float64, err error) {
	if len(nesting) > 0 {
		list := values.(array.ListLike)
		for i := start; i < end && err == nil; i++ {
			from, to := list.ValueOffsets(i)
			switch {
			case list.IsNull(i):
				size := quantity.Quantity{Components: nesting}.Size()
				dst = append(dst, slices.Repeat([]float64{math.NaN()}, size)...)
			case int(to-from) != nesting[0]:
				return nil, errors.New("does not have the shape of the first row")
			default:
				dst, err = appendArrow(dst, list.ListValues(), int(from), int(to), nesting[1:])
			}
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

// arrowNumbers returns nil for values that are no numbers.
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
	case *array.Float16:
		return func(i int) float64 { return float64(v.Value(i).Float32()) }
	case *array.Decimal128:
		scale := v.DataType().(arrow.DecimalType).GetScale()
		return func(i int) float64 { return decimalValue(v.Value(i).BigInt(), scale) }
	case *array.Null:
		return func(int) float64 { return math.NaN() }
	case *array.Boolean:
		return func(i int) float64 {
			if v.Value(i) {
				return 1
			}
			return 0
		}
	}
	return nil
}

func widened[T number | int8 | int16 | uint8 | uint16 | uint32 | uint64](value func(int) T) func(int) float64 {
	return func(i int) float64 { return float64(value(i)) }
}
