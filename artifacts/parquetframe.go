package artifacts

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/file"
)

// A parquetFrame reads a Parquet file with its nulls, which a Dataset refuses.
type parquetFrame struct{ *Dataset }

func openParquetFrame(path string) (*Frame, error) {
	d, err := Open(path)
	if err != nil {
		return nil, err
	}
	var columns []FrameColumn
	schema := d.parquet.MetaData().Schema
	for i := range schema.Root().NumFields() {
		name := schema.Root().Field(i).Name()
		c := FrameColumn{leaf: d.leaves[name], Unreadable: d.Unreadable[name], StatesGrid: d.StatesGrid(name)}
		c.Name = name
		if c.Unreadable == "" {
			if err := d.checkEncoding(c.leaf); err != nil {
				c.Unreadable = err.Error()
			}
		}
		columns = append(columns, c)
	}
	return newFrame("Parquet", parquetFrame{d}, columns, d.pandasDescription()), nil
}

// checkEncoding returns an error if the first row group stores a column in a way that cannot be read.
func (d *Dataset) checkEncoding(l leaf) (err error) {
	defer recoverDamage(&err)
	if l.Type == "" {
		return errors.New("has no values")
	}
	if d.Version == 0 && len(d.groupStarts) > 1 {
		_, err = d.openCursor(l, 0)
	}
	return err
}

