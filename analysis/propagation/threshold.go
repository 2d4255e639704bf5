package propagation

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// A Threshold is the event that a value lies strictly above a level, or strictly below it.
type Threshold struct {
	Name  string
	Level float64
	Below bool

	value int // among the chosen
}

// ParseThreshold reads NAME>VALUE or NAME<VALUE.
func ParseThreshold(text string) (Threshold, error) {
	at := strings.LastIndexAny(text, "<>")
	level, err := strconv.ParseFloat(strings.TrimSpace(text[at+1:]), 64)
	if at < 1 || err != nil || math.IsNaN(level) || math.IsInf(level, 0) {
		return Threshold{}, errors.New("write 'NAME>NUMBER' or 'NAME<NUMBER', with the quotes that keep a shell from reading it")
	}
	return Threshold{Name: text[:at], Level: level, Below: text[at] == '<'}, nil
}

func (t Threshold) statistic() string {
	if t.Below {
		return Below
	}
	return Above
}

func (t Threshold) count(values []float64) float64 {
	sign, passed := 1.0, 0
	if t.Below {
		sign = -1
	}
	for _, y := range values {
		if sign*y > sign*t.Level {
			passed++
		}
	}
	return float64(passed)
}
