package artifacts

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/metadata"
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
	// Lengths has, for each column on a mesh, the number of values in each row, or repeated.
	Lengths map[string][]int `json:"lengths,omitempty"`
}

// writeFooter ends the file with Parquet's FileMetaData, sealed.
func (e *parquetEncoder) writeFooter() error {
	footer, err := e.encodeFooter()
	if err != nil {
		return err
	}
	if len(footer) > maxBufferBytes {
		return fmt.Errorf("would have a footer of %d bytes, and the limit is %d", len(footer), maxBufferBytes)
	}
	seal(footer)
	e.sink.put(footer)
	e.sink.put(binary.LittleEndian.AppendUint32(nil, uint32(len(footer))))
	e.sink.put([]byte(parquetMagic))
	return e.sink.out.Flush()
}

func (e *parquetEncoder) encodeFooter() ([]byte, error) {
	footer, stored := e.newFooter(), e.metadata
	stored.Lengths = map[string][]int{}
	for i, g := range e.groups {
		if err := g.describe(footer.AppendRowGroup(), e.columns, i); err != nil {
			return nil, err
		}
		hashes := make([]string, len(g.Chunks))
		for c, chunk := range g.Chunks {
			hashes[c] = hexHash(chunk.Hash)
			if column := e.columns[c]; column.IsOnMesh() {
				stored.Lengths[column.Name] = append(stored.Lengths[column.Name], g.Lengths[c]...)
			}
		}
		stored.Hashes = append(stored.Hashes, hashes)
	}
	description, descriptionErr := json.Marshal(stored)
	arrowSchema, schemaErr := encodeArrowSchema(e.columns)
	err := errors.Join(descriptionErr, schemaErr,
		footer.AppendKeyValueMetadata(arrowSchemaKey, arrowSchema),
		footer.AppendKeyValueMetadata(metadataKey, string(description)),
		footer.AppendKeyValueMetadata(sealKey, blankSeal))
	if err != nil {
		return nil, err
	}
	finished, err := footer.Finish()
	if err != nil {
		return nil, err
	}
	return finished.Serialize(context.Background())
}

// describe fills in the footer's entry for the row group at that position.
func (g groupRecord) describe(entry *metadata.RowGroupMetaDataBuilder, columns []Column, position int) error {
	onePlainPage := metadata.EncodingStats{DataEncodingStats: map[parquet.Encoding]int32{parquet.Encodings.Plain: 1}}
	for c, chunk := range g.Chunks {
		place := metadata.ChunkMetaInfo{
			NumValues:        int64(levelCount(g.lengthsOf(columns[c], c))),
			IndexPageOffset:  -1,
			DataPageOffset:   chunk.Offset,
			CompressedSize:   chunk.Size,
			UncompressedSize: chunk.Size,
		}
		if err := entry.NextColumnChunk().Finish(place, false, false, onePlainPage, nil); err != nil {
			return err
		}
	}
	entry.SetNumRows(g.Rows)
	return entry.Finish(g.PageBytes, int16(position)) // only encrypted files use the ordinal, so it may wrap
}
