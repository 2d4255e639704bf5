package fnm

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"fnmflow/artifacts"
	"fnmflow/fnm/model"
	"fnmflow/fnm/pilot"
	"fnmflow/fnm/prediction"
	"fnmflow/fnm/seen"
	"fnmflow/fnm/train"
	"fnmflow/fnm/trainset"
	"fnmflow/fnm/units"
	"fnmflow/fnm/validation"
	"fnmflow/quantity"
)

// Train fits a model to rows of a data set, and of any others that agree with it. The same data and settings give the
// same model, unless they have a time limit. The timing has the work, the rows and the time of a step.
func Train(
	ctx context.Context, file *artifacts.Dataset, s Settings, others ...*artifacts.Dataset,
) (*Model, artifacts.Timing, error) {
	t := training{Settings: s, job: model.Job{Seed: s.Seed, Started: time.Now(), Checkpoint: s.Checkpoint}}
	files := append(trainset.Files{file}, others...)
	shared, copies, err := t.flatten(ctx, files)
	for _, flat := range copies {
		defer flat.Close()
	}
	if err == nil {
		err = t.plan(ctx, files)
	}
	if err != nil {
		return nil, artifacts.Timing{}, err
	}
	t.model.Mesh = shared
	if err := t.adapt(ctx); err != nil {
		return nil, artifacts.Timing{}, err
	}
	timing, err := t.learn(ctx)
	if err != nil {
		return nil, artifacts.Timing{}, err
	}
	runtime.GC() // the memory of the rows can now serve for saving the model
	challenged := time.Now()
	best, err := t.challenge(ctx, append(trainset.Files{file}, others...))
	timing.WorkSeconds += time.Since(challenged).Seconds()
	return best, timing, err
}

// A training is one call of Train.
type training struct {
	Settings
	model     *Model
	untrained model.Untrained
	recipe    units.Recipe
	rows      trainset.Draw
	coarse    trainset.Selection
	job       model.Job
	budget    budget
}

// plan settles the untrained model, its rows and its use of memory.
func (t *training) plan(ctx context.Context, files trainset.Files) error {
	family, values, err := t.Resolve()
	if err != nil {
		return err
	}
	if files.Rows() > math.MaxInt32 {
		return fmt.Errorf("%v: there are %d rows, and training takes at most %d", files, files.Rows(), math.MaxInt32)
	}
	if files, err = files.Join(t.Inputs, t.Outputs, t.AllowOtherSolver); err != nil {
		return err
	}
	columns := slices.Concat(t.Inputs, t.Outputs)
	quantities, err := files.Quantities(columns...)
	if err != nil {
		return err
	}
	usable, repeats, err := files.Usable(ctx, columns, max(t.Rows, 1))
	if err != nil {
		return err
	}
	if t.Coarse != nil {
		if t.coarse, err = files.Coarse(ctx, t.Coarse, t.Inputs, t.Outputs); err != nil {
			return err
		}
		t.coarse = t.coarse.Draw(min(t.coarse.Len(), family.CoarseRows), t.Seed, 0).Selection
	}
	declared := files.Declarations()
	m := &Model{
		Kind: family.Kind, Inputs: slices.Clip(quantities[:len(t.Inputs)]), Outputs: quantities[len(t.Inputs):],
		Physics: declared.Physics, Observables: declared.Observables,
		Priors: declared.Priors, Drawn: files.Drawn(declared.Priors),
	}
	if t.untrained, err = family.Plan(m.task(), cmp.Or(t.Rows, files.Rows()-repeats), values); err != nil {
		return fmt.Errorf("%v: %w", files, err)
	}
	t.model, t.recipe = m, t.untrained.Recipe()
	t.rows = usable.Draw(cmp.Or(t.Rows, usable.Len()), t.Seed, t.recipe.Validation)
	m.Training = Training{Rows: t.rows.Len(), Seed: t.Seed, Recipe: model.Get(values, "recipe", DefaultRecipe)}

	var physics quantity.Physics
	if t.recipe.UsesPhysics {
		physics = m.Physics
	}
	m.fitted, m.Rows = t.untrained, seen.New(m.task(), m.Priors)
	m.units = units.New(m.Inputs, m.Outputs, physics.Homogeneity)
	if t.job.Symmetries, err = train.Group(physics.Symmetries, quantities); err != nil {
		return fmt.Errorf("%v: %w", files, err)
	}
	return t.fitMemory()
}

func (t *training) chooseTransforms(ctx context.Context) error {
	// A scaling law and a symmetry hold for the values themselves.
	if t.recipe.Accuracy == 0 || t.model.units.Law != nil || t.job.Symmetries != nil {
		return nil
	}
	return pilot.ChooseTransforms(ctx, t.model.units, t.rows, t.model.Priors, t.recipe)
}

// adapt chooses the transforms, and lets the model size itself to the first rows.
func (t *training) adapt(ctx context.Context) error {
	u := t.model.units
	err := t.chooseTransforms(ctx)
	if err == nil && t.recipe.OmitsSlips {
		err = t.omitSlips(ctx)
	}
	if err != nil {
		return err
	}
	changed, err := t.untrained.Adapt(func(n int) ([][][]float64, error) { return u.Samples(ctx, t.rows.First(n)) })
	if err != nil || !changed {
		return err
	}
	return t.fitMemory()
}

