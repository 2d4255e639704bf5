package network

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sort"

	"github.com/sirupsen/logrus"

	"fnmflow/fnm/model"
	"fnmflow/fnm/train"
	"fnmflow/internal/bytesize"
	"fnmflow/internal/compute"
	"fnmflow/internal/compute/cpu"
	"fnmflow/quantity"
)

// driverMemory is the bytes of the host's memory that a card's driver and compiler take.
const driverMemory = 1 << 30

// Need implements [model.Untrained]. The processor's device knows what the weights, the optimiser and a step take.
func (m *Model) Need(rows int, symmetries [][]quantity.Transform, on model.Machine) (model.Need, error) {
	device, err := cpu.New(on.Threads)
	if err != nil {
		return model.Need{}, err
	}
	defer device.Close()
	data := train.Data{Inputs: unscaled(m.Trained.Inputs), Outputs: unscaled(m.Outputs), Symmetries: symmetries}
	trainer := m.newTrainer(device, model.Job{Data: data}, min(m.Training.Batch, rows))
	need := model.Need{RowsAtOnce: trainer.Batch}
	if on.IsCard {
		need.Bytes = driverMemory
		need.Lower = []string{fmt.Sprintf("the %v of the card's driver with --device cpu", bytesize.Size(driverMemory))}
	} else {
		need.Bytes = device.Need(trainer.Graphs()...)
		need.Lower = append([]string{"--batch", "--width", "--layers"}, m.SizeFlags...)
	}
	bestWeights, batch := 4*trainer.Weights.Len(), 4*trainer.Batch*m.RowWidth()
	need.Bytes += bestWeights + batch
	return need, nil
}

func unscaled(quantities []quantity.Quantity) (columns []train.Column) {
	for _, q := range quantities {
		columns = append(columns, train.Column{Quantity: q, Scaling: train.Unscaled(q)})
	}
	return columns
}

// Fit implements [model.Untrained]. It goes on from where the checkpoint left the weights.
func (m *Model) Fit(ctx context.Context, job model.Job) (model.Effort, error) {
	effort, err := m.train(ctx, job)
	if err != nil {
		return effort, err
	}
	runtime.GC() // what training took can now serve for predicting
	return effort, job.Validate()
}

func (m *Model) train(ctx context.Context, job model.Job) (model.Effort, error) {
	device, err := job.Open()
	if err != nil {
		return model.Effort{}, err
	}
	defer device.Close()
	trainer, err := m.trainerOn(device, job)
	if err != nil {
		return model.Effort{}, err
	}
	steps, done, err := trainer.Resume(job.Checkpoint)
	if steps == 0 && err == nil && m.Training.TimeLimit > 0 {
		steps, err = m.stepsInTime(ctx, job)
		runtime.GC() // so that the real run reuses the trial's memory
	}
	if err != nil {
		return model.Effort{}, err
	}
	steps = cmp.Or(steps, m.Training.Steps(len(job.Training), trainer.Batch, trainer.FLOPs))
	job.Log().WithFields(logrus.Fields{
		"rows": len(job.Training), "validation_rows": len(job.Validation),
		"weights": trainer.Weights.Len(), "steps": steps,
		"gflop_per_step": fmt.Sprintf("%.4g", float64(trainer.FLOPs)/1e9),
		"kernels":        device.Name(), "estimated_memory": bytesize.Size(job.Memory),
	}).Infof("training %s", m.Name())

	advance, recent := job.Progress(steps), 0.0
	if done > 0 {
		logrus.Infof("resuming after step %d", done)
		advance(done)
	}
	result, err := trainer.Run(ctx, steps, func(loss float64) {
		recent = cmp.Or(recent, loss)*0.95 + 0.05*loss
		advance(1)
	})
	if err != nil {
		return model.Effort{}, err
	}
	job.Log().WithFields(logrus.Fields{
		"loss": fmt.Sprintf("%.3g", recent), "validation_loss": fmt.Sprintf("%.3g", result.ValidationLoss),
	}).Info("trained")
	m.Trained.Values = result.Weights
	return model.Effort{Steps: steps, StepTime: result.StepTime, Earlier: result.Earlier}, nil
}

// stepsInTime returns the number of steps that fit the time limit, from a trial that it discards.
func (m *Model) stepsInTime(ctx context.Context, job model.Job) (int, error) {
	device, err := job.Open()
	if err != nil {
		return 0, err
	}
	defer device.Close()
	job.Training = slices.Clone(job.Training)
	trial, err := m.trainerOn(device, job)
	if err != nil {
		return 0, err
	}
	return trial.StepsBefore(ctx, job.Started.Add(m.Training.TimeLimit))
}

func (m *Model) newTrainer(device compute.Device, job model.Job, batch int) *train.Trainer {
	network, data := train.OnOwnGrids(m.Trained.Network, job.Data, job.Sources)
	s := m.Training.Settings
	s.Seed, s.Batch = uint64(job.Seed), batch
	return train.New(device, network, data, s)
}

// trainerOn returns the trainer on a device. A card keeps the rows too if it has room for them, and otherwise gets
// them a batch at a time. If it has no room for a step, the error names the largest batch that it has room for.
func (m *Model) trainerOn(device compute.Device, job model.Job) (*train.Trainer, error) {
	batch := min(m.Training.Batch, len(job.Training))
	c, ok := device.(card)
	if !ok {
		return m.newTrainer(device, job, batch), nil
	}
	var need, free int
	var err error
	fitting := func(batch int) *train.Trainer {
		trainer := m.newTrainer(c, job, batch)
		if need, free, err = c.Need(trainer.Graphs()...); err != nil || need > free {
			return nil
		}
		return trainer
	}
	job.Resident = job.Spill == nil && len(job.Training)+len(job.Validation) <= compute.MaxIndex
	trainer := fitting(batch)
	if trainer == nil && job.Resident {
		job.Resident = false
		trainer = fitting(batch)
	}
	if trainer != nil || err != nil {
		return trainer, err
	}
	problem := fmt.Sprintf("a step of %d rows needs %v of memory on %s, which has %v for it",
		batch, bytesize.Size(need), c.Name(), bytesize.Size(free))
	if largest := sort.Search(batch-1, func(i int) bool { return fitting(i+1) == nil }); largest > 0 {
		return nil, fmt.Errorf("%s; --batch %d would fit", problem, largest)
	}
	return nil, fmt.Errorf("%s, and no batch would fit; use a smaller model, or --device cpu", problem)
}
