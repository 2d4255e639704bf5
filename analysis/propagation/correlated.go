package propagation

import (
	"context"
	"fmt"

	"fnmflow/analysis/response"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// Under correlation the indices keep their definitions (Kucherenko, Tarantola and Annoni 2012),
//
//	first = Var E[y | group]/V        total = E Var[y | all others]/V,
//
// but each takes its own AB. For the first it has the group's parameters of B, and for the total all others of A. The
// rest is drawn given those.

// exchanges has those two ways to make AB for one group. They are nil if it is correlated with nothing.
type exchanges struct{ first, total quantity.Exchange }

func exchangesOf(space *response.Space, groups []response.Group) (all []exchanges) {
	for _, g := range groups {
		first, total := space.Copula.Exchanges(g.Coordinates)
		all = append(all, exchanges{first, total})
	}
	return all
}

// evaluateExchanged writes the values at the mixed points to dst, once exchange has set their correlated coordinates.
func (w *worker) evaluateExchanged(ctx context.Context, dst []float64, exchange quantity.Exchange) error {
	dim := w.Space.Dim()
	for row := 0; row < len(w.mixed); row += dim {
		exchange(w.mixed[row:], w.a[row:], w.b[row:])
	}
	err := w.evaluate(ctx, dst, w.parameters(w.mixed))
	copyCoordinates(w.mixed, w.a, dim, w.Space.Copula.Coordinates)
	return err
}

// correlatedGroups counts those that take a second evaluation.
func (s *study) correlatedGroups() (n int) {
	for _, e := range s.exchanges {
		if e.first != nil {
			n++
		}
	}
	return n
}

// correlationNote says what the indices mean, if there are any of correlated parameters.
func (s *study) correlationNote() string {
	if s.correlatedGroups() == 0 {
		return ""
	}
	return fmt.Sprintf("%s are correlated, so the indices are Kucherenko's: a first-order index includes what a "+
		"parameter tells of the others, and a total index is only what no other explains, so it may be the smaller",
		lists.Quote(lists.Pick(nil, s.Space.Names, s.Space.Copula.Coordinates)))
}
