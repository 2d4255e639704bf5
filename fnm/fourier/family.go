package fourier

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/fnm/model"
	"fnmflow/fnm/network"
	"fnmflow/quantity"
)

const maxModes, maxLatentPoints = 1 << 10, 1 << 16

// Family is that of the Fourier Neural Mappings.
var Family = model.Family{
	Kind: "fnm", Summary: "a Fourier Neural Mapping", Stage: "train-fnm",
	Options: append(slices.Clone(network.Options),
		model.Count("modes", "Fourier modes kept along each axis (default: the recipe's)", maxModes)),
	Check: network.Check, Plan: plan, Open: open,
}

type spec struct {
	Architecture Architecture `json:"architecture"`
	model.Shared
}

// mapping is a [Network] as a model.
type mapping struct {
	network.Model
	layers *Network
}

// nameOf returns "F2F", "F2V", "V2F" or "V2V", with F for a side that has a field.
func nameOf(t model.Task) string {
	letter := func(side []quantity.Quantity) string {
		if slices.ContainsFunc(side, quantity.Quantity.IsField) {
			return "F"
		}
		return "V"
	}
	return letter(t.Inputs) + "2" + letter(t.Outputs)
}

func newMapping(t model.Task, a Architecture, r network.Recipe) (m *mapping, err error) {
	err = cmp.Or(network.CheckLayers(t, a.Width, a.Layers),
		network.CheckSize("latent points", a.LatentPoints, 0, maxLatentPoints))
	for _, modes := range a.Modes {
		err = cmp.Or(err, network.CheckSize("modes", modes, 1, maxModes),
			network.CheckSize("head", a.Head, 1, 2*network.MaxWidth))
	}
	if err != nil {
		return nil, err
	}
	for _, q := range slices.Concat(t.Inputs, t.Outputs) {
		if q.IsScattered() {
			return nil, fmt.Errorf(
				"%v lies on scattered points, and a Fourier Neural Mapping needs a grid; train a polynomial model", q)
		}
	}
	m = &mapping{}
	m.Task, m.Title, m.Training = t, nameOf(t), r
	if m.layers, err = New(a, m.atCorners(t.Inputs), m.atCorners(t.Outputs)); err != nil {
		return nil, err
	}
	return m, m.Use(m.layers, t.Inputs)
}

func plan(t model.Task, rows int, s model.Settings) (model.Untrained, error) {
	r := defaultRecipe(t)
	if s.IsPaper() {
		r = paperRecipe(t)
	}
	training, a := r.With(s), r.architecture
	a.Width, a.Layers = training.Width, training.Layers
	a.Head = cmp.Or(a.Head, 2*a.Width)
	if len(a.Axes) == 0 {
		a.Axes = []string{LatentAxis}
	} else if len(a.Axes) <= len(AxisNames(slices.Concat(t.Inputs, t.Outputs)...)) {
		a.LatentPoints = 0
	}
	a, err := a.WithModes(model.Get(s, "modes", r.modes), t.Inputs, t.Outputs)
	if err != nil {
		return nil, err
	}
	m, err := newMapping(t, a, training)
	if err != nil {
		return nil, err
	}
	m.Rows, m.SizeFlags = s.Rows(rows), []string{"--modes"}
	return m, nil
}

func open(t model.Task, text json.RawMessage, arrays model.Arrays) (model.Fitted, error) {
	var s spec
	if err := json.Unmarshal(text, &s); err != nil {
		return nil, err
	}
	m, err := newMapping(t, s.Architecture, network.Recipe{})
	if err != nil {
		return nil, err
	}
	return m, m.ReadWeights(arrays)
}

func (m *mapping) Stored(shared model.Shared) (any, []artifacts.Array) {
	return spec{m.layers.Architecture, shared}, m.Weights()
}
