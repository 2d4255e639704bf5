// Package surrogate has the flags of the stages that use trained models.
package surrogate

import (
	"fnmflow/analysis/response"
	"fnmflow/stages/internal/cli"
)

// Flags declares --model, --priors, --training-ranges, --formula and --allow-other-solver.
// It returns the function that opens what they name.
func Flags(stage *cli.Stage) (open func() (*response.Surrogate, error)) {
	models := stage.Inputs("model", "model `file`; repeat it for an ensemble, which predicts their mean")
	priors := stage.OptionalInput("priors",
		"YAML `file` of priors that replace the model's own, or supply missing ones")
	ranges := stage.Flags.Bool("training-ranges", false,
		"take an input that has no prior as uniform over the ranges seen in training")
	otherSolver, formulas := stage.AllowOtherSolver(), stage.Formulas()
	return func() (*response.Surrogate, error) {
		return response.Open(response.Source{
			Models: *models, Priors: *priors, TrainingRanges: *ranges, AllowOtherSolver: *otherSolver,
			Formulas: *formulas,
		})
	}
}

// ExtrapolateUsage is the help of --extrapolate.
const ExtrapolateUsage = "trust the model far from its training data too"
