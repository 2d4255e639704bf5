package onnx

import (
	"fmt"
	"slices"
	"strings"

	"fnmflow/internal/compute"
)

// product returns Σ a·b over the labels that dst lacks, with its dimensions in the order of dst's.
func (g *builder) product(dst compute.Shape, a, b operand) (operand, error) {
	both := slices.Concat(a.Shape, b.Shape)
	if a.known != nil {
		a, b = b, a // so that the sum runs in the order of the operand that cannot be rearranged for free
	}
	summed := without(a.Labels(), dst)
	if other := without(b.Labels(), dst); len(other) != len(summed) || among(summed, b.Shape) != summed {
		return operand{}, fmt.Errorf("the product of %s and %s sums over a label of one factor alone",
			a.Labels(), b.Labels())
	}
	switch {
	case b.isOne():
		return a, nil
	case a.isOne():
		return b, nil
	case summed == "":
		return g.combine("Mul", dst, a, b), nil
	}
	result := dst.Pick(among(dst.Labels(), both))
	m := newMatMul(result, a, b, summed)
	if swapped := newMatMul(result, b, a, summed); swapped.cost() < m.cost() {
		m = swapped
	}
	left := g.arrange(m.left, append(each(m.stack), m.rows, summed)...)
	right := g.arrange(m.right, append(each(m.stack), summed, m.columns)...)
	stack := len(m.stack)
	dims := broadcast(tensor{dims: left.dims[:stack]}, tensor{dims: right.dims[:stack]})
	dims = append(dims, left.dims[stack], right.dims[stack+1])
	return operand{Shape: result, tensor: g.node("MatMul", dims, nil, left, right)}, nil
}

// combine applies an operator to a and b, element by element, with the dimensions in the order of dst's.
func (g *builder) combine(operator string, dst compute.Shape, a, b operand) operand {
	labels := among(dst.Labels(), slices.Concat(a.Shape, b.Shape))
	left, right := g.arrange(a, each(labels)...), g.arrange(b, each(labels)...)
	return operand{Shape: dst.Pick(labels), tensor: g.pointwise(operator, left, right)}
}

// without returns those of the labels that the shape lacks.
func without(labels string, shape compute.Shape) string {
	return string(slices.DeleteFunc([]byte(labels), shape.Has))
}

// A matMul is a product as a stack of matrix products, whose result has the labels stack, rows and columns in that
// order.
// Einsum would say the same in one node, but runtimes support it less widely and transpose more for it.
type matMul struct {
	left, right                  operand
	result                       compute.Shape
	stack, rows, columns, summed string
}

func newMatMul(result compute.Shape, left, right operand, summed string) matMul {
	labels := result.Labels()
	upToRows := strings.TrimRight(labels, without(right.Labels(), left.Shape))
	stack := strings.TrimRight(upToRows, without(left.Labels(), right.Shape))
	return matMul{left, right, result, stack, upToRows[len(stack):], labels[len(upToRows):], summed}
}

// cost estimates the time spent besides arithmetic, in units of transposing one element.
func (m matMul) cost() int {
	const start, readsInATranspose = 200, 4
	size := func(shape compute.Shape, labels string) int {
		n := shape.Pick(labels).Len()
		return max(n, -n*recordedBatch)
	}
	read := size(m.left.Shape, m.rows+m.summed) + size(m.right.Shape, m.summed+m.columns)
	cost := size(m.result, m.stack) * (start + read/readsInATranspose)
	transposes := func(x operand, order string) {
		if x.known == nil && among(order, x.Shape) != x.Labels() {
			cost += size(x.Shape, x.Labels())
		}
	}
	transposes(m.left, m.stack+m.rows+m.summed)
	transposes(m.right, m.stack+m.summed+m.columns)
	return cost
}
