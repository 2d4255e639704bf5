package quantity

import "fmt"

func (o Observable) prepareEffective(fields []Quantity) (*Observer, error) {
	if len(fields) != 2 || len(fields[0].Axes) != 2 || !sameGridSize(fields[0], fields[1]) ||
		fields[0].Channels() != 3 || fields[1].Channels() != 2 {
		return nil, fmt.Errorf("needs a coefficient [n m 3] and a corrector [n m 2], not %v", fields)
	}
	cell := pixelGrid{fields[0].Axes[0].Len(), fields[0].Axes[1].Len()}
	return &Observer{
		Output: Quantity{Name: o.Column, Components: []int{2, 2}, Labels: []string{"a11", "a12", "a21", "a22"}},
		apply: func(dst []float64, fields [][]float64) error {
			for i, sum := range cell.sum(fields[0], fields[1], o.Kind == Energy) {
				dst[i] = sum / float64(cell.n1*cell.n2)
			}
			return nil
		},
	}, nil
}

// A pixelGrid divides the unit torus. A is constant on pixel (i, j), and χ is bilinear between its values at the
// pixel's corners (i, j) to (i+1, j+1).
type pixelGrid struct{ n1, n2 int }

// gradient returns the gradient at the centre of a pixel from the values at its corners.
func (g pixelGrid) gradient(c00, c01, c10, c11 float64) (d1, d2 float64) {
	diagonal, antidiagonal := c11-c00, c10-c01
	return (diagonal + antidiagonal) * float64(g.n1) / 2, (diagonal - antidiagonal) * float64(g.n2) / 2
}

// sum adds up, over the pixels, the exact mean of e_l·A(e_k + ∇χ_k), or for the energy of (e_l + ∇χ_l)·A(e_k + ∇χ_k).
func (g pixelGrid) sum(coefficient, corrector []float64, energy bool) [4]float64 {
	var s11, s12, s21, s22 float64
	for i := range g.n1 {
		a, near, far := coefficient[3*i*g.n2:][:3*g.n2], corrector[2*i*g.n2:][:2*g.n2], corrector[2*((i+1)%g.n1)*g.n2:][:2*g.n2]
		for j, next := g.n2-1, 0; j >= 0; j, next = j-1, j {
			// At the centre, u = e_1 + ∇χ_1 and v = e_2 + ∇χ_2. They are linear, so these are their means too.
			a11, a12, a22 := a[3*j], a[3*j+1], a[3*j+2]
			u1, u2 := g.gradient(near[2*j], near[2*next], far[2*j], far[2*next])
			v1, v2 := g.gradient(near[2*j+1], near[2*next+1], far[2*j+1], far[2*next+1])
			u1, v2 = u1+1, v2+1
			au1, au2, av1, av2 := a11*u1+a12*u2, a12*u1+a22*u2, a11*v1+a12*v2, a12*v1+a22*v2
			if !energy {
				s11, s12, s21, s22 = s11+au1, s12+av1, s21+au2, s22+av2
				continue
			}
			// The twist χ00 − χ01 − χ10 + χ11 makes each derivative vary across the pixel, which adds energy.
			uTwist := near[2*j] - near[2*next] - far[2*j] + far[2*next]
			vTwist := near[2*j+1] - near[2*next+1] - far[2*j+1] + far[2*next+1]
			stiffness := (a11*float64(g.n1*g.n1) + a22*float64(g.n2*g.n2)) / 12
			s11 += u1*au1 + u2*au2 + stiffness*uTwist*uTwist
			s12 += u1*av1 + u2*av2 + stiffness*uTwist*vTwist
			s22 += v1*av1 + v2*av2 + stiffness*vTwist*vTwist
			s21 = s12
		}
	}
	return [4]float64{s11, s12, s21, s22}
}
