package artifacts

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"

	"fnmflow/internal/durable"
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

// A Writer writes a data set and holds one row group in memory. It serves one goroutine at a time.
//
//	w, err := artifacts.Create(path, header)
//	...
//	defer w.Discard()
//	for ... { err = w.Append(row) ... }
//	return w.Commit()
type Writer struct {
	path    string
	pending *durable.Pending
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
	pending, err := durable.NewPending(path)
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
	return inFile(w.path, w.pending.Commit())
}

// Discard abandons the data set and leaves any older file at its path. It does nothing after Commit.
func (w *Writer) Discard() { w.pending.Discard() }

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
