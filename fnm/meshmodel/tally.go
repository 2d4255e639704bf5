package meshmodel

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"fnmflow/fnm/score"
	"fnmflow/quantity"
)

// A Tally sums up the errors in one result, a row at a time. All points or cells of a mesh count alike, as they do in
// training, since a mesh is finest where its field matters most.
type Tally struct {
	// Distances, MeanDistances and Sizes have for each row the root mean square of the error, of the training mean's
	// error, and of the truth.
	Distances, MeanDistances, Sizes []float64

	mean   []float64
	places *score.Tally
}

// NewTally returns an empty tally for a result with that training mean.
func NewTally(q quantity.Quantity, mean []float64) *Tally {
	q.On = quantity.Placement{}
	return &Tally{mean: mean, places: score.NewTally(q)}
}

// Add takes one row.
func (t *Tally) Add(truth, prediction []float64) {
	channels, meanSquares := len(t.mean), 0.0
	for first := 0; first < len(truth); first += channels {
		here := truth[first:][:channels]
		t.places.Add(here, prediction[first:][:channels], t.mean)
		for c, value := range here {
			meanSquares += (value - t.mean[c]) * (value - t.mean[c])
		}
	}
	root := math.Sqrt(float64(len(truth) / channels))
	t.Distances = append(t.Distances, floats.Distance(truth, prediction, 2)/root)
	t.MeanDistances = append(t.MeanDistances, math.Sqrt(meanSquares)/root)
	t.Sizes = append(t.Sizes, floats.Norm(truth, 2)/root)
}

// Components returns the score of each channel, or nil before the first row.
func (t *Tally) Components() score.Components {
	components := t.places.Components()
	for i := range components {
		components[i].Rows = len(t.Sizes)
	}
	return components
}
