package artifacts

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/schema"

	"fnmflow/internal/lists"
)

// A cursor decodes one column of one row group, in any encoding that Arrow knows, and refuses nulls and ragged rows.
// Its errors are worded to follow the column's name.
//
// Parquet stores two levels with each value. The definition level is below its maximum at a null or an empty list. The
// repetition level is 0 at the start of a row, and otherwise the depth of the list that gains an element.
type cursor struct {
	leaf
	reader      file.ColumnChunkReader
	row         int // the next, counted in the file
	rowsLeft    int
	rowLevels   []int16 // the repetition levels that every row must have
	definitions []int16
	repetitions []int16
}

func (d *Dataset) openCursor(l leaf, group int) (*cursor, error) {
	rowGroup := d.parquet.RowGroup(group)
	chunk, err := rowGroup.MetaData().ColumnChunk(l.index)
	if err != nil {
		return nil, damaged(err)
	}
	isSplit := func(e parquet.Encoding) bool { return e.String() == "BYTE_STREAM_SPLIT" }
	if slices.ContainsFunc(chunk.Encodings(), isSplit) {
		return nil, errors.New("has the BYTE_STREAM_SPLIT encoding, which cannot be read; " +
			"save it without use_byte_stream_split")
	}
	if _, err := compress.GetCodec(chunk.Compression()); err != nil {
		return nil, fmt.Errorf("is compressed with %s, which cannot be read; save it with snappy or zstd",
			chunk.Compression())
	}
	pages, err := rowGroup.GetColumnPageReader(l.index)
	if err != nil {
		return nil, damaged(err)
	}
	descriptor := d.parquet.MetaData().Schema.Column(l.index)
	reader := file.NewColumnReader(descriptor, nonEmptyPages{pages}, memory.DefaultAllocator, d.parquet.BufferPool())
	return &cursor{
		leaf:      l,
		reader:    reader,
		row:       d.groupStarts[group],
		rowsLeft:  int(rowGroup.NumRows()),
		rowLevels: levelsOf(l.nesting),
	}, nil
}

// nonEmptyPages skips data pages without values, which pyarrow can write and Arrow v15 takes for the column's end.
type nonEmptyPages struct{ file.PageReader }

func (p nonEmptyPages) Next() bool {
	for p.PageReader.Next() {
		if page, isData := p.Page().(file.DataPage); !isData || page.NumValues() > 0 {
			return true
		}
	}
	return false
}

// levelsOf returns the repetition levels of one row of nested lists.
func levelsOf(nesting []int) []int16 {
	levels := []int16{0}
	for depth := len(nesting); depth > 0; depth-- {
		levels[0] = int16(depth)
		levels = slices.Repeat(levels, nesting[depth-1])
	}
	levels[0] = 0
	return levels
}

func (c *cursor) nullError(row int) error {
	return fmt.Errorf("has a null or an empty list in row %d (pandas saves NaN as null); drop or fill that row",
		c.row+row)
}

func (c *cursor) raggedError(row int) error {
	return fmt.Errorf("is ragged: row %d does not have the shape %v of the first row", c.row+row, c.nesting)
}

// advance checks the levels of the n values just decoded, of the wanted number, and moves past their rows.
func (c *cursor) advance(n, wanted int) error {
	size, descriptor := len(c.rowLevels), c.reader.Descriptor()
	isList, defined := len(c.nesting) > 0, descriptor.MaxDefinitionLevel()
	for row := 0; row*size < n; row++ {
		from, to := row*size, min((row+1)*size, n)
		switch {
		case isList && c.repetitions[from] != 0:
			return c.raggedError(row - 1)
		case defined > 0 && c.definitions[from] < defined:
			return c.nullError(row)
		case isList && !slices.Equal(c.repetitions[from:to], c.rowLevels):
			return c.raggedError(row)
		case defined > 0 && slices.Min(c.definitions[from:to]) < defined:
			return c.nullError(row)
		}
	}
	if n < wanted {
		return damaged(fmt.Sprintf("it ends at row %d, before the other columns", c.row+n/size))
	}
	c.row += n / size
	c.rowsLeft -= n / size
	if c.rowsLeft == 0 && c.reader.HasNext() {
		return c.raggedError(-1)
	}
	return nil
}

