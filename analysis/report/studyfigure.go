package report

import (
	"cmp"
	"fmt"
	"image/color"
	"io"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"fnmflow/analysis/picture"
	"fnmflow/analysis/study"
	"fnmflow/fnm/linear"
)

// drawStudyErrors writes the paper's Figure 3, a row for each study. Theory gives a slope but no constant, so its line
// is drawn through the error at the largest N.
func drawStudyErrors(w io.Writer, summaries []study.Summary) error {
	var panels []picture.Panel
	for _, s := range summaries {
		for i, t := range s.Tables {
			p, entries := errorPlot(t, linear.Estimators[:])
			p.Title.Text += fmt.Sprintf(", r = %g", linear.Observables[i].R)
			p.Y.Label.Text = "relative squared error"
			for e, rate := range s.Theory(linear.Observables[i]) {
				last, line := t.Curves[e].Points[len(t.Sizes)-1], dashed(lookOf(e).colour)
				p.Add(&plotter.Function{LineStyle: line, Samples: 200, F: func(n float64) float64 {
					return last.Relative * rate.At(n) / rate.At(float64(last.N))
				}})
				entry := legendEntry{"theoretical rate " + exponentText(rate.Exponent), look{line: line}}
				entries = slices.Insert(entries, 2*e+1, entry)
			}
			panels = append(panels, withLegend(p, entries))
		}
	}
	return picture.Sheet(w, panels, len(linear.Observables), panelWidth, panelHeight)
}

// drawRates writes the paper's Figure 2, and beside it each study's own curves with its measured rates.
func drawRates(w io.Writer, summaries []study.Summary) error {
	panels := []picture.Panel{comparisonPanel()}
	for _, s := range summaries {
		panels = append(panels, measuredRatePanel(s))
	}
	return picture.Sheet(w, panels, 2, panelWidth, panelHeight)
}

func comparisonPanel() picture.Panel {
	p := ratePlot("α + β = 1, 2.25, 5 (lighter is smoother)", -4)
	var entries []legendEntry
	for e, estimator := range linear.Estimators {
		line := lookOf(e).line
		entries = append(entries, legendEntry{estimator, look{line: line}})
		for i, smoothness := range []float64{1, 2.25, 5} {
			colour := lookOf(e).colour
			colour.A -= uint8(0x58 * i)
			line.Color = colour
			p.Add(&plotter.Function{LineStyle: line, Samples: 400, XMin: max(p.X.Min, -smoothness-0.5), XMax: p.X.Max,
				F: func(r float64) float64 { return linear.Exponents(smoothness, r)[e] }})
		}
	}
	return withLegend(p, entries)
}

func measuredRatePanel(s study.Summary) picture.Panel {
	p := ratePlot(fmt.Sprintf("%s: α = %g, α′ = %g", cmp.Or(s.Group, "study"), s.Alpha, s.TestAlpha), -2)
	var entries []legendEntry
	for e, estimator := range linear.Estimators {
		var theory, measured plotter.XYs
		for r := p.X.Min; r <= p.X.Max; r += 0.01 {
			theory = appendKnown(theory, r, s.Theory(linear.Observable{R: r})[e].Exponent)
		}
		for i, t := range s.Tables {
			measured = appendKnown(measured, linear.Observables[i].R, rateFrom(t.Curves[e], upperHalf(t)))
		}
		look := lookOf(e)
		p.Add(&plotter.Line{XYs: theory, LineStyle: look.line})
		p.Add(&plotter.Scatter{XYs: measured, GlyphStyle: look.marker})
		entries = append(entries, legendEntry{estimator, look})
	}
	return withLegend(p, entries)
}

func appendKnown(points plotter.XYs, x, y float64) plotter.XYs {
	if math.IsNaN(y) {
		return points
	}
	return append(points, plotter.XY{X: x, Y: y})
}

// ratePlot returns axes of exponent against regularity, with a line at r = −1/2, where unshifted rates cross.
func ratePlot(title string, roughest float64) *plot.Plot {
	p := picture.NewPlot(title, "regularity r of the observable", "rate exponent ρ")
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = roughest, 2, 0, 1.1
	p.Add(segment(-0.5, 0, -0.5, p.Y.Max, dashed(color.Gray{Y: 0x80})))
	return p
}

func dashed(colour color.Color) draw.LineStyle {
	return draw.LineStyle{Color: colour, Width: 0.8, Dashes: []vg.Length{4, 3}}
}
