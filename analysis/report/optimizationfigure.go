package report

import (
	"fmt"
	"io"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"fnmflow/analysis/optimization"
	"fnmflow/analysis/picture"
)

// drawRounds writes a PNG of the true objective against the predicted, and of the best of each round.
func drawRounds(w io.Writer, r optimization.Review) error {
	return picture.Sheet(w, []picture.Panel{candidatePanel(r), roundsPanel(r)}, 2, panelWidth+40, panelHeight)
}

func candidatePanel(r optimization.Review) picture.Panel {
	p := picture.NewPlot("Candidates", "predicted "+r.Goal.Name(), "true "+r.Goal.Name())
	grey := lookOf(-1)
	var entries []legendEntry
	var breaking plotter.XYs
	for i, round := range r.Rounds {
		var admitted plotter.XYs
		for k, run := range round.Solved {
			at := plotter.XY{X: r.Goal.Value(round.Predicted[k].Y), Y: r.Goal.Value(run.Y)}
			if r.Goal.Admits(run) {
				admitted = append(admitted, at)
			} else if plotter.CheckFloats(at.Y) == nil {
				breaking = append(breaking, at)
			}
		}
		if admitted != nil {
			p.Add(&plotter.Scatter{XYs: admitted, GlyphStyle: lookOf(i).marker})
			entries = append(entries, legendEntry{fmt.Sprint("round ", i+1), markerOnly(lookOf(i))})
		}
	}
	if breaking != nil {
		p.Add(&plotter.Scatter{XYs: breaking, GlyphStyle: grey.marker})
		entries = append(entries, legendEntry{"breaks a constraint", markerOnly(grey)})
	}
	p.X.Min, p.X.Max = withRoom(min(p.X.Min, p.Y.Min), max(p.X.Max, p.Y.Max))
	p.Y.Min, p.Y.Max = p.X.Min, p.X.Max
	p.Add(segment(p.X.Min, p.Y.Min, p.X.Max, p.Y.Max, grey.line))
	return withLegend(p, entries)
}

func roundsPanel(r optimization.Review) picture.Panel {
	p := picture.NewPlot("Best of each round", "round", r.Goal.Name())
	var predicted, checked plotter.XYs
	var ticks plot.ConstantTicks
	for i, round := range r.Rounds {
		x := float64(i + 1)
		ticks = append(ticks, plot.Tick{Value: x, Label: fmt.Sprint(i + 1)})
		predicted = append(predicted, plotter.XY{X: x, Y: r.Goal.Value(round.Predicted[0].Y)})
		if best, _ := optimization.Best(round); best != nil {
			checked = append(checked, plotter.XY{X: x, Y: r.Goal.Value(best.Y)})
		}
	}
	entries := []legendEntry{{"solver", lookOf(0)}, {"predicted", lookOf(1)}}
	for i, points := range []plotter.XYs{checked, predicted} {
		if points != nil {
			p.Add(lookOf(i).curve(points)...)
		}
	}
	p.X.Tick.Marker = ticks
	p.X.Min, p.X.Max = 0.5, float64(len(ticks))+0.5
	if r.Baseline != nil {
		level := r.Goal.Value(r.Baseline.Y)
		p.Add(segment(p.X.Min, level, p.X.Max, level, lookOf(-1).line))
		entries = append(entries, legendEntry{"best training sample", look{line: lookOf(-1).line}})
	}
	p.Y.Min, p.Y.Max = withRoom(p.Y.Min, p.Y.Max)
	return withLegend(p, entries)
}

func markerOnly(l look) look { return look{marker: l.marker} }

// withRoom widens a range, which may be one point or empty, so that no marker lies on an axis.
func withRoom(low, high float64) (float64, float64) {
	if low > high || low == 0 && high == 0 {
		return -1, 1
	}
	room := max((high-low)/16, math.Abs(high)*1e-12)
	if low == high {
		room = math.Abs(high) * 1e-4
	}
	return low - room, high + room
}
