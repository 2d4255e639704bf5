package report

import (
	"image/color"
	"io"
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"fnmflow/analysis/calibration"
	"fnmflow/analysis/picture"
)

// A posteriorSample holds the draws of one parameter, one chain after another.
type posteriorSample struct {
	*calibration.Marginal
	draws []float64
}

func drawMarginals(w io.Writer, samples []posteriorSample) error {
	const bins = 40
	var panels []picture.Panel
	for _, s := range samples {
		p := picture.NewPlot("", s.Title(), "density")
		bars, err := plotter.NewHist(plotter.Values(s.draws), bins)
		if err != nil {
			return err
		}
		bars.Normalize(1)
		bars.FillColor, bars.LineStyle = translucent(0), draw.LineStyle{Color: color.White, Width: 0.2}
		p.Add(bars, &plotter.Line{XYs: densityBetween(s.PriorQuantiles), LineStyle: dashed(colours[1])})
		// A narrow posterior would be a line on the prior's scale.
		low, high := slices.Min(s.draws), slices.Max(s.draws)
		p.X.Min, p.X.Max = max(p.X.Min, low-(high-low)/2), min(p.X.Max, high+(high-low)/2)
		panels = append(panels, picture.Fitted(p))
	}
	return picture.Sheet(w, panels, min(len(panels), 4), 196, 170)
}

// densityBetween returns the curve of a density, from its quantiles at evenly spaced levels.
func densityBetween(quantiles []float64) plotter.XYs {
	intervals := len(quantiles) - 1
	if intervals < 1 {
		return nil
	}
	middles := make(plotter.XYs, intervals)
	for i := range middles {
		low, high := quantiles[i], quantiles[i+1]
		middles[i] = plotter.XY{X: (low + high) / 2, Y: 1 / (float64(intervals) * (high - low))}
	}
	first := plotter.XYs{{X: quantiles[0], Y: middles[0].Y}}
	last := plotter.XYs{{X: quantiles[intervals], Y: middles[intervals-1].Y}}
	return slices.Concat(first, middles, last)
}

func drawPairs(w io.Writer, samples []posteriorSample) error {
	const mostDots = 2000
	dot := draw.GlyphStyle{Radius: 0.9, Shape: draw.CircleGlyph{}, Color: translucent(0)}
	var panels []picture.Panel
	for i, y := range samples {
		for _, x := range samples[:i] {
			var dots plotter.XYs
			for k := 0; k < len(x.draws); k += 1 + (len(x.draws)-1)/mostDots {
				dots = append(dots, plotter.XY{X: x.draws[k], Y: y.draws[k]})
			}
			p := picture.NewPlot("", x.Title(), y.Title())
			p.Add(&plotter.Scatter{XYs: dots, GlyphStyle: dot})
			panels = append(panels, picture.Fitted(p))
		}
	}
	return picture.Sheet(w, panels, min(len(panels), 3), 260, 225)
}

func drawTraces(w io.Writer, samples []posteriorSample, chains int) error {
	const mostPoints = 200
	var panels []picture.Panel
	for _, s := range samples {
		p, length := picture.NewPlot("", "draw", s.Title()), len(s.draws)/chains
		for chain := range chains {
			var course plotter.XYs
			for k := 0; k < length; k += 1 + (length-1)/mostPoints {
				course = append(course, plotter.XY{X: float64(k), Y: s.draws[chain*length+k]})
			}
			p.Add(&plotter.Line{XYs: course, LineStyle: draw.LineStyle{Color: translucent(chain), Width: 0.5}})
		}
		panels = append(panels, picture.Fitted(p))
	}
	return picture.Sheet(w, panels, min(len(panels), 2), 392, 150)
}

// translucent returns the colour of lookOf(i), for marks that lie over each other.
func translucent(i int) color.Color {
	colour := lookOf(i).colour
	colour.A = 0x90
	return colour
}
