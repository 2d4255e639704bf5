package response

import (
	"fmt"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/analysis/surrogate"
	"fnmflow/fnm/score"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// RequireSkill returns an error unless the surrogate beats the mean in the values of y at the given positions. The
// held-out runs decide, unless they are nil or fewer than the validation rows. Otherwise each model must pass.
func (s *Surrogate) RequireSkill(positions []int, runs *HeldOut) error {
	byModel, validationRows := make([]score.Components, len(s.ensemble.Members)), 0
	for i, m := range s.ensemble.Members {
		byModel[i] = s.validationOf(m)
		for _, at := range positions {
			validationRows = max(validationRows, byModel[i][at].Rows)
		}
	}
	if runs != nil && runs.True.RawMatrix().Rows >= validationRows {
		return s.refuseFailing("the model", runs.scores(), positions, "held-out runs", "")
	}
	for i, m := range s.ensemble.Members {
		const remedy = "; if so few rows cannot tell, give more with --held-out"
		if err := s.refuseFailing(m.Path, byModel[i], positions, "validation rows", remedy); err != nil {
			return err
		}
		if slices.ContainsFunc(positions, func(at int) bool { return byModel[i][at].Rows == 0 }) {
			logrus.Warnf("%s has no validation scores to show that it beats the mean; check that with --held-out",
				m.Path)
		}
	}
	return nil
}

// validationOf returns a model's score in each value of y. One that it lacks has no rows, and does not fail.
func (s *Surrogate) validationOf(m *surrogate.Member) (all score.Components) {
	for _, q := range s.Observables {
		components := m.Validation(q.Name)
		if len(components) != q.Size() {
			components = make(score.Components, q.Size())
		}
		all = append(all, components...)
	}
	return all
}

func (h HeldOut) scores() score.Components {
	rows, width := h.True.Dims()
	tally := score.NewTally(quantity.Quantity{Components: []int{width}})
	for i := range rows {
		tally.Add(h.True.RawRowView(i), h.Predicted.RawRowView(i), nil)
	}
	return tally.Components()
}

func (s *Surrogate) refuseFailing(model string, scores score.Components, positions []int, rows, remedy string) error {
	failing := slices.DeleteFunc(slices.Clone(positions), func(at int) bool { return !scores[at].Fails() })
	if len(failing) == 0 {
		return nil
	}
	first := scores[failing[0]]
	return fmt.Errorf(
		"%s does not clearly beat the training mean in %s: on %d %s, its RMSE in %q is %.3g, and the mean's %.3g. "+
			"Train on more runs, with every input that matters%s",
		model, lists.Quote(lists.Pick(nil, s.Names, failing)), first.Rows, rows,
		s.Names[failing[0]], first.RMSE, first.MeanRMSE, remedy)
}
