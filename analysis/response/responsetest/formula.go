// Package responsetest makes surrogates of formulas, whose exact statistics, optima and posteriors tests can know.
package responsetest

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"fnmflow/analysis/response"
	"fnmflow/fnm"
	"fnmflow/quantity"
)

// A Formula gives a Map one row at a time.
type Formula struct {
	Value func(y, x []float64)
	// Slope writes dyᵀ·∂y/∂x, and may be nil if no gradient is asked for. Failure is the error of every gradient.
	Slope   func(dx, dy, x []float64)
	Failure error
	// Deviation is that of every value's error. Unless it is 0, the surrogate has normal bands.
	Deviation float64
	// Reach, unless 0, says that the training range of x[0] is [−Reach, Reach].
	Reach float64
}

// Surrogate returns the formula as a map from the priors' parameters to the observables.
func (f Formula) Surrogate(observables []quantity.Quantity, priors ...quantity.Prior) *response.Surrogate {
	var parameters []quantity.Parameter
	for _, p := range priors {
		parameters = append(parameters, quantity.Parameter{Prior: p})
	}
	s := &response.Surrogate{
		Space: response.NewSpace(parameters...), Observables: observables, Names: quantity.ColumnNames(observables),
	}
	s.NewMap = func(int) (response.Map, error) { return rows{f, s.Space.Dim(), len(s.Names)}, nil }
	if f.Deviation > 0 {
		s.Bands = func(coverage float64) []response.Band {
			band := response.Band{Multiple: distuv.UnitNormal.Quantile((1 + coverage) / 2), Factor: 1}
			return slices.Repeat([]response.Band{band}, len(s.Names))
		}
	}
	return s
}

type rows struct {
	Formula
	dim, width int
}

func (m rows) Values(y, x []float64) error {
	for ; len(x) > 0; y, x = y[m.width:], x[m.dim:] {
		m.Value(y[:m.width], x[:m.dim])
	}
	return nil
}

func (m rows) Deviations(y, deviations, x []float64) error {
	for i := range deviations {
		deviations[i] = m.Deviation
	}
	return m.Values(y, x)
}

func (m rows) Gradient(dx, dy, x []float64) error {
	for ; len(x) > 0; dx, dy, x = dx[m.dim:], dy[m.width:], x[m.dim:] {
		m.Slope(dx[:m.dim], dy[:m.width], x[:m.dim])
	}
	return m.Failure
}

func (m rows) Excess(x []float64) (e fnm.Excess) {
	if m.Reach > 0 {
		e.Fraction = max(math.Abs(x[0])-m.Reach, 0) / (2 * m.Reach)
	}
	return e
}

func (rows) Margins(_, _ []float64)              {}
func (rows) AddMarginGradient(_, _, _ []float64) {}

func (rows) Close() {}
