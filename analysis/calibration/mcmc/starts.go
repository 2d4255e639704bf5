package mcmc

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"fnmflow/internal/jobs"
)

const (
	searchesPerChain, fewestSearches = 8, 64
	// A mode is negligible if it has under e⁻¹⁰ times the mass of another.
	negligible = 10
	// Without gradients a mode's volume is unknown, and may be e¹⁰ times another's.
	unknownVolume = 10
)

// An optimum is where a descent from a draw of the prior ended, and the log of the posterior's mass about there.
type optimum struct {
	State
	logMass float64
}

// Starts returns a state for each chain, the one of least misfit first. It descends from many draws of the prior.
// Of the optima that have some mass, the ones farthest apart are chosen, so that each mode that matters is likely to
// get a chain, and a local one that does not matter traps none.
func (t Target) Starts(ctx context.Context, s Settings) ([]State, error) {
	optima := make([]optimum, max(searchesPerChain*s.Chains, fewestSearches))
	err := jobs.Share(ctx, t.Misfits, len(optima), func(misfit Misfit, i int) error {
		optima[i] = t.explore(ctx, misfit, stream(s.Seed, searchStream, i))
		return nil
	})
	if err != nil {
		return nil, err
	}
	heaviest := slices.MaxFunc(optima, func(a, b optimum) int { return cmp.Compare(a.logMass, b.logMass) })
	least := heaviest.logMass - negligible
	if math.IsInf(least, -1) {
		return nil, errNoPrediction
	}
	if !t.Smooth { // the log densities of two draws from one mode differ by about √Dim
		least -= unknownVolume + 3*math.Sqrt(float64(t.Dim))
	}
	var kept []State
	for _, s := range optima {
		if s.logMass >= least {
			kept = append(kept, s.State)
		}
	}
	slices.SortStableFunc(kept, func(a, b State) int { return cmp.Compare(a.Misfit, b.Misfit) })
	return farthestApart(kept, s.Chains), nil
}

// explore descends from one draw. Without gradients, the density where a short random walk ends stands for the mass.
func (t Target) explore(ctx context.Context, misfit Misfit, random *rand.Rand) optimum {
	const tries, transitions = 16, 20
	at := newState(t.Dim)
	at.Misfit = math.Inf(1)
	for try := 0; try < tries && math.IsInf(at.Misfit, 1); try++ {
		fillNormal(at.W, random)
		at.Misfit = misfit(nil, at.W)
	}
	switch {
	case math.IsInf(at.Misfit, 1):
	case t.Smooth:
		descend(&at, misfit)
		return optimum{at, logMass(&at, misfit, t.Informed, random)}
	default:
		k := newMetropolis(misfit, at, random)
		tune(ctx, k, transitions, k.learn(nil, 0), metropolisAcceptance, at.set)
	}
	return optimum{at, -at.potential()}
}

// descend minimises Φ(w) + |w − w₀|²/2 from w₀, which leaves the draw as it is along directions that the data ignore.
func descend(best *State, misfit Misfit) {
	origin := slices.Clone(best.W)
	at := best.clone()
	least := math.Inf(1)
	objective := func(w []float64) float64 {
		copy(at.W, w)
		at.Misfit = misfit(at.gradient, w)
		distance := floats.Distance(w, origin, 2)
		value := at.Misfit + distance*distance/2
		if value < least {
			least = value
			best.set(&at)
		}
		return value
	}
	problem := optimize.Problem{Func: objective, Grad: func(gradient, w []float64) {
		if !slices.Equal(w, at.W) {
			objective(w)
		}
		floats.Add(floats.SubTo(gradient, w, origin), at.gradient)
	}}
	settings := &optimize.Settings{
		FuncEvaluations:   300,
		GradientThreshold: 0.1,
		Converger:         &optimize.FunctionConverge{Absolute: 0.01, Iterations: 10},
	}
	// However the search ends, best holds the best point met.
	_, _ = optimize.Minimize(problem, origin, settings, &optimize.LBFGS{Linesearcher: &optimize.Backtracking{}})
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
