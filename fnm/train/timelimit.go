package train

import (
	"context"
	"time"
)

// StepsBefore returns how many steps a new trainer like this one could run before the deadline, and at least one.
// It spends a small part of the time on trial steps, after which this trainer is used up.
func (t *Trainer) StepsBefore(ctx context.Context, deadline time.Time) (int, error) {
	const trialShare, margin = 0.03, 0.95
	const lateStep = 1 << 20 // early steps have more than their share of an optimiser's upkeep
	start := time.Now()
	if err := t.begin(); err != nil {
		return 0, err
	}
	if err := t.queueStep(ctx, lateStep, 0); err != nil { // the first is a burst by itself
		return 0, err
	}
	setUp, steps := time.Since(start), 0
	start = time.Now()
	hasTime := func() bool { return time.Since(start).Seconds() < trialShare*time.Until(deadline).Seconds() }
	for ; steps == 0 || hasTime(); steps++ {
		if err := t.queueStep(ctx, lateStep+1+steps, 0); err != nil {
			return 0, err
		}
	}
	if err := t.endBurst(); err != nil {
		return 0, err
	}
	step := time.Since(start).Seconds() / float64(steps)
	// A forward pass is about a third of a step.
	checks := float64(validations*((len(t.data.Validation)+t.Batch-1)/t.Batch)+1) / 3
	return max(1, int(margin*(time.Until(deadline)-2*setUp).Seconds()/step-checks)), nil
}
