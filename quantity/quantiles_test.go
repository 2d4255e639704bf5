package quantity

import (
	"testing"

	"pgregory.net/rapid"

	"fnmflow/internal/expect"
)

func TestQuantilesOfRowsMatchThoseOfOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const dim, stride = 5, 7
		u := rapid.SliceOfN(rapid.Float64Range(0, 1), stride+dim, stride+dim).Draw(t, "u")
		for _, kind := range priorKinds {
			p := Prior{Kind: kind, Dim: dim, Low: 0.5, High: 2, Mean: 3, Std: 0.5}
			p.Shape, p.Scale, p.Alpha, p.Beta, p.Mode = 2, 1, 2, 3, 1
			got, want := make([]float64, len(u)), make([]float64, len(u))
			p.Quantiles(got, u, stride)
			p.Quantile(want, u)
			p.Quantile(want[stride:], u[stride:])
			if e := expect.MaxDifference(got, want); !(e < 1e-9) {
				t.Fatalf("%s: off by %.2g", kind, e)
			}
		}
	})
}
