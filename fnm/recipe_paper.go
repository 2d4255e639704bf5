package fnm

import (
	"slices"

	"fnmflow/fnm/fourier"
	"fnmflow/fnm/train"
	"fnmflow/quantity"
)

// A published recipe is what differs between the paper's experiments and between their models.
type published struct {
	modes, width, layers, latentPoints int
	batch, epochs                      int
	rate, decay                        float64
	schedule                           train.Schedule
	loss                               train.Loss
}

// observed returns the kind of a built-in problem's observable, which tells the paper's three experiments apart.
func observed(m *Model) string {
	for _, kind := range []string{quantity.Forces, quantity.Effective, quantity.Moments} {
		isOfKind := func(o quantity.Observable) bool { return o.Kind == kind }
		if m.Physics.Problem != "" && slices.ContainsFunc(m.Observables, isOfKind) {
			return kind
		}
	}
	return ""
}

// publishedFor returns the settings of the paper's Section 5, and those of advection-diffusion for any other data.
// Schedules are fractions of the whole, so a shorter run keeps their shape.
func publishedFor(observable, model string) published {
	p := published{
		modes: 12, width: 32, layers: 4, latentPoints: 1024, batch: 20, epochs: 500, rate: 1e-3, decay: 1e-4,
		schedule: train.Staircase(5, 0.5), loss: train.Loss{Kind: train.Relative, Norm: train.L2, Floor: 1e-6},
	}
	switch observable {
	case quantity.Forces:
		p.width, p.latentPoints, p.batch, p.epochs, p.rate, p.schedule = 128, 64, 64, 2000, 5e-4, train.Staircase(20, 0.8)
	case quantity.Effective:
		p.decay, p.schedule, p.loss.Kind, p.loss.Norm = 0, train.Cosine(1e-3), train.Squared, train.H1
		size := map[string]struct{ modes, width, layers, batch, epochs int }{
			"F2F": {18, 64, 4, 15, 300}, "F2V": {12, 96, 4, 15, 300}, "V2F": {12, 96, 4, 25, 400}, "V2V": {18, 64, 4, 25, 200},
			"MLP": {0, 576, 2, 35, 200},
		}[model]
		p.modes, p.width, p.layers, p.batch, p.epochs = size.modes, size.width, size.layers, size.batch, size.epochs
	default:
		if model == "V2V" {
			p.width = 96
		}
		if model == "MLP" {
			p.width, p.layers = 2048, 3
		}
	}
	return p
}

func paperRecipe(m *Model) recipe {
	p := publishedFor(observed(m), m.Name())
	axes := fourier.AxisNames(slices.Concat(m.Outputs, m.Inputs)...)
	if observed(m) == quantity.Moments && m.Name() == "F2V" && len(axes) == 1 {
		// The paper gives the network the velocity on the whole square, although it is constant along x2.
		field := m.Inputs[slices.IndexFunc(m.Inputs, quantity.Quantity.IsField)]
		axes, p.latentPoints = append(axes, "x2"), field.Axes[0].Len()
	}
	unscaled := func(s *train.Summary) train.Scaling { return train.Unscaled(s.Quantity) }
	return recipe{
		Settings: train.Settings{
			Batch: p.batch, Start: train.PaperStart, Schedule: p.schedule, Loss: p.loss,
			Optimizer: train.Optimizer{Method: train.Adam, LearningRate: p.rate, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8, WeightDecay: p.decay, Coupled: true},
		},
		architecture: fourier.Architecture{
			Axes: axes, LatentPoints: p.latentPoints,
			Width: p.width, Head: 128, Layers: p.layers,
			Positions:   observed(m) != quantity.Forces || m.Name() != "F2F",
			PadPeriodic: m.Name() != "V2V",
		},
		modes:      p.modes,
		steps:      func(rows, batch, _ int) int { return stepsOf(p.epochs, rows, batch) },
		scaleInput: unscaled, scaleOutput: unscaled,
	}
}
