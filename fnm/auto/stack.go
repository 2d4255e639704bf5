package auto

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// stack returns the shares w ≥ 0, Σw = 1, that minimise wᵀGw, where G holds the products of the candidates' residuals
// on so many rows. G's diagonal is raised by more for fewer rows, as their errors may cancel by chance.
func stack(residuals [][]float64, rows int) []float64 {
	const sweeps, leastShare, caution = 100, 0.05, 4
	n := len(residuals)
	shares, products := make([]float64, n), make([][]float64, n)
	var sound []int
	best := 0
	for i, own := range residuals {
		for _, other := range residuals {
			products[i] = append(products[i], floats.Dot(own, other))
		}
		products[i][i] *= 1 + caution/float64(max(rows, 1))
		if products[i][i] < math.Inf(1) {
			sound = append(sound, i)
		}
		if products[i][i] < math.Inf(1) && !(products[best][best] <= products[i][i]) {
			best = i
		}
	}
	shares[best] = 1
	// Each step moves the best amount from one share to another.
	for range sweeps {
		for _, i := range sound {
			for _, j := range sound {
				slope, curvature := 0.0, products[i][i]-2*products[i][j]+products[j][j]
				for _, k := range sound {
					slope += (products[i][k] - products[j][k]) * shares[k]
				}
				if slope > 0 && curvature > 0 {
					moved := min(slope/curvature, shares[i])
					shares[i], shares[j] = shares[i]-moved, shares[j]+moved
				}
			}
		}
	}
	total := 0.0
	for i, share := range shares {
		if share < leastShare {
			shares[i] = 0
		}
		total += shares[i]
	}
	for i := range shares {
		shares[i] /= total
	}
	return shares
}
