package gp

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"fnmflow/fnm/transform"
	"fnmflow/internal/compute/dense"
)

// A Group is some consecutive coordinates of the outputs that share a kernel.
type Group struct {
	Size int `json:"size"`
	Kernel
	// Floor, if set, says that the process models log(y − Floor). It is the number that stands for a physical 0.
	Floor *float64 `json:"floor,omitempty"`
	// Variances has that of the process in each coordinate. Older files have none.
	Variances []float64 `json:"variances,omitempty"`
	// Folds is the number of times that cross-validation tuned the kernel again, each without a part of the rows.
	Folds int `json:"folds,omitempty"`
}

// targets returns what the process models of the values y: their form in the group, less the means, which it also
// returns. jacobian is what that form adds to −log p(y).
func (g Group) targets(y dense.Matrix) (targets dense.Matrix, means []float64, jacobian float64) {
	targets = y.Clone()
	for i := 0; g.Floor != nil && i < y.Rows; i++ {
		for c, value := range y.Row(i) {
			targets.Row(i)[c] = math.Log(value - *g.Floor)
			jacobian += targets.At(i, c) / float64(y.Columns)
		}
	}
	return targets, centre(targets), jacobian
}

// smear raises the mean of a logarithm, so that restore gives the mean of noisy values and not their median.
// The residuals of a process at its own points are the noise times its weights.
func (g Group) smear(means, weights []float64, noise float64) {
	if g.Floor != nil { // the group is then one value
		means[0] += math.Log(transform.Smearing(floats.ScaleTo(make([]float64, len(weights)), noise, weights)))
	}
}

// restore is the inverse of targets for one row, in place.
func (g Group) restore(row, means []float64) {
	floats.Add(row, means)
	for c := 0; g.Floor != nil && c < len(row); c++ {
		row[c] = *g.Floor + math.Exp(row[c])
	}
}

// restoreGradient turns the gradient in the row y that restore gave into that in its argument.
func (g Group) restoreGradient(dy, y []float64) {
	for c := 0; g.Floor != nil && c < len(dy); c++ {
		dy[c] *= y[c] - *g.Floor
	}
}

// restoreVariance turns the variances of restore's argument into those of the row y that it gave.
func (g Group) restoreVariance(variances, y []float64) {
	for c := 0; g.Floor != nil && c < len(variances); c++ {
		variances[c] *= (y[c] - *g.Floor) * (y[c] - *g.Floor)
	}
}

// variancesOf returns the most likely one of each column, yᵀ·weights/n.
func variancesOf(y, weights dense.Matrix) []float64 {
	variances := make([]float64, y.Columns)
	for c := range variances {
		variances[c] = max(floats.Dot(y.ColumnRange(c, c+1).Flat(), weights.ColumnRange(c, c+1).Flat()), 0)
	}
	floats.Scale(1/float64(y.Rows), variances)
	return variances
}

// centre subtracts the mean row from each row, and returns it.
func centre(m dense.Matrix) []float64 {
	mean := make([]float64, m.Columns)
	for i := range m.Rows {
		floats.Add(mean, m.Row(i))
	}
	floats.Scale(1/float64(m.Rows), mean)
	for i := range m.Rows {
		floats.Sub(m.Row(i), mean)
	}
	return mean
}
