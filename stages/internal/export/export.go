// Package export holds the flags that say what a stage exports.
package export

import (
	"strings"

	"fnmflow/analysis/surrogate"
	"fnmflow/fnm/graph"
	"fnmflow/stages/internal/cli"
)

// Models are the values of --model, --formula, --coverage and --no-error-bars.
type Models struct {
	paths    *[]string
	bars     cli.ErrorBarFlags
	noBars   *bool
	formulas *[]string
}

// Declare adds those flags to a stage.
func Declare(stage *cli.Stage) Models {
	return Models{
		paths:    stage.Inputs("model", "model `file`; repeat it for an ensemble, which predicts their mean and spread"),
		bars:     stage.StoredErrorBars(),
		formulas: stage.Formulas(),
		noBars: stage.Flags.Bool("no-error-bars", false,
			"leave out the error bars, which are most of the size and work of a Gaussian process"),
	}
}

// Record returns the models as one graph.
func (m Models) Record() (graph.Model, error) {
	if err := m.bars.Check(); err != nil {
		return graph.Model{}, err
	}
	if *m.noBars {
		return surrogate.ExportCovering(*m.paths, 0, *m.formulas...)
	}
	return surrogate.ExportCovering(*m.paths, *m.bars.Coverage, *m.formulas...)
}

// String names their files.
func (m Models) String() string { return strings.Join(*m.paths, ", ") }
