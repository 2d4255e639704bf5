package surrogate

import (
	"errors"

	"fnmflow/quantity"
)

// OwnLayout runs the members on one thread and on their own grids, with the observables that need nothing but their
// inputs and outputs.
func OwnLayout() Layout {
	return Layout{
		Observables: func(m *Member) []quantity.Observable { return m.Observables },
		Field: func(*Member, string, []quantity.Axis) (quantity.Quantity, error) {
			return quantity.Quantity{}, errors.New("the model neither reads nor predicts that")
		},
		Threads: 1,
	}
}
