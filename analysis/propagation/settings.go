package propagation

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"fnmflow/analysis/response"
)

// Limits on what is asked for. The last two bound the memory.
const (
	LeastPoints = 2 * replicates
	MostPoints  = 1 << 34
	mostValues  = 1 << 12
	mostIndices = 1 << 17
)

// Settings say what to estimate, and how well.
type Settings struct {
	// Points is the size of the design for the distribution, and SobolPoints the number of pairs for the indices.
	// Each is rounded up to whole replicates. If it is 0, it follows from the surrogate's Cost.
	Points, SobolPoints int
	Seed                uint64
	// Observables names values, whole observables or formulas. None means all.
	Observables []string
	Quantiles   []float64
	Thresholds  []Threshold
	// Indices is ByParameter, ByColumn or NoIndices. By parameter, a field's terms after the first Terms share one.
	Indices string
	Terms   int
	// Confidence is that of every interval. MostFailed is the share of the evaluations that may fail.
	Confidence, MostFailed float64
	// Extrapolate trusts the model far from the data.
	Extrapolate bool
	// Runs, unless nil, are solver runs at random points of the prior.
	Runs *response.HeldOut

	Threads int
	// Progress, unless nil, starts a count of evaluations.
	Progress func(label string, total int) (advance func(int))
}

// DefaultSettings returns the settings that the stage starts from.
func DefaultSettings() Settings {
	return Settings{
		Seed: 1, Quantiles: []float64{0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99},
		Indices: ByParameter, Terms: 32, Confidence: 0.95, MostFailed: 0.001, Threads: 1,
	}
}

// sized fills in the sizes of the designs. By default each takes some seconds of one core, unless the model is slow.
func (s Settings) sized(cost, groups int) Settings {
	const budget, least, most, leastPairs = 1 << 38, 1 << 10, 1 << 20, 1 << 8
	powerOfTwo := func(n int) int { return 1 << (bits.Len(uint(n)) - 1) }
	whole := func(n int) int { return (n + replicates - 1) / replicates * replicates }
	s.Points = whole(cmp.Or(s.Points, powerOfTwo(min(max(budget/max(cost, 1), least), most))))
	s.SobolPoints = whole(cmp.Or(s.SobolPoints, powerOfTwo(max(s.Points/(groups+2), leastPairs))))
	if groups == 0 {
		s.SobolPoints = 0
	}
	return s
}

// choose returns the positions in y of the values to study, which include those with thresholds, and those thresholds.
func (s Settings) choose(surrogate *response.Surrogate) (chosen []int, thresholds []Threshold, err error) {
	for at := 0; at < len(surrogate.Names) && len(s.Observables) == 0; at++ {
		chosen = append(chosen, at)
	}
	for _, name := range s.Observables {
		positions, err := surrogate.ObserveAll(name)
		if err != nil {
			return nil, nil, err
		}
		isChosen := func(at int) bool { return slices.Contains(chosen, at) }
		chosen = append(chosen, slices.DeleteFunc(positions, isChosen)...)
	}
	place := func(name string) int {
		at, missing := surrogate.Observe(name)
		err = cmp.Or(err, missing)
		if !slices.Contains(chosen, at) {
			chosen = append(chosen, at)
		}
		return slices.Index(chosen, at)
	}
	for _, t := range s.Thresholds {
		t.value = place(t.Name)
		thresholds = append(thresholds, t)
	}
	if len(chosen) > mostValues {
		return nil, nil, fmt.Errorf("the model gives %d values, and at most %d are studied at once; "+
			"choose some with --observable", len(chosen), mostValues)
	}
	return chosen, thresholds, cmp.Or(err, surrogate.CheckObservables())
}

// Observe gives the surrogate the formulas that the settings state, as it must have them to read held-out runs.
func (s Settings) Observe(surrogate *response.Surrogate) error {
	_, _, err := s.choose(surrogate)
	return err
}
