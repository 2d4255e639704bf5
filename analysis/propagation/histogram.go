package propagation

import (
	"math"
	"slices"
	"sort"
)

const (
	octaveBits = 10
	octaveBins = 1 << octaveBits
	dropped    = 52 - octaveBits // bits of a float64's fraction
)

// A histogram counts finite values of any size. The bin of y is at most (floor + |y − origin|)/1024 wide: its number is
// the leading bits of that distance. Only octaves that hold a value take memory.
type histogram struct {
	origin, floor   float64
	sides           [2][]*[octaveBins]int64 // below the origin and above, outwards
	least, greatest float64
}

// newHistogram lays out the bins for values like those of a sorted sample. They are finest at its median, or at zero if
// the values crowd towards that from one side.
func newHistogram(sample []float64) histogram {
	n := len(sample)
	origin, floor := sample[n/2], (sample[3*n/4]-sample[n/4])/4
	if nearest := max(sample[0], -sample[n-1]); nearest > 0 && nearest < floor {
		origin, floor = 0, nearest
	}
	_, exponent := math.Frexp(max(floor, 0x1p-52*math.Abs(origin), 0x1p-1000))
	return histogram{origin: origin, floor: math.Ldexp(0.5, exponent), least: math.Inf(1), greatest: math.Inf(-1)}
}

// add counts the values that are not NaN.
func (h *histogram) add(values []float64) {
	base := math.Float64bits(h.floor)
	for _, y := range values {
		if !(h.least <= y && y <= h.greatest) {
			if math.IsNaN(y) {
				continue
			}
			h.least, h.greatest = min(h.least, y), max(h.greatest, y)
		}
		distance := y - h.origin
		side := &h.sides[1-math.Float64bits(distance)>>63] // by the sign bit
		bin := (math.Float64bits(h.floor+math.Abs(distance)) - base) >> dropped
		octave := int(bin / octaveBins)
		for octave >= len(*side) {
			*side = append(*side, nil)
		}
		if (*side)[octave] == nil {
			(*side)[octave] = new([octaveBins]int64)
		}
		(*side)[octave][bin%octaveBins]++
	}
}

// A bin holds the values that come after the first before, in increasing order, up to number through.
type bin struct{ low, high, before, through float64 }

// A ranking lists the bins that hold values, in increasing order.
type ranking []bin

func (h *histogram) ranking() (r ranking) {
	for side, sign := range []float64{-1, 1} {
		edge := func(number int) float64 {
			distance := math.Float64frombits(math.Float64bits(h.floor)+uint64(number)<<dropped) - h.floor
			return min(max(h.origin+sign*distance, h.least), h.greatest)
		}
		for octave, counts := range h.sides[side] {
			for i := 0; counts != nil && i < octaveBins; i++ {
				if counts[i] > 0 {
					inner, outer := edge(octave*octaveBins+i), edge(octave*octaveBins+i+1)
					r = append(r, bin{low: min(inner, outer), high: max(inner, outer), through: float64(counts[i])})
				}
			}
		}
		if side == 0 {
			slices.Reverse(r)
		}
	}
	for i := 1; i < len(r); i++ {
		r[i].before = r[i-1].through
		r[i].through += r[i].before
	}
	return r
}

func (r ranking) count() float64 { return r[len(r)-1].through }

// binOf returns the bin of the value of that rank, from 1 to the count.
func (r ranking) binOf(rank float64) bin {
	return r[sort.Search(len(r), func(i int) bool { return r[i].through >= rank })]
}

// quantile takes the values of a bin as evenly spread.
func (r ranking) quantile(p float64) float64 {
	b := r.binOf(p * r.count())
	return b.low + (b.high-b.low)*(p*r.count()-b.before)/(b.through-b.before)
}

// below returns the number of values below y, likewise.
func (r ranking) below(y float64) float64 {
	b := r[min(len(r)-1, sort.Search(len(r), func(i int) bool { return r[i].high > y }))]
	switch {
	case y >= b.high:
		return b.through
	case y <= b.low:
		return b.before
	}
	return b.before + (b.through-b.before)*(y-b.low)/(b.high-b.low)
}

// surelyBelow returns the number of values in the bins that end below y.
func (r ranking) surelyBelow(y float64) float64 {
	if i := sort.Search(len(r), func(i int) bool { return r[i].high >= y }); i < len(r) {
		return r[i].before
	}
	return r.count()
}

// surelyAbove returns the number of values in the bins that start above y.
func (r ranking) surelyAbove(y float64) float64 {
	if i := sort.Search(len(r), func(i int) bool { return r[i].low > y }); i < len(r) {
		return r.count() - r[i].before
	}
	return 0
}
