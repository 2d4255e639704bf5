package quantity

import (
	"fmt"
	"slices"
)

// Physics is what a problem declares about all its samples. Data sets carry it, and models keep it.
type Physics struct {
	// Problem names a built-in problem, and is empty for other data.
	Problem     string       `json:"problem,omitempty"`
	Symmetries  []Symmetry   `json:"symmetries,omitempty"`
	Homogeneity *Homogeneity `json:"homogeneity,omitempty"`
	// ShiftInvariant says that shifting the input fields along their periodic axes shifts the output fields with them
	// and leaves the output vectors as they are.
	ShiftInvariant bool `json:"shift_invariant,omitempty"`
	// Geometry holds the numbers that the problem needs, besides its parameters, to make its input fields.
	Geometry map[string][]float64 `json:"geometry,omitempty"`
	// Solvers describes what made the samples, as far as Problem leaves that open, and whatever the grid. A data set
	// has at most one, and a model those of all its data.
	Solvers []string `json:"solvers,omitempty"`
}

// ValidateOn reports the first declaration that does not fit one of the quantities, those of its own axes included.
// Declarations about other quantities are passed over.
func (p Physics) ValidateOn(quantities ...Quantity) error {
	for _, q := range quantities {
		if err := q.ValidatePoints(); err != nil {
			return err
		}
		for _, s := range p.Symmetries {
			if err := s.validateOn(q); err != nil {
				return err
			}
		}
		if p.Homogeneity != nil {
			if err := p.Homogeneity.validateOn(q); err != nil {
				return err
			}
		}
	}
	return nil
}

// Homogeneity says that a sample stays a true sample when each channel is multiplied by sᵈ, for any s > 0.
type Homogeneity struct {
	// Degrees holds d, which is 0 or 1, for each channel of a column. A column that is absent has no known degrees.
	Degrees map[string][]int `json:"degrees"`
	// Scales lists, for an input column, positive channels of degree 1. Their mean is a measure of the sample's s.
	Scales map[string][]int `json:"scales"`
}

// Covers reports whether the degrees of each of the quantities are known. A nil Homogeneity covers nothing.
func (h *Homogeneity) Covers(quantities ...Quantity) bool {
	return h != nil && !slices.ContainsFunc(quantities, func(q Quantity) bool { return h.Degrees[q.Name] == nil })
}

func (h *Homogeneity) validateOn(q Quantity) error {
	degrees := h.Degrees[q.Name]
	if degrees != nil && (len(degrees) != q.Channels() || slices.Min(degrees) < 0 || slices.Max(degrees) > 1) {
		return fmt.Errorf("the degrees of homogeneity of %v are %v; each channel needs a 0 or a 1", q, degrees)
	}
	for _, c := range h.Scales[q.Name] {
		if c < 0 || c >= len(degrees) || degrees[c] != 1 {
			return fmt.Errorf("the scale of %v is taken from channel %d, which is not one of degree 1", q, c)
		}
	}
	return nil
}
