package report

import (
	"io"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"fnmflow/analysis"
	"fnmflow/analysis/calibration"
	"fnmflow/analysis/picture"
)

// addFits sets the measurements beside the fit: each curve, and then the single readings.
func (f *finding) addFits(s calibration.Summary) error {
	const mostCurves, mostReadings = 12, 30
	if curves := s.Curves[:min(len(s.Curves), mostCurves)]; len(curves) > 0 {
		caption := "The readings and the fit. " +
			"The band holds the noise, the model's error and the posterior's spread. " +
			"A pattern in what is left is something that the simulation lacks."
		if err := f.addFigure(caption, func(w io.Writer) error { return drawFittedCurves(w, curves) }); err != nil {
			return err
		}
	}
	fits := slices.DeleteFunc(slices.Clone(s.Fits), func(f calibration.Fit) bool { return f.OnCurve })
	if len(fits) == 0 {
		return nil
	}
	return f.addFigure("How far each measurement is from its fit. Nearly all should lie in the band.",
		func(w io.Writer) error { return drawResiduals(w, fits[:min(len(fits), mostReadings)]) })
}

// drawFittedCurves has a row for each curve: its readings over the fit, and their differences from it.
func drawFittedCurves(w io.Writer, curves []calibration.Curve) error {
	const fewDots = 60
	var panels []picture.Panel
	for _, c := range curves {
		name, places, axis := analysis.Titled(c.Name, c.Unit), c.Places, c.Along
		if c.Along == "" {
			places, axis = c.Fitted, "fitted "+name
		}
		dot := draw.GlyphStyle{Radius: 1, Shape: draw.CircleGlyph{}, Color: colours[1]}
		if len(places) <= fewDots {
			dot.Radius = 2.4
		}
		// panel draws all values less those of origin.
		panel := func(label string, origin []float64) picture.Panel {
			var fitted, measured, low, high []float64
			for i, fit := range c.Fitted {
				fit -= origin[i]
				fitted, measured = append(fitted, fit), append(measured, c.Measured[i]-origin[i])
				low, high = append(low, fit-2*c.Deviations[i]), append(high, fit+2*c.Deviations[i])
			}
			p := picture.NewPlot("", axis, label)
			band := addBand(p, places, low, high)
			p.Add(&plotter.Scatter{XYs: alongX(places, measured), GlyphStyle: dot})
			addLine(p, places, fitted, lookOf(0).line)
			p.X.Min, p.X.Max = withRoom(p.X.Min, p.X.Max)
			p.Y.Min, p.Y.Max = withRoom(p.Y.Min, p.Y.Max)
			return withLegend(p, []legendEntry{
				{"measured", look{marker: dot}}, {"fit", look{line: lookOf(0).line}}, {"± 2 standard deviations", band},
			})
		}
		panels = append(panels,
			panel(name, make([]float64, len(places))), panel(analysis.Titled("measured − fit", c.Unit), c.Fitted))
	}
	return picture.Sheet(w, panels, 2, 392, 230)
}

// drawResiduals has a line for each fit. They differ in their units, so each is divided by its standard deviation.
func drawResiduals(w io.Writer, fits []calibration.Fit) error {
	const width, margin, lineHeight = 460, 56, 16
	p := picture.NewPlot("", "measured − fit, in standard deviations", "")
	var names plot.ConstantTicks
	var dots plotter.XYs
	reach := 3.0
	for i, f := range fits {
		dot := plotter.XY{X: (f.Measured - f.Predicted.Mean) / f.Deviation(), Y: -float64(i)}
		names = append(names, plot.Tick{Value: dot.Y, Label: picture.Shortened(f.Name, p.Y.Tick.Label, width/3)})
		dots, reach = append(dots, dot), max(reach, 1.1*math.Abs(dot.X))
	}
	bottom, top := 0.5-float64(len(fits)), 0.5
	addBand(p, []float64{-2, 2}, []float64{bottom, bottom}, []float64{top, top})
	p.Add(segment(0, bottom, 0, top, lookOf(0).line), &plotter.Scatter{XYs: dots, GlyphStyle: lookOf(1).marker})
	p.X.Min, p.X.Max, p.Y.Tick.Marker = -reach, reach, names
	return picture.Sheet(w, []picture.Panel{picture.Fitted(p)}, 1, width, vg.Length(margin+lineHeight*len(fits)))
}
