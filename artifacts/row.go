package artifacts

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"fnmflow/quantity"
)

// A Row is one sample to write. Integers and Texts have an entry for each Int64 and Text column, and Values for each
// other column, in the order of the header.
type Row struct {
	ID int64
	// Failure is why the sample failed, and empty if it did not.
	Failure string
	// Values holds flat samples. An entry that is nil, or missing at the end, is stored as NaN, or on a mesh as an
	// empty list. Only a failed row or an Optional column may hold those.
	Values   [][]float64
	Integers []int64
	Texts    []string
}

// encode appends a row to the chunks.
func (w *Writer) encode(row Row) error {
	status, samples := cmp.Or(row.Failure, statusOK), row.Values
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
		default:
			var values []float64
			if len(samples) > 0 {
				values, samples = samples[0], samples[1:]
			}
			if err := w.encodeSample(i, values, status == statusOK && !c.Optional); err != nil {
				return fmt.Errorf("column %q of the row with id %d %w", c.Name, row.ID, err)
			}
		}
	}
	if len(samples)+len(row.Integers)+len(row.Texts) > 0 {
		panic("artifacts: a row has more entries than the header has columns")
	}
	if status != statusOK {
		w.noteFailure(row)
	} else if err := w.checkMeshes(row); err != nil {
		return fmt.Errorf("in the row with id %d, %w", row.ID, err)
	}
	w.rows++
	return nil
}

func (w *Writer) noteFailure(row Row) {
	w.failed++
	if w.failed == 1 {
		w.firstFailure = fmt.Sprintf("id %d: %s", row.ID, validText(row.Failure))
	}
}

func (w *Writer) checkMeshes(row Row) error {
	if w.sampled == nil {
		return nil
	}
	samples := make([][]float64, len(w.sampled))
	copy(samples, row.Values)
	return quantity.CheckMeshSamples(w.sampled, samples)
}

// encodeSample appends values to a column's chunk. If they are required, they must be there and be finite.
func (w *Writer) encodeSample(column int, values []float64, required bool) error {
	c := w.encoder.columns[column]
	if values == nil {
		values = slices.Repeat([]float64{math.NaN()}, c.Size())
	}
	switch {
	case !c.IsOnMesh() && len(values) != c.Size():
		return fmt.Errorf("has %d values, but its shape %v needs %d", len(values), c.Shape(), c.Size())
	case c.IsOnMesh() && len(values) == 0 && required:
		return errors.New("has no values")
	case c.IsOnMesh():
		if err := c.checkLength(len(values)); err != nil {
			return err
		}
	}
	start := len(w.chunks[column])
	w.chunks[column] = c.Type.appendEncoded(w.chunks[column], values)
	stored := w.chunks[column][start:]
	if required && c.Type != Int32 && !allFinite(stored, c.Type) {
		at := slices.IndexFunc(values, func(v float64) bool {
			return !quantity.IsFinite(v) || c.Type == Float32 && !quantity.IsFinite(float32(v))
		})
		return fmt.Errorf("has %v at position %d, which is not a finite %s", values[at], at, c.Type)
	}
	if c.IsOnMesh() {
		list, length := &w.lists[column], len(values)
		if length > 0 && c.isGeometry() && list.isRepeat(w.Rows(), stored) {
			w.chunks[column], length = w.chunks[column][:start], repeated
		}
		list.Lengths = append(list.Lengths, length)
	}
	return nil
}

// validText replaces invalid UTF-8, which Arrow readers refuse and a solver's message may contain.
func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func appendText(chunk []byte, text string) []byte {
	text = validText(text)
	return append(binary.LittleEndian.AppendUint32(chunk, uint32(len(text))), text...)
}
