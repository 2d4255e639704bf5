package support

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// A slab holds the vector values x with low ≤ weights·x ≤ high. That product is a distance in ranges. Within
// slack of the slab a sample is still near, but no search should go there.
type slab struct {
	weights          []float64
	low, high, slack float64
	cause            Cause
}

func (s *Support) outsideSlab(x []float64) (worst finding) {
	for _, b := range s.slabs {
		along := s.along(b.weights, x)
		if distance := max(b.low-along, along-b.high); distance > max(b.slack, worst.fraction) {
			worst = s.blame(floats.MaxIdx(s.steepness(b.weights, x)), distance, b.cause)
		}
	}
	return worst
}

// steepness returns the size of the slope of along in each value, over that value's range.
func (s *Support) steepness(weights, x []float64) []float64 {
	slopes := s.slopes(weights, x)
	for j, slope := range slopes {
		i := &s.intervals[j]
		length := i.greatest - i.least
		if s.isCurved(weights) {
			length = i.length() / i.slope(x[j])
		}
		slopes[j] = math.Abs(slope) * length
	}
	return slopes
}

// normalise scales weights so that along is a distance in ranges, and returns that for each row.
func (s *Support) normalise(weights []float64, rows [][]float64) (along []float64) {
	norm := 0.0
	for _, row := range rows {
		norm += floats.Norm(s.steepness(weights, row), 2) / float64(len(rows))
	}
	floats.Scale(1/norm, weights)
	for _, row := range rows {
		along = append(along, s.along(weights, row))
	}
	return along
}

// A standard holds the vector values of rows that vary, less their means and over their deviations.
type standard struct {
	*mat.Dense
	features   []int
	deviations []float64
	values     int
}

func (s *Support) standardise(rows [][]float64) standard {
	z := standard{values: s.values}
	var columns []float64
	for j := range s.values {
		column := valuesOf(rows, j)
		mean, deviation := stat.PopMeanStdDev(column, nil)
		if floats.Min(column) < floats.Max(column) && s.intervals[j].length() > 0 {
			floats.AddConst(-mean, column)
			floats.Scale(1/deviation, column)
			columns = append(columns, column...)
			z.features, z.deviations = append(z.features, j), append(z.deviations, deviation)
		}
	}
	if z.features != nil {
		z.Dense = mat.NewDense(len(z.features), len(rows), columns)
	}
	return z
}

// weights turns a direction among the standardised values into one among all the vector values.
func (z standard) weights(direction []float64) []float64 {
	weights := make([]float64, z.values)
	for k, j := range z.features {
		weights[j] = direction[k] / z.deviations[k]
	}
	return weights
}

// thin is the most variance that a constraint leaves, over the least that independent values would show.
const thin = 0.7

// fitConstraints adds a slab for each direction in which the rows vary much less than independent values would,
// and for each curved constraint.
func (s *Support) fitConstraints(rows [][]float64) {
	const rounding, leastWidth, spareRows = 0.01, 1e-4, 4
	var directions [][]float64
	shrinkage, leverages := 1.0, make([]float64, len(rows))
	if s.values <= mostJoint && len(rows) > s.values+spareRows {
		directions, shrinkage = s.standardise(rows).thinAxes(leverages)
		directions = append(directions, s.curves(rows)...)
	} else if len(rows) > spareRows {
		directions = s.thinSums(rows)
	}
	var columns []column
	for _, weights := range directions {
		along := s.normalise(weights, rows)
		mean := stat.Mean(along, nil)
		for r, leverage := range leverages {
			along[r] = mean + (along[r]-mean)/(1-leverage) // where the row would lie if it were left out
		}
		columns = append(columns, newColumn(along))
		s.slabs = append(s.slabs, slab{weights, floats.Min(along), floats.Max(along), rounding, OffConstraint})
	}
	reach := tailReach(columns, len(rows))
	for k, c := range columns {
		below, above := c.tolerances(reach, len(rows))
		overfit := leastWidth + (1/shrinkage-1)*c.length/2*float64(len(columns))/float64(s.values)
		s.slabs[k].low -= below + overfit
		s.slabs[k].high += above + overfit
	}
}

// thinAxes returns the thin principal axes. By chance alone, the rows' deviation along an axis is as little as
// shrinkage times that of fresh draws (Marchenko and Pastur). It adds each row's pull on them to leverages.
func (z standard) thinAxes(leverages []float64) (directions [][]float64, shrinkage float64) {
	if len(z.features) < 2 {
		return nil, 1
	}
	size, rows := z.Dims()
	shrinkage = 1 - math.Sqrt(float64(size)/float64(rows))
	var correlations mat.SymDense
	correlations.SymOuterK(1/float64(rows), z)
	var eigen mat.EigenSym
	if !eigen.Factorize(&correlations, true) {
		return nil, 1
	}
	var axes mat.Dense
	eigen.VectorsTo(&axes)
	for k, variance := range eigen.Values(nil) {
		if variance < thin*shrinkage*shrinkage {
			directions = append(directions, z.weights(mat.Col(nil, k, &axes)))
			continue
		}
		for r := range leverages {
			along := mat.Dot(axes.ColView(k), z.ColView(r))
			leverages[r] += along * along / (variance * float64(rows))
		}
	}
	return directions, shrinkage
}

// thinSums returns the sums of whole vectors that are thin. They need no more rows than values to be found.
func (s *Support) thinSums(rows [][]float64) (directions [][]float64) {
	const veryThin = 0.01
	first, sums := 0, make([]float64, len(rows))
	for _, q := range s.inputs {
		if q.IsField() {
			continue
		}
		weights, independent := make([]float64, s.values), 0.0
		clear(sums)
		for j := first; j < first+q.Size(); j++ {
			column := valuesOf(rows, j)
			floats.Add(sums, column)
			weights[j] = 1
			independent += stat.Variance(column, nil)
		}
		if stat.Variance(sums, nil) < veryThin*independent {
			directions = append(directions, weights)
		}
		first += q.Size()
	}
	return directions
}
