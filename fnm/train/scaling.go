package train

import (
	"cmp"
	"math"
	"slices"

	"fnmflow/quantity"
)

// A Summary holds the statistics of each value of a quantity over the samples added so far.
type Summary struct {
	quantity.Quantity
	Count          int
	Mean, Min, Max []float64
	squares        []float64 // Σ (x − Mean)²
}

// NewSummary returns the summary of no samples.
func NewSummary(q quantity.Quantity) *Summary {
	fill := func(x float64) []float64 { return slices.Repeat([]float64{x}, q.Size()) }
	return &Summary{Quantity: q, Mean: fill(0), squares: fill(0), Min: fill(math.Inf(1)), Max: fill(math.Inf(-1))}
}

// Add includes one sample, by Welford's update.
func (s *Summary) Add(sample []float64) {
	s.Count++
	share := 1 / float64(s.Count)
	for i, x := range sample {
		distance := x - s.Mean[i]
		s.Mean[i] += distance * share
		s.squares[i] += distance * (x - s.Mean[i])
		if x < s.Min[i] {
			s.Min[i] = x
		}
		if x > s.Max[i] {
			s.Max[i] = x
		}
	}
}

// overPoints returns the mean of f over the values of one channel.
func (s *Summary) overPoints(channel int, f func(i int) float64) float64 {
	sum := 0.0
	for i, channels := channel, s.Channels(); i < len(s.Mean); i += channels {
		sum += f(i)
	}
	return sum / float64(s.Points())
}

// Range returns the least and the greatest value of a channel, over all points.
func (s *Summary) Range(channel int) (least, greatest float64) {
	least, greatest = math.Inf(1), math.Inf(-1)
	for i, channels := channel, s.Channels(); i < len(s.Mean); i += channels {
		least, greatest = min(least, s.Min[i]), max(greatest, s.Max[i])
	}
	return least, greatest
}

// RootMeanSquare returns that of a channel, over all samples and points.
func (s *Summary) RootMeanSquare(channel int) float64 {
	return math.Sqrt(s.overPoints(channel, func(i int) float64 { return s.Mean[i]*s.Mean[i] + s.variance(i) }))
}

// A Scaling relates a quantity to the numbers that a network sees: value = Shift + Scale·number, value by value.
type Scaling struct {
	Channels     int
	Shift, Scale []float64
}

// Unscaled returns the scaling that changes nothing.
func Unscaled(q quantity.Quantity) Scaling {
	return Scaling{q.Channels(), make([]float64, q.Size()), slices.Repeat([]float64{1}, q.Size())}
}

// A channelSpread splits the variance of a channel into that of its mean over the points, and that between samples.
// A part that rounding explains is zero.
type channelSpread struct{ mean, between, within float64 }

func (s *Summary) variance(i int) float64 { return s.squares[i] / float64(s.Count) }

func (s *Summary) spreadOf(channel int) (c channelSpread) {
	const rounding = 1e-26 // of a variance, as a fraction of the mean square
	c.mean = s.overPoints(channel, func(i int) float64 { return s.Mean[i] })
	c.between = s.overPoints(channel, func(i int) float64 { return (s.Mean[i] - c.mean) * (s.Mean[i] - c.mean) })
	c.within = s.overPoints(channel, s.variance)
	noise := rounding * (c.mean*c.mean + c.between)
	if c.within <= noise {
		c.within = 0
	}
	if c.between <= noise {
		c.between = 0
	}
	return c
}

// Standard returns the scaling under which each channel has mean zero and the given spread. A field's mean, and if
// local its spread, are taken point by point, unless sampling noise explains how the mean varies: that would only add
// noise to a problem that looks the same everywhere.
func (s *Summary) Standard(spread float64, local bool) Scaling {
	const significant = 10 // times the variance of a sample mean
	const floor = 0.01     // added to a point's variance, as a fraction of the channel's
	scaling := Unscaled(s.Quantity)
	for channel := range scaling.Channels {
		c := s.spreadOf(channel)
		pointwise := c.within > 0 && c.between*float64(s.Count) > significant*c.within
		for i := channel; i < len(s.Mean); i += scaling.Channels {
			shift, square := c.mean, c.within+c.between
			if pointwise {
				shift, square = s.Mean[i], c.within
			}
			if pointwise && local {
				square = s.variance(i) + floor*c.within
			}
			scaling.Shift[i], scaling.Scale[i] = shift, cmp.Or(math.Sqrt(square), math.Abs(c.mean), 1)/spread
		}
	}
	return scaling
}

// Pin changes an output's scaling so that a channel which is the same in every sample is predicted as it is, whatever
// the network says. It leaves such a channel a scale that is negligible beside every other.
func (s *Summary) Pin(scaling Scaling) {
	const negligible = 1e-9
	scale := negligible * slices.Min(scaling.Scale)
	for channel := range scaling.Channels {
		if s.spreadOf(channel).within > 0 {
			continue
		}
		for i := channel; i < len(s.Mean); i += scaling.Channels {
			scaling.Shift[i], scaling.Scale[i] = s.Mean[i], scale
		}
	}
}

// Encode writes the numbers of one sample to dst, channels first.
func (s Scaling) Encode(dst []float32, sample []float64) {
	points := len(sample) / s.Channels
	for c := range s.Channels {
		for p, i := 0, c; p < points; p, i = p+1, i+s.Channels {
			dst[c*points+p] = float32((sample[i] - s.Shift[i]) / s.Scale[i])
		}
	}
}

// Decode is the inverse of Encode.
func (s Scaling) Decode(sample []float64, numbers []float32) {
	points := len(sample) / s.Channels
	for c := range s.Channels {
		for p, i := 0, c; p < points; p, i = p+1, i+s.Channels {
			sample[i] = s.Shift[i] + s.Scale[i]*float64(numbers[c*points+p])
		}
	}
}
