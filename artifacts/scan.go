package artifacts

import (
	"fmt"
	"slices"
)

// Scan streams the named columns to visit, a few megabytes and at most 1024 rows at a time, and stops at its first
// error. The batch is reused between calls. rows lists the positions to read, in increasing order; nil means all.
// Row groups that hold none of them are not read.
func (d *Dataset) Scan(names []string, rows []int, visit func(*Batch) error) error {
	for i, row := range rows {
		if row < 0 || row >= d.Rows() || i > 0 && row <= rows[i-1] {
			panic("artifacts: rows must increase and lie within the data set")
		}
	}
	if rows == nil {
		return d.ScanRange(names, 0, d.Rows(), visit)
	}
	return d.scan(names, visit, func(start, stop int, _ []int) []int {
		from, _ := slices.BinarySearch(rows, start)
		to, _ := slices.BinarySearch(rows, stop)
		return rows[from:to]
	})
}

// ScanRange is Scan for the rows from first up to end.
func (d *Dataset) ScanRange(names []string, first, end int, visit func(*Batch) error) error {
	return d.scan(names, visit, func(start, stop int, read []int) []int {
		from, to := max(first, start), min(end, stop)
		switch {
		case from >= to:
			return nil
		case read == nil:
			return []int{from}
		}
		return read[from-start : to-start]
	})
}

// scan visits the rows that pick returns of those from start up to stop. Before they are read, it may return only one.
func (d *Dataset) scan(names []string, visit func(*Batch) error, pick func(start, stop int, read []int) []int) error {
	if _, err := d.Quantities(names...); err != nil {
		return err
	}
	s := d.newScanner(names)
	step := rowsPerGroup(s.columns)
	for group := range len(d.groupStarts) - 1 {
		start, end := d.groupStarts[group], d.groupStarts[group+1]
		if d.hashes != nil {
			step = end - start // a hash covers a whole row group
		}
		s.enter(group)
		// A list that is too long shows only in the row after it, so that row is decoded too.
		unconfirmed := false
		for ; start < end && (unconfirmed || len(pick(start, end, nil)) > 0); start += step {
			stop := min(start+step, end)
			if err := s.read(start, stop); err != nil {
				return err
			}
			rows := pick(start, stop, s.batch.Rows)
			unconfirmed = len(rows) > 0 && rows[len(rows)-1] == stop-1
			if len(rows) == 0 {
				continue
			}
			if len(rows) < s.batch.Len() {
				s.batch.keep(rows)
			}
			if err := s.checkFinite(); err != nil {
				return err
			}
			s.arrange()
			if err := visit(&s.batch); err != nil {
				return err
			}
		}
	}
	return nil
}

// Memory estimates the bytes that the open data set holds, and those that a Scan of the named columns adds.
func (d *Dataset) Memory(names []string) (open, scan int) {
	const chunkDescription = 600 // in the parsed footer
	const plainPages = 4 << 20   // a page of the usual size and a dictionary, each as read and as decoded
	columns, values := d.newScanner(names).columns, 0
	for _, c := range columns {
		values += c.Size()
	}
	rows := rowsPerGroup(columns)
	if d.hashes == nil {
		scan = len(names) * plainPages
	} else if len(d.groupStarts) > 1 {
		rows = 0
		for group, end := range d.groupStarts[1:] {
			rows = max(rows, end-d.groupStarts[group])
		}
	}
	open = len(d.groupStarts) * d.parquet.MetaData().Schema.NumColumns() * chunkDescription
	for _, l := range d.leaves {
		open += 8 * len(l.lengths)
	}
	values *= rows
	for _, name := range names {
		values += d.mostListValues(d.leaves[name])
	}
	return open, scan + 2*8*values // as stored and as decoded
}

// mostListValues bounds the values of a column on a mesh that a Scan holds: a row group's, and the first list.
func (d *Dataset) mostListValues(l leaf) (most int) {
	first := firstList(l.lengths)
	if first < 0 {
		return 0
	}
	for group, end := range d.groupStarts[1:] {
		most = max(most, storedValues(l.lengths[d.groupStarts[group]:end]))
	}
	return most + l.lengths[first]
}

// Read returns what Scan would stream, as one batch. With no names it reads just the ids and failures, which is cheap.
func (d *Dataset) Read(names []string, rows []int) (*Batch, error) {
	all := &Batch{Values: make([][]float64, len(names))}
	total := len(rows)
	if rows == nil && d.hashes != nil { // the row count of a plain file is unchecked, so nothing is reserved for it
		total = d.Rows()
	}
	err := d.Scan(names, rows, func(b *Batch) error {
		for c, values := range b.Values {
			if all.Len() == 0 {
				all.Values[c] = make([]float64, 0, total*(len(values)/b.Len()))
			}
			all.Values[c] = append(all.Values[c], values...)
		}
		for c, samples := range b.lists {
			all.setLists(c, append(all.lists[c], samples...))
		}
		all.Rows = append(all.Rows, b.Rows...)
		all.IDs = append(all.IDs, b.IDs...)
		all.Failures = append(all.Failures, b.Failures...)
		return nil
	})
	return all, err
}

// Integers returns the whole of an Int64 column.
func (d *Dataset) Integers(name string) ([]int64, error) {
	return readColumn(d, name, Int64, readNumbers[int64])
}

// Texts returns the whole of a Text column.
func (d *Dataset) Texts(name string) ([]string, error) {
	return readColumn(d, name, Text, (*cursor).readTexts)
}

func readColumn[T any](d *Dataset, name string, want Type, read func(*cursor, []T) error) ([]T, error) {
	c, err := d.Column(name)
	if err != nil {
		return nil, err
	}
	if c.Type != want {
		return nil, fmt.Errorf("%s: column %q holds %s, where %s is needed", d.Path, name, c.Type, want)
	}
	var all []T
	s := d.newScanner(nil)
	for group := range len(d.groupStarts) - 1 {
		s.enter(group)
		for end := d.groupStarts[group+1]; len(all) < end; {
			values := make([]T, min(end-len(all), groupRows))
			if err := s.decode(name, func(c *cursor) error { return read(c, values) }); err != nil {
				return nil, err
			}
			all = append(all, values...)
		}
	}
	return all, nil
}
