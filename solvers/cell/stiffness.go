package cell

import (
	"slices"

	"fnmflow/internal/compute"
)

// The stiffness matrix K of bilinear elements is that of a network which joins each node to its eight neighbours:
//
//	K = Σ_e D_eᵀ c_e D_e,   (D_e p)(x) = p(x + e) − p(x),
//
// over four directions e. Taking the differences first keeps float32 accurate where A is large and p nearly constant.
type stiffness struct {
	lattice
	conductances [len(directions)]compute.Tensor // c_e(x), of the edge from x to x + e
}

var directions = [...][2]int{{1, 0}, {0, 1}, {1, 1}, {1, -1}}

func newStiffness(l lattice) stiffness {
	k := stiffness{lattice: l}
	for e := range directions {
		k.conductances[e] = compute.NewVariable(l.shape())
	}
	return k
}

// assemble sets the conductances to those of coefficient/scale. An edge along an axis is shared by two pixels.
func (k stiffness) assemble(values func(compute.Tensor) []float32, coefficient []float64, scale float64) {
	n, sixth := k.n, 1/(6*scale)
	c := func(e, i int) []float32 { return k.row(values(k.conductances[e]), i) }
	for i := range n {
		along1, along2, rising, falling := c(0, i), c(1, i), c(2, i), c(3, i)
		pixels, behind := coefficient[3*i*n:][:3*n], coefficient[3*((i+n-1)%n)*n:][:3*n]
		b11, b12, b22 := pixels[3*n-3], pixels[3*n-2], pixels[3*n-1] // pixel (i, j − 1)
		for j := range n {
			a11, a12, a22 := pixels[3*j], pixels[3*j+1], pixels[3*j+2]
			along1[j] = float32(sixth * (2*(a11+b11) - (a22 + b22)))
			along2[j] = float32(sixth * (2*(a22+behind[3*j+2]) - (a11 + behind[3*j])))
			rising[j] = float32(sixth * (a11 + a22 + 3*a12))
			falling[j] = float32(sixth * (b11 + b22 - 3*b12))
			b11, b12, b22 = a11, a12, a22
		}
	}
	for _, conductance := range k.conductances {
		k.wrap(values(conductance))
	}
}

// apply records dst = K·p, for a p whose ghosts are filled.
func (k stiffness) apply(g *compute.Graph, dst, p compute.Tensor) {
	minusPlus := compute.NewConstant([]float64{-1, 1}, compute.Dims("s", 2))
	// ends views a vector at x and at x + step, under the label s.
	ends := func(t compute.Tensor, step int) compute.Tensor {
		t.Shape = slices.Concat(compute.Shape{{Label: 's', Size: 2, Stride: step}}, t.Shape)
		return t
	}
	// A few rows at a time, so that all but the conductances stay in cache.
	const rows = 32
	halo := k.width + alignment
	currents := compute.NewVariable(compute.Dims("x", halo+rows*k.width))
	for i := 0; i < k.n; i += rows {
		lo, hi := k.at(i, 0), k.at(min(i+rows, k.n), 0)
		edges, record := currents.Slice('x', 0, halo+hi-lo), g.Set
		for e, direction := range directions {
			step := direction[0]*k.width + direction[1]
			g.Set(edges, minusPlus, ends(p.Slice('x', lo-halo, hi), step))
			g.Set(edges, k.conductances[e].Slice('x', lo-halo, hi), edges)
			record(dst.Slice('x', lo, hi), minusPlus, ends(edges.Slice('x', halo, halo+hi-lo), -step))
			record = g.Add
		}
	}
}

// residual writes −∫ ∇w·A(e_k + ∇χ_k)/scale, for the hat function w of each node, to dst, and returns its squared norm.
// It works in float64, pixel by pixel. carried, [n], is scratch.
func (k stiffness) residual(
	dst []float32, carried, coefficient, corrector []float64, component int, scale float64,
) (square float64) {
	n, weight := k.n, 1/(4*scale)
	// Twice the change in x_k across a pixel, along each axis.
	var rise1, rise2 float64
	if component == 0 {
		rise1 = 2 / float64(n)
	} else {
		rise2 = 2 / float64(n)
	}
	// Pixels (i, ·) complete the nodes (i, ·) and leave their share of the nodes (i + 1, ·) in carried. Likewise along
	// j. So both loops start one pixel early.
	for i := -1; i < n; i++ {
		pixels := coefficient[3*((i+n)%n)*n:][:3*n]
		near := corrector[2*((i+n)%n)*n+component:][:2*n-1]
		far := corrector[2*((i+1)%n)*n+component:][:2*n-1]
		row := k.row(dst, i)
		var nearShare, farShare, rowSquare float64
		for j, next := n-1, 0; next <= n; j, next = next, next+1 {
			wrapped := next
			if next == n {
				wrapped = 0
			}
			a11, a12, a22 := pixels[3*j], pixels[3*j+1], pixels[3*j+2]
			nearSide, farSide := near[2*wrapped]-near[2*j], far[2*wrapped]-far[2*j]
			twist := farSide - nearSide
			d1 := 2*(far[2*j]-near[2*j]) + twist + rise1
			d2 := nearSide + farSide + rise2
			flux1, flux2 := a11*d1+a12*d2, a12*d1+a22*d2
			torsion := (a11 + a22) * twist * (1.0 / 3)
			if next > 0 {
				r := weight * (carried[j] + nearShare + (flux1 + flux2 - torsion))
				row[j] = float32(r)
				rowSquare += r * r
				carried[j] = farShare + (flux2 - flux1 + torsion)
			}
			nearShare, farShare = flux1-flux2+torsion, -(flux1 + flux2 + torsion)
		}
		if i >= 0 {
			square += rowSquare
		}
	}
	return square
}
