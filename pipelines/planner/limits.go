package planner

import (
	"strconv"

	"fnmflow/solvers/euler"
	"fnmflow/solvers/integral"
)

// numberOr returns a setting that is a number, or otherwise if it is left out.
func numberOr[T int | float64](s settings, name string, otherwise T) T {
	if number, err := strconv.ParseFloat(s[name], 64); err == nil {
		return T(number)
	}
	return otherwise
}

func checkGrid(check func(points int) error) func(settings) error {
	return func(s settings) error {
		if s["grid"] == "" {
			return nil
		}
		return check(numberOr(s, "grid", 0))
	}
}

func checkAirfoil(s settings) error {
	p := euler.Default()
	p.Mach, p.Incidence = numberOr(s, "mach", p.Mach), numberOr(s, "aoa", p.Incidence)
	p.Side, p.Wake, p.Outward = numberOr(s, "side-cells", p.Side), numberOr(s, "wake-cells", p.Wake), numberOr(s, "outward-cells", p.Outward)
	return p.Validate()
}

func checkIntegral(s settings) error {
	return integral.Forcing{Modes: numberOr(s, "kl-dim", 1), Layer: numberOr(s, "layer", 0.0)}.Validate()
}
