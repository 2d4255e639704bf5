package report

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"fnmflow/analysis"
	"fnmflow/analysis/propagation"
	"fnmflow/artifacts"
)

// The page draws the first values of a result and lists more, each with the parameters that matter most.
const drawnValues, listedValues, shownParameters = 12, 100, 12

func propagationFindings(_ context.Context, results, _ []*artifacts.Dataset) (findings []finding, err error) {
	for _, data := range results {
		describe := describeStatistics
		if propagation.HoldsMaps(data) {
			describe = describeMaps
		}
		f, err := describe(data)
		if err != nil {
			return nil, err
		}
		findings = append(findings, f)
	}
	return findings, nil
}

func describeStatistics(data *artifacts.Dataset) (finding, error) {
	result, err := propagation.Read(data)
	if err != nil {
		return finding{}, err
	}
	return describePropagation(result, stem(data))
}

func describePropagation(r *propagation.Result, name string) (finding, error) {
	f := finding{Title: "Uncertainty and sensitivity: " + name}
	f.Paragraphs = append(f.Paragraphs, fmt.Sprintf("The prior, pushed through the model at %d points. "+
		"Intervals have %g%% confidence. They cover %s.",
		r.Points, 100*r.Confidence, r.Covered()))
	f.warn(r.Warnings)
	events := eventGrid(r)
	for i, row := range r.Rows {
		r.Rows[i].Observable = analysis.Titled(row.Observable, r.Units[row.Observable])
	}
	all := r.ByObservable()
	listed, drawn := all[:min(len(all), listedValues)], all[:min(len(all), drawnValues)]
	if len(drawn) < len(all) {
		f.Paragraphs = append(f.Paragraphs, fmt.Sprintf("Of the %d values in the file, the page draws %d and lists %d.",
			len(all), len(drawn), len(listed)))
	}
	f.Grids = slices.DeleteFunc([]grid{
		statisticsGrid("Moments",
			"A normal distribution has kurtosis 3. A constant has no skewness, kurtosis or Sobol indices.",
			listed, propagation.Mean, propagation.Std, propagation.Skewness, propagation.Kurtosis),
		statisticsGrid("The mean, corrected by the solver",
			"The corrected mean adds the model's mean error on held-out runs. "+
				"Its interval holds whatever the model.",
			listed, propagation.Mean, propagation.CorrectedMean, propagation.RunsMean, propagation.ModelError),
		statisticsGrid("Quantiles", "", listed, propagation.Quantile),
		events,
	}, func(g grid) bool { return len(g.Rows) == 0 })

	var densities, indices []propagation.Rows
	for _, rows := range drawn {
		if rows.Of(propagation.Density) != nil {
			densities = append(densities, rows)
		}
		if totals := rows.Of(propagation.SobolTotal); totals != nil && !math.IsNaN(totals[0].Value) {
			indices = append(indices, rows)
			f.Grids = append(f.Grids, indexGrid(rows))
		}
	}
	if densities != nil {
		const caption = "Distributions, from the 0.1% quantile to the 99.9%. " +
			"Dotted lines are quantiles, and solid ones thresholds."
		if err := f.addFigure(caption, func(w io.Writer) error { return drawDensities(w, densities) }); err != nil {
			return f, err
		}
	}
	if indices == nil {
		return f, nil
	}
	caption := fmt.Sprintf("Sobol indices and their intervals, from %d pairs of points. The first-order index is the "+
		"share of the variance that a parameter causes alone, and the total index adds its interactions.",
		r.SobolPoints)
	if r.Correlated != "" {
		caption = fmt.Sprintf("Sobol indices and their intervals, from %d pairs. %s.", r.SobolPoints, r.Correlated)
	}
	err := f.addFigure(caption, func(w io.Writer) error { return drawIndices(w, indices) })
	return f, err
}

var statisticHeadings = map[string]string{
	propagation.Mean:          "Model's mean",
	propagation.Std:           "Standard deviation",
	propagation.Skewness:      "Skewness",
	propagation.Kurtosis:      "Kurtosis",
	propagation.CorrectedMean: "Corrected mean",
	propagation.RunsMean:      "Mean of the runs alone",
	propagation.ModelError:    "Model's RMS error",
}

func headingOf(row propagation.Row) string {
	if row.Statistic == propagation.Quantile {
		return fmt.Sprintf("%.10g%%", 100*row.Level)
	}
	return statisticHeadings[row.Statistic]
}

func estimateCell(row propagation.Row) (c cell) {
	c.Text, c.Note = row.Words()
	return c
}

// statisticsGrid has a row for each value, unless the result lacks the last statistic.
func statisticsGrid(title, caption string, values []propagation.Rows, statistics ...string) grid {
	g := grid{Title: title, Caption: caption}
	for _, rows := range values {
		if rows.Of(statistics[len(statistics)-1]) == nil {
			break
		}
		line := cells(rows[0].Observable)
		g.Header = []string{"Observable"}
		for _, row := range rows.Of(statistics...) {
			g.Header = append(g.Header, headingOf(row))
			line = append(line, estimateCell(row))
		}
		g.Rows = append(g.Rows, line)
	}
	return g
}

func eventGrid(r *propagation.Result) grid {
	g := grid{Title: "Exceedance probabilities", Header: []string{"Event", "Probability"}}
	for _, row := range propagation.Rows(r.Rows).Of(propagation.Events...) {
		g.Rows = append(g.Rows, append(cells(analysis.InUnit(row.Event(), r.Units[row.Observable])), estimateCell(row)))
	}
	return g
}

func indexGrid(rows propagation.Rows) grid {
	g := grid{Title: "Sobol indices of " + rows[0].Observable, Header: []string{"Parameter", "First order", "Total"}}
	firsts, totals := rows.Of(propagation.SobolFirst), rows.Of(propagation.SobolTotal)
	for _, i := range totals.Leading(shownParameters) {
		g.Rows = append(g.Rows, append(cells(totals[i].Parameter), estimateCell(firsts[i]), estimateCell(totals[i])))
	}
	if len(totals) > shownParameters {
		g.Caption = fmt.Sprintf("These have the largest total indices. The file has all %d.", len(totals))
	}
	return g
}
