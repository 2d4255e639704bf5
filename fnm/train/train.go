// Package train is the one trainer of all networks: scaling, losses, optimisers, schedules and validation.
// Equation numbers are those of the paper on Fourier Neural Mappings.
package train

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
)

// Settings say how to train. The result depends on nothing else but the network and the data.
type Settings struct {
	Seed     uint64
	Batch    int
	Loss     Loss
	Start    Initialiser
	Schedule Schedule
	Optimizer
}

// A Trainer holds a network's weights and its compiled steps.
type Trainer struct {
	Settings
	Weights *nn.Weights
	// FLOPs counts the arithmetic in the products of one step.
	FLOPs int

	device             compute.Device
	data               Data
	feed               *feed
	updater            *updater
	step, validation   *compute.Graph
	losses             compute.Tensor // of each sample of the batch
	lossesOnHost       []float32
	forward, iteration compute.Program
}

// New records the training of a network. It allocates little until [Trainer.Run], which may be called once.
func New(device compute.Device, network nn.Network, data Data, s Settings) *Trainer {
	t := &Trainer{
		Settings: s, Weights: &nn.Weights{}, device: device, data: data,
		feed: newFeed(device, data, s.Batch), updater: newUpdater(s.Optimizer, device),
		losses: compute.NewVariable(compute.Dims("b", s.Batch)), lossesOnHost: make([]float32, s.Batch),
	}
	recordLoss := func() (*compute.Graph, compute.Tensor) {
		b := nn.NewBuilder(t.Weights)
		loss := s.Loss.record(b.Graph, data.Outputs, network.Forward(b, t.feed.inputs), t.feed.targets)
		b.Set(t.losses, compute.One, loss)
		return b.Graph, loss
	}
	t.validation, _ = recordLoss()
	step, loss := recordLoss()
	step.Backward(loss, t.Weights.Tensors(), func(i int, gradient compute.Tensor) {
		t.updater.record(step, t.Weights.All[i], gradient)
	})
	t.step, t.FLOPs = step, step.FLOPs()
	return t
}

// A Result is the outcome of training.
type Result struct {
	// Weights holds the values of each weight: the best on the validation rows, or else the last.
	Weights [][]float32
	// ValidationLoss is their mean loss on those rows, and 0 if there are none.
	ValidationLoss float64
	// StepTime is the median time of a step.
	StepTime time.Duration
}

// validations is the number of times that a run measures the validation loss.
const validations = 20

// Run trains for a number of steps, and calls progress after each with the mean loss of its batch.
func (t *Trainer) Run(ctx context.Context, steps int, progress func(loss float64)) (Result, error) {
	t.iteration = t.device.Compile(t.step)
	initialise(t.device, t.Weights, t.Start, rand.NewPCG(t.Seed, 1))
	order := shuffler{rng: rand.New(rand.NewPCG(t.Seed, 2)), rows: slices.Clone(t.data.Training)}
	rows, times := make([]int, t.Batch), make([]time.Duration, min(steps, 1024))
	var best Result
	for step := range steps {
		if err := ctx.Err(); err != nil {
			return Result{}, err
		}
		start := time.Now()
		order.deal(rows)
		t.updater.prepare(step, t.Schedule((float64(step)+0.5)/float64(steps)))
		loss := t.sumOfLosses(t.iteration, rows) / float64(t.Batch)
		times[step%len(times)] = time.Since(start)
		if !isFinite(loss) {
			return Result{}, t.diverged(loss, step+1)
		}
		progress(loss)
		if len(t.data.Validation) > 0 && (step+1)*validations/steps > step*validations/steps {
			if loss := t.meanLoss(t.data.Validation); best.Weights == nil || loss < best.ValidationLoss {
				best.Weights, best.ValidationLoss = t.readWeights(best.Weights), loss
			}
		}
	}
	if best.Weights == nil {
		best.Weights = t.readWeights(nil)
	}
	// The last update has not been tried yet.
	if loss := best.ValidationLoss + t.meanLoss(rows); !isFinite(loss) {
		return Result{}, t.diverged(loss, steps)
	}
	slices.Sort(times)
	best.StepTime = times[len(times)/2]
	return best, nil
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

func (t *Trainer) diverged(loss float64, step int) error {
	return fmt.Errorf("the loss became %v at step %d; lower the learning rate (%g) or rescale the data", loss, step, t.LearningRate)
}

func (t *Trainer) sumOfLosses(program compute.Program, rows []int) (sum float64) {
	t.feed.load(rows)
	program.Run()
	t.device.Read(t.lossesOnHost, t.losses)
	for _, loss := range t.lossesOnHost[:len(rows)] {
		sum += float64(loss)
	}
	return sum
}

func (t *Trainer) meanLoss(rows []int) (mean float64) {
	if t.forward == nil {
		t.forward = t.device.Compile(t.validation)
	}
	for batch := range slices.Chunk(rows, t.Batch) {
		mean += t.sumOfLosses(t.forward, batch) / float64(len(rows))
	}
	return mean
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
