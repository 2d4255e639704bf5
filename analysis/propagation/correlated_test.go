package propagation

import (
	"math"
	"testing"

	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

// y = a + b + c, where c has deviation σ and the correlation ρ with b, has V = 2 + σ² + 2ρσ (Kucherenko et al. 2012).
func TestIndicesOfCorrelatedParametersMatchTheClosedForm(t *testing.T) {
	const sigma = 2.0
	for _, rho := range []float64{0.5, -0.8} {
		a, b, c := normal(1), normal(1), normal(1)
		a.Column, b.Column, c.Column, c.Std = "a", "b", "c", sigma
		c.Correlated = quantity.ListOf(quantity.NamedNumber{Name: "b", Value: 6 / math.Pi * math.Asin(rho/2)})
		rows := run(t, surrogateOf(func(x []float64) float64 { return x[0] + x[1] + x[2] }, a, b, c), settingsOf(1<<14))
		v := 2 + sigma*sigma + 2*rho*sigma
		want := []float64{
			1, (1 + rho*sigma) * (1 + rho*sigma), (sigma + rho) * (sigma + rho),
			1, 1 - rho*rho, sigma * sigma * (1 - rho*rho),
		}
		for i, row := range rows.Of(SobolFirst, SobolTotal) {
			if !expect.Near(row.Value, want[i]/v, 0.006) || (row.Note == NoteCorrelated) != (row.Parameter != "a[0]") {
				t.Errorf("ρ = %g: got %#v, want %g", rho, row, want[i]/v)
			}
		}
		if got := rows.Of(Std)[0].Value; !expect.Near(got, math.Sqrt(v), 0.005) {
			t.Errorf("ρ = %g: the deviation is %g, want %g", rho, got, math.Sqrt(v))
		}
	}
}
