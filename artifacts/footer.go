package artifacts

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/metadata"
	"github.com/apache/thrift/lib/go/thrift"
)

const (
	createdBy = "fnmflow"
	sealKey   = "fnmflow:checksum"
)

// datasetMetadata is the JSON in a data set's footer.
type datasetMetadata struct {
	Version int `json:"version"`
	Header
	Shard Shard `json:"shard,omitzero"`
	// Hashes[g][c] is the hash of the bytes of stored column c in row group g, page header included.
	Hashes [][]string `json:"hashes"`
}

// writeFooter streams Parquet's FileMetaData, a row group at a time. Arrow would hold all groups, at a kilobyte a chunk.
func (e *parquetEncoder) writeFooter() error {
	description, descriptionErr := e.description()
	arrowSchema, schemaErr := encodeArrowSchema(e.columns)
	outline, outlineErr := e.newFooter().Finish()
	if err := errors.Join(descriptionErr, schemaErr, outlineErr); err != nil {
		return err
	}
	start, rows := e.sink.offset, 0
	for _, g := range e.groups {
		rows += g.Rows
	}
	e.sink.part.Reset()
	t := newThriftWriter()
	t.note(t.WriteStructBegin(t.ctx, ""))
	t.field(1, thrift.I32)
	t.note(t.WriteI32(t.ctx, outline.FileMetaData.Version))
	t.list(2, len(outline.FileMetaData.Schema), func(i int) { t.note(outline.FileMetaData.Schema[i].Write(t.ctx, t)) })
	t.field(3, thrift.I64)
	t.note(t.WriteI64(t.ctx, int64(rows)))
	t.list(4, len(e.groups), func(i int) {
		t.note(e.describeGroup(i, t))
		e.sink.put(t.take())
	})
	pairs := [][2]string{{arrowSchemaKey, arrowSchema}, {metadataKey, description}, {sealKey, blankSeal}}
	t.list(5, len(pairs), func(i int) { t.pair(pairs[i][0], pairs[i][1]) })
	t.text(6, createdBy)
	t.list(7, len(outline.ColumnOrders), func(i int) { t.note(outline.ColumnOrders[i].Write(t.ctx, t)) })
	t.note(t.WriteFieldStop(t.ctx))

	rest := t.take()
	_, _ = e.sink.part.Write(rest)
	copy(sealDigits(rest), hexHash(e.sink.part.Sum64()))
	e.sink.put(rest)
	size := e.sink.offset - start
	if size > maxBufferBytes {
		return fmt.Errorf("would have a footer of %d bytes, and the limit is %d", size, maxBufferBytes)
	}
	e.sink.put(append(binary.LittleEndian.AppendUint32(nil, uint32(size)), parquetMagic...))
	return errors.Join(t.err, e.sink.out.Flush())
}

// description returns the metadata as JSON, with the hashes of the groups.
func (e *parquetEncoder) description() (string, error) {
	text, err := json.Marshal(e.metadata)
	if len(e.groups) == 0 {
		return string(text), err
	}
	text = slices.Grow(bytes.TrimSuffix(text, []byte("null}")), len(e.groups)*(len(e.columns)+1)*len(`"0123456789abcdef",`))
	separator := "[["
	for _, g := range e.groups {
		for _, c := range g.Chunks {
			text, separator = fmt.Appendf(text, `%s"%s"`, separator, hexHash(c.Hash)), ","
		}
		separator = "],["
	}
	return string(append(text, "]]}"...)), err
}

func (e *parquetEncoder) describeGroup(i int, t *thriftWriter) error {
	g, footer := e.groups[i], e.newFooter()
	group := footer.AppendRowGroup()
	onePlainPage := metadata.EncodingStats{DataEncodingStats: map[parquet.Encoding]int32{parquet.Encodings.Plain: 1}}
	for c, chunk := range g.Chunks {
		t.note(group.NextColumnChunk().Finish(metadata.ChunkMetaInfo{
			NumValues: int64(g.Rows * e.columns[c].Size()), IndexPageOffset: -1, DataPageOffset: chunk.Offset,
			CompressedSize: chunk.Size, UncompressedSize: chunk.Size,
		}, false, false, onePlainPage, nil))
	}
	group.SetNumRows(g.Rows)
	t.note(group.Finish(g.PageBytes, int16(i))) // only encrypted files use the ordinal, so it may wrap
	finished, err := footer.Finish()
	if err != nil {
		return err
	}
	return finished.RowGroups[0].Write(t.ctx, t)
}

// A thriftWriter encodes into a buffer and keeps the first error.
type thriftWriter struct {
	thrift.TProtocol
	ctx    context.Context
	buffer *thrift.TMemoryBuffer
	err    error
}

func newThriftWriter() *thriftWriter {
	buffer := thrift.NewTMemoryBuffer()
	return &thriftWriter{TProtocol: thrift.NewTCompactProtocolConf(buffer, nil), ctx: context.Background(), buffer: buffer}
}

func (t *thriftWriter) note(err error) {
	if t.err == nil {
		t.err = err
	}
}

// take returns what was encoded since the last call. It lasts until the next write.
func (t *thriftWriter) take() []byte { return t.buffer.Next(t.buffer.Len()) }

func (t *thriftWriter) field(id int16, kind thrift.TType) {
	t.note(t.WriteFieldBegin(t.ctx, "", kind, id))
}

func (t *thriftWriter) text(id int16, text string) {
	t.field(id, thrift.STRING)
	t.note(t.WriteString(t.ctx, text))
}

// list writes a field that is a list of n structs.
func (t *thriftWriter) list(id int16, n int, element func(i int)) {
	t.field(id, thrift.LIST)
	t.note(t.WriteListBegin(t.ctx, thrift.STRUCT, n))
	for i := range n {
		element(i)
	}
}

// pair writes Parquet's KeyValue.
func (t *thriftWriter) pair(key, value string) {
	t.note(t.WriteStructBegin(t.ctx, ""))
	t.text(1, key)
	t.text(2, value)
	t.note(t.WriteFieldStop(t.ctx))
	t.note(t.WriteStructEnd(t.ctx))
}
