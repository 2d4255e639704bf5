package calibration

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

// With y = gain·x + n and x standard normal, each gain and n has the evidence N(y; n, gain² + noise²). The noise is so
// small that the posterior is nine separate spikes.
func TestChoicesAndIntegersGetTheirExactProbabilities(t *testing.T) {
	const measured, noise = 2.5, 0.01
	gains := []float64{4, -1, 0.5}
	values := []quantity.NamedNumber{{Name: "a", Value: 0.2}, {Name: "b", Value: 0.3}, {Name: "c", Value: 0.5}}
	job := jobOf(identity, normal(1, 0, 3), 1, nil, readingOf(0, measured, noise))
	f := exact{Value: func(y, x []float64) { y[0] = gains[int(x[1])]*x[0] + x[2] }}
	job.Surrogate = f.Surrogate(job.Surrogate.Observables, normal(1, 0, 1),
		quantity.Prior{Kind: quantity.Choice, Column: "gain", Dim: 1, Values: quantity.ListOf(values...)},
		quantity.Prior{Kind: quantity.Integer, Column: "n", Dim: 1, High: 2})
	want, total := map[string]float64{}, 0.0
	for i, v := range values {
		for n, name := range []string{"0", "1", "2"} {
			mass := v.Value * distuv.Normal{Mu: float64(n), Sigma: math.Hypot(gains[i], noise)}.Prob(measured)
			want[v.Name] += mass
			want[name] += mass
			total += mass
		}
	}
	for _, m := range run(t, job).Marginals[1:] {
		for _, l := range m.Levels {
			t.Log(l.Value, l, want[l.Value]/total)
			if !expect.Near(l.Probability, want[l.Value]/total, min(0.025, 4*l.Error)) || len(m.Levels) != 3 {
				t.Errorf("P(%s = %s) = %v, want %.3f", m.Name, l.Value, l, want[l.Value]/total)
			}
		}
	}
}

func TestAMeasurementInformsACorrelatedParameter(t *testing.T) {
	const rho, measured, noise = 0.8, 1.5, 0.5
	job := jobOf(identity, normal(1, 0, 1), 1, nil, readingOf(0, measured, noise))
	first, second := normal(1, 0, 1), normal(1, 0, 1)
	first.Column = "unseen"
	second.Correlated = quantity.ListOf(quantity.NamedNumber{Name: "unseen", Value: 6 / math.Pi * math.Asin(rho/2)})
	job.Surrogate = linear(mat.NewDense(1, 2, []float64{0, 1})).Surrogate(job.Surrogate.Observables, first, second)
	mean, variance := stat.MeanVariance(mat.Col(nil, 0, run(t, job).X), nil)
	gain := rho / (1 + noise*noise)
	if !expect.Near(mean, gain*measured, 0.04) || !expect.Near(variance, 1-gain*rho, 0.04) {
		t.Errorf("got mean %g and variance %g, want %g and %g", mean, variance, gain*measured, 1-gain*rho)
	}
}
