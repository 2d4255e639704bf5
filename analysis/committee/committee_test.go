package committee

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"fnmflow/artifacts"
	"fnmflow/fnm"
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

func TestAMemberWithOtherOrdersOfLabelsAnswersInTheFirstOnes(t *testing.T) {
	members, _, err := Load([]string{trained(t, "abc", "stk"), trained(t, "CAB", "tKs")}, false)
	m := must(members, err)[1]
	p := must(m.NewPredictor(fnm.Options{Inputs: m.Inputs}))
	defer p.Close()
	x, u, dx := []float64{0.5, 10.5, 20.5}, make([]float64, 6), make([]float64, 3)
	must(p.PredictAndReport([][]float64{u}, [][]float64{x}))
	must(0, p.Gradient([][]float64{dx}, [][]float64{{0, 0, 0, 1, 0, 0}}, [][]float64{x}))
	least, _ := m.Range(0)
	for name, c := range map[string]struct {
		got, want []float64
		tolerance float64
	}{
		"u": {u, []float64{83, 5.25, 7, 83, 5.25, 7}, 0.02}, "the gradient of s": {dx, []float64{1, 2, 3}, 0.05},
		"the least inputs": {least, []float64{0, 10, 20}, 0.2},
		"the mean":         {m.Mean(m.Outputs)[0][3:], []float64{83, 5.25, 7}, 1},
		"the mean total":   {m.ObservableMean("total"), []float64{83, 5.25, 7}, 1},
	} {
		if !(floats.Distance(c.got, c.want, math.Inf(1)) <= c.tolerance) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
	if constants := m.Constants(0); len(constants) != 2 || constants[2] != 7 || constants[5] != 7 {
		t.Errorf("constants = %v", constants)
	}
	if !m.Saw([][]float64{valuesOf(3, "abc")}) || m.Excess([][]float64{x}).Fraction != 0 {
		t.Error("the member does not know its own rows and ranges")
	}
	got := m.Validation("total").Names()
	if !slices.Equal(got, []string{"s", "t", "K"}) || p.Outputs[0].Labels[0] != "s" {
		t.Errorf("the scores are of %q, and the outputs %q", got, p.Outputs[0].Labels)
	}
}

func TestMembersWithOtherLabelsAreRefused(t *testing.T) {
	_, _, err := Load([]string{trained(t, "abc", "stk"), trained(t, "abc", "sta")}, false)
	want := `the values of u are "s", "t", "a", but "s", "t", "k" in`
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error = %v, want %q", err, want)
	}
}
