package calibration

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"fnmflow/analysis"
	"fnmflow/analysis/calibration/mcmc"
	"fnmflow/fnm"
)

const (
	// The usual limit of 1.01 is passed by chance by one of a thousand well mixed parameters. The effective sample size
	// sees a disagreement between chains too, and that is the stricter test for long ones.
	highestRHat, fewestEffective = 1.05, 400
	mostDivergent                = 0.01
	// A check is a warning, or an error, if chance gives so large a statistic less often than this: 3.3σ and 6.1σ.
	doubtful, incredible = 1e-3, 1e-9
)

// A check is a statistic that follows a χ² distribution if model, prior and noise are right.
type check struct {
	statistic float64
	freedom   int
	complaint string
}

func (c check) chance() float64 {
	if !(c.statistic < 1e100) {
		return 0
	}
	return distuv.ChiSquared{K: float64(c.freedom)}.Survival(c.statistic)
}

func (p *Posterior) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

// apply returns the complaint of a check that is incredible, and warns of one that is doubtful.
func (p *Posterior) apply(c check) error {
	switch chance := c.chance(); {
	case chance < incredible:
		return errors.New(c.complaint)
	case chance < doubtful:
		p.warn("%s", c.complaint)
	}
	return nil
}

// fitCheck tests rᵀS⁻¹r at a typical draw, with how unlikely the size of the model's error is. It names the reading
// that is farthest off there.
func (e *evaluator) fitCheck(w []float64) check {
	e.misfit(nil, w)
	statistic := e.squares
	if e.growth > 0 {
		statistic += square(max(w[len(w)-1], 0))
	}
	var worst Fit
	off := func(f Fit) float64 { return math.Abs(f.Predicted.Mean-f.Measured) / f.Uncertainty() }
	for _, f := range e.fitsAt(w) {
		if worst.Name == "" || off(f) > off(worst) {
			worst = f
		}
	}
	return check{statistic, len(e.measured), fmt.Sprintf(
		"the model does not explain the measurements (χ² = %.3g for %d observables): "+
			"%s is measured as %.6g and fitted as %.6g, %.3g times its noise and the model's error apart; "+
			"check the units, the noise and the prior",
		statistic, len(e.measured), worst.Name, worst.Measured, worst.Predicted.Mean, off(worst))}
}

// refuseHopeless spares the sampling if even the best of the starts is a hundred times as far off as it should be.
func (e *evaluator) refuseHopeless(best mcmc.State) error {
	if c := e.fitCheck(best.W); e.space.Smooth && c.statistic > 1e4*float64(c.freedom) {
		return errors.New(c.complaint)
	}
	return nil
}

// checkNoises refuses an estimate that dwarfs all that the parameters can do, as it then stands for a misfit.
func (p *Posterior) checkNoises(e *evaluator) error {
	const mostNoise, vague = 3, 10
	for i, n := range p.Noises {
		spread := e.noises[i].perReading(e.noises[i].spread)
		switch {
		case !n.Estimated:
		case n.Low > mostNoise*spread:
			return fmt.Errorf("the model does not explain the readings of %s: they would need a noise of %s, and it "+
				"varies by only %s over the prior; check the units, or give the noise if it is so large",
				n.Name, analysis.Size(n.Mean, n.Unit), analysis.Size(spread, n.Unit))
		case n.High > vague*n.Low:
			p.warn("the %d readings of %s say little of their noise, so the intervals rest on its prior; "+
				"give it in a column \"noise\", or measure more", n.Readings, n.Name)
		}
	}
	return nil
}

// priorCheck tests |E w|², which for a linear model is at most χ² with a degree for each observable. It catches
// measurements that are explained only by parameters far outside the prior.
func (p *Posterior) priorCheck(c mcmc.Chain, components int) check {
	shifts, squares := make([]float64, len(p.Marginals)), 0.0
	for j := range shifts {
		draws := mat.Col(nil, j, c.W)
		// The product of the halves' means has no bias from their Monte Carlo error, which adds up over parameters.
		shifts[j] = stat.Mean(draws[:len(draws)/2], nil) * stat.Mean(draws[len(draws)/2:], nil)
		squares += shifts[j]
	}
	j := floats.MaxIdx(shifts)
	return check{max(squares, 0), min(components, len(shifts)), fmt.Sprintf(
		"the measurements push the parameters %.3g standard deviations into the tail of the prior, %s most, to %.6g; "+
			"check the units and the prior",
		math.Sqrt(squares), p.Marginals[j].Name, p.Marginals[j].Mean)}
}

