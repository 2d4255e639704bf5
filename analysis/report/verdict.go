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

// A leader is the model that speaks for some of a group's quantities, with its scores in them.
type leader struct {
	label string
	n     int
	// basis says how it was chosen, and is empty if it had no rival.
	basis  string
	scores score.ByQuantity
}

// leaderOf returns the best model at the largest size that has scores. If none is ranked there, it is the one with the
// least test error.
func leaderOf(t analysis.Table) (leader, bool) {
	for i, n := range slices.Backward(t.Sizes) {
		rivals := slices.DeleteFunc(slices.Clone(t.Curves), func(c analysis.Curve) bool {
			return c.Points[i].Components == nil
		})
		if len(rivals) == 0 {
			continue
		}
		label, point := t.Best(i)
		basis := "validation"
		if label == "" {
			least := slices.MinFunc(rivals, func(a, b analysis.Curve) int {
				return cmp.Compare(a.Points[i].NRMSE, b.Points[i].NRMSE)
			})
			label, point, basis = least.Label, least.Points[i], "test"
		}
		if len(rivals) == 1 {
			basis = ""
		}
		return leader{label, n, basis, score.ByQuantity{t.Quantity.Name: point.Components}}, true
	}
	return leader{}, false
}

// leadersOf lists the leaders of a group's tables, each once.
func leadersOf(tables []analysis.Table) (leaders []leader) {
	for _, t := range tables {
		l, ok := leaderOf(t)
		if !ok {
			continue
		}
		at := slices.IndexFunc(leaders, func(known leader) bool { return known.label == l.label && known.n == l.n })
		if at < 0 {
			leaders = append(leaders, l)
		} else {
			leaders[at].basis = cmp.Or(leaders[at].basis, l.basis)
			leaders[at].scores[t.Quantity.Name] = l.scores[t.Quantity.Name]
		}
	}
	return leaders
}

// A verdict says in a sentence whether a group's models are of any use.
type verdict struct {
	Text  string
	Fails bool
}

func verdictOf(first analysis.Run, leaders []leader) (v verdict) {
	var clauses []string
	for _, l := range leaders {
		clauses = append(clauses, l.clause())
		v.Fails = v.Fails || len(l.scores.All().Failing()) > 0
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

func (l leader) clause() string {
	subject := fmt.Sprintf("%s (N = %d)", l.label, l.n)
	if l.basis != "" {
		subject = fmt.Sprintf("%s (N = %d, least %s error)", l.label, l.n, l.basis)
	}
	all := l.scores.All()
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
