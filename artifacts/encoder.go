package artifacts

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"

	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/metadata"
	"github.com/apache/arrow/go/v15/parquet/schema"
	"github.com/zeebo/xxh3"
)

const (
	createdBy = "fnmflow"
	sealKey   = "fnmflow:checksum"
)

// datasetMetadata is the JSON in a data set's footer.
type datasetMetadata struct {
	Version int `json:"version"`
	Header
	// Hashes[g][c] is the hash of the bytes of stored column c in row group g, page header included.
	Hashes [][]string `json:"hashes"`
}

// A parquetEncoder lays out a Parquet file in which each column chunk is one plain, uncompressed page. It hands Arrow
// whole pages: the levels of a fixed shape are known in advance, and Arrow's column writers spend most of their time
// encoding them value by value.
type parquetEncoder struct {
	sink     *hashingSink
	columns  []Column
	metadata datasetMetadata
	footer   *metadata.FileMetaDataBuilder
	page     []byte
}

// A hashingSink counts and hashes what passes through it. Its writer keeps the first error for Flush to return, so
// Arrow, which drops some write errors and panics on others, is never shown one.
type hashingSink struct {
	out    *bufio.Writer
	offset int64
	hasher *xxh3.Hasher
}

func (s *hashingSink) Write(p []byte) (int, error) {
	s.put(p)
	return len(p), nil
}

func (s *hashingSink) put(p []byte) {
	s.offset += int64(len(p))
	_, _ = s.hasher.Write(p)
	_, _ = s.out.Write(p)
}

func (s *hashingSink) Tell() int64 { return s.offset }

func newParquetEncoder(out *bufio.Writer, header Header) *parquetEncoder {
	e := &parquetEncoder{
		sink:     &hashingSink{out: out, hasher: xxh3.New()},
		columns:  header.storedColumns(),
		metadata: datasetMetadata{Version: FormatVersion, Header: header},
	}
	properties := parquet.NewWriterProperties(parquet.WithCreatedBy(createdBy), parquet.WithDictionaryDefault(false))
	e.footer = metadata.NewFileMetadataBuilder(parquetSchema(e.columns), properties, nil)
	e.sink.put([]byte(parquetMagic))
	return e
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
func (e *parquetEncoder) writeGroup(chunks [][]byte, rows int) error {
	group := e.footer.AppendRowGroup()
	ordinal := int16(len(e.metadata.Hashes)) // only encrypted files use it, so it may wrap
	hashes := make([]string, len(chunks))
	var groupSize int64
	for i, c := range e.columns {
		pager, err := file.NewPageWriter(e.sink, compress.Codecs.Uncompressed, compress.DefaultCompressionLevel,
			group.NextColumnChunk(), ordinal, int16(i), memory.DefaultAllocator, false, nil, nil)
		if err != nil {
			return err
		}
		e.page = e.page[:0]
		if c.isTensor() {
			e.page = appendListLevels(e.page, rows, c.Size())
		}
		e.page = append(e.page, chunks[i]...)
		e.sink.hasher.Reset()
		size, err := pager.WriteDataPage(file.NewDataPageV1(memory.NewBufferBytes(e.page), int32(rows*c.Size()),
			parquet.Encodings.Plain, parquet.Encodings.RLE, parquet.Encodings.RLE, int32(len(e.page))))
		hashes[i] = hexHash(e.sink.hasher.Sum64())
		if err := errors.Join(err, pager.Close(false, false)); err != nil {
			return err
		}
		groupSize += size
	}
	e.metadata.Hashes = append(e.metadata.Hashes, hashes)
	group.SetNumRows(rows)
	if err := group.Finish(groupSize, ordinal); err != nil {
		return err
	}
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

func (e *parquetEncoder) writeFooter() error {
	description, err := json.Marshal(e.metadata)
	if err != nil {
		return err
	}
	arrowSchema, err := encodeArrowSchema(e.columns)
	if err != nil {
		return err
	}
	for _, pair := range [][2]string{{arrowSchemaKey, arrowSchema}, {metadataKey, string(description)}, {sealKey, blankSeal}} {
		if err := e.footer.AppendKeyValueMetadata(pair[0], pair[1]); err != nil {
			return err
		}
	}
	finished, err := e.footer.Finish()
	if err != nil {
		return err
	}
	footer, err := finished.Serialize(context.Background())
	if err != nil {
		return err
	}
	seal(footer)
	e.sink.put(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), parquetMagic...))
	return e.sink.out.Flush()
}