// learn reads the rows, and fits and validates the model.
func (t *training) learn(ctx context.Context) (artifacts.Timing, error) {
	m, job := t.model, t.job
	some := t.rows.First(seen.BridgeRows)
	if t.budget.streams {
		spill, err := t.newSpill()
		if err != nil {
			return artifacts.Timing{}, err
		}
		defer spill.Close()
		job.Spill = spill
	}
	if err := t.read(ctx, &job); err != nil {
		return artifacts.Timing{}, err
	}
	// Fitting reorders the rows.
	heldOut := t.rows.Only(job.Validation)
	smearingRows := min(max(pilot.Values/m.task().RowWidth(), 1), 1<<14, len(job.Training))
	fitted := t.rows.Only(job.Training[:smearingRows])
	job.Validate = func() error { return t.validate(ctx, m.fitted, fitted, heldOut) }
	if t.recipe.CrossValidates {
		job.CrossValidate = func(rows model.CrossValidation) error {
			judged := t.rows.Selection
			if rows.Rows != nil {
				judged = judged.Only(rows.Rows)
			}
			return t.validate(ctx, prediction.Replaying(m.task(), m.fitted, rows), fitted, judged)
		}
		job.Folds = func(count int) ([][]int32, error) {
			return t.rows.Folds(ctx, t.Inputs, job.Training, count, t.Seed)
		}
	}
	job.Progress = func(int) func(int) { return func(int) {} }
	if t.Progress != nil {
		job.Progress = t.Progress
	}

	runtime.GC() // what reading took can now serve for fitting
	start := time.Now()
	effort, err := t.untrained.Fit(ctx, job)
	work := effort.Earlier + time.Since(start)
	m.Training.Steps, m.Training.Methods = effort.Steps, effort.Methods
	if err == nil && m.Support().HasGaps() {
		err = t.predicting(func(predict units.Predict) error { return m.BridgeLevels(ctx, some, m.Outputs, predict) })
	}
	timing := artifacts.Timing{Rows: t.rows.Len(), WorkSeconds: work.Seconds(), StepSeconds: effort.StepTime.Seconds()}
	return timing, err
}

// read fits the units to the rows, splits those, and gives them to the job as the model's numbers.
func (t *training) read(ctx context.Context, job *model.Job) (err error) {
	m, u := t.model, t.model.units
	if job.Sources, err = t.rows.Sources(m.Outputs); err != nil {
		return err
	}
	// What a coarse row lacks is filled in from the others, so it would give them away.
	isCoarse := func(s train.Source) bool { return !slices.EqualFunc(s.Outputs, m.Outputs, quantity.Quantity.Equal) }
	job.Units, t.recipe.CrossValidates = u, t.recipe.CrossValidates && !slices.ContainsFunc(job.Sources, isCoarse)
	if t.recipe.CrossValidates, err = seen.HoldOutLevels(ctx, t.rows, t.Inputs, t.recipe, t.Seed); err != nil {
		return err
	}
	rows := units.Rows{Selection: t.rows.Selection, Priors: m.Priors, Symmetries: job.Symmetries, Seed: uint64(t.Seed)}
	summaries, err := u.Fit(ctx, rows, t.recipe)
	if err != nil {
		return err
	}
	if job.Training, job.Validation, err = m.Remember(ctx, t.rows, m.task(), u); err != nil || t.budget.rows == 0 {
		return err
	}
	if t.Coarse != nil {
		if job.Coarse, err = u.EncodeOthers(ctx, t.coarse, t.Seed); err != nil {
			return err
		}
	}
	runtime.GC() // so that the rows take the place of the buffers so far
	if err := u.Encode(ctx, t.rows.Selection, &job.Data); err != nil || !t.recipe.Adapts {
		return err
	}
	for i, c := range u.Outputs {
		job.Outputs[i].Sizes = c.SizesInLoss(summaries[len(u.Inputs)+i])
	}
	return nil
}

// validate corrects the model's logarithms on some of the rows that it was fitted to, and scores what judged gives
// for rows that it has not learned from.
func (t *training) validate(ctx context.Context, judged model.Fitted, fitted, heldOut trainset.Selection) error {
	m := t.model
	if m.units.HasLogarithmicOutput() {
		err := t.predicting(func(predict units.Predict) error { return m.units.Smear(ctx, fitted, predict) })
		if err != nil {
			return err
		}
	}
	p, err := prediction.New(m.task(), judged, model.Request{Machine: Machine("", t.Threads), Units: m.units})
	if err != nil {
		return err
	}
	defer p.Close()
	m.Residuals, err = validation.Score(ctx, &m.Training, m.task(), t.rows.Selection, heldOut, p, p.Scales)
	if err == nil && heldOut.Len() > 0 {
		rows := map[bool]string{false: " validation rows", true: " cross-validated rows"}[t.recipe.CrossValidates]
		m.Training.ValidationScores.Log(m.Name(), fmt.Sprint(heldOut.Len(), rows))
	}
	return err
}

// predicting calls use with the model as it is now, on the processor.
func (t *training) predicting(use func(units.Predict) error) error {
	p, err := t.model.NewPredictor(Options{Threads: t.Threads})
	if err != nil {
		return err
	}
	defer p.Close()
	outputs := quantity.NewSamples(p.Outputs)
	return use(func(inputs [][]float64) ([][]float64, error) {
		_, err := p.PredictAndReport(outputs, inputs)
		return outputs, err
	})
}
