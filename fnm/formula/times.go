package formula

import (
	"slices"

	"fnmflow/quantity"
)

// withTimesAsAxis makes the first axis of the times that a value's channels hold, if any.
func (s *Scope) withTimesAsAxis(v value) value {
	unfolded, hasTimes := v.WithTimesAsAxis()
	if !hasTimes {
		return v
	}
	s.unfolded = append(s.unfolded, unfolded)
	stored := value{Quantity: unfolded}
	stored.Axes = timeLast(unfolded.Axes)
	v.Quantity, v.node = unfolded, v.node.Take(stored.positions(unfolded.Axes), unfolded.Channels())
	return v
}

// asStored undoes withTimesAsAxis for a value that is still on a mesh or in 3D, and in time.
func (s *Scope) asStored(v value) (_ value, err error) {
	hasItsAxes := func(q quantity.Quantity) bool { return slices.EqualFunc(q.Axes, v.Axes, quantity.Axis.Equal) }
	if len(v.Axes) > 1 && slices.ContainsFunc(s.unfolded, hasItsAxes) {
		v.node = v.node.Take(v.positions(timeLast(v.Axes)), v.Axes[0].Len()*v.Channels())
		v.Quantity, err = v.WithTimesAsChannels()
	}
	return v, err
}

func timeLast(axes []quantity.Axis) []quantity.Axis { return slices.Concat(axes[1:], axes[:1]) }