func (f parquetFrame) cells(columns []leaf, visit func([]string) error) error {
	const blockRows = 256
	s, row := f.newScanner(nil), make([]string, len(columns))
	blocks := make([][blockRows]string, len(columns))
	for group := range len(f.groupStarts) - 1 {
		s.enter(group)
		for start, end := f.groupStarts[group], f.groupStarts[group+1]; start < end; start += blockRows {
			n := min(blockRows, end-start)
			for i, l := range columns {
				if err := s.decode(l.Name, func(c *cursor) error { return c.readCells(blocks[i][:n]) }); err != nil {
					return err
				}
			}
			for at := range n {
				for i := range row {
					row[i] = blocks[i][at]
				}
				if err := visit(row); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// readCells fills dst with the next single values as text.
func (c *cursor) readCells(dst []string) error {
	switch c.Type {
	case Int64:
		integerCell := func(n int64) string { return strconv.FormatInt(n, 10) }
		if c.isUnsigned() {
			integerCell = func(n int64) string { return strconv.FormatUint(uint64(n), 10) }
		}
		return fillCells(c, dst, decodeNumbers[int64], integerCell)
	case Text:
		decodeTexts := func(c *cursor, texts []parquet.ByteArray) (int, error) {
			return decode(c, c.reader.(*file.ByteArrayColumnChunkReader), texts)
		}
		textCell := func(text parquet.ByteArray) string { return string(text) }
		for i := range dst { // one at a time, as a value points into its page
			if err := fillCells(c, dst[i:i+1], decodeTexts, textCell); err != nil {
				return err
			}
		}
		return nil
	}
	return fillCells(c, dst, decodeNumbers[float64], floatCell)
}

func fillCells[T any](c *cursor, dst []string, decode func(*cursor, []T) (int, error), format func(T) string) error {
	values := make([]T, len(dst))
	n, err := decode(c, values)
	if err == nil && n < len(dst) {
		err = damaged("it ends before the other columns")
	}
	for i := range n {
		dst[i] = ""
		if !c.isNull(i) {
			dst[i], values = format(values[0]), values[1:]
		}
	}
	return err
}

// isNull reports whether the level at i, of those just decoded, has no value.
func (c *cursor) isNull(i int) bool {
	return c.definitions[i] < c.reader.Descriptor().MaxDefinitionLevel()
}

func (f parquetFrame) arrays(l leaf, visit func([]float64) error) error {
	if f.Version > 0 { // which has no nulls, and a faster way
		return f.Scan([]string{l.Name}, nil, func(b *Batch) (err error) {
			for row := 0; row < b.Len() && err == nil; row++ {
				err = visit(b.Sample(0, row))
			}
			return err
		})
	}
	s, null := f.newScanner(nil), slices.Repeat([]float64{math.NaN()}, l.Size())
	for group := range len(f.groupStarts) - 1 {
		s.enter(group)
		if f.groupStarts[group] == f.groupStarts[group+1] {
			continue
		}
		err := s.decode(l.Name, func(c *cursor) error {
			return c.listRows(func(values []float64, levels []int16) error {
				if values == nil {
					return visit(null)
				}
				if !slices.Equal(levels, c.rowLevels) {
					return c.raggedError(0)
				}
				return visit(values)
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// listRows visits each row of lists with its repetition levels. A null number is NaN, and a null row has nil values.
func (c *cursor) listRows(visit func(values []float64, levels []int16) error) error {
	var values []float64
	var levels []int16
	hasValue, block := false, make([]float64, 4096)
	endRow := func() (err error) {
		if hasValue || len(values) > 1 {
			err = visit(values, levels)
		} else {
			err = visit(nil, nil)
		}
		values, levels, hasValue = values[:0], levels[:0], false
		c.row++
		c.rowsLeft--
		return err
	}
	for n := len(block); n == len(block); {
		var err error
		if n, err = decodeNumbers(c, block); err != nil {
			return err
		}
		stored := block
		for i, level := range c.repetitions[:n] {
			if level == 0 && len(levels) > 0 {
				if err := endRow(); err != nil {
					return err
				}
			}
			value := math.NaN()
			if !c.isNull(i) {
				value, stored, hasValue = stored[0], stored[1:], true
			}
			values, levels = append(values, value), append(levels, level)
		}
		if len(levels) > MaxSampleValues {
			return fmt.Errorf("has more than %d values in a row, which is the limit", MaxSampleValues)
		}
	}
	if len(levels) == 0 || c.rowsLeft != 1 {
		return damaged("it does not have the rows of the other columns")
	}
	return endRow()
}

// twosComplement reads the big-endian integer in which Parquet stores the digits of a decimal.
func twosComplement(digits []byte) *big.Int {
	n := new(big.Int).SetBytes(digits)
	if len(digits) > 0 && digits[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
	}
	return n
}

// decodeDecimals is decodeNumbers for a column of decimals.
func decodeDecimals[T int64 | float64](c *cursor, dst []T, scale int32) (int, error) {
	fromInteger := func(v int64) T { return T(decimalValue(big.NewInt(v), scale)) }
	fromBytes := func(v []byte) T { return T(decimalValue(twosComplement(v), scale)) }
	switch reader := c.reader.(type) {
	case *file.Int32ColumnChunkReader:
		return decodeAs(c, reader, dst, func(v int32) T { return fromInteger(int64(v)) })
	case *file.Int64ColumnChunkReader:
		return decodeAs(c, reader, dst, fromInteger)
	case *file.FixedLenByteArrayColumnChunkReader:
		return decodeEach(c, reader, dst, func(v parquet.FixedLenByteArray) T { return fromBytes(v) })
	}
	reader := c.reader.(*file.ByteArrayColumnChunkReader)
	return decodeEach(c, reader, dst, func(v parquet.ByteArray) T { return fromBytes(v) })
}

// decodeEach is decodeAs for values that point into their page, which Arrow reuses when it turns to the next.
func decodeEach[Stored, T any](c *cursor, reader batchReader[Stored], dst []T, widen func(Stored) T) (int, error) {
	var definitions, repetitions []int16
	for filled := 0; len(definitions) < len(dst); {
		n, err := decodeAs(c, reader, dst[filled:filled+1], widen)
		if err != nil {
			return 0, err
		}
		if n == 0 {
			break
		}
		if !c.isNull(0) {
			filled++
		}
		definitions, repetitions = append(definitions, c.definitions[0]), append(repetitions, c.repetitions[0])
	}
	c.definitions, c.repetitions = definitions, repetitions
	return len(definitions), nil
}
