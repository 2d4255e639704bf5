package knob

import (
	"os"
	"strconv"
)

func F(name string, def float64) float64 {
	if v, err := strconv.ParseFloat(os.Getenv("K_"+name), 64); err == nil {
		return v
	}
	return def
}
func I(name string, def int) int { return int(F(name, float64(def))) }
