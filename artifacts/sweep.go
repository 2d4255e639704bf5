package artifacts

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/zeebo/xxh3"
)

// A Sweep finds out whether rows cross a few levels of each of their values, as a factorial design does. A row left out
// of such a design shares each of its levels with the others, and so does not show the error between the levels.
// Nor does one step of a run show the error on other runs, so it finds runs too.
type Sweep struct {
	table runTable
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

// Add takes a row's inputs, and reports whether further rows can tell it anything.
func (s *Sweep) Add(inputs [][]float64) bool {
	wantsMore := s.table.add(inputs)
	return s.addLevels(inputs) || wantsMore
}

// addLevels reports whether the rows may still be a factorial design.
func (s *Sweep) addLevels(inputs [][]float64) bool {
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

// Levels are some of a sweep's: those of its Factors, or else some of its runs.
type Levels struct {
	Factors []Level
	table   *runTable
	// The runs whose rank under the seed is at most last are among them.
	seed, last uint64
}

// Has reports whether a row's inputs lie on any of the levels. Nil has none.
func (l *Levels) Has(inputs [][]float64) bool {
	if l == nil {
		return false
	}
	if l.Factors == nil {
		return rankOf(l.table.runOf(inputs), l.seed) <= l.last
	}
	return slices.ContainsFunc(l.Factors, func(level Level) bool {
		i, at := 0, level.Factor
		for ; at >= len(inputs[i]); i++ {
			at -= len(inputs[i])
		}
		return float32(inputs[i][at]) == level.Value
	})
}

// rankOf places a hash in a random order.
func rankOf(hash, seed uint64) uint64 { return xxh3.HashSeed(bytesOf([]uint64{hash}), seed) }

// firstRanks returns the last of the first ranks that have nearest to a fraction of the rows, given the rows of each.
// Neither side is left without any.
func firstRanks(sizes map[uint64]int, fraction float64) (last uint64) {
	rows := 0
	for _, size := range sizes {
		rows += size
	}
	ranks, taken := slices.Sorted(maps.Keys(sizes)), 0
	for i, rank := range ranks[:len(ranks)-1] {
		if i > 0 && 2*taken+sizes[rank] >= 2*int(math.Round(fraction*float64(rows))) {
			break
		}
		last, taken = rank, taken+sizes[rank]
	}
	return last
}

// Run returns a hash that is the same for the steps of one run, and for equal inputs. It must follow HoldOut.
func (s *Sweep) Run(inputs [][]float64) uint64 { return s.table.runOf(inputs) }

// HoldOut chooses levels that have about a fraction of the rows, or nil if the rows are neither a sweep nor steps of
// runs.
func (s *Sweep) HoldOut(fraction float64, seed uint64) *Levels {
	sizes := s.table.find()
	if factors := s.factors(); factors != nil {
		held := s.factorLevels(factors, fraction, seed)
		if sizes == nil || !s.leaksRuns(factors, held) {
			if held == nil {
				return nil
			}
			return &Levels{Factors: held}
		}
	}
	if sizes == nil || fraction == 0 {
		return nil
	}
	ranked := map[uint64]int{}
	for run, size := range sizes {
		ranked[rankOf(run, seed)] = size
	}
	return &Levels{table: &s.table, seed: seed, last: firstRanks(ranked, fraction)}
}

// factors returns those of a factorial design, or nil if the rows are none.
func (s *Sweep) factors() []int {
	factors := slices.Sorted(maps.Keys(s.counts))
	isContinuous := func(factor int) bool { return 2*len(s.counts[factor]) > s.rows }
	if s.failed || len(factors) < 2 || slices.ContainsFunc(factors, isContinuous) {
		return nil
	}
	return factors
}

// leaksRuns reports whether a design is better held out by runs: some factor was drawn at random, or all the held
// levels are steps that cross two or more other factors.
func (s *Sweep) leaksRuns(factors []int, held []Level) bool {
	isDrawn := func(factor int) bool { return areDrawn(slices.Sorted(maps.Keys(s.counts[factor]))) }
	finest := slices.MaxFunc(factors, func(a, b int) int { return len(s.counts[a]) - len(s.counts[b]) })
	isCoarser := func(level Level) bool { return len(s.counts[level.Factor]) < len(s.counts[finest]) }
	hasCoarser := func(factor int) bool { return isCoarser(Level{Factor: factor}) }
	onlySteps := held != nil && slices.ContainsFunc(factors, hasCoarser) && !slices.ContainsFunc(held, isCoarser)
	return slices.ContainsFunc(factors, isDrawn) || len(factors) > 2 && onlySteps
}

// factorLevels is HoldOut for a factorial design. The factors take turns, the coarsest first. The ends of a factor
// stay, so that the levels held out lie between others.
func (s *Sweep) factorLevels(factors []int, fraction float64, seed uint64) (held []Level) {
	const mostOver = 2.6 // times the fraction: a level of three for a fifth, and of four for a tenth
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
