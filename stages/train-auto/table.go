package main

import (
	"fmt"
	"os"
	"text/tabwriter"

	"fnmflow/fnm"
	"fnmflow/fnm/score"
	"fnmflow/quantity"
)

// printErrors prints the error of each output, and the runs that look wrong.
func printErrors(m *fnm.Model) error {
	const mostLines = 20
	var scores score.Components
	for _, q := range m.Outputs {
		scores = append(scores, m.Training.ValidationScores[q.Name]...)
	}
	if len(scores) != len(m.Training.Methods) {
		return nil
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "The model has learned from %d runs. The errors are those of %d, each left out to test it.\n\n",
		m.Training.Rows, scores[0].Rows)
	fmt.Fprintln(w, "output\ttypical error\tof the spread\tverdict\tmodel")
	for _, i := range scores.Worst(mostLines) {
		c, share := scores[i], fmt.Sprintf("%.2g%%", 100*scores[i].NRMSE())
		switch {
		case c.IsConstant():
			share = "-"
		case c.NRMSE() < 1e-5:
			share = "<0.001%"
		case c.NRMSE() >= 0.1:
			share = fmt.Sprintf("%.0f%%", 100*c.NRMSE())
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", quantity.Printable(c.Name), quantity.Printable(c.InUnit("%.2g", c.RMSE)),
			share, verdict(c), m.Training.Methods[i])
	}
	if len(scores) > mostLines {
		fmt.Fprintf(w, "and %d outputs that do no worse\n", len(scores)-mostLines)
	}
	for _, list := range []struct {
		title string
		runs  []string
	}{
		{"These runs look wrong, and are left out; --wrong-runs keep uses them:", m.Training.Omitted},
		{"These runs stand out, and are kept, as they may be true; check them:", m.Training.Suspects},
	} {
		if list.runs != nil {
			fmt.Fprintf(w, "\n%s\n", list.title)
		}
		for _, run := range list.runs {
			fmt.Fprintf(w, "  %s\n", quantity.Printable(run))
		}
	}
	return w.Flush()
}

func verdict(c score.Component) string {
	switch nrmse := c.NRMSE(); {
	case c.IsConstant():
		return "never changes"
	case c.Fails():
		return "no better than the mean"
	case nrmse <= 0.01:
		return "very good"
	case nrmse <= 0.1:
		return "good"
	case nrmse <= 0.4:
		return "rough"
	}
	return "poor; add runs"
}
