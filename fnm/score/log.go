package score

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sirupsen/logrus"

	"fnmflow/internal/lists"
)

// ByQuantity holds the scores of several quantities, by name.
type ByQuantity map[string]Components

// All lists the components by the names of their quantities. A label that several have gets its quantity's name.
func (b ByQuantity) All() (all Components) {
	uses := map[string]int{}
	for _, components := range b {
		for _, c := range components {
			uses[c.Name]++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(b)) {
		for _, c := range b[name] {
			if uses[c.Name] > 1 && c.Name != name {
				c.Name += " of " + name
			}
			all = append(all, c)
		}
	}
	return all
}

// InUnit formats a value of the component, with its unit if it has one.
func (c Component) InUnit(format string, value float64) string {
	return strings.TrimSpace(fmt.Sprintf(format, value) + " " + c.Unit)
}

// Worst returns the positions, in order, of at most n components: those with the largest NRMSE.
func (cs Components) Worst(n int) []int {
	order := lists.Order(cs, func(a, b Component) int { return cmp.Compare(b.NRMSE(), a.NRMSE()) })
	return slices.Sorted(slices.Values(order[:min(n, len(order))]))
}

// Log writes the scores of a model on the rows that are described, as in "12 validation rows".
func (b ByQuantity) Log(model, rows string) {
	const mostLines = 12
	fields := logrus.Fields{}
	for name, components := range b {
		fields[name] = "constant"
		if len(components.Varying()) > 0 {
			fields[name] = fmt.Sprintf("%.2e", components.NRMSE())
		}
	}
	logrus.WithFields(fields).Infof("NRMSE (error over spread) of %s on %s:", model, rows)
	all := b.All()
	for _, c := range lists.Pick(nil, all, all.Worst(mostLines)) {
		outcome := "R² " + FormatR2(c.R2())
		if c.IsConstant() {
			outcome = "constant"
		} else if c.Fails() {
			outcome = "no clear gain"
		}
		logrus.Infof("  %q: RMSE %s, against %.3g for the training mean; %s",
			c.Name, c.InUnit("%.3g", c.RMSE), c.MeanRMSE, outcome)
	}
	if len(all) > mostLines {
		logrus.Infof("  and %d components that do no worse", len(all)-mostLines)
	}
	if failing := all.Failing(); len(failing) > 0 {
		logrus.Warnf("on %s, %s does not clearly beat the training mean in %s",
			rows, model, lists.Quote(failing.Names()))
	}
}
