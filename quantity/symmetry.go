package quantity

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Symmetry is one generator of a discrete group that maps each sample of a problem to another true sample.
type Symmetry struct {
	Name string `json:"name"`
	// Actions holds the action on each column, by name. The zero Action leaves a column as it is. A column that is
	// absent has no known action, so a model that maps it cannot use the symmetry.
	Actions map[string]Action `json:"actions"`
}

// An Action moves the grid points of a column, and then maps the channels v at each to Matrix·v + Offset. It holds on
// a grid of any size.
type Action struct {
	// Swap is empty, or names two axes of equal length that change places, before any is reversed.
	Swap    []string   `json:"swap,omitempty"`
	Reverse []Reversal `json:"reverse,omitempty"`
	// Matrix is [channels][channels], or empty for the identity. Offset is [channels], or empty for zero.
	Matrix [][]float64 `json:"matrix,omitempty"`
	Offset []float64   `json:"offset,omitempty"`
}

// A Reversal exchanges the points i and 2·About − i, modulo their number, along an axis.
type Reversal struct {
	Axis string `json:"axis"`
	// About is a whole or a half index. Unless the axis is periodic, it must exchange the two ends.
	About float64 `json:"about"`
}

// EndForEnd is the About that exchanges the first and the last point of an axis of any length.
const EndForEnd = -0.5

// A Transform is an Action on a particular grid:
//
//	image[p][c] = Offset[c] + Σ_k Matrix[c*channels+k]·sample[Source[p]][k].
type Transform struct {
	Source         []int
	Matrix, Offset []float64
}

// ActsOn reports whether the action of s on each of the quantities is known.
func (s Symmetry) ActsOn(quantities ...Quantity) bool {
	for _, q := range quantities {
		if _, known := s.Actions[q.Name]; !known {
			return false
		}
	}
	return true
}

// Prepare returns the action of s on q. It is an error if that is unknown or does not fit q's grid and channels.
func (s Symmetry) Prepare(q Quantity) (Transform, error) {
	if !s.ActsOn(q) {
		return Transform{}, fmt.Errorf("the symmetry %q has no known action on %q", s.Name, q.Name)
	}
	if err := s.validateOn(q); err != nil {
		return Transform{}, err
	}
	action, channels := s.Actions[q.Name], q.Channels()
	t := Transform{
		Source: action.sources(q),
		Matrix: slices.Concat(action.Matrix...),
		Offset: make([]float64, channels),
	}
	copy(t.Offset, action.Offset)
	if len(action.Matrix) == 0 {
		t.Matrix = make([]float64, channels*channels)
		for c := range channels {
			t.Matrix[c*channels+c] = 1
		}
	}
	return t, nil
}

// maxActionChannels bounds the channels of a column that has an action, as its Transform holds their square.
const maxActionChannels = 1 << 12

// validateOn passes a quantity on which s has no known action.
func (s Symmetry) validateOn(q Quantity) error {
	if !s.ActsOn(q) {
		return nil
	}
	if err := s.Actions[q.Name].validateOn(q); err != nil {
		return fmt.Errorf("the symmetry %q does not fit %v: %w", s.Name, q, err)
	}
	return nil
}

func (a Action) validateOn(q Quantity) error {
	channels := q.Channels()
	hasOtherLength := func(row []float64) bool { return len(row) != channels }
	switch {
	case channels > maxActionChannels:
		return fmt.Errorf("the limit is %d channels", maxActionChannels)
	case len(a.Matrix) > 0 && (len(a.Matrix) != channels || slices.ContainsFunc(a.Matrix, hasOtherLength)):
		return fmt.Errorf("its matrix is not %d × %[1]d", channels)
	case len(a.Offset) > 0 && hasOtherLength(a.Offset):
		return fmt.Errorf("its offset has %d values for %d channels", len(a.Offset), channels)
	case len(a.Swap) != 0 && len(a.Swap) != 2:
		return fmt.Errorf("it swaps %d axes, not two", len(a.Swap))
	}
	for _, name := range a.Swap {
		if q.AxisIndex(name) < 0 {
			return fmt.Errorf("there is no axis %q to swap", name)
		}
		if q.Axes[q.AxisIndex(name)].Len() != q.Axes[q.AxisIndex(a.Swap[0])].Len() {
			return errors.New("it swaps axes of different lengths")
		}
	}
	for _, r := range a.Reverse {
		if q.AxisIndex(r.Axis) < 0 {
			return fmt.Errorf("there is no axis %q to reverse", r.Axis)
		}
		axis := q.Axes[q.AxisIndex(r.Axis)]
		if n := axis.Len(); math.Mod(r.About, 0.5) != 0 || !axis.IsPeriodic() && r.mirror(0, n) != n-1 {
			return fmt.Errorf("axis %q cannot be reversed about the index %g", r.Axis, r.About)
		}
	}
	return nil
}

// sources returns the point from which each point of the image takes its value.
func (a Action) sources(q Quantity) []int {
	sources, index := make([]int, q.Points()), make([]int, len(q.Axes))
	for p := range sources {
		for d, rest := len(index)-1, p; d >= 0; d-- {
			index[d], rest = rest%q.Axes[d].Len(), rest/q.Axes[d].Len()
		}
		for _, r := range slices.Backward(a.Reverse) {
			d := q.AxisIndex(r.Axis)
			index[d] = r.mirror(index[d], q.Axes[d].Len())
		}
		if len(a.Swap) > 0 {
			d, e := q.AxisIndex(a.Swap[0]), q.AxisIndex(a.Swap[1])
			index[d], index[e] = index[e], index[d]
		}
		for d, i := range index {
			sources[p] = sources[p]*q.Axes[d].Len() + i
		}
	}
	return sources
}

func (r Reversal) mirror(i, n int) int { return (int(math.Mod(2*r.About, float64(n))) - i + 2*n) % n }

// Apply writes the image of sample to dst, which must not overlap it.
func (t Transform) Apply(dst, sample []float64) {
	channels := len(t.Offset)
	for p, source := range t.Source {
		values := sample[source*channels:][:channels]
		for c, offset := range t.Offset {
			dst[p*channels+c] = offset + floats.Dot(t.Matrix[c*channels:][:channels], values)
		}
	}
}
