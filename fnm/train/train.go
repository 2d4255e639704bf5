// Package train is the one trainer of all networks: scaling, losses, optimisers, schedules and validation.
// Equation numbers are those of the paper on Fourier Neural Mappings.
package train

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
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
	order              shuffler
	rows               []int32 // of the current batch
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
	// Weights holds the values of each weight: the last, unless earlier ones did clearly better on the validation rows.
	Weights [][]float32
	// ValidationLoss is their mean loss on those rows, and 0 if there are none.
	ValidationLoss float64
	// StepTime is the median time of a step.
	StepTime time.Duration
}

// Run trains for a number of steps, and calls progress after each with the mean loss of its batch.
func (t *Trainer) Run(ctx context.Context, steps int, progress func(loss float64)) (Result, error) {
	t.begin()
	times := make([]time.Duration, min(steps, 1024))
	var best checkpoint
	var first float64 // loss
	for step := range steps {
		if step > 0 && step*validations/steps > (step-1)*validations/steps && len(t.data.Validation) > 0 {
			t.keepIfBetter(&best)
		}
		start := time.Now()
		loss, err := t.takeStep(ctx, step, t.Schedule((float64(step)+0.5)/float64(steps)))
		if err != nil {
			return Result{}, err
		}
		times[step%len(times)] = time.Since(start)
		first = cmp.Or(first, loss)
		progress(loss)
	}
	const blownUp = 1e3
	if loss := mean(t.lossesOf(t.rows)); !(loss <= blownUp*max(first, 1)) { // this also tries the last update
		return Result{}, t.diverged(loss, steps)
	}
	last := t.lossesOf(t.data.Validation)
	t.iteration, t.forward = nil, nil
	runtime.GC() // their memory can now hold the result, which keeps the peak down
	if !best.clearlyBeats(last) {
		best = checkpoint{t.readWeights(best.weights), last}
	}
	slices.Sort(times)
	return Result{best.weights, mean(best.losses), times[len(times)/2]}, nil
}

// StepsBefore returns how many steps a new trainer like this one could run before the deadline, and at least one.
// It spends a small part of the time on trial steps, after which this trainer is used up.
func (t *Trainer) StepsBefore(ctx context.Context, deadline time.Time) (int, error) {
	const trialShare, margin = 0.03, 0.95
	const lateStep = 1 << 20 // early steps have more than their share of an optimiser's upkeep
	start := time.Now()
	t.begin()
	if _, err := t.takeStep(ctx, lateStep, 0); err != nil {
		return 0, err
	}
	setUp, steps := time.Since(start), 0
	for start = time.Now(); steps == 0 || time.Since(start).Seconds() < trialShare*time.Until(deadline).Seconds(); steps++ {
		if _, err := t.takeStep(ctx, lateStep+1+steps, 0); err != nil {
			return 0, err
		}
	}
	step := time.Since(start).Seconds() / float64(steps)
	// A forward pass is about a third of a step.
	checks := float64(validations*((len(t.data.Validation)+t.Batch-1)/t.Batch)+1) / 3
	return max(1, int(margin*(time.Until(deadline)-2*setUp).Seconds()/step-checks)), nil
}

func (t *Trainer) begin() {
	t.iteration, t.rows = t.device.Compile(t.step), make([]int32, t.Batch)
	t.order = shuffler{rng: rand.New(rand.NewPCG(t.Seed, 2)), rows: slices.Clone(t.data.Training)}
	initialise(t.device, t.Weights, t.Start, rand.NewPCG(t.Seed, 1))
}

// takeStep updates the weights from the next batch, at factor times the learning rate, and returns its mean loss.
func (t *Trainer) takeStep(ctx context.Context, step int, factor float64) (float64, error) {
	t.order.deal(t.rows)
	if t.data.Symmetries == nil {
		t.feed.load(t.rows)
	} else {
		t.feed.loadImages(t.rows, t.data.Symmetries, t.order.rng)
	}
	t.updater.prepare(step, factor)
	loss := mean(t.run(t.iteration))
	if !isFinite(loss) {
		return loss, t.diverged(loss, step+1)
	}
	return loss, ctx.Err()
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

func (t *Trainer) diverged(loss float64, step int) error {
	return fmt.Errorf("the loss became %.3g at step %d; lower the learning rate (%g) or rescale the data", loss, step, t.LearningRate)
}

// run runs a program on the loaded batch, and returns the loss of each of its samples.
func (t *Trainer) run(program compute.Program) []float32 {
	program.Run()
	t.device.Read(t.lossesOnHost, t.losses)
	return t.lossesOnHost
}

func mean(losses []float32) (mean float64) {
	for _, loss := range losses {
		mean += float64(loss) / float64(len(losses))
	}
	return mean
}
