package model

import (
	"fmt"

	"fnmflow/fnm/train"
	"fnmflow/fnm/units"
)

// The recipes.
const (
	DefaultRecipe = "default" // the best that we know, sized to the data
	PaperRecipe   = "paper"   // as published
)

// The scalings of vector inputs.
const (
	StandardScaling = "standard" // the recipe's own
	PriorScaling    = "prior"    // then each component is weighted by the size √τ of its mode in the prior
)

// RowOptions are those that every family takes.
var RowOptions = []Option{
	{
		Name: "recipe", Default: DefaultRecipe, Check: Choice("recipe", "", DefaultRecipe, PaperRecipe).Check,
		Help: "default, or paper for the published one; it chooses whatever below is left out",
	},
	Between("validation", "`fraction` of the rows held out to choose the best weights", 0, 0.9),
	Choice("vector-scaling", "standard, or prior to weight parameters by the size of their modes",
		StandardScaling, PriorScaling),
}

// IsPaper reports whether the settings ask for the published recipe.
func (s Settings) IsPaper() bool { return s["recipe"] == PaperRecipe }

// Unpublished refuses the paper's recipe for a kind of model that has none.
func (s Settings) Unpublished(kind string) error {
	if s.IsPaper() {
		return fmt.Errorf("there is no published recipe for a %s model", kind)
	}
	return nil
}

// Rows returns how the settings want so many rows. Every family holds out the same, so that their errors compare.
func (s Settings) Rows(rows int) units.Recipe {
	r := units.Recipe{
		Validation: 0.05, UsesPhysics: true, Adapts: true, Accuracy: 3e-3, WeightsByPrior: true,
		// Small numbers at both ends keep a network close to linear until the data ask for more.
		ScaleInput:  func(s *train.Summary) train.Scaling { return s.Standard(0.3, false) },
		ScaleOutput: func(s *train.Summary) train.Scaling { return s.Standard(0.1, true) },
	}
	if rows < 200 {
		r.Validation = 0.1 // fewer rows could not tell two models apart
	}
	if s.IsPaper() {
		unscaled := func(s *train.Summary) train.Scaling { return train.Unscaled(s.Quantity) }
		r = units.Recipe{ScaleInput: unscaled, ScaleOutput: unscaled}
	}
	r.Validation = Get(s, "validation", r.Validation)
	if s.Has("vector-scaling") {
		r.WeightsByPrior = s["vector-scaling"] == PriorScaling
	}
	return r
}
