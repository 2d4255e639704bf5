package inference

import (
	"math"

	"fnmflow/analysis"
	"fnmflow/fnm/score"
	"fnmflow/quantity"
)

// A paritySampler keeps, for each channel of a result, some true and predicted values from all over a test set.
type paritySampler struct {
	// Every stride-th row gives perRow points.
	stride, perRow int
	rows           int
	kept           []analysis.Parity
	worst          []struct{ truth, prediction float64 }
}

func newParitySampler(q quantity.Quantity, rows int) *paritySampler {
	const mostPoints, leastPoints, mostValues = 400, 16, 1 << 20
	points := min(mostPoints, max(leastPoints, mostValues/q.Channels()))
	perRow := max(1, points/max(rows, 1))
	if !q.IsOnMesh() {
		perRow = min(perRow, q.Points())
	}
	return &paritySampler{
		stride: rows/(points+1) + 1, perRow: perRow,
		kept:  make([]analysis.Parity, q.Channels()),
		worst: make([]struct{ truth, prediction float64 }, q.Channels()),
	}
}

func (p *paritySampler) add(truth, prediction []float64) {
	channels := len(p.kept)
	for first := 0; first < len(truth); first += channels {
		for c := range p.worst {
			w, i := &p.worst[c], first+c
			if math.Abs(prediction[i]-truth[i]) >= math.Abs(w.prediction-w.truth) {
				w.truth, w.prediction = truth[i], prediction[i]
			}
		}
	}
	p.rows++
	if (p.rows-1)%p.stride != 0 {
		return
	}
	for range p.perRow {
		// Steps of the golden ratio cover the points evenly.
		_, place := math.Modf(float64(len(p.kept[0].Truth)) * math.Phi)
		first := int(place*float64(len(truth)/channels)) * channels
		for c := range p.kept {
			p.kept[c].Add(truth[first+c], prediction[first+c])
		}
	}
}

// of returns the values of the worst components that vary. Each has its largest error among them.
func (p *paritySampler) of(components score.Components) (parities []analysis.Parity) {
	for _, c := range components.Worst(analysis.ShownComponents) {
		if components[c].IsConstant() {
			continue
		}
		parity := p.kept[c]
		parity.Component = c
		parity.Add(p.worst[c].truth, p.worst[c].prediction)
		parities = append(parities, parity)
	}
	return parities
}
