// Package train is the one trainer of all networks: scaling, losses, optimisers, schedules, validation and resuming.
// Equation numbers are those of the paper on Fourier Neural Mappings.
package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"fnmflow/artifacts"
	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
	"fnmflow/quantity"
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
	// The streams are nil if the rows are in memory.
	trainingStream, validationStream stream

	at         position
	best       validated
	checkpoint *artifacts.Checkpoint
}

// New records the training of a network. It allocates little until [Trainer.Run], which may be called once
// and reorders data.Training.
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

// Graphs returns what training compiles, in that order.
func (t *Trainer) Graphs() []*compute.Graph {
	return []*compute.Graph{t.step, &t.updater.bases.turning, t.validation}
}

// A Result is the outcome of training.
type Result struct {
	// Weights holds the values of each weight: the last, unless earlier ones did clearly better on the validation rows.
	Weights [][]float32
	// ValidationLoss is their mean loss on those rows, and 0 if there are none.
	ValidationLoss float64
	// StepTime is the median time of a step, and Earlier the time of the steps before the run resumed.
	StepTime, Earlier time.Duration
}

// Run trains for a number of steps, and calls progress after each with the mean loss of its batch. Once ctx is done, it
// saves its progress and returns.
func (t *Trainer) Run(ctx context.Context, steps int, progress func(loss float64)) (Result, error) {
	if t.iteration == nil {
		t.begin()
	}
	earlier := time.Duration(t.at.Spent)
	t.at.Steps = int64(steps)
	last, err := t.finish(ctx, steps, progress)
	if err != nil && errors.Is(err, ctx.Err()) {
		err = cmp.Or(t.save(), err)
	}
	if err != nil {
		return Result{}, err
	}
	t.iteration, t.forward, t.trainingStream, t.validationStream = nil, nil, nil, nil
	runtime.GC() // their memory can now hold the result, which keeps the peak down
	if !t.best.clearlyBeats(last) {
		t.best = validated{t.readWeights(t.best.weights), last}
	}
	times := t.at.Times[:min(steps, len(t.at.Times))]
	slices.Sort(times)
	return Result{t.best.weights, mean(t.best.losses), time.Duration(times[len(times)/2]), earlier}, nil
}

// finish takes the steps that are left, and returns the last weights' loss on each validation row.
func (t *Trainer) finish(ctx context.Context, steps int, progress func(loss float64)) ([]float32, error) {
	for step := int(t.at.Step); step < steps; step++ {
		if step > 0 && step*validations/steps > (step-1)*validations/steps && len(t.data.Validation) > 0 {
			if err := t.keepIfBetter(ctx); err != nil {
				return nil, err
			}
		}
		start := time.Now()
		loss, err := t.takeStep(ctx, step, t.Schedule((float64(step)+0.5)/float64(steps)))
		if err != nil {
			return nil, err
		}
		took := int64(time.Since(start))
		t.at.Times[step%len(t.at.Times)], t.at.Spent = took, t.at.Spent+took
		t.at.Step, t.at.FirstLoss = int64(step+1), cmp.Or(t.at.FirstLoss, loss)
		if progress(loss); t.checkpoint.Due() && ctx.Err() == nil {
			if err := t.save(); err != nil {
				return nil, err
			}
		}
	}
	const blownUp = 1e3
	losses, err := t.lossesOf(ctx, t.rows) // this also tries the last update
	if err != nil {
		return nil, err
	}
	if loss := mean(losses); !(loss <= blownUp*max(t.at.FirstLoss, 1)) {
		return nil, t.diverged(loss, steps)
	}
	return t.lossesOf(ctx, t.data.Validation)
}

func (t *Trainer) begin() {
	t.iteration, t.rows = t.device.Compile(t.step), make([]int32, t.Batch)
	t.order = newShuffler(t.data.Training, t.Seed)
	if t.data.Spill != nil {
		t.trainingStream, t.validationStream = t.data.Spill.newStreams(t.Batch, len(t.data.Training), len(t.data.Validation))
	}
	initialise(t.device, t.Weights, t.Start, rand.NewPCG(t.Seed, 1))
}

// takeStep updates the weights from the next batch, at factor times the learning rate, and returns its mean loss.
// After any error but divergence, the step can be taken again.
func (t *Trainer) takeStep(ctx context.Context, step int, factor float64) (float64, error) {
	if !t.at.Dealt {
		t.order.deal(t.rows)
	}
	err := cmp.Or(ctx.Err(), t.feed.take(ctx, t.trainingStream, t.rows, t.order.upcoming()))
	if t.at.Dealt = err != nil; err != nil {
		return 0, err
	}
	if t.data.Symmetries == nil {
		t.feed.load()
	} else {
		t.feed.loadImages(t.data.Symmetries, t.order.rng)
	}
	t.updater.prepare(step, factor)
	loss := mean(t.run(t.iteration))
	if !quantity.IsFinite(loss) {
		return loss, t.diverged(loss, step+1)
	}
	return loss, nil
}

func (t *Trainer) diverged(loss float64, step int) error {
	t.checkpoint.Remove() // it leads only here again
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
