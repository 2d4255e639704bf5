package propagation

import "fnmflow/analysis/response"

// Events are the statistics that give the probability of a Threshold.
var Events = []string{Above, Below, AtLeast, AtMost}

// A Threshold is the event that a value meets a bound.
type Threshold struct {
	response.Bound
	value int // among the chosen
}

func (t Threshold) statistic() string {
	switch {
	case t.Below && t.Inclusive:
		return AtMost
	case t.Below:
		return Below
	case t.Inclusive:
		return AtLeast
	}
	return Above
}

func (t Threshold) count(values []float64) float64 {
	sign, passed := 1.0, 0
	if t.Below {
		sign = -1
	}
	for _, y := range values {
		if sign*y > sign*t.Level || t.Inclusive && y == t.Level {
			passed++
		}
	}
	return float64(passed)
}
