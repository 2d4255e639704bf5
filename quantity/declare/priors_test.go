package declare

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fnmflow/quantity"
)

const priors = `load: {kind: normal, mean: -1, std: 0.1}
ε: {kind: log-uniform, low: 1e-3, high: 1}
x: {kind: uniform, low: -3, high: 3, size: 2}
k:
  kind: log-matern
  axes: {x: {points: 3, from: -1}, y: {points: 4, period: 2}, z: {coordinates: [0, 0.1, 1]}}
  length-scale: 0.5
  terms: 7
f: {kind: matern, axes: {x: {points: 9}}, length-scale: 0.25, smoothness: 2.5, mean: 3, std: 2}
`

func readPriors(t *testing.T, text string) ([]quantity.Parameter, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "priors.yaml")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return ReadPriors(path)
}

func TestPriorsAreReadInOrder(t *testing.T) {
	parameters, err := readPriors(t, priors)
	if err != nil {
		t.Fatal(err)
	}
	joint := quantity.NewJoint(parameters...)
	want := []quantity.Prior{
		{Kind: quantity.Normal, Column: "load", Dim: 1, Mean: -1, Std: 0.1},
		{Kind: quantity.LogUniform, Column: "ε", Dim: 1, Low: 1e-3, High: 1},
		{Kind: quantity.Uniform, Column: "x", Dim: 2, Low: -3, High: 3},
		{Kind: quantity.LogMatern, Column: "k_z", Field: "k", Dim: 7, Std: 1, LengthScale: 0.5, Smoothness: 1.5},
		{Kind: quantity.Matern, Column: "f_z", Field: "f", Dim: 11,
			Mean: 3, Std: 2, LengthScale: 0.25, Smoothness: 2.5},
	}
	if !slices.Equal(joint.Priors, want) {
		t.Errorf("got %+v\nwant %+v", joint.Priors, want)
	}
	const columns = "[load ε x [2] k_z [7] k [3 4 3] over x, y, z f_z [11] f [9] over x]"
	if got := fmt.Sprint(joint.Columns); got != columns {
		t.Errorf("got %s, want %s", got, columns)
	}
	axes := []quantity.Axis{
		quantity.UniformAxis("x", 3, -1, 1),
		quantity.PeriodicAxis("y", 4, 2),
		{Name: "z", Coordinates: []float64{0, 0.1, 1}},
	}
	if !slices.EqualFunc(parameters[3].Axes, axes, quantity.Axis.Equal) {
		t.Errorf("got %v, want %v", parameters[3].Axes, axes)
	}
}

func TestAListOfPriorsIsOneVector(t *testing.T) {
	parameters, err := readPriors(t, "a: [{kind: constant, value: -1, size: 2}, {kind: normal, mean: 0, std: 2}]\n"+
		"b: [{kind: constant, value: 0}]")
	if err != nil {
		t.Fatal(err)
	}
	joint := quantity.NewJoint(parameters...)
	want := []quantity.Prior{
		{Kind: quantity.Constant, Column: "a", Dim: 2, Mean: -1},
		{Kind: quantity.Normal, Column: "a", Dim: 1, Std: 2},
		{Kind: quantity.Constant, Column: "b", Dim: 1},
	}
	if columns := quantity.Describe(joint.Columns); !slices.Equal(joint.Priors, want) || columns != "a [3]; b [1]" {
		t.Errorf("got %s from %+v", columns, joint.Priors)
	}
}

