package mcmc

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
)

const (
	scoutsPerChain, fewestScouts = 8, 64
	// A scout whose misfit exceeds the best by this much has found a mode of about e⁻¹⁰ times the density.
	negligible = 10
)

// Starts returns a state for each chain, the one of least misfit first. Many scouts descend from draws of the prior.
// Of those that come to fit the data, the ones farthest apart are chosen, so that each mode that matters is likely to
// get a chain, and a local one that does not matter traps none.
func (t Target) Starts(ctx context.Context, s Settings) ([]State, error) {
	scouts := make([]State, max(scoutsPerChain*s.Chains, fewestScouts))
	err := t.each(ctx, len(scouts), func(i int, misfit Misfit) {
		const tries = 16
		scout, random := newState(t.Dim), stream(s.Seed, scoutStream, i)
		scout.Misfit = math.Inf(1)
		for try := 0; try < tries && math.IsInf(scout.Misfit, 1); try++ {
			fillNormal(scout.W, random)
			scout.Misfit = misfit(nil, scout.W)
		}
		switch {
		case math.IsInf(scout.Misfit, 1):
		case t.Smooth:
			descend(&scout, misfit)
		default:
			const transitions = 20
			k := newMetropolis(misfit, scout, random)
			tune(ctx, k, transitions, k.learn(nil, 0), metropolisAcceptance, func(next *State) { scout.set(next) })
		}
		scouts[i] = scout
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(scouts, func(a, b State) int { return cmp.Compare(a.Misfit, b.Misfit) })
	best := scouts[0].Misfit
	if math.IsInf(best, 1) {
		return nil, errors.New("the model gave no finite prediction at any draw of the prior")
	}
	return farthestApart(slices.DeleteFunc(scouts, func(s State) bool { return s.Misfit > best+negligible }), s.Chains), nil
}

// descend minimises Φ(w) + |w − w₀|²/2 from w₀, which leaves the draw as it is along directions that the data ignore.
func descend(scout *State, misfit Misfit) {
	origin, at, least := slices.Clone(scout.W), scout.clone(), math.Inf(1)
	objective := func(w []float64) float64 {
		copy(at.W, w)
		at.Misfit = misfit(at.gradient, w)
		distance := floats.Distance(w, origin, 2)
		value := at.Misfit + distance*distance/2
		if value < least {
			least = value
			scout.set(&at)
		}
		return value
	}
	problem := optimize.Problem{Func: objective, Grad: func(gradient, w []float64) {
		if !slices.Equal(w, at.W) {
			objective(w)
		}
		floats.Add(floats.SubTo(gradient, w, origin), at.gradient)
	}}
	// However the search ends, the scout holds the best point met.
	_, _ = optimize.Minimize(problem, origin,
		&optimize.Settings{FuncEvaluations: 300, GradientThreshold: 0.1, Converger: &optimize.FunctionConverge{Absolute: 0.01, Iterations: 10}},
		&optimize.LBFGS{Linesearcher: &optimize.Backtracking{}})
}

// farthestApart picks the first state, and then again and again the one farthest from all those picked.
func farthestApart(states []State, n int) []State {
	picked, gaps := []State{states[0]}, slices.Repeat([]float64{math.Inf(1)}, len(states))
	for len(picked) < n {
		for i, s := range states {
			gaps[i] = min(gaps[i], floats.Distance(s.W, picked[len(picked)-1].W, 2))
		}
		picked = append(picked, states[floats.MaxIdx(gaps)])
	}
	return picked
}
