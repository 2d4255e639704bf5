package support

import (
	"math/rand/v2"
	"slices"

	"fnmflow/quantity"
)

// A Survey takes rows one at a time, and keeps their ranges and a random sample of a bounded size.
type Survey struct {
	layout
	least, greatest, scratch []float64
	solved, failed           reservoir
}

// A reservoir holds a uniform sample of the rows offered to it.
type reservoir struct {
	rows          [][]float64
	most, offered int
	random        *rand.Rand
}

func newReservoir(most int) reservoir {
	return reservoir{most: most, random: rand.New(rand.NewPCG(1, 1))}
}

func (r *reservoir) offer(row []float64) {
	r.offered++
	if len(r.rows) < r.most {
		r.rows = append(r.rows, slices.Clone(row))
	} else if at := r.random.IntN(r.offered); at < r.most {
		copy(r.rows[at], row)
	}
}

// sampleRows is the size of a survey's sample.
func (l *layout) sampleRows() int {
	const leastRows, mostRows, mostValues = 32, 2048, 1 << 18
	return min(max(mostValues/max(l.size, 1), leastRows), mostRows)
}

// Memory returns the bytes that a survey of so many rows takes at most, and those that its support then keeps.
func Memory(inputs []quantity.Quantity, rows int) (surveying, kept int) {
	const sliceHeader, perFeature, copies = 24, 160, 6
	l := newLayout(inputs)
	sample := min(rows, l.sampleRows()) * (8*l.size + sliceHeader)
	if l.values > mostJoint {
		return sample + perFeature*l.size, perFeature * l.size
	}
	return copies * sample, 2*sample + perFeature*l.size
}

// NewSurvey returns a survey of no rows.
func NewSurvey(inputs []quantity.Quantity) *Survey {
	l := newLayout(inputs)
	return &Survey{layout: l, solved: newReservoir(l.sampleRows()), failed: newReservoir(l.sampleRows())}
}

// Add takes the inputs of a solved row.
func (s *Survey) Add(inputs [][]float64) {
	x := s.featuresOf(inputs)
	if s.least == nil {
		s.least, s.greatest = slices.Clone(x), slices.Clone(x)
	}
	for j, v := range x {
		s.least[j], s.greatest[j] = min(s.least[j], v), max(s.greatest[j], v)
	}
	s.solved.offer(x)
}

// AddFailed takes those of a row on which the solver failed. They may be missing.
func (s *Survey) AddFailed(inputs [][]float64) {
	x := s.featuresOf(inputs)[:s.values]
	if s.values <= mostJoint && !slices.ContainsFunc(x, func(v float64) bool { return !quantity.IsFinite(v) }) {
		s.failed.offer(x)
	}
}

func (s *Survey) featuresOf(inputs [][]float64) []float64 {
	s.scratch = slices.Grow(s.scratch[:0], s.size)
	return s.features(s.scratch, inputs)
}

// Support returns the region around the rows, of which at least one is solved. They stand for so many solved ones, the
// number that the failed ones compare with.
func (s *Survey) Support(solvedInAll int) *Support {
	support := &Support{layout: s.layout}
	solved := s.solved.rows
	support.setRanges(s.least, s.greatest)
	support.fitIntervals(solved)
	support.setBounds()
	support.setPlaces()
	support.fitConstraints(solved)
	if s.values == 0 || s.values > mostJoint {
		return support
	}
	support.fitNeighbours(solved)

	// The failed rows are thinned as the solved ones were.
	failed := s.failed.rows
	s.failed.random.Shuffle(len(failed), func(i, j int) { failed[i], failed[j] = failed[j], failed[i] })
	failed = failed[:min(len(failed), s.failed.offered*len(solved)/solvedInAll)]
	if len(failed) > 0 && support.solved.points != nil {
		support.fitFailedRegions(failed, support.fitFailures(solved, failed))
	}
	// The slabs are in the order that Open gives them.
	slices.SortStableFunc(support.slabs, func(a, b slab) int { return len(a.weights) - len(b.weights) })
	return support
}