func TestBadPriorsAreNamedWithTheirLine(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"kind: normal", "kind: gaussian",
			`:1: found "gaussian", want one of beta, choice, constant, gumbel, integer, log-matern, log-normal,`},
		{"kind: normal, ", "", `:1: the key "kind" is missing`},
		{"std: 0.1", "sd: 0.1", `:1: unknown key "sd"; the keys here are: kind, mean, std, low, high, size`},
		{"std: 0.1", "std: 0", `:1: found "0", want a number above 0`},
		{"std: 0.1", "std: 0,1", `:1: unknown key "1"`},
		{"load:", "id:", `:1: "id" is a column of every data set`},
		{"load:", "../load:", `:1: "../load" cannot be a name`},
		{"load:", "X:", `:3: "x" repeats the key on line 1`},
		{"load:", "k_z:", `:5: "k_z" names both a parameter and the coefficients of a field`},
		{"1e-3", "0", `:2: the prior of "ε" is log-uniform from 0; its range must be positive`},
		{"high: 3", "high: -3", `:3: the prior of "x" has the empty range [-3, -3]`},
		{"high: 3", "high: .inf", `:3: found ".inf", want a number`},
		{"size: 2", "size: 10001", `:3: the prior of "x" has dimension 10001`},
		{"from: -1", "from: 2", `:6: axis "x" has 1.5 after 2; its coordinates must increase`},
		{"points: 3, ", "", `:6: axis "x" needs points`},
		{"points: 4", "points: 2000000000", `:6: with axis "y" the grid has more than the limit of 16777216 points`},
		{"period: 2", "period: 2, to: 2", `:6: axis "y" has a period, which takes the place of to`},
		{"1]}", "1], points: 3}", `:6: axis "z" has coordinates, which take the place`},
		{"1]}", "1], period: 1}", `:6: axis "z" reaches 1, a whole period past its start`},
		{"1]}", "1]}, t: {points: 2}", `:6: a field has up to 3 axes`},
		{"points: 4", "points: 1500000", `:5: with the 7 terms of "k", terms × points is 94500000`},
		{priors, "a: {kind: constant}", `:1: the key "value" is missing`},
		{priors, "a: []", `:1: the list is empty`},
		{priors, "a: [{kind: matern, axes: {x: {points: 3}}, length-scale: 1}]",
			`:1: a field cannot be a part of the list "a"`},
		{priors, "a: [&p {kind: constant, value: 1, size: 5001}, *p]", `:1: the list "a" has more than 10000 values`},
		{priors, "{}", `:1: found no entries`},
	} {
		_, err := readPriors(t, strings.Replace(priors, c.from, c.to, 1))
		if err == nil || !strings.Contains(err.Error(), "priors.yaml"+c.want) {
			t.Errorf("got error %v, want %s", err, c.want)
		}
	}
}

func TestBadKindsAndCorrelationsAreNamedWithTheirLine(t *testing.T) {
	const above = "a: &u {kind: uniform, low: 0, high: 1}\nn: {kind: integer, low: 1, high: 4}\n" +
		"b: {kind: normal, mean: 0, std: 1, correlated: {a: 0.8}}\nc: "
	for text, want := range map[string]string{
		"{kind: log-normal, mean: 1, std: 1, correlated: {A: 0.5}}":          `"A" is no parameter above "c"`,
		"{kind: log-normal, mean: 1, std: 1, correlated: {c: 0.5}}":          `"c" is no parameter above "c"`,
		"{kind: log-normal, mean: 1, std: 1, correlated: {n: 0.5}}":          `"c" and "n" cannot be correlated`,
		"{kind: log-normal, mean: 1, std: 1, correlated: {a: 1}}":            "it must lie between -1 and 1",
		"{kind: log-normal, mean: 1, std: 1, correlated: {a: 0.8, b: -0.8}}": "the correlations contradict each other",
		"[*u, {kind: gumbel, mean: 1, std: 1, correlated: {\"c[1]\": 0.5}}]": `"c[1]" is no parameter above "c[1]"`,
		"{kind: log-normal, mean: -1, std: 1}":                               "has mean -1; it must be positive",
		"{kind: weibull, mean: 0, std: 1}":                                   "want a number above 0",
		"{kind: weibull, shape: 1e-4, scale: 1}":                             "too large to store",
		"{kind: gumbel, mean: 1, std: 1, scale: 2}":                          `unknown key "scale"`,
		"{kind: normal, mean: 2e9, std: 1e8, high: 3}":                       "next to no probability",
		"{kind: normal, mean: 0, std: 1, low: 1, high: -1}":                  "the empty range",
		"{kind: triangular, low: 0, mode: 2, high: 1}":                       "its mode 2 outside [0, 1]",
		"{kind: integer, low: 0.5, high: 3}":                                 "an integer needs whole numbers",
		"{kind: choice, values: [x, y], weights: [1]}":                       "has 2 values and 1 weights",
		"{kind: choice, values: [x, y], weights: [0, 0]}":                    "needs a positive weight",
		"{kind: choice, values: [x, X]}":                                     `has the choice "X" twice`,
	} {
		_, err := readPriors(t, above+text)
		if err == nil || !strings.Contains(err.Error(), "priors.yaml:4: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v, want %s", text, err, want)
		}
	}
}
