package proposal

import (
	"cmp"
	"math"
	"slices"
)

// A scale measures a parameter from the median of its prior, in interquartile ranges.
type scale struct {
	// logarithmic takes log(x + shift) first.
	logarithmic bool
	shift       float64
	// quantiles are the least value, the quartiles and the greatest.
	quantiles    [5]float64
	origin, unit float64
}

// scalesOf takes the logarithm of each parameter that is then the more symmetric.
func scalesOf(pool []*point) []scale {
	scales := make([]scale, len(pool[0].x))
	for j := range scales {
		values := collect(pool, func(p *point) float64 { return p.x[j] })
		slices.Sort(values)
		var s scale
		for k := range s.quantiles {
			s.quantiles[k] = values[k*(len(values)-1)/4]
		}
		least, low, middle, high := s.quantiles[0], s.quantiles[1], s.quantiles[2], s.quantiles[3]
		s.logarithmic = least > 0 && high > 1.5*low && middle < (math.Sqrt(low*high)+(low+high)/2)/2
		scales[j] = s.sized()
	}
	return scales
}

// shifted returns the scale of log(x + shift).
func (s scale) shifted(shift float64) scale {
	s.logarithmic, s.shift = true, shift
	return s.sized()
}

func (s scale) sized() scale {
	s.origin, s.unit = 0, 1
	at := func(k int) float64 { return s.apply(s.quantiles[k]) }
	s.origin, s.unit = at(2), cmp.Or(at(3)-at(1), at(4)-at(0), 1)
	return s
}

func (s scale) apply(x float64) float64 {
	if s.logarithmic {
		x = math.Log(max(x+s.shift, math.SmallestNonzeroFloat32))
	}
	return (x - s.origin) / s.unit
}
