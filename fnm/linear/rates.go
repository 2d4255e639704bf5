package linear

import "math"

// A Rate is a bound N^(−Exponent), times log N if Log is set, on the squared test error. The Exponent is NaN where
// the theorem's assumptions fail.
type Rate struct {
	Exponent float64
	Log      bool
}

// At returns the bound at N = n, up to its constant. Its logarithm is log 2N, as in (34), which is positive at N = 1.
func (r Rate) At(n float64) float64 {
	bound := math.Pow(n, -r.Exponent)
	if r.Log {
		bound *= math.Log(2 * n)
	}
	return bound
}

var noRate = Rate{Exponent: math.NaN()}

// Inputs are the training and test distributions, whose covariances decay as j^(−2·Alpha) and j^(−2·TestAlpha).
type Inputs struct {
	Alpha     float64 `json:"alpha"`
	TestAlpha float64 `json:"test_alpha"`
}

// admissible is assumption (A2).
func (in Inputs) admissible() bool { return in.Alpha > 0.5 && in.TestAlpha >= 0 }

// EndToEndRate is Theorem 4.8: the truth f lies in H^s, and the prior is the best for it.
func (in Inputs) EndToEndRate(s float64) Rate { return in.EndToEndRateWithPrior(s, s+0.5) }

// EndToEndRateWithPrior is Theorem A.1: the truth f lies in H^s, and the prior's variances decay as j^(−2p).
func (in Inputs) EndToEndRateWithPrior(s, p float64) Rate {
	if !in.admissible() || s < 0 || p <= 0.5 || in.Alpha+s <= 1 {
		return noRate
	}
	bias := (in.TestAlpha + s) / (in.Alpha + p)
	variance := saturating(in.Alpha+0.5-in.TestAlpha, in.Alpha+p)
	if bias < variance.Exponent {
		return Rate{Exponent: bias}
	}
	return variance
}

// FullFieldRate is Theorem 4.9: the eigenvalues of L lie in H^β, and |q(φ_j)|² ≲ j^(−2r−1).
func (in Inputs) FullFieldRate(beta, r float64) Rate {
	if !in.admissible() || min(in.Alpha, in.TestAlpha+r+0.5)+beta <= 0 {
		return noRate
	}
	return saturating(in.Alpha-in.TestAlpha-r, in.Alpha+beta+0.5)
}

// FullFieldSobolevRate is Theorem A.2, which asks only that the coefficients of q lie in H^r.
func (in Inputs) FullFieldSobolevRate(beta, r float64) Rate { return in.FullFieldRate(beta, r-0.5) }

// saturating returns the rate 1 − shortfall/scale, which stops at 1, and has a logarithm just where it gets there.
func saturating(shortfall, scale float64) Rate {
	const rounding = 1e-12 // 0.7 + 0.5 − 1.2 must count as zero
	if shortfall > rounding {
		return Rate{Exponent: 1 - shortfall/scale}
	}
	return Rate{Exponent: 1, Log: shortfall >= -rounding}
}

// Exponents is Corollary 4.11, as (40): the two rates without a shift, which depend on α and β through their sum alone.
// They meet at r = −1/2, and at r = −smoothness − 1/2, where both are zero.
func Exponents(smoothness, r float64) [len(Estimators)]float64 {
	return [...]float64{endToEnd: 1 - 1/(2+2*smoothness+2*r), fullField: 1 - 2*max(-r, 0)/(1+2*smoothness)}
}
