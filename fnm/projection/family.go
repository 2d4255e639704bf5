package projection

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/fnm/model"
	"fnmflow/fnm/network"
	"fnmflow/fnm/train"
)

// The weight functions ρ of a polynomial model.
const (
	LearnedWeight = "learned"
	FixedWeight   = "fixed" // ρ = 1
)

// PolynomialFamily is that of the [Polynomial] and the [FixedPoint].
var PolynomialFamily = model.Family{
	Kind: "polynomial", Summary: "on orthonormal polynomials", Stage: "train-projection", AnyPoints: true,
	Options: slices.Concat(network.Options, []model.Option{
		model.Count("degree", "total degree of the polynomials "+
			"(default: by the points of each field, and higher for an output that needs it)", MaxDegree),
		model.Count("output-degree", "another degree for the outputs", MaxDegree),
		model.Choice("weight", "the polynomials' weight functions: learned (the default), or fixed at 1",
			LearnedWeight, FixedWeight),
		{
			Name: "fixed-point", Default: false,
			Help: "learn T in output = T(output) + input, and predict by solving that equation",
		},
	}),
	Check: func(s model.Settings) error {
		if s["fixed-point"] == true && s.Has("output-degree") {
			return errors.New("a fixed-point model has one space, and so no output degree of its own")
		}
		return cmp.Or(network.Check(s), s.Unpublished("polynomial"))
	},
	Plan: planPolynomial,
	Open: func(t model.Task, text json.RawMessage, arrays model.Arrays) (model.Fitted, error) {
		m := &polynomialModel{}
		return m, m.open(t, text, arrays, m.build)
	},
}

// LeraySchauderFamily is that of the [LeraySchauder].
var LeraySchauderFamily = model.Family{
	Kind: "leray-schauder", Summary: "on ε-nets of the training rows", Stage: "train-projection",
	Options: slices.Concat(network.Options, []model.Option{
		model.Count("centres", "size of each ε-net", MaxDimension),
		model.Above("overlap", "ε, as a `multiple` of the radius at which a net just covers the training rows",
			1, MaxOverlap),
	}),
	Check: func(s model.Settings) error { return cmp.Or(network.Check(s), s.Unpublished("leray-schauder")) },
	Plan:  planLeraySchauder,
	Open: func(t model.Task, text json.RawMessage, arrays model.Arrays) (model.Fitted, error) {
		m := &netModel{}
		if err := m.open(t, text, arrays, m.build); err != nil {
			return nil, err
		}
		return m, arrays.Fill(m.arrays())
	},
}

type spec struct {
	Core       model.Architecture `json:"architecture"`
	Projection Architecture       `json:"projection,omitzero"`
	model.Shared
}

// projectionModel is what the two families share.
type projectionModel struct {
	network.Model
	architecture Architecture
}

// plan takes the default recipe, with what projection models need or did better with on validation data.
func (m *projectionModel) plan(t model.Task, rows int, s model.Settings) {
	r := network.DefaultRecipe(t)
	r.Width, r.Layers, r.Batch = 64, 5, 50
	// Steps of so small a network are cheap, and it goes on gaining from them.
	const wanted, budget = 20000, 2e12
	usual := r.Steps
	r.Steps = func(rows, batch, flops int) int { return max(usual(rows, batch, flops), min(wanted, budget/flops)) }
	m.Task, m.Training, m.Rows = t, r.With(s), s.Rows(rows)
	// A scale that varied from point to point would take a prediction out of its space.
	m.Rows.ScaleOutput = func(s *train.Summary) train.Scaling { return s.Standard(1, false) }
}

// scaleCoefficients scales an input whose spread is shared among coefficients, so that the lesser ones still reach the
// bends of F.
func scaleCoefficients(s *train.Summary) train.Scaling { return s.Standard(10, false) }

// open reads a model file. build makes the network of the architecture.
func (m *projectionModel) open(t model.Task, text json.RawMessage, arrays model.Arrays, build func() error) error {
	var s spec
	if err := json.Unmarshal(text, &s); err != nil {
		return err
	}
	m.Task, m.architecture = t, s.Projection
	m.Training.Width, m.Training.Layers = s.Core.Width, s.Core.Layers
	if err := network.CheckLayers(t, s.Core.Width, s.Core.Layers); err != nil {
		return err
	}
	if err := build(); err != nil {
		return err
	}
	return m.ReadWeights(arrays)
}

func (m *projectionModel) core() Core {
	return Core{Width: m.Training.Width, Layers: m.Training.Layers}
}

func (m *projectionModel) Stored(shared model.Shared) (any, []artifacts.Array) {
	core := model.Architecture{Width: m.Training.Width, Layers: m.Training.Layers}
	return spec{core, m.architecture, shared}, m.Weights()
}
