package train

import "math"

// A Schedule returns the factor on the learning rate when a fraction of training, from 0 up to 1, is done.
type Schedule func(done float64) float64

// Staircase divides training into equal stages, and multiplies the rate by factor after each.
func Staircase(stages int, factor float64) Schedule {
	return func(done float64) float64 { return math.Pow(factor, math.Floor(done*float64(stages))) }
}

// Triangle rises in a line during the fraction warmUp of training, then falls in a line to zero.
func Triangle(warmUp float64) Schedule {
	return func(done float64) float64 { return min(done/warmUp, (1-done)/(1-warmUp)) }
}

// Cosine falls along half a wave of the cosine, to the factor last.
func Cosine(last float64) Schedule {
	return func(done float64) float64 { return last + (1-last)*(1+math.Cos(math.Pi*done))/2 }
}
