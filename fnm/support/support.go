// Package support knows where a model's solved rows lie, and so whether a sample is near the data.
//
// A sample is near if it looks like one more row in each of four views: along each value alone, along the directions
// in which the rows are thin or the solver fails, in the distance to the nearest row, and in the shape of each field.
// Each view allows what the rows do when left out in turn, so that a fresh draw is seldom far, whatever the dimension.
package support

import (
	"fmt"
	"math"

	"fnmflow/quantity"
)

const (
	// resolution is the share of a range within which a sample is near a row, however dense the rows are.
	resolution = 1.0 / 16
	// mostJoint is the most vector values that are studied together.
	mostJoint = 64
)

// A Support is the region around some rows. Its methods may be called concurrently.
type Support struct {
	layout
	intervals   []interval // of each feature
	lows, highs []float64  // of each interval
	gaps        []gap
	slabs       []slab
	shapes      []shape
	roughnesses []roughness
	// solved and failed are rows in the coordinates of place. A sample within radius of a solved one is near it.
	solved, failed  tree
	radius          float64
	origins, scales []float64
	warped          []int // the vector values that are logarithmic
}

// A Cause is the way in which a sample is far from the data.
type Cause int

// The causes.
const (
	OutsideRange  Cause = iota // a value lies well outside its range
	BetweenLevels              // a value lies in a wide gap between those of the rows
	OffConstraint              // the values break a relation that the rows keep
	NoRowNearby                // the values are familiar, and their combination is not
	SolverFailed               // the rows around it failed
	OtherShape                 // a field has a familiar range, and another shape or roughness
)

// An Excess says how far a sample lies from the rows that a model saw in training.
type Excess struct {
	// Fraction is 0 near the data. Otherwise it is the distance from the rows, with each input over the length of its
	// range, in the logarithm if it spans decades. It is infinite if an input that never varied has another value.
	Fraction float64
	// Name is that of the component or the field's channel that is most at fault, and Value its value there. Low and
	// High are the ends of its range, or of the gap that it lies in. OtherShape has only the field's Name.
	Name      string
	Value     float64
	Low, High float64
	Cause     Cause
}

func (e Excess) String() string {
	if e.Fraction == 0 {
		return "within the ranges seen in training"
	}
	digits := 4
	text := func(v float64) string { return fmt.Sprintf("%.*g", digits, v) }
	looksSame := func(a, b float64) bool { return a != b && text(a) == text(b) }
	for digits < 17 && (looksSame(e.Value, e.Low) || looksSame(e.Value, e.High) || looksSame(e.Low, e.High)) {
		digits++
	}
	start := fmt.Sprintf("%s is %s, and ", e.Name, text(e.Value))
	switch e.Cause {
	case OtherShape:
		return e.Name + " has a shape or a roughness unlike that of any training row"
	case BetweenLevels:
		return start + fmt.Sprintf("training saw nothing between %s and %s", text(e.Low), text(e.High))
	case OffConstraint:
		return start + "with the other inputs that breaks a relation which the training rows keep"
	case NoRowNearby:
		return start + "no training row has that with such values of the other inputs"
	case SolverFailed:
		return start + "the solver failed on the rows around this point"
	}
	return start + fmt.Sprintf("training saw %s to %s", text(e.Low), text(e.High))
}

// A finding is an Excess that names its feature by number.
type finding struct {
	fraction  float64
	feature   int
	low, high float64
	cause     Cause
}

// Excess compares one sample, a slice for each input, with the rows. The first view that finds it far gives the cause.
// See [Support.On] for other grids. [Support.Record] has every view too, for exports.
func (s *Support) Excess(inputs [][]float64) Excess {
	var memory [mostJoint]float64
	x := s.features(memory[:0], inputs)
	var f finding
	if !isWithin(x, s.lows, s.highs) {
		f = s.outsideRange(x)
	}
	if f.fraction == 0 && s.gaps != nil {
		f = s.betweenLevels(x)
	}
	if f.fraction == 0 && s.slabs != nil {
		f = s.outsideSlab(x)
	}
	if f.fraction == 0 {
		f = s.isolated(x)
	}
	if f.fraction != 0 {
		return Excess{f.fraction, s.name(f.feature), x[f.feature], f.low, f.high, f.cause}
	}
	if excess := s.otherShape(inputs); excess.Fraction != 0 {
		return excess
	}
	return s.rougher(inputs)
}

// blame returns a finding about a feature and its range.
func (s *Support) blame(feature int, fraction float64, cause Cause) finding {
	return finding{fraction, feature, s.intervals[feature].least, s.intervals[feature].greatest, cause}
}

// FromRanges returns the support of so many rows of which only the least and the greatest of each value are known.
// It allows for normal tails. logarithmic tells the values of vectors that span decades.
func FromRanges(inputs []quantity.Quantity, least, greatest [][]float64, rows int,
	logarithmic func(input, value int) bool,
) *Support {
	s := &Support{layout: newLayout(inputs)}
	s.setRanges(s.features(nil, least), s.features(nil, greatest))
	n := float64(max(rows, 2))
	tolerance := math.Log1p(2*float64(s.size)/(n*falseAlarms)) / (3 * math.Log(n))
	for j := range s.intervals {
		i := &s.intervals[j]
		if j < s.values {
			i.logarithmic = logarithmic(s.locate(j))
		}
		i.extend(i.least, i.greatest, tolerance*i.length(), tolerance*i.length())
	}
	s.setBounds()
	return s
}
