package artifacts

import (
	"bufio"
	"io"
	"slices"

	"fnmflow/internal/durable"
	"fnmflow/quantity"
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
	lists           []listState // of each stored column, used by those on a mesh
	rows, groupRows int
	// sampled describes the Values of a Row, if some lie on a mesh.
	sampled []quantity.Quantity
	// written counts the rows in groups, and failed those among all rows.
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
	w.lists = make([]listState, len(w.chunks))
	if slices.ContainsFunc(header.Columns, Column.IsOnMesh) {
		w.sampled = quantitiesOf(sampledColumns(header.Columns))
	}
	return w
}

// Append copies one row into the data set.
func (w *Writer) Append(row Row) error {
	if w.err == nil {
		w.err = w.encode(row)
	}
	if w.err == nil && w.isGroupFull() {
		w.err = w.flush()
	}
	return inFile(w.path, w.err)
}

// isGroupFull counts rows or, where their sizes vary, bytes too.
func (w *Writer) isGroupFull() bool {
	return w.rows == w.groupRows || w.sampled != nil && w.bufferedBytes() >= groupBytes
}

func (w *Writer) bufferedBytes() (size int) {
	for _, chunk := range w.chunks {
		size += len(chunk)
	}
	return size
}

// Rows returns the number of rows so far.
func (w *Writer) Rows() int { return w.written + w.rows }

// Failures returns the number of failed rows so far, and the id and reason of the first.
func (w *Writer) Failures() (count int, first string) { return w.failed, w.firstFailure }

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

// flush writes the buffered rows as a row group.
func (w *Writer) flush() error {
	record := groupRecord{Rows: w.rows, Failed: w.failed, Chunks: make([]chunkRecord, len(w.chunks))}
	if w.sampled != nil {
		record.Lengths = make([][]int, len(w.chunks))
		for i := range w.lists {
			record.Lengths[i], w.lists[i].Lengths = w.lists[i].Lengths, nil
		}
	}
	err := w.encoder.writeGroup(w.chunks, record)
	for i, chunk := range w.chunks {
		w.chunks[i] = chunk[:0]
	}
	w.written += w.rows
	w.rows = 0
	return err
}
