// Package validation scores a model on the rows that were held out of its training.
package validation

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"fnmflow/artifacts"
	"fnmflow/fnm/model"
	"fnmflow/fnm/score"
	"fnmflow/fnm/trainset"
	"fnmflow/fnm/uncertainty"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// A Predictor gives the model's outputs for a row, with standard deviations that are not calibrated yet.
type Predictor interface {
	PredictWithDeviations(outputs, deviations, inputs [][]float64) ([]model.Report, error)
}

// A check compares one predicted quantity with its column in the validation rows.
type check struct {
	name string
	// predict returns the quantity, given each column of a row with the outputs as predicted.
	predict          func(columns map[string][]float64) []float64
	norm             quantity.Norm
	distances, sizes []float64
	all, heldOut     *score.Tally
	residuals        uncertainty.Scores
}

func newCheck(q quantity.Quantity, predict func(map[string][]float64) []float64) *check {
	return &check{
		name: q.Name, predict: predict, norm: quantity.NormOf(q), all: score.NewTally(q), heldOut: score.NewTally(q),
		residuals: uncertainty.Scores{Channels: q.Channels()},
	}
}

func (c *check) add(truth, prediction, deviations []float64, scales []uncertainty.Scale) {
	distance, size := c.norm.Compare(truth, prediction)
	c.distances, c.sizes = append(c.distances, distance), append(c.sizes, size)
	if quantity.IsFinite(distance + size) {
		c.heldOut.Add(truth, prediction, c.all.Mean())
		c.residuals.Add(truth, prediction, deviations, scales)
	}
}

// scores takes the spreads from all the rows, as a few may lie close together by chance.
func (c *check) scores() score.Components {
	components, all := c.heldOut.Components(), c.all.Components()
	for i := range components {
		components[i].Spread = all[i].Spread
	}
	return components
}

// Columns names those that [Score] reads.
func Columns(t model.Task, files trainset.Files) []string {
	_, columns := checksOf(t, files)
	return columns
}

// checksOf returns the checks of the outputs, then those of the observables computed from them, and their columns.
func checksOf(t model.Task, files trainset.Files) (checks []*check, columns []string) {
	outputs := quantity.Names(t.Outputs)
	for _, q := range t.Outputs {
		checks = append(checks, newCheck(q, func(c map[string][]float64) []float64 { return c[q.Name] }))
	}
	columns = slices.Concat(quantity.Names(t.Inputs), outputs)
	isOutput := func(name string) bool { return slices.Contains(outputs, name) }
	for _, o := range t.Observables {
		isChecked := slices.ContainsFunc(checks, func(c *check) bool { return c.name == o.Column })
		if isChecked || !slices.ContainsFunc(o.Fields, isOutput) {
			continue
		}
		if c := observableCheck(o, t.Inputs, files); c != nil {
			checks = append(checks, c)
			columns = append(append(columns, o.Fields...), o.Column)
		}
	}
	slices.Sort(columns)
	return checks, slices.Compact(columns)
}

// observableCheck returns nil unless every file holds the observable and its fields.
func observableCheck(o quantity.Observable, inputs []quantity.Quantity, files trainset.Files) *check {
	fields, err := files.Quantities(o.Fields...)
	if err != nil {
		return nil
	}
	observer, err := o.Prepare(fields)
	lacks := func(file *artifacts.Dataset) bool { return file.Expect(observer.Output) != nil }
	if err != nil || slices.ContainsFunc(files, lacks) {
		return nil
	}
	return newCheck(observer.Output, func(c map[string][]float64) []float64 {
		value, fields := make([]float64, observer.Output.Size()), make([][]float64, len(o.Fields))
		for i, name := range o.Fields {
			fields[i] = c[name]
		}
		var err error
		observer.Mesh, err = quantity.MeshIn(inputs, samplesOf(inputs, c))
		if err != nil || observer.Apply(value, fields...) != nil {
			value[0] = math.NaN()
		}
		return value
	})
}

