package fnm

import (
	"slices"

	"fnmflow/fnm/fourier"
	"fnmflow/fnm/train"
	"fnmflow/quantity"
)

// defaultRecipe returns the choices that did best on validation data; docs/reference/training.md has the comparisons.
func defaultRecipe(m *Model, rows int) recipe {
	r := recipe{
		Settings: train.Settings{
			Batch: 20, Start: train.CentredStart, Schedule: train.Triangle(0.05),
			Loss:      train.Loss{Kind: train.Relative, Norm: train.L2, Floor: 0.01, Balance: 0.3},
			Optimizer: train.Optimizer{Method: train.SOAP, LearningRate: 4e-3, Beta1: 0.95, Beta2: 0.97, Epsilon: 1e-12, WeightDecay: 5e-3},
		},
		architecture: fourier.Architecture{Axes: latentAxes(m), LatentPoints: 32, Width: 32, Layers: 4},
		validation:   0.05, usesPhysics: true, vectorScaling: PriorScaling, steps: defaultSteps,
		// Small numbers at both ends keep a network close to linear until the data ask for more.
		scaleInput:  func(s *train.Summary) train.Scaling { return s.Standard(0.3, false) },
		scaleOutput: func(s *train.Summary) train.Scaling { return s.Standard(0.1, true) },
	}
	a := &r.architecture
	r.modes = []int{12, 20, 16, 8}[min(len(a.Axes), 3)]
	if rows < 200 {
		r.validation = 0.1 // fewer rows could not tell two models apart
	}
	a.Invariant = m.Physics.ShiftInvariant && !slices.ContainsFunc(m.Inputs, func(q quantity.Quantity) bool { return !q.IsField() })
	a.Positions = !a.Invariant
	if m.Kind == MLP {
		a.Width, a.Layers = 4*a.Width, 3
	} else if len(a.Axes) > 1 {
		r.Batch = 10 // samples are dear, and each holds many points to average over
	}
	if slices.ContainsFunc(m.Observables, func(o quantity.Observable) bool { return o.Kind == quantity.Effective }) {
		r.Loss.Norm = train.H1 // the observable is an integral of the field's gradient
	}
	return r
}

// defaultSteps returns 150 epochs or 3000 steps, whichever is more, unless that exceeds a budget of arithmetic, which
// is a few minutes of one core. It never returns less than 20 epochs.
func defaultSteps(rows, batch, flops int) int {
	const budget = 3e13
	return max(stepsOf(20, rows, batch), min(max(3000, stepsOf(150, rows, batch)), budget/flops))
}

// latentAxes returns the axes of the inputs, and as few of the outputs' other axes as leave the head a modest number of
// channels. No input varies along those others, so Fourier layers would gain little there and cost a factor of their length.
func latentAxes(m *Model) []string {
	const maxChannels = 128
	axes := fourier.AxisNames(m.Inputs...)
	for _, q := range m.Outputs {
		channels := q.Size()
		for _, axis := range q.Axes {
			if slices.Contains(axes, axis.Name) {
				channels /= axis.Len()
			}
		}
		for _, axis := range q.Axes {
			if !slices.Contains(axes, axis.Name) && (len(axes) == 0 || channels > maxChannels) {
				axes, channels = append(axes, axis.Name), channels/axis.Len()
			}
		}
	}
	return axes
}
