package inference

import (
	"context"
	"fmt"
	"math"
	"slices"

	"fnmflow/analysis"
	"fnmflow/analysis/conformal"
	"fnmflow/artifacts"
)

// meshBars are split-conformal error bars: an interval for each component of a vector, and for a field one band that
// holds all its values at once. Meshes have no points in common, so σ is shaped by the prediction alone.
type meshBars struct {
	path     string
	coverage float64
	rows     map[uint64]bool // the hashes of the held-out rows
	ranked   int
	// quantiles has for each result one for each component, or one for a field. Value i has number i mod their count.
	quantiles [][]float64
}

// sigma returns the scale of the error in each value of a result: the validation error of its channel, which grows with
// the value's size beside the channel's root mean square, plus an ensemble's spread.
func (r *meshRunner) sigma(result int, e meshEstimate) []float64 {
	const rounding, tiny = 1e-6, 1e-300
	q, values := r.Results[result], e.values[result]
	channels, sigma := q.Channels(), make([]float64, len(values))
	scores := r.Training.ValidationScores[q.Name]
	for c := range channels {
		size := tiny
		for i := c; i < len(values); i += channels {
			size = math.Hypot(size, values[i])
		}
		size /= math.Sqrt(float64(len(values) / channels))
		usual := rounding * size
		if c < len(scores) {
			usual = max(usual, scores[c].RMSE)
		}
		for i := c; i < len(values); i += channels {
			sigma[i] = usual * (1 + math.Abs(values[i])/size) / 2
			if e.spreads != nil {
				sigma[i] += e.spreads[result][i]
			}
		}
	}
	return sigma
}

// calibrate sets the error bars from the job's held-out rows.
func (r *meshRunner) calibrate(ctx context.Context, j Job) error {
	data, err := artifacts.OpenWithMeshes(j.HeldOut)
	if err != nil {
		return err
	}
	defer data.Close()
	if err := data.CheckHeldOut(); err != nil {
		return err
	}
	rows, err := meshRowsOf(data, r.Mesh[0].Name, r.schema)
	if err != nil {
		return err
	}
	b := &meshBars{path: j.HeldOut, coverage: j.Coverage, rows: map[uint64]bool{}}
	scores := make([][][]float64, len(r.Results)) // by result and list, for each row
	for i, q := range r.Results {
		scores[i] = make([][]float64, max(q.Size(), 1))
	}
	advance := j.Progress("calibrating", rows.count)
	err = r.stream(ctx, rows, nil, func(row meshRow, e meshEstimate) error {
		advance(1)
		if r.saw(row) {
			return fmt.Errorf("%s: a model was trained or validated on the row with id %d; "+
				"error bars need held-out rows that no model saw", rows.path, row.id)
		}
		if e.failure != "" {
			return nil
		}
		truth, err := r.truth(rows, row)
		if err != nil {
			return err
		}
		for i, lists := range scores {
			for list := range lists {
				lists[list] = append(lists[list], 0)
			}
			for at, sigma := range r.sigma(i, e) {
				worst := &lists[at%len(lists)][b.ranked]
				*worst = max(*worst, math.Abs(truth[i][at]-e.values[i][at])/sigma)
			}
		}
		b.rows[r.Hash(row.Sample)], b.ranked = true, b.ranked+1
		return nil
	})
	if err != nil {
		return err
	}
	r.bars, r.timing = b, artifacts.Timing{} // the timing is of the data alone
	return b.pick(scores)
}

// pick takes the scores that give the coverage.
func (b *meshBars) pick(scores [][][]float64) error {
	rank := conformal.Rank(b.ranked, b.coverage)
	if rank > b.ranked {
		return fmt.Errorf("%s: coverage %v needs at least %d held-out rows that did not fail, and there are %d",
			b.path, b.coverage, conformal.RowsNeeded(b.coverage), b.ranked)
	}
	b.quantiles = make([][]float64, len(scores))
	for i, lists := range scores {
		for _, list := range lists {
			slices.Sort(list)
			b.quantiles[i] = append(b.quantiles[i], list[rank-1])
		}
	}
	return nil
}

// bounds returns ŷ ∓ quantile·σ, moved outwards so that a truth on them stays inside in single precision.
func (r *meshRunner) bounds(result int, e meshEstimate) (lower, upper []float64) {
	values, quantiles := e.values[result], r.bars.quantiles[result]
	lower, upper = make([]float64, len(values)), make([]float64, len(values))
	for i, sigma := range r.sigma(result, e) {
		half := quantiles[i%len(quantiles)] * sigma
		half += 0x1p-23 * (half + math.Abs(values[i]))
		lower[i], upper[i] = values[i]-half, values[i]+half
	}
	return lower, upper
}

// check compares the bars of one result with its truth. The channels of a field are covered together or not at all.
func (r *meshRunner) check(result int, truth []float64, e meshEstimate) analysis.Check {
	q := r.Results[result]
	channels := q.Channels()
	c := analysis.Check{Covered: slices.Repeat([]float64{1}, channels), Widths: make([]float64, channels)}
	lower, upper := r.bounds(result, e)
	for i, value := range truth {
		c.Widths[i%channels] += (upper[i] - lower[i]) / float64(len(truth)/channels)
		if !(lower[i] <= value && value <= upper[i]) {
			c.Covered[i%channels] = 0
		}
	}
	if q.IsOnMesh() && slices.Contains(c.Covered, 0) {
		clear(c.Covered)
	}
	return c
}

// coverageOf averages the checks of one result over the rows that were scored.
func (r *meshRunner) coverageOf(result int, samples []analysis.SampleErrors, scored int) *analysis.Coverage {
	c := &analysis.Coverage{Level: r.bars.coverage, RankedRows: r.bars.ranked}
	c.Expected, c.SamplingError = conformal.Expected(c.RankedRows, scored, c.Level)
	for channel := range r.Results[result].Channels() {
		interval := analysis.Interval{Name: r.Results[result].ChannelName(channel)}
		for _, s := range samples {
			if s.Failure == "" {
				interval.Achieved += s.Checks[result].Covered[channel] / float64(scored)
				interval.Width += s.Checks[result].Widths[channel] / float64(scored)
			}
		}
		c.Components = append(c.Components, interval)
	}
	return c
}
