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

// sign is 1 if the event lies above the level, and −1 if below.
func (t Threshold) sign() float64 {
	if t.Below {
		return -1
	}
	return 1
}

func (t Threshold) meets(y float64) bool {
	return t.sign()*y > t.sign()*t.Level || t.Inclusive && y == t.Level
}

func (t Threshold) count(values []float64) float64 {
	passed := 0
	for _, y := range values {
		if t.meets(y) {
			passed++
		}
	}
	return float64(passed)
}
