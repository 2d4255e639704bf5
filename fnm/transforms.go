package fnm

import (
	"context"
	"fmt"
	"math"
	"slices"

	"fnmflow/fnm/train"
	"fnmflow/fnm/trainset"
	"fnmflow/fnm/transform"
	"fnmflow/quantity"
)

// transforms holds those of a model's inputs and outputs, by name. They come first on the way in, and last on the way
// out. On a linear scale, nearly all the samples of a channel that spans decades would look alike.
type transforms map[string]transform.Set

// priorLogarithms returns the logarithms of the inputs' values that a log-uniform prior draws.
func (m *Model) priorLogarithms() transforms {
	found, filled := transforms{}, map[string]int{}
	for _, p := range m.Priors {
		first, i := filled[p.Column], slices.Index(quantity.Names(m.Inputs), p.Column)
		filled[p.Column] += p.Dim
		if p.Kind != quantity.LogUniform || i < 0 || m.Inputs[i].IsField() {
			continue
		}
		for j := first; j < min(first+p.Dim, m.Inputs[i].Size()); j++ {
			found[p.Column] = append(found[p.Column], transform.Transform{Channel: j, Kind: transform.Log, Unit: 1})
		}
	}
	return found
}

// validateOn reports a transform that fits none of the quantities.
func (t transforms) validateOn(inputs, outputs []quantity.Quantity) error {
	quantities := slices.Concat(inputs, outputs)
	for name, set := range t {
		i := slices.Index(quantity.Names(quantities), name)
		if i < 0 {
			return fmt.Errorf("the model transforms %q, which is none of its inputs and outputs", name)
		}
		if err := set.Validate(quantities[i], inputs); err != nil {
			return err
		}
	}
	return nil
}

// logarithmic returns the transform of a channel, if it has one that is logarithmic.
func (t transforms) logarithmic(name string, channel int) (transform.Transform, bool) {
	for _, f := range t[name] {
		if f.Channel == channel && f.IsLogarithmic() {
			return f, true
		}
	}
	return transform.Transform{}, false
}

// keepPositive bounds each plain channel of the outputs that was always positive. The bound bends predictions only far
// below the least value seen, so it changes nothing in training.
func (m *Model) keepPositive(outputs []*train.Summary) {
	const below = 0.01
	for _, s := range outputs {
		var bounds transform.Set
		for c := range s.Channels() {
			least, _ := s.Range(c)
			isOwn := func(f transform.Transform) bool { return f.Channel == c }
			if !slices.ContainsFunc(m.transforms[s.Name], isOwn) && below*least > 0 {
				bounds = append(bounds, transform.Transform{Channel: c, Kind: transform.Positive, Unit: below * least})
			}
		}
		if bounds != nil {
			m.transforms[s.Name] = append(m.transforms[s.Name], bounds...)
		}
	}
}

// smearingRows returns how many rows smear needs.
func (m *Model) smearingRows() int { return min(max(pilotValues/m.rowWidth(), 1), 1<<14) }

// smear makes the model predict the mean of a noisy output that it learned on a compressed scale, where the best fit is
// the median. It multiplies the transform's unit by the mean ratio of truth to prediction in some training rows.
func (m *Model) smear(ctx context.Context, rows trainset.Selection, threads int) error {
	type channel struct {
		output    int
		transform *transform.Transform
		residuals []float64
	}
	var channels []*channel
	for i, q := range m.Outputs {
		for k, f := range m.transforms[q.Name] {
			if f.IsLogarithmic() {
				channels = append(channels, &channel{output: i, transform: &m.transforms[q.Name][k]})
			}
		}
	}
	if channels == nil {
		return nil
	}
	p, err := m.NewPredictor(Options{Threads: threads})
	if err != nil {
		return err
	}
	defer p.Close()
	predicted := quantity.NewSamples(m.Outputs)
	err = rows.Scan(ctx, quantity.Names(slices.Concat(m.Inputs, m.Outputs)), func(sample [][]float64) error {
		_, err := p.PredictAndReport(predicted, sample[:len(m.Inputs)])
		for _, c := range channels {
			truth, stride := sample[len(m.Inputs)+c.output], m.Outputs[c.output].Channels()
			for i := c.transform.Channel; i < len(truth); i += stride {
				if residual := math.Log(truth[i] / predicted[c.output][i]); quantity.IsFinite(residual) {
					c.residuals = append(c.residuals, residual)
				}
			}
		}
		return err
	})
	for _, c := range channels {
		c.transform.Unit *= transform.Smearing(c.residuals)
	}
	return err
}

// invertTransforms gives some rows of outputs their physical values, in place.
func (p *Predictor) invertTransforms(outputs, inputs [][]float64, rows int) {
	for i, q := range p.Outputs {
		set := p.model.transforms[q.Name]
		set.Invert(q, outputs[i])
		set.Multiply(q, outputs[i], inputs, rows, 1)
	}
}

// transformCotangents returns dOutputs as gradients with respect to the transformed outputs, valid until the next call.
// That takes a prediction, unless no output has a transform.
func (p *Predictor) transformCotangents(dOutputs, inputs [][]float64, rows int) ([][]float64, error) {
	g, all := p.gradients, p.model.transforms
	if !slices.ContainsFunc(p.Outputs, func(q quantity.Quantity) bool { return all[q.Name] != nil }) {
		return dOutputs, nil
	}
	if g.outputs == nil {
		g.outputs, g.cotangents = make([][]float64, len(dOutputs)), make([][]float64, len(dOutputs))
	}
	for i, d := range dOutputs {
		g.outputs[i] = slices.Grow(g.outputs[i][:0], len(d))[:len(d)]
		g.cotangents[i] = append(g.cotangents[i][:0], d...)
	}
	_, err := p.PredictAndReport(g.outputs, inputs)
	for i, q := range p.Outputs {
		all[q.Name].FromPhysical(q, g.cotangents[i], g.outputs[i])
		all[q.Name].Multiply(q, g.cotangents[i], inputs, rows, 1)
	}
	return g.cotangents, err
}

// completeGradient follows transformCotangents, and turns dInputs into the gradient with respect to physical values.
func (p *Predictor) completeGradient(dInputs, dOutputs, inputs [][]float64, rows int) {
	all := p.model.transforms
	for i, q := range p.Inputs {
		all[q.Name].ToPhysical(q, dInputs[i], inputs[i])
	}
	for i, y := range p.gradients.outputs {
		q := p.Outputs[i]
		all[q.Name].AddTrendGradient(q, dInputs, inputs, dOutputs[i], y, rows)
	}
}
