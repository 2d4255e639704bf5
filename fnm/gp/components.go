package gp

import (
	"math/rand/v2"
	"runtime"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"fnmflow/internal/compute/dense"
)

// A frame gives the coordinates of a quantity's samples: their values, or else their principal components.
type frame struct {
	size, rank int
	// mean and basis, [size][rank] with orthonormal columns, are nil if the values are the coordinates.
	mean, basis []float64
}

// widen fills dst with the given rows of numbers, less mean if there is one, and returns it.
func widen(dst dense.Matrix, numbers []float32, row func(i int) int, mean []float64) dense.Matrix {
	for i := range dst.Rows {
		values := dst.Row(i)
		for j, number := range numbers[row(i)*len(values):][:len(values)] {
			values[j] = float64(number)
		}
		if mean != nil {
			floats.Sub(values, mean)
		}
	}
	return dst
}

// project writes the coordinates of some rows of numbers to dst. Scratch has room for a block of the samples.
func (f frame) project(dst dense.Matrix, numbers []float32, row func(i int) int, scratch []float64) {
	if f.basis == nil {
		widen(dst, numbers, row, nil)
		return
	}
	for lo := 0; lo < dst.Rows; lo += blockRows {
		block := dst.RowRange(lo, min(lo+blockRows, dst.Rows))
		rowOfBlock := func(i int) int { return row(lo + i) }
		samples := widen(dense.Over(scratch, block.Rows, f.size), numbers, rowOfBlock, f.mean)
		dense.Product(block, samples, dense.Over(f.basis, f.size, f.rank))
	}
}

// expand is the inverse of project, given the frame's basis from [basesOf]. Scratch has room for the samples.
func (f frame) expand(numbers []float32, coordinates, basis dense.Matrix, scratch []float64) {
	samples := coordinates
	if f.basis != nil {
		samples = dense.Product(dense.Over(scratch, coordinates.Rows, f.size), coordinates, basis)
	}
	for row := range samples.Rows {
		if f.mean != nil {
			floats.Add(samples.Row(row), f.mean)
		}
		for j, value := range samples.Row(row) {
			numbers[row*f.size+j] = float32(value)
		}
	}
}

// linear returns the frame without its mean. Its project and expand are each other's transposes.
func (f frame) linear() frame {
	f.mean = nil
	return f
}

// basesOf returns the basis, [rank][size], of each frame that has one.
func basesOf(frames []frame) []dense.Matrix {
	bases := make([]dense.Matrix, len(frames))
	for i, f := range frames {
		if f.basis != nil {
			bases[i] = dense.Over(f.basis, f.size, f.rank).T().Clone()
		}
	}
	return bases
}

// extraDirections is how many more than it keeps that principalFrame seeks, so that the last ones kept converge too.
const extraDirections = 12

// principalFrame returns the frame of at most limit principal components of the samples, which it centres. It leaves
// out those whose spread is below tolerance times that of the first.
//
// Subspace iteration finds a few more directions than that, and a small singular value decomposition sorts them.
func principalFrame(samples dense.Matrix, limit int, tolerance float64) frame {
	const iterations = 3
	f := frame{size: samples.Columns, mean: centre(samples), basis: []float64{}}
	mixtures := dense.New(min(limit+extraDirections, samples.Rows, samples.Columns), samples.Rows)
	rng := rand.New(rand.NewPCG(1, 1))
	for i := range mixtures.Rows {
		for j := range mixtures.Columns {
			mixtures.Row(i)[j] = rng.NormFloat64()
		}
	}
	var directions, scores dense.Matrix
	for range iterations {
		runtime.GC() // these directions take the place of earlier ones
		directions = orthonormalRows(product(mixtures, samples))
		scores = product(samples, directions.T().Clone())
		mixtures = orthonormalRows(scores.T().Clone())
	}
	if mixtures.Rows == 0 {
		return f // the samples are all the same
	}
	var svd mat.SVD
	if !svd.Factorize(mat.NewDense(mixtures.Rows, scores.Columns, product(mixtures, scores).Flat()), mat.SVDThinV) {
		return f
	}
	spreads := svd.Values(nil)
	for f.rank < min(limit, len(spreads)) && spreads[f.rank] > tolerance*spreads[0] {
		f.rank++
	}
	var v mat.Dense
	svd.VTo(&v)
	rotation := dense.Over(v.RawMatrix().Data, directions.Rows, v.RawMatrix().Stride)
	f.basis = product(directions.T(), rotation.ColumnRange(0, f.rank)).Flat()
	return f
}

// holds reports whether the components lose next to nothing of the centred samples, beside the value that varies most.
// There must be few enough of them that new samples will fare alike.
func (f frame) holds(samples dense.Matrix) bool {
	const negligible = 1e-3
	squares := make([]float64, f.size)
	for i := range samples.Rows {
		for j, x := range samples.Row(i) {
			squares[j] += x * x
		}
	}
	scores := product(samples, dense.Over(f.basis, f.size, f.rank)).Flat()
	lost := floats.Sum(squares) - floats.Dot(scores, scores)
	return 2*f.rank <= samples.Rows && lost <= negligible*floats.Max(squares)
}

func product(a, b dense.Matrix) dense.Matrix {
	return dense.Product(dense.New(a.Rows, b.Columns), a, b)
}

// orthonormalRows returns a basis for the span of m's rows, in their memory, by Gram-Schmidt done twice.
func orthonormalRows(m dense.Matrix) dense.Matrix {
	const dependent = 1e-12
	kept := 0
	for i := range m.Rows {
		row := m.Row(i)
		before := floats.Norm(row, 2)
		for j := range 2 * kept {
			other := m.Row(j % kept)
			floats.AddScaled(row, -floats.Dot(row, other), other)
		}
		if after := floats.Norm(row, 2); after > dependent*before {
			floats.ScaleTo(m.Row(kept), 1/after, row)
			kept++
		}
	}
	return m.RowRange(0, kept)
}
