package fnm

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/sirupsen/logrus"
	"gonum.org/v1/gonum/stat"

	"fnmflow/artifacts"
	"fnmflow/fnm/trainset"
	"fnmflow/quantity"
)

// A check compares one predicted quantity with its column in the validation rows.
type check struct {
	name string
	norm quantity.Norm
	// predict returns the quantity, given each column of a row with the outputs as predicted.
	predict          func(columns map[string][]float64) []float64
	distances, sizes []float64
}

// checks returns those of the outputs and of the observables that are computed from them, and the columns they need.
func (m *Model) checks(f trainset.Files) (checks []*check, columns []string) {
	outputs := quantity.Names(m.Outputs)
	for _, q := range m.Outputs {
		checks = append(checks, &check{name: q.Name, norm: quantity.NormOf(q), predict: func(c map[string][]float64) []float64 { return c[q.Name] }})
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
		checks = append(checks, &check{name: o.Column, norm: quantity.NormOf(observer.Output), predict: func(c map[string][]float64) []float64 {
			value, fields := make([]float64, observer.Output.Size()), make([][]float64, len(o.Fields))
			for i, name := range o.Fields {
				fields[i] = c[name]
			}
			if observer.Apply(value, fields...) != nil {
				value[0] = math.NaN()
			}
			return value
		}})
	}
	slices.Sort(columns)
	return checks, slices.Compact(columns)
}

// validate sets the ValidationErrors from predictions for some rows.
func (m *Model) validate(ctx context.Context, rows trainset.Selection, threads int) error {
	if rows.Len() == 0 {
		return nil
	}
	p, err := m.NewPredictor(Options{Threads: threads})
	if err != nil {
		return err
	}
	defer p.Close()
	checks, names := m.checks(rows.Files)
	inputs, outputs, predicted := make([][]float64, len(m.Inputs)), make([][]float64, len(m.Outputs)), map[string][]float64{}
	for i, q := range m.Outputs {
		outputs[i] = make([]float64, q.Size())
	}
	err = rows.Scan(ctx, names, func(sample [][]float64) error {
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
		for _, c := range checks {
			distance, size := c.norm.Compare(sample[slices.Index(names, c.name)], c.predict(predicted))
			c.distances, c.sizes = append(c.distances, distance), append(c.sizes, size)
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	m.Training.ValidationErrors = map[string]float64{}
	fields := logrus.Fields{}
	for _, c := range checks {
		mean := stat.Mean(quantity.RelativeErrors(c.distances, c.sizes), nil)
		if fields[c.name] = fmt.Sprintf("%.2e", mean); mean < math.Inf(1) {
			m.Training.ValidationErrors[c.name] = mean
		}
	}
	logrus.WithFields(fields).Infof("mean relative error on %d validation rows:", rows.Len())
	return nil
}
