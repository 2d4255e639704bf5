package artifacts

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/metadata"

	"fnmflow/quantity"
)

// A Dataset is an open Parquet file: one of ours, or a plain one from pandas or pyarrow, whose Header is inferred.
// Its methods may be called concurrently.
type Dataset struct {
	Header
	Path string
	// Version is the format version, and 0 for a plain file.
	Version int
	// Shard says which part of a data set the file is. Only OpenShard gives one that is not the whole.
	Shard Shard
	// Unreadable says, for each column of a plain file that is missing from Columns, why it is.
	Unreadable map[string]string
	// Gridded lists the columns of a plain file whose own metadata gives their axes.
	Gridded []string

	file    *os.File
	parquet *file.Reader
	leaves  map[string]leaf // by name, with id and status if the file has them
	hashes  [][]string      // nil for a plain file
	// groupStarts holds the first row of each row group, and then the number of rows.
	groupStarts []int
}

// A leaf is a column with its place in the Parquet schema.
type leaf struct {
	Column
	index int
	// nesting is the length of the lists at each depth: empty for a single value, and one entry for a tensor.
	nesting []int
}

// Open reads the header of a data set. The caller must Close it.
func Open(path string) (*Dataset, error) {
	d, err := OpenShard(path)
	if err == nil && !d.Shard.IsWhole() {
		d.Close()
		return nil, fmt.Errorf("%s: is only shard %v of a data set; join the shards with merge-shards", path, d.Shard)
	}
	return d, err
}

// OpenShard is Open for a file that may be a shard.
func OpenShard(path string) (*Dataset, error) {
	if err := expectFormat(path, DatasetFormat); err != nil {
		return nil, err
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, inFile(path, err)
	}
	d := &Dataset{Path: path, file: f, leaves: map[string]leaf{}}
	if err := d.readHeader(); err != nil {
		d.Close()
		return nil, inFile(path, err)
	}
	return d, nil
}

// Close releases the file.
func (d *Dataset) Close() { closeInput(d.file) }

// Rows returns the number of rows, failed ones included.
func (d *Dataset) Rows() int { return int(d.parquet.NumRows()) }

// Has reports whether the file has a column of that name. If it is Unreadable, Column says why.
func (d *Dataset) Has(name string) bool {
	return d.Unreadable[name] != "" || slices.ContainsFunc(d.Columns, func(c Column) bool { return c.Name == name })
}

// StatesGrid reports whether the file says what the axes of a column are, if any. Otherwise they are inferred from its shape.
func (d *Dataset) StatesGrid(name string) bool {
	return d.Version > 0 || slices.Contains(d.Gridded, name)
}

// Column returns the named column, or an error that lists the columns there are.
func (d *Dataset) Column(name string) (Column, error) {
	if l, ok := d.leaves[name]; ok {
		return l.Column, nil
	}
	if reason, ok := d.Unreadable[name]; ok {
		return Column{}, fmt.Errorf("%s: column %q %s", d.Path, name, reason)
	}
	present := make([]string, len(d.Columns))
	for i, c := range d.Columns {
		present[i] = c.Name
		if c.isTensor() {
			present[i] = fmt.Sprint(c.Name, " ", c.Shape())
		}
	}
	return Column{}, fmt.Errorf("%s: has no column %q; it has %s", d.Path, name, cmp.Or(strings.Join(present, ", "), "none"))
}

// Quantities returns the quantities in the named columns, which must hold numbers.
func (d *Dataset) Quantities(names ...string) ([]quantity.Quantity, error) {
	quantities := make([]quantity.Quantity, len(names))
	for i, name := range names {
		c, err := d.Column(name)
		if err != nil {
			return nil, err
		}
		if c.Type == Text {
			return nil, fmt.Errorf("%s: column %q holds text, where numbers are needed", d.Path, name)
		}
		quantities[i] = c.Quantity
	}
	return quantities, nil
}

// Expect returns an error unless the data set has a column with the name and shape of each quantity.
func (d *Dataset) Expect(quantities ...quantity.Quantity) error {
	found, err := d.Quantities(quantity.Names(quantities)...)
	if err != nil {
		return err
	}
	for i, want := range quantities {
		if got := found[i].Shape(); !slices.Equal(got, want.Shape()) {
			return fmt.Errorf("%s: column %q has shape %v, where %v is needed", d.Path, want.Name, got, want.Shape())
		}
	}
	return nil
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
	if d.parquet, err = file.NewParquetReader(d.file, file.WithMetadata(parsed), file.WithReadProps(properties)); err != nil {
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
			return fmt.Errorf("declares a row group of %d rows; a file may have up to %d in all", group.NumRows, maxRows)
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
		if c.Type != Text && int64(d.Rows()*c.rowBytes()) > info.Size() {
			return damaged(fmt.Sprintf("%d rows of column %q cannot fit in its %d bytes", d.Rows(), c.Name, info.Size()))
		}
		d.leaves[c.Name] = leaf{Column: c, index: i}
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
