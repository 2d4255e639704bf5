package prediction

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/fnm/model"
	"fnmflow/fnm/units"
	"fnmflow/quantity"
)

// gradients is what a predictor needs for Gradient alone. It holds one row of each.
type gradients struct {
	// dArguments and dOutputs are at the two ends of the predictor's decode, and dNumbers at the end of its encode.
	dArguments, dOutputs, dNumbers [][]float64
	// sizes holds the factor that was taken out of each row of a batch's DOutputs.
	sizes []float64
}

// Gradient fills dInputs with dOutputsᵀ·∂outputs/∂inputs at the inputs, row by row and in physical units. All are laid
// out as in [Predictor.Predict]. With a 1 among zeros in dOutputs, that is the gradient of one predicted value.
// A row that has no prediction gets NaN, and is no error. It ends the validity of earlier reports.
func (p *Predictor) Gradient(dInputs, dOutputs, inputs [][]float64) error {
	rows, err := p.countRows(dOutputs, inputs)
	if err != nil {
		return err
	}
	if len(dInputs) != len(inputs) {
		return fmt.Errorf("got %d gradients for the inputs %v", len(dInputs), p.Inputs)
	}
	if err := checkLengths(dInputs, p.Inputs, rows); err != nil {
		return err
	}
	if err := p.limitBatches(); err != nil {
		return err
	}
	if p.gradients == nil {
		p.gradients = &gradients{
			dArguments: append(make([][]float64, len(inputs)), quantity.NewSamples(p.runner.Outputs)...),
			dOutputs:   make([][]float64, len(dOutputs)),
			dNumbers:   quantity.NewSamples(p.runner.Inputs),
			sizes:      make([]float64, p.runner.Rows),
		}
	}
	for first := 0; first < rows && err == nil; first += p.runner.Rows {
		reports := p.blankReports(min(p.runner.Rows, rows-first))
		err = p.batchGradient(dInputs, dOutputs, inputs, first, reports)
	}
	return err
}

// batchGradient goes back through decode, the runner and encode, for a row from first on for each report.
func (p *Predictor) batchGradient(dInputs, dOutputs, inputs [][]float64, first int, reports []model.Report) error {
	g := p.gradients
	b, err := p.batch(len(reports), true)
	if err != nil {
		return err
	}
	// Unless decode is affine, its gradient depends on the results, and they take a prediction of their own.
	predicted := b
	if !p.decode.IsAffine() {
		if predicted, err = p.run(inputs, first, reports); err != nil {
			return err
		}
	}
	selectRow := func(row int) {
		p.setArguments(inputs, first+row)
		for i, q := range p.Inputs {
			g.dArguments[i] = rowOf(dInputs[i], first+row, q.Size())
		}
		for i, q := range p.Outputs {
			g.dOutputs[i] = rowOf(dOutputs[i], first+row, q.Size())
		}
	}
	for row := range reports {
		selectRow(row)
		p.encodeRow(b, row, &reports[row])
		p.decodeRow(predicted, row)
		p.pullBackDecode(b, row)
	}
	if err := b.Run(reports); err != nil {
		return err
	}
	for row, report := range reports {
		selectRow(row)
		p.pullBackEncode(b, row, report.Failure != "")
	}
	return nil
}

// pullBackDecode sets the gradient of the arguments, and gives that of the results to a row of the batch. It divides
// them by the largest, so that single precision holds them whatever their units.
func (p *Predictor) pullBackDecode(b model.Batch, row int) {
	g := p.gradients
	for _, d := range g.dArguments {
		clear(d)
	}
	p.decode.AddGradient(g.dArguments, g.dOutputs)
	dResults, largest := g.dArguments[len(p.Inputs):], 0.0
	for _, d := range dResults {
		largest = max(largest, floats.Norm(d, math.Inf(1)))
	}
	g.sizes[row] = cmp.Or(largest, 1)
	for i, d := range dResults {
		floats.Scale(1/g.sizes[row], d)
		units.Narrow(rowOf(b.DOutputs[i], row, len(d)), d, p.runner.Outputs[i].Channels())
	}
}

// pullBackEncode adds to the gradient of the inputs, from a row of a batch that has run.
func (p *Predictor) pullBackEncode(b model.Batch, row int, failed bool) {
	g := p.gradients
	for i, d := range g.dNumbers {
		units.Widen(d, rowOf(b.DInputs[i], row, len(d)), p.runner.Inputs[i].Channels())
		floats.Scale(g.sizes[row], d)
	}
	_, _ = p.encode.Run(p.arguments) // the report has any refusal
	p.encode.AddGradient(g.dArguments, g.dNumbers)

	isNotFinite := func(x float32) bool { return !quantity.IsFinite(x) }
	for i, q := range p.runner.Outputs {
		failed = failed || slices.ContainsFunc(rowOf(b.Outputs[i], row, q.Size()), isNotFinite)
	}
	for i := 0; failed && i < len(p.Inputs); i++ {
		floats.AddConst(math.NaN(), g.dArguments[i])
	}
}
