package compute

import "fmt"

// InverseCholesky returns the lower triangular M with M·x·Mᵀ = I, for a contiguous, symmetric, positive definite x.
// Its gradient holds for changes that keep x symmetric.
func (g *Graph) InverseCholesky(x Tensor) Tensor {
	if len(x.Shape) != 2 || x.Shape[0].Size != x.Shape[1].Size || !x.IsContiguous() {
		panic(fmt.Sprintf("compute: %v is not a contiguous square matrix", x))
	}
	dst := NewTemporary(x.Shape)
	g.record(InverseCholesky, dst, x)
	return dst
}

// reverseInverseCholesky returns the gradient of x, given M = InverseCholesky(x) and its gradient U:
//
//	−Mᵀ·Φ(U·Mᵀ)·M,   where Φ keeps the lower triangle and halves the diagonal.
func (g *Graph) reverseInverseCholesky(m, upstream Tensor) Tensor {
	n, labels := m.Shape[0].Size, m.Labels()
	minusPhi := make([]float64, n*n)
	for i := range n {
		for j := range i {
			minusPhi[i*n+j] = -1
		}
		minusPhi[i*n+i] = -0.5
	}
	inner := g.Product("ij", upstream.Rename(labels, "ik"), m.Rename(labels, "jk"))
	inner = g.Product("ij", inner, NewConstant(minusPhi, inner.Shape))
	inner = g.Product("ik", inner, m.Rename(labels, "jk"))
	return g.Product("jk", m.Rename(labels, "ij"), inner).Rename("jk", labels)
}
