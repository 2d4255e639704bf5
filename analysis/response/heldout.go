package response

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/sirupsen/logrus"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"fnmflow/analysis/surrogate"
	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// HeldOut holds the observables of solver runs that no model was trained on, a row for each run.
type HeldOut struct {
	True, Predicted *mat.Dense
	// Deviations holds those that a Map gives.
	Deviations *mat.Dense
	// Failed counts the runs that are left out because the solver or a model failed on them.
	Failed int
	// OtherPrior, unless empty, names a column that was drawn from another prior than the surrogate's: the file says
	// so, or its values show it.
	OtherPrior string
}

// HeldOut predicts the rows of a data set. It is an error if they do not fit the models, if they were chosen and not
// drawn, if a model saw one, or if fewer than two can be compared.
func (s *Surrogate) HeldOut(ctx context.Context, path string, threads int) (h HeldOut, err error) {
	data, err := s.openRuns(ctx, path)
	if err != nil {
		return h, err
	}
	defer data.Close()
	if err := data.CheckHeldOut(); err != nil {
		return h, err
	}
	models, err := s.openModels(threads)
	if err != nil {
		return h, err
	}
	defer models.Close()
	truth, err := surrogate.NewTruth(data, models.Given, models.Results)
	if err != nil {
		return h, err
	}
	if data, err = s.read(data, truth.Columns); err != nil {
		return h, err
	}
	runs, err := s.predictRuns(ctx, models, truth, data)
	if err != nil {
		return h, err
	}
	width := len(s.Names)
	rows := len(runs.truth) / width
	if rows < 2 {
		return h, fmt.Errorf("%s: %d of its %d rows are solved and predicted, and the model's error takes at least 2",
			path, rows, data.Rows())
	}
	h.Failed = data.Rows() - rows
	if h.Failed > 0 {
		logrus.Warnf("%s: left out %d of %d rows, on which the solver or the model failed", path, h.Failed, data.Rows())
	}
	h.True, h.Predicted = mat.NewDense(rows, width, runs.truth), mat.NewDense(rows, width, runs.predicted)
	h.Deviations = mat.NewDense(rows, width, runs.deviations)
	if h.OtherPrior = s.Space.differingColumn(data.Priors); h.OtherPrior == "" {
		h.OtherPrior, err = s.undrawn(runs.given, h.Failed)
	}
	return h, err
}

// predictedRuns are rows of y, with some of what the models were given for them.
type predictedRuns struct {
	truth, predicted, deviations []float64
	given                        givenSample
}

// predictRuns returns the rows of y on which neither the solver nor a model fails. It predicts them from the stored
// inputs, which tell whether a model saw them.
func (s *Surrogate) predictRuns(
	ctx context.Context, models *surrogate.Surrogate, truth *surrogate.Truth, data *artifacts.Dataset,
) (runs predictedRuns, err error) {
	solvedAgain, err := s.ensemble.SawOnOtherGrid(ctx, data)
	if err != nil {
		return runs, err
	}
	given := make([][]float64, len(models.Given))
	err = data.Scan(quantity.Names(truth.Columns), nil, func(b *artifacts.Batch) error {
		for row, failure := range b.Failures {
			if failure != "" {
				continue
			}
			for column := range given {
				given[column] = b.Sample(column, row)
			}
			models.Load(given)
			if m := cmp.Or(models.TrainedOn(0), solvedAgain[b.Rows[row]]); m != nil {
				return fmt.Errorf("%s: id %d: %s was trained on this row; hold out other rows",
					data.Path, b.IDs[row], m.Path)
			}
			p, err := models.PredictWithDeviations(s.kept != nil)
			if err != nil {
				return fmt.Errorf("%s: id %d: %w", data.Path, b.IDs[row], err)
			}
			results, undefined := truth.Of(b, row)
			if undefined != nil || p.Outcomes[0].Failed() {
				continue
			}
			runs.given.add(given)
			for r, values := range p.Values {
				runs.truth = append(runs.truth, results[r]...)
				runs.predicted = append(runs.predicted, values...)
				runs.deviations = append(runs.deviations, p.Deviations[r]...)
			}
		}
		return ctx.Err()
	})
	return runs, err
}

// read checks that the data fits the models and has the columns, and returns it in their order.
func (s *Surrogate) read(data *artifacts.Dataset, columns []quantity.Quantity) (*artifacts.Dataset, error) {
	data, err := s.ensemble.Read(data)
	if err != nil {
		return nil, err
	}
	if err := data.Expect(columns...); err != nil {
		return nil, err
	}
	samePoints := func(a, b quantity.Axis) bool {
		return a.Len() == b.Len() &&
			floats.Distance(a.Coordinates, b.Coordinates, math.Inf(1)) <= quantity.SingleRounding*a.Length()
	}
	for _, q := range columns {
		stored, _ := data.Column(q.Name)
		axes := quantity.PixelsOf(data.Observables).Beside(stored.Quantity, q).Axes
		if data.StatesGrid(q.Name) && !slices.EqualFunc(q.Axes, axes, samePoints) {
			return nil, fmt.Errorf("%s: has %v on other points than the model; store the runs on its grid",
				data.Path, q)
		}
	}
	return data.Arranged(columns...)
}

// differingColumn returns the first column that the stated priors draw, and draw otherwise than the space does.
func (s *Space) differingColumn(stated []quantity.Prior) string {
	of := func(priors []quantity.Prior, column string) []quantity.Prior {
		return slices.DeleteFunc(slices.Clone(priors), func(p quantity.Prior) bool { return p.Column != column })
	}
	for _, p := range stated {
		if !slices.Equal(of(stated, p.Column), of(s.priors, p.Column)) {
			return p.Column
		}
	}
	return ""
}
