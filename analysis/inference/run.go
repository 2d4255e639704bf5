package inference

import (
	"fmt"
	"slices"
	"strings"

	"fnmflow/analysis"
	"fnmflow/analysis/surrogate"
	"fnmflow/fnm"
	"fnmflow/quantity"
)

// runOf describes an ensemble for a report: it has the largest N of its members and the seed of the first. Only a
// single model has a validation error, as one member's validation rows may be another's training rows.
func runOf(e *surrogate.Ensemble) analysis.Run {
	first := e.Members[0]
	key := analysis.Key{Label: first.Name(), Seed: first.Training.Seed}
	run := analysis.Run{Key: key, Problem: first.Physics.Problem}
	var names []string
	for _, m := range e.Members {
		names = append(names, m.Name())
		run.N = max(run.N, m.Training.Rows)
	}
	switch {
	case len(names) == 1:
		run.Dimension = first.Dimension()
		setValidation(&run, first.Training)
	case slices.Min(names) == slices.Max(names):
		run.Label = fmt.Sprint(len(names), "×", names[0])
	default:
		run.Label = strings.Join(names, "+")
	}
	return run
}

func setValidation(run *analysis.Run, t fnm.Training) {
	run.ValidationErrors, run.ValidationNRMSE = t.ValidationErrors, map[string]float64{}
	for name, components := range t.ValidationScores {
		if nrmse := components.NRMSE(); quantity.IsFinite(nrmse) {
			run.ValidationNRMSE[name] = nrmse
		}
	}
}
