package calibration

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// The prior of an unknown noise is log-normal. Its median is this share of the readings' spread over the prior, and
// one standard deviation is a factor of ten.
const usualNoise, noiseDoubt = 0.1, math.Ln10

// A noise is the standard deviation σ of a series' scaled readings: exp(centre + width·w), for a coordinate w that the
// chains sample unless the width is 0.
type noise struct {
	*series
	centre, width float64
}

// noiseOf centres an unknown noise where its prior and the scatter put it. A stated one is 1, unless the readings
// clearly scatter more. Then it returns a warning too.
func noiseOf(s *series) (n noise, warning string, err error) {
	// A noise that is stated so many times too small is likelier a wrong unit.
	const mostExcess = 3
	n.series = s
	if !s.isStated {
		return n, "", n.centreUnknown()
	}
	if s.freedom == 0 {
		return n, "", nil
	}
	excess := math.Sqrt(s.scatter / s.freedom)
	own := max(math.Sqrt(s.scatter)-math.Sqrt(s.unexplained), 0)
	chance := distuv.ChiSquared{K: s.freedom}.Survival(min(own*own, 1e100))
	complaint := fmt.Sprintf("the %d readings of %s scatter %.3g times as much as their noise",
		s.count(), s.name, excess)
	switch {
	case chance < incredible && excess > mostExcess:
		return n, "", fmt.Errorf("%s; check their units, and that the noise is that of one reading, "+
			"or leave it out to have it estimated", complaint)
	case chance < doubtful:
		n.centre = math.Log(excess)
		return n, complaint + ", so that is taken in its place", nil
	}
	return n, "", nil
}

func (n *noise) centreUnknown() error {
	switch {
	case n.count() == 1:
		return fmt.Errorf("%s has one reading, from which its noise cannot be estimated; give it in a column \"noise\"",
			n.name)
	case n.spread == 0:
		return fmt.Errorf("%s is the same in all held-out runs, so it says nothing of the parameters", n.name)
	case n.freedom > 0 && n.scatter <= square(1e-12*n.spread):
		return fmt.Errorf("the readings of %s do not scatter, so their noise cannot be estimated; "+
			"give it in a column \"noise\"", n.name)
	}
	ofPrior, ofScatter := 1/square(noiseDoubt), 2*n.freedom // precisions of log σ
	n.centre = ofPrior * math.Log(usualNoise*n.spread)
	if n.freedom > 0 {
		n.centre += ofScatter * math.Log(n.scatter/n.freedom) / 2
	}
	n.centre /= ofPrior + ofScatter
	n.width = 1.2 / math.Sqrt(ofPrior+ofScatter) // a little more, for the tail
	return nil
}

func (n noise) deviation(w float64) float64 { return math.Exp(n.centre + n.width*w) }

// misfit returns −log of the density of the scatter and of the prior of log σ, less the w²/2 that the chains add
// themselves, and its derivative in w.
func (n noise) misfit(w float64) (misfit, slope float64) {
	prior := (n.centre + n.width*w - math.Log(usualNoise*n.spread)) / noiseDoubt
	scatter := n.scatter / square(n.deviation(w))
	misfit = n.freedom*n.width*w + (scatter-n.freedom+prior*prior-w*w)/2
	return misfit, n.width*(n.freedom-scatter+prior/noiseDoubt) - w
}

// perReading returns the noise of one reading in its own unit, given σ, in root mean square.
func (n noise) perReading(deviation float64) float64 {
	sum := 0.0
	for _, r := range n.readings {
		sum += square(r.scale) * float64(r.count)
	}
	return deviation * math.Sqrt(sum/float64(len(n.readings)))
}
