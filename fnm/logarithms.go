package fnm

import (
	"fmt"
	"math"
	"slices"

	"fnmflow/quantity"
)

// logarithms lists, by input, the values that a model reads as their logarithm. A log-uniform parameter spreads over
// decades, and on a linear scale nearly all its samples would look alike.
type logarithms map[string][]int

// logUniformValues returns the values of the model's inputs that a log-uniform prior draws.
func (m *Model) logUniformValues() logarithms {
	found, filled := logarithms{}, map[string]int{}
	for _, p := range m.Priors {
		first, i := filled[p.Column], slices.Index(quantity.Names(m.Inputs), p.Column)
		filled[p.Column] += p.Dim
		for j := first; p.Kind == quantity.LogUniform && i >= 0 && !m.Inputs[i].IsField() && j < min(first+p.Dim, m.Inputs[i].Size()); j++ {
			found[p.Column] = append(found[p.Column], j)
		}
	}
	return found
}

// validateOn reports a position that no vector among the inputs has.
func (l logarithms) validateOn(inputs []quantity.Quantity) error {
	for name, positions := range l {
		i := slices.Index(quantity.Names(inputs), name)
		if i < 0 || inputs[i].IsField() || slices.ContainsFunc(positions, func(j int) bool { return j < 0 || j >= inputs[i].Size() }) {
			return fmt.Errorf("the model reads the logarithms of the values %v of %q, which is no such vector among its inputs", positions, name)
		}
	}
	return nil
}

// take replaces the listed values of a sample of q by their logarithms.
func (l logarithms) take(q quantity.Quantity, sample []float64) error {
	for _, j := range l[q.Name] {
		if !(sample[j] > 0) {
			return fmt.Errorf("%s is %g, but its prior is log-uniform, so it must be positive", q.ChannelName(j), sample[j])
		}
		sample[j] = math.Log(sample[j])
	}
	return nil
}

// chain turns a gradient with respect to what take leaves of a sample into that with respect to the sample.
func (l logarithms) chain(q quantity.Quantity, gradient, sample []float64) {
	for _, j := range l[q.Name] {
		gradient[j] /= sample[j]
	}
}
