package train

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/stat"
)

// validations is the number of times that a run measures the validation loss.
const validations = 20

// validated is a copy of the weights, with their loss on each validation row.
type validated struct {
	weights [][]float32
	losses  []float32
}

// keepIfBetter changes nothing if it is called again on the same weights.
func (t *Trainer) keepIfBetter(ctx context.Context) error {
	losses, err := t.lossesOf(ctx, t.data.Validation)
	if err == nil && (t.best.weights == nil || !(mean(t.best.losses) <= mean(losses))) {
		return t.keep(losses)
	}
	return err
}

// clearlyBeats reports whether c's losses are lower than the others by more than two standard errors, row for row.
// The lowest of many noisy checks is usually just lucky, and then predicts worse than the last weights do.
func (c validated) clearlyBeats(others []float32) bool {
	if c.weights == nil {
		return false
	}
	gains := make([]float64, len(others))
	for i := range gains {
		gains[i] = float64(others[i] - c.losses[i])
	}
	gain, deviation := stat.MeanStdDev(gains, nil)
	return gain > 2*stat.StdErr(deviation, float64(len(gains)))
}

func (t *Trainer) lossesOf(ctx context.Context, rows []int32) ([]float32, error) {
	err := t.endBurst()
	if err == nil && t.forward == nil {
		t.forward, err = t.device.Compile(t.validation)
	}
	if err != nil {
		return nil, err
	}
	losses := make([]float32, 0, len(rows))
	for len(rows) > 0 {
		n := min(len(rows), t.Batch)
		if err := cmp.Or(ctx.Err(), t.feed.take(ctx, t.validationStream, rows[:n], rows[n:])); err != nil {
			return nil, err
		}
		t.feed.load()
		t.forward.Run()
		if err := t.device.Read(t.lossesOnHost, t.losses); err != nil {
			return nil, err
		}
		losses, rows = append(losses, t.lossesOnHost[:n]...), rows[n:]
	}
	return losses, nil
}

// keep makes the device's weights the best, with these losses.
func (t *Trainer) keep(losses []float32) (err error) {
	t.best.losses = losses
	for i, w := range t.Weights.All {
		if i == len(t.best.weights) {
			t.best.weights = append(t.best.weights, make([]float32, w.Len()))
		}
		err = cmp.Or(err, t.device.Read(t.best.weights[i], w.Tensor))
	}
	return err
}
