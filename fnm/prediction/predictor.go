// Package prediction runs a fitted model of any kind, from physical inputs to physical outputs and their gradients.
package prediction

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/fnm/graph"
	"fnmflow/fnm/model"
	"fnmflow/fnm/uncertainty"
	"fnmflow/fnm/units"
	"fnmflow/quantity"
)

// A Predictor runs a model. It serves one goroutine at a time.
//
// A Fourier network runs on the grids that it is given. A polynomial model goes through its polynomials, and takes any
// points. The other kinds filter their inputs to the training grids, and interpolate their outputs from there.
type Predictor struct {
	// Inputs and Outputs give the grids in use.
	Inputs, Outputs []quantity.Quantity
	// Scales has, for each channel of each output, that on which its errors are symmetric.
	Scales [][]uncertainty.Scale

	task   model.Task
	fitted model.Fitted
	runner *model.Runner
	start  func() (*model.Runner, error) // another like it
	units  *units.Units                  // on the runner's grids
	grids  units.Regridding
	// encode leads from a row of the inputs to the runner's numbers, and decode from that row and the runner's results
	// to the outputs. arguments holds the row and then the results.
	encode, decode *graph.Program
	arguments      [][]float64
	batches        map[batchShape]model.Batch
	reports        []model.Report
	gradients      *gradients  // nil until the first is asked for
	deviations     *deviations // likewise
	factors        [][]float64 // that calibrate the standard deviations of each channel
}

type batchShape struct {
	rows     int
	gradient bool
}

