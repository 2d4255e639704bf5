package artifacts

import (
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"fnmflow/quantity"
)

// A column on a mesh is a list whose length varies between rows. The footer has the length of each, so that a reader
// knows all sizes before it allocates. A list that is part of a mesh, and equals the first in its column that is not
// empty, is stored empty with the length repeated. So what all rows share is stored once, without being declared.
const repeated = -1

// isGeometry reports whether the column is part of a mesh, and so may be repeated.
func (c Column) isGeometry() bool { return c.IsMesh() || c.IsConnectivity() }

// firstList returns the row of the first list that is not empty, or -1.
func firstList(lengths []int) int {
	return slices.IndexFunc(lengths, func(n int) bool { return n > 0 })
}

// storedValues returns the number of values that lists of those lengths store.
func storedValues(lengths []int) (total int) {
	for _, n := range lengths {
		total += max(n, 0)
	}
	return total
}

// A listState is what a Writer keeps for a column on a mesh.
type listState struct {
	// Lengths has those of the rows that are in no group yet.
	Lengths []int
	// First is the hash of the first list that is not empty, once there is one, and FirstRow is its row.
	First    *xxh3.Uint128
	FirstRow int
}

// isRepeat reports whether the stored list of a row equals the first.
func (l *listState) isRepeat(row int, stored []byte) bool {
	hash := xxh3.Hash128(stored)
	if l.First == nil {
		l.First, l.FirstRow = &hash, row
		return false
	}
	return *l.First == hash
}

// checkLengths returns an error, worded to follow the column's name, unless a file's lengths are possible.
func (c Column) checkLengths(lengths []int, rows int) error {
	if len(lengths) != rows {
		return damaged(fmt.Sprintf("it has %d lengths for %d rows", len(lengths), rows))
	}
	first := firstList(lengths)
	for row, n := range lengths {
		if n == repeated && 0 <= first && first < row {
			continue
		}
		if err := c.checkLength(n); err != nil {
			return fmt.Errorf("in row %d %w", row, err)
		}
	}
	return nil
}

func (c Column) checkLength(n int) error {
	switch {
	case n > MaxSampleValues:
		return fmt.Errorf("has %d values, and the limit is %d", n, MaxSampleValues)
	case n < 0 || n%c.Channels() != 0:
		return fmt.Errorf("has %d values, but needs %d for each %s", n, c.Channels(), c.On.Per)
	}
	return nil
}

// readLists gives the batch the lists of a column in the current group.
func (s *scanner) readLists(column int, l leaf) error {
	lengths := l.lengths[s.groupStarts[s.group]:s.groupStarts[s.group+1]]
	if slices.Contains(lengths, repeated) && s.firstLists[l.Name] == nil {
		row := firstList(l.lengths)
		group, _ := slices.BinarySearch(s.groupStarts[1:], row+1)
		stored, err := s.loadLists(l, group)
		if err != nil {
			return err
		}
		s.firstLists[l.Name] = l.decodeList(stored, l.lengths[row]) // the lists before it are empty
	}
	stored, err := s.loadLists(l, s.group)
	if err != nil {
		return err
	}
	samples := make([][]float64, len(lengths))
	for row, n := range lengths {
		if n == repeated {
			samples[row] = s.firstLists[l.Name]
			continue
		}
		samples[row] = l.decodeList(stored, n)
		stored = stored[n*l.Type.bytes():]
	}
	s.batch.setLists(column, samples)
	return nil
}

// loadLists returns the stored values of a column in a group. They last until the scanner loads another chunk.
func (s *scanner) loadLists(l leaf, group int) ([]byte, error) {
	if err := s.loadChunk(l, group); err != nil {
		return nil, err
	}
	values := storedValues(l.lengths[s.groupStarts[group]:s.groupStarts[group+1]])
	return s.chunk[len(s.chunk)-values*l.Type.bytes():], nil
}

// decodeList returns the first n stored values, in the order of the leaf's labels.
func (l leaf) decodeList(stored []byte, n int) []float64 {
	values := make([]float64, n)
	l.Type.decode(values, stored)
	return quantity.Arrange(l.order, values)
}
