package trainset

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
)

// A Draw is the rows of a model, and their numbers in random order.
type Draw struct {
	Selection
	order   []int32
	heldOut []bool // by number
}

// Draw takes n of the rows, and uses up s. The files take turns, each in the random order that it would have alone, so
// a small one is soon used whole. A fraction of each file's is held out, spread evenly through its order. So fewer rows
// are a subset of more, and hold out a subset of what more do.
func (s Selection) Draw(n int, seed int64, fraction float64) Draw {
	counts := make([]int, len(s.Files))
	for left := n; left > 0; {
		for i := range counts {
			if left > 0 && counts[i] < len(s.positions[i]) {
				counts[i], left = counts[i]+1, left-1
			}
		}
	}
	orders, first := make([][]int32, len(counts)), 0
	for i, count := range counts {
		s.positions[i], orders[i] = drawFrom(s.positions[i], count, first, seed)
		first += count
	}
	runtime.GC() // with very many rows, these lists are most of the memory
	d := Draw{s, make([]int32, 0, n), make([]bool, n)}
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
func drawFrom(positions []int32, n, first int, seed int64) (kept, order []int32) {
	order = make([]int32, len(positions))
	for i := range order {
		order[i] = int32(i)
	}
	rand.New(rand.NewPCG(uint64(seed), 0)).Shuffle(len(order), func(i, j int) {
		order[i], order[j] = order[j], order[i]
	})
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

// First returns the rows that were drawn first, n at most. It must come before Split.
func (d Draw) First(n int) Selection { return d.Only(d.order[:min(d.Len(), n)]) }

// Order returns the numbers of the rows as they were drawn. It must come before Split.
func (d Draw) Order() []int32 { return d.order }

// Split returns the numbers of the training and the validation rows, and uses up the order. Rows whose inputs have the
// same hash go to the side of the first of them.
func (d Draw) Split(hashes []uint64) (training, validation []int32) {
	const unseen = -1
	firsts := map[uint64]int32{} // only of the hashes that some held-out row has
	for number, hash := range hashes {
		if d.heldOut[number] {
			firsts[hash] = unseen
		}
	}
	for number, hash := range hashes {
		switch first, contested := firsts[hash]; {
		case hash == hashes[d.order[0]]: // something must be left to train on
			d.heldOut[number] = false
		case first == unseen:
			firsts[hash] = int32(number)
		case contested:
			d.heldOut[number] = d.heldOut[first]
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
