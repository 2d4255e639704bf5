package network

import (
	"slices"

	"fnmflow/fnm/model"
	"fnmflow/fnm/train"
	"fnmflow/quantity"
)

// A Published recipe is that of one model in Section 5 of the paper on Fourier Neural Mappings.
type Published struct {
	Recipe
	Modes, LatentPoints int
	// Positions adds each point's position to an input field. OnSquare repeats a field of one axis along a second.
	Positions, OnSquare bool
}

// PaperRecipe returns the paper's settings for a task and a model's name, and those of advection-diffusion for any
// other data. Schedules are fractions of the whole, so a shorter run keeps their shape.
func PaperRecipe(t model.Task, name string) Published {
	p := Published{Recipe: Recipe{Width: 32, Layers: 4}, Modes: 12, LatentPoints: 1024, Positions: true}
	p.Settings = train.Settings{
		Batch: 20, Start: train.PaperStart, Schedule: train.Staircase(5, 0.5),
		Loss: train.Loss{Kind: train.Relative, Norm: train.L2, Floor: 1e-6},
		Optimizer: train.Optimizer{
			Method: train.Adam, LearningRate: 1e-3, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8,
			WeightDecay: 1e-4, Coupled: true,
		},
	}
	// A built-in problem's observable tells the paper's three experiments apart.
	observes := func(kind string) bool {
		isOfKind := func(o quantity.Observable) bool { return o.Kind == kind }
		return t.Physics.Problem != "" && slices.ContainsFunc(t.Observables, isOfKind)
	}
	epochs := 500
	switch {
	case observes(quantity.Forces):
		p.Width, p.LatentPoints = 128, 64
		p.Positions = name != "F2F"
		p.Batch, epochs = 64, 2000
		p.LearningRate, p.Schedule = 5e-4, train.Staircase(20, 0.8)
	case observes(quantity.Effective):
		size := map[string]struct{ modes, width, layers, batch, epochs int }{
			"F2F": {18, 64, 4, 15, 300},
			"F2V": {12, 96, 4, 15, 300},
			"V2F": {12, 96, 4, 25, 400},
			"V2V": {18, 64, 4, 25, 200},
			"MLP": {0, 576, 2, 35, 200},
		}[name]
		p.Modes, p.Width, p.Layers = size.modes, size.width, size.layers
		p.Batch, epochs = size.batch, size.epochs
		p.WeightDecay, p.Schedule = 0, train.Cosine(1e-3)
		p.Loss.Kind, p.Loss.Norm = train.Squared, train.H1
	case observes(quantity.Moments) && name == "F2V":
		p.OnSquare = true // the velocity is constant along x2
	case name == "V2V":
		p.Width = 96
	case name == "MLP":
		p.Width, p.Layers = 2048, 3
	}
	p.Steps = func(rows, batch, _ int) int { return stepsOf(epochs, rows, batch) }
	return p
}
