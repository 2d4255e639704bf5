package gp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
	"fnmflow/fnm/model"
	"fnmflow/fnm/train"
	"fnmflow/quantity"
)

// Family is that of the Gaussian process.
var Family = model.Family{
	Kind: "gp", Summary: "a Gaussian process", Stage: "train-baseline",
	Options: model.RowOptions, Plan: plan, Open: open,
	Check: func(s model.Settings) error { return s.Unpublished("gp") },
}

type spec struct {
	Architecture model.Architecture `json:"architecture"`
	Process      *Layout            `json:"process"`
	model.Shared
}

// regression is a process as a model. It has none until it is fitted.
type regression struct {
	model.Base
	process *Process
}

func newRegression(t model.Task) *regression {
	return &regression{Base: model.Base{Task: t, Title: "GP"}}
}

func plan(t model.Task, rows int, s model.Settings) (model.Untrained, error) {
	m := newRegression(t)
	m.Rows = s.Rows(rows)
	m.Rows.Accuracy = 1e-7
	// Screening chooses values by all the rows, which cross-validation would not allow for.
	isScreened := func(q quantity.Quantity) bool { return !q.IsField() && q.Size() > maxInputValues }
	m.Rows.CrossValidates = rows <= fewRows && !s.Has("validation") && !slices.ContainsFunc(t.Inputs, isScreened)
	// A field's points share one scale, which makes its principal components those of its L2 error.
	standard := func(s *train.Summary) train.Scaling { return s.Standard(1, false) }
	m.Rows.ScaleInput, m.Rows.ScaleOutput = standard, standard
	return m, nil
}

func open(t model.Task, text json.RawMessage, arrays model.Arrays) (_ model.Fitted, err error) {
	var s spec
	if err := json.Unmarshal(text, &s); err != nil {
		return nil, err
	}
	if s.Process == nil {
		return nil, errors.New("the Gaussian process has no kernels")
	}
	m := newRegression(t)
	if m.process, err = New(*s.Process, t.Inputs, t.Outputs); err != nil {
		return nil, err
	}
	return m, arrays.Fill(m.process.Arrays())
}

func (m *regression) Need(rows int, _ [][]quantity.Transform, _ model.Machine) (model.Need, error) {
	if rows > MaxRows {
		return model.Need{}, fmt.Errorf(
			"a Gaussian process takes at most %d rows, not %d; use fewer with --n, or train a network", MaxRows, rows)
	}
	first, further := Need(m.Inputs, m.Outputs, rows)
	return model.Need{Bytes: first, PerThread: further, RowsAtOnce: rows}, nil
}

// Fit has the process validated while it knows only the training rows, and then lets it know the others too.
// With few rows, it cross-validates instead.
func (m *regression) Fit(ctx context.Context, job model.Job) (model.Effort, error) {
	job.Log().WithFields(logrus.Fields{"rows": len(job.Training), "validation_rows": len(job.Validation)}).
		Infof("training %s", m.Name())
	if err := restoreDetail(ctx, job); err != nil {
		return model.Effort{}, err
	}
	options := Options{
		Folds: job.CrossValidate != nil, Threads: job.Threads, Progress: job.Progress, Checkpoint: job.Checkpoint,
	}
	all, training, err := Fit(ctx, job.Data, options)
	if err != nil {
		return model.Effort{}, err
	}
	m.process = training
	if results, deviations := all.CrossValidate(ctx, job.Training); results != nil {
		err = cmp.Or(ctx.Err(), job.CrossValidate(model.CrossValidation{Results: results, Deviations: deviations}))
	} else {
		err = job.Validate()
	}
	m.process = all
	return model.Effort{}, err
}

func (m *regression) FLOPs() int { return model.FLOPsOf(m.process.Arrays()) }

func (m *regression) Stored(shared model.Shared) (any, []artifacts.Array) {
	return spec{Process: &m.process.Layout, Shared: shared}, m.process.Arrays()
}

func (m *regression) Start(r model.Request) (*model.Runner, error) {
	p := m.process.NewPredictor(r.Threads)
	runner := m.NewRunner(func(b model.Batch, _ []model.Report) error {
		if b.DOutputs == nil {
			p.Predict(b.Outputs, b.Inputs)
		} else {
			p.Gradient(b.DInputs, b.DOutputs, b.Outputs, b.Inputs)
		}
		return nil
	})
	if m.process.HasVariance() {
		runner.Deviate = func(dst [][]float32, b model.Batch) { p.Deviate(dst, b.Outputs, b.Inputs) }
	}
	return runner, nil
}
