package inference

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sirupsen/logrus"

	"fnmflow/analysis/conformal"
	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// errorBars hold the bars of each of a surrogate's results, and where they came from.
type errorBars struct {
	bars     []*conformal.Bars
	coverage float64
	path     string
	rows     map[uint64]bool // the hashes of the held-out rows' inputs
}

// calibrate sets the error bars from labelled rows, each predicted once. Rows that had failed, or that the surrogate
// fails on, are left out here and get no bars later, so the coverage is that among the other rows.
func (r *runner) calibrate(ctx context.Context, heldOut *artifacts.Dataset, job Job) error {
	if err := cmp.Or(heldOut.CheckHeldOut(), r.checkGrids(heldOut)); err != nil {
		return err
	}
	shaping, ranking, err := splitHeldOut(heldOut, job.Coverage)
	if err != nil {
		return err
	}
	labels, err := newLabels(r.Surrogate, heldOut)
	if err != nil {
		return err
	}
	wasTrainedOn, err := r.trainingRows(ctx, heldOut)
	if err != nil {
		return err
	}
	b := &errorBars{coverage: job.Coverage, path: heldOut.Path, rows: map[uint64]bool{}}
	for i, result := range r.Results {
		bars := conformal.NewBars(result.Quantity, r.HasSpread())
		bars.Scales, b.bars = r.Scales(i), append(b.bars, bars)
		r.deviates = r.deviates || result.IsOnMesh() || result.IsVector() && r.HasResiduals(i)
	}
	usable, used := len(shaping)+len(ranking), 0
	advance, inputs := job.Progress("calibrating", usable), quantity.Names(r.models.Inputs)
	feed := func(rows []int, take func(*conformal.Bars, []float64, conformal.Estimate)) error {
		if len(rows) == 0 {
			return nil
		}
		return r.stream(ctx, heldOut, labels.extra, rows, func(s sample) error {
			advance(1)
			if wasTrainedOn(s) {
				return fmt.Errorf("%s: %s was trained or validated on the row with id %d; "+
					"error bars need held-out rows that no model saw", heldOut.Path, r.subject(), s.id())
			}
			b.rows[s.batch.Hash(s.row, inputs)] = true
			if s.Failed() {
				return nil
			}
			truth, err := labels.of(s)
			if err != nil {
				return fmt.Errorf("%s: row with id %d: %w", heldOut.Path, s.id(), err)
			}
			for i, bars := range b.bars {
				take(bars, truth[i], s.estimate(i))
			}
			used++
			return nil
		})
	}
	if err := feed(shaping, (*conformal.Bars).Shape); err != nil {
		return err
	}
	if err := feed(ranking, (*conformal.Bars).Rank); err != nil {
		return err
	}
	for _, bars := range b.bars {
		if err := bars.Finish(job.Coverage); err != nil {
			return fmt.Errorf("%s: %s failed on %d of %d held-out rows: %w",
				heldOut.Path, r.subject(), usable-used, usable, err)
		}
	}
	if used < heldOut.Rows() {
		logrus.Warnf("left out %d of %d held-out rows, on which the solver or %s failed",
			heldOut.Rows()-used, heldOut.Rows(), r.subject())
	}
	r.errorBars = b
	r.busy, r.predicted = 0, 0 // the timing is of the data alone
	return nil
}

// trainingRows returns the test of whether any member was trained or validated on a sample of the data.
func (r *runner) trainingRows(ctx context.Context, data *artifacts.Dataset) (func(sample) bool, error) {
	solvedAgain, err := r.models.SawOnOtherGrid(ctx, data)
	return func(s sample) bool {
		return s.prediction != nil && (solvedAgain[s.position()] != nil || r.TrainedOn(s.loaded) != nil)
	}, err
}

// splitHeldOut divides the rows that did not fail, with the file's hash as the seed.
func splitHeldOut(heldOut *artifacts.Dataset, coverage float64) (shaping, ranking []int, err error) {
	all, err := heldOut.Read(nil, nil)
	if err != nil {
		return nil, nil, err
	}
	usable := all.Usable()
	if needed := conformal.RowsNeeded(coverage); len(usable) < needed {
		return nil, nil, fmt.Errorf("%s: coverage %v needs at least %d held-out rows that did not fail, "+
			"and there are %d", heldOut.Path, coverage, needed, len(usable))
	}
	hash, err := artifacts.Fingerprint(heldOut.Path)
	if err != nil {
		return nil, nil, err
	}
	seed, err := strconv.ParseUint(hash, 16, 64)
	shaping, ranking = conformal.Split(usable, coverage, seed)
	return shaping, ranking, err
}

// checkGrids returns an error unless the held-out rows have the surrogate's inputs and outputs, on the same points.
// Errors on one grid say nothing sure about those on another.
func (r *runner) checkGrids(heldOut *artifacts.Dataset) error {
	wanted := slices.Concat(r.Given, r.Outputs)
	stored, err := gridsIn(heldOut, wanted)
	if err != nil {
		return err
	}
	pixels := quantity.PixelsOf(heldOut.Observables)
	for i, q := range wanted {
		if !q.Equal(pixels.Beside(stored[i], q)) {
			return fmt.Errorf("%s has %s, but this run has %s; error bars hold only on the held-out grids",
				heldOut.Path, describe(stored[i]), describeBeside(q, stored[i]))
		}
	}
	return nil
}

// describe gives a quantity with its labels.
func describe(q quantity.Quantity) string {
	if len(q.Labels) == 0 {
		return q.String()
	}
	return fmt.Sprintf("%v (%s)", q, strings.Join(q.Labels, ", "))
}

// describeBeside describes q so that it differs from the description of other.
func describeBeside(q, other quantity.Quantity) string {
	if describe(q) == describe(other) {
		return "it on other points"
	}
	return describe(q)
}
