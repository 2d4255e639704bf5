package fnm

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// A selection is some rows of some files. They are numbered from 0, in each file's order, one file after another.
type selection struct {
	files
	positions [][]int // in each file, ascending
}

func (s selection) len() (n int) {
	for _, positions := range s.positions {
		n += len(positions)
	}
	return n
}

// only returns the rows with the given numbers.
func (s selection) only(numbers []int32) selection {
	part, file, first := selection{s.files, make([][]int, len(s.files))}, 0, 0
	for _, number := range slices.Sorted(slices.Values(numbers)) {
		for ; int(number) >= first+len(s.positions[file]); file++ {
			first += len(s.positions[file])
		}
		part.positions[file] = append(part.positions[file], s.positions[file][int(number)-first])
	}
	return part
}

// scan visits the named columns of each row in turn. Visit may replace the slices of sample.
func (s selection) scan(ctx context.Context, names []string, visit func(sample [][]float64) error) error {
	sample := make([][]float64, len(names))
	for i, file := range s.files {
		if len(s.positions[i]) == 0 {
			continue
		}
		err := file.Scan(names, s.positions[i], func(b *artifacts.Batch) error {
			for row := range b.Len() {
				for c := range sample {
					sample[c] = b.Sample(c, row)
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

// usableRows returns the rows that did not fail, and that no earlier file has with the same inputs and outputs. It counts
// those repeats.
func (m *Model) usableRows(ctx context.Context, f files, needed int) (usable selection, repeats int, err error) {
	var names []string
	if len(f) > 1 {
		names = quantity.Names(slices.Concat(m.Inputs, m.Outputs))
	}
	var earlier, hashes []uint64
	usable = selection{f, make([][]int, len(f))}
	for i, file := range f {
		if file.Version > 0 { // a plain file's count is unchecked
			usable.positions[i] = make([]int, 0, file.Rows())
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
				usable.positions[i] = append(usable.positions[i], position)
			}
			return ctx.Err()
		})
		if err != nil {
			return usable, 0, err
		}
		slices.Sort(hashes)
		earlier = hashes
	}
	failed := f.rows() - usable.len() - repeats
	if repeats > 0 {
		logrus.Warnf("leaving out %d rows that an earlier file has too", repeats)
	}
	if usable.len() < needed {
		return usable, 0, fmt.Errorf("%v: training needs %d rows, but there are %d usable and %d failed ones", f, needed, usable.len(), failed)
	}
	if failed > 0 {
		logrus.Warnf("leaving out %d failed rows of %d", failed, f.rows())
	}
	return usable, repeats, nil
}

// A draw is the rows of a model, and their numbers in random order.
type draw struct {
	selection
	order   []int32
	heldOut []bool // by number
}

// draw takes n of the rows, and uses up s. The files take turns, each in the random order that it would have alone, so a
// small one is soon used whole. A fraction of each file's is held out, spread evenly through its order. So fewer rows are
// a subset of more, and hold out a subset of what more do.
func (s selection) draw(n int, seed int64, fraction float64) draw {
	counts := make([]int, len(s.files))
	for left := n; left > 0; {
		for i := range counts {
			if left > 0 && counts[i] < len(s.positions[i]) {
				counts[i], left = counts[i]+1, left-1
			}
		}
	}
	d, orders, first := draw{s, make([]int32, 0, n), make([]bool, n)}, make([][]int32, len(counts)), 0
	for i, count := range counts {
		d.positions[i], orders[i] = drawFrom(s.positions[i], count, first, seed)
		first += count
	}
	for turn := range slices.Max(counts) {
		for _, order := range orders {
			if turn < len(order) {
				d.order = append(d.order, order[turn])
				d.heldOut[order[turn]] = math.Floor(float64(turn+1)*fraction) > math.Floor(float64(turn)*fraction)
			}
		}
	}
	return d
}

// drawFrom keeps n random positions, in place, and numbers them from first. It returns the numbers as they were drawn.
func drawFrom(positions []int, n, first int, seed int64) (kept []int, order []int32) {
	order = make([]int32, len(positions))
	for i := range order {
		order[i] = int32(i)
	}
	rand.New(rand.NewPCG(uint64(seed), 0)).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	turns := make([]int32, len(positions)) // from 1, of those that are drawn
	for turn, i := range order[:n] {
		turns[i] = int32(turn + 1)
	}
	kept = positions[:0]
	for i, turn := range turns {
		if turn > 0 {
			order[turn-1], kept = int32(first+len(kept)), append(kept, positions[i])
		}
	}
	return kept, order[:n]
}

// split returns the numbers of the training and the validation rows, and uses up the order. Among several files, rows
// whose inputs have the same hash go to the side of the first of them.
func (d draw) split(hashes []uint64) (training, validation []int32) {
	if len(d.files) > 1 {
		sides := map[uint64]bool{hashes[d.order[0]]: false} // something must be left to train on
		for number, hash := range hashes {
			if _, known := sides[hash]; !known {
				sides[hash] = d.heldOut[number]
			}
			d.heldOut[number] = sides[hash]
		}
	}
	training = d.order[:0]
	for _, number := range d.order {
		if d.heldOut[number] {
			validation = append(validation, number)
		} else {
			training = append(training, number)
		}
	}
	return training, validation
}
