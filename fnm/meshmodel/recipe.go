package meshmodel

import (
	"errors"
	"fmt"
	"math"

	"fnmflow/fnm/fourier"
	"fnmflow/fnm/model"
	"fnmflow/fnm/network"
	"fnmflow/fnm/train"
)

// checkSettings refuses those that mean nothing on a mesh.
func checkSettings(family model.Family, s model.Settings) error {
	switch {
	case family.Kind != fourier.Family.Kind:
		return fmt.Errorf("a model of the kind %s cannot take meshes; use %s", family.Kind, fourier.Family.Stage)
	case s.IsPaper():
		return errors.New("there is no published recipe for meshes")
	case s["norm"] == train.H1:
		return fmt.Errorf("the norm %s needs a grid, and the fields lie on a mesh", train.H1)
	}
	return nil
}

// recipe returns the layers and the training that did best on validation data, with what the settings choose.
func recipe(f frame, s model.Settings) (fourier.OnPoints, network.Recipe) {
	r := network.DefaultRecipe(model.Task{})
	r.Layers, r.Batch, r.Steps = 5, 4, defaultSteps
	r.LearningRate, r.Beta2 = 8e-3, 0.99
	r = r.With(s)

	// A short side of the box has fewer modes.
	layers, modes := fourier.OnPoints{Width: r.Width, Head: 2 * r.Width, Layers: r.Layers}, model.Get(s, "modes", 4)
	for a := range f.Low {
		share := (f.High[a] - f.Low[a]) / f.size()
		layers.Modes = append(layers.Modes, max(min(modes, 2), int(math.Round(float64(modes)*math.Sqrt(share)))))
	}
	return layers, r
}

// defaultSteps returns 300 epochs or 3000 steps, whichever is more, unless that exceeds a budget of arithmetic, which is
// about two minutes of one core. It never returns less than 40 epochs.
func defaultSteps(rows, batch, flops int) int {
	const budget = 1e13
	return max(40*rows/batch, min(max(3000, 300*rows/batch), budget/flops))
}
