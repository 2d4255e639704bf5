package prediction

import (
	"fmt"
	"math"
	"slices"

	"fnmflow/fnm/graph"
	"fnmflow/fnm/model"
	"fnmflow/fnm/uncertainty"
	"fnmflow/fnm/units"
	"fnmflow/quantity"
)

// deviations is what a predictor needs for standard deviations alone.
type deviations struct {
	// unbounded is decode without the bounds that keep outputs positive, which would hide any doubt near zero.
	unbounded *graph.Program
	numbers   [][]float32 // of a batch
	// steps and centres hold one row of the numbers, and of the unbounded outputs.
	steps, centres [][]float64
}

// usualStep stands for the standard deviation of every number of a model that has none of its own.
const usualStep = 1e-3

// HasVariance reports whether the model itself says where it is less sure. Otherwise its standard deviations are the
// same everywhere, on the scale on which it learned.
func (p *Predictor) HasVariance() bool { return p.runner.Deviate != nil }

// Calibrate sizes the standard deviations to the residuals. Without any, they are the model's own, or else NaN.
func (p *Predictor) Calibrate(residuals uncertainty.Residuals) {
	for i, q := range p.Outputs {
		if scores := residuals[q.Name]; scores != nil {
			p.factors[i] = scores.Factors()
		} else if !p.HasVariance() {
			p.factors[i] = slices.Repeat([]float64{math.NaN()}, q.Channels())
		}
	}
}

// PredictWithDeviations is PredictAndReport, and also fills deviations with the standard deviation of the error of
// each value, noise included. They are laid out as the outputs, and any that is nil is skipped. [Predictor.Scales]
// turn them into bounds.
func (p *Predictor) PredictWithDeviations(outputs, deviations, inputs [][]float64) ([]model.Report, error) {
	fits := func(d, output []float64) bool { return d == nil || len(d) == len(output) }
	if !slices.EqualFunc(deviations, outputs, fits) {
		return nil, fmt.Errorf("the standard deviations of %v are not laid out as their values", p.Outputs)
	}
	return p.predict(outputs, deviations, inputs)
}

// prepareDeviations records the unbounded way from the runner's results to the outputs.
func (p *Predictor) prepareDeviations() {
	inputs, results := graph.Inputs(p.Inputs), graph.Inputs(p.runner.Outputs)
	outputs := p.units.Unbounded().Record(inputs, p.grids, func([]*graph.Node) []*graph.Node { return results })
	p.deviations = &deviations{
		unbounded: graph.Compile(slices.Concat(inputs, results), outputs),
		numbers:   model.NewRows(p.runner.Outputs, p.runner.Rows),
		steps:     quantity.NewSamples(p.runner.Outputs), centres: quantity.NewSamples(p.Outputs),
	}
}

// deviate sets the standard deviations of the numbers of a batch that has run.
func (p *Predictor) deviate(b model.Batch) {
	if p.deviations == nil {
		p.prepareDeviations()
		for _, steps := range p.deviations.steps {
			for i := range steps {
				steps[i] = usualStep
			}
		}
	}
	if p.HasVariance() {
		p.runner.Deviate(p.deviations.numbers, b)
	}
}

// loadSteps takes a row of those standard deviations, and returns their root mean square.
func (p *Predictor) loadSteps(row int) float64 {
	if !p.HasVariance() {
		return usualStep
	}
	var squares, count float64
	for i, steps := range p.deviations.steps {
		units.Widen(steps, rowOf(p.deviations.numbers[i], row, len(steps)), p.runner.Outputs[i].Channels())
		for _, step := range steps {
			squares += step * step
		}
		count += float64(len(steps))
	}
	return math.Sqrt(squares / count)
}

// deviateRow fills a row of dst with how far each output moves as the results in the arguments move by the steps.
func (p *Predictor) deviateRow(dst, outputs [][]float64, row int) {
	d := p.deviations
	centres, _ := d.unbounded.Run(p.arguments)
	for i, results := range p.arguments[len(p.Inputs):] {
		copy(d.centres[i], centres[i])
		for j, step := range d.steps[i] {
			results[j] += step
		}
	}
	moved, _ := d.unbounded.Run(p.arguments)
	for i, centres := range d.centres {
		for j := 0; dst[i] != nil && j < len(centres); j++ {
			at, channel := row*len(centres)+j, j%len(p.Scales[i])
			deviation := math.Abs(p.Scales[i][channel].Residual(moved[i][j], centres[j]))
			deviation = max(deviation, 0x1p-52*math.Abs(outputs[i][at])) // which is NaN in a failed row
			dst[i][at] = deviation * p.factors[i][channel]
		}
	}
}

// Replaying returns the model as one that gives the cross-validated rows in turn, whatever it is asked.
func Replaying(task model.Task, fitted model.Fitted, rows model.CrossValidation) model.Fitted {
	return replay{fitted, task, rows}
}

type replay struct {
	model.Fitted
	task model.Task
	rows model.CrossValidation
}

func (r replay) Start(model.Request) (*model.Runner, error) {
	var first, next int
	take := func(dst, rows [][]float32) {
		for i, q := range r.task.Outputs {
			copy(dst[i], rows[i][first*q.Size():next*q.Size()])
		}
	}
	runner := (&model.Base{Task: r.task}).NewRunner(func(b model.Batch, reports []model.Report) error {
		first, next = next, next+len(reports)
		take(b.Outputs, r.rows.Results)
		return nil
	})
	if r.rows.Deviations != nil {
		runner.Deviate = func(dst [][]float32, _ model.Batch) { take(dst, r.rows.Deviations) }
	}
	return runner, nil
}
