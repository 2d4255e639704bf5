package gp

import (
	"sync"

	"gonum.org/v1/gonum/floats"

	"fnmflow/internal/compute/dense"
)

// Predictions go a block of rows and of the process's points at a time, so that their correlations stay in cache.
const blockRows, blockPoints = 24, 512

// A Predictor holds the memory for a process's predictions. It serves one goroutine at a time.
type Predictor struct {
	*Process
	clouds  []cloud        // the points, in the lengths of each group
	bases   []dense.Matrix // [rank][size], of each output that has components
	workers []workspace
	others  sync.WaitGroup
	transposes
	squaredBases []dense.Matrix // nil until a variance is asked for
}

type workspace struct {
	x, y, correlations dense.Matrix
	z                  cloud
	scratch            []float64
	slopes
	spreads
}

// NewPredictor prepares to predict with some threads, where 0 means one for each core.
func (p *Process) NewPredictor(threads int) *Predictor {
	r, dimension, scratch := &Predictor{Process: p, bases: basesOf(p.outputs)}, total(p.InputRanks), blockPoints
	for _, g := range p.Groups {
		r.clouds = append(r.clouds, newCloud(p.Rows, dimension).place(p.coordinates(), g.Kernel))
		scratch = max(scratch, blockPoints*len(g.Shares))
	}
	for _, f := range p.inputs {
		scratch = max(scratch, blockRows*f.size)
	}
	for _, f := range p.outputs {
		scratch = max(scratch, blockRows*f.size)
	}
	for range workers(threads) {
		r.workers = append(r.workers, workspace{
			x: dense.New(blockRows, dimension), y: dense.New(blockRows, total(p.OutputRanks)),
			correlations: dense.New(blockRows, blockPoints),
			z:            newCloud(blockRows, dimension), scratch: make([]float64, scratch),
		})
	}
	return r
}

// Predict fills outputs from inputs, which hold some rows of numbers for each quantity.
func (p *Predictor) Predict(outputs, inputs [][]float32) {
	p.run(task{outputs: outputs, inputs: inputs})
}

// A task is a prediction, with its gradient if it has dOutputs, and its standard deviations if it has room for them.
type task struct{ dInputs, dOutputs, deviations, outputs, inputs [][]float32 }

// run shares the blocks of a task among the workers.
func (p *Predictor) run(t task) {
	rows := len(t.inputs[0]) / p.inputs[0].size
	for worker := 1; worker < len(p.workers) && worker*blockRows < rows; worker++ {
		p.others.Go(func() { p.work(worker, t, rows) })
	}
	p.work(0, t, rows)
	p.others.Wait()
}

func (p *Predictor) work(worker int, t task, rows int) {
	for first := worker * blockRows; first < rows; first += len(p.workers) * blockRows {
		w, count := &p.workers[worker], min(blockRows, rows-first)
		p.predictBlock(w, t.outputs, t.inputs, first, count)
		if t.dOutputs != nil {
			p.gradientBlock(w, t.dInputs, t.dOutputs, first, count)
		}
		if t.deviations != nil {
			p.deviationBlock(w, t.deviations, first, count)
		}
	}
}

func (p *Predictor) predictBlock(w *workspace, outputs, inputs [][]float32, first, rows int) {
	x, y := w.x.RowRange(0, rows), w.y.RowRange(0, rows)
	for i, part := range split(x, p.InputRanks) {
		p.inputs[i].project(part, inputs[i], func(row int) int { return first + row }, w.scratch)
	}
	column := 0
	for i, g := range p.Groups {
		p.posteriorMean(w, i, y.ColumnRange(column, column+g.Size), x)
		column += g.Size
	}
	for i, part := range split(y, p.OutputRanks) {
		p.outputs[i].expand(outputs[i][first*p.outputs[i].size:], part, p.bases[i], w.scratch)
	}
}

// posteriorMean sets y to the coordinates of one group at the points x.
func (p *Predictor) posteriorMean(w *workspace, group int, y, x dense.Matrix) {
	g := p.Groups[group]
	w.weigh(y, x, g.Kernel, p.clouds[group], dense.Over(p.weights[group], p.Rows, g.Size))
	for row := range y.Rows {
		g.restore(y.Row(row), p.means[group])
	}
}

// weigh sets each row of y to Σ_i k(x, point_i)·weight_i.
func (w *workspace) weigh(y, x dense.Matrix, kernel Kernel, points cloud, weights dense.Matrix) {
	z := w.z.place(x, kernel)
	for row := range y.Rows {
		clear(y.Row(row))
	}
	for lo := 0; lo < weights.Rows; lo += blockPoints {
		hi := min(lo+blockPoints, weights.Rows)
		k := w.correlations.RowRange(0, x.Rows).ColumnRange(0, hi-lo)
		kernel.between(k, z, points.part(lo, hi), w.scratch)
		dense.SubtractProduct(y, k, weights.RowRange(lo, hi))
	}
	for row := range y.Rows {
		floats.Scale(-1, y.Row(row))
	}
}
