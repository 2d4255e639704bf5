package calibration

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"fnmflow/analysis/calibration/mcmc"
	"fnmflow/internal/jobs"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// spreadOf sorts the values.
func spreadOf(values []float64) Spread {
	slices.Sort(values)
	mean, deviation := stat.MeanStdDev(values, nil)
	low := stat.Quantile(0.05, stat.LinInterp, values, nil)
	high := stat.Quantile(0.95, stat.LinInterp, values, nil)
	return Spread{mean, deviation, low, high}
}

// summarise fills the draws and all that describes them.
func (p *Posterior) summarise(ctx context.Context, chains []mcmc.Chain, evaluators []*evaluator) error {
	space, length := p.surrogate.Space, len(chains[0].Misfit)
	for _, c := range chains {
		p.Divergences += c.Divergences
		p.Evaluations += c.Evaluations
	}
	n := len(chains) * length
	draw := func(i int) []float64 { return chains[i/length].W.RawRowView(i % length) }
	vectors := vectorsOf(p.surrogate)
	p.X, p.Y = mat.NewDense(n, space.Dim(), nil), mat.NewDense(n, max(len(vectors), 1), nil)
	if err := jobs.Share(ctx, evaluators, n, func(e *evaluator, i int) error {
		e.predict(draw(i))
		p.X.SetRow(i, e.x)
		lists.Pick(p.Y.RawRowView(i)[:0], e.y, vectors)
		return nil
	}); err != nil {
		return err
	}
	prior, err := p.drawPrior()
	if err != nil {
		return err
	}
	diagnoser := mcmc.NewDiagnoser(len(chains), length)
	p.Marginals = make([]Marginal, space.Dim())
	if err := jobs.Share(ctx, evaluators, space.Dim(), func(_ *evaluator, j int) error {
		m, draws := &p.Marginals[j], mat.Col(nil, j, p.X)
		m.Name, m.Mixing = space.Names[j], diagnoser.Diagnose(draws)
		if own := space.PriorOf(j); own.IsDiscrete() {
			m.Levels, m.Mixing = levelsOf(own, draws, len(chains)), diagnoser.Diagnose(latentDraws(chains, j))
		}
		m.Column, m.Index = space.Place(j)
		m.Unit = space.Unit(j)
		m.Spread, m.Prior = spreadOf(draws), spreadOf(mat.Col(nil, j, prior))
		return nil
	}); err != nil {
		return err
	}
	for _, m := range p.BestInformed(Shown) {
		const shares = 32
		draws := slices.Sorted(slices.Values(mat.Col(nil, slices.Index(space.Names, m.Name), prior)))
		for i := range shares + 1 {
			m.PriorQuantiles = append(m.PriorQuantiles, stat.Quantile(float64(i)/shares, stat.LinInterp, draws, nil))
		}
	}
	const someDraws = 400
	var some [][]float64
	for i := range someDraws {
		some = append(some, draw(i*n/someDraws))
	}
	p.describeNoises(evaluators[0], n, draw)
	p.describeFits(evaluators[0], some)
	p.explainUninformed(evaluators[0], some, prior)
	return nil
}

// drawPrior returns a Latin hypercube, whose marginals are nearly exact.
func (p *Posterior) drawPrior() (*mat.Dense, error) {
	space := p.surrogate.Space
	const fewest, most, values = 512, 1 << 15, 1 << 19
	n := min(max(values/space.Dim(), fewest), most)
	draws, u := mat.NewDense(n, space.Dim(), nil), make([]float64, space.Dim())
	design, err := quantity.NewDesign(quantity.LatinHypercube, n, len(u), 1)
	if err != nil {
		return nil, err
	}
	for i := range n {
		design(u, i)
		space.Quantile(draws.RawRowView(i), u)
	}
	return draws, nil
}
