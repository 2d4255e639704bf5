package transform

import (
	"encoding/json"
	"math"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/stat/distuv"

	"fnmflow/quantity"
)

func TestInversesAndSlopesAgree(t *testing.T) {
	for _, f := range (Set{{0, Log, 3, nil}, {0, Log, -1e-9, nil}, {0, Asinh, 0.01, nil}, {0, Positive, 0.5, nil}}) {
		for _, at := range []float64{-7, -0.2, 0.4, 9} {
			x, slope := f.Invert(at), fd.Derivative(f.Invert, at, &fd.Settings{Formula: fd.Central})
			if !(math.Abs(f.Apply(x)-at) < 1e-12 && math.Abs(f.Slope(x)/slope-1) < 1e-6) {
				t.Errorf("%v: %g comes back as %g, with the slope %g for %g", f, at, f.Apply(x), f.Slope(x), slope)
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
