package propagation

import (
	"fmt"
	"math"
	"slices"

	"fnmflow/analysis/response"
)

// checkSample returns an error if the model's values on the runs cannot be a random sample of its value v.
// Whatever the distribution, that of n draws strays from it by more than ε with a chance of at most 2·exp(−2nε²)
// (Dvoretzky, Kiefer and Wolfowitz). Runs and points that failed may have any value.
func (s *study) checkSample(d distribution, v int, predicted []float64) error {
	const chance, rounding = 1e-6, 1e-5 // of a false refusal; of the model, over its range
	if d.isConstant(v) {
		return nil
	}
	epsilon := func(n float64) float64 { return math.Sqrt(math.Log(4*float64(len(s.chosen))/chance) / (2 * n)) }
	r := d.histograms[v].ranking()
	failed := float64(s.Runs.Failed)
	runs := float64(len(predicted)) + failed
	slack := rounding * d.scalings[v].unit
	allowed := epsilon(runs) + epsilon(d.points)
	for i, y := range slices.Sorted(slices.Values(predicted)) {
		// These are the shares of the prior that lie surely below y, and surely above, and those of the runs that may.
		below, above := r.surelyBelow(y-slack)/d.points, r.surelyAbove(y+slack)/d.points
		runsBelow, runsAbove := (float64(i)+failed)/runs, (runs-float64(i+1))/runs
		if below-runsBelow > allowed || above-runsAbove > allowed {
			return fmt.Errorf("the held-out runs are no random sample of the prior: "+
				"the model's %s is under %.4g on %.0f%% of them, and on %.0f%% of the prior",
				s.nameOf(v), y, 100*float64(i)/float64(len(predicted)), 100*r.below(y)/r.count())
		}
	}
	return nil
}

// tooManyFailed reports whether over 1% of the runs failed, and more than one. The rest are then a biased sample.
func tooManyFailed(runs *response.HeldOut) bool {
	solved, _ := runs.True.Dims()
	return runs.Failed > max(1, (solved+runs.Failed)/100)
}

func failedRunsWarning(runs *response.HeldOut) string {
	solved, _ := runs.True.Dims()
	cause := fmt.Sprintf("the solver or the model has no value on %d of the %d held-out runs",
		runs.Failed, solved+runs.Failed)
	if tooManyFailed(runs) {
		return cause + ", and a correction from the others does not hold for the whole prior, " +
			"so the mean is not corrected; the statistics include the model's guesses where the solver fails. " +
			"Mend those runs, or draw new ones from a prior that avoids them"
	}
	return cause + "; the corrected mean's interval holds only if the model's error there " +
		"is no larger than on the others"
}