func samplesOf(quantities []quantity.Quantity, columns map[string][]float64) (samples [][]float64) {
	for _, q := range quantities {
		samples = append(samples, columns[q.Name])
	}
	return samples
}

// survey tallies the truth of some checks over all the model's rows.
func survey(ctx context.Context, rows trainset.Selection, checks []*check) error {
	var names []string
	for _, c := range checks {
		names = append(names, c.name)
	}
	if names == nil {
		return nil
	}
	return rows.Scan(ctx, names, func(sample [][]float64) error {
		for i, c := range checks {
			c.all.Add(sample[i], sample[i], nil)
		}
		return nil
	})
}

// Score records the means of the observables over all of a model's rows, and its scores on those that were held out.
// It returns their residuals, on the scales of each output.
func Score(
	ctx context.Context, record *model.Training, t model.Task, all, heldOut trainset.Selection,
	p Predictor, scales [][]uncertainty.Scale,
) (uncertainty.Residuals, error) {
	checks, columns := checksOf(t, all.Files)
	observables := checks[len(t.Outputs):]
	if heldOut.Len() == 0 {
		checks = observables
	}
	if err := survey(ctx, all, checks); err != nil {
		return nil, err
	}
	record.ObservableMeans = map[string][]float64{}
	for _, c := range observables {
		record.ObservableMeans[c.name] = c.all.Mean()
	}
	if heldOut.Len() == 0 {
		return nil, nil
	}
	if err := compare(ctx, t, heldOut, checks, columns, p, scales); err != nil {
		return nil, err
	}
	residuals := uncertainty.Residuals{}
	record.ValidationErrors, record.ValidationScores = map[string]float64{}, score.ByQuantity{}
	for _, c := range checks {
		if mean := stat.Mean(quantity.RelativeErrors(c.distances, c.sizes), nil); mean < math.Inf(1) {
			record.ValidationErrors[c.name] = mean
		}
		if components := c.scores(); components != nil {
			record.ValidationScores[c.name] = components
			residuals[c.name] = &c.residuals
		}
	}
	return residuals, nil
}

// compare adds the rows to the checks.
func compare(
	ctx context.Context, t model.Task, rows trainset.Selection, checks []*check, columns []string,
	p Predictor, scales [][]uncertainty.Scale,
) error {
	nextTrips, err := roundTrips(t.Outputs, rows)
	if err != nil {
		return err
	}
	predicted := map[string][]float64{}
	outputs, deviations := make([][]float64, len(t.Outputs)), make([][]float64, len(t.Outputs))
	return rows.Scan(ctx, columns, func(sample [][]float64) error {
		for c, name := range columns {
			predicted[name] = sample[c]
		}
		for i, q := range t.Outputs {
			size := len(predicted[q.Name])
			outputs[i], deviations[i] = lists.Resized(outputs[i], size), lists.Resized(deviations[i], size)
			predicted[q.Name] = outputs[i]
		}
		reports, err := p.PredictWithDeviations(outputs, deviations, samplesOf(t.Inputs, predicted))
		if err != nil {
			return err
		}
		trips := nextTrips()
		for i, c := range checks {
			truth, values := sample[slices.Index(columns, c.name)], c.predict(predicted)
			if i < len(trips) {
				c.add(truth, trips[i].Apply(values), deviations[i], scales[i])
			} else {
				c.add(truth, values, slices.Repeat([]float64{reports[0].Deviation}, len(truth)), nil)
			}
		}
		return ctx.Err()
	})
}

// roundTrips returns, for each row in turn, what does to a prediction of each output what reading did to the truth:
// it keeps the values at the row's own points, and interpolates them to the model's.
func roundTrips(outputs []quantity.Quantity, rows trainset.Selection) (next func() []quantity.Regridder, err error) {
	sources, err := rows.Sources(outputs)
	var trips []quantity.Regridder
	left := 0
	return func() []quantity.Regridder {
		for ; left == 0; sources = sources[1:] {
			left, trips = sources[0].Rows, nil
			for i, own := range sources[0].Outputs {
				trips = append(trips, quantity.Through(outputs[i], own))
			}
		}
		left--
		return trips
	}, err
}
