package uncertainty

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// Residuals hold the scores of each output and observable, by name.
type Residuals map[string]*Scores

// Scores are the residuals of validation rows, each over the standard deviation that the family gave it.
type Scores struct {
	Channels int
	// Values is [rows][Channels]. A field has the root mean square over its points.
	Values []float64
}

// Add takes one row, unless there are enough. The scales may be nil.
func (s *Scores) Add(truth, prediction, deviations []float64, scales []Scale) {
	const leastRows, mostRows, mostValues = 100, 1000, 1 << 17
	if s.Rows() >= min(max(mostValues/s.Channels, leastRows), mostRows) {
		return
	}
	points := len(truth) / s.Channels
	for channel := range s.Channels {
		var scale Scale
		if scales != nil {
			scale = scales[channel]
		}
		var score, squares float64
		for i := channel; i < len(truth); i += s.Channels {
			if residual := scale.Residual(truth[i], prediction[i]); residual != 0 {
				score = residual / deviations[i]
				squares += score * score
			}
		}
		if points > 1 {
			score = math.Sqrt(squares / float64(points))
		}
		s.Values = append(s.Values, min(max(score, -math.MaxFloat32), math.MaxFloat32))
	}
}

// Rows returns their number, which is 0 for nil.
func (s *Scores) Rows() int {
	if s == nil {
		return 0
	}
	return len(s.Values) / s.Channels
}

// Sizes returns the magnitudes of a channel's scores, in increasing order.
func (s *Scores) Sizes(channel int) (sizes []float64) {
	for i := channel; i < len(s.Values); i += s.Channels {
		sizes = append(sizes, math.Abs(s.Values[i]))
	}
	slices.Sort(sizes)
	return sizes
}

// Factors returns the root mean square of each channel's scores, which calibrates its standard deviations.
// It leaves out any truth that lay off the scale.
func (s *Scores) Factors() []float64 {
	factors := make([]float64, s.Channels)
	for i, score := range s.Values {
		if math.Abs(score) < math.MaxFloat32 {
			factors[i%s.Channels] += score * score
		}
	}
	for channel, squares := range factors {
		factors[channel] = math.Sqrt(squares / float64(s.Rows()))
	}
	return factors
}

// arrayPrefix and a quantity's name are that of its scores in a model file.
const arrayPrefix = "residuals."

// Arrays returns the residuals as a model file holds them.
func (r Residuals) Arrays() (arrays []artifacts.Array) {
	for _, name := range slices.Sorted(maps.Keys(r)) {
		shape := []int{r[name].Rows(), r[name].Channels}
		arrays = append(arrays, artifacts.Array{Name: arrayPrefix + name, Shape: shape, Float64: r[name].Values})
	}
	return arrays
}

// Open undoes Arrays, for a model of the outputs.
func Open(arrays map[string]artifacts.Array, outputs []quantity.Quantity) (Residuals, error) {
	r := Residuals{}
	for key, array := range arrays {
		name, found := strings.CutPrefix(key, arrayPrefix)
		if !found {
			continue
		}
		differs := func(q quantity.Quantity) bool { return q.Name == name && q.Channels() != array.Shape[1] }
		if len(array.Shape) != 2 || len(array.Float64) == 0 || slices.ContainsFunc(outputs, differs) {
			return nil, fmt.Errorf("array %q has shape %v, and needs float64 [rows, channels]", key, array.Shape)
		}
		r[name] = &Scores{array.Shape[1], array.Float64}
	}
	return r, nil
}
