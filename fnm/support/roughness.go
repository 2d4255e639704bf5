package support

import (
	"math"

	"fnmflow/quantity"
)

// A roughness bounds the total variation of one input field, on the grid that it is given on. So it sees layers that
// are finer than the model's grid, and many jumps where each would be familiar.
type roughness struct {
	input int
	// greatest holds, for each channel, the most variation that a row had.
	greatest []float64
	steps
}

// steps are some pairs of neighbouring points, spread over a grid and its axes.
type steps struct {
	from, to []int32 // the positions of their first channels
	size     int     // of a sample
	// refinement is how many times shorter they are than on the model's grid, in the mean.
	refinement float64
}

// stepsOf takes one point in 32, which keeps the check cheap beside any model. Only a grid has steps.
func stepsOf(given, own quantity.Quantity) (s steps) {
	if !given.IsField() || given.IsScattered() || given.Points() < 2 || len(given.Axes) != len(own.Axes) {
		return s
	}
	s.size = given.Size()
	s.refinement = math.Pow(float64(given.Points())/float64(own.Points()), 1/float64(len(own.Axes)))
	for step := range max(given.Points()/32, 8) {
		point, neighbour := pairOf(given, step, step%len(given.Axes), 1)
		s.from = append(s.from, int32(point*given.Channels()))
		s.to = append(s.to, int32(neighbour*given.Channels()))
	}
	return s
}

// variation returns the mean change of a channel over one step of the model's grid.
func (s steps) variation(field []float64, channel int) float64 {
	sum, values := 0.0, field[channel:]
	for i, from := range s.from {
		sum += math.Abs(values[s.to[i]] - values[from])
	}
	return sum * s.refinement / float64(len(s.from))
}

// include raises the greatest variation to that of a row.
func (r *roughness) include(field []float64) {
	for c := 0; len(field) == r.size && c < len(r.greatest); c++ {
		r.greatest[c] = max(r.greatest[c], r.variation(field, c))
	}
}

// limit returns the most variation that is near, for a channel whose range has some length.
func (r *roughness) limit(channel int, length float64) float64 {
	return 2*r.greatest[channel]*math.Sqrt(max(r.refinement, 1)) + length*r.refinement/float64(len(r.from))
}

// rougher finds a field that varies over twice as much as any row did, and by one jump across its range besides.
// A finer grid may show more, as it does of a random walk. The Fraction is the surplus over one step, in ranges.
func (s *Support) rougher(inputs [][]float64) (worst Excess) {
	for i := range s.roughnesses {
		r := &s.roughnesses[i]
		for c := 0; len(inputs[r.input]) == r.size && c < len(r.greatest); c++ {
			variation := r.variation(inputs[r.input], c)
			if variation <= r.greatest[c] { // as nearly always
				continue
			}
			length := s.channelRange(r.input, c)
			if fraction := (variation - r.limit(c, length)) / length; fraction > worst.Fraction {
				worst = Excess{Fraction: fraction, Name: s.inputs[r.input].Name, Cause: OtherShape}
			}
		}
	}
	return worst
}
