package fnm

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
	"fnmflow/fnm/train"
	"fnmflow/internal/compute"
)

// newTrainer returns the trainer of the model's network.
func (j *job) newTrainer(device compute.Device, data train.Data, batch int) *train.Trainer {
	network, _ := j.model.design.network()
	network, data = train.OnOwnGrids(network, data, j.sources)
	s := j.recipe.Settings
	s.Batch = batch
	return train.New(device, network, data, s)
}

// openTrainer returns the trainer on the job's device, which the caller must Close.
func (j *job) openTrainer(data train.Data) (*train.Trainer, compute.Device, error) {
	device, err := openDevice(j.Device, j.Threads)
	if err != nil {
		return nil, nil, err
	}
	trainer, err := j.trainerOn(device, data)
	if err != nil {
		device.Close()
		return nil, nil, err
	}
	return trainer, device, nil
}

// fit trains the weights, from where the checkpoint left them.
func (j *job) fit(ctx context.Context, data train.Data) error {
	trainer, device, err := j.openTrainer(data)
	if err != nil {
		return err
	}
	defer device.Close()
	steps, done, err := trainer.Resume(j.Checkpoint)
	if steps == 0 && err == nil && j.TimeLimit > 0 {
		steps, err = j.stepsInTime(ctx, data)
		runtime.GC() // so that the real run reuses the trial's memory
	}
	if err != nil {
		return err
	}
	steps = cmp.Or(steps, j.recipe.steps(len(data.Training), trainer.Batch, trainer.FLOPs))
	logrus.WithFields(logrus.Fields{
		"rows": len(data.Training), "validation_rows": len(data.Validation), "weights": trainer.Weights.Len(), "steps": steps,
		"gflop_per_step": fmt.Sprintf("%.4g", float64(trainer.FLOPs)/1e9), "kernels": device.Name(), "estimated_memory": size(j.budget.total),
	}).Infof("training %s", j.model.Name())

	advance, recent := j.progress(steps), 0.0
	if done > 0 {
		logrus.Infof("resuming after step %d", done)
		advance(done)
	}
	result, err := trainer.Run(ctx, steps, func(loss float64) {
		recent = cmp.Or(recent, loss)*0.95 + 0.05*loss
		advance(1)
	})
	if err != nil {
		return err
	}
	logrus.WithFields(logrus.Fields{"loss": fmt.Sprintf("%.3g", recent), "validation_loss": fmt.Sprintf("%.3g", result.ValidationLoss)}).Info("trained")
	j.model.Training.Steps, j.timing.StepSeconds, j.timing.WorkSeconds = steps, result.StepTime.Seconds(), result.Earlier.Seconds()
	for i, w := range trainer.Weights.All {
		j.model.weights = append(j.model.weights, artifacts.Array{Name: w.Name, Shape: w.Sizes(), Float32: result.Weights[i]})
	}
	return nil
}

// stepsInTime returns the number of steps that training can take before the deadline, from a trial that it discards.
func (j *job) stepsInTime(ctx context.Context, data train.Data) (int, error) {
	data.Training = slices.Clone(data.Training)
	trial, device, err := j.openTrainer(data)
	if err != nil {
		return 0, err
	}
	defer device.Close()
	return trial.StepsBefore(ctx, j.deadline)
}
