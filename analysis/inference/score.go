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
	"fnmflow/analysis/surrogate"
	"fnmflow/artifacts"
	"fnmflow/fnm/score"
	"fnmflow/quantity"
)

// A scorer compares a surrogate, and the training mean, with the truth in a data set.
type scorer struct {
	*runner
	data   *artifacts.Dataset
	labels *labels
	// means holds the training mean of each result, or nil if a model does not store it.
	means [][]float64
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

func newScorer(r *runner, data *artifacts.Dataset) (*scorer, error) {
	labels, err := newLabels(r.Surrogate, data)
	if err != nil {
		return nil, err
	}
	sc := &scorer{runner: r, data: data, labels: labels}
	for i, q := range surrogate.Quantities(r.Results) {
		sc.means = append(sc.means, r.TrainingMean(i))
		sc.tallies = append(sc.tallies, tally{
			Norm: quantity.NormOf(q), components: score.NewTally(q), parity: newParitySampler(q, data.Rows()),
		})
		if r.errorBars != nil {
			sc.checks = append(sc.checks, conformal.NewCheck(r.errorBars.bars[i]))
		}
	}
	return sc, nil
}

// meanOf returns the training mean of a result. For an observable whose mean is not stored, it returns the observable
// of the mean outputs beside the sample's other fields, or NaN if there is none.
func (sc *scorer) meanOf(s sample, result int) []float64 {
	if sc.means[result] != nil {
		return sc.means[result]
	}
	r := sc.Results[result]
	var fields [][]float64
	for _, name := range r.Declared.Fields {
		if surrogate.Index(sc.Given, name) >= 0 {
			fields = append(fields, sc.labels.stored(s, name))
		} else if at := surrogate.Index(surrogate.Quantities(sc.Results), name); at >= 0 && sc.means[at] != nil {
			fields = append(fields, sc.means[at])
		}
	}
	mean := make([]float64, max(r.Size(), r.Channels()))
	if fields == nil || sc.Mesh != nil || len(fields) < len(r.Declared.Fields) ||
		r.Observer.Apply(mean, fields...) != nil {
		floats.AddConst(math.NaN(), mean)
	}
	return mean
}

// add scores the next row of the data, unless it had failed or the model fails on it.
func (sc *scorer) add(s sample) error {
	failure := cmp.Or(s.earlierFailure(), s.Failure)
	sc.samples = append(sc.samples, analysis.SampleErrors{ID: s.id(), Failure: failure})
	if failure != "" {
		return nil
	}
	truth, err := sc.labels.of(s)
	if err := cmp.Or(s.Problem, err); err != nil {
		return fmt.Errorf("%s: row with id %d: %w", sc.data.Path, s.id(), err)
	}
	sc.positions = append(sc.positions, s.position())
	scored := &sc.samples[len(sc.samples)-1]
	for i, check := range sc.checks {
		covered, widths := check.Row(truth[i], s.estimate(i))
		scored.Checks = append(scored.Checks, analysis.Check{Covered: covered, Widths: widths})
	}
	for i := range sc.tallies {
		t, prediction, mean := &sc.tallies[i], s.estimate(i).Values, sc.meanOf(s, i)
		distance, size := t.Compare(truth[i], prediction)
		if !quantity.IsFinite(distance + size) {
			return fmt.Errorf("%s: row with id %d: the error in %s is %v",
				sc.data.Path, s.id(), sc.Results[i].Name, distance)
		}
		meanDistance, _ := t.Compare(truth[i], mean)
		t.distances = append(t.distances, distance)
		t.meanDistances = append(t.meanDistances, meanDistance)
		t.sizes = append(t.sizes, size)
		t.components.Add(truth[i], prediction, mean)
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
	for i, r := range sc.Results {
		t, result := sc.tallies[i], &scores[i]
		relative := quantity.RelativeErrors(t.distances, t.sizes)
		for row, position := range sc.positions {
			sample := &sc.samples[position]
			sample.Errors = append(sample.Errors, analysis.Errors{Relative: relative[row], Absolute: t.distances[row]})
		}
		result.Quantity, result.Alternative = r.Quantity, r.Alternative
		if sc.isFieldOnMesh(r.Quantity) {
			result.Quantity = sc.onMesh(r.Quantity)
		}
		result.Errors = t.average(t.distances)
		result.Components = t.components.Components()
		result.Parity = t.parity.of(result.Components)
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
	relative := quantity.RelativeErrors(distances, t.sizes)
	return analysis.Errors{Relative: stat.Mean(relative, nil), Absolute: stat.Mean(distances, nil)}
}

// example returns one result in the row at a position of the file. A mesh too large for a header is left out.
func (sc *scorer) example(ctx context.Context, result, position int) (example analysis.Example, err error) {
	const mostNodes = 1 << 21
	err = sc.stream(ctx, sc.data, sc.labels.extra, []int{position}, func(s sample) error {
		truth, err := sc.labels.of(s)
		if err != nil {
			return err
		}
		example = analysis.Example{ID: s.id(), Error: sc.samples[position].Errors[result].Relative}
		if sc.isFieldOnMesh(sc.Results[result].Quantity) {
			on := *sc.meshOf(s)
			if len(on.Nodes)+len(on.Points) > mostNodes {
				return nil
			}
			on.Points, example.Mesh = slices.Clone(on.Points), &on
		}
		example.Truth, example.Prediction = slices.Clone(truth[result]), slices.Clone(s.estimate(result).Values)
		return nil
	})
	return example, err
}
