package propagation

import (
	"context"
	"fmt"
	"math"
)

// enoughHits is how many points must meet an event for their share to give its probability, which is then good to 10%.
const enoughHits = 400

// describeEvents adds a row for each threshold on value v.
func (s *study) describeEvents(ctx context.Context, d distribution, sample errorSample, v int) error {
	known := d.histograms[v].ranking().count()
	for i, t := range s.thresholds {
		if t.value != v {
			continue
		}
		seen := d.total[powers*len(s.chosen)+i]
		row := Row{
			Observable: s.nameOf(v), Statistic: t.statistic(), Level: t.Level, Samples: int(known),
			Estimate: s.confidence.proportion(seen, known, d.points-known),
			Note:     map[float64]string{0: NoteNever, known: NoteAlways}[seen],
		}
		if seen < enoughHits && seen < known*levelShare {
			if err := s.refineRare(ctx, &row, t, 1-known/d.points); err != nil {
				return err
			}
		}
		sampled := row.Estimate
		if s.hasError(v) {
			if err := s.allowForErrorIn(ctx, &row, t, sample); err != nil {
				return err
			}
		}
		s.allowForFarShare(&row)
		s.Rows = append(s.Rows, row)
		if s.Runs != nil {
			s.correctProbability(row, sampled, t)
		}
	}
	return nil
}

// refineRare replaces a count by subset simulation, unless that never meets the event, or misses a part that the count
// has found. A share of the prior failed, and may all meet it.
func (s *study) refineRare(ctx context.Context, row *Row, t Threshold, failed float64) error {
	rare, err := s.simulateSubsets(ctx, t, nil)
	if err != nil || rare.Value == 0 || rare.High < row.Low || rare.High-rare.Low > row.High-row.Low && row.Value > 0 {
		return err
	}
	row.Estimate, row.Samples, row.Note = rare.Estimate, rare.evaluations, NoteRare
	row.High += failed
	if rare.far > 0 && !s.Extrapolate {
		row.Low *= 1 - rare.far
		row.High += min(row.High*rare.far/(1-rare.far), s.far.unseen)
	}
	if rare.far >= mostFarShare {
		s.farEvents = append(s.farEvents, fmt.Sprintf("%.0f%% of the event %s lies far from the training data, "+
			"where the model guesses; solve runs there", 100*rare.far, row.Event()))
	}
	return nil
}

// allowForFarShare widens a probability by the part of the prior that is far from the data.
func (s *study) allowForFarShare(row *Row) {
	wide := row.widened(s.far.unknown).asShare()
	if row.Note == NoteRare { // its lower end leaves out the far part of the event already
		wide.Low = row.Low
		if s.far.unknown > row.High {
			s.farEvents = append(s.farEvents, fmt.Sprintf("up to %.2g of the prior lies far from the training data, "+
				"which sets the upper end for %s; train on runs that spread wider", s.far.unknown, row.Event()))
		}
	}
	row.Estimate = wide
}

// allowForErrorIn widens a probability by what the scenarios change.
func (s *study) allowForErrorIn(ctx context.Context, row *Row, t Threshold, sample errorSample) error {
	predicted := sample.under(t.value, exact)
	points, hits := float64(len(predicted)), t.count(predicted)
	least, greatest := row.Value, row.Value
	for _, truth := range scenariosOf(s.bands[t.value]) {
		own := t.count(sample.under(t.value, truth))
		p := row.Value + (own-hits)/points
		if own < enoughHits && own < points*levelShare {
			rare, err := s.simulateSubsets(ctx, t, truth)
			if err != nil {
				return err
			}
			p = rare.Value
		}
		least, greatest = min(least, p), max(greatest, p)
	}
	if row.Value > 0 {
		row.Low *= least / row.Value
	}
	row.High += greatest - row.Value
	return nil
}

// correctProbability adds the row that the runs correct, as they do the mean: it gains the share of them that meet the
// event though the model says not, and loses the share of the opposite.
func (s *study) correctProbability(row Row, sampled Estimate, t Threshold) {
	runs, at := s.Runs.True.RawMatrix().Rows, s.chosen[t.value]
	var missed, imagined float64
	for run := range runs {
		gain := t.count([]float64{s.Runs.True.At(run, at)}) - t.count([]float64{s.Runs.Predicted.At(run, at)})
		missed, imagined = missed+max(gain, 0), imagined+max(-gain, 0)
	}
	gained := s.confidence.proportion(missed, float64(runs), float64(s.Runs.Failed))
	lost := s.confidence.proportion(imagined, float64(runs), float64(s.Runs.Failed))
	below := func(e Estimate) float64 { return e.Value - e.Low }
	above := func(e Estimate) float64 { return e.High - e.Value }
	p := sampled.Value + gained.Value - lost.Value
	row.Estimate = Estimate{
		Value: p,
		Low:   p - math.Hypot(below(sampled), math.Hypot(below(gained), above(lost))),
		High:  p + math.Hypot(above(sampled), math.Hypot(above(gained), below(lost))),
	}.asShare()
	row.Statistic, row.Samples, row.Note = Corrected+row.Statistic, runs, ""
	if tooManyFailed(s.Runs) {
		row.Estimate, row.Note = undefined, NoteUnsolved
	}
	s.Rows = append(s.Rows, row)
}
