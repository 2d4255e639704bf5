package fnm

import (
	"fmt"
	"slices"

	"fnmflow/fnm/nn"
	"fnmflow/quantity"
)

// checkQuantities returns an error unless the given quantities are the trained ones, on whatever points.
func checkQuantities(given, trained []quantity.Quantity) error {
	if len(given) != len(trained) {
		return fmt.Errorf("found %v, but the model was trained on %v", given, trained)
	}
	for i, q := range given {
		if q.Name != trained[i].Name || !slices.Equal(q.Components, trained[i].Components) || q.IsField() != trained[i].IsField() {
			return fmt.Errorf("found %v, but the model was trained on %v", q, trained[i])
		}
		if order, _ := quantity.OrderOf(trained[i].Labels, q.Labels); order != nil {
			return fmt.Errorf("%s has the values %q, but the model takes them in the order %q",
				q.Name, q.Labels, trained[i].Labels)
		}
		if err := q.ValidatePoints(); err != nil {
			return err
		}
	}
	return nil
}

func (m *Model) outputsFollowing(inputs []quantity.Quantity) []quantity.Quantity {
	type change struct{ from, to quantity.Axis }
	changed := map[string]change{}
	for i, q := range inputs {
		for _, axis := range q.Axes {
			if a := m.Inputs[i].AxisIndex(axis.Name); a >= 0 && !axis.Equal(m.Inputs[i].Axes[a]) {
				changed[axis.Name] = change{m.Inputs[i].Axes[a], axis}
			}
		}
	}
	outputs := slices.Clone(m.Outputs)
	for i := range outputs {
		outputs[i].Axes = slices.Clone(outputs[i].Axes)
		for a, trained := range outputs[i].Axes {
			if c, ok := changed[trained.Name]; ok && nn.SameExtent(c.from, trained) {
				outputs[i].Axes[a] = c.to
			}
		}
	}
	return outputs
}

// checkGrid returns an error unless q lies on a grid of the same domain as the trained quantity.
func checkGrid(q, trained quantity.Quantity) error {
	named := func(a, b quantity.Axis) bool { return a.Name == b.Name }
	if (q.IsScattered() || trained.IsScattered()) && !q.Equal(trained) {
		return fmt.Errorf("%q is not on its training points, and only a %s model can go from or to other scattered points", q.Name, Polynomial)
	}
	if !slices.EqualFunc(q.Axes, trained.Axes, named) {
		return fmt.Errorf("found %v, but the model was trained on %v", q, trained)
	}
	for a, axis := range q.Axes {
		if !nn.SameExtent(axis, trained.Axes[a]) {
			return fmt.Errorf("axis %q of %q %s, but in training it %s", axis.Name, q.Name, nn.Extent(axis), nn.Extent(trained.Axes[a]))
		}
	}
	return nil
}

// An interpolator carries samples of a field from one grid to another, an axis at a time.
type interpolator []axisInterpolator

// An axisInterpolator works on values shaped [outer][points][inner].
type axisInterpolator struct {
	quantity.Resampler
	inner    int
	from, to side
}

// A side is the memory for a sample on one grid, and for one line of it along the axis.
type side struct{ sample, line []float64 }

func newInterpolator(from, to quantity.Quantity) interpolator {
	var r interpolator
	size, inner := from.Size(), from.Size()
	for a, axis := range from.Axes {
		inner /= axis.Len()
		if target := to.Axes[a]; !axis.Equal(target) {
			before := side{make([]float64, size), make([]float64, axis.Len())}
			size = size / axis.Len() * target.Len()
			after := side{make([]float64, size), make([]float64, target.Len())}
			r = append(r, axisInterpolator{axis.Resampler(target, quantity.Wide), inner, before, after})
		}
	}
	return r
}

func (r interpolator) Apply(sample []float64) []float64 {
	for _, a := range r {
		sample = a.mapLines(a.to, a.Apply, a.from.line, sample)
	}
	return sample
}

func (r interpolator) Transpose(gradient []float64) []float64 {
	for _, a := range slices.Backward(r) {
		gradient = a.mapLines(a.from, a.Transpose, a.to.line, gradient)
	}
	return gradient
}

// mapLines copies each line of values to source, and lets f write the same line of dst's sample, which it returns.
func (a axisInterpolator) mapLines(dst side, f func(dst, source []float64), source, values []float64) []float64 {
	for line := range len(values) / len(source) {
		outer, offset := line/a.inner, line%a.inner
		for i := range source {
			source[i] = values[(outer*len(source)+i)*a.inner+offset]
		}
		f(dst.line, source)
		for i, x := range dst.line {
			dst.sample[(outer*len(dst.line)+i)*a.inner+offset] = x
		}
	}
	return dst.sample
}
