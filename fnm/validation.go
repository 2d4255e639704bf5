package fnm

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"fnmflow/artifacts"
	"fnmflow/fnm/score"
	"fnmflow/fnm/trainset"
	"fnmflow/quantity"
)

// A check compares one predicted quantity with its column in the validation rows.
type check struct {
	name string
	// predict returns the quantity, given each column of a row with the outputs as predicted.
	predict          func(columns map[string][]float64) []float64
	norm             quantity.Norm
	distances, sizes []float64
	all, heldOut     *score.Tally
}

func newCheck(q quantity.Quantity, predict func(map[string][]float64) []float64) *check {
	return &check{
		name: q.Name, predict: predict, norm: quantity.NormOf(q), all: score.NewTally(q), heldOut: score.NewTally(q),
	}
}

func (c *check) add(truth, prediction []float64) {
	distance, size := c.norm.Compare(truth, prediction)
	c.distances, c.sizes = append(c.distances, distance), append(c.sizes, size)
	if quantity.IsFinite(distance + size) {
		c.heldOut.Add(truth, prediction, c.all.Mean())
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

// checks returns those of the outputs, then those of the observables computed from them, and their columns.
func (m *Model) checks(f trainset.Files) (checks []*check, columns []string) {
	outputs := quantity.Names(m.Outputs)
	for _, q := range m.Outputs {
		checks = append(checks, newCheck(q, func(c map[string][]float64) []float64 { return c[q.Name] }))
	}
	columns = slices.Concat(quantity.Names(m.Inputs), outputs)
	for _, o := range m.Observables {
		known := slices.ContainsFunc(checks, func(c *check) bool { return c.name == o.Column })
		fields, err := f.Quantities(o.Fields...)
		if known || err != nil || !slices.ContainsFunc(o.Fields, func(name string) bool { return slices.Contains(outputs, name) }) {
			continue
		}
		observer, err := o.Prepare(fields)
		if err != nil || slices.ContainsFunc(f, func(file *artifacts.Dataset) bool { return file.Expect(observer.Output) != nil }) {
			continue // a data set does not hold the observable
		}
		columns = append(append(columns, o.Fields...), o.Column)
		checks = append(checks, newCheck(observer.Output, func(c map[string][]float64) []float64 {
			value, fields := make([]float64, observer.Output.Size()), make([][]float64, len(o.Fields))
			for i, name := range o.Fields {
				fields[i] = c[name]
			}
			if observer.Apply(value, fields...) != nil {
				value[0] = math.NaN()
			}
			return value
		}))
	}
	slices.Sort(columns)
	return checks, slices.Compact(columns)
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

// validate keeps the means of the observables over all the model's rows, and scores it on those that were held out.
func (m *Model) validate(ctx context.Context, all, heldOut trainset.Selection, threads int) error {
	checks, names := m.checks(all.Files)
	observables := checks[len(m.Outputs):]
	if heldOut.Len() == 0 {
		checks = observables
	}
	if err := survey(ctx, all, checks); err != nil {
		return err
	}
	m.Training.ObservableMeans = map[string][]float64{}
	for _, c := range observables {
		m.Training.ObservableMeans[c.name] = c.all.Mean()
	}
	if heldOut.Len() == 0 {
		return nil
	}
	p, err := m.NewPredictor(Options{Threads: threads})
	if err != nil {
		return err
	}
	defer p.Close()
	inputs, outputs := make([][]float64, len(m.Inputs)), quantity.NewSamples(m.Outputs)
	roundTrips, err := m.roundTrips(heldOut)
	if err != nil {
		return err
	}
	predicted := map[string][]float64{}
	err = heldOut.Scan(ctx, names, func(sample [][]float64) error {
		for c, name := range names {
			predicted[name] = sample[c]
		}
		for i, q := range m.Inputs {
			inputs[i] = predicted[q.Name]
		}
		if _, err := p.PredictAndReport(outputs, inputs); err != nil {
			return err
		}
		for i, q := range m.Outputs {
			predicted[q.Name] = outputs[i]
		}
		trips := roundTrips()
		for i, c := range checks {
			prediction := c.predict(predicted)
			if i < len(trips) {
				prediction = trips[i].Apply(prediction)
			}
			c.add(sample[slices.Index(names, c.name)], prediction)
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	m.Training.ValidationErrors, m.Training.ValidationScores = map[string]float64{}, score.ByQuantity{}
	for _, c := range checks {
		if mean := stat.Mean(quantity.RelativeErrors(c.distances, c.sizes), nil); mean < math.Inf(1) {
			m.Training.ValidationErrors[c.name] = mean
		}
		if components := c.scores(); components != nil {
			m.Training.ValidationScores[c.name] = components
		}
	}
	m.Training.ValidationScores.Log(m.Name(), fmt.Sprint(heldOut.Len(), " validation rows"))
	return nil
}
