package planner

import (
	"strings"
	"testing"
)

const twoParts = `parts:
  first:
    problem: integral
    groups: {layer: {layer: 0.02}}
    models: {poly: {kind: fixed-point, inputs: [forcing], outputs: [solution], sweep: {degree: [3, 7]}}}
    sizes: [10]
    seeds: [1]
    test-size: 5
  second:
    problem: advdiff
    groups: {flow: {}}
    models: {nets: {kind: leray-schauder, inputs: [z], outputs: [state]}}
    sizes: [20]
    seeds: [1]
    test-size: 5
`

func TestPartsAndSweepsShareOneReport(t *testing.T) {
	t.Chdir(t.TempDir())
	var commands strings.Builder
	for _, s := range mustLoad(t, twoParts).Steps {
		commands.WriteString(s.Command() + "\n")
	}
	for _, want := range []string{
		"--layer 0.02", "train-projection --kind polynomial --fixed-point", "--degree 7 --n 10",
		"train-projection --kind leray-schauder", "aggregate",
		"--expect layer/poly-3/10/1", "--expect flow/nets/20/1",
	} {
		if !strings.Contains(commands.String(), want) || strings.Count(commands.String(), "aggregate") != 1 {
			t.Errorf("want %q and one report in\n%s", want, &commands)
		}
	}
	for _, c := range [][3]string{
		{"flow: {}", "layer: {}", `two parts have a group "layer"`},
		{"flow: {}", "Layer: {}", `two parts have a group "Layer"`},
		{"[3, 7]", "[3], width: [8]", "one setting"},
		{"degree: [3, 7]", "learning-rate: [0.1]", "whole number"},
		{"degree: [3, 7]", "", "needs a setting"},
		{"{poly:", "{Poly-3: {kind: mean, inputs: [z], outputs: [solution]}, poly:",
			`two models are labelled "poly-3"`},
	} {
		_, err := load(t, strings.Replace(twoParts, c[0], c[1], 1))
		wantError(t, err, c[2])
	}
}
