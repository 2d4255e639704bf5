package artifacts

import (
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"fnmflow/internal/durable"
	"fnmflow/internal/lists"
)

// A scanner holds the buffers and the position of one pass through a data set.
type scanner struct {
	*Dataset
	names   []string
	columns []Column // id, status and the named ones
	batch   Batch
	group   int
	cursors map[string]*cursor
	chunk   []byte
	// firstLists has, by column, the list that repeated rows stand for.
	firstLists map[string][]float64
}

func (d *Dataset) newScanner(names []string) *scanner {
	s := &scanner{Dataset: d, names: names, columns: Header{}.storedColumns(), cursors: map[string]*cursor{}}
	s.firstLists = map[string][]float64{}
	s.batch.Values = make([][]float64, len(names))
	for _, name := range names {
		s.columns = append(s.columns, d.leaves[name].Column)
	}
	return s
}

func (s *scanner) enter(group int) {
	s.group = group
	clear(s.cursors)
}

// read fills the batch with the next rows of the group, which are those from start up to stop.
func (s *scanner) read(start, stop int) error {
	b, n := &s.batch, stop-start
	b.Rows, b.IDs, b.Failures = lists.Resized(b.Rows, n), lists.Resized(b.IDs, n), lists.Resized(b.Failures, n)
	for i := range n {
		b.Rows[i], b.IDs[i], b.Failures[i] = start+i, int64(start+i), ""
	}
	if s.leaves[idColumn].isBookkeeping() {
		if err := s.decode(idColumn, func(c *cursor) error { return readNumbers(c, b.IDs) }); err != nil {
			return err
		}
	}
	if s.leaves[statusColumn].isBookkeeping() {
		if err := s.decode(statusColumn, func(c *cursor) error { return c.readTexts(b.Failures) }); err != nil {
			return err
		}
		for i, status := range b.Failures {
			if status == statusOK {
				b.Failures[i] = ""
			}
		}
	}
	for i := range s.names {
		if err := s.readValues(i); err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) readValues(column int) error {
	b, l := &s.batch, s.leaves[s.names[column]]
	if l.IsOnMesh() {
		return s.inColumn(l.Name, func() error { return s.readLists(column, l) })
	}
	count := b.Len() * l.storedSize()
	if first := slices.Index(s.names, l.Name); first < column { // named twice, but a cursor passes only once
		b.Values[column] = append(b.Values[column][:0], b.Values[first]...)
		return nil
	}
	if l.Name == idColumn && l.isBookkeeping() {
		b.Values[column] = lists.Resized(b.Values[column], count)
		convert(b.Values[column], b.IDs)
		return nil
	}
	if s.hashes == nil || !l.hasSamples() {
		b.Values[column] = lists.Resized(b.Values[column], count)
		return s.decode(l.Name, func(c *cursor) error { return readNumbers(c, b.Values[column]) })
	}
	// A chunk of ours is one uncompressed page that ends with the values, so its levels need no decoding.
	return s.inColumn(l.Name, func() error {
		if err := s.loadChunk(l, s.group); err != nil {
			return err
		}
		stored := s.chunk[len(s.chunk)-count*l.Type.bytes():]
		b.Values[column] = lists.Resized(b.Values[column], count)
		l.Type.decode(b.Values[column], stored)
		return nil
	})
}

// decode calls read with the cursor of a column in the current group.
func (s *scanner) decode(name string, read func(*cursor) error) error {
	return s.inColumn(name, func() (err error) {
		if s.cursors[name] == nil {
			if s.hashes != nil {
				if err := s.loadChunk(s.leaves[name], s.group); err != nil {
					return err
				}
			}
			if s.cursors[name], err = s.openCursor(s.leaves[name], s.group); err != nil {
				return err
			}
		}
		return read(s.cursors[name])
	})
}

// inColumn runs read, and names the file and the column in its error or panic.
func (s *scanner) inColumn(name string, read func() error) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: column %q %w", s.Path, name, err)
		}
	}()
	defer recoverDamage(&err)
	return read()
}

// loadChunk reads the bytes of a column in a group into s.chunk and checks their hash.
func (s *scanner) loadChunk(l leaf, group int) error {
	place := s.parquet.MetaData().RowGroups[group].Columns[l.index].MetaData
	if place.TotalCompressedSize > maxBufferBytes {
		return fmt.Errorf("declares a page of %d bytes, and the limit is %d", place.TotalCompressedSize, maxBufferBytes)
	}
	s.chunk = lists.Resized(s.chunk, int(place.TotalCompressedSize))
	if _, err := s.file.ReadAt(s.chunk, place.DataPageOffset); err != nil {
		return fmt.Errorf("cannot be read: %w", durable.WithoutPath(err))
	}
	if hexHash(xxh3.Hash(s.chunk)) != s.hashes[group][l.index] {
		return damaged(fmt.Sprintf("rows %d to %d do not match their hash; make or copy the file again",
			s.groupStarts[group], s.groupStarts[group+1]-1))
	}
	return nil
}

// checkFinite refuses NaN and Inf in a plain file. In a file of ours, the Writer has done so and the hashes prove it.
func (s *scanner) checkFinite() error {
	if s.hashes != nil {
		return nil
	}
	for column, name := range s.names {
		for i, row := range s.batch.Rows {
			values := s.batch.Sample(column, i)
			if at := FirstNotFinite(values); at >= 0 && s.batch.Failures[i] == "" {
				return fmt.Errorf("%s: column %q has %v at position %d of row %d; drop or fill that row",
					s.Path, name, values[at], at, row)
			}
		}
	}
	return nil
}
