package fourier

import (
	"slices"

	"fnmflow/fnm/model"
	"fnmflow/fnm/network"
	"fnmflow/quantity"
)

// A recipe is a network's, and the architecture but for its width, its layers and what the grids decide.
type recipe struct {
	network.Recipe
	architecture Architecture
	modes        int
}

// defaultRecipe returns the choices that did best on validation data.
func defaultRecipe(t model.Task) recipe {
	a := Architecture{Axes: defaultAxes(t), LatentPoints: 32}
	isVector := func(q quantity.Quantity) bool { return !q.IsField() }
	a.Invariant = t.Physics.ShiftInvariant && !slices.ContainsFunc(t.Inputs, isVector)
	a.Positions = !a.Invariant
	modesByAxes := []int{12, 20, 16, 8}
	r := recipe{network.DefaultRecipe(t), a, modesByAxes[min(len(a.Axes), 3)]}
	if len(a.Axes) > 1 {
		r.Batch = 10 // samples are dear, and each holds many points to average over
	}
	return r
}

// defaultAxes returns the axes of the inputs, and as few of the outputs' other axes as leave the head a modest number
// of channels. No input varies along those others, so layers would gain little there and cost a factor of their length.
func defaultAxes(t model.Task) []string {
	const maxChannels = 128
	axes := AxisNames(t.Inputs...)
	for _, q := range t.Outputs {
		channels := q.Size()
		for _, axis := range q.Axes {
			if slices.Contains(axes, axis.Name) {
				channels /= axis.Len()
			}
		}
		for _, axis := range q.Axes {
			if !slices.Contains(axes, axis.Name) && (len(axes) == 0 || channels > maxChannels) {
				axes = append(axes, axis.Name)
				channels /= axis.Len()
			}
		}
	}
	return axes
}

func paperRecipe(t model.Task) recipe {
	name := nameOf(t)
	p := network.PaperRecipe(t, name)
	a := Architecture{
		Axes: AxisNames(slices.Concat(t.Outputs, t.Inputs)...), LatentPoints: p.LatentPoints, Head: 128,
		Positions: p.Positions, PadPeriodic: name != "V2V",
	}
	if p.OnSquare && len(a.Axes) == 1 {
		field := t.Inputs[slices.IndexFunc(t.Inputs, quantity.Quantity.IsField)]
		a.Axes, a.LatentPoints = append(a.Axes, "x2"), field.Axes[0].Len()
	}
	return recipe{p.Recipe, a, p.Modes}
}
