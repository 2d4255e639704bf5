package fnm

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"fnmflow/artifacts"
	"fnmflow/fnm/baseline/gp"
	"fnmflow/fnm/nn"
	"fnmflow/fnm/train"
	"fnmflow/internal/compute/cpu"
	"fnmflow/quantity"

	"github.com/sirupsen/logrus"
)

// Train fits a model to rows of a data set, and of any others that agree with it. The same data and settings give the same
// model, unless they have a TimeLimit. The timing has the work, the rows and the time of a step.
func Train(ctx context.Context, file *artifacts.Dataset, s Settings, others ...*artifacts.Dataset) (*Model, artifacts.Timing, error) {
	deadline, f := time.Now().Add(s.TimeLimit), append(files{file}, others...)
	m, r, err := newModel(f, s, f.rows())
	if err != nil {
		return nil, artifacts.Timing{}, err
	}
	usable, repeats, err := m.usableRows(ctx, f, max(s.Rows, 1))
	if repeats > 0 { // the recipe is sized to the rows
		m, r, err = newModel(f, s, f.rows()-repeats)
	}
	if err != nil {
		return nil, artifacts.Timing{}, err
	}
	rows := usable.draw(cmp.Or(s.Rows, usable.len()), s.Seed, r.validation)
	if m.Kind == GaussianProcess && rows.len() > gp.MaxRows {
		return nil, artifacts.Timing{}, fmt.Errorf("%v: a Gaussian process takes at most %d rows, not %d; use fewer with --n, or train a network",
			f, gp.MaxRows, rows.len())
	}
	if err := m.raiseDegrees(ctx, rows, s); err != nil {
		return nil, artifacts.Timing{}, err
	}
	data, err := m.readRows(ctx, rows, r)
	if err != nil {
		return nil, artifacts.Timing{}, err
	}
	if data, err = m.design.present(data); err != nil {
		return nil, artifacts.Timing{}, fmt.Errorf("%v: %w", f, err)
	}
	m.Training = Training{Rows: rows.len(), Seed: s.Seed, Recipe: cmp.Or(s.Recipe, DefaultRecipe)}
	timing, start := artifacts.Timing{Rows: rows.len()}, time.Now()
	validate := func() error { return m.validate(ctx, rows.only(data.Validation), s.Threads) }
	switch m.Kind {
	case GaussianProcess:
		err = m.fitProcess(ctx, data, s, validate)
	case Mean:
		err = validate()
	default:
		r.Batch = min(r.Batch, len(data.Training))
		var stepTime time.Duration
		stepTime, err = m.fit(ctx, data, r, s, deadline)
		runtime.GC() // the trainer's memory can now serve for saving the model
		if timing.StepSeconds = stepTime.Seconds(); err == nil {
			err = validate()
		}
	}
	timing.WorkSeconds = time.Since(start).Seconds()
	return m, timing, err
}

// newModel returns the untrained model and its recipe, or whatever is wrong with them, before any row is read.
func newModel(f files, s Settings, rows int) (m *Model, r recipe, err error) {
	if err := s.Validate(); err != nil {
		return nil, r, err
	}
	m = &Model{Kind: cmp.Or(s.Kind, Fourier)}
	if err := f.describe(m, s); err != nil {
		return nil, r, err
	}
	r = newRecipe(m, s, cmp.Or(s.Rows, rows))
	m.homogeneous = r.usesPhysics && m.scaleSource() >= 0
	if r.Loss.Norm == train.H1 && slices.ContainsFunc(m.Outputs, quantity.Quantity.IsScattered) {
		return nil, r, fmt.Errorf("%v: the norm %s needs derivatives, which scattered points do not give", f, train.H1)
	}
	if m.architecture, m.projection = r.architecture, r.projection; m.Kind == Fourier {
		if m.architecture, err = r.architecture.WithModes(r.modes, m.Inputs, m.Outputs); err != nil {
			return nil, r, fmt.Errorf("%v: %w", f, err)
		}
	}
	_, err = m.build()
	return m, r, err
}

// fit trains the weights, and returns the time of a step.
func (m *Model) fit(ctx context.Context, data train.Data, r recipe, s Settings, deadline time.Time) (time.Duration, error) {
	network, _ := m.design.network()
	var err error
	steps := 0
	if s.TimeLimit > 0 {
		if steps, err = stepsBefore(ctx, deadline, network, data, r.Settings, s.Threads); err != nil {
			return 0, err
		}
	}
	device, err := cpu.New(s.Threads)
	if err != nil {
		return 0, err
	}
	defer device.Close()
	trainer := train.New(device, network, data, r.Settings)
	steps = cmp.Or(steps, r.steps(len(data.Training), r.Batch, trainer.FLOPs))
	logrus.WithFields(logrus.Fields{
		"rows": len(data.Training), "validation_rows": len(data.Validation), "weights": trainer.Weights.Len(), "steps": steps,
		"gflop_per_step": fmt.Sprintf("%.4g", float64(trainer.FLOPs)/1e9), "kernels": device.Kernels(),
	}).Infof("training %s", m.Name())

	advance, recent := s.progress(steps), 0.0
	result, err := trainer.Run(ctx, steps, func(loss float64) {
		recent = cmp.Or(recent, loss)*0.95 + 0.05*loss
		advance(1)
	})
	if err != nil {
		return 0, err
	}
	logrus.WithFields(logrus.Fields{"loss": fmt.Sprintf("%.3g", recent), "validation_loss": fmt.Sprintf("%.3g", result.ValidationLoss)}).Info("trained")
	m.Training.Steps = steps
	for i, w := range trainer.Weights.All {
		m.weights = append(m.weights, artifacts.Array{Name: w.Name, Shape: w.Sizes(), Float32: result.Weights[i]})
	}
	return result.StepTime, nil
}

// stepsBefore returns the number of steps that training can take before the deadline, from a trial that it discards.
func stepsBefore(ctx context.Context, deadline time.Time, network nn.Network, data train.Data, s train.Settings, threads int) (int, error) {
	defer runtime.GC() // so that the real run reuses the trial's memory
	device, err := cpu.New(threads)
	if err != nil {
		return 0, err
	}
	defer device.Close()
	return train.New(device, network, data, s).StepsBefore(ctx, deadline)
}
