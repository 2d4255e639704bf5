package support

import (
	"math"
	"slices"

	"fnmflow/quantity"
)

// falseAlarms is the share of fresh draws that one view may find far.
const falseAlarms = 0.005

// An interval is what the rows say of one feature alone.
type interval struct {
	// A value from low to high is near. The rows lie from least to greatest.
	low, high, least, greatest float64
	logarithmic                bool
}

// A gap lies between two levels of a vector's value. A value from low to high is far from both.
type gap struct {
	feature                 int
	below, low, high, above float64
}

// warp leads to the scale on which the feature's distances are measured.
func (i *interval) warp(v float64) float64 {
	if i.logarithmic {
		return math.Log(max(v, math.SmallestNonzeroFloat64))
	}
	return v
}

// slope is the derivative of warp.
func (i *interval) slope(v float64) float64 {
	if i.logarithmic {
		return 1 / max(v, math.SmallestNonzeroFloat32)
	}
	return 1
}

// shift moves v by a distance on the warped scale.
func (i *interval) shift(v, distance float64) float64 {
	if i.logarithmic {
		return v * math.Exp(distance)
	}
	return v + distance
}

func (i *interval) length() float64 { return i.warp(i.greatest) - i.warp(i.least) }

// extend makes the values near that lie within some distances of first and last, or within the range as rounded.
func (i *interval) extend(first, last, below, above float64) {
	rounding := quantity.SingleRounding
	if i.least < i.greatest && (float64(float32(i.least)) != i.least || float64(float32(i.greatest)) != i.greatest) {
		rounding = quantity.Rounding // the rows have double precision, and may need it
	}
	i.low = min(i.shift(first, -below), i.least-rounding*math.Abs(i.least))
	i.high = max(i.shift(last, above), i.greatest+rounding*math.Abs(i.greatest))
}

// setRanges starts the intervals. All the features of a channel have the range of its values.
func (s *Support) setRanges(least, greatest []float64) {
	s.intervals = make([]interval, s.size)
	for j := range s.values {
		s.intervals[j] = interval{least: least[j], greatest: greatest[j]}
	}
	for j := s.values; j < s.size; j++ {
		first := j - (j-s.values)%perChannel
		s.intervals[j] = interval{least: least[first+channelLeast], greatest: greatest[first+channelGreatest]}
	}
}

// fitIntervals completes the intervals, and finds the gaps, from a sample of the rows' features.
func (s *Support) fitIntervals(rows [][]float64) {
	s.chooseLogarithms(rows)
	columns := make([]column, s.size)
	for j := range columns {
		i := &s.intervals[j]
		values := valuesOf(rows, j)
		for r, v := range values {
			values[r] = i.warp(v)
		}
		columns[j] = newColumn(values)
		if j < s.values && s.values <= mostJoint {
			s.findGaps(j, rows)
		}
	}
	reach := tailReach(columns, len(rows))
	for j, c := range columns {
		i := &s.intervals[j]
		below, above := c.tolerances(reach, len(rows))
		first, last := rows[c.ends[0].row][j], rows[c.ends[1].row][j]
		if j < s.values {
			i.extend(first, last, below, above)
			continue
		}
		otherGrid := resolution * i.length()
		i.extend(first, last, max(below, otherGrid), max(above, otherGrid))
		switch (j - s.values) % perChannel {
		case channelMean:
			if i.length() > 0 {
				*i = interval{first - max(below, otherGrid), last + max(above, otherGrid), first, last, false}
			}
		case channelLeast: // a field that is flatter than the rows lies among them
			i.high = math.MaxFloat64
		case channelGreatest:
			i.low = -math.MaxFloat64
		}
	}
}

// valuesOf returns one feature of each row.
func valuesOf(rows [][]float64, feature int) []float64 {
	values := make([]float64, len(rows))
	for r, row := range rows {
		values[r] = row[feature]
	}
	return values
}

// chooseLogarithms marks the vector values that span decades. Among very many, some seem not to by chance, so there a
// large majority decides for all that are positive.
func (s *Support) chooseLogarithms(rows [][]float64) {
	count := 0
	for j := range s.values {
		if s.intervals[j].least > 0 && spansDecades(valuesOf(rows, j)) {
			s.intervals[j].logarithmic = true
			count++
		}
	}
	if s.values > mostJoint && 4*count > 3*s.values {
		for j := range s.values {
			s.intervals[j].logarithmic = s.intervals[j].least > 0
		}
	}
}

// spansDecades reports whether positive values crowd at the low end of their range, and their logarithms do not.
func spansDecades(values []float64) bool {
	sorted := slices.Sorted(slices.Values(values))
	n := len(sorted)
	least, greatest := sorted[0], sorted[n-1]
	median := math.Sqrt(sorted[(n-1)/2] * sorted[n/2])
	return median-least < 0.3*(greatest-least) && math.Log(median/least) < 0.75*math.Log(greatest/least)
}

// findGaps adds the wide gaps of a feature that have a level on each side: several rows with nearly the same value.
func (s *Support) findGaps(feature int, rows [][]float64) {
	const levelWidth = 0.02 // of the gap
	i := &s.intervals[feature]
	sorted := valuesOf(rows, feature)
	slices.Sort(sorted)
	span := func(from, to int) float64 { return i.warp(sorted[to]) - i.warp(sorted[from]) }
	others, tolerance := min(max(len(rows)/30, 1), 4), resolution*i.length()
	for r := others; r+1+others < len(rows); r++ {
		width := span(r, r+1)
		if width > 2*tolerance && max(span(r-others, r), span(r+1, r+1+others)) < levelWidth*width {
			below, above := sorted[r], sorted[r+1]
			s.gaps = append(s.gaps, gap{feature, below, i.shift(below, tolerance), i.shift(above, -tolerance), above})
		}
	}
}

// setBounds copies the low and the high of each interval to where they are read fastest.
func (s *Support) setBounds() {
	for _, i := range s.intervals {
		s.lows = append(s.lows, i.low)
		s.highs = append(s.highs, i.high)
	}
}

func (s *Support) outsideRange(x []float64) (worst finding) {
	for j, v := range x {
		if i := &s.intervals[j]; v < i.low || v > i.high {
			distance := max(i.warp(i.least)-i.warp(v), i.warp(v)-i.warp(i.greatest))
			if fraction := distance / s.unit(j); fraction > worst.fraction {
				worst = s.blame(j, fraction, OutsideRange)
			}
		}
	}
	return worst
}

// unit returns the length that a feature's distances are measured by.
func (s *Support) unit(feature int) float64 {
	if feature >= s.values {
		feature += channelLeast - (feature-s.values)%perChannel
	}
	return s.intervals[feature].length()
}

func (s *Support) betweenLevels(x []float64) (worst finding) {
	for _, g := range s.gaps {
		if v := x[g.feature]; g.low < v && v < g.high {
			i := &s.intervals[g.feature]
			fraction := min(i.warp(v)-i.warp(g.below), i.warp(g.above)-i.warp(v)) / i.length()
			if fraction > worst.fraction {
				worst = finding{fraction, g.feature, g.below, g.above, BetweenLevels}
			}
		}
	}
	return worst
}
