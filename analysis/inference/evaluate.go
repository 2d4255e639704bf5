package inference

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/sirupsen/logrus"

	"fnmflow/analysis"
	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/table"
	"fnmflow/fnm/score"
	"fnmflow/internal/durable"
	"fnmflow/quantity"
)

// DefaultCoverage is that of predictions whose job names none.
const DefaultCoverage = 0.9

// A Job names the files for running a model, or an ensemble of several, over a data set.
type Job struct {
	Models    []string
	Data, Out string
	// HeldOut, unless empty, is a labelled data set that gives error bars of the Coverage, which lies between 0 and 1.
	// Without it, predictions take theirs from the residuals that the models store.
	HeldOut  string
	Coverage float64
	// AllowOtherSolver lets the models and the data sets come from different solvers.
	AllowOtherSolver bool
	// Formulas are further results, as NAME=FORMULA.
	Formulas []string
	// Parameters, unless empty, is a table of the vectors that go with Data, if that is a mesh file.
	Parameters string
	// Points, unless empty, is a CSV file of the points at which to predict fields.
	Points string
	// Grid, unless empty, holds the number of points along each axis of the predicted fields, or one number for all.
	Grid []int
	// Table says how to read Data if it is a table of text.
	Table      table.Options
	Device     string // as in [fnm.Options]
	Threads    int
	Provenance artifacts.Provenance
	// Progress starts a bar and returns the function that advances it.
	Progress func(label string, total int) func(n int)

	scratch string // a folder for what is converted on the way in or out
}

// An Evaluation is a Job that scores the model. Out is the errors file.
type Evaluation struct {
	Job
	// Metrics is the path of metrics.json, or "".
	Metrics string
	// VTU, unless empty, is where to write the worst row of a model of fields on a mesh.
	VTU string
	// Label is by default the model's name.
	Label, Group      string
	AllowTrainingRows bool
}

// evaluate completes run with the scores on data, and writes it.
func (e Evaluation) evaluate(ctx context.Context, r *runner, data *artifacts.Dataset, run analysis.Run) (
	artifacts.Timing, error,
) {
	sc, err := newScorer(r, data)
	if err != nil {
		return artifacts.Timing{}, err
	}
	wasTrainedOn, err := r.trainingRows(ctx, data)
	if err != nil {
		return artifacts.Timing{}, err
	}
	advance, reports := e.Progress("evaluating", data.Rows()), newDigest(r.Diagnostics())
	inputs, seen, refused := quantity.Names(r.models.Inputs), 0, 0
	err = r.stream(ctx, data, sc.labels.extra, nil, func(s sample) error {
		advance(1)
		reports.add(s)
		if s.Failure != "" {
			refused++
		}
		if wasTrainedOn(s) {
			if !e.AllowTrainingRows {
				return fmt.Errorf("%s: %s was trained on the row with id %d; "+
					"test on other rows, or pass --allow-training-rows", data.Path, r.subject(), s.id())
			}
			seen++
		}
		if b := r.errorBars; b != nil && s.prediction != nil && b.rows[s.batch.Hash(s.row, inputs)] {
			return fmt.Errorf("%s: the row with id %d is among the held-out rows of %s; "+
				"test the error bars on other rows", data.Path, s.id(), b.path)
		}
		return sc.add(s)
	})
	timing := r.timing()
	if err != nil {
		return timing, err
	}
	reports.log()
	if refused > 0 {
		logrus.Warnf("the model failed on %d of %d rows, and its mean errors leave them out; "+
			"the status column says why", refused, timing.Rows)
	}
	if run.Scores, err = sc.finish(ctx); err != nil {
		return timing, err
	}
	if e.VTU != "" {
		if err := sc.writeWorst(ctx, e.VTU); err != nil {
			return timing, err
		}
	}
	run.TestRows, run.FailedRows, run.TrainingRows = len(sc.positions), data.Rows()-len(sc.positions), seen
	return timing, e.write(run, sc.samples)
}

// write logs a run that has its scores, and writes its files.
func (e Evaluation) write(run analysis.Run, samples []analysis.SampleErrors) (err error) {
	if run.TestData, err = artifacts.Fingerprint(e.Data); err != nil {
		return err
	}
	logRun(run)
	if e.Metrics != "" {
		if err := durable.WriteJSON(e.Metrics, run.Metrics()); err != nil {
			return err
		}
	}
	if err := sumTimings(e.Models, artifacts.TrainingOf(e.Out)); err != nil {
		return err
	}
	return analysis.WriteRun(e.Out, run, samples, e.Provenance)
}

func logRun(run analysis.Run) {
	if run.FailedRows > 0 {
		logrus.Warnf("left out %d of %d rows, which had failed", run.FailedRows, run.FailedRows+run.TestRows)
	}
	if run.TrainingRows > 0 {
		logrus.Warnf("the model was trained on %d of the %d test rows", run.TrainingRows, run.TestRows)
	}
	scores := score.ByQuantity{}
	for _, s := range run.Scores {
		scores[s.Quantity.Name] = s.Components
	}
	scores.Log(run.Label, fmt.Sprint(run.TestRows, " test rows"))
	for _, s := range run.Scores {
		if s.Coverage != nil {
			logCoverage(s)
		}
	}
}

// sumTimings gives an artifact the total of the side files of the models, or none if one of them has none.
func sumTimings(models []string, to string) error {
	var total artifacts.Timing
	for _, path := range models {
		t, err := artifacts.ReadTiming(path)
		if errors.Is(err, fs.ErrNotExist) {
			return os.RemoveAll(artifacts.TimingPath(to))
		}
		if err != nil {
			return err
		}
		t.WallSeconds, t.CPUSeconds = t.WallSeconds+total.WallSeconds, t.CPUSeconds+total.CPUSeconds
		t.WorkSeconds, t.StepSeconds = t.WorkSeconds+total.WorkSeconds, t.StepSeconds+total.StepSeconds
		total = t
	}
	return artifacts.WriteTiming(to, total)
}
