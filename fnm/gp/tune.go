package gp

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"

	"fnmflow/internal/compute/dense"
	"fnmflow/internal/lists"
)

// Kernels are tuned on a few rows first, where a step is cheap, and then refined on more.
const fewRows, mostTuningRows = 320, 1536

// clearGain is a fall in cost that chance does not give.
const clearGain = 10

// A candidate is one way to model a group, and its cost: −log of its posterior density, apart from a constant.
type candidate struct {
	Group
	cost float64
}

func (c candidate) orBetter(other candidate) candidate {
	if other.cost < c.cost {
		return other
	}
	return c
}

// A tuner chooses how to model some columns y at the points x.
type tuner struct {
	*likelihood
	values dense.Matrix
	// usual holds the logarithms of the lengths and of the noise that the prior is centred on.
	usual []float64
	// shortest holds the logarithm of each coordinate's typical gap between values.
	shortest []float64
}

// newTuner returns the tuner on at most the first rows of x and y.
func newTuner(x, y dense.Matrix, rows int, usual []float64) tuner {
	rows = min(rows, x.Rows)
	return tuner{newLikelihood(x.RowRange(0, rows)), y.RowRange(0, rows), usual, logGaps(x)}
}

// logGaps returns the logarithm of the median gap between the distinct values in each column.
func logGaps(x dense.Matrix) []float64 {
	logarithms := make([]float64, x.Columns)
	for k := range logarithms {
		levels := slices.Compact(slices.Sorted(slices.Values(x.ColumnRange(k, k+1).Flat())))
		logarithms[k] = math.Inf(-1)
		if n := len(levels) - 1; n > 0 {
			logarithms[k] = math.Log(lists.Median(floats.SubTo(make([]float64, n), levels[1:], levels[:n])))
		}
	}
	return logarithms
}

// tune returns the best of the forms of a group, with the best family, lengths and noise.
func tune(ctx context.Context, forms []Group, x, y dense.Matrix, usual []float64) Group {
	first, last := newTuner(x, y, fewRows, usual), newTuner(x, y, mostTuningRows, usual)
	none := candidate{forms[0].with(SquaredExponential, usual), math.Inf(1)}
	best := none
	for _, family := range radialFamilies {
		start := none
		for _, form := range forms {
			start = start.orBetter(first.improve(ctx, form.with(family, usual), 60))
		}
		own := last.improve(ctx, start.Group, 30)
		best = best.orBetter(own)
		if own.cost == math.Inf(1) || last.explains(best, 1e-3) {
			continue
		}
		// From long lengths, the search may settle on calling an oscillation noise.
		if short := last.shortened(ctx, own.Group); short.cost < own.cost-clearGain {
			best = best.orBetter(last.improve(ctx, short.Group, 60))
		}
	}
	// Once a kernel is this exact, the costs of others differ by rounding.
	if isSmall(x) && !last.explains(best, 1e-4) {
		best = last.enriched(ctx, best, forms)
	}
	return last.lengthened(ctx, best).Group
}

// isSmall reports whether the points are few enough for richer kernels to pay. The ANOVA kernel takes an exponential
// for each coordinate of each pair.
func isSmall(x dense.Matrix) bool {
	const mostCoordinates, mostWork = 32, 1 << 19
	return x.Columns > 0 && x.Columns <= mostCoordinates && x.Rows*x.Rows*x.Columns <= mostWork
}

// enriched returns the best of a radial kernel and the ANOVA kernel, with bends if they gain more than so many further
// numbers do by chance.
func (t tuner) enriched(ctx context.Context, best candidate, forms []Group) candidate {
	const bendPrice = 0.7 // of each
	d := t.x.Columns
	if d > 1 {
		halves := best.with(ANOVA, append(best.logarithms(), make([]float64, d)...))
		best = best.orBetter(t.improve(ctx, halves, 60))
		for _, form := range forms {
			best = best.orBetter(t.improve(ctx, t.start(form, ANOVA), 60))
		}
	}
	straight := best.Group
	straight.Bends = make([]float64, d)
	bent := t.improve(ctx, straight, 60)
	if bent.cost < best.cost-bendPrice*float64(d) {
		return bent
	}
	return best
}

// lengthened stretches each length that is near its coordinate's gap, for as long as that lowers the cost. The rows of
// a sweep leave the cost so flat there, beside its rounding, that a search by gradients stops short.
func (t tuner) lengthened(ctx context.Context, best candidate) candidate {
	const near, step = 4, 1.2
	for k, shortest := range t.shortest {
		for gains := best.Lengths[k] < near*math.Exp(shortest); gains; {
			longer := best.Group
			longer.Lengths = slices.Clone(best.Lengths)
			longer.Lengths[k] *= step
			rated := t.rate(ctx, longer)
			gains, best = rated.cost < best.cost, best.orBetter(rated)
		}
	}
	return best
}

