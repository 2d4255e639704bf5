package train

import (
	"math"

	"fnmflow/internal/compute"
)

func (u *updater) recordMuon(g *compute.Graph, w, gradient, momentum compute.Tensor) {
	labels := w.Labels()
	n := len(labels)
	lead, r, c := labels[:n-2], labels[n-2:n-1], labels[n-1:]
	if w.Shape[n-2].Size < w.Shape[n-1].Size {
		r, c = c, r
	}
	beta := compute.Scalar(0.95)
	g.Set(momentum, beta, momentum)
	g.Add(momentum, compute.One, gradient)
	x := g.Affine(labels, beta, momentum, gradient)
	sq := g.Product(lead+labels[n-1:], compute.One, g.Product(labels, x, x))
	x = g.Product(labels, g.Power(g.Affine(lead, sq, compute.One, compute.Scalar(1e-30)), -0.5), x)
	for range 5 {
		a := g.Product(lead+c+"N", x, x.Rename(c, "N"))
		b := g.Affine(lead+c+"N", compute.Scalar(2.0315), g.Product(lead+c+"N", a.Rename("N", "M"), a.Rename(c, "M")), g.Product(lead+c+"N", compute.Scalar(-4.775), a))
		x = g.Affine(labels, x.Rename(c, "N"), b.Rename(c+"N", "N"+c), g.Product(labels, compute.Scalar(3.4445), x))
	}
	x = g.Product(labels, compute.Scalar(0.2*math.Sqrt(float64(w.Dim(r[0]).Size))), x)
	g.Add(w, u.rules.At('r', 1).At('s', compute.AdamRate), x)
}
