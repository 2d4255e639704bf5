package artifacts

import (
	"encoding/binary"
	"fmt"
	"os"

	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/metadata"
)

// Open reads the header of a data set, whose columns on meshes it leaves Unreadable. The caller must Close it.
func Open(path string) (*Dataset, error) {
	d, err := OpenWithMeshes(path)
	if err == nil {
		d.withoutMeshes()
	}
	return d, err
}

// OpenWithMeshes is Open for a caller that can take samples of varying length.
func OpenWithMeshes(path string) (*Dataset, error) {
	d, err := OpenShard(path)
	if err == nil && !d.Shard.IsWhole() {
		d.Close()
		return nil, fmt.Errorf("%s: is only shard %v of a data set; join the shards with merge-shards",
			path, d.Shard)
	}
	return d, err
}

// OpenShard is OpenWithMeshes for a file that may be a shard.
func OpenShard(path string) (*Dataset, error) {
	if err := expectFormat(path, DatasetFormat); err != nil {
		return nil, err
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, inFile(path, err)
	}
	d := &Dataset{Path: path, file: f, leaves: map[string]leaf{}, Unreadable: map[string]string{}}
	if err := d.readHeader(); err != nil {
		d.Close()
		return nil, inFile(path, err)
	}
	return d, nil
}

// readFooter returns the bytes of a Parquet file's footer.
func readFooter(f *os.File) ([]byte, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	var tail [8]byte // the footer's length and the magic
	end := info.Size() - int64(len(tail))
	if end < int64(len(parquetMagic)) {
		return nil, errCutOff
	}
	if _, err := f.ReadAt(tail[:], end); err != nil {
		return nil, err
	}
	if string(tail[4:]) != parquetMagic {
		return nil, errCutOff
	}
	size := int64(binary.LittleEndian.Uint32(tail[:]))
	if limit := min(end, maxBufferBytes); size > limit {
		return nil, damaged(fmt.Sprintf("it declares a footer of %d bytes, where at most %d are possible", size, limit))
	}
	footer := make([]byte, size)
	_, err = f.ReadAt(footer, end-size)
	return footer, err
}

func (d *Dataset) readHeader() (err error) {
	defer recoverDamage(&err)
	footer, err := readFooter(d.file)
	if err != nil {
		return err
	}
	checksum, err := unseal(footer)
	if err != nil {
		return err
	}
	parsed, err := metadata.NewFileMetaData(footer, nil)
	if err != nil {
		return damaged(err)
	}
	// A plain file may be one huge row group, so its pages are streamed.
	properties := parquet.NewReaderProperties(boundedAllocator{memory.DefaultAllocator})
	properties.BufferedStreamEnabled = true
	d.parquet, err = file.NewParquetReader(d.file, file.WithMetadata(parsed), file.WithReadProps(properties))
	if err != nil {
		return err
	}
	if err := d.locateGroups(parsed); err != nil {
		return err
	}
	description := parsed.KeyValueMetadata().FindValue(metadataKey)
	switch {
	case checksum != "" && description != nil:
		return d.adopt(*description)
	case parsed.GetCreatedBy() == createdBy:
		return damaged("its checksum is missing")
	}
	return d.inferHeader()
}

func (d *Dataset) locateGroups(footer *metadata.FileMetaData) error {
	var total int64
	d.groupStarts = []int{0}
	for _, group := range footer.RowGroups {
		if group.NumRows < 0 || group.NumRows > maxRows-total {
			return fmt.Errorf("declares a row group of %d rows; a file may have up to %d in all",
				group.NumRows, maxRows)
		}
		total += group.NumRows
		d.groupStarts = append(d.groupStarts, int(total))
	}
	if total != footer.NumRows {
		return damaged(fmt.Sprintf("it declares %d rows, but its row groups hold %d", footer.NumRows, total))
	}
	return nil
}

// adopt takes the header from the description in a file of ours.
func (d *Dataset) adopt(description string) error {
	var stored datasetMetadata
	if err := decodeMetadata(description, &stored); err != nil {
		return err
	}
	if err := stored.validate(); err != nil {
		return err
	}
	info, err := d.file.Stat()
	if err != nil {
		return err
	}
	d.Header, d.Version, d.Shard, d.hashes = stored.Header, stored.Version, stored.Shard, stored.Hashes
	for i, c := range d.storedColumns() {
		l := leaf{Column: c, index: i, lengths: stored.Lengths[c.Name]}
		values := d.Rows() * c.Size()
		if c.IsOnMesh() {
			if err := c.checkLengths(l.lengths, d.Rows()); err != nil {
				return fmt.Errorf("column %q %w", c.Name, err)
			}
			values = storedValues(l.lengths)
		}
		if c.Type != Text && int64(values*c.Type.bytes()) > info.Size() {
			return damaged(fmt.Sprintf("%d rows of column %q cannot fit in its %d bytes",
				d.Rows(), c.Name, info.Size()))
		}
		d.leaves[c.Name] = l
	}
	return nil
}

// A boundedAllocator refuses the page sizes that a damaged header declares. Arrow's interface allows only a panic.
type boundedAllocator struct{ memory.Allocator }

func (a boundedAllocator) Allocate(size int) []byte {
	if size > maxBufferBytes {
		panic(fmt.Sprintf("it declares a page of %d bytes, and the limit is %d", size, maxBufferBytes))
	}
	return a.Allocator.Allocate(size)
}
