package quantity

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// Unbounded stands, with either sign, for the bound that a TruncatedNormal prior lacks. JSON has no infinity.
const Unbounded = math.MaxFloat64

// A distribution is that of one continuous value. Prob is its density.
type distribution interface {
	Quantile(u float64) float64
	Prob(x float64) float64
}

// distribution returns that of each component, or nil for a kind that draw.go writes out.
func (p Prior) distribution() distribution {
	switch p.Kind {
	case TruncatedNormal:
		return newTruncatedNormal(p)
	case LogNormal:
		return p.logNormal()
	case Weibull:
		return distuv.Weibull{K: p.Shape, Lambda: p.Scale}
	case Gumbel:
		return distuv.GumbelRight{Mu: p.Location, Beta: p.Scale}
	case Beta:
		return stretched{distuv.Beta{Alpha: p.Alpha, Beta: p.Beta}, p.Low, p.High}
	case Triangular:
		return stretched{distuv.NewTriangle(0, 1, (p.Mode-p.Low)/(p.High-p.Low), nil), p.Low, p.High}
	}
	return nil
}

// logNormal has σ² = log(1 + (Std/Mean)²) and μ = log Mean − σ²/2.
func (p Prior) logNormal() distuv.LogNormal {
	variation := p.Std / p.Mean
	variance := math.Log1p(variation * variation)
	return distuv.LogNormal{Mu: math.Log(p.Mean) - variance/2, Sigma: math.Sqrt(variance)}
}

// validateContinuous checks the settings of the kinds that have a distribution. The range is known to be valid.
func (p Prior) validateContinuous() error {
	const leastMass = 1e-12
	for _, setting := range map[string][]NamedNumber{
		TruncatedNormal: {{"standard deviation", p.Std}},
		LogNormal:       {{"mean", p.Mean}, {"standard deviation", p.Std}},
		Weibull:         {{"shape", p.Shape}, {"scale", p.Scale}},
		Gumbel:          {{"scale", p.Scale}},
		Beta:            {{"alpha", p.Alpha}, {"beta", p.Beta}},
	}[p.Kind] {
		if !(setting.Value > 0) {
			return fmt.Errorf("the prior of %q has %s %g; it must be positive", p.Column, setting.Name, setting.Value)
		}
	}
	switch {
	case p.Kind == Triangular && !(p.Low <= p.Mode && p.Mode <= p.High):
		return fmt.Errorf("the prior of %q has its mode %g outside [%g, %g]", p.Column, p.Mode, p.Low, p.High)
	case p.Kind == TruncatedNormal && !(newTruncatedNormal(p).mass > leastMass):
		return fmt.Errorf("the prior of %q has next to no probability within its bounds; check their units", p.Column)
	case (p.Kind == Beta || p.Kind == Triangular) && !IsFinite(p.High-p.Low),
		p.distribution() != nil && !IsFinite(p.distribution().Quantile(inside(1))):
		return fmt.Errorf("the prior of %q draws numbers too large to store", p.Column)
	}
	return nil
}

// inside keeps a probability off 0 and 1, where a quantile may be infinite.
func inside(u float64) float64 {
	const margin = 0x1p-53
	return min(max(u, margin), 1-margin)
}

// slopeOf returns the derivative of the quantile at u, or 0 where that rounds onto a bound that has no density.
func slopeOf(d distribution, u float64) float64 {
	if density := d.Prob(d.Quantile(inside(u))); density > 0 {
		return 1 / density
	}
	return 0
}

// stretched moves a distribution from [0, 1] to [low, high].
type stretched struct {
	unit      distribution
	low, high float64
}

func (s stretched) Quantile(u float64) float64 {
	return min(s.low+(s.high-s.low)*s.unit.Quantile(u), s.high)
}

func (s stretched) Prob(x float64) float64 {
	return s.unit.Prob((x-s.low)/(s.high-s.low)) / (s.high - s.low)
}

// A truncatedNormal has the probabilities from start to start + mass of a normal distribution. It is mirrored if its
// bounds lie mostly above the mean, since small probabilities have more digits.
type truncatedNormal struct {
	normal                 distuv.Normal
	low, high, start, mass float64
	mirrored               bool
}

func newTruncatedNormal(p Prior) truncatedNormal {
	t := truncatedNormal{normal: distuv.Normal{Mu: p.Mean, Sigma: p.Std}, low: p.Low, high: p.High}
	a, b := (p.Low-p.Mean)/p.Std, (p.High-p.Mean)/p.Std
	t.mirrored = a+b > 0
	if t.mirrored {
		a, b = -b, -a
	}
	t.start = distuv.UnitNormal.CDF(a)
	t.mass = distuv.UnitNormal.CDF(b) - t.start
	return t
}

func (t truncatedNormal) Quantile(u float64) float64 {
	scale := t.normal.Sigma
	if t.mirrored {
		u, scale = 1-u, -scale
	}
	w := distuv.UnitNormal.Quantile(min(t.start+u*t.mass, inside(1)))
	return min(max(t.normal.Mu+scale*w, t.low), t.high)
}

func (t truncatedNormal) Prob(x float64) float64 { return t.normal.Prob(x) / t.mass }
