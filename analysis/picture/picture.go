// Package picture draws samples as PNG images: vectors as dots, 1D fields as curves, 2D fields as colour maps, and
// fields of more axes as the colour map of a slice through the middle.
package picture

import (
	"errors"
	"io"

	"gonum.org/v1/gonum/floats"

	"fnmflow/quantity"
)

// Sample draws one sample of each quantity, a panel for each channel of a field. values[i] belongs to quantities[i].
func Sample(w io.Writer, quantities []quantity.Quantity, values [][]float64) error {
	var panels []Panel
	for i, q := range quantities {
		for _, v := range snapshots(q, values[i]) {
			if v.isPlane() {
				panels = append(panels, colourMap(v, sequentialScale(v.values)))
			} else {
				panels = append(panels, curves(v))
			}
		}
	}
	if len(panels) == 0 {
		return errors.New("there is no quantity to draw")
	}
	return Sheet(w, panels, min(len(panels), 3), panelWidth, panelHeight)
}

// Comparison draws truth, prediction and their difference side by side, a row for each channel of a field. Truth and
// prediction share a scale.
func Comparison(w io.Writer, q quantity.Quantity, truth, prediction []float64) error {
	truths, predictions := views(q, truth), views(q, prediction)
	differences := views(q, floats.SubTo(make([]float64, len(truth)), prediction, truth))
	var panels []Panel
	for i := range truths {
		t, p, d := truths[i], predictions[i], differences[i]
		t.title, p.title, d.title = "True "+t.title, "Predicted "+p.title, "Prediction − truth"
		if t.isPlane() {
			shared := sequentialScale(t.values, p.values)
			panels = append(panels, colourMap(t, shared), colourMap(p, shared), colourMap(d, divergingScale(d.values)))
		} else {
			panels = append(panels, curves(t, p.values), curves(p, t.values), curves(d))
		}
	}
	return Sheet(w, panels, 3, panelWidth, panelHeight)
}
