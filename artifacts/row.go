package artifacts

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// A Row is one sample to write. Values, Integers and Texts have an entry for each float, Int64 and Text column, in the
// order of the header.
type Row struct {
	ID int64
	// Failure is why the sample failed, and empty if it did not.
	Failure string
	// Values holds flat samples. An entry that is nil, or missing at the end, is stored as NaN, which only a failed
	// row or an Optional column may hold.
	Values   [][]float64
	Integers []int64
	Texts    []string
}

// encode appends a row to the chunks.
func (w *Writer) encode(row Row) error {
	status := statusOK
	if row.Failure != "" {
		status = row.Failure
	}
	w.chunks[0] = binary.LittleEndian.AppendUint64(w.chunks[0], uint64(row.ID))
	w.chunks[1] = appendText(w.chunks[1], status)
	for i := 2; i < len(w.chunks); i++ {
		switch c := w.encoder.columns[i]; c.Type {
		case Int64:
			w.chunks[i] = binary.LittleEndian.AppendUint64(w.chunks[i], uint64(row.Integers[0]))
			row.Integers = row.Integers[1:]
		case Text:
			w.chunks[i] = appendText(w.chunks[i], row.Texts[0])
			row.Texts = row.Texts[1:]
		case Float32, Float64:
			var values []float64
			if len(row.Values) > 0 {
				values, row.Values = row.Values[0], row.Values[1:]
			}
			if err := w.encodeFloats(i, values, status == statusOK && !c.Optional); err != nil {
				return fmt.Errorf("column %q of the row with id %d %w", c.Name, row.ID, err)
			}
		}
	}
	if len(row.Values)+len(row.Integers)+len(row.Texts) > 0 {
		panic("artifacts: a row has more entries than the header has columns")
	}
	w.rows++
	return nil
}

func (w *Writer) encodeFloats(column int, values []float64, mustBeFinite bool) error {
	c := w.encoder.columns[column]
	if values == nil {
		values = slices.Repeat([]float64{math.NaN()}, c.Size())
	}
	if len(values) != c.Size() {
		return fmt.Errorf("has %d values, but its shape %v needs %d", len(values), c.Shape(), c.Size())
	}
	stored := bytesOf(values)
	if c.Type == Float32 {
		w.narrowed = lists.Resized(w.narrowed, len(values))
		convert(w.narrowed, values)
		stored = bytesOf(w.narrowed)
	}
	if mustBeFinite && !allFinite(stored, c.Type) {
		at := slices.IndexFunc(values, func(v float64) bool {
			return !quantity.IsFinite(v) || c.Type == Float32 && !quantity.IsFinite(float32(v))
		})
		return fmt.Errorf("has %v at position %d, which is not a finite %s", values[at], at, c.Type)
	}
	w.chunks[column] = append(w.chunks[column], stored...)
	return nil
}

func appendText(chunk []byte, text string) []byte {
	// Arrow readers refuse invalid UTF-8, which a solver's message may contain.
	text = strings.ToValidUTF8(text, "\uFFFD")
	return append(binary.LittleEndian.AppendUint32(chunk, uint32(len(text))), text...)
}

// cutText undoes appendText for the first text of a chunk.
func cutText(chunk []byte) (text, rest []byte) {
	end := 4 + binary.LittleEndian.Uint32(chunk)
	return chunk[4:end], chunk[end:]
}

// firstRows returns the start of a chunk of column c.
func firstRows(chunk []byte, c Column, rows int) []byte {
	if c.Type != Text {
		return chunk[:rows*c.rowBytes()]
	}
	rest := chunk
	for range rows {
		_, rest = cutText(rest)
	}
	return chunk[:len(chunk)-len(rest)]
}
