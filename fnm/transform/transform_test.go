package transform

import (
	"encoding/json"
	"math"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"fnmflow/fnm/graph"
	"fnmflow/quantity"
)

func TestRecordedTransformsMatchTheirFormulas(t *testing.T) {
	q := quantity.Quantity{Components: []int{5}}
	set := Set{{3, Log, 3, nil}, {0, Log, -1e-9, nil}, {1, Asinh, 0.01, nil}, {4, Positive, 0.5, nil}}
	inputs := graph.Inputs([]quantity.Quantity{q})
	physical := set.Invert(inputs[0])
	program := graph.Compile(inputs, []*graph.Node{physical, set.Apply(q, physical)})
	for _, at := range []float64{-7, -0.2, 0.4, 9} {
		got, err := program.Run([][]float64{{at, at, at, at, at}})
		if err != nil {
			t.Fatal(err)
		}
		bent := at
		if at < 0.5 {
			bent = 0.5 / (2 - at/0.5)
		}
		want := []float64{-1e-9 * math.Exp(at), 0.01 * math.Sinh(at), at, 3 * math.Exp(at), bent}
		back := []float64{at, at, at, at, bent}
		for c := range want {
			if !(math.Abs(got[0][c]/want[c]-1) < 1e-12 && math.Abs(got[1][c]-back[c]) < 1e-12) {
				t.Errorf("channel %d: %g gives %g, not %g, and comes back as %g", c, at, got[0][c], want[c], got[1][c])
			}
		}
	}
}

func TestABareChannelIsReadAsItsLogarithm(t *testing.T) {
	var got Set
	if err := json.Unmarshal([]byte(`[2, {"channel": 1, "kind": "asinh", "unit": 5}]`), &got); err != nil {
		t.Fatal(err)
	}
	if want := (Set{{2, Log, 1, nil}, {1, Asinh, 5, nil}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestValidateRefusesWhatDoesNotFit(t *testing.T) {
	q := quantity.Quantity{Components: []int{2}}
	for _, f := range []Transform{
		{2, Log, 1, nil}, {-1, Log, 1, nil}, {0, Log, 0, nil}, {0, Asinh, -1, nil}, {0, "root", 1, nil},
		{0, Trend, 0, []Term{{Input: 1}}}, {0, Trend, 0, []Term{{Of: Transform{Channel: 2}}}},
	} {
		if (Set{f}).Validate(q, []quantity.Quantity{q}) == nil {
			t.Errorf("%v is accepted", f)
		}
	}
}

func TestSmearingGivesTheLognormalMeanDespiteAMissedRow(t *testing.T) {
	const n, sigma = 2000, 0.5
	residuals := []float64{30}
	for i := range n {
		residuals = append(residuals, sigma*distuv.UnitNormal.Quantile((float64(i)+0.5)/n))
	}
	if got, want := Smearing(residuals), math.Exp(sigma*sigma/2); !(math.Abs(got/want-1) < 0.005) {
		t.Errorf("the factor is %v, want %v", got, want)
	}
}
