package artifacts

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/metadata"
	"github.com/apache/arrow/go/v15/parquet/schema"
	"github.com/zeebo/xxh3"
)

// A parquetEncoder lays out a Parquet file in which each column chunk is one plain, uncompressed page. It hands Arrow
// whole pages: the levels of a fixed shape are known in advance, and Arrow's column writers spend most of their time
// encoding them value by value.
type parquetEncoder struct {
	sink     *hashingSink
	columns  []Column
	metadata datasetMetadata
	schema   *schema.Schema
	groups   []groupRecord
	page     []byte
}

// A groupRecord is what the footer and a resumed job need to know of a row group.
type groupRecord struct {
	Rows int
	// Failed counts the failed rows of the file so far.
	Failed    int
	PageBytes int64
	// Hash covers the file from the End of the group before.
	End    int64
	Hash   uint64
	Chunks []chunkRecord
}

type chunkRecord struct {
	Offset, Size int64
	Hash         uint64
}

// A hashingSink counts and hashes what passes through it. Its writer keeps the first error for Flush to return, so
// Arrow, which drops some write errors and panics on others, is never shown one.
type hashingSink struct {
	out    *bufio.Writer
	offset int64
	// part hashes a column chunk, and group a row group.
	part, group *xxh3.Hasher
}

func (s *hashingSink) Write(p []byte) (int, error) {
	s.put(p)
	return len(p), nil
}

func (s *hashingSink) put(p []byte) {
	s.offset += int64(len(p))
	_, _ = s.part.Write(p)
	_, _ = s.group.Write(p)
	_, _ = s.out.Write(p)
}

func (s *hashingSink) Tell() int64 { return s.offset }

func newParquetEncoder(out *bufio.Writer, header Header) *parquetEncoder {
	e := &parquetEncoder{
		sink:     &hashingSink{out: out, part: xxh3.New(), group: xxh3.New()},
		columns:  header.storedColumns(),
		metadata: datasetMetadata{Version: FormatVersion, Header: header},
	}
	e.schema = parquetSchema(e.columns)
	e.sink.put([]byte(parquetMagic))
	return e
}

func (e *parquetEncoder) newFooter() *metadata.FileMetaDataBuilder {
	properties := parquet.NewWriterProperties(parquet.WithCreatedBy(createdBy), parquet.WithDictionaryDefault(false))
	return metadata.NewFileMetadataBuilder(e.schema, properties, nil)
}

func parquetSchema(columns []Column) *schema.Schema {
	const noID = -1
	required := parquet.Repetitions.Required
	physical := map[Type]parquet.Type{
		Float32: parquet.Types.Float, Float64: parquet.Types.Double, Int64: parquet.Types.Int64, Text: parquet.Types.ByteArray,
	}
	fields := make(schema.FieldList, len(columns))
	for i, c := range columns {
		var logical schema.LogicalType = schema.NoLogicalType{}
		if c.Type == Text {
			logical = schema.StringLogicalType{}
		}
		value := func(repetition parquet.Repetition) schema.Node {
			return schema.Must(schema.NewPrimitiveNodeLogical(c.Name, repetition, logical, physical[c.Type], -1, noID))
		}
		fields[i] = value(required)
		if c.isTensor() {
			// No element is ever null, but pyarrow restores the tensor type only if elements may be.
			fields[i] = schema.Must(schema.ListOf(value(parquet.Repetitions.Optional), required, noID))
		}
	}
	return schema.NewSchema(schema.MustGroup(schema.NewGroupNode("schema", required, fields, noID)))
}

// writeGroup writes one row group; chunks[c] holds the plain-encoded values of column c.
func (e *parquetEncoder) writeGroup(chunks [][]byte, rows, failed int) error {
	group := e.newFooter().AppendRowGroup() // Arrow repeats each chunk's description behind it
	record := groupRecord{Rows: rows, Failed: failed, Chunks: make([]chunkRecord, len(chunks))}
	for i, c := range e.columns {
		pager, err := file.NewPageWriter(e.sink, compress.Codecs.Uncompressed, compress.DefaultCompressionLevel,
			group.NextColumnChunk(), 0, int16(i), memory.DefaultAllocator, false, nil, nil)
		if err != nil {
			return err
		}
		e.page = e.page[:0]
		if c.isTensor() {
			e.page = appendListLevels(e.page, rows, c.Size())
		}
		e.page = append(e.page, chunks[i]...)
		e.sink.part.Reset()
		start := e.sink.offset
		size, err := pager.WriteDataPage(file.NewDataPageV1(memory.NewBufferBytes(e.page), int32(rows*c.Size()),
			parquet.Encodings.Plain, parquet.Encodings.RLE, parquet.Encodings.RLE, int32(len(e.page))))
		record.Chunks[i] = chunkRecord{start, e.sink.offset - start, e.sink.part.Sum64()}
		if err := errors.Join(err, pager.Close(false, false)); err != nil {
			return err
		}
		record.PageBytes += size
	}
	record.End, record.Hash = e.sink.offset, e.sink.group.Sum64()
	e.sink.group.Reset()
	e.groups = append(e.groups, record)
	return e.sink.out.Flush()
}

// appendListLevels appends the run-length encoded levels of rows lists of size values each: the repetition levels
// (0, 1, 1, ... in each row), then the definition levels (all 2: present), each after its length in bytes.
func appendListLevels(page []byte, rows, size int) []byte {
	run := func(level byte, count int) []byte { return append(binary.AppendUvarint(nil, uint64(count)<<1), level) }
	row := run(0, 1)
	if size > 1 {
		row = append(row, run(1, size-1)...)
	}
	for _, levels := range [][]byte{bytes.Repeat(row, rows), run(2, rows*size)} {
		page = append(binary.LittleEndian.AppendUint32(page, uint32(len(levels))), levels...)
	}
	return page
}
