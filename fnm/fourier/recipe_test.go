package fourier

import (
	"fmt"
	"testing"

	"fnmflow/fnm/model"
	"fnmflow/fnm/network"
	"fnmflow/quantity"
)

func TestPaperRecipeIsAsPublished(t *testing.T) {
	x1, x2 := bounded("x1", 65), bounded("x2", 65)
	few, line, square := quantities{vector(2)}, quantities{field(1, x1)}, quantities{field(1, x1, x2)}
	task := func(observable string, inputs, outputs quantities) model.Task {
		return model.Task{
			Inputs: inputs, Outputs: outputs,
			Physics: quantity.Physics{Problem: "built-in"}, Observables: []quantity.Observable{{Kind: observable}},
		}
	}
	// Width, layers; batch, epochs; rate, decay, rate half way; loss.
	describe := func(r network.Recipe) string {
		return fmt.Sprintf("%d %d; %d %d; %g %g %.3g; %s %s", r.Width, r.Layers, r.Batch, r.Steps(r.Batch, r.Batch, 1),
			r.LearningRate, r.WeightDecay, r.Schedule(0.5), r.Loss.Kind, r.Loss.Norm)
	}
	// Axes, latent points and modes come first.
	for want, task := range map[string]model.Task{
		"[x1 x2] 0 12 32 4; 20 500; 0.001 0.0001 0.25; relative l2":       task(quantity.Moments, line, square),
		"[x1 x2] 65 12 32 4; 20 500; 0.001 0.0001 0.25; relative l2":      task(quantity.Moments, line, few),
		"[latent] 1024 12 96 4; 20 500; 0.001 0.0001 0.25; relative l2":   task(quantity.Moments, few, few),
		"[x1] 0 12 128 4; 64 2000; 0.0005 0.0001 0.107; relative l2":      task(quantity.Forces, line, line),
		"[latent] 64 12 128 4; 64 2000; 0.0005 0.0001 0.107; relative l2": task(quantity.Forces, few, few),
		"[x1 x2] 0 18 64 4; 15 300; 0.001 0 0.5; squared h1":              task(quantity.Effective, square, square),
		"[x1 x2] 0 12 96 4; 15 300; 0.001 0 0.5; squared h1":              task(quantity.Effective, square, few),
		"[x1 x2] 0 12 96 4; 25 400; 0.001 0 0.5; squared h1":              task(quantity.Effective, few, square),
	} {
		planned, err := plan(task, 100, model.Settings{"recipe": model.PaperRecipe})
		if err != nil {
			t.Fatal(err)
		}
		m := planned.(*mapping)
		got := fmt.Sprint(m.layers.Axes, m.layers.LatentPoints, m.layers.Modes[0], " ", describe(m.Training))
		if got != want || m.Rows.Validation != 0 || m.Rows.UsesPhysics {
			t.Errorf("%s: %s, want %s", m.Name(), got, want)
		}
	}
	for observable, want := range map[string]string{
		"":                 "2048 3; 20 500; 0.001 0.0001 0.25; relative l2",
		quantity.Effective: "576 2; 35 200; 0.001 0 0.5; squared h1",
	} {
		if got := describe(network.PaperRecipe(task(observable, few, few), "MLP").Recipe); got != want {
			t.Errorf("MLP: %s, want %s", got, want)
		}
	}
}
