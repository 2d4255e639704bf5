// Package gp is Gaussian-process regression with a fitted length scale for each input coordinate. The coordinates of a
// vector are its values, and those of a field or a redundant vector its principal components. Each coordinate of the
// outputs is an independent process, whose prediction at x is its posterior mean
//
//	mean + Σ_i k(x, x_i)·weight_i,   where weights = (K + noise·I)⁻¹·(y − mean).
//
// Samples come and go as the scaled numbers that a network would see. All arithmetic is in double precision.
package gp

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// MaxRows limits the rows of a fit, which needs 8·rows² bytes and rows³/3 operations for each kernel.
const MaxRows = 10_000

// The most principal components of an input and of an output, and the most values that an input vector keeps.
const maxInputRank, maxOutputRank, maxInputValues = 64, 128, 256

// A Layout is the sizes and kernels of a process.
type Layout struct {
	Rows int `json:"rows"`
	// InputRanks and OutputRanks hold the number of coordinates of each quantity.
	InputRanks  []int   `json:"input_ranks"`
	OutputRanks []int   `json:"output_ranks"`
	Groups      []Group `json:"groups"`
}

// A Process is a fitted model.
type Process struct {
	Layout
	inputs, outputs []frame
	points          []float64   // [Rows][input coordinates]
	means, weights  [][]float64 // of each group: [Size] and [Rows][Size]
	folds           [][]float64 // of each group: the logarithms of each fold's kernel
	posterior       *posterior
}

// hasComponents reports whether the coordinates of q may be principal components, and not its values.
func hasComponents(q quantity.Quantity) bool { return q.IsField() || q.Size() > maxInputRank }

// New returns the process of a layout between the quantities. Its Arrays are still to be filled in.
func New(layout Layout, inputs, outputs []quantity.Quantity) (*Process, error) {
	p := &Process{Layout: layout, posterior: &posterior{}}
	if p.Rows < 1 || p.Rows > MaxRows {
		return nil, fmt.Errorf("a Gaussian process has from 1 to %d rows, not %d", MaxRows, p.Rows)
	}
	var inputsFit, outputsFit bool
	p.inputs, inputsFit = newFrames(inputs, p.InputRanks, true)
	p.outputs, outputsFit = newFrames(outputs, p.OutputRanks, false)
	if !inputsFit || !outputsFit {
		return nil, fmt.Errorf("the ranks %v and %v do not fit %v and %v", p.InputRanks, p.OutputRanks, inputs, outputs)
	}
	dimension, left := total(p.InputRanks), total(p.OutputRanks)
	for i, g := range p.Groups {
		lengthsFit := len(g.Lengths) == dimension && (dimension == 0 || floats.Min(g.Lengths) > 0)
		foldsFit := g.Folds == 0 || g.Folds > 0 && g.Folds <= mostFolds && p.Rows <= fewRows
		sizeFits := g.Size >= 1 && g.Size <= left && (!p.HasVariance() || len(g.Variances) == g.Size)
		kernelFits := slices.Contains(families, g.Family) && lengthsFit && g.sharesFit() && g.bendsFit()
		if !kernelFits || !foldsFit || !sizeFits {
			return nil, fmt.Errorf("kernel %d has an unknown family, or its size or lengths do not fit the model", i+1)
		}
		left -= g.Size
		p.folds = append(p.folds, make([]float64, g.Folds*len(g.logarithms())))
		p.means, p.weights = append(p.means, make([]float64, g.Size)), append(p.weights, make([]float64, p.Rows*g.Size))
	}
	if left > 0 {
		return nil, fmt.Errorf("%d coordinates of the outputs have no kernel", left)
	}
	p.points = make([]float64, p.Rows*dimension)
	return p, nil
}

func newFrames(quantities []quantity.Quantity, ranks []int, areInputs bool) (frames []frame, ok bool) {
	if len(ranks) != len(quantities) {
		return nil, false
	}
	for i, q := range quantities {
		f := frame{size: q.Size(), rank: ranks[i]}
		most := min(f.size, max(maxOutputRank, maxInputValues))
		if f.rank < 0 || f.rank > most || !hasComponents(q) && f.rank != f.size {
			return nil, false
		}
		keepsValues := areInputs && !q.IsField() && f.rank == f.size
		if hasComponents(q) && !keepsValues {
			f.mean, f.basis = make([]float64, f.size), make([]float64, f.size*f.rank)
		}
		frames = append(frames, f)
	}
	return frames, true
}

func total(ranks []int) (sum int) {
	for _, rank := range ranks {
		sum += rank
	}
	return sum
}

// Arrays returns the memory of all that the layout does not hold.
func (p *Process) Arrays() (arrays []artifacts.Array) {
	add := func(name string, values []float64, shape ...int) {
		if len(values) > 0 {
			arrays = append(arrays, artifacts.Array{Name: name, Shape: shape, Float64: values})
		}
	}
	addFrames := func(side string, frames []frame) {
		for i, f := range frames {
			add(fmt.Sprint(side, i+1, ".centre"), f.mean, f.size)
			add(fmt.Sprint(side, i+1, ".components"), f.basis, f.size, f.rank)
		}
	}
	addFrames("input", p.inputs)
	addFrames("output", p.outputs)
	add("points", p.points, p.Rows, total(p.InputRanks))
	for i, g := range p.Groups {
		add(fmt.Sprint("kernel", i+1, ".mean"), p.means[i], g.Size)
		add(fmt.Sprint("kernel", i+1, ".weights"), p.weights[i], p.Rows, g.Size)
		add(fmt.Sprint("kernel", i+1, ".folds"), p.folds[i], g.Folds, len(g.logarithms()))
	}
	return arrays
}
