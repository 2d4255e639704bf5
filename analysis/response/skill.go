package response

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/sirupsen/logrus"
	"gonum.org/v1/gonum/floats"

	"fnmflow/analysis/surrogate"
	"fnmflow/fnm/score"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// RequireSkill returns an error unless the surrogate beats the mean in the values of y at the given positions. The
// held-out runs decide, unless they are nil, fewer than the validation rows, or all alike in a value. Otherwise each
// model must pass.
func (s *Surrogate) RequireSkill(positions []int, runs *HeldOut) error {
	var members []*surrogate.Member
	if s.ensemble != nil {
		members = s.ensemble.Members
	}
	byModel, validationRows := make([]score.Components, len(members)), 0
	for i, m := range members {
		byModel[i] = s.validationOf(m)
		for _, at := range positions {
			validationRows = max(validationRows, byModel[i][at].Rows)
		}
	}
	if runs != nil && runs.True.RawMatrix().Rows >= validationRows {
		scores := runs.scores()
		if err := s.refuseFailing("the model", scores, positions, "held-out runs", ""); err != nil {
			return err
		}
		positions = slices.DeleteFunc(slices.Clone(positions), func(at int) bool { return !scores[at].IsConstant() })
	}
	for i, m := range members {
		const remedy = "; if so few rows cannot tell, give more with --held-out"
		if err := s.refuseFailing(m.Path, byModel[i], positions, "validation rows", remedy); err != nil {
			return err
		}
		others, err := s.requireSkillInOperands(m, positions)
		if err != nil {
			return err
		}
		unscored := slices.DeleteFunc(others, func(at int) bool { return byModel[i][at].Rows > 0 })
		if err := s.judgeByErrors(m, lists.Pick(nil, s.Names, unscored)); err != nil {
			return err
		}
	}
	return nil
}

// ValidationRows returns the most rows on which a model was scored in a value of y.
func (s *Surrogate) ValidationRows(at int) (rows int) {
	for i := 0; s.ensemble != nil && i < len(s.ensemble.Members); i++ {
		rows = max(rows, s.validationOf(s.ensemble.Members[i])[at].Rows)
	}
	return rows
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

// judgeByErrors judges the named values of a model that has no scores for them. An older file has the relative error
// of each whole observable, all of which may lie in one value. That value must vary by more.
func (s *Surrogate) judgeByErrors(m *surrogate.Member, names []string) error {
	const warning = "%s has no validation scores to show that it beats the mean; check that with --held-out"
	if len(names) == 0 {
		return nil
	}
	if m.Training.ValidationErrors == nil {
		logrus.Warnf(warning, m.Path)
		return nil
	}
	alone, spreads, sizes, err := s.variationOf(m)
	if err != nil {
		return err
	}
	first, unjudged := 0, false
	for i, q := range alone.Observables {
		relative, known := m.Training.ValidationErrors[q.Name]
		for j, name := range alone.Names[first:][:q.Size()] {
			bound, spread := relative*sizes[i], spreads[first+j]
			switch {
			case !slices.Contains(names, name), m.IsConstant(q.Name, j):
			case !known:
				unjudged = true
			case !(bound < spread):
				return fmt.Errorf("%s cannot show that it beats the training mean in %q: its validation error allows "+
					"for %.3g there, and its predictions vary by %.3g. Train it again, or judge it with --held-out",
					m.Path, name, bound, spread)
			}
		}
		first += q.Size()
	}
	if unjudged {
		logrus.Warnf(warning, m.Path)
	}
	return nil
}

// variationOf returns one model as a surrogate over its training data, the standard deviation of each of its values
// there, and the mean norm of each observable.
func (s *Surrogate) variationOf(m *surrogate.Member) (alone *Surrogate, spreads, sizes []float64, err error) {
	const draws = 64
	ensemble := &surrogate.Ensemble{Members: []*surrogate.Member{m}, Schema: s.ensemble.Schema}
	source := Source{Models: []string{m.Path}, TrainingRanges: true}
	if alone, err = open(ensemble, source); err != nil {
		source.Priors = s.source.Priors // only that makes the fields of imported data
		if alone, err = open(ensemble, source); err != nil {
			return nil, nil, nil, err
		}
	}
	model, err := alone.NewMap(1)
	if err != nil {
		return nil, nil, nil, err
	}
	defer model.Close()
	dim, width, random := alone.Space.Dim(), len(alone.Names), rand.New(rand.NewPCG(1, 1))
	u, x, y := make([]float64, dim), make([]float64, dim), make([]float64, width)
	tally, rows := score.NewTally(quantity.Quantity{Components: []int{width}}), 0.0
	sizes, spreads = make([]float64, len(alone.Observables)), make([]float64, width)
	for range draws {
		for j := range u {
			u[j] = random.Float64()
		}
		alone.Space.Quantile(x, u)
		if err := model.Values(y, x); err != nil {
			return nil, nil, nil, err
		}
		if floats.HasNaN(y) {
			continue
		}
		tally.Add(y, y, nil)
		rows++
		rest := y
		for i, q := range alone.Observables {
			sizes[i] += (floats.Norm(rest[:q.Size()], 2) - sizes[i]) / rows
			rest = rest[q.Size():]
		}
	}
	for j, c := range tally.Components() {
		spreads[j] = c.Spread
	}
	return alone, spreads, sizes, nil
}

// Errors returns the RMSE of each value of y on the runs.
func (h HeldOut) Errors() (errors []float64) {
	for _, c := range h.scores() {
		errors = append(errors, c.RMSE)
	}
	return errors
}

// ValidationErrors returns the greatest RMSE that a model has in each value of y, or 0 if none has a score.
func (s *Surrogate) ValidationErrors() []float64 {
	errors := make([]float64, len(s.Names))
	for i := 0; s.ensemble != nil && i < len(s.ensemble.Members); i++ {
		for at, c := range s.validationOf(s.ensemble.Members[i]) {
			errors[at] = max(errors[at], c.RMSE)
		}
	}
	return errors
}
