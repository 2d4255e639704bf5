package model

import (
	"fmt"
	"slices"

	"fnmflow/fnm/nn"
	"fnmflow/quantity"
)

// CheckQuantities returns an error unless the given quantities are the trained ones, on whatever points.
func CheckQuantities(given, trained []quantity.Quantity) error {
	if len(given) != len(trained) {
		return fmt.Errorf("found %v, but the model was trained on %v", given, trained)
	}
	for i, q := range given {
		sameValues := slices.Equal(q.Components, trained[i].Components) && q.IsField() == trained[i].IsField()
		if q.Name != trained[i].Name || !sameValues {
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

// OutputsFollowing returns the outputs, with each axis as the given inputs have it if that differs from training.
func (t Task) OutputsFollowing(inputs []quantity.Quantity) []quantity.Quantity {
	type change struct{ from, to quantity.Axis }
	changed, pixels := map[string]change{}, t.Pixels()
	for i, q := range inputs {
		trained := pixels.Corners(t.Inputs[i])
		for _, axis := range pixels.Corners(q).Axes {
			if a := trained.AxisIndex(axis.Name); a >= 0 && !axis.Equal(trained.Axes[a]) {
				changed[axis.Name] = change{trained.Axes[a], axis}
			}
		}
	}
	outputs := slices.Clone(t.Outputs)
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

// Pixels says which fields have a value for each pixel, and not for each node.
func (t Task) Pixels() quantity.Pixels { return quantity.PixelsOf(t.Observables) }

// Placed returns the given quantities with any pixels in the coordinates that own has.
func (t Task) Placed(given, own []quantity.Quantity) []quantity.Quantity {
	given = slices.Clone(given)
	for i, q := range given {
		given[i] = t.Pixels().Beside(q, own[i])
	}
	return given
}

// CheckGrid returns an error unless q lies on a grid of the same domain as the trained quantity.
func CheckGrid(q, trained quantity.Quantity) error {
	if (q.IsScattered() || trained.IsScattered()) && !q.Equal(trained) {
		return fmt.Errorf("%q is not on its training points, and only a polynomial model can go from or to other "+
			"scattered points", q.Name)
	}
	named := func(a, b quantity.Axis) bool { return a.Name == b.Name }
	if !slices.EqualFunc(q.Axes, trained.Axes, named) {
		return fmt.Errorf("found %v, but the model was trained on %v", q, trained)
	}
	for a, axis := range q.Axes {
		if !nn.SameExtent(axis, trained.Axes[a]) {
			return fmt.Errorf("axis %q of %q %s, but in training it %s",
				axis.Name, q.Name, nn.Extent(axis), nn.Extent(trained.Axes[a]))
		}
	}
	return nil
}
