package artifacts

import (
	"bufio"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/metadata"
	"github.com/apache/arrow/go/v15/parquet/schema"
	"github.com/zeebo/xxh3"
)

// A parquetEncoder lays out a Parquet file in which each column chunk is one plain, uncompressed page. It hands Arrow
// whole pages: the levels follow from the lengths of the lists, and Arrow's column writers spend most of their time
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
	// Lengths[c] has the length of each row's list, if stored column c lies on a mesh.
	Lengths [][]int
}

// lengthsOf returns the number of values in each row of the stored column at a position.
func (g groupRecord) lengthsOf(c Column, position int) []int {
	if c.IsOnMesh() {
		return g.Lengths[position]
	}
	return slices.Repeat([]int{c.Size()}, g.Rows)
}

// levelCount returns the number of values that Parquet sees in such rows, where an empty list counts as one.
func levelCount(lengths []int) (count int) {
	for _, n := range lengths {
		count += max(n, 1)
	}
	return count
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
		metadata: datasetMetadata{Version: versionFor(quantitiesOf(header.Columns), header.Priors), Header: header},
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
		Float32: parquet.Types.Float,
		Float64: parquet.Types.Double,
		Int32:   parquet.Types.Int32,
		Int64:   parquet.Types.Int64,
		Text:    parquet.Types.ByteArray,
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

// writeGroup writes one row group and completes its record; chunks[c] holds the plain-encoded values of column c.
func (e *parquetEncoder) writeGroup(chunks [][]byte, record groupRecord) error {
	group := e.newFooter().AppendRowGroup() // Arrow repeats each chunk's description behind it
	for i, c := range e.columns {
		pager, err := file.NewPageWriter(e.sink, compress.Codecs.Uncompressed, compress.DefaultCompressionLevel,
			group.NextColumnChunk(), 0, int16(i), memory.DefaultAllocator, false, nil, nil)
		if err != nil {
			return err
		}
		lengths := record.lengthsOf(c, i)
		e.page = e.page[:0]
		if c.isTensor() {
			e.page = appendListLevels(e.page, lengths)
		}
		e.page = append(e.page, chunks[i]...)
		e.sink.part.Reset()
		start := e.sink.offset
		page := file.NewDataPageV1(memory.NewBufferBytes(e.page), int32(levelCount(lengths)),
			parquet.Encodings.Plain, parquet.Encodings.RLE, parquet.Encodings.RLE, int32(len(e.page)))
		size, err := pager.WriteDataPage(page)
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

// appendListLevels appends the run-length encoded levels of lists of those lengths, each kind after its size in bytes:
// the repetition levels (0, 1, 1, ... in each row), then the definition levels (2 for a value, 0 for an empty list).
func appendListLevels(page []byte, lengths []int) []byte {
	const empty, present = 0, 2
	var repetitions, definitions []byte
	values := 0 // since the last empty list
	for _, n := range lengths {
		repetitions = appendRun(repetitions, 0, 1)
		repetitions = appendRun(repetitions, 1, n-1)
		if n > 0 {
			values += n
			continue
		}
		definitions = appendRun(definitions, present, values)
		definitions = appendRun(definitions, empty, 1)
		values = 0
	}
	definitions = appendRun(definitions, present, values)
	for _, levels := range [][]byte{repetitions, definitions} {
		page = binary.LittleEndian.AppendUint32(page, uint32(len(levels)))
		page = append(page, levels...)
	}
	return page
}

func appendRun(levels []byte, level byte, count int) []byte {
	if count <= 0 {
		return levels
	}
	return append(binary.AppendUvarint(levels, uint64(count)<<1), level)
}
