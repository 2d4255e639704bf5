package calibration

import (
	"context"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"

	"fnmflow/analysis/calibration/mcmc"
	"fnmflow/quantity"
)

// spreadOf sorts the values.
func spreadOf(values []float64) Spread {
	slices.Sort(values)
	mean, deviation := stat.MeanStdDev(values, nil)
	return Spread{mean, deviation, stat.Quantile(0.05, stat.LinInterp, values, nil), stat.Quantile(0.95, stat.LinInterp, values, nil)}
}

func columnOf(rows [][]float64, j int) []float64 {
	column := make([]float64, len(rows))
	for i, row := range rows {
		column[i] = row[j]
	}
	return column
}

// summarise fills the draws and all that describes them.
func (p *Posterior) summarise(ctx context.Context, chains []mcmc.Chain, evaluators []*evaluator) error {
	var w [][]float64
	for _, c := range chains {
		w, p.Divergences, p.Evaluations = append(w, c.W...), p.Divergences+c.Divergences, p.Evaluations+c.Evaluations
	}
	share := func(n int, job func(e *evaluator, i int)) {
		var workers sync.WaitGroup
		for first, e := range evaluators {
			workers.Go(func() {
				for i := first; i < n && ctx.Err() == nil; i += len(evaluators) {
					job(e, i)
				}
			})
		}
		workers.Wait()
	}
	p.X, p.Y = make([][]float64, len(w)), make([][]float64, len(w))
	fitted := make([][]float64, len(w))
	share(len(w), func(e *evaluator, i int) {
		e.predict(w[i])
		p.X[i], p.Y[i], fitted[i] = slices.Clone(e.x), slices.Clone(e.y), slices.Clone(e.fitted)
	})
	prior, err := p.drawPrior()
	if err != nil {
		return err
	}
	space, diagnoser := p.surrogate.Space, mcmc.NewDiagnoser(len(chains), len(chains[0].W))
	p.Marginals = make([]Marginal, space.Dim())
	share(space.Dim(), func(_ *evaluator, j int) {
		m, draws := &p.Marginals[j], columnOf(p.X, j)
		m.Name, m.Mixing = space.Names[j], diagnoser.Diagnose(draws)
		m.Column, m.Index = space.Place(j)
		m.Spread, m.Prior = spreadOf(draws), spreadOf(columnOf(prior, j))
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	for _, m := range p.BestInformed(Shown) {
		const shares = 32
		draws := slices.Sorted(slices.Values(columnOf(prior, slices.Index(space.Names, m.Name))))
		for i := range shares + 1 {
			m.PriorQuantiles = append(m.PriorQuantiles, stat.Quantile(float64(i)/shares, stat.LinInterp, draws, nil))
		}
	}
	for i := range p.Fits {
		p.Fits[i].Predicted = spreadOf(columnOf(fitted, i))
	}
	return nil
}

// drawPrior returns a Latin hypercube, whose marginals are nearly exact.
func (p *Posterior) drawPrior() ([][]float64, error) {
	space := p.surrogate.Space
	const fewest, most, values = 512, 1 << 15, 1 << 19
	draws, u := make([][]float64, min(max(values/space.Dim(), fewest), most)), make([]float64, space.Dim())
	design, err := quantity.NewDesign(quantity.LatinHypercube, len(draws), len(u), 1)
	if err != nil {
		return nil, err
	}
	for i := range draws {
		design(u, i)
		draws[i] = make([]float64, len(u))
		space.Quantile(draws[i], u)
	}
	return draws, nil
}