// readNumbers fills dst with whole rows.
func readNumbers[T int64 | float64](c *cursor, dst []T) error {
	n, err := decodeNumbers(c, dst)
	if err != nil {
		return err
	}
	if c.isUnsigned() && n > 0 && slices.Min(dst[:n]) < 0 {
		return errors.New("holds an integer of 2⁶³ or more, which is too large; save it as int64")
	}
	return c.advance(n, len(dst))
}

// readTexts fills dst with the next rows.
func (c *cursor) readTexts(dst []string) error {
	// One value at a time, as a value points into its page, which Arrow reuses when it turns to the next.
	for i := range dst {
		var text [1]parquet.ByteArray
		n, err := decode(c, c.reader.(*file.ByteArrayColumnChunkReader), text[:])
		if err != nil {
			return err
		}
		dst[i] = statusOK
		if string(text[0]) != statusOK { // most texts are this one, which then needs no copy
			dst[i] = string(text[0])
		}
		if err := c.advance(n, 1); err != nil {
			return err
		}
	}
	return nil
}

func (c *cursor) isUnsigned() bool {
	integer, ok := c.reader.Descriptor().LogicalType().(*schema.IntLogicalType)
	return ok && !integer.IsSigned()
}

// decodeNumbers decodes up to len(dst) values and their levels, and returns the number of levels.
func decodeNumbers[T int64 | float64](c *cursor, dst []T) (int, error) {
	if decimal, ok := c.reader.Descriptor().LogicalType().(*schema.DecimalLogicalType); ok {
		return decodeDecimals(c, dst, decimal.Scale())
	}
	unsigned := c.isUnsigned()
	switch reader := c.reader.(type) {
	case *file.Float32ColumnChunkReader:
		return decodeAs(c, reader, dst, func(v float32) T { return T(v) })
	case *file.Float64ColumnChunkReader:
		return decodeAs(c, reader, dst, func(v float64) T { return T(v) })
	case *file.Int32ColumnChunkReader:
		if unsigned {
			return decodeAs(c, reader, dst, func(v int32) T { return T(uint32(v)) })
		}
		return decodeAs(c, reader, dst, func(v int32) T { return T(v) })
	case *file.Int64ColumnChunkReader:
		if unsigned {
			return decodeAs(c, reader, dst, func(v int64) T { return T(uint64(v)) })
		}
		return decodeAs(c, reader, dst, func(v int64) T { return T(v) })
	default:
		return decodeAs(c, reader.(*file.BooleanColumnChunkReader), dst, func(v bool) T {
			if v {
				return 1
			}
			return 0
		})
	}
}

type batchReader[T any] interface {
	ReadBatch(size int64, values []T, definitions, repetitions []int16) (levels int64, read int, err error)
}

func decodeAs[Stored, T any](c *cursor, reader batchReader[Stored], dst []T, widen func(Stored) T) (int, error) {
	stored := make([]Stored, len(dst))
	n, err := decode(c, reader, stored)
	for i, v := range stored {
		dst[i] = widen(v)
	}
	return n, err
}

func decode[T any](c *cursor, reader batchReader[T], dst []T) (int, error) {
	c.definitions, c.repetitions = lists.Resized(c.definitions, len(dst)), lists.Resized(c.repetitions, len(dst))
	levels, _, err := reader.ReadBatch(int64(len(dst)), dst, c.definitions, c.repetitions)
	// ReadBatch stops at a bad page as it does at the end, and leaves the cause in Err.
	if err := errors.Join(err, c.reader.Err()); err != nil {
		return 0, damaged(err)
	}
	return int(levels), nil
}
