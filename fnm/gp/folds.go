package gp

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/internal/compute/dense"
)

// mostFolds is the number of times that cross-validation tunes a kernel again.
const mostFolds = 8

// repeatsOf lists the rows at each distinct point of x. They are left out together, and list i is in fold i mod F.
func repeatsOf(x dense.Matrix) (repeats [][]int) {
	for row := range x.Rows {
		at := slices.IndexFunc(repeats, func(rows []int) bool { return slices.Equal(x.Row(rows[0]), x.Row(row)) })
		if at < 0 {
			at, repeats = len(repeats), append(repeats, nil)
		}
		repeats[at] = append(repeats[at], row)
	}
	return repeats
}

func pickRows(m dense.Matrix, rows []int) dense.Matrix {
	picked := dense.New(len(rows), m.Columns)
	for i, row := range rows {
		copy(picked.Row(i), m.Row(row))
	}
	return picked
}

// tuneFolds returns the logarithms of the kernel as it is tuned without each fold, or nil if the points are too few.
func tuneFolds(ctx context.Context, g Group, x, y dense.Matrix, usual []float64) (logarithms []float64) {
	const leastPoints = 4
	repeats := repeatsOf(x)
	folds := min(mostFolds, len(repeats))
	for f := 0; f < folds && folds >= leastPoints; f++ {
		var kept []int
		for i, rows := range repeats {
			if i%folds != f {
				kept = append(kept, rows...)
			}
		}
		t := newTuner(pickRows(x, kept), pickRows(y, kept), len(kept), usual)
		logarithms = append(logarithms, t.retune(ctx, g).logarithms()...)
	}
	return logarithms
}

// foldKernels returns those of a group.
func (p *Process) foldKernels(group int) (kernels []Kernel) {
	g := p.Groups[group]
	for logarithms := range slices.Chunk(p.folds[group], len(g.logarithms())) {
		kernels = append(kernels, g.with(g.Family, logarithms).Kernel)
	}
	return kernels
}

// leaveOut returns the residual of each row of y under a kernel, given all the rows at other points, and its variance.
// With Q = (K + noise·I)⁻¹ and m the mean of those others, the rows B at one point have
//
//	residuals = Q_BB⁻¹·[Q·(y − m)]_B   and   variances = σ²·diag(Q_BB⁻¹),   where σ² is that of the others.
func (k Kernel) leaveOut(ctx context.Context, x, y dense.Matrix, repeats [][]int) (residuals, variances dense.Matrix) {
	n := x.Rows
	factor, _ := k.factorizeSurely(ctx, x) // a noise of 1 always does
	inverse, weights := dense.New(n, n), factor.Solve(y.Clone())
	factor.Invert(inverse)
	ofOnes := factor.Solve(dense.Over(slices.Repeat([]float64{1}, n), n, 1)).Flat()
	residuals, variances = dense.New(n, y.Columns), dense.New(n, y.Columns)
	for _, rows := range repeats {
		covariance, others := blockInverse(ctx, inverse, rows), float64(n-len(rows))
		for c := range y.Columns {
			column, alpha := y.ColumnRange(c, c+1).Flat(), weights.ColumnRange(c, c+1).Flat()
			mean := floats.Sum(column)
			for _, row := range rows {
				mean -= column[row]
			}
			mean /= others
			floats.AddConst(-mean, column)
			floats.AddScaled(alpha, -mean, ofOnes)
			squares := floats.Dot(column, alpha)
			for i, row := range rows {
				for j, other := range rows {
					residuals.Row(row)[c] += covariance.At(i, j) * alpha[other]
				}
				squares -= residuals.At(row, c) * alpha[row]
			}
			for i, row := range rows {
				variances.Row(row)[c] = max(squares, 0) / others * covariance.At(i, i)
			}
		}
	}
	return residuals, variances
}

// blockInverse inverts some rows and columns, in increasing order, of a matrix that is given by its lower triangle.
func blockInverse(ctx context.Context, lower dense.Matrix, rows []int) dense.Matrix {
	block, identity := dense.New(len(rows), len(rows)), dense.New(len(rows), len(rows))
	for i := range rows {
		identity.Row(i)[i] = 1
		for j := i; j < len(rows); j++ {
			block.Row(i)[j] = lower.At(rows[j], rows[i])
		}
	}
	factor, _ := dense.Factorize(ctx, block)
	return factor.Solve(identity)
}

// crossValidate sets y to each row's prediction from the others, under the kernel that was tuned without it, and
// variances to what posteriorVariance would give there.
func (p *Process) crossValidate(ctx context.Context, group int, y, variances dense.Matrix) {
	g, x, targets := p.Groups[group], p.coordinates(), p.centredTargets(group)
	repeats := repeatsOf(x)
	residuals, own := make([]dense.Matrix, g.Folds), make([]dense.Matrix, g.Folds)
	for f, k := range p.foldKernels(group) {
		residuals[f], own[f] = k.leaveOut(ctx, x, targets, repeats)
	}
	centres, _ := g.leaveOut(ctx, x, targets, repeats)
	for i, rows := range repeats {
		f := i % g.Folds
		for _, row := range rows {
			copy(variances.Row(row), own[f].Row(row))
			for other := range g.Folds {
				if other != f { // how its own fold differs would give its residual away
					addSquaredGaps(variances.Row(row), 1, residuals[other].Row(row), centres.Row(row))
				}
			}
			g.restore(floats.SubTo(y.Row(row), targets.Row(row), residuals[f].Row(row)), p.means[group])
			g.restoreVariance(variances.Row(row), y.Row(row))
		}
	}
}

// CrossValidate returns the numbers of each output as they are predicted without their row, and their standard
// deviations. Point i of the process is row rows[i]. They are nil unless it was fitted with folds.
func (p *Process) CrossValidate(ctx context.Context, rows []int32) (results, deviations [][]float32) {
	if len(p.Groups) == 0 || p.Groups[0].Folds == 0 {
		return nil, nil
	}
	y, variances, column := dense.New(p.Rows, total(p.OutputRanks)), dense.New(p.Rows, total(p.OutputRanks)), 0
	for i, g := range p.Groups {
		p.crossValidate(ctx, i, y.ColumnRange(column, column+g.Size), variances.ColumnRange(column, column+g.Size))
		column += g.Size
	}
	bases, squaredBases, first := basesOf(p.outputs), squared(basesOf(p.outputs)), 0
	for i, f := range p.outputs {
		numbers, spreads := make([]float32, p.Rows*f.size), make([]float32, p.Rows*f.size)
		scratch := make([]float64, f.size)
		for point, row := range rows {
			part := func(m dense.Matrix) dense.Matrix {
				return m.RowRange(point, point+1).ColumnRange(first, first+f.rank)
			}
			f.expand(numbers[int(row)*f.size:], part(y), bases[i], scratch)
			f.expandVariances(spreads[int(row)*f.size:][:f.size], part(variances), squaredBases[i], scratch)
		}
		results, deviations, first = append(results, numbers), append(deviations, spreads), first+f.rank
	}
	return results, deviations
}
