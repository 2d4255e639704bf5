package fnm

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/fnm/train"
	"fnmflow/quantity"
)

// gradients is what a predictor needs for Gradient alone. Its samples lie on the model's own grids.
type gradients struct {
	batches batches
	// sizes holds the factor that was taken out of each row of a batch's dOutputs.
	sizes               []float64
	dInputs, dOutputs   [][]float64
	sample              []float64   // of any quantity
	outputs, cotangents [][]float64 // of all rows, on the grids in use
}

func (p *Predictor) newGradients() *gradients {
	g := &gradients{batches: batches{}, sizes: make([]float64, p.largestBatch)}
	samples := func(quantities []quantity.Quantity) (all [][]float64) {
		for _, q := range quantities {
			all, g.sample = append(all, make([]float64, q.Size())), slices.Grow(g.sample, q.Size())
		}
		return all
	}
	g.dInputs, g.dOutputs = samples(p.model.Inputs), samples(p.model.Outputs)
	return g
}

// Gradient fills dInputs with dOutputsᵀ·∂outputs/∂inputs at the inputs, row by row and in physical units. All are laid out
// as in [Predictor.Predict]. With a 1 among zeros in dOutputs, that is the gradient of one predicted value.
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
	if p.gradients == nil {
		p.gradients = p.newGradients()
	}
	cotangents, err := p.transformCotangents(dOutputs, inputs, rows)
	if err != nil {
		return err
	}
	for first := 0; first < rows; first += p.largestBatch {
		reports := p.blankReports(min(p.largestBatch, rows-first))
		b, err := p.gradients.batches.of(max(len(reports), p.leastBatch), p.runner.newGradientBatch)
		if err != nil {
			return err
		}
		p.encode(b, inputs, first, reports)
		for row := range reports {
			p.encodeCotangent(b, row, cotangents, first+row)
		}
		if err := b.run(reports); err != nil {
			return err
		}
		for row := range reports {
			p.decodeGradient(b, row, reports[row].Failure != "")
			for i, q := range p.Inputs {
				copy(dInputs[i][(first+row)*q.Size():], p.toModel[i].Transpose(p.gradients.dInputs[i]))
			}
		}
	}
	p.completeGradient(dInputs, dOutputs, inputs, rows)
	return nil
}

// encodeCotangent sets a row of the batch's dOutputs from the row source of dOutputs. It divides them by the largest, so
// that single precision holds them whatever their units.
func (p *Predictor) encodeCotangent(b batch, row int, dOutputs [][]float64, source int) {
	m, g, largest := p.model, p.gradients, 0.0
	for i, q := range p.Outputs {
		d := floats.MulTo(g.dOutputs[i], p.fromModel[i].Transpose(dOutputs[i][source*q.Size():][:q.Size()]), m.outputs[i].Scale)
		p.normaliser.restore(m.Outputs[i], d, p.scales[row])
		for _, slope := range d {
			if size := math.Abs(slope); size > largest {
				largest = size
			}
		}
	}
	g.sizes[row] = cmp.Or(largest, 1)
	for i, d := range g.dOutputs {
		numbers, channels := b.dOutputs[i][row*len(d):][:len(d)], m.outputs[i].Channels
		for at, j := range channelsFirst(len(d), channels) {
			numbers[at] = float32(d[j] / g.sizes[row])
		}
	}
}

// decodeGradient sets the gradients' dInputs from a row of a batch that has run.
func (p *Predictor) decodeGradient(b batch, row int, failed bool) {
	m, g := p.model, p.gradients
	size := g.sizes[row]
	for i, d := range g.dOutputs {
		failed = failed || !allFinite(b.outputs[i][row*len(d):][:len(d)])
	}
	if failed {
		size = math.NaN()
	}
	for i, d := range g.dInputs {
		unscale(d, b.dInputs[i][row*len(d):], m.inputs[i].Scaling, size)
	}
	if p.normaliser.Homogeneity != nil {
		p.addScaleGradient(b, row)
	}
}

// addScaleGradient completes the gradient of a homogeneous model, y = sᵈ·N(x/sᵈ), given that with respect to x/sᵈ.
// The scale s is a mean of x, and the slope along log s is dy·y − dx·x over the channels of degree 1.
func (p *Predictor) addScaleGradient(b batch, row int) {
	m, g, n, scale, slope := p.model, p.gradients, p.normaliser, p.scales[row], 0.0
	for i, q := range m.Outputs {
		d, y := g.dOutputs[i], g.sample[:q.Size()]
		unscale(d, b.dOutputs[i][row*len(d):], m.outputs[i].Scaling, g.sizes[row])
		m.outputs[i].Decode(y, b.outputs[i][row*len(y):])
		slope += n.Stretch(q, d, y)
	}
	for i, q := range m.Inputs {
		x := g.sample[:q.Size()]
		m.inputs[i].Decode(x, b.inputs[i][row*len(x):])
		slope -= n.Stretch(q, g.dInputs[i], x)
		n.Multiply(q, g.dInputs[i], 1/scale)
	}
	n.ScaleGradient(m.Inputs[n.source], g.dInputs[n.source], slope/scale)
}

// unscale writes the gradient with respect to a sample's values to dst, given that with respect to its numbers over size.
func unscale(dst []float64, numbers []float32, s train.Scaling, size float64) {
	for at, j := range channelsFirst(len(dst), s.Channels) {
		dst[j] = float64(numbers[at]) * size / s.Scale[j]
	}
}

// channelsFirst yields the place of each value of a sample among its encoded numbers, and in the sample.
func channelsFirst(size, channels int) iter.Seq2[int, int] {
	return func(yield func(at, j int) bool) {
		at := 0
		for c := range channels {
			for j := c; j < size; j, at = j+channels, at+1 {
				if !yield(at, j) {
					return
				}
			}
		}
	}
}

func allFinite(numbers []float32) bool {
	return !slices.ContainsFunc(numbers, func(x float32) bool { return !quantity.IsFinite(x) })
}
