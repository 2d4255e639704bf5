package meshmodel

import (
	"errors"
	"fmt"
	"math"

	"fnmflow/fnm/fourier"
	"fnmflow/fnm/model"
	"fnmflow/fnm/network"
	"fnmflow/fnm/train"
	"fnmflow/fnm/units"
)

// checkSettings refuses those that mean nothing on a mesh.
func checkSettings(s model.Settings) error {
	switch {
	case s.IsPaper():
		return errors.New("there is no published recipe for meshes")
	case s["norm"] == train.H1:
		return fmt.Errorf("the norm %s needs a grid, and the fields lie on a mesh", train.H1)
	}
	return nil
}

// rowRecipe returns how so many rows are scaled and split.
func rowRecipe(s model.Settings, rows int) units.Recipe {
	r := s.Rows(rows)
	r.ScaleOutput = func(s *train.Summary) train.Scaling { return s.Standard(1, false) }
	return r
}

// recipe returns the layers and the training that did best on validation data, with what the settings choose.
func recipe(f frame, s model.Settings) (fourier.OnPoints, network.Recipe) {
	r := network.DefaultRecipe(model.Task{})
	r.Layers, r.Batch, r.Steps = 6, 3, stepsWithin(1e13)
	r.LearningRate, r.Beta1, r.Beta2 = 0.01, 0.9, 0.99
	modes := 4
	if f.CellDim == 0 { // points alone leave the network to find their boundary
		modes, r.Layers, r.Steps = 5, 8, stepsWithin(1.1e14)
	}
	r, modes = r.With(s), model.Get(s, "modes", modes)

	// A short side of the box has fewer modes.
	layers := fourier.OnPoints{Width: r.Width, Head: r.Width, Layers: r.Layers}
	for a := range f.Low {
		share := (f.High[a] - f.Low[a]) / f.size()
		layers.Modes = append(layers.Modes, max(min(modes, 2), int(math.Round(float64(modes)*math.Sqrt(share)))))
	}
	return layers, r
}

// stepsWithin returns the rule of 300 epochs, unless that exceeds a budget of arithmetic, of which one core does 1e13
// in about two minutes. It never gives less than 10 epochs, or 3000 steps.
func stepsWithin(budget int) func(rows, batch, flops int) int {
	return func(rows, batch, flops int) int { return max(3000, 10*rows/batch, min(300*rows/batch, budget/flops)) }
}