// verify runs the checks. A misfit comes first, judged by the best chain, since it may well keep chains from mixing.
func (p *Posterior) verify(chains []mcmc.Chain, e *evaluator, s mcmc.Settings) error {
	median := func(c mcmc.Chain) float64 { return slices.Sorted(slices.Values(c.Misfit))[len(c.Misfit)/2] }
	best := slices.MinFunc(chains, func(a, b mcmc.Chain) int { return cmp.Compare(median(a), median(b)) })
	typical := best.W.RawRowView(slices.Index(best.Misfit, median(best)))
	fit := e.fitCheck(typical)
	prior := p.priorCheck(best, len(e.measured))
	if err := cmp.Or(p.checkNoises(e), p.apply(fit), p.apply(prior), p.verifyMixing(chains, s)); err != nil {
		return err
	}
	if share := float64(p.Divergences) / float64(p.Len()); share > mostDivergent {
		return fmt.Errorf("%d of %d draws diverged, so the chains may miss a narrow part of the posterior; "+
			"try --acceptance %.4g",
			p.Divergences, p.Len(), 1-(1-s.Acceptance)/5)
	}
	p.checkRanges(e)
	return nil
}

func (p *Posterior) verifyMixing(chains []mcmc.Chain, s mcmc.Settings) error {
	// The misfit shows chains in unlike modes that no single one of many parameters tells apart.
	misfits := make([]float64, 0, p.Len())
	for _, c := range chains {
		misfits = append(misfits, c.Misfit...)
	}
	all := slices.Clone(p.Marginals)
	space := p.surrogate.Space
	if slices.Min(misfits) < slices.Max(misfits) && len(space.Discrete) < space.Dim() { // or it has few values
		all = append(all, Marginal{Name: "the misfit", Mixing: mcmc.NewDiagnoser(s.Chains, s.Draws).Diagnose(misfits)})
	}
	size := func(m Marginal) float64 { return min(m.Bulk, m.Tail) }
	apart := slices.MaxFunc(all, func(a, b Marginal) int { return cmp.Compare(a.RHat, b.RHat) })
	slowest := slices.MinFunc(all, func(a, b Marginal) int { return cmp.Compare(size(a), size(b)) })
	switch {
	case apart.RHat > highestRHat:
		return fmt.Errorf("the chains have not mixed: R-hat of %s is %.3f, over %g%s; raise --warmup and --draws, "+
			"and if the chains stay apart, the posterior has several modes: "+
			"choose one with --priors, or measure more%s",
			apart.Name, apart.RHat, highestRHat, p.chainMeans(apart.Name), p.ridge(apart.Name))
	case size(slowest) < fewestEffective:
		needed := float64(s.Draws) * math.Ceil(2*fewestEffective/max(size(slowest), 1))
		return fmt.Errorf("the chains have not mixed: the effective sample size of %s is %.0f, under %d; "+
			"try --draws %.0f%s", slowest.Name, size(slowest), fewestEffective, needed, p.ridge(slowest.Name))
	}
	return nil
}

// chainMeans tells where the chains lie in a parameter, so that a prior can choose among modes.
func (p *Posterior) chainMeans(name string) string {
	j := slices.Index(p.surrogate.Space.Names, name)
	if j < 0 {
		return ""
	}
	var means []float64
	for chain := range slices.Chunk(mat.Col(nil, j, p.X), p.Len()/p.Chains) {
		means = append(means, stat.Mean(chain, nil))
	}
	return fmt.Sprintf(", and their means run from %.4g to %.4g", slices.Min(means), slices.Max(means))
}

// ridge names a parameter that moves in step with another. Chains are slow on such a ridge if it is thin and curved.
func (p *Posterior) ridge(name string) string {
	const inStep = 0.95
	j := slices.Index(p.surrogate.Space.Names, name)
	for other := 0; j >= 0 && other < len(p.Marginals); other++ {
		if other != j && math.Abs(stat.Correlation(mat.Col(nil, j, p.X), mat.Col(nil, other, p.X), nil)) > inStep {
			return fmt.Sprintf(". The measurements seem to fix only a combination of %s and %s",
				name, p.Marginals[other].Name)
		}
	}
	return ""
}

// checkRanges warns if many draws lie where the model was not trained, and so the held-out runs do not tell its error.
func (p *Posterior) checkRanges(e *evaluator) {
	const tried, mostOutside = 200, 0.1
	outside, worst := 0.0, fnm.Excess{}
	for i := range tried {
		excess := e.model.Excess(p.X.RawRowView(i * p.Len() / tried))
		if excess.Fraction > 0 {
			outside += 1.0 / tried
		}
		if excess.Fraction > worst.Fraction {
			worst = excess
		}
	}
	if outside > mostOutside {
		p.warn("%.0f%% of the draws lie far from the training data, where the model's error is unknown: %v",
			100*outside, worst)
	}
}
