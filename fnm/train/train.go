// Package train is the one trainer of all networks: scaling, losses, optimisers, schedules, validation and resuming.
// Equation numbers are those of the paper on Fourier Neural Mappings.
package train

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
	"fnmflow/internal/durable"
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
	lossSums           compute.Tensor // the same, added up over the steps of a burst
	lossesOnHost       []float32
	loss               float64 // the mean of the last burst
	burst              burst
	forward, iteration compute.Program
	// The streams are nil if the rows are in memory.
	trainingStream, validationStream stream

	at         position
	best       validated
	checkpoint *durable.Checkpoint
}

// New records the training of a network. It does not use the device until [Trainer.Run], which may be called once
// and reorders data.Training.
func New(device compute.Device, network nn.Network, data Data, s Settings) *Trainer {
	batch := compute.Dims("b", s.Batch)
	t := &Trainer{
		Settings:     s,
		Weights:      &nn.Weights{},
		device:       device,
		data:         data,
		feed:         newFeed(device, data, s.Batch),
		updater:      newUpdater(s.Optimizer, device),
		losses:       compute.NewVariable(batch),
		lossSums:     compute.NewVariable(batch),
		lossesOnHost: make([]float32, s.Batch),
	}
	recordLoss := func(b nn.Builder, columns []compute.Tensor) compute.Tensor {
		inputs, targets := columns[:len(data.Inputs)], columns[len(data.Inputs):]
		named := map[string]compute.Tensor{}
		for i, column := range data.Inputs {
			named[column.Name] = inputs[i]
		}
		return s.Loss.record(b.Graph, data.Outputs, network.Forward(b, inputs), targets, named)
	}
	validation := nn.NewBuilder(t.Weights)
	validation.Set(t.losses, compute.One, recordLoss(validation, t.feed.record(validation.Graph)))

	step := nn.NewBuilder(t.Weights)
	columns := t.feed.recordImages(step.Graph)
	feeding := step.FLOPs()
	loss := recordLoss(step, columns)
	step.Add(t.lossSums, compute.One, loss)
	step.Backward(loss, t.Weights.Tensors(), func(i int, gradient compute.Tensor) {
		t.updater.record(step.Graph, t.Weights.All[i], gradient)
	})
	t.validation, t.step, t.FLOPs = validation.Graph, step.Graph, step.FLOPs()-feeding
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

// Run trains for a number of steps, and calls progress after each with the latest mean loss that the device has given.
// Once ctx is done, it saves its progress and returns.
func (t *Trainer) Run(ctx context.Context, steps int, progress func(loss float64)) (Result, error) {
	if t.iteration == nil {
		if err := t.begin(); err != nil {
			return Result{}, err
		}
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
		if err := t.keep(last); err != nil {
			return Result{}, err
		}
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
		if err := t.queueStep(ctx, step, t.Schedule((float64(step)+0.5)/float64(steps))); err != nil {
			return nil, err
		}
		progress(t.loss)
		if t.checkpoint.Due() && ctx.Err() == nil {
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
		return nil, t.diverged(loss)
	}
	return t.lossesOf(ctx, t.data.Validation)
}

func (t *Trainer) begin() (err error) {
	if t.iteration, err = t.device.Compile(t.step); err != nil {
		return err
	}
	t.rows, t.order = make([]int32, t.Batch), newShuffler(t.data.Training, t.Seed)
	if t.data.Spill != nil {
		training, validation := len(t.data.Training), len(t.data.Validation)
		t.trainingStream, t.validationStream = t.data.Spill.newStreams(t.Batch, training, validation)
	}
	t.feed.begin()
	t.updater.bases.begin(t.device)
	initialise(t.device, t.Weights, t.Start, rand.NewPCG(t.Seed, 1))
	return nil
}

func mean(losses []float32) (mean float64) {
	for _, loss := range losses {
		mean += float64(loss) / float64(len(losses))
	}
	return mean
}
