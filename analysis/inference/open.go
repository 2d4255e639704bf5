package inference

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"fnmflow/artifacts"
	"fnmflow/internal/durable"
	"fnmflow/quantity"
)

// Predict writes the model's outputs, and the observables computed from them, for each row of the data, with an
// ensemble's spread and any error bars. The data may be a table, and the output is CSV, npy or npz if its extension
// says so. It returns the time that the predictions took.
func Predict(ctx context.Context, job Job) (timing artifacts.Timing, err error) {
	if job.scratch, err = durable.ScratchFolder(job.Out); err != nil {
		return timing, err
	}
	defer func() { err = cmp.Or(err, os.RemoveAll(job.scratch)) }()
	err = job.with(ctx, false, func(s *surrogate, models *ensemble, data *artifacts.Dataset) error {
		s.excess = models.excess
		err := s.deliver(ctx, data, job)
		timing = s.timing()
		return err
	})
	return timing, err
}

// Evaluate scores the model on the data and writes the errors file. It returns the time that the predictions took.
func Evaluate(ctx context.Context, e Evaluation) (timing artifacts.Timing, err error) {
	err = e.with(ctx, true, func(s *surrogate, models *ensemble, data *artifacts.Dataset) (err error) {
		run := models.run()
		run.Group, run.Label, run.Problem = e.Group, cmp.Or(e.Label, run.Label), cmp.Or(data.Problem, run.Problem)
		timing, err = e.evaluate(ctx, s, models, data, run)
		return err
	})
	return timing, err
}

// with opens the job's files and calls work with the models set up on the grids of the data's inputs, and of its
// outputs if the data is labelled.
func (j Job) with(ctx context.Context, labelled bool, work func(*surrogate, *ensemble, *artifacts.Dataset) error) error {
	models, err := loadEnsemble(j.Models, j.AllowOtherSolver)
	if err != nil {
		return err
	}
	data, err := j.openData(ctx, models.Inputs)
	if err != nil {
		return err
	}
	defer data.Close()
	if labelled {
		data, err = models.Read(data)
	} else {
		data, err = models.ReadInputs(data)
	}
	if err != nil {
		return err
	}
	var heldOut *artifacts.Dataset
	if j.HeldOut != "" {
		if heldOut, err = artifacts.Open(j.HeldOut); err != nil {
			return err
		}
		defer heldOut.Close()
		if heldOut, err = models.Read(heldOut); err != nil {
			return err
		}
	}
	truth := heldOut
	if labelled {
		truth = data
	}
	l, err := j.layOut(ctx, models, data, truth)
	if err != nil {
		return err
	}
	return models.withPredictors(l.Options, j.Data, func(members []predictor, outputs []quantity.Quantity) error {
		s, err := newSurrogate(members, l.Inputs, l.given, outputs, withWallsOf(data, l.observables))
		if err != nil {
			return fmt.Errorf("%s on %s: %w", j.Models[0], j.Data, err)
		}
		if heldOut != nil {
			if err := s.calibrate(ctx, models, heldOut, j); err != nil {
				return err
			}
		}
		return work(s, models, data)
	})
}
