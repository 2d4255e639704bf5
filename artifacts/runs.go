package artifacts

import (
	"maps"
	"math"
	"slices"

	"github.com/zeebo/xxh3"
)

// A run is the rows that agree in all inputs but their steps, such as the time. The runs are the levels of one factor
// that spans all the other inputs, so a [Sweep] holds them out whole.

// mostKeys bounds what a sweep keeps of its first rows to find their runs. An input of more than mostStepValues, such
// as a field, is no step.
const mostKeys, mostStepValues = 1 << 18, 64

// A runTable has a key for each value of the short inputs and for each long input, row after row.
type runTable struct {
	keys   []uint64
	width  int
	isStep []bool // of each key, once the runs are found
	isLong []bool
	closed bool
}

// eachKey visits the keys of a row. That of a value is its bits in single precision.
func eachKey(inputs [][]float64, visit func(key uint64, isLong bool)) {
	for _, values := range inputs {
		if len(values) > mostStepValues {
			visit(xxh3.Hash(bytesOf(values)), true)
			continue
		}
		for _, v := range values {
			visit(uint64(math.Float32bits(float32(v)+0)), false) // adding 0 drops the sign of a zero
		}
	}
}

// add takes a row, and reports whether it wants more.
func (t *runTable) add(inputs [][]float64) bool {
	if t.closed {
		return false
	}
	before := len(t.keys)
	eachKey(inputs, func(key uint64, isLong bool) {
		t.keys = append(t.keys, key)
		if before == 0 {
			t.width, t.isLong = t.width+1, append(t.isLong, isLong)
		}
	})
	if len(t.keys) != before+t.width { // small meshes of different sizes
		t.keys, t.closed = nil, true
	}
	t.closed = t.closed || len(t.keys) >= mostKeys || t.width < 2 || !slices.Contains(t.isLong, false)
	return !t.closed
}

// term is what a key adds to the hash of its run.
func term(key uint64, at int) uint64 { return xxh3.HashSeed(bytesOf([]uint64{key}), uint64(at)) }

// find marks the steps, and returns the rows in each run, or nil if there are no steps. A key is a step if the rows
// fall into far fewer groups without it, none of them large.
func (t *runTable) find() (sizes map[uint64]int) {
	const fewer, largest, leastFurtherLevels = 0.75, 0.25, 4
	if len(t.keys) == 0 {
		return nil
	}
	runs := make([]uint64, len(t.keys)/t.width)
	for i, key := range t.keys {
		runs[i/t.width] += term(key, i%t.width)
	}
	t.isStep = make([]bool, t.width)
	groups := len(countsOf(runs))
	for _, at := range t.candidates() {
		if sizes != nil && len(t.levels(at)) < leastFurtherLevels {
			continue
		}
		without := slices.Clone(runs)
		for row := range without {
			without[row] -= term(t.keys[row*t.width+at], at)
		}
		counts := countsOf(without)
		areSmall := float64(slices.Max(slices.Collect(maps.Values(counts)))) <= largest*float64(len(runs))
		if float64(len(counts)) <= fewer*float64(groups) && areSmall {
			t.isStep[at], runs, sizes, groups = true, without, counts, len(counts)
		}
	}
	return sizes
}

// candidates lists the short keys: those on regular levels first, and of those the finest, as a time would be.
func (t *runTable) candidates() []int {
	var short []int
	fineness := make([]int, t.width)
	for at, isLong := range t.isLong {
		if isLong {
			continue
		}
		short = append(short, at)
		if levels := t.levels(at); !areDrawn(levels) {
			fineness[at] = len(levels)
		}
	}
	slices.SortStableFunc(short, func(a, b int) int { return fineness[b] - fineness[a] })
	return short
}

// levels returns the distinct values of a short key, in increasing order.
func (t *runTable) levels(at int) (levels []float32) {
	for i := at; i < len(t.keys); i += t.width {
		levels = append(levels, math.Float32frombits(uint32(t.keys[i])))
	}
	slices.Sort(levels)
	return slices.Compact(levels)
}

// runOf returns the hash that the rows of one run share.
func (t *runTable) runOf(inputs [][]float64) (run uint64) {
	at := 0
	eachKey(inputs, func(key uint64, _ bool) {
		if at >= len(t.isStep) || !t.isStep[at] {
			run += term(key, at)
		}
		at++
	})
	return run
}

func countsOf(runs []uint64) map[uint64]int {
	counts := map[uint64]int{}
	for _, run := range runs {
		counts[run]++
	}
	return counts
}

// areDrawn reports whether increasing levels look drawn at random: the gaps between chosen ones seldom both widen and
// narrow.
func areDrawn(levels []float32) bool {
	const leastLevels, clearly = 8, 1.2
	widenings, narrowings := 0, 0
	for i := 2; i < len(levels); i++ {
		switch before, after := levels[i-1]-levels[i-2], levels[i]-levels[i-1]; {
		case after > clearly*before:
			widenings++
		case before > clearly*after:
			narrowings++
		}
	}
	return len(levels) >= leastLevels && 5*min(widenings, narrowings) >= len(levels)-2
}
