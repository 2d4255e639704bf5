package auto

import (
	"slices"

	"fnmflow/fnm/graph"
	"fnmflow/fnm/model"
)

// Record implements [model.Fitted].
func (b *blend) Record(numbers []*graph.Node) (sums []*graph.Node, ok bool) {
	sums, _ = b.record(numbers, false)
	return sums, sums != nil
}

// RecordDeviations implements [model.DeviationRecorder].
func (b *blend) RecordDeviations(numbers []*graph.Node) (sums, doubts []*graph.Node) {
	return b.record(numbers, true)
}

// record follows the mixer's run, and its deviate if asked.
func (b *blend) record(numbers []*graph.Node, deviates bool) (sums, doubts []*graph.Node) {
	for _, p := range b.parts {
		inputs := slices.Clone(numbers)
		for i := 0; p.Gain != 1 && i < len(inputs); i++ {
			inputs[i] = inputs[i].Scaled(p.Gain)
		}
		var results, deviations []*graph.Node
		if recorder, ok := p.fitted.(model.DeviationRecorder); ok && deviates && p.doubts() {
			results, deviations = recorder.RecordDeviations(inputs)
		} else if results, ok = p.fitted.Record(inputs); !ok {
			return nil, nil
		}
		if p.predicts() {
			sums = recordWeighted(sums, results, p.Weights)
		}
		if deviations != nil {
			doubts = recordWeighted(doubts, deviations, p.Doubts)
		}
	}
	return sums, doubts
}

// recordWeighted is addWeighted. The sums may be nil.
func recordWeighted(sums, terms []*graph.Node, weights []float64) (added []*graph.Node) {
	for i, term := range terms {
		own := graph.Row(weights[:term.Channels])
		term = term.Times(own)
		if slices.Contains(own.Values, 0) {
			term = term.Where(own.Abs())
		}
		if sums != nil {
			term = term.Plus(sums[i])
		}
		added, weights = append(added, term), weights[term.Channels:]
	}
	return added
}
