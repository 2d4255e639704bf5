package units

import (
	"math"
	"slices"

	"fnmflow/fnm/trainset"
	"fnmflow/quantity"
)

// On returns the units of a model that runs on other grids, with the scalings interpolated. They serve only to predict.
func (u *Units) On(inputs, outputs []quantity.Quantity) *Units {
	moved := &Units{Law: u.Law}
	for i, c := range u.Inputs {
		moved.Inputs = append(moved.Inputs, c.On(inputs[i]))
	}
	for i, c := range u.Outputs {
		moved.Outputs = append(moved.Outputs, c.On(outputs[i]))
	}
	return moved
}

// On returns the column on the grid of q. See [Units.On].
func (c *Column) On(q quantity.Quantity) *Column {
	if c.Equal(q) {
		return c
	}
	moved := &Column{Quantity: c.Quantity, Transforms: c.Transforms, Scaling: c.Scaling}
	moved.Axes = q.Axes
	regrid := quantity.Interpolating(c.Quantity, q)
	moved.Scaling.Shift = slices.Clone(regrid.Apply(c.Scaling.Shift))
	moved.Scaling.Scale = regriddedScale(regrid, c.Scaling.Scale)
	return moved
}

// HasLocalScale reports whether some channel's scale differs from point to point.
func (c *Column) HasLocalScale() bool {
	scale, channels := c.Scaling.Scale, c.Channels()
	return !slices.Equal(scale[channels:], scale[:len(scale)-channels])
}

// smoothScale takes an output's scale from the points of its coarsest grid. Between those, interpolated rows vary
// less than true ones, and the network would have to undo that ripple.
func (c *Column) smoothScale(files trainset.Files) error {
	grids, err := files.Grids(c.Name)
	if err != nil {
		return err
	}
	coarsest := slices.MinFunc(grids, func(a, b quantity.Quantity) int { return a.Points() - b.Points() })
	if c.HasLocalScale() && !coarsest.Equal(c.Quantity) {
		c.Scaling.Scale = regriddedScale(quantity.Through(c.Quantity, coarsest), c.Scaling.Scale)
	}
	return nil
}

// regriddedScale goes through the logarithm, so that the scale stays positive.
func regriddedScale(regrid quantity.Regridder, scale []float64) []float64 {
	logarithms := make([]float64, len(scale))
	for i, s := range scale {
		logarithms[i] = math.Log(s)
	}
	scale = slices.Clone(regrid.Apply(logarithms))
	for i, logarithm := range scale {
		scale[i] = math.Exp(logarithm)
	}
	return scale
}
