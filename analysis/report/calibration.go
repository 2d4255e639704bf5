package report

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"fnmflow/analysis"
	"fnmflow/analysis/calibration"
	"fnmflow/artifacts"
)

func calibrationFindings(_ context.Context, posteriors, _ []*artifacts.Dataset) (findings []finding, err error) {
	for _, data := range posteriors {
		f, err := describePosterior(data)
		if err != nil {
			return nil, err
		}
		findings = append(findings, f)
	}
	return findings, nil
}

func describePosterior(data *artifacts.Dataset) (finding, error) {
	const mostPaired = 4
	s, err := calibration.ReadSummary(data)
	if err != nil {
		return finding{}, err
	}
	f := finding{
		Title:      "Calibration: " + stem(data),
		Grids:      []grid{marginalGrid(s), levelGrid(s), fitGrid(s)},
		Paragraphs: []string{fmt.Sprintf("The posterior has %d draws. %s.", data.Rows(), s.Describe())},
	}
	for _, remark := range s.Remarks() {
		f.Paragraphs = append(f.Paragraphs, strings.ToUpper(remark[:1])+remark[1:]+".")
	}
	f.warn(s.Warnings)
	if err := f.addFits(s); err != nil {
		return f, err
	}
	f.Grids = slices.DeleteFunc(f.Grids, func(g grid) bool { return len(g.Rows) == 0 })
	shown := s.BestInformed(calibration.Shown)
	if shown == nil {
		return f, nil
	}
	draws, err := calibration.ReadDraws(data, shown)
	if err != nil {
		return f, err
	}
	var all, paired []posteriorSample
	for i, m := range shown {
		all = append(all, posteriorSample{m, draws[i]})
		if slices.Contains(s.BestInformed(mostPaired), m) {
			paired = append(paired, all[i])
		}
	}
	caption := "The posterior (blue) and the prior (dashed) of " + someParameters(len(all), s) + "."
	if err := f.addFigure(caption, func(w io.Writer) error { return drawMarginals(w, all) }); err != nil {
		return f, err
	}
	if len(paired) > 1 {
		caption = "Draws of " + someParameters(len(paired), s) + ", in pairs. " +
			"A narrow band is a combination that the measurements fix."
		if err := f.addFigure(caption, func(w io.Writer) error { return drawPairs(w, paired) }); err != nil {
			return f, err
		}
	}
	caption = "The course of the chains, each in a colour. Chains that have mixed cover the same band."
	err = f.addFigure(caption, func(w io.Writer) error { return drawTraces(w, paired, s.Chains) })
	return f, err
}

func someParameters(n int, s calibration.Summary) string {
	if n == len(s.Marginals) {
		return "the parameters"
	} else if n == len(s.BestInformed(len(s.Marginals))) {
		return "the continuous parameters"
	}
	return fmt.Sprintf("the %d best informed of %d parameters", n, len(s.Marginals))
}

func marginalGrid(s calibration.Summary) grid {
	const mostRows = 30
	shown := s.BestInformed(mostRows)
	g := grid{
		Title: "Posterior of " + someParameters(len(shown), s),
		Header: []string{
			"Parameter", "Mean", "Deviation", "90% interval", "Prior deviation", "R-hat", "Bulk ESS", "Tail ESS",
		},
		Caption: "R-hat compares the chains, and is near 1 if they agree. ESS is the number of independent draws " +
			"that they are worth, for the centre and for the ends of the interval.",
	}
	for _, m := range shown {
		mean := analysis.Digits(m.Mean, m.Deviation)
		interval := analysis.Digits(m.Low, m.Deviation) + " to " + analysis.Digits(m.High, m.Deviation)
		g.Rows = append(g.Rows, cells(m.Title(), mean, twoDigits(m.Deviation), interval, twoDigits(m.Prior.Deviation),
			fmt.Sprintf("%.3f", m.RHat), fmt.Sprintf("%.0f", m.Bulk), fmt.Sprintf("%.0f", m.Tail)))
	}
	return g
}

func levelGrid(s calibration.Summary) grid {
	g := grid{
		Title:   "Probabilities of choices and integers",
		Header:  []string{"Value", "Posterior", "Prior"},
		Caption: "The ± is one standard error of sampling, from the differences between the chains.",
	}
	for _, m := range s.Marginals {
		for _, l := range m.Levels {
			g.Rows = append(g.Rows, cells(m.Name+" = "+l.Value, l.String(), fmt.Sprintf("%.3g%%", 100*l.Prior)))
		}
	}
	return g
}

func fitGrid(s calibration.Summary) grid {
	g := grid{
		Title: "Measured and predicted",
		Header: []string{
			"Observable", "Readings", "Measured", "Posterior predictive", "Noise", "Model's error", "Model's bias",
		},
		Caption: fmt.Sprintf("Measured is the weighted mean of the readings, and noise is its standard deviation. "+
			"Bias and error are the mean of solver − model and its standard deviation about its trend, "+
			"from %d held-out runs. The larger of noise and error, in bold, limits the calibration. "+
			"The predictive ± is one standard deviation, from the posterior, the noise and the error.", s.HeldOutRuns),
	}
	for _, f := range s.Fits {
		deviation := f.Deviation()
		predicted := analysis.Digits(f.Predicted.Mean, deviation) + " ± " + twoDigits(deviation)
		name := analysis.Titled(f.Name, f.Unit)
		row := cells(name, strconv.Itoa(f.Readings), analysis.Digits(f.Measured, deviation), predicted)
		g.Rows = append(g.Rows, append(row,
			cell{Text: twoDigits(f.Noise), Best: f.Noise >= f.ModelError},
			cell{Text: twoDigits(f.ModelError), Best: f.Noise < f.ModelError},
			cell{Text: twoDigits(f.Bias)}))
	}
	return g
}

func twoDigits(value float64) string { return analysis.Size(value, "") }
