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
		paths: stage.Inputs("model",
			"model `file`; repeat it for an ensemble, which predicts their mean and spread"),
		bars:     stage.StoredErrorBars(),
		formulas: stage.Formulas(),
		noBars: stage.Flags.Bool("no-error-bars", false,
			"leave out the error bars, which are most of the size and work of a Gaussian process"),
	}
}

// Record returns the models as one graph of a fixed size. It refuses those that take a mesh.
func (m Models) Record() (graph.Model, error) { return m.record(surrogate.Load) }

// RecordWithMeshes is Record for a form that can take a mesh of any size.
func (m Models) RecordWithMeshes() (graph.Model, error) { return m.record(surrogate.LoadWithMeshes) }

func (m Models) record(load func([]string, bool) (*surrogate.Ensemble, error)) (graph.Model, error) {
	if err := m.bars.Check(); err != nil {
		return graph.Model{}, err
	}
	e, err := load(*m.paths, false)
	if err != nil {
		return graph.Model{}, err
	}
	e.Formulas = *m.formulas
	if *m.noBars {
		return e.Export(0)
	}
	return e.Export(*m.bars.Coverage)
}

// Paths returns their files.
func (m Models) Paths() []string { return *m.paths }

// String names their files.
func (m Models) String() string { return strings.Join(*m.paths, ", ") }
