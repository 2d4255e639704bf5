package inference

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/analysis/surrogate"
	"fnmflow/artifacts"
	"fnmflow/internal/durable"
)

// Predict writes the model's outputs, and the observables computed from them, for each row of the data, with an
// ensemble's spread and any error bars. The data may be a table, and the output is CSV, npy or npz if its extension
// says so. It returns the time that the predictions took.
func Predict(ctx context.Context, job Job) (timing artifacts.Timing, err error) {
	if job.scratch, err = durable.ScratchFolder(job.Out); err != nil {
		return timing, err
	}
	defer func() { err = cmp.Or(err, os.RemoveAll(job.scratch)) }()
	err = job.with(ctx, false, func(r *runner, data *artifacts.Dataset) error {
		err := r.deliver(ctx, data, job)
		timing = r.timing()
		return err
	})
	return timing, err
}

// Evaluate scores the model on the data and writes the errors file. It returns the time that the predictions took.
func Evaluate(ctx context.Context, e Evaluation) (timing artifacts.Timing, err error) {
	err = e.with(ctx, true, func(r *runner, data *artifacts.Dataset) (err error) {
		if e.VTU != "" && !r.hasFieldOnMesh() {
			return fmt.Errorf("%s: --vtu is for a model that predicts a field on a mesh", e.Models[0])
		}
		run := runOf(r.models)
		run.Group, run.Label, run.Problem = e.Group, cmp.Or(e.Label, run.Label), cmp.Or(data.Problem, run.Problem)
		timing, err = e.evaluate(ctx, r, data, run)
		return err
	})
	return timing, err
}

// with opens the job's files and calls work with the models set up on the grids of the data's inputs, and of its
// outputs if the data is labelled.
func (j Job) with(ctx context.Context, labelled bool, work func(*runner, *artifacts.Dataset) error) error {
	models, err := surrogate.LoadWithMeshes(j.Models, j.AllowOtherSolver)
	if err != nil {
		return err
	}
	if (j.Grid != nil || j.Points != "") && models.MeshName() != "" {
		return fmt.Errorf("%s: the model predicts on a mesh, not on --grid or --points", j.Models[0])
	}
	models.Formulas = j.Formulas
	all, needed := slices.Concat(models.Inputs, models.Outputs), models.Inputs
	if labelled {
		needed = all
	}
	data, err := j.openData(ctx, models, needed)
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
		if heldOut, err = j.openDataSet(ctx, j.HeldOut, models, all); err != nil {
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
	r, err := j.newRunner(ctx, models, data, truth)
	if err != nil {
		return err
	}
	defer r.Close()
	if heldOut != nil {
		if err := r.calibrate(ctx, heldOut, j); err != nil {
			return err
		}
	}
	return work(r, data)
}

// newRunner starts the models as layOut says. The caller must Close the result.
func (j Job) newRunner(ctx context.Context, models *surrogate.Ensemble, data, truth *artifacts.Dataset) (
	*runner, error,
) {
	layout, err := j.layOut(ctx, models, data, truth)
	if err != nil {
		return nil, err
	}
	s, err := models.Open(layout)
	if err != nil {
		return nil, fmt.Errorf("%s with %w", data.Path, err)
	}
	for _, reason := range s.Omitted {
		logrus.Warnf("%s, so that is left out", reason)
	}
	return &runner{Surrogate: s, models: models}, nil
}