// New returns the predictor for a request, whose Inputs and Outputs may be nil as in the Options of package fnm.
// The caller must Close it.
func New(task model.Task, fitted model.Fitted, request model.Request) (p *Predictor, err error) {
	p = &Predictor{Inputs: request.Inputs, Outputs: request.Outputs, batches: map[batchShape]model.Batch{}}
	p.task, p.fitted = task, fitted
	if p.Inputs == nil {
		p.Inputs = task.Inputs
	}
	if err := model.CheckQuantities(p.Inputs, task.Inputs); err != nil {
		return nil, err
	}
	if p.Outputs == nil {
		p.Outputs = task.OutputsFollowing(p.Inputs)
	}
	if err := model.CheckQuantities(p.Outputs, task.Outputs); err != nil {
		return nil, err
	}
	request.Inputs, request.Outputs = task.Placed(p.Inputs, task.Inputs), task.Placed(p.Outputs, task.Outputs)
	p.start = func() (*model.Runner, error) { return fitted.Start(request) }
	if p.runner, err = p.start(); err != nil {
		return nil, err
	}
	for _, c := range request.Units.Outputs {
		p.Scales = append(p.Scales, uncertainty.ScalesOf(c))
		p.factors = append(p.factors, slices.Repeat([]float64{1}, c.Channels()))
	}
	err = p.compile(request)
	if err == nil && p.runner.OneSize {
		_, err = p.batch(1, false)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// compile records the way from the inputs to the outputs, and cuts it where the runner comes in.
func (p *Predictor) compile(r model.Request) error {
	grids, err := p.runner.Regridding(r)
	if err != nil {
		return err
	}
	p.units, p.grids = r.Units.On(p.runner.Inputs, p.runner.Outputs), grids
	inputs, results := graph.Inputs(p.Inputs), graph.Inputs(p.runner.Outputs)
	outputs := p.units.Record(inputs, grids,
		func(numbers []*graph.Node) []*graph.Node {
			p.encode = graph.Compile(inputs, numbers)
			return results
		})
	p.decode = graph.Compile(slices.Concat(inputs, results), outputs)
	p.arguments = append(make([][]float64, len(inputs)), quantity.NewSamples(p.runner.Outputs)...)
	return nil
}

// Close releases the predictor's device.
func (p *Predictor) Close() { p.runner.Close() }

// Diagnostics names the Values of a [model.Report]. Most kinds of model have none.
func (p *Predictor) Diagnostics() []string { return p.runner.Diagnostics }

// Predict fills outputs from inputs. Each holds a flat slice for each quantity, with any number of rows one after
// another. If a row fails, it still fills the others, and returns the reason for the first.
func (p *Predictor) Predict(outputs, inputs [][]float64) error {
	reports, err := p.PredictAndReport(outputs, inputs)
	for row := range reports {
		if failure := reports[row].Failure; failure != "" {
			return fmt.Errorf("row %d: %s", row, failure)
		}
	}
	return err
}

// PredictAndReport is Predict with a report for each row, valid until the next call. A failed row is then no error.
func (p *Predictor) PredictAndReport(outputs, inputs [][]float64) ([]model.Report, error) {
	return p.predict(outputs, nil, inputs)
}

// predict fills the outputs, and the deviations unless they are nil.
func (p *Predictor) predict(outputs, deviations, inputs [][]float64) ([]model.Report, error) {
	anyDeviations := slices.ContainsFunc(deviations, func(d []float64) bool { return d != nil })
	rows, err := p.countRows(outputs, inputs)
	if err != nil {
		return nil, err
	}
	if err := p.limitBatches(); err != nil {
		return nil, err
	}
	all := p.blankReports(rows)
	for first := 0; first < rows; first += p.runner.Rows {
		reports := all[first:min(first+p.runner.Rows, rows)]
		b, err := p.run(inputs, first, reports)
		if err != nil {
			return nil, err
		}
		if deviations != nil {
			p.deviate(b)
		}
		for row, report := range reports {
			p.setArguments(inputs, first+row)
			for i, values := range p.decodeRow(b, row) {
				output := rowOf(outputs[i], first+row, len(values))
				copy(output, values)
				if report.Failure != "" {
					floats.AddConst(math.NaN(), output)
				}
			}
			if deviations != nil {
				reports[row].Deviation = p.loadSteps(row)
			}
			if anyDeviations {
				p.deviateRow(deviations, outputs, first+row)
			}
		}
	}
	return all, nil
}

// run returns the batch with the runner's results, for a row of the inputs for each report.
func (p *Predictor) run(inputs [][]float64, first int, reports []model.Report) (model.Batch, error) {
	b, err := p.batch(len(reports), false)
	if err != nil {
		return b, err
	}
	for row := range reports {
		p.setArguments(inputs, first+row)
		p.encodeRow(b, row, &reports[row])
	}
	return b, b.Run(reports)
}

func rowOf[T any](values []T, row, size int) []T { return values[row*size:][:size] }

func (p *Predictor) setArguments(inputs [][]float64, row int) {
	for i, q := range p.Inputs {
		p.arguments[i] = rowOf(inputs[i], row, q.Size())
	}
}

// encodeRow fills a row of the batch's inputs from the arguments.
func (p *Predictor) encodeRow(b model.Batch, row int, report *model.Report) {
	numbers, err := p.encode.Run(p.arguments)
	if err != nil {
		report.Failure = err.Error()
	}
	for i, q := range p.runner.Inputs {
		units.Narrow(rowOf(b.Inputs[i], row, len(numbers[i])), numbers[i], q.Channels())
	}
}

// decodeRow returns the outputs for the arguments and a row of the batch's results.
func (p *Predictor) decodeRow(b model.Batch, row int) [][]float64 {
	for i, results := range p.arguments[len(p.Inputs):] {
		units.Widen(results, rowOf(b.Outputs[i], row, len(results)), p.runner.Outputs[i].Channels())
	}
	outputs, _ := p.decode.Run(p.arguments) // it refuses only what encode has
	return outputs
}

// countRows returns the number of rows of the inputs, or an error unless every quantity has that many.
func (p *Predictor) countRows(outputs, inputs [][]float64) (int, error) {
	if len(inputs) != len(p.Inputs) || len(outputs) != len(p.Outputs) {
		return 0, fmt.Errorf("got %d inputs and %d outputs, but the model maps %v to %v",
			len(inputs), len(outputs), p.Inputs, p.Outputs)
	}
	rows := len(inputs[0]) / p.Inputs[0].Size()
	return rows, cmp.Or(checkLengths(inputs, p.Inputs, rows), checkLengths(outputs, p.Outputs, rows))
}

func checkLengths(values [][]float64, quantities []quantity.Quantity, rows int) error {
	for i, q := range quantities {
		if len(values[i]) != rows*q.Size() {
			return fmt.Errorf("got %d values for %d rows of %v", len(values[i]), rows, q)
		}
	}
	return nil
}

// batch returns a batch with room for so many rows, and keeps it for the next time.
func (p *Predictor) batch(rows int, gradient bool) (model.Batch, error) {
	shape := batchShape{rows, gradient}
	if p.runner.OneSize {
		shape.rows = p.runner.Rows
	}
	if b, ok := p.batches[shape]; ok {
		return b, nil
	}
	b, err := p.runner.NewBatch(shape.rows, gradient)
	if err == nil {
		p.batches[shape] = b
	}
	return b, err
}

// maxBatches is the number of batches, each with its compiled program, at which a predictor forgets them.
const maxBatches = 32

// limitBatches starts afresh if there are too many. Their memory is the device's, so the runner goes too.
func (p *Predictor) limitBatches() error {
	if len(p.batches) < maxBatches {
		return nil
	}
	runner, err := p.start()
	if err != nil {
		return err
	}
	p.runner.Close()
	p.runner = runner
	clear(p.batches)
	return nil
}

// blankReports returns a report for each row, in memory that the next call reuses.
func (p *Predictor) blankReports(rows int) []model.Report {
	for len(p.reports) < rows {
		p.reports = append(p.reports, model.Report{Values: make([]float64, len(p.runner.Diagnostics))})
	}
	for i := range rows {
		p.reports[i].Failure, p.reports[i].Warning = "", ""
	}
	return p.reports[:rows]
}
