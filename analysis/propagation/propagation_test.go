package propagation

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fnmflow/analysis/response"
	"fnmflow/artifacts"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

func firstParameter(x []float64) float64 { return x[0] }

func TestAConstantHasUndefinedIndices(t *testing.T) {
	for title, f := range map[string]func(x []float64) float64{
		"zero":        func([]float64) float64 { return 0 },
		"to rounding": func(x []float64) float64 { return (x[0] + 0.3) - x[0] },
	} {
		rows := run(t, surrogateOf(f, uniform(2, 0, 1)), settingsOf(256))
		for _, row := range rows.Of(SobolFirst, SobolTotal, Skewness, Kurtosis) {
			if !math.IsNaN(row.Value) || row.Note != NoteConstant || row.String() != "undefined" {
				t.Errorf("%s: %#v", title, row)
			}
		}
		got := rows.Of(Mean, Std, Quantile)
		if !expect.Near(got[0].Value, f([]float64{0}), 1e-15) || got[1].Value != 0 || !(got[2].Margin() <= 1e-15) {
			t.Errorf("%s: %v", title, got)
		}
	}
}

func TestAnEventNeverSeenHasABound(t *testing.T) {
	s := settingsOf(1024)
	s.Thresholds = []Threshold{
		{Bound: response.Bound{Name: "y", Level: 2}},
		{Bound: response.Bound{Name: "Y", Level: 2, Below: true}},
	}
	s.Quantiles = []float64{0.9999}
	rows := run(t, surrogateOf(firstParameter, uniform(1, 0, 1)), s).Of(Above, Below, Quantile)
	bound := 1 - math.Pow(0.025, 1.0/1024)
	if !expect.Near(rows[0].High, bound, 1e-9) || !expect.Near(1-rows[1].Low, bound, 1e-9) ||
		rows[0].String() != "< 0.0036 (never seen)" {
		t.Errorf("got %v, want the bound %g", rows, bound)
	}
	if !math.IsInf(rows[2].High, 1) {
		t.Errorf("a quantile beyond the sample is %v", rows[2])
	}
}

func TestFailuresAreRefusedOrAllowedFor(t *testing.T) {
	model := surrogateOf(func(x []float64) float64 { return x[0] / math.Floor(min(1.875-x[0], 1)) }, uniform(2, 0, 1))
	s := settingsOf(4096)
	_, err := Run(t.Context(), model, s)
	if err == nil || !strings.Contains(err.Error(), "fails at 512 of 4096 points") {
		t.Errorf("got %v", err)
	}
	s.MostFailed, s.Thresholds = 0.2, []Threshold{{Bound: response.Bound{Name: "y", Level: 0.75}}}
	result, err := Run(t.Context(), model, s)
	if err != nil || len(result.Warnings) != 1 || result.Failed != result.Evaluations/8 {
		t.Fatalf("got %+v, %v", result, err)
	}
	for i, row := range Rows(result.Rows).Of(Above, Quantile) {
		if exact := []float64{0.25, 0.5, 0.95}[i]; !(row.Low <= exact && exact <= row.High) {
			t.Errorf("%s is %v, and %g with the failed points", row.Statistic, row, exact)
		}
	}
	for _, row := range Rows(result.Rows).Of(Mean, SobolFirst) {
		if row.Note != NoteFailures || math.IsNaN(row.Value) || row.Samples > 4096-512 {
			t.Errorf("%#v", row)
		}
	}
}

func TestThreadsAndFilesChangeNothing(t *testing.T) {
	s, path := settingsOf(50_000), filepath.Join(t.TempDir(), "result.parquet")
	want := fmt.Sprintf("%#v", run(t, ishigami().Surrogate, s))
	s.Threads = 40
	if err := (&Result{Rows: run(t, ishigami().Surrogate, s)}).Write(path, artifacts.Provenance{}); err != nil {
		t.Fatal(err)
	}
	data, err := artifacts.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer data.Close()
	if got, err := Read(data); err != nil || fmt.Sprintf("%#v", Rows(got.Rows)) != want {
		t.Errorf("the results differ; error %v", err)
	}
}

