package inference

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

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

// calibrate sets the surrogate's error bars from labelled rows, each predicted once. Rows that had failed, or that the
// surrogate fails on, are left out here and get no bars later, so the coverage is that among the other rows.
func (s *surrogate) calibrate(ctx context.Context, h history, heldOut *artifacts.Dataset, job Job) error {
	if err := cmp.Or(heldOut.CheckHeldOut(), s.checkGrids(heldOut)); err != nil {
		return err
	}
	shaping, ranking, err := splitHeldOut(heldOut, job.Coverage)
	if err != nil {
		return err
	}
	labels, err := newLabels(s, heldOut)
	if err != nil {
		return err
	}
	solvedAgain, err := h.SawOnOtherGrid(ctx, heldOut)
	if err != nil {
		return err
	}
	b := &errorBars{coverage: job.Coverage, path: heldOut.Path, rows: map[uint64]bool{}}
	for _, q := range s.results() {
		b.bars = append(b.bars, conformal.NewBars(q, s.isEnsemble()))
	}
	usable := len(shaping) + len(ranking)
	advance, names, used := job.Progress("calibrating", usable), s.inputNames(), 0
	feed := func(rows []int, take func(*conformal.Bars, []float64, conformal.Estimate)) error {
		if len(rows) == 0 {
			return nil
		}
		return s.stream(ctx, heldOut, labels.columns, rows, func(sample sample) error {
			advance(1)
			if solvedAgain[sample.position()] || h.Saw(sample.values[:s.modelInputs]) {
				return fmt.Errorf("%s: %s was trained or validated on the row with id %d; error bars need held-out rows that no model saw",
					heldOut.Path, s.subject(), sample.id())
			}
			if b.rows[sample.batch.Hash(sample.row, names)] = true; !sample.succeeded() {
				return nil
			}
			truth, err := labels.of(sample)
			if err != nil {
				return fmt.Errorf("%s: row with id %d: %w", heldOut.Path, sample.id(), err)
			}
			for i, bars := range b.bars {
				take(bars, truth[i], s.estimate(sample, i))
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
			return fmt.Errorf("%s: %s failed on %d of %d held-out rows: %w", heldOut.Path, s.subject(), usable-used, usable, err)
		}
	}
	if used < heldOut.Rows() {
		logrus.Warnf("left out %d of %d held-out rows, on which the solver or %s failed", heldOut.Rows()-used, heldOut.Rows(), s.subject())
	}
	s.errorBars, s.busy, s.predicted = b, 0, 0 // the timing is of the data alone
	return nil
}

// splitHeldOut divides the rows that did not fail, with the file's hash as the seed.
func splitHeldOut(heldOut *artifacts.Dataset, coverage float64) (shaping, ranking []int, err error) {
	all, err := heldOut.Read(nil, nil)
	if err != nil {
		return nil, nil, err
	}
	usable := all.Usable()
	if needed := conformal.RowsNeeded(coverage); len(usable) < needed {
		return nil, nil, fmt.Errorf("%s: coverage %v needs at least %d held-out rows that did not fail, and there are %d",
			heldOut.Path, coverage, needed, len(usable))
	}
	hash, err := artifacts.Fingerprint(heldOut.Path)
	if err != nil {
		return nil, nil, err
	}
	seed, err := strconv.ParseUint(hash, 16, 64)
	shaping, ranking = conformal.Split(usable, coverage, seed)
	return shaping, ranking, err
}

// estimate returns one of a sample's results.
func (s *surrogate) estimate(sample sample, result int) conformal.Estimate {
	e := conformal.Estimate{Values: sample.values[len(s.inputs)+result]}
	if s.isEnsemble() {
		e.Spread = sample.spreads[result]
	}
	return e
}

func (s *surrogate) inputNames() []string { return quantity.Names(s.inputs[:s.modelInputs]) }

// subject names what predicts, in messages.
func (s *surrogate) subject() string {
	if s.isEnsemble() {
		return "one of the models"
	}
	return "the model"
}

// checkGrids returns an error unless the held-out rows have the surrogate's inputs and outputs, on the same points.
// Errors on one grid say nothing sure about those on another.
func (s *surrogate) checkGrids(heldOut *artifacts.Dataset) error {
	wanted := slices.Concat(s.inputs, s.outputs)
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

// describeBeside describes q so that it differs from the description of other.
func describeBeside(q, other quantity.Quantity) string {
	if describe(q) == describe(other) {
		return "it on other points"
	}
	return describe(q)
}
