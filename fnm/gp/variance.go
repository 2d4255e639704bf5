package gp

import (
	"context"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"fnmflow/internal/compute/dense"
)

// mostVarianceRows is how many of its points a process conditions its variance on. That bounds the cost, and the
// residuals make up for the variance being too large.
const mostVarianceRows = 512

// leastDeviation is the rounding of a number in single precision.
const leastDeviation = 0x1p-25

// A posterior holds what the variances need, once one is asked for. All predictors of a process share it.
type posterior struct {
	once    sync.Once
	factors []dense.Cholesky // of each group, on the first points
	folds   [][]fold
}

// A fold is a group under the kernel that was tuned without some of its rows.
type fold struct {
	Kernel
	points  cloud
	weights dense.Matrix
}

// HasVariance reports whether the process can give standard deviations. One from an older file cannot.
func (p *Process) HasVariance() bool { return len(p.Groups) > 0 && p.Groups[0].Variances != nil }

func (p *Process) coordinates() dense.Matrix {
	return dense.Over(p.points, p.Rows, total(p.InputRanks))
}

// centredTargets returns what a group was fitted to: (K + noise·I)·weights.
func (p *Process) centredTargets(group int) dense.Matrix {
	g, x := p.Groups[group], p.coordinates()
	covariance, z := dense.New(p.Rows, p.Rows), newCloud(x.Rows, x.Columns).place(x, g.Kernel)
	g.between(covariance, z, z, g.newScratch(p.Rows))
	for i := range p.Rows {
		covariance.Row(i)[i] = 1 + g.nugget(p.Rows)
	}
	return product(covariance, dense.Over(p.weights[group], p.Rows, g.Size))
}

func (p *Process) preparePosterior() {
	ctx, x := context.Background(), p.coordinates()
	for i, g := range p.Groups {
		factor, _ := g.factorizeSurely(ctx, x.RowRange(0, min(p.Rows, mostVarianceRows))) // as it was in fitting
		var folds []fold
		if g.Folds > 0 {
			targets := p.centredTargets(i)
			for _, k := range p.foldKernels(i) {
				own, _ := k.factorizeSurely(ctx, x)
				points := newCloud(x.Rows, x.Columns).place(x, k)
				folds = append(folds, fold{k, points, own.Solve(targets.Clone())})
			}
		}
		p.posterior.factors, p.posterior.folds = append(p.posterior.factors, factor), append(p.posterior.folds, folds)
	}
}

// spreads holds a block's variances, and the room to find them in.
type spreads struct{ variances, centres, others, whitened dense.Matrix }

// Deviate is Predict, and also fills deviations with the standard deviation of each number's error.
func (p *Predictor) Deviate(deviations, outputs, inputs [][]float32) {
	p.posterior.once.Do(p.preparePosterior)
	if p.squaredBases == nil {
		p.squaredBases = squared(basesOf(p.outputs))
		for i, w := range p.workers {
			whitened := dense.New(mostVarianceRows, blockRows)
			p.workers[i].spreads = spreads{w.y.Clone(), w.y.Clone(), w.y.Clone(), whitened}
		}
	}
	p.run(task{deviations: deviations, outputs: outputs, inputs: inputs})
}

// squared squares each element, in place.
func squared(matrices []dense.Matrix) []dense.Matrix {
	for _, m := range matrices {
		for i := range m.Rows {
			floats.Mul(m.Row(i), m.Row(i))
		}
	}
	return matrices
}

// deviationBlock follows predictBlock, whose x and y it reads.
func (p *Predictor) deviationBlock(w *workspace, deviations [][]float32, first, rows int) {
	variances, column := w.variances.RowRange(0, rows), 0
	for i, g := range p.Groups {
		own := variances.ColumnRange(column, column+g.Size)
		p.posteriorVariance(w, i, own, w.x.RowRange(0, rows))
		for row := range rows {
			g.restoreVariance(own.Row(row), w.y.Row(row)[column:])
		}
		column += g.Size
	}
	for i, part := range split(variances, p.OutputRanks) {
		f := p.outputs[i]
		f.expandVariances(deviations[i][first*f.size:][:rows*f.size], part, p.squaredBases[i], w.scratch)
	}
}

// posteriorVariance sets dst to that of one group at the points x. With the correlations k to the process's points,
//
//	variance = σ²·(1 + noise − kᵀ(K + noise·I)⁻¹k) + (F − 1)/F·Σ_f (mean_f − mean)²,
//
// where the second term is the jackknife's estimate of what other length scales would change, from the F folds.
func (p *Predictor) posteriorVariance(w *workspace, group int, dst, x dense.Matrix) {
	g, known := p.Groups[group], min(p.Rows, mostVarianceRows)
	k := w.correlations.RowRange(0, x.Rows).ColumnRange(0, known)
	g.between(k, w.z.place(x, g.Kernel), p.clouds[group].part(0, known), w.scratch)
	whitened := p.posterior.factors[group].Whiten(w.whitened.RowRange(0, known).ColumnRange(0, x.Rows).Copy(k.T()))
	explained := w.scratch[:x.Rows]
	clear(explained)
	for i := range known {
		for row, v := range whitened.Row(i) {
			explained[row] += v * v
		}
	}
	for row, share := range explained {
		floats.ScaleTo(dst.Row(row), max(1-share, 0)+g.nugget(known), g.Variances)
	}

	folds := p.posterior.folds[group]
	if folds == nil {
		return
	}
	centres := w.centres.RowRange(0, x.Rows).ColumnRange(0, g.Size)
	others := w.others.RowRange(0, x.Rows).ColumnRange(0, g.Size)
	w.weigh(centres, x, g.Kernel, p.clouds[group], dense.Over(p.weights[group], p.Rows, g.Size))
	for _, f := range folds {
		w.weigh(others, x, f.Kernel, f.points, f.weights)
		for row := range x.Rows {
			addSquaredGaps(dst.Row(row), 1-1/float64(len(folds)), others.Row(row), centres.Row(row))
		}
	}
}

// addSquaredGaps adds weight·(a − b)² to dst.
func addSquaredGaps(dst []float64, weight float64, a, b []float64) {
	for i := range dst {
		dst[i] += weight * (a[i] - b[i]) * (a[i] - b[i])
	}
}

// expandVariances writes the standard deviations of samples whose coordinates are independent, given the squares of
// the frame's basis. None is below the rounding of single precision.
func (f frame) expandVariances(deviations []float32, variances, squaredBasis dense.Matrix, scratch []float64) {
	f.linear().expand(deviations, variances, squaredBasis, scratch)
	for i, variance := range deviations {
		deviations[i] = float32(math.Sqrt(min(float64(variance), math.MaxFloat32) + leastDeviation*leastDeviation))
	}
}
