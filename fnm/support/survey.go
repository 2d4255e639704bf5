package support

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// A Survey takes rows one at a time, and keeps their ranges and a random sample of a bounded size.
type Survey struct {
	layout
	least, greatest, scratch []float64
	// probes has those of each input. A solved row has their values after its features.
	probes         [][]int
	solved, failed reservoir
	roughnesses    []roughness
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
	sample, probes := min(rows, l.sampleRows())*(8*l.size+sliceHeader), 0
	for _, q := range inputs {
		probes += len(probesOf(q))
	}
	kept = perFeature*l.size + 8*probes*mostProbes
	surveying = kept + copies*8*probes*min(rows, l.sampleRows())
	if l.values > mostJoint {
		return surveying + sample, kept
	}
	return surveying + copies*sample, kept + 2*sample
}

// NewSurvey returns a survey of no rows.
func NewSurvey(inputs []quantity.Quantity) *Survey {
	l := newLayout(inputs)
	s := &Survey{layout: l, solved: newReservoir(l.sampleRows()), failed: newReservoir(l.sampleRows())}
	for i, q := range inputs {
		s.probes = append(s.probes, probesOf(q))
		if steps := stepsOf(q, q); steps.size > 0 {
			s.roughnesses = append(s.roughnesses, roughness{i, make([]float64, q.Channels()), steps})
		}
	}
	return s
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
	s.scratch = append(s.scratch[:0], x...)
	for i, probes := range s.probes {
		if len(inputs[i]) == s.inputs[i].Size() {
			s.scratch = lists.Pick(s.scratch, inputs[i], probes)
		} else { // such a field has no shape
			s.scratch = append(s.scratch, slices.Repeat([]float64{math.NaN()}, len(probes))...)
		}
	}
	s.solved.offer(s.scratch)
	for _, r := range s.roughnesses {
		r.include(inputs[r.input])
	}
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

// fitShapes gives a support the shape of each field.
func (s *Survey) fitShapes(support *Support) {
	const leastRows = 8
	rows, first := s.solved.rows, s.size
	for input, probes := range s.probes {
		var values []float64
		for _, row := range rows {
			values = append(values, row[first:][:len(probes)]...)
		}
		if probes != nil && len(rows) >= leastRows && !floats.HasNaN(values) {
			support.fitShape(input, probes, mat.NewDense(len(rows), len(probes), values))
		}
		first += len(probes)
	}
	if len(rows) >= leastRows {
		support.roughnesses = s.roughnesses
	}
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
	s.fitShapes(support)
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
