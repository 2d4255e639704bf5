package inference

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"fnmflow/analysis"
	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// A scorer compares a surrogate, and the training mean, with the truth in a data set.
type scorer struct {
	*surrogate
	data *artifacts.Dataset
	// truthColumns are read after the inputs. truthAt gives each result's column in a batch, or -1 for an observable
	// that the data lacks and that is computed from the true fields.
	truthColumns []string
	truthAt      []int
	// truth and mean are the values of the current sample.
	truth, mean [][]float64
	tallies     []tally
	// positions holds the place in the file of each row that was scored.
	positions []int
	samples   []analysis.SampleErrors
}

// A tally holds, for one result, a norm for each row that was scored.
type tally struct {
	quantity.Norm
	distances, meanDistances, sizes []float64
}

// newScorer takes the training mean of each of the surrogate's outputs.
func newScorer(s *surrogate, data *artifacts.Dataset, mean [][]float64) (*scorer, error) {
	sc := &scorer{surrogate: s, data: data, truthColumns: quantity.Names(s.outputs)}
	sc.truth = make([][]float64, len(s.inputs)+len(s.outputs))
	sc.mean = append(make([][]float64, len(s.inputs)), mean...)
	for i := range s.outputs {
		sc.truthAt = append(sc.truthAt, len(s.inputs)+i)
	}
	for _, o := range s.observables {
		sc.truth, sc.mean = append(sc.truth, make([]float64, o.Output.Size())), append(sc.mean, make([]float64, o.Output.Size()))
		stored, at := o.Output, -1
		if stored.Name = o.declared.Column; data.Has(stored.Name) {
			if err := data.Expect(stored); err != nil {
				return nil, err
			}
			at = len(s.inputs) + len(sc.truthColumns)
			sc.truthColumns = append(sc.truthColumns, stored.Name)
		}
		sc.truthAt = append(sc.truthAt, at)
	}
	for _, q := range s.results() {
		sc.tallies = append(sc.tallies, tally{Norm: quantity.NormOf(q)})
	}
	return sc, nil
}

// load fills in the truth and the training mean for a sample, and returns their results. An observable that the mean
// does not have is NaN.
func (sc *scorer) load(s sample) (truth, mean [][]float64, err error) {
	inputs := len(sc.inputs)
	copy(sc.truth, s.values[:inputs])
	copy(sc.mean, s.values[:inputs])
	truth, mean = sc.truth[inputs:], sc.mean[inputs:]
	for i, at := range sc.truthAt {
		if at >= 0 {
			truth[i] = s.batch.Sample(at, s.row)
		}
	}
	for i, o := range sc.observables {
		result := len(sc.outputs) + i
		if sc.truthAt[result] < 0 {
			if err := o.compute(truth[result], sc.truth); err != nil {
				return nil, nil, fmt.Errorf("the truth has no %w", err)
			}
		}
		if o.compute(mean[result], sc.mean) != nil {
			mean[result][0] = math.NaN()
		}
	}
	return truth, mean, nil
}

// add scores the next row of the data, unless it had failed or the model fails on it.
func (sc *scorer) add(s sample) error {
	failure := cmp.Or(s.failure(), s.report.Failure)
	sc.samples = append(sc.samples, analysis.SampleErrors{ID: s.id(), Failure: failure})
	if failure != "" {
		return nil
	}
	truth, mean, err := sc.load(s)
	if err = cmp.Or(s.problem, err); err != nil {
		return fmt.Errorf("%s: row with id %d: %w", sc.data.Path, s.id(), err)
	}
	sc.positions = append(sc.positions, s.batch.Rows[s.row])
	for i, prediction := range s.values[len(sc.inputs):] {
		t := &sc.tallies[i]
		distance, size := t.Compare(truth[i], prediction)
		meanDistance, _ := t.Compare(truth[i], mean[i])
		t.distances, t.meanDistances, t.sizes = append(t.distances, distance), append(t.meanDistances, meanDistance), append(t.sizes, size)
		if !(distance+size <= math.MaxFloat64) {
			return fmt.Errorf("%s: row with id %d: the error in %s is %v", sc.data.Path, s.id(), sc.results()[i].Name, distance)
		}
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
		t, score := sc.tallies[i], &scores[i]
		relative := quantity.RelativeErrors(t.distances, t.sizes)
		for row, position := range sc.positions {
			sample := &sc.samples[position]
			sample.Errors = append(sample.Errors, analysis.Errors{Relative: relative[row], Absolute: t.distances[row]})
		}
		score.Quantity, score.Errors = q, t.average(t.distances)
		if computed := i - len(sc.outputs); computed >= 0 {
			score.Alternative = sc.observables[computed].alternative
		}
		if baseline := t.average(t.meanDistances); !math.IsNaN(baseline.Relative) {
			score.Baseline = &baseline
		}
		typical, worst := analysis.MedianAndWorst(relative)
		var typicalErr, worstErr error
		score.Typical, typicalErr = sc.example(ctx, i, sc.positions[typical])
		score.Worst, worstErr = sc.example(ctx, i, sc.positions[worst])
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
	err = sc.stream(ctx, sc.data, sc.truthColumns, []int{position}, func(s sample) error {
		truth, _, err := sc.load(s)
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
