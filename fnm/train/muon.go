package train

import (
	"math"

	"fnmflow/internal/compute"
)

// Muon (Jordan et al., "Muon: An optimizer for hidden layers in neural networks") steps along the gradient's momentum
// with all its singular values set near 1, each mode's matrix by itself.
func (u *updater) recordMuon(g *compute.Graph, w, gradient, momentum compute.Tensor) {
	labels, last := w.Labels(), len(w.Shape)-1
	modes, long, short := labels[:last-1], w.Shape[last-1], w.Shape[last]
	if long.Size < short.Size {
		long, short = short, long
	}
	side, square := string(short.Label), modes+string(short.Label)+"N"
	times := func(factor float64, x compute.Tensor) compute.Tensor {
		return g.Product(x.Labels(), compute.Scalar(factor), x)
	}

	beta := compute.Scalar(u.Beta1)
	g.Set(momentum, beta, momentum)
	g.Add(momentum, compute.One, gradient)
	x := g.Affine(labels, beta, momentum, gradient) // Nesterov's look ahead
	columns := g.Product(modes+labels[last:], compute.One, g.Product(labels, x, x))
	x = g.Product(labels, g.Power(g.Affine(modes, columns, compute.One, compute.Scalar(1e-30)), -0.5), x)
	for range 5 { // Newton-Schulz: X ← a·X + X·(b·G + c·G²), with G = XᵀX
		const a, b, c = 3.4445, -4.775, 2.0315
		gram := g.Product(square, x, x.Rename(side, "N"))
		factor := g.Affine(square, times(c, gram).Rename("N", "M"), gram.Rename(side, "M"), times(b, gram))
		x = g.Affine(labels, x.Rename(side, "N"), factor.Rename(side+"N", "N"+side), times(a, x))
	}
	// The factor gives the step the size that Adam's typically has, so that learning rates carry over.
	g.Add(w, u.rules.At('r', 1).At('s', compute.AdamRate), times(-0.2*math.Sqrt(float64(long.Size)), x))
}
