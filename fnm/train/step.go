package train

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"fnmflow/quantity"
)

// A burst is the steps that the device has been given since the host last waited for it. Asking for the loss after
// every step would leave a graphics card idle in between.
type burst struct {
	start        time.Time
	steps, limit int
}

// The time for which a burst should keep the device busy, and its most steps.
const burstTime, longestBurst = 10 * time.Millisecond, 64

// queueStep has the device update the weights from the next batch, at factor times the learning rate.
// If the context or the rows give an error, the step can be queued again.
func (t *Trainer) queueStep(ctx context.Context, step int, factor float64) error {
	if t.burst.steps == 0 {
		t.burst.start = time.Now()
	}
	if !t.at.Drawn {
		t.order.draw(t.rows)
	}
	err := cmp.Or(ctx.Err(), t.feed.take(ctx, t.trainingStream, t.rows, t.order.upcoming()))
	t.at.Drawn = err != nil
	if err != nil {
		return err
	}
	t.feed.drawSymmetries(t.order.rng)
	t.feed.load()
	if err := t.updater.prepare(step, factor); err != nil {
		return err
	}
	t.iteration.Run()
	t.at.Step++
	t.burst.steps++
	if t.burst.steps >= t.burst.limit {
		return t.endBurst()
	}
	return nil
}

// endBurst waits for the queued steps, and takes their time and their mean loss.
func (t *Trainer) endBurst() error {
	steps := int64(t.burst.steps)
	if steps == 0 {
		return nil
	}
	if err := t.device.Read(t.lossesOnHost, t.lossSums); err != nil {
		return err
	}
	t.loss = mean(t.lossesOnHost) / float64(steps)
	t.at.FirstLoss = cmp.Or(t.at.FirstLoss, t.loss)
	clear(t.lossesOnHost)
	t.device.Write(t.lossSums, t.lossesOnHost)

	took := int64(time.Since(t.burst.start))
	t.at.Spent += took
	for step := t.at.Step - steps; step < t.at.Step; step++ {
		t.at.Times[step%int64(len(t.at.Times))] = took / steps
	}
	t.burst = burst{limit: int(min(longestBurst, int64(burstTime)*steps/max(took, 1)))}
	if !quantity.IsFinite(t.loss) {
		return t.diverged(t.loss)
	}
	return nil
}

func (t *Trainer) diverged(loss float64) error {
	t.checkpoint.Remove() // it leads only here again
	return fmt.Errorf("the loss became %.3g by step %d; lower the learning rate (%g) or rescale the data",
		loss, t.at.Step, t.LearningRate)
}
