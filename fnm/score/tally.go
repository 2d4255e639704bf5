package score

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"fnmflow/quantity"
)

// A Tally sums up the errors in one quantity, a row at a time. On a mesh, each point or cell counts as a row does.
type Tally struct {
	quantity quantity.Quantity
	shares   []float64 // of each point in the domain
	centre   []float64 // the mean of each true value so far
	sums     []squares // of each channel
	// terms counts what the sums are over: the rows, or all their places on a mesh.
	rows, terms int
}

// squares are sums over the rows of means over the domain.
type squares struct{ ofError, ofMeanError, ofDeviation, ofTruth float64 }

// NewTally returns an empty tally for samples of q.
func NewTally(q quantity.Quantity) *Tally {
	shares := q.Weights()
	floats.Scale(1/floats.Sum(shares), shares)
	centre := make([]float64, len(shares)*q.Channels())
	return &Tally{quantity: q, shares: shares, centre: centre, sums: make([]squares, q.Channels())}
}

// Add takes one row. Where the training mean is nil or NaN, the mean of the other rows stands in for it.
func (t *Tally) Add(truth, prediction, trainingMean []float64) {
	t.rows++
	for first := 0; first < len(truth); first += len(t.centre) {
		t.addTerm(truth[first:], prediction[first:], trainingMean)
	}
}

func (t *Tally) addTerm(truth, prediction, trainingMean []float64) {
	t.terms++
	for point, share := range t.shares {
		for c := range t.sums {
			i, sums := point*len(t.sums)+c, &t.sums[c]
			meanError := math.NaN()
			if trainingMean != nil {
				meanError = trainingMean[i] - truth[i]
			}
			modelError, step := prediction[i]-truth[i], truth[i]-t.centre[i]
			t.centre[i] += step / float64(t.terms)
			sums.ofError += share * modelError * modelError
			sums.ofMeanError += share * meanError * meanError
			sums.ofDeviation += share * step * (truth[i] - t.centre[i])
			sums.ofTruth += share * truth[i] * truth[i]
		}
	}
}

// Mean returns that of the true values so far.
func (t *Tally) Mean() []float64 { return t.centre }

// Components returns the score of each channel, or nil before the first row. Rounding noise counts as no variation.
func (t *Tally) Components() (components Components) {
	if t.rows == 0 {
		return nil
	}
	n := float64(t.terms)
	root := func(sum float64) float64 { return math.Sqrt(sum / n) }
	for channel, sums := range t.sums {
		c := Component{
			Name: t.quantity.ChannelName(channel), Unit: t.quantity.Unit(channel), Rows: t.rows,
			RMSE: root(sums.ofError), MeanRMSE: root(sums.ofMeanError), Spread: root(sums.ofDeviation),
		}
		if math.IsNaN(c.MeanRMSE) {
			c.MeanRMSE = c.Spread * n / max(n-1, 1)
		}
		noise := quantity.Rounding * root(sums.ofTruth)
		if c.MeanRMSE <= noise {
			c.MeanRMSE = 0
		}
		if c.Spread <= max(noise, quantity.SingleRounding*c.MeanRMSE) {
			c.Spread = 0
		}
		components = append(components, c)
	}
	return components
}
