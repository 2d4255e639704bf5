package gp

import (
	"cmp"
	"context"
	"errors"
	"math"
	"runtime"
	"slices"

	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat"

	"fnmflow/artifacts"
	"fnmflow/fnm/train"
	"fnmflow/internal/compute/dense"
)

// Options say how to fit. None changes the predictions.
type Options struct {
	// Folds tunes each kernel again without each part of the rows, for cross-validation and for the variance.
	Folds   bool
	Threads int
	// Progress is called with the number of steps, and returns the function to call after each.
	Progress func(steps int) func(int)
	// Checkpoint, if set, keeps each kernel once it is tuned, and its weights once they are solved for.
	Checkpoint *artifacts.Checkpoint
}

// Fit returns the process conditioned on all the rows, and for validation the same one conditioned on the training rows
// alone. Only those choose the components and kernels. They must be in random order, and in memory.
func Fit(ctx context.Context, data train.Data, o Options) (all, training *Process, err error) {
	p, rows, known := &Process{}, slices.Concat(data.Training, data.Validation), len(data.Training)
	var x, y dense.Matrix
	ofOutput := func(c train.Column) frame { return outputFrame(c, data.Training) }
	ofInput := func(c train.Column) frame { return inputFrame(c, data.Training, y) }
	p.outputs, p.OutputRanks, y = reduce(data.Outputs, rows, ofOutput)
	p.inputs, p.InputRanks, x = reduce(data.Inputs, rows, ofInput)
	forms, values := groupForms(data.Outputs, p.OutputRanks, y)
	usual, advance := usualLogarithms(x.RowRange(0, known), p.InputRanks), o.Progress(2*len(forms))
	l, resumed, err := openLedger(o.Checkpoint, len(forms))
	if err != nil {
		return nil, nil, err
	}
	if resumed {
		logrus.Info("resuming with the kernels fitted so far")
	}
	forEachGroup := func(done func(result) bool, work func(i int, r *result) error) error {
		return inParallel(len(forms), o.Threads, func(i int) error {
			defer advance(1)
			r := l.results[i]
			if done(r) || ctx.Err() != nil {
				return ctx.Err()
			}
			if x.Rows > fewRows/2 {
				runtime.GC() // so that its matrices take the place of the last group's
			}
			if err := work(i, &r); err != nil {
				return err
			}
			return l.record(i, r)
		})
	}
	err = forEachGroup(func(r result) bool { return r.Family != "" }, func(i int, r *result) error {
		best := tune(ctx, forms[i], x.RowRange(0, known), values[i], usual)
		r.Kernel = best.Kernel
		r.Form = slices.IndexFunc(forms[i], func(form Group) bool { return form.Floor == best.Floor })
		if o.Folds {
			r.Folds = tuneFolds(ctx, best, x, values[i], usual)
		}
		return ctx.Err()
	})
	if err == nil {
		err = forEachGroup(func(r result) bool { return r.Weights[0] != nil }, func(i int, r *result) error {
			factor, err := r.factorizeSurely(ctx, x)
			for side, rows := range []int{x.Rows, known} {
				if err == nil {
					form := forms[i][r.Form]
					targets, means, _ := form.targets(values[i].RowRange(0, rows))
					weights := factor.Leading(rows).Solve(targets.Clone())
					r.Means[side], r.Weights[side], r.Variances = means, weights.Flat(), variancesOf(targets, weights)
					form.smear(means, r.Weights[side], r.Noise)
				}
			}
			return err
		})
	}
	if ctx.Err() != nil {
		err = cmp.Or(l.save(), ctx.Err())
	}
	if err != nil {
		return nil, nil, err
	}
	p.Groups = make([]Group, len(forms))
	for i, r := range l.results {
		p.Groups[i] = forms[i][r.Form]
		p.Groups[i].Kernel, p.Groups[i].Variances = r.Kernel, r.Variances
		p.Groups[i].Folds, p.folds = len(r.Folds)/len(r.logarithms()), append(p.folds, r.Folds)
	}
	return p.on(x, l.results, 0), p.on(x.RowRange(0, known), l.results, 1), nil
}

// on returns p at the points x, with one side of the results.
func (p Process) on(x dense.Matrix, results []result, side int) *Process {
	p.Rows, p.points, p.posterior = x.Rows, x.Flat(), &posterior{}
	for _, r := range results {
		p.means, p.weights = append(p.means, r.Means[side]), append(p.weights, r.Weights[side])
	}
	return &p
}

// factorizeSurely raises the noise if it has to. A kernel was tuned on some of the points, and more can lie closer.
func (k *Kernel) factorizeSurely(ctx context.Context, x dense.Matrix) (dense.Cholesky, error) {
	memory, z := dense.New(x.Rows, x.Rows), newCloud(x.Rows, x.Columns).place(x, *k)
	for {
		if factor, ok := k.factorize(ctx, memory, z); ok || ctx.Err() != nil {
			return factor, ctx.Err()
		} else if !(k.Noise <= 1) {
			return factor, errors.New("the Gaussian process's covariance is singular at any noise; " +
				"check the inputs for huge values")
		}
		k.Noise = 10 * max(k.Noise, roundingNoise*float64(x.Rows))
	}
}

// usualLogarithms returns those of the lengths and noise that tuning starts from. Under them, all inputs matter
// equally, each coordinate of an input in proportion to its spread, and two typical points are about one length apart.
func usualLogarithms(x dense.Matrix, ranks []int) (logarithms []float64) {
	const noise = 1e-4
	for _, part := range split(x, ranks) {
		variance := 0.0
		for k := range part.Columns {
			variance += stat.PopVariance(part.ColumnRange(k, k+1).Flat(), nil)
		}
		length := cmp.Or(math.Sqrt(2*variance*float64(len(ranks))), 1)
		logarithms = append(logarithms, slices.Repeat([]float64{math.Log(length)}, part.Columns)...)
	}
	return append(logarithms, math.Log(noise))
}

// workers returns the number of goroutines for a setting of threads, where 0 means one for each core.
func workers(threads int) int { return min(cmp.Or(threads, math.MaxInt), runtime.GOMAXPROCS(0)) }

// inParallel does jobs 0 to n-1, which are independent, so their results do not depend on the number of threads.
func inParallel(n, threads int, job func(i int) error) error {
	var jobs errgroup.Group
	jobs.SetLimit(workers(threads))
	for i := range n {
		jobs.Go(func() error { return job(i) })
	}
	return jobs.Wait()
}
