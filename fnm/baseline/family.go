package baseline

import (
	"encoding/json"

	"fnmflow/artifacts"
	"fnmflow/fnm/model"
	"fnmflow/fnm/network"
)

// MLPFamily is that of the [MLP].
var MLPFamily = model.Family{
	Kind: "mlp", Summary: "a fully connected network", Stage: "train-baseline",
	Options: network.Options, Check: network.Check, Plan: planMLP, Open: openMLP,
}

type spec struct {
	Architecture model.Architecture `json:"architecture"`
	model.Shared
}

type mlpModel struct {
	network.Model
	layers MLP
}

func newMLP(t model.Task, r network.Recipe) (*mlpModel, error) {
	m := &mlpModel{layers: MLP{Outputs: t.Outputs, Width: r.Width, Layers: r.Layers}}
	m.Task, m.Title, m.Training = t, "MLP", r
	if err := network.CheckLayers(t, r.Width, r.Layers); err != nil {
		return nil, err
	}
	return m, m.Use(m.layers, t.Inputs)
}

func planMLP(t model.Task, rows int, s model.Settings) (model.Untrained, error) {
	r := network.DefaultRecipe(t)
	r.Width, r.Layers = 128, 3
	if s.IsPaper() {
		r = network.PaperRecipe(t, "MLP").Recipe
	}
	m, err := newMLP(t, r.With(s))
	if err != nil {
		return nil, err
	}
	m.Rows = s.Rows(rows)
	return m, nil
}

func openMLP(t model.Task, text json.RawMessage, arrays model.Arrays) (model.Fitted, error) {
	var s spec
	if err := json.Unmarshal(text, &s); err != nil {
		return nil, err
	}
	m, err := newMLP(t, network.Recipe{Width: s.Architecture.Width, Layers: s.Architecture.Layers})
	if err != nil {
		return nil, err
	}
	return m, m.ReadWeights(arrays)
}

func (m *mlpModel) Stored(shared model.Shared) (any, []artifacts.Array) {
	return spec{model.Architecture{Width: m.layers.Width, Layers: m.layers.Layers}, shared}, m.Weights()
}
