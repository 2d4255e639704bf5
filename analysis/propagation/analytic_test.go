package propagation

import (
	"math"
	"strconv"
	"testing"

	"fnmflow/analysis/response"
	"fnmflow/analysis/response/responsetest"
	"fnmflow/quantity"
)

// surrogateOf has one value, y, and the training range of x[0] is [−4, 4].
func surrogateOf(f func(x []float64) float64, priors ...quantity.Prior) *response.Surrogate {
	formula := responsetest.Formula{Value: func(y, x []float64) { y[0] = f(x) }}
	return formula.Surrogate([]quantity.Quantity{{Name: "y"}}, priors...)
}

func uniform(dim int, low, high float64) quantity.Prior {
	return quantity.Prior{Kind: quantity.Uniform, Column: "x", Dim: dim, Low: low, High: high}
}

func normal(dim int) quantity.Prior {
	return quantity.Prior{Kind: quantity.Normal, Column: "x", Dim: dim, Std: 1}
}

func settingsOf(points int) Settings {
	s := DefaultSettings()
	s.Points, s.SobolPoints, s.Quantiles = points, points, []float64{0.5, 0.95}
	return s
}

func run(t testing.TB, surrogate *response.Surrogate, s Settings) Rows {
	t.Helper()
	result, err := Run(t.Context(), surrogate, s)
	if err != nil {
		t.Fatal(err)
	}
	return result.Rows
}

// A problem is a map with known statistics, listed in the order of their rows.
type problem struct {
	*response.Surrogate
	exact     map[string][]float64
	threshold float64
}

func ishigami() problem {
	const a, b, pi4 = 7, 0.1, math.Pi * math.Pi * math.Pi * math.Pi
	v1, v2, v13 := (1+b*pi4/5)*(1+b*pi4/5)/2, a*a/8.0, b*b*pi4*pi4*8/225
	v := v1 + v2 + v13
	f := func(x []float64) float64 {
		return math.Sin(x[0])*(1+b*x[2]*x[2]*x[2]*x[2]) + a*math.Sin(x[1])*math.Sin(x[1])
	}
	return problem{surrogateOf(f, uniform(3, -math.Pi, math.Pi)), map[string][]float64{
		Mean: {a / 2.0}, Std: {math.Sqrt(v)}, Skewness: {0}, Quantile: {a / 2.0}, Above: {0.5},
		SobolFirst: {v1 / v, v2 / v, 0}, SobolTotal: {(v1 + v13) / v, v2 / v, v13 / v},
	}, a / 2.0}
}

// sobolG is Π (|4x_j − 2| + a_j)/(1 + a_j), with a_j = j².
func sobolG(dim int) problem {
	parts, product := make([]float64, dim), 1.0
	for j := range parts {
		parts[j] = 1 / (3 * math.Pow(float64(1+j*j), 2))
		product *= 1 + parts[j]
	}
	exact := map[string][]float64{Mean: {1}, Std: {math.Sqrt(product - 1)}}
	for _, part := range parts {
		exact[SobolFirst] = append(exact[SobolFirst], part/(product-1))
		exact[SobolTotal] = append(exact[SobolTotal], part*product/(1+part)/(product-1))
	}
	return problem{surrogateOf(func(x []float64) float64 {
		y := 1.0
		for j, v := range x {
			y *= (math.Abs(4*v-2) + float64(j*j)) / float64(1+j*j)
		}
		return y
	}, uniform(dim, 0, 1)), exact, 1}
}

// gaussian is normal with the given mean and spread.
func gaussian(mean, std float64) problem {
	const z95 = 1.6448536269514722
	f := func(x []float64) float64 { return mean + std*(0.6*x[0]+0.8*x[1]) }
	return problem{surrogateOf(f, normal(2)), map[string][]float64{
		Mean: {mean}, Std: {std}, Skewness: {0}, Kurtosis: {3}, Quantile: {mean, mean + std*z95}, Above: {0.05},
		SobolFirst: {0.36, 0.64}, SobolTotal: {0.36, 0.64},
	}, mean + std*z95}
}

// voronoi adds a site's x to the trace of the other site's matrix, which is the sum of two uniform eigenvalues.
func voronoi() problem {
	prior := quantity.Prior{Kind: quantity.Voronoi, Column: "z", Field: "a", Dim: 10, Low: 1, High: 2}
	shares := []float64{1.0 / 3, 0, 0, 0, 0, 2.0 / 3}
	return problem{surrogateOf(func(x []float64) float64 { return x[0] + x[7] + x[9] }, prior), map[string][]float64{
		Mean: {3.5}, Std: {0.5}, Kurtosis: {2.6}, Above: {1.0 / 6}, SobolFirst: shares, SobolTotal: shares,
	}, 4}
}

// compare visits each row that has an exact value.
func (p problem) compare(t *testing.T, s Settings, visit func(name string, row Row, exact float64)) {
	s.Thresholds = []Threshold{{Bound: response.Bound{Name: "y", Level: p.threshold}}}
	rows := run(t, p.Surrogate, s)
	for statistic, values := range p.exact {
		for i, exact := range values {
			visit(statistic+" "+strconv.Itoa(i), rows.Of(statistic)[i], exact)
		}
	}
}
