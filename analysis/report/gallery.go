package report

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"html/template"
	"math"
	"slices"
	"strconv"

	"fnmflow/analysis"
	"fnmflow/analysis/picture"
	"fnmflow/quantity"
)

// maxTabulated is the length of the longest vector that is shown as numbers and not as a picture.
const maxTabulated = 8

// A gallery shows a typical and the worst test sample of one run in one quantity.
type gallery struct {
	Title   string
	Open    bool
	Samples []shownSample
}

// A shownSample has a Picture or Numbers.
type shownSample struct {
	Caption string
	Picture template.URL
	Numbers grid
}

// drawGalleries shows each model that predicts the named quantity at its largest N and first seed, best first.
func drawGalleries(ctx context.Context, runs []timedRun, name string) ([]gallery, error) {
	type scored struct {
		analysis.Key
		analysis.Score
	}
	var chosen []scored
	for _, ofLabel := range splitBy(runs, labelOf) {
		run := slices.MaxFunc(ofLabel, func(a, b timedRun) int { return cmp.Compare(a.N, b.N) })
		if score, ok := run.Score(name); ok {
			chosen = append(chosen, scored{run.Key, score})
		}
	}
	slices.SortStableFunc(chosen, func(a, b scored) int {
		return cmp.Or(cmp.Compare(a.Components.NRMSE(), b.Components.NRMSE()), cmp.Compare(a.Relative, b.Relative))
	})
	galleries := make([]gallery, len(chosen))
	for i, c := range chosen {
		typical, typicalErr := showSample("Typical", c.Quantity, c.Typical)
		worst, worstErr := showSample("Worst", c.Quantity, c.Worst)
		if err := cmp.Or(typicalErr, worstErr, ctx.Err()); err != nil {
			return nil, fmt.Errorf("model %v: %w", c.Key, err)
		}
		title := fmt.Sprintf("%s by %s (N = %d, seed %d)", name, c.Label, c.N, c.Seed)
		galleries[i] = gallery{Title: title, Open: i == 0, Samples: []shownSample{typical, worst}}
	}
	return galleries, nil
}

func showSample(kind string, q quantity.Quantity, example analysis.Example) (shownSample, error) {
	e := shownSample{Caption: fmt.Sprintf("%s sample: id %d, relative error %.2e", kind, example.ID, example.Error)}
	var png bytes.Buffer
	switch {
	case example.Mesh != nil:
		err := picture.MeshComparison(&png, example.Mesh, q, example.Truth, example.Prediction)
		e.Picture = inlinePNG(png.Bytes())
		return e, err
	case q.IsOnMesh():
		e.Caption += "; its mesh is too large to show, and evaluate --vtu writes the worst"
		return e, nil
	case q.IsField() || q.Size() > maxTabulated:
		err := picture.Comparison(&png, q, example.Truth, example.Prediction)
		e.Picture = inlinePNG(png.Bytes())
		return e, err
	}
	e.Numbers.Header = []string{"Component", "Truth", "Prediction", "Prediction − truth"}
	for i, truth := range example.Truth {
		label, prediction := strconv.Itoa(i+1), example.Prediction[i]
		if i < len(q.Labels) {
			label = q.Labels[i]
		} else if q.Size() == 1 {
			label = q.Name
		}
		miss := prediction - truth
		row := cells(q.WithUnit(label, i), analysis.Digits(truth, math.Abs(miss)),
			analysis.Digits(prediction, math.Abs(miss)), analysis.Size(miss, ""))
		e.Numbers.Rows = append(e.Numbers.Rows, row)
	}
	return e, nil
}
