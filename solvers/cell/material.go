package cell

import (
	"fmt"
	"math"
)

// maxContrast is the largest ratio of two eigenvalues of A, anywhere in the cell.
const maxContrast = 1e6

// The eigenvalues of A stay well within float32, in which it is stored.
const leastEigenvalue, greatestEigenvalue = 1e-30, 1e30

// Voronoi writes the material of the parameters z to coefficient, [n][n][3]. A pixel takes the matrix of the site that
// is nearest to its centre on the torus.
func Voronoi(coefficient []float64, n int, z []float64) {
	squaredDistances := func(i, axis int) (squares [sites]float64) {
		for s := range squares {
			d := (float64(i)+0.5)/float64(n) - z[2*s+axis]
			d -= math.RoundToEven(d)
			squares[s] = d * d
		}
		return squares
	}
	along2 := make([][sites]float64, n)
	for j := range along2 {
		along2[j] = squaredDistances(j, 1)
	}
	for i := range n {
		along1 := squaredDistances(i, 0)
		for j := range along2 {
			nearest, least := 0, math.Inf(1)
			for s := range sites {
				if square := along1[s] + along2[j][s]; square < least {
					nearest, least = s, square
				}
			}
			a, pixel := z[2*sites+3*nearest:][:3], coefficient[3*(i*n+j):][:3]
			pixel[0], pixel[1], pixel[2] = a[0], a[1], a[2]
		}
	}
}

// FromImage writes to coefficient, [n][n][3], the pixel of image that holds each pixel's centre. The image covers the
// unit square and is [rows][columns][3], or [rows][columns] for an isotropic material.
func FromImage(coefficient []float64, n int, image []float64, rows, columns int) {
	for i := range n {
		for j := range n {
			row, column := (2*i+1)*rows/(2*n), (2*j+1)*columns/(2*n)
			source := row*columns + column
			pixel := coefficient[3*(i*n+j):][:3]
			if len(image) == rows*columns {
				pixel[0], pixel[1], pixel[2] = image[source], 0, image[source]
			} else {
				copy(pixel, image[3*source:])
			}
		}
	}
}

// A material summarises a coefficient that is positive definite.
type material struct {
	mean11, mean22 float64
	contrast       float64 // the greatest eigenvalue over the least
}

func inspect(coefficient []float64, n int) (material, error) {
	var sum11, sum22, last11, last12, last22 float64
	least, greatest := math.Inf(1), 0.0
	for p := range n * n {
		a11, a12, a22 := coefficient[3*p], coefficient[3*p+1], coefficient[3*p+2]
		sum11 += a11
		sum22 += a22
		if p > 0 && a11 == last11 && a12 == last12 && a22 == last22 {
			continue
		}
		last11, last12, last22 = a11, a12, a22
		centre, radius := (a11+a22)/2, math.Hypot((a11-a22)/2, a12)
		if !(centre > radius) {
			return material{}, fmt.Errorf("pixel (%d, %d) has (a11, a12, a22) = (%g, %g, %g), "+
				"which is not positive definite",
				p/n, p%n, a11, a12, a22)
		}
		least, greatest = min(least, centre-radius), max(greatest, centre+radius)
	}
	switch {
	case least < leastEigenvalue || greatest > greatestEigenvalue:
		return material{}, fmt.Errorf("the coefficient has eigenvalues from %.3g to %.3g; "+
			"change its units to bring them within %g to %g",
			least, greatest, leastEigenvalue, greatestEigenvalue)
	case greatest > maxContrast*least:
		return material{}, fmt.Errorf("the coefficient has a contrast of %.3g; the limit is %g",
			greatest/least, float64(maxContrast))
	}
	return material{sum11 / float64(n*n), sum22 / float64(n*n), greatest / least}, nil
}

// scale is the unit in which the solver measures A.
func (m material) scale() float64 { return (m.mean11 + m.mean22) / 2 }
