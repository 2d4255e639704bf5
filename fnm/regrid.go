package fnm

import (
	"fmt"
	"slices"

	"fnmflow/fnm/nn"
	"fnmflow/quantity"
)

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
	inner            int
	from, to, result []float64
}

func newInterpolator(from, to quantity.Quantity) interpolator {
	var r interpolator
	size, inner := from.Size(), from.Size()
	for a, axis := range from.Axes {
		inner /= axis.Len()
		if target := to.Axes[a]; !axis.Equal(target) {
			size = size / axis.Len() * target.Len()
			r = append(r, axisInterpolator{
				axis.Resampler(target, quantity.Wide), inner, make([]float64, axis.Len()), make([]float64, target.Len()), make([]float64, size),
			})
		}
	}
	return r
}

// apply returns the sample on the new grid, valid until the next call.
func (r interpolator) apply(sample []float64) []float64 {
	for _, a := range r {
		for line := range len(sample) / len(a.from) {
			outer, offset := line/a.inner, line%a.inner
			for i := range a.from {
				a.from[i] = sample[(outer*len(a.from)+i)*a.inner+offset]
			}
			a.Apply(a.to, a.from)
			for i, x := range a.to {
				a.result[(outer*len(a.to)+i)*a.inner+offset] = x
			}
		}
		sample = a.result
	}
	return sample
}
