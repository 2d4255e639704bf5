package projection

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/quantity"
)

// A Net is an ε-net among the samples of some quantities. A sample is their values one after another, each channels
// first, and its squared norm is the sum of their squared norms in L2(μ).
type Net struct {
	// Centres holds the samples x_i, one after another, and Radius has the one value ε.
	Centres, Radius []float64
	mu              []float64 // of each value of a sample
}

func newNet(quantities []quantity.Quantity, centres int) (Net, error) {
	values := 0
	for _, q := range quantities {
		values += q.Size()
	}
	if most := min(MaxDimension, maxTable/max(values, 1)); centres < 1 || centres > most {
		return Net{}, fmt.Errorf("a net of %v must have from 1 to %d centres, not %d", quantities, most, centres)
	}
	n := Net{Centres: make([]float64, centres*values), Radius: []float64{0}}
	for _, q := range quantities {
		n.mu = append(n.mu, slices.Repeat(measureOf(q), q.Channels())...)
	}
	return n, nil
}

// Len returns the number of centres.
func (n Net) Len() int { return len(n.Centres) / len(n.mu) }

func (n Net) centre(i int) []float64 { return n.Centres[i*len(n.mu):][:len(n.mu)] }

func (n Net) distance(x []float32, centre []float64) float64 {
	sum := 0.0
	for i, weight := range n.mu {
		difference := float64(x[i]) - centre[i]
		sum += weight * difference * difference
	}
	return math.Sqrt(sum)
}

// choose takes the centres from among count samples, each the farthest from those before it. ε is overlap times the
// last such distance, which no sample's distance from the net exceeds.
func (n Net) choose(count int, sample func(i int) []float32, overlap float64) {
	distances, next, reach := slices.Repeat([]float64{math.Inf(1)}, count), 0, 0.0
	for c := range n.Len() {
		convert(n.centre(c), sample(next))
		for i := range distances {
			distances[i] = min(distances[i], n.distance(sample(i), n.centre(c)))
		}
		next = floats.MaxIdx(distances)
		reach = cmp.Or(distances[next], reach, 1) // once every sample is a centre, the last distance stays
	}
	n.Radius[0] = overlap * reach
}

// Project writes the coordinates of the Leray-Schauder projection (5) of x to dst, [Len]:
//
//	P x = Σ μ_i·x_i/Σ μ_i,   μ_i = max(0, ε − ‖x − x_i‖).
//
// It returns the distance to the nearest centre over ε. From 1 on, x is outside the net and (5) is 0/0. P x is then
// that nearest centre, which is what (5) tends to on the way out.
func (n Net) Project(dst []float64, x []float32) (distance float64) {
	for i := range dst {
		dst[i] = n.distance(x, n.centre(i)) / n.Radius[0]
	}
	nearest := floats.MinIdx(dst)
	distance = dst[nearest]
	for i, d := range dst {
		dst[i] = 0
		if d < 1 {
			dst[i] = 1 - d
		}
	}
	if !(distance < 1) {
		dst[nearest] = 1
	}
	floats.Scale(1/floats.Sum(dst), dst)
	return distance
}

// projectGradient adds to dx the gradient of dc·c, where c holds the coordinates that Project gave for x, at the given
// distance. Where a μ_i has a kink, at its centre and at its edge, its slope counts as 0.
// Outside the net, c is constant.
func (n Net) projectGradient(dx, dc, c []float64, x []float32, distance float64) {
	if !(distance < 1) {
		return
	}
	total, mean := n.Radius[0]*(1-distance)/floats.Max(c), floats.Dot(c, dc) // Σ μ_i, from the nearest centre's share
	for i, coordinate := range c {
		if coordinate == 0 {
			continue
		}
		centre := n.centre(i)
		if length := n.distance(x, centre); length > 0 {
			slope := (mean - dc[i]) / (total * length)
			for j, weight := range n.mu {
				dx[j] += slope * weight * (float64(x[j]) - centre[j])
			}
		}
	}
}
