package trainset

import (
	"context"
	"fmt"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
)

// A Selection is some rows of some files. They are numbered from 0, in each file's order, one file after another.
type Selection struct {
	Files
	positions [][]int32 // in each file, ascending
}

// Len returns the number of rows.
func (s Selection) Len() (n int) {
	for _, positions := range s.positions {
		n += len(positions)
	}
	return n
}

// Only returns the rows with the given numbers.
func (s Selection) Only(numbers []int32) Selection {
	part, file, first := Selection{s.Files, make([][]int32, len(s.Files))}, 0, 0
	for _, number := range slices.Sorted(slices.Values(numbers)) {
		for ; int(number) >= first+len(s.positions[file]); file++ {
			first += len(s.positions[file])
		}
		part.positions[file] = append(part.positions[file], s.positions[file][int(number)-first])
	}
	return part
}

// OfFile returns the rows of one file, as a selection from that file alone.
func (s Selection) OfFile(i int) Selection { return Selection{s.Files[i : i+1], s.positions[i : i+1]} }

// Scan visits the named columns of each row in turn, on the grids of [Files.Quantities]. Visit may replace the slices
// of sample.
func (s Selection) Scan(ctx context.Context, names []string, visit func(sample [][]float64) error) error {
	regridders, err := s.toFinest(names)
	if err != nil {
		return err
	}
	sample := make([][]float64, len(names))
	for i, file := range s.Files {
		err := scanPositions(file, names, s.positions[i], func(b *artifacts.Batch) error {
			for row := range b.Len() {
				for c := range sample {
					sample[c] = regridders[i][c].Apply(b.Sample(c, row))
				}
				if err := visit(sample); err != nil {
					return fmt.Errorf("%s: id %d: %w", file.Path, b.IDs[row], err)
				}
			}
			return ctx.Err()
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// scanPositions is Scan for a list that may be too long to copy whole.
func scanPositions(
	file *artifacts.Dataset, names []string, positions []int32, visit func(*artifacts.Batch) error,
) error {
	if len(positions) == file.Rows() {
		return file.Scan(names, nil, visit)
	}
	const leastPart, mostParts = 1 << 17, 16
	var rows []int
	for part := range slices.Chunk(positions, max(leastPart, len(positions)/mostParts+1)) {
		rows = slices.Grow(rows[:0], len(part))
		for _, position := range part {
			rows = append(rows, int(position))
		}
		if err := file.Scan(names, rows, visit); err != nil {
			return err
		}
	}
	return nil
}

// Usable returns the rows that did not fail, and that no earlier file has with the same values in the named columns. It
// counts those repeats. Fewer rows than needed are an error.
func (f Files) Usable(ctx context.Context, names []string, needed int) (usable Selection, repeats int, err error) {
	if len(f) == 1 {
		names = nil // so that only the statuses are read
	}
	var earlier, hashes []uint64
	usable = Selection{f, make([][]int32, len(f))}
	for i, file := range f {
		if file.Version > 0 { // a plain file's count is unchecked
			usable.positions[i] = make([]int32, 0, file.Rows())
		}
		err := file.Scan(names, nil, func(b *artifacts.Batch) error {
			for row, position := range b.Rows {
				if b.Failures[row] != "" {
					continue
				}
				if names != nil {
					hash := b.Hash(row, names)
					if _, repeated := slices.BinarySearch(earlier, hash); repeated {
						repeats++
						continue
					}
					hashes = append(hashes, hash)
				}
				usable.positions[i] = append(usable.positions[i], int32(position))
			}
			return ctx.Err()
		})
		if err != nil {
			return usable, 0, err
		}
		slices.Sort(hashes)
		earlier = hashes
	}
	failed := f.Rows() - usable.Len() - repeats
	if repeats > 0 {
		logrus.Warnf("leaving out %d rows that an earlier file has too", repeats)
	}
	if usable.Len() < needed {
		return usable, 0, fmt.Errorf("%v: training needs %d rows, but there are %d usable and %d failed ones",
			f, needed, usable.Len(), failed)
	}
	if failed > 0 {
		logrus.Warnf("leaving out %d failed rows of %d", failed, f.Rows())
	}
	return usable, repeats, nil
}
