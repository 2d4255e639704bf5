package train

import (
	"slices"

	"gonum.org/v1/gonum/stat"
)

// validations is the number of times that a run measures the validation loss.
const validations = 20

// A checkpoint is a copy of the weights, with their loss on each validation row.
type checkpoint struct {
	weights [][]float32
	losses  []float32
}

func (t *Trainer) keepIfBetter(best *checkpoint) {
	if losses := t.lossesOf(t.data.Validation); best.weights == nil || !(mean(best.losses) <= mean(losses)) {
		*best = checkpoint{t.readWeights(best.weights), losses}
	}
}

// clearlyBeats reports whether c's losses are lower than the others by more than two standard errors, row for row.
// The lowest of many noisy checks is usually just lucky, and then predicts worse than the last weights do.
func (c checkpoint) clearlyBeats(others []float32) bool {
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

func (t *Trainer) lossesOf(rows []int32) (losses []float32) {
	if t.forward == nil {
		t.forward = t.device.Compile(t.validation)
	}
	for batch := range slices.Chunk(rows, t.Batch) {
		t.feed.load(batch)
		losses = append(losses, t.run(t.forward)[:len(batch)]...)
	}
	return losses
}

func (t *Trainer) readWeights(dst [][]float32) [][]float32 {
	for i, w := range t.Weights.All {
		if i == len(dst) {
			dst = append(dst, make([]float32, w.Len()))
		}
		t.device.Read(dst[i], w.Tensor)
	}
	return dst
}
