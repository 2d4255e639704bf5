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
		apply: func(dst []float64, fields operands) error {
			for i, sum := range cell.sum(fields[0], fields[1], o.Kind == Energy) {
				dst[i] = sum / float64(cell.n1*cell.n2)
			}
			return nil
		},
		gradient: func(dFields operands, dy []float64, fields operands) error {
			var dSum [4]float64
			for i := range dSum {
				dSum[i] = dy[i] / float64(cell.n1*cell.n2)
			}
			cell.sumGradient(dFields, dSum, fields, o.Kind == Energy)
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
		a := coefficient[3*i*g.n2:][:3*g.n2]
		near := corrector[2*i*g.n2:][:2*g.n2]
		far := corrector[2*((i+1)%g.n1)*g.n2:][:2*g.n2]
		for j, next := g.n2-1, 0; j >= 0; j, next = j-1, j {
			// At the centre, u = e_1 + ∇χ_1 and v = e_2 + ∇χ_2. They are linear, so these are their means too.
			a11, a12, a22 := a[3*j], a[3*j+1], a[3*j+2]
			u1, u2 := g.gradient(near[2*j], near[2*next], far[2*j], far[2*next])
			v1, v2 := g.gradient(near[2*j+1], near[2*next+1], far[2*j+1], far[2*next+1])
			u1, v2 = u1+1, v2+1
			au1, au2 := a11*u1+a12*u2, a12*u1+a22*u2
			av1, av2 := a11*v1+a12*v2, a12*v1+a22*v2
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

// sumGradient adds the gradient of dSum·sum to those of the coefficient and the corrector. A pixel's share of dSum·sum
// is Σ_k p_k·A·u_k, where u_k = e_k + ∇χ_k and p_k = Σ_l dSum_lk·e_l. For the energy, u_l takes the place of e_l, and
// only the symmetric part of dSum counts. The twist is then a third component of u_k, on which A is the stiffness.
func (g pixelGrid) sumGradient(dFields operands, dSum [4]float64, fields operands, energy bool) {
	coefficient, corrector, dCoefficient, dCorrector := fields[0], fields[1], dFields[0], dFields[1]
	n1, n2 := float64(g.n1), float64(g.n2)
	offDiagonal := (dSum[1] + dSum[2]) / 2
	for i := range g.n1 {
		near, far := i*g.n2, (i+1)%g.n1*g.n2
		for j, next := g.n2-1, 0; j >= 0; j, next = j-1, j {
			at00, at01, at10, at11 := 2*(near+j), 2*(near+next), 2*(far+j), 2*(far+next)
			var u [2][3]float64
			for k := range u {
				c00, c01, c10, c11 := corrector[at00+k], corrector[at01+k], corrector[at10+k], corrector[at11+k]
				u[k][0], u[k][1] = g.gradient(c00, c01, c10, c11)
				u[k][2] = c00 - c01 - c10 + c11
				u[k][k]++
			}
			p := [2][3]float64{{dSum[0], dSum[2]}, {dSum[1], dSum[3]}}
			occurrences := 1.0 // of u in the product
			if energy {
				occurrences = 2
				for c := range 3 {
					p[0][c] = dSum[0]*u[0][c] + offDiagonal*u[1][c]
					p[1][c] = offDiagonal*u[0][c] + dSum[3]*u[1][c]
				}
			}
			a, da := coefficient[3*(near+j):][:3], dCoefficient[3*(near+j):][:3]
			for k := range u {
				twists := p[k][2] * u[k][2] / 12
				da[0] += p[k][0]*u[k][0] + twists*n1*n1
				da[1] += p[k][0]*u[k][1] + p[k][1]*u[k][0]
				da[2] += p[k][1]*u[k][1] + twists*n2*n2
				along1 := occurrences * (a[0]*p[k][0] + a[1]*p[k][1]) * n1 / 2
				along2 := occurrences * (a[1]*p[k][0] + a[2]*p[k][1]) * n2 / 2
				twist := occurrences * (a[0]*n1*n1 + a[2]*n2*n2) * p[k][2] / 12
				dCorrector[at00+k] += twist - along1 - along2
				dCorrector[at01+k] += along2 - along1 - twist
				dCorrector[at10+k] += along1 - along2 - twist
				dCorrector[at11+k] += along1 + along2 + twist
			}
		}
	}
}
