package fnm

import (
	"slices"

	"fnmflow/fnm/fourier"
	"fnmflow/fnm/train"
	"fnmflow/internal/knob"
	"fnmflow/quantity"
)

// defaultRecipe returns the choices that did best on validation data; docs/training.md has the comparisons.
func defaultRecipe(m *Model, rows int) recipe {
	axes := latentAxes(m)
	invariant := m.Physics.Problem == quantity.CellProblem && !slices.ContainsFunc(m.Inputs, func(q quantity.Quantity) bool { return !q.IsField() })
	r := recipe{
		Settings: train.Settings{
			Batch: 20, Start: train.CentredStart, Schedule: train.Triangle(knob.F("warm", 0.05)),
			Loss:      train.Loss{Kind: train.Relative, Norm: train.L2, Floor: knob.F("lfloor", 0.01)},
			Optimizer: train.Optimizer{Method: train.SOAP, LearningRate: 5e-3, Beta1: knob.F("b1", 0.95), Beta2: knob.F("b2", 0.97), WeightDecay: 0.02},
		},
		architecture: fourier.Architecture{
			Axes: axes, LatentPoints: knob.I("latent", 32), Width: 32, Head: knob.I("head", 64), Layers: 4,
			Positions: !invariant, Invariant: invariant,
		},
		modes:       []int{12, 20, 12, 8}[min(len(axes), 3)],
		validation:  0.05,
		usesPhysics: knob.I("physics", 1) == 1,
		steps:       func(rows, batch, _ int) int { return max(1000, stepsOf(100, rows, batch)) },
		scaleInput:  func(s *train.Summary) train.Scaling { return s.Standard(knob.F("spread", 0.3), 0) },
		scaleOutput: func(s *train.Summary) train.Scaling { return s.Standard(knob.F("ospread", 1), knob.F("local", 1)) },
	}
	if m.Physics.Problem == quantity.CellProblem {
		r.Loss.Norm = train.H1
	}
	if m.Kind == MLP {
		r.architecture.Width, r.architecture.Layers = 128, 3
	}
	return r
}

// latentAxes returns the axes of the inputs, and as few of the outputs' other axes as leave the head a modest number of
// channels. No input varies along those others, so Fourier layers would gain little there and cost a factor of their length.
func latentAxes(m *Model) []string {
	maxChannels := knob.I("fold", 256)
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