func TestCancellingStopsAllThreads(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s := settingsOf(MostPoints)
	s.Threads = 40
	model := surrogateOf(func(x []float64) float64 {
		if x[0] < 1e-5 {
			cancel()
		}
		return x[0]
	}, uniform(1, 0, 1))
	if _, err := Run(ctx, model, s); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestGroupsShareIndices(t *testing.T) {
	field := quantity.Prior{Kind: quantity.MaternKL, Column: "z", Field: "u", Dim: 5, Low: 0, High: 1, LengthScale: 1}
	model := surrogateOf(func(x []float64) float64 { return x[0] + x[1] + x[3] + x[4] + x[7] }, field, uniform(3, 0, 1))
	for indices, want := range map[string]string{
		ByParameter: "z[0] 0.2, z[1] to z[4] 0.6, x[0] 0.0, x[1] 0.0, x[2] 0.2",
		ByColumn:    "z 0.8, x 0.2",
		NoIndices:   "",
	} {
		s := settingsOf(4096)
		s.Indices, s.Terms = indices, 1
		var got []string
		for _, row := range run(t, model, s).Of(SobolFirst) {
			got = append(got, fmt.Sprintf("%s %.1f", row.Parameter, row.Value))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("by %s: %q, want %s", indices, got, want)
		}
	}
}

func TestQuantilesSpanManyDecades(t *testing.T) {
	s := settingsOf(1 << 16)
	s.Quantiles = []float64{0.05, 0.5, 0.95}
	model := surrogateOf(func(x []float64) float64 { return math.Exp(60 * x[0]) }, uniform(1, 0, 1))
	for _, row := range run(t, model, s).Of(Quantile) {
		if ratio := row.Value / math.Exp(60*row.Level); !expect.Near(ratio, 1, 0.01) {
			t.Errorf("quantile %g is off by the factor %g", row.Level, ratio)
		}
	}
}

func TestABinHoldsTheValueOfItsRanks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float64Range(-1e30, 1e30), 1, 100)
		h, added := newHistogram(slices.Sorted(slices.Values(values.Draw(t, "pilot")))), values.Draw(t, "added")
		h.add(added)
		r := h.ranking()
		for i, y := range slices.Sorted(slices.Values(added)) {
			distance := h.floor + math.Abs(y-h.origin)
			b, slack := r.binOf(float64(i+1)), 1e-15*(distance+math.Abs(y))
			if !(y >= b.low-slack) || !(y <= b.high+slack) || !(b.high-b.low <= distance/1024+slack) {
				t.Fatalf("value %d is %g, in the bin %v", i+1, y, b)
			}
		}
	})
}

func TestNetsFillEveryCell(t *testing.T) {
	if got := irreducibles(7, 30); !slices.Equal(got, []uint64{3, 7, 11, 13, 19, 25, 31}) {
		t.Errorf("the polynomials are %b", got)
	}
	rapid.Check(t, func(t *rapid.T) {
		dim, levels := rapid.IntRange(2, 40).Draw(t, "dim"), rapid.IntRange(0, 8).Draw(t, "levels")
		n, split := 1<<levels, rapid.IntRange(0, 1<<levels).Draw(t, "split")
		s := newNet(rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)), dim, n)
		u, point := make([]float64, n*dim), make([]uint64, dim)
		s.fill(u[:split*dim], point, 0)
		s.fill(u[split*dim:], point, split)
		// Every coordinate has a point in each nth, and the first two have one in each box of that area.
		across, cells := 1<<rapid.IntRange(0, levels).Draw(t, "across"), map[[3]int]bool{}
		for row := range slices.Chunk(u, dim) {
			for j, v := range row {
				cells[[3]int{j, int(v * float64(n))}] = true
			}
			cells[[3]int{-1, int(row[0] * float64(across)), int(row[1] * float64(n/across))}] = true
		}
		if len(cells) != n*(dim+1) {
			t.Fatalf("%d of %d cells are filled", len(cells), n*(dim+1))
		}
	})
}

// BenchmarkOverhead measures all but the model.
func BenchmarkOverhead(b *testing.B) {
	for _, prior := range []quantity.Prior{uniform(20, 0, 1), normal(20)} {
		b.Run(prior.Kind, func(b *testing.B) {
			s := settingsOf(1 << 20)
			s.Indices = NoIndices
			for b.Loop() {
				run(b, surrogateOf(firstParameter, prior), s)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*s.Points), "ns/point")
		})
	}
}
