package inference

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"fnmflow/analysis"
	"fnmflow/analysis/conformal"
	"fnmflow/artifacts"
	"fnmflow/fnm/score"
	"fnmflow/quantity"
)

// A scorer compares a surrogate, and the training mean, with the truth in a data set.
type scorer struct {
	*surrogate
	data   *artifacts.Dataset
	labels labels
	// mean holds the values of the current sample, and stored the training mean of each observable, or nil.
	mean, stored [][]float64
	// checks has one for each result, if there are error bars.
	checks  []*conformal.Check
	tallies []tally
	// positions holds the place in the file of each row that was scored.
	positions []int
	samples   []analysis.SampleErrors
}

// A tally holds, for one result, a norm for each row that was scored, and the sums and samples of its components.
type tally struct {
	quantity.Norm
	distances, meanDistances, sizes []float64
	components                      *score.Tally
	parity                          *paritySampler
}

func newScorer(s *surrogate, data *artifacts.Dataset, h history) (*scorer, error) {
	labels, err := newLabels(s, data)
	if err != nil {
		return nil, err
	}
	sc := &scorer{surrogate: s, data: data, labels: labels}
	sc.mean = slices.Concat(make([][]float64, len(s.inputs)), h.Mean(s.outputs),
		quantity.NewSamples(s.results()[len(s.outputs):]))
	for _, o := range s.observables {
		sc.stored = append(sc.stored, h.ObservableMean(o.declared.Column))
	}
	for i, q := range s.results() {
		sc.tallies = append(sc.tallies, tally{
			Norm: quantity.NormOf(q), components: score.NewTally(q), parity: newParitySampler(q, data.Rows()),
		})
		if s.errorBars != nil {
			sc.checks = append(sc.checks, conformal.NewCheck(s.errorBars.bars[i]))
		}
	}
	return sc, nil
}

// meanOf returns the results of the training mean for a sample. An observable whose mean the model does not store is
// that of the mean outputs, or NaN if those have none.
func (sc *scorer) meanOf(s sample) [][]float64 {
	copy(sc.mean, s.values[:len(sc.inputs)])
	mean := sc.mean[len(sc.inputs):]
	for i, o := range sc.observables {
		if result := mean[len(sc.outputs)+i]; len(sc.stored[i]) == len(result) {
			copy(result, sc.stored[i])
		} else if o.compute(result, sc.mean) != nil {
			floats.AddConst(math.NaN(), result)
		}
	}
	return mean
}

// add scores the next row of the data, unless it had failed or the model fails on it.
func (sc *scorer) add(s sample) error {
	failure := cmp.Or(s.failure(), s.report.Failure)
	sc.samples = append(sc.samples, analysis.SampleErrors{ID: s.id(), Failure: failure})
	if failure != "" {
		return nil
	}
	truth, err := sc.labels.of(s)
	if err = cmp.Or(s.problem, err); err != nil {
		return fmt.Errorf("%s: row with id %d: %w", sc.data.Path, s.id(), err)
	}
	sc.positions = append(sc.positions, s.batch.Rows[s.row])
	scored, mean := &sc.samples[len(sc.samples)-1], sc.meanOf(s)
	for i, check := range sc.checks {
		covered, widths := check.Row(truth[i], sc.estimate(s, i))
		scored.Checks = append(scored.Checks, analysis.Check{Covered: covered, Widths: widths})
	}
	for i, prediction := range s.values[len(sc.inputs):] {
		t := &sc.tallies[i]
		distance, size := t.Compare(truth[i], prediction)
		meanDistance, _ := t.Compare(truth[i], mean[i])
		t.distances, t.meanDistances, t.sizes = append(t.distances, distance), append(t.meanDistances, meanDistance), append(t.sizes, size)
		if !(distance+size <= math.MaxFloat64) {
			return fmt.Errorf("%s: row with id %d: the error in %s is %v", sc.data.Path, s.id(), sc.results()[i].Name, distance)
		}
		t.components.Add(truth[i], prediction, mean[i])
		t.parity.add(truth[i], prediction)
	}
	return nil
}

// finish averages the rows that were added. It predicts the typical and the worst again, as no field was kept.
func (sc *scorer) finish(ctx context.Context) ([]analysis.Score, error) {
	if len(sc.positions) == 0 {
		return nil, fmt.Errorf("%s: no row to test on: it has %d, and %[2]d failed", sc.data.Path, sc.data.Rows())
	}
	scores := make([]analysis.Score, len(sc.tallies))
	for i, q := range sc.results() {
		t, result := sc.tallies[i], &scores[i]
		relative := quantity.RelativeErrors(t.distances, t.sizes)
		for row, position := range sc.positions {
			sample := &sc.samples[position]
			sample.Errors = append(sample.Errors, analysis.Errors{Relative: relative[row], Absolute: t.distances[row]})
		}
		result.Quantity, result.Errors = q, t.average(t.distances)
		result.Components = t.components.Components()
		result.Parity = t.parity.of(result.Components)
		if computed := i - len(sc.outputs); computed >= 0 {
			result.Alternative = sc.observables[computed].alternative
		}
		if baseline := t.average(t.meanDistances); !math.IsNaN(baseline.Relative) {
			result.Baseline = &baseline
		}
		if sc.errorBars != nil {
			result.Coverage = sc.coverageOf(i)
		}
		typical, worst := analysis.MedianAndWorst(relative)
		var typicalErr, worstErr error
		result.Typical, typicalErr = sc.example(ctx, i, sc.positions[typical])
		result.Worst, worstErr = sc.example(ctx, i, sc.positions[worst])
		if err := cmp.Or(typicalErr, worstErr); err != nil {
			return nil, err
		}
	}
	return scores, nil
}

func (t tally) average(distances []float64) analysis.Errors {
	return analysis.Errors{Relative: stat.Mean(quantity.RelativeErrors(distances, t.sizes), nil), Absolute: stat.Mean(distances, nil)}
}

// example returns one result in the row at a position of the file.
func (sc *scorer) example(ctx context.Context, result, position int) (example analysis.Example, err error) {
	err = sc.stream(ctx, sc.data, sc.labels.columns, []int{position}, func(s sample) error {
		truth, err := sc.labels.of(s)
		if err == nil {
			example = analysis.Example{
				ID: s.id(), Error: sc.samples[position].Errors[result].Relative,
				Truth: slices.Clone(truth[result]), Prediction: slices.Clone(s.values[len(sc.inputs)+result]),
			}
		}
		return err
	})
	return example, err
}
