package artifacts

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// A row group, and so a Batch, holds this many bytes or this many rows, whichever comes first.
const (
	groupBytes = 4 << 20
	groupRows  = 1024
)

func rowsPerGroup(columns []Column) int {
	rowBytes := 0
	for _, c := range columns {
		rowBytes += c.rowBytes()
	}
	return min(max(groupBytes/rowBytes, 1), groupRows)
}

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

// A Writer writes a data set and holds one row group in memory. It serves one goroutine at a time.
//
//	w, err := artifacts.Create(path, header)
//	...
//	defer w.Discard()
//	for ... { err = w.Append(row) ... }
//	return w.Commit()
type Writer struct {
	path    string
	pending *pendingFile
	encoder *parquetEncoder
	// chunks holds the rows not yet written, a slice for each stored column, in Parquet's plain encoding.
	chunks          [][]byte
	rows, groupRows int
	narrowed        []float32
	// Of the rows that are written.
	written, failed int
	firstFailure    string
	// err is the first failure. It sticks, so that a data set with a row missing cannot be committed.
	err error
}

// Create starts a data set. Nothing appears at path before Commit.
func Create(path string, header Header) (*Writer, error) {
	if err := header.validate(); err != nil {
		return nil, inFile(path, err)
	}
	pending, err := createPending(path)
	if err != nil {
		return nil, inFile(path, err)
	}
	w := newWriter(path, header, pending)
	w.pending = pending
	return w, nil
}

func newWriter(path string, header Header, sink io.Writer) *Writer {
	encoder := newParquetEncoder(bufio.NewWriter(sink), header)
	w := &Writer{path: path, encoder: encoder, groupRows: rowsPerGroup(encoder.columns)}
	for _, c := range encoder.columns {
		w.chunks = append(w.chunks, make([]byte, 0, w.groupRows*c.rowBytes()))
	}
	return w
}

// Append copies one row into the data set.
func (w *Writer) Append(row Row) error {
	if w.err == nil {
		w.err = w.encode(row)
	}
	if w.err == nil && w.rows == w.groupRows {
		w.err = w.flush()
	}
	return inFile(w.path, w.err)
}

// Rows returns the number of rows so far.
func (w *Writer) Rows() int { return w.written + w.rows }

// Failures returns the number of failed rows so far, and the id and reason of the first.
func (w *Writer) Failures() (count int, first string) { return w.failuresAfter(w.rows) }

// failuresAfter is Failures for the written rows and that many of the others.
func (w *Writer) failuresAfter(rows int) (count int, first string) {
	count, first = w.failed, w.firstFailure
	ids, statuses := w.chunks[0], w.chunks[1]
	for row := range rows {
		var status []byte
		if status, statuses = cutText(statuses); string(status) == statusOK {
			continue
		}
		if count++; count == 1 {
			first = fmt.Sprintf("id %d: %s", int64(binary.LittleEndian.Uint64(ids[8*row:])), status)
		}
	}
	return count, first
}

// SetProvenance replaces that of the header, so that the inputs can be hashed while the rows are written.
func (w *Writer) SetProvenance(p Provenance) { w.encoder.metadata.Provenance = p }

// Commit finishes the file and puts it in place.
func (w *Writer) Commit() error {
	defer w.Discard()
	if err := w.finish(); err != nil {
		return inFile(w.path, err)
	}
	return inFile(w.path, w.pending.commit())
}

// Discard abandons the data set and leaves any older file at its path. It does nothing after Commit.
func (w *Writer) Discard() { w.pending.discard() }

func (w *Writer) finish() error {
	if w.err == nil && w.rows > 0 {
		w.err = w.flush()
	}
	if w.err != nil {
		return w.err
	}
	return w.encoder.writeFooter()
}

// flush writes a row group, and keeps any rows beyond it.
func (w *Writer) flush() error {
	rows := min(w.rows, w.groupRows)
	group := make([][]byte, len(w.chunks))
	for i, c := range w.encoder.columns {
		group[i] = firstRows(w.chunks[i], c, rows)
	}
	w.failed, w.firstFailure = w.failuresAfter(rows)
	err := w.encoder.writeGroup(group, rows, w.failed)
	for i, chunk := range w.chunks {
		w.chunks[i] = append(chunk[:0], chunk[len(group[i]):]...)
	}
	w.rows, w.written = w.rows-rows, w.written+rows
	return err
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
		w.narrowed = resized(w.narrowed, len(values))
		convert(w.narrowed, values)
		stored = bytesOf(w.narrowed)
	}
	if mustBeFinite && !allFinite(stored, c.Type) {
		at := slices.IndexFunc(values, func(v float64) bool { return !isFinite(v) || c.Type == Float32 && !isFinite(float32(v)) })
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

// resized returns a slice of length n with arbitrary content, in the memory of s if that is large enough.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

type number interface {
	int32 | int64 | float32 | float64
}

func convert[To, From number](dst []To, src []From) {
	dst = dst[:len(src)]
	for i, v := range src {
		dst[i] = To(v)
	}
}
