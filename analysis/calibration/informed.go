package calibration

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"fnmflow/quantity"
)

// The reasons that a parameter is not informed.
const (
	unread        = "that is no input of the model; train with every input that matters"
	insensitive   = "the predicted readings hardly respond; measure something else"
	confounded    = "other parameters can make up for a change; measure something else, or fix one with --priors"
	hiddenByModel = "the model's error hides the effect; train on more runs"
	hiddenByNoise = "the noise hides the effect; measure more, or more precisely"
)

// leastInformation, in nats, is that of a posterior a fifth narrower than the prior, or a third of a deviation off it.
const leastInformation = 0.05

// explainUninformed gives a reason to each parameter whose posterior is about its prior. It draws that parameter anew
// at some draws, and sets the change of the fit against the spread over the prior, the noise and the model's error.
func (p *Posterior) explainUninformed(e *evaluator, draws [][]float64, prior *mat.Dense) {
	const mostEvaluations, fewestDraws, slight = 4096, 4, 0.01
	var uninformed []int
	for j, m := range p.Marginals {
		if m.information() < leastInformation {
			uninformed = append(uninformed, j)
		}
	}
	if uninformed == nil {
		return
	}
	n := min(max(mostEvaluations/len(uninformed), fewestDraws), len(draws))
	effects := make([]effect, len(p.Marginals))
	for i := range n {
		w := draws[i*len(draws)/n]
		e.misfit(nil, w)
		before := slices.Clone(e.fitted)
		for _, j := range uninformed {
			own := e.x[j]
			e.x[j] = prior.At(i, j)
			if e.predictAtX() {
				effects[j].add(e, floats.SubTo(e.residual, e.fitted, before), 1/float64(n))
			}
			e.x[j] = own
		}
	}
	for _, j := range uninformed {
		reason := hiddenByNoise
		switch effect := effects[j]; {
		case effect.overBoth > 1:
			reason = confounded
		case effect.overSpread < slight*slight && slices.Contains(p.surrogate.Unread, p.Marginals[j].Column):
			reason = unread
		case effect.overSpread < slight*slight:
			reason = insensitive
		case effect.overNoise > 1:
			reason = hiddenByModel
		}
		p.Marginals[j].Uninformed = reason
	}
}

// An effect is the mean square of a change of the components, in three measures.
type effect struct{ overSpread, overNoise, overBoth float64 }

// add overwrites the change.
func (f *effect) add(e *evaluator, change []float64, share float64) {
	for _, n := range e.noises {
		own := change[n.first:][:n.components()]
		squares := share * floats.Dot(own, own) / 2 // both ends of the change vary
		f.overNoise += squares / e.variances[n.first]
		if n.spread > 0 {
			f.overSpread += squares / (square(n.spread) * float64(len(n.readings)))
		}
	}
	f.overBoth += share * e.whiten(change) / 2
}

// information is the Kullback-Leibler divergence from the prior: that of the levels if they are few, and otherwise as
// if both were normal.
func (m Marginal) information() (sum float64) {
	if m.Levels == nil || len(m.Levels) == quantity.MaxChoices {
		ratio, shift := m.Deviation/m.Prior.Deviation, (m.Mean-m.Prior.Mean)/m.Prior.Deviation
		return (ratio*ratio+shift*shift-1)/2 - math.Log(ratio)
	}
	for _, l := range m.Levels {
		if l.Probability > 0 {
			sum += l.Probability * math.Log(l.Probability/l.Prior)
		}
	}
	return sum
}
