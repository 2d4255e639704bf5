package report

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"fnmflow/analysis"
	"fnmflow/analysis/picture"
	"fnmflow/analysis/propagation"
	"fnmflow/artifacts"
	"fnmflow/quantity/mesh"
)

// The page draws the first channels, each with the parameters that matter most.
const drawnChannels, mappedParameters = 9, 6

func describeMaps(data *artifacts.Dataset) (finding, error) {
	m, err := propagation.ReadMaps(data.Path)
	if err != nil {
		return finding{}, err
	}
	f := finding{Title: "Maps of uncertainty and sensitivity: " + stem(data)}
	f.Paragraphs = []string{fmt.Sprintf("The prior, pushed through the model at %d pairs of points.", m.SobolPoints)}
	if m.Parameters != nil {
		f.Paragraphs[0] += " A total Sobol index is the share of the variance at a place that a parameter causes, " +
			"alone or with others. There is none where the spread is no larger than the model's error."
	}
	if m.Correlated != "" {
		f.Paragraphs = append(f.Paragraphs, m.Correlated+".")
	}
	f.warn(m.Warnings)
	drawn := m.Channels[:min(len(m.Channels), drawnChannels)]
	if len(drawn) < len(m.Channels) {
		f.Paragraphs = append(f.Paragraphs,
			fmt.Sprintf("Of the %d channels in the file, the page draws %d.", len(m.Channels), len(drawn)))
	}
	for _, c := range drawn {
		caption := fmt.Sprintf("%s has a standard deviation of %s, in root mean square over its domain.",
			m.Name(c), analysis.Size(c.Std, m.Unit(c)))
		if c.ModelError > 0 {
			caption += fmt.Sprintf(" The model's error is %s.", analysis.Size(c.ModelError, m.Unit(c)))
		}
		if err := f.addFigure(caption, func(w io.Writer) error { return drawMaps(w, m, c) }); err != nil {
			return f, err
		}
		if m.Parameters != nil && slices.Max(c.Total) > 0 {
			f.Grids = append(f.Grids, wholeIndexGrid(m, c))
		}
	}
	return f, nil
}

func wholeIndexGrid(m *propagation.Maps, c propagation.Channel) grid {
	g := grid{
		Title:  "Sobol indices of " + m.Name(c) + " as a whole",
		Header: []string{"Parameter", "First order", "Total"},
		Caption: fmt.Sprintf("These are means over the domain, weighted by the variance. "+
			"Sampling leaves a total index at a place uncertain by about ± %.1g, with %g%% confidence.",
			c.Margin, 100*m.Confidence),
	}
	for _, i := range c.Leading(shownParameters) {
		first, total := fmt.Sprintf("%.2f", c.First[i]), fmt.Sprintf("%.2f", c.Total[i])
		g.Rows = append(g.Rows, cells(m.Parameters[i], first, total))
	}
	return g
}

func drawMaps(w io.Writer, m *propagation.Maps, c propagation.Channel) error {
	q := m.Fields[c.Field]
	if len(q.Axes) == 1 && len(q.Positions()) == 1 {
		return drawCurves(w, m, c)
	}
	name := q.WithUnit(m.Name(c), c.Channel)
	all := []picture.Map{
		{Title: "Mean of\n" + name, Values: m.Of(c, propagation.Mean, "")},
		{Title: "Standard deviation of\n" + name, Values: m.Of(c, propagation.Std, "")},
		{Title: "Model's error in\n" + name, Values: m.Of(c, propagation.ModelError, "")},
	}
	for _, i := range c.Leading(mappedParameters) {
		values := m.Of(c, propagation.SobolTotal, m.Parameters[i])
		title := "Total Sobol index of\n" + m.Parameters[i]
		all = append(all, picture.Map{Title: title, Values: values, IsShares: true})
	}
	var on *mesh.Mesh
	if q.IsOnMesh() {
		on = m.Mesh.Mesh
	}
	return picture.Maps(w, on, q, all)
}

// drawCurves draws a channel on one axis: its mean and spread, its spread and the model's error, and its indices.
func drawCurves(w io.Writer, m *propagation.Maps, c propagation.Channel) error {
	q := m.Fields[c.Field]
	name, axis := q.WithUnit(m.Name(c), c.Channel), slices.Collect(maps.Keys(q.Positions()))[0]
	places := q.Positions()[axis]
	mean, deviation := m.Of(c, propagation.Mean, ""), m.Of(c, propagation.Std, "")
	values := picture.NewPlot("Mean", axis, name)
	var low, high []float64
	for i := range mean {
		low, high = append(low, mean[i]-2*deviation[i]), append(high, mean[i]+2*deviation[i])
	}
	shade := addBand(values, places, low, high)
	addLine(values, places, mean, lookOf(0).line)
	spreads := picture.NewPlot("Spread", axis, name)
	addLine(spreads, places, deviation, lookOf(0).line)
	addLine(spreads, places, m.Of(c, propagation.ModelError, ""), dashed(colours[1]))
	spreads.Y.Min = 0
	panels := []picture.Panel{
		withLegend(values, []legendEntry{{"mean", look{line: lookOf(0).line}}, {"± 2 standard deviations", shade}}),
		withLegend(spreads, []legendEntry{
			{"standard deviation", look{line: lookOf(0).line}}, {"model's error", look{line: dashed(colours[1])}},
		}),
	}
	if m.Parameters != nil {
		indices := picture.NewPlot("Total Sobol indices", axis, "share of the variance")
		var entries []legendEntry
		for k, i := range c.Leading(mappedParameters) {
			addLine(indices, places, m.Of(c, propagation.SobolTotal, m.Parameters[i]), lookOf(k).line)
			entries = append(entries, legendEntry{m.Parameters[i], look{line: lookOf(k).line}})
		}
		indices.X.Min, indices.X.Max, indices.Y.Min, indices.Y.Max = values.X.Min, values.X.Max, 0, 1.02
		panels = append(panels, withLegend(indices, entries))
	}
	return picture.Sheet(w, panels, len(panels), panelWidth, panelHeight)
}
