package quantity

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
)

// MaxCorrelated is the largest number of parameters that may have correlations.
const MaxCorrelated = 100

// A Copula gives parameters their rank correlations r. From independent standard normal w it makes z = L·w, where LLᵀ
// has the entries 2·sin(πr/6), and each parameter is its prior's quantile of Φ(z_j). A nil Copula leaves them
// independent. Several goroutines may share it.
type Copula struct {
	// Coordinates are those of the cube that take part, in increasing order.
	Coordinates []int
	lower       mat.TriDense
}

// MayCorrelate reports whether p draws one continuous number, as a correlation needs.
func (p Prior) MayCorrelate() bool {
	return p.Dim == 1 && p.Field == "" && !p.IsDiscrete() && p.Kind != Constant && p.Kind != Voronoi
}

// CorrelationNames returns the name by which each prior is correlated: its column, or as in z[2] if it shares that.
func CorrelationNames(priors []Prior) (names []string) {
	offset := 0
	for i, p := range priors {
		if i > 0 && p.Column != priors[i-1].Column {
			offset = 0
		}
		name := p.Column
		if offset > 0 || i+1 < len(priors) && priors[i+1].Column == p.Column {
			name = fmt.Sprintf("%s[%d]", p.Column, offset)
		}
		names = append(names, name)
		offset += p.Dim
	}
	return names
}

// NewCopula returns that of valid priors, whose values follow each other in the cube. Constants have a place there only
// if withConstants. A correlation with a parameter that cannot have one is passed over, as it has been made constant.
func NewCopula(priors []Prior, withConstants bool) (*Copula, error) {
	names, coordinates, dim := CorrelationNames(priors), map[string]int{}, 0
	for i, p := range priors {
		if p.MayCorrelate() {
			coordinates[names[i]] = dim
		}
		if withConstants || p.Kind != Constant {
			dim += p.Dim
		}
	}
	ranks, involved := map[[2]int]float64{}, map[int]bool{}
	for i, p := range priors {
		for _, other := range p.Correlated.All {
			j := coordinates[names[i]]
			if k, ok := coordinates[other.Name]; ok && p.MayCorrelate() && j != k && other.Value != 0 {
				ranks[[2]int{min(j, k), max(j, k)}] = other.Value
				involved[j], involved[k] = true, true
			}
		}
	}
	n := len(involved)
	if n == 0 {
		return nil, nil //nolint:nilnil // a nil Copula is that of independent parameters
	} else if n > MaxCorrelated {
		return nil, fmt.Errorf("%d parameters are correlated, and the limit is %d", n, MaxCorrelated)
	}
	c, correlations := &Copula{Coordinates: slices.Sorted(maps.Keys(involved))}, mat.NewSymDense(n, nil)
	for a, j := range c.Coordinates {
		for b, k := range c.Coordinates[:a] {
			correlations.SetSym(a, b, 2*math.Sin(math.Pi*ranks[[2]int{k, j}]/6))
		}
		correlations.SetSym(a, a, 1)
	}
	const worstCondition = 1e12
	var cholesky mat.Cholesky
	if !cholesky.Factorize(correlations) || cholesky.Cond() > worstCondition {
		return nil, errors.New("the correlations contradict each other; a pair that states none has 0, " +
			"so state the missing ones or weaken the others")
	}
	cholesky.LTo(&c.lower)
	return c, nil
}

// Mix turns independent standard normal w into z, in place.
func (c *Copula) Mix(w []float64) {
	if c == nil {
		return
	}
	for a, j := range slices.Backward(c.Coordinates) {
		sum := 0.0
		for b, k := range c.Coordinates[:a+1] {
			sum += c.lower.At(a, b) * w[k]
		}
		w[j] = sum
	}
}

// PullBack turns a gradient in z into one in w, in place.
func (c *Copula) PullBack(gradient []float64) {
	if c == nil {
		return
	}
	for b, k := range c.Coordinates {
		sum := 0.0
		for a, j := range c.Coordinates[b:] {
			sum += c.lower.At(b+a, b) * gradient[j]
		}
		gradient[k] = sum
	}
}

// Correlate turns a uniform point of the cube into one whose coordinates have the correlations, in place.
func (c *Copula) Correlate(u []float64) {
	if c == nil {
		return
	}
	for _, j := range c.Coordinates {
		u[j] = normalQuantile(u[j])
	}
	c.Mix(u)
	for _, j := range c.Coordinates {
		u[j] = distuv.UnitNormal.CDF(u[j])
	}
}

// An Exchange sets the copula's coordinates of a point of the cube from those of two others, a and b. It takes w from
// b within a subspace, and from a across it, so the point is uniform if they are.
type Exchange func(mixed, a, b []float64)

// Exchanges returns two ways to exchange a group of coordinates, or nil if the copula has none of them. With shared,
// the point has the group's parameters of b. With own, it has all other parameters of a.
func (c *Copula) Exchanges(group []int) (shared, own Exchange) {
	if c == nil {
		return nil, nil
	}
	var inverse mat.TriDense
	_ = inverse.InverseTri(&c.lower) // NewCopula has checked the condition
	var rows, columns [][]float64
	for a, j := range c.Coordinates {
		if slices.Contains(group, j) {
			rows = append(rows, mat.Row(nil, a, &c.lower))
			columns = append(columns, mat.Col(nil, a, &inverse))
		}
	}
	if rows == nil {
		return nil, nil
	}
	return c.exchangeWithin(rows), c.exchangeWithin(columns)
}

// exchangeWithin makes the directions orthonormal, and returns the exchange within their span.
func (c *Copula) exchangeWithin(directions [][]float64) Exchange {
	for i, d := range directions {
		for _, earlier := range directions[:i] {
			floats.AddScaled(d, -floats.Dot(d, earlier), earlier)
		}
		floats.Scale(1/floats.Norm(d, 2), d)
	}
	return func(mixed, a, b []float64) {
		var memory [2][MaxCorrelated]float64
		w, change := memory[0][:len(c.Coordinates)], memory[1][:len(c.Coordinates)]
		for i, j := range c.Coordinates {
			w[i] = normalQuantile(a[j])
			change[i] = normalQuantile(b[j]) - w[i]
		}
		for _, d := range directions {
			floats.AddScaled(w, floats.Dot(d, change), d)
		}
		for i, j := range c.Coordinates {
			mixed[j] = distuv.UnitNormal.CDF(w[i])
		}
	}
}
