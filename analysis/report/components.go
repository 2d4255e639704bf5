package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"fnmflow/analysis"
	"fnmflow/fnm/score"
	"fnmflow/internal/lists"
)

// componentTable has a row for each component of each model, at each size.
func componentTable(tables []analysis.Table) table {
	out := table{
		texts:    []string{"group", "quantity", "component", "label"},
		integers: []string{"n"},
		numbers:  []string{"rmse", "mean_rmse", "nrmse", "r2", "beats_mean"},
	}
	for _, t := range tables {
		for _, curve := range t.Curves {
			for _, p := range curve.Points {
				for _, c := range p.Components {
					_, beats := outcomeOf(c)
					out.add([]string{t.Group, t.Quantity.Name, c.Name, curve.Label}, []int{p.N},
						c.RMSE, c.MeanRMSE, c.NRMSE(), c.R2(), beats)
				}
			}
		}
	}
	return out
}

// outcomeOf says whether the model beats the training mean, as a word and as a number.
func outcomeOf(c score.Component) (string, float64) {
	switch {
	case c.IsConstant():
		return "constant", math.NaN()
	case c.Fails():
		return "no", 0
	}
	return "yes", 1
}

// componentGrid shows the components of each model at its largest size.
func componentGrid(t analysis.Table) grid {
	g := grid{
		Title:  "Each component of " + t.Quantity.String(),
		Header: []string{"Model", "N", "Component", "RMSE", "RMSE of the training mean", "R²", "Beats the mean"},
	}
	for _, curve := range t.Curves {
		for _, p := range slices.Backward(curve.Points) {
			if p.Components == nil {
				continue
			}
			for _, c := range lists.Pick(nil, p.Components, p.Components.Worst(analysis.ShownComponents)) {
				outcome, _ := outcomeOf(c)
				g.Rows = append(g.Rows, cells(curve.Label, strconv.Itoa(p.N), c.Name,
					analysis.Size(c.RMSE, c.Unit), analysis.Size(c.MeanRMSE, c.Unit), score.FormatR2(c.R2()), outcome))
			}
			break
		}
	}
	if t.Quantity.Channels() > analysis.ShownComponents {
		g.Caption = fmt.Sprintf("These are each model's worst %d. %s has them all.",
			analysis.ShownComponents, ComponentsFile)
	}
	return g
}