// retune returns the best kernel of g's form and family, found from g's own and from the usual one.
func (t tuner) retune(ctx context.Context, g Group) candidate {
	return t.improve(ctx, g, 30).orBetter(t.improve(ctx, t.start(g, g.Family), 60))
}

// explains reports whether the candidate predicts a typical row from the others to a part of the spread.
func (t tuner) explains(c candidate, part float64) bool {
	y, _, cost := c.targets(t.values) // the cost becomes that of pure noise
	n := float64(y.Rows)
	for column := range y.Columns {
		cost += n / 2 * math.Log(stat.PopVariance(y.ColumnRange(column, column+1).Flat(), nil)) / float64(y.Columns)
	}
	return !(c.cost > cost+n*math.Log(part))
}

// shortened returns the best of some kernels with less noise than g's, and far shorter lengths: along all coordinates,
// or along one of the first few.
func (t tuner) shortened(ctx context.Context, g Group) candidate {
	const mostAlone, octaves = 10, 8
	d := len(g.Lengths)
	spans := [][2]int{{0, d}}
	for k := 0; d > 1 && k < min(d, mostAlone); k++ {
		spans = append(spans, [2]int{k, k + 1})
	}
	best := candidate{g, math.Inf(1)}
	for _, span := range spans {
		for octave := 2.0; octave <= octaves; octave += 2 {
			logarithms := g.logarithms()
			logarithms[d] = math.Log(min(g.Noise, 1) / 30)
			for k := span[0]; k < span[1]; k++ {
				logarithms[k] = t.usual[k] - octave*math.Ln2
			}
			best = best.orBetter(t.rate(ctx, g.with(g.Family, logarithms)))
		}
	}
	return best
}

// rate returns g with its cost.
func (t tuner) rate(ctx context.Context, g Group) candidate {
	var jacobian float64
	t.y, _, jacobian = g.targets(t.values)
	logarithms := g.logarithms()
	prior := t.prior(g.Family, make([]float64, len(logarithms)), logarithms)
	return candidate{g, t.cost(ctx, g.Kernel) + jacobian + prior}
}

// with returns g with the kernel that has the given logarithms, which include bends if g has any.
func (g Group) with(family string, logarithms []float64) Group {
	values := slices.Clone(logarithms)
	for i := range values {
		values[i] = math.Exp(values[i])
	}
	bends := values[len(values)-len(g.Bends):]
	values = values[:len(values)-len(bends)]
	d := len(values) - 1
	if family == ANOVA {
		d /= 2
	}
	g.Kernel = Kernel{Family: family, Lengths: values[:d], Noise: values[d]}
	for _, odds := range values[d+1:] {
		g.Shares = append(g.Shares, 1/(1+1/odds))
	}
	for _, ratio := range bends {
		g.Bends = append(g.Bends, 1-2/(1+ratio))
	}
	return g
}

// logarithms returns those of the lengths, of the noise, of the odds of any shares, and of the ratio between the
// slopes at the two ends of any bends.
func (k Kernel) logarithms() []float64 {
	const tiny = 0x1p-53
	values := append(slices.Clone(k.Lengths), k.Noise)
	for _, w := range k.Shares {
		values = append(values, w/max(1-w, tiny))
	}
	for _, b := range k.Bends {
		values = append(values, max(1+b, tiny)/max(1-b, tiny))
	}
	for i := range values {
		values[i] = math.Log(values[i])
	}
	return values
}

// improve returns the best kernel that some steps of L-BFGS find from that of start.
func (t tuner) improve(ctx context.Context, start Group, steps int) candidate {
	var jacobian float64
	t.y, _, jacobian = start.targets(t.values)
	best, latest := candidate{start, math.Inf(1)}, candidate{}
	var at []float64
	cost := func(logarithms []float64) float64 {
		if !floats.Equal(logarithms, at) {
			at, latest.Group = slices.Clone(logarithms), start.with(start.Family, logarithms)
			latest.cost = t.cost(ctx, latest.Kernel) + jacobian + t.prior(start.Family, make([]float64, len(at)), at)
			best = best.orBetter(latest)
		}
		return latest.cost
	}
	gradient := func(slope, logarithms []float64) {
		clear(slope)
		if cost(logarithms) < math.Inf(1) {
			t.gradient(slope)
			t.prior(start.Family, slope, logarithms)
		}
	}
	status := func() (optimize.Status, error) { return optimize.NotTerminated, ctx.Err() }
	settings := optimize.Settings{
		MajorIterations: steps, FuncEvaluations: 3 * steps / 2,
		Converger: &optimize.FunctionConverge{Absolute: 0.3, Iterations: 4},
	}
	problem := optimize.Problem{Func: cost, Grad: gradient, Status: status}
	// Near the optimum, rounding can fail a line search. The best kernel so far stands however the search ends.
	_, _ = optimize.Minimize(problem, start.logarithms(), &settings, &optimize.LBFGS{})
	return best
}
