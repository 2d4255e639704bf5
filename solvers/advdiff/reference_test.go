package advdiff

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"fnmflow/quantity"
)

// A reference is a FEniCS solution with quadratic elements on 256 × 256 squares, at 33 × 33 points.
type reference struct {
	Z        []float64   `json:"z"`
	Velocity []float64   `json:"velocity"`
	State    [][]float64 `json:"state_converged"`
	Moments  []float64   `json:"moments_converged"`
}

func readReference(tb testing.TB, name string) reference {
	tb.Helper()
	text, err := os.ReadFile("testdata/" + name + ".json")
	if err != nil {
		tb.Fatal(err)
	}
	var r reference
	if err := json.Unmarshal(text, &r); err != nil {
		tb.Fatal(err)
	}
	return r
}

func relativeError(got, want []float64) float64 {
	return floats.Distance(got, want, 2) / floats.Norm(want, 2)
}

func mustSolver(tb testing.TB, input quantity.Axis, grid int) *Solver {
	tb.Helper()
	solver, err := NewSolver(input, grid)
	if err != nil {
		tb.Fatal(err)
	}
	return solver
}

// solve returns the state for a velocity on evenly spaced points.
func solve(tb testing.TB, velocity []float64, grid int) []float64 {
	tb.Helper()
	state := make([]float64, grid*grid)
	if err := mustSolver(tb, x1Axis(len(velocity)), grid).Solve(state, velocity); err != nil {
		tb.Fatal(err)
	}
	return state
}

func expand(z []float64, at quantity.Axis) []float64 {
	velocity := make([]float64, at.Len())
	Prior(len(z)).Expansion(at).Apply(velocity, z)
	return velocity
}

func TestReferenceCases(t *testing.T) {
	observer, err := Observable().Prepare([]quantity.Quantity{State(33)})
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"constant", "kl2", "kl20", "kl1000"} {
		want := readReference(t, name)
		// The references expand z in the eigenvectors of the kernel's matrix on 4097 points, not its eigenfunctions.
		if e := relativeError(expand(want.Z, x1Axis(1025)), want.Velocity); !(e <= 1e-4) {
			t.Errorf("%s: the expanded velocity is off by %.2g", name, e)
		}
		for _, from := range []struct {
			column    string
			velocity  []float64
			tolerance float64
		}{{"velocity", want.Velocity, 1e-4}, {"z", expand(want.Z, PriorAxis(len(want.Z))), 2e-4}} {
			state, moments := solve(t, from.velocity, 33), make([]float64, 4)
			if err := observer.Apply(moments, state); err != nil {
				t.Fatal(err)
			}
			stateError := relativeError(state, slices.Concat(want.State...))
			momentsError := relativeError(moments, want.Moments)
			t.Logf("%-8s from %-8s state %.1e, moments %.1e", name, from.column, stateError, momentsError)
			if !(stateError < from.tolerance && momentsError < from.tolerance) {
				t.Errorf("%s from %s: want errors under %g", name, from.column, from.tolerance)
			}
		}
	}
}

func BenchmarkSolveFromParameters(b *testing.B) {
	for _, dim := range []int{2, 20, 1000} {
		b.Run(fmt.Sprint("d=", dim), func(b *testing.B) {
			prior, axis := Prior(dim), PriorAxis(dim)
			expansion, solver := prior.Expansion(axis), mustSolver(b, axis, 33)
			z, velocity, state := make([]float64, dim), make([]float64, axis.Len()), make([]float64, 33*33)
			for i := uint64(0); b.Loop(); i++ {
				prior.Draw(z, 1, i)
				expansion.Apply(velocity, z)
				if err := solver.Solve(state, velocity); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkSolveFromVelocity(b *testing.B) {
	velocity := readReference(b, "kl1000").Velocity
	for _, grid := range []int{33, 129} {
		b.Run(fmt.Sprint("grid=", grid), func(b *testing.B) {
			solver, state := mustSolver(b, x1Axis(len(velocity)), grid), make([]float64, grid*grid)
			for b.Loop() {
				if err := solver.Solve(state, velocity); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
