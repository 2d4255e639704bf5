package surrogate

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// sample returns the values by name. The ranges of a, b and c are apart, and the field is the same at both its points.
func sample(i int) map[string]float64 {
	random := rand.New(rand.NewPCG(uint64(i), 1))
	a, b, c := random.Float64(), 10+random.Float64(), 20+random.Float64()
	return map[string]float64{"a": a, "b": b, "c": c, "s": a + 2*b + 3*c, "t": a * b, "k": 7}
}

// trained returns the file of a model from the vector p to the field u, whose labels are the letters given.
func trained(t *testing.T, inputs, outputs string) string {
	p := quantity.Quantity{Name: "p", Components: []int{3}, Labels: strings.Split(inputs, "")}
	u := quantity.Quantity{Name: "u", Components: []int{3}, Labels: strings.Split(outputs, "")}
	total := u
	total.Name, u.Axes = "total", []quantity.Axis{quantity.UniformAxis("x", 2, 0, 1)}
	path := filepath.Join(t.TempDir(), "data.parquet")
	w := must(artifacts.Create(path, artifacts.Header{
		Columns:     artifacts.ExactColumnsOf(p, u, total),
		Observables: []quantity.Observable{{Kind: quantity.Integral, Column: "total", Fields: []string{"u"}}},
	}))
	for i := range 60 {
		must(0, w.Append(artifacts.Row{Values: [][]float64{
			valuesOf(i, inputs), valuesOf(i, outputs+outputs), valuesOf(i, outputs),
		}}))
	}
	must(0, w.Commit())
	data := must(artifacts.Open(path))
	defer data.Close()
	model, _, err := fnm.Train(t.Context(), data,
		fnm.Settings{Kind: fnm.GaussianProcess, Inputs: []string{"p"}, Outputs: []string{"u"}})
	must(0, must(model, err).Save(path+".arrow", artifacts.Provenance{}))
	return path + ".arrow"
}

func valuesOf(i int, labels string) (values []float64) {
	for _, label := range strings.ToLower(labels) {
		values = append(values, sample(i)[string(label)])
	}
	return values
}

func TestMembersWithOtherOrdersOfLabelsAnswerInTheFirstOnes(t *testing.T) {
	e := must(Load([]string{trained(t, "abc", "stk"), trained(t, "CAB", "tKs")}, false))
	s := must(e.Open(Layout{Observables: func(m *Member) []quantity.Observable { return m.Observables }}))
	defer s.Close()
	s.Load([][]float64{slices.Concat([]float64{0.5, 10.5, 20.5}, valuesOf(3, "abc"), []float64{0.5, 20.5, 10.5})})
	p, dx, dTotal := must(s.Predict()), make([]float64, 9), make([]float64, 9)
	dTotal[0] = 1
	must(s.AddGradient([][]float64{dx}, [][]float64{make([]float64, 18), dTotal}))
	least, _ := e.Members[1].Range(0)
	for name, c := range map[string]struct {
		got, want []float64
		tolerance float64
	}{
		"u":                 {p.Values[0][:6], []float64{83, 5.25, 7, 83, 5.25, 7}, 0.02},
		"its spread":        {p.Spreads[0][:6], make([]float64, 6), 0.02},
		"the constant":      {[]float64{p.Values[0][2], p.Values[0][5]}, []float64{7, 7}, 0},
		"the total":         {p.Values[1][:3], []float64{83, 5.25, 7}, 0.02},
		"the gradient of s": {dx[:6], []float64{1, 2, 3, 0, 0, 0}, 0.05},
		"the least inputs":  {least, []float64{0, 10, 20}, 0.2},
		"the mean":          {s.TrainingMean(0)[3:], []float64{83, 5.25, 7}, 1},
		"the mean total":    {s.TrainingMean(1), []float64{83, 5.25, 7}, 1},
	} {
		if !expect.AllNear(c.got, c.want, c.tolerance) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
	if s.Excess(0).Fraction != 0 || !(s.Excess(2).Fraction > 1) {
		t.Errorf("the excesses are %v and %v", s.Excess(0), s.Excess(2))
	}
	s.Chains = s.Chains[1:]
	if s.TrainedOn(0) != nil || s.TrainedOn(1) != e.Members[1] {
		t.Error("the second member does not know its own rows")
	}
	if got := e.Members[1].Validation("total").Names(); !slices.Equal(got, []string{"s", "t", "K"}) {
		t.Errorf("the scores are of %q", got)
	}
}

func TestMembersWithOtherLabelsAreRefused(t *testing.T) {
	_, err := Load([]string{trained(t, "abc", "stk"), trained(t, "abc", "sta")}, false)
	want := `the values of u are "s", "t", "a", but "s", "t", "k" in`
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error = %v, want %q", err, want)
	}
}
