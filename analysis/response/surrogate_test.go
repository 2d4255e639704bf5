package response

import (
	"slices"
	"strings"
	"testing"

	"fnmflow/fnm"
	"fnmflow/quantity"
)

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want %q", err, text)
	}
}

func TestWhatCannotBeOpenedIsNamed(t *testing.T) {
	unobserved, stripped, undeclared := advdiffProblem(), airfoilProblem(), advdiffProblem()
	unobserved.observables, stripped.physics.Geometry, undeclared.undeclared = nil, nil, true
	model := func(p problem, input, output string) string {
		return trained(t, p.write(t, 10, 1), fnm.MLP, input, output)
	}
	imported, ofField := model(importedProblem(), "p", "y"), model(advdiffProblem(), "velocity", "state")
	for want, c := range map[string]struct {
		models []string
		priors string
	}{
		`the input "p" has no prior`:          {[]string{imported}, ""},
		`no prior makes the field "velocity"`: {[]string{model(undeclared, "velocity", "state")}, ""},
		`has no parameter or input "q"; it has "p"`: {
			[]string{imported}, "q: {kind: normal, mean: 0, std: 1}",
		},
		`"p" has 2 values here, and 3 in the model`: {
			[]string{imported}, "p: {kind: normal, mean: 0, std: 1, size: 2}",
		},
		"every parameter is constant": {
			[]string{imported}, "p: {kind: constant, value: 1, size: 3}",
		},
		`the axes of "velocity" in the priors file`: {
			[]string{ofField}, "velocity: {kind: matern, axes: {x1: {points: 5, to: 2}}, length-scale: 1}",
		},
		"were trained on different priors": {[]string{ofField, imported}, ""},
		"predicts only fields":             {[]string{model(unobserved, "z", "state")}, ""},
		"forces needs surface, and its data does not record": {
			[]string{model(stripped, "controls", "surface_pressure")}, "",
		},
	} {
		source := Source{Models: c.models}
		if c.priors != "" {
			source.Priors = priorsFile(t, c.priors)
		}
		s, err := Open(source)
		if err == nil {
			_, err = s.NewMap(1)
		}
		wantError(t, err, want)
	}
}

func TestHeldOutRowsMustBeNew(t *testing.T) {
	p := advdiffProblem()
	train, test := p.write(t, 10, 1), p.write(t, 5, 2)
	source := Source{Models: []string{trained(t, train, fnm.MLP, "velocity", "moments")}}
	s := must(Open(source))
	_, err := s.HeldOut(t.Context(), train, 1)
	wantError(t, err, "id 0: "+source.Models[0]+" was trained on this row")
	_, err = s.HeldOut(t.Context(), p.write(t, 1, 2), 1)
	wantError(t, err, "takes at least 2")
	if other := must(s.HeldOut(t.Context(), test, 1)).OtherPrior; other != "" {
		t.Errorf("%s is said to have another prior", other)
	}
	source.Priors = priorsFile(t, "z: {kind: uniform, low: 0, high: 1, size: 3}")
	narrower := must(Open(source))
	if other := must(narrower.HeldOut(t.Context(), test, 1)).OtherPrior; other != "z" {
		t.Errorf("the column of another prior is %q", other)
	}
	if priors := narrower.header(nil).Priors; !slices.Equal(priors, []quantity.Prior{p.prior}) {
		t.Errorf("a parameter file declares %v, which the solver would refuse", priors)
	}
}

func TestFind(t *testing.T) {
	model := trained(t, importedProblem().write(t, 10, 1), fnm.MLP, "p", "y")
	s := must(Open(Source{Models: []string{model}, TrainingRanges: true}))
	for name, want := range map[string]int{"Flow": 0, "LOAD": 1, "y[1]": 1} {
		if at, err := s.Find(" " + name + " "); at != want || err != nil {
			t.Errorf("found %q at %d, %v", name, at, err)
		}
	}
	_, err := s.Find("y")
	wantError(t, err, `no observable "y"; it gives "Flow", "load"`)
}

func TestANameNeedsItsUnitOnlyBesideAnotherUnit(t *testing.T) {
	s := &Surrogate{Names: []string{"T [C]", "k (N/m)", "T [K]"}}
	if at, err := s.Find("k"); at != 1 || err != nil {
		t.Errorf("found k at %d, %v", at, err)
	}
	_, err := s.Find("T")
	wantError(t, err, `no observable "T"`)
}
