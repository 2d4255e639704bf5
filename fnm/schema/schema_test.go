package schema

import (
	"slices"
	"strings"
	"testing"

	"fnmflow/quantity"
)

// plate returns the schema of a model from the coefficients of a random field to a field.
func plate() Schema {
	return Schema{
		Source:  "plate",
		Inputs:  []quantity.Quantity{{Name: "k_z", Components: []int{2}}},
		Outputs: []quantity.Quantity{{Name: "u", Axes: []quantity.Axis{quantity.UniformAxis("x", 9, 0, 2)}}},
		Observables: []quantity.Observable{{
			Kind: quantity.Point, Column: "sensor", Fields: []string{"u"}, At: []float64{1},
		}},
		Priors: []quantity.Prior{
			{Kind: quantity.MaternKL, Column: "k_z", Field: "k", Dim: 2, Low: -1, High: 1, LengthScale: 0.5},
			{Kind: quantity.Constant, Column: "load", Dim: 1, Mean: 1},
		},
		Physics: quantity.Physics{Geometry: map[string][]float64{"cells": {8}, "upper": {0, 1, 0}}},
	}
}

func scattered(x ...float64) quantity.Axis {
	return quantity.ScatteredAxis("point", map[string][]float64{"x": x}, make([]float64, len(x)))
}

func TestWhatFits(t *testing.T) {
	for name, change := range map[string]func(*Schema){
		"a finer grid":     func(s *Schema) { s.Outputs[0].Axes[0] = quantity.UniformAxis("x", 99, 0, 2) },
		"Gauss points":     func(s *Schema) { s.Outputs[0].Axes[0] = quantity.GaussAxis("x", 5, 0, 2) },
		"scattered points": func(s *Schema) { s.Outputs[0].Axes[0] = scattered(1.9, 0.1, 1) },
		"a narrower prior": func(s *Schema) { s.Priors[0].Low = 0 },
		"more cells":       func(s *Schema) { s.Physics.Geometry["cells"][0] = 16 },
		"a named solver":   func(s *Schema) { s.Physics.Solvers = []string{"a"} },
		"another observable": func(s *Schema) {
			s.Observables[0].Column, s.Observables[0].Kind = "heat", quantity.Integral
		},
		"a file that is mute": func(s *Schema) { *s = Schema{} },
	} {
		other := plate()
		change(&other)
		if err := plate().Check(other); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestWhatDoesNotFitIsNamed(t *testing.T) {
	for want, change := range map[string]func(*Schema){
		"runs from 0 to 1, but it runs from 0 to 2 in plate": func(s *Schema) {
			s.Outputs[0].Axes[0] = quantity.UniformAxis("x", 9, 0, 1)
		},
		"has period 2":                func(s *Schema) { s.Outputs[0].Axes[0] = quantity.PeriodicAxis("x", 9, 2) },
		`axis "x" of "u" runs from 5`: func(s *Schema) { s.Outputs[0].Axes[0] = quantity.GaussAxis("x", 9, 5, 7) },
		`span "x" [0, 2000]`:          func(s *Schema) { s.Outputs[0].Axes[0] = scattered(0, 2000) },
		"add up to 9, but to 2": func(s *Schema) {
			s.Outputs[0].Axes[0].Quadrature = slices.Repeat([]float64{1}, 9)
		},
		"there is k_z [3]":            func(s *Schema) { s.Inputs[0].Components[0] = 3 },
		`the point of "u" at [0.5]`:   func(s *Schema) { s.Observables[0].At[0] = 0.5 },
		`the maximum of "u"`:          func(s *Schema) { s.Observables[0].Kind = quantity.Maximum },
		`train with "k" as the input`: func(s *Schema) { s.Priors[0].LengthScale = 2 },
		`"load" is constant at 2`:     func(s *Schema) { s.Priors[1].Mean = 2 },
		"the base shape differs":      func(s *Schema) { s.Physics.Geometry["upper"][1] = 2 },
	} {
		other := plate()
		change(&other)
		if err := plate().Check(other); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}

func TestMixedSolversKeepOnlyTheLawsThatBothHave(t *testing.T) {
	symmetric, cambered := plate(), plate()
	symmetric.Physics = quantity.Physics{Problem: "airfoil", Symmetries: []quantity.Symmetry{{Name: "mirror"}}}
	cambered.Physics = quantity.Physics{Problem: "airfoil"}
	if symmetric.Merge(cambered).Merge(symmetric).Physics.Symmetries != nil ||
		plate().Merge(symmetric).Physics.Symmetries == nil {
		t.Error("a symmetry must be kept beside a file that states no problem, and only there")
	}
}

func TestUnitsOfALaterFileBindTheNext(t *testing.T) {
	in := func(labels string, units ...string) Schema {
		q := quantity.Quantity{Name: "p", Components: []int{2}, Labels: strings.Fields(labels), Units: units}
		return Schema{Inputs: []quantity.Quantity{q}}
	}
	merged := in("load span").Merge(in("span load", "mm", "N"))
	if merged.Check(in("load span", "N", "mm")) != nil || merged.Check(in("load span", "N", "m")) == nil {
		t.Errorf("the units are %q", merged.Inputs[0].Units)
	}
}
