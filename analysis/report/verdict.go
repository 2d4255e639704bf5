package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"fnmflow/analysis"
	"fnmflow/fnm/score"
)

// A bestModel is the best in some of a group's quantities, with its scores in them.
type bestModel struct {
	label string
	n     int
	// basis says how it was chosen, and is empty if it was the only one.
	basis  string
	scores score.ByQuantity
}

// bestModelOf returns the best model at the largest size that has scores. If none is ranked there, it is the one with
// the least test error.
func bestModelOf(t analysis.Table) (bestModel, bool) {
	for i, n := range slices.Backward(t.Sizes) {
		scored := slices.DeleteFunc(slices.Clone(t.Curves), func(c analysis.Curve) bool {
			return c.Points[i].Components == nil
		})
		if len(scored) == 0 {
			continue
		}
		label, point := t.Best(i)
		basis := "validation"
		if label == "" {
			least := slices.MinFunc(scored, func(a, b analysis.Curve) int {
				return cmp.Compare(a.Points[i].NRMSE, b.Points[i].NRMSE)
			})
			label, point, basis = least.Label, least.Points[i], "test"
		}
		if len(scored) == 1 {
			basis = ""
		}
		return bestModel{label, n, basis, score.ByQuantity{t.Quantity.Name: point.Components}}, true
	}
	return bestModel{}, false
}

// bestModelsOf lists the best models of a group's tables, each once.
func bestModelsOf(tables []analysis.Table) (bestModels []bestModel) {
	for _, t := range tables {
		best, ok := bestModelOf(t)
		if !ok {
			continue
		}
		at := slices.IndexFunc(bestModels, func(m bestModel) bool { return m.label == best.label && m.n == best.n })
		if at < 0 {
			bestModels = append(bestModels, best)
		} else {
			bestModels[at].basis = cmp.Or(bestModels[at].basis, best.basis)
			bestModels[at].scores[t.Quantity.Name] = best.scores[t.Quantity.Name]
		}
	}
	return bestModels
}

// A verdict says in a sentence whether a group's models are of any use.
type verdict struct {
	Text  string
	Fails bool
}

func verdictOf(first analysis.Run, bestModels []bestModel) (v verdict) {
	var clauses []string
	for _, best := range bestModels {
		clauses = append(clauses, best.clause())
		v.Fails = v.Fails || len(best.scores.All().Failing()) > 0
	}
	if clauses == nil {
		clauses = []string{"the errors files hold no scores to judge the models by; run evaluate again"}
	}
	rows := fmt.Sprintf("%d test rows", first.TestRows)
	if first.Group != "" {
		rows += " of " + first.Group
	}
	v.Text = fmt.Sprintf("On %s, %s.", rows, strings.Join(clauses, "; "))
	return v
}

func (best bestModel) clause() string {
	subject := fmt.Sprintf("%s (N = %d)", best.label, best.n)
	if best.basis != "" {
		subject = fmt.Sprintf("%s (N = %d, least %s error)", best.label, best.n, best.basis)
	}
	all := best.scores.All()
	failing, passing := all.Failing(), slices.DeleteFunc(all.Varying(), score.Component.Fails)
	switch {
	case len(failing)+len(passing) == 0:
		return fmt.Sprintf("%s has nothing to learn of the constant %s", subject, inWords(all))
	case len(failing) == 0:
		return fmt.Sprintf("%s beats the training mean in %s%s", subject, inWords(passing), leastR2(passing))
	case len(passing) == 0:
		return fmt.Sprintf("%s does not beat the training mean in %s", subject, inWords(failing))
	}
	return fmt.Sprintf("%s does not beat the training mean in %s, but does in %s%s",
		subject, inWords(failing), inWords(passing), leastR2(passing))
}

func leastR2(components score.Components) string {
	least := math.Inf(1)
	for _, c := range components {
		least = min(least, c.R2())
	}
	switch {
	case math.IsNaN(least):
		return ""
	case len(components) == 1:
		return ", with an R² of " + score.FormatR2(least)
	}
	return ", with an R² of at least " + score.FormatR2(least)
}

// inWords names components as in "a, b and c", and counts those beyond the first few.
func inWords(components score.Components) string {
	const most = 6
	names := components.Names()
	if len(names) > most {
		names = append(names[:most-1], fmt.Sprint(len(names)-most+1, " more"))
	}
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return strings.Join(names[:last], ", ") + " and " + names[last]
}

// ranking names the best model at the largest size that has one.
func ranking(t analysis.Table) string {
	for i := range slices.Backward(t.Sizes) {
		label, best := t.Best(i)
		if label == "" {
			continue
		}
		var text strings.Builder
		fmt.Fprintf(&text, "The best model at N = %d is %s, with an NRMSE of %.2e on its validation rows. ",
			best.N, label, best.ValidationNRMSE)
		text.WriteString("Bold marks the best by that score at each N.")
		for _, curve := range t.Curves {
			switch p := curve.Points[i]; {
			case p.Seeds == 0 || curve.Label == analysis.MeanLabel:
			case p.IsUseless():
				fmt.Fprintf(&text, " %s does not beat the training mean, and is not ranked.", curve.Label)
			case math.IsNaN(p.ValidationNRMSE):
				fmt.Fprintf(&text, " %s has no validation score, and is not ranked.", curve.Label)
			}
		}
		return text.String()
	}
	return ""
}
