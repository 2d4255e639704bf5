package artifacts

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
)

// A Sweep finds out whether rows cross a few levels of each of their values, as a factorial design does. A row left out
// of such a design shares each of its levels with the others, and so does not show the error between the levels.
type Sweep struct {
	most  float64 // combinations of levels
	first []float32
	// counts has the rows on each level, for the values that vary.
	counts map[int]map[float32]int
	rows   int
	failed bool
}

// NewSweep returns a sweep for at most so many rows. They must fill a quarter of the combinations of their levels.
func NewSweep(rows int) *Sweep {
	return &Sweep{most: 4 * float64(rows), counts: map[int]map[float32]int{}}
}

// Add takes a row's inputs, and reports whether the rows may still be a sweep.
func (s *Sweep) Add(inputs [][]float64) bool {
	const mostLevels = 1 << 12
	length := 0
	for _, values := range inputs {
		length += len(values)
	}
	if s.rows > 0 && length != len(s.first) { // meshes of different sizes
		s.failed = true
	}
	at, combinations := 0, 1.0
	for _, values := range inputs {
		for _, v := range values {
			if s.failed {
				return false
			}
			if s.rows == 0 {
				s.first = append(s.first, float32(v))
			}
			if s.counts[at] == nil && float32(v) != s.first[at] {
				s.counts[at] = map[float32]int{s.first[at]: s.rows}
			}
			if levels := s.counts[at]; levels != nil {
				levels[float32(v)]++
				combinations *= float64(len(levels))
				s.failed = combinations > s.most || len(levels) > mostLevels
			}
			at++
		}
	}
	s.rows++
	return !s.failed
}

// A Level is one value of one factor, which is a position among all the values of the inputs.
type Level struct {
	Factor int
	Value  float32
}

// Levels are some of a sweep's.
type Levels []Level

// Has reports whether a row's inputs lie on any of the levels.
func (l Levels) Has(inputs [][]float64) bool {
	return slices.ContainsFunc(l, func(level Level) bool {
		i, at := 0, level.Factor
		for ; at >= len(inputs[i]); i++ {
			at -= len(inputs[i])
		}
		return float32(inputs[i][at]) == level.Value
	})
}

// HoldOut chooses levels that have about a fraction of the rows, or none if the rows are no sweep. The factors take
// turns, the coarsest first. The ends of a factor stay, so that the levels held out lie between others.
func (s *Sweep) HoldOut(fraction float64, seed uint64) (held Levels) {
	const mostOver = 2.6 // times the fraction: a level of three for a fifth, and of four for a tenth
	factors := slices.Sorted(maps.Keys(s.counts))
	isContinuous := func(factor int) bool { return 2*len(s.counts[factor]) > s.rows }
	if s.failed || len(factors) < 2 || slices.ContainsFunc(factors, isContinuous) {
		return nil
	}
	random := rand.New(rand.NewPCG(seed, 0))
	random.Shuffle(len(factors), func(i, j int) { factors[i], factors[j] = factors[j], factors[i] })
	slices.SortStableFunc(factors, func(a, b int) int { return cmp.Compare(len(s.counts[a]), len(s.counts[b])) })
	inner, left := make([][]float32, len(factors)), make([]float64, len(factors))
	for f, factor := range factors {
		inner[f], left[f] = innerLevels(s.counts[factor], random), 1
	}
	share := 0.0
	for added := true; added; {
		added = false
		for f, factor := range factors {
			if len(inner[f]) == 0 {
				continue
			}
			own := float64(s.counts[factor][inner[f][0]]) / float64(s.rows)
			next := share + (1-share)*own/left[f]
			if next > mostOver*fraction || held != nil && math.Abs(next-fraction) >= math.Abs(share-fraction) {
				continue
			}
			held = append(held, Level{factor, inner[f][0]})
			inner[f], left[f] = inner[f][1:], left[f]-own
			share, added = next, true
		}
	}
	return held
}

// innerLevels returns all but the ends, in a random order that takes every other level before any two neighbours.
func innerLevels(counts map[float32]int, random *rand.Rand) []float32 {
	levels := slices.Sorted(maps.Keys(counts))
	var halves [2][]float32
	for k, level := range levels[1 : len(levels)-1] {
		halves[k%2] = append(halves[k%2], level)
	}
	for _, half := range halves {
		random.Shuffle(len(half), func(i, j int) { half[i], half[j] = half[j], half[i] })
	}
	return append(halves[0], halves[1]...)
}
