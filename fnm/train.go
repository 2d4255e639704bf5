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
	"fnmflow/fnm/gp"
	"fnmflow/fnm/train"
	"fnmflow/fnm/trainset"
	"fnmflow/quantity"
)

// Train fits a model to rows of a data set, and of any others that agree with it. The same data and settings give the same
// model, unless they have a TimeLimit. The timing has the work, the rows and the time of a step.
func Train(ctx context.Context, file *artifacts.Dataset, s Settings, others ...*artifacts.Dataset) (*Model, artifacts.Timing, error) {
	j := job{Settings: s, files: append(trainset.Files{file}, others...), deadline: time.Now().Add(s.TimeLimit)}
	rows, err := j.plan(ctx)
	if err != nil {
		return nil, artifacts.Timing{}, err
	}
	some := rows.First(bridgeRows)
	if err := j.learn(ctx, rows); err != nil {
		return nil, artifacts.Timing{}, err
	}
	if err := j.model.bridgeLevels(ctx, some, j.Threads); err != nil {
		return nil, artifacts.Timing{}, err
	}
	runtime.GC() // the memory of the rows can now serve for saving the model
	return j.model, j.timing, nil
}

// A job is one call of Train.
type job struct {
	Settings
	files    trainset.Files
	deadline time.Time
	model    *Model
	recipe   recipe
	sources  []train.Source // of its rows
	budget   budget
	timing   artifacts.Timing
}

// plan settles the untrained model, its recipe, its rows and its use of memory.
func (j *job) plan(ctx context.Context) (rows trainset.Draw, err error) {
	if j.files.Rows() > math.MaxInt32 {
		return rows, fmt.Errorf("%v: there are %d rows, and training takes at most %d", j.files, j.files.Rows(), math.MaxInt32)
	}
	if j.files, err = j.files.Join(j.Inputs, j.Outputs, j.AllowOtherSolver); err != nil {
		return rows, err
	}
	if j.model, j.recipe, err = newModel(j.files, j.Settings, j.files.Rows()); err != nil {
		return rows, err
	}
	if err := j.fitMemory(min(cmp.Or(j.Rows, math.MaxInt), j.files.Rows())); err != nil {
		return rows, err
	}
	usable, repeats, err := j.files.Usable(ctx, slices.Concat(j.Inputs, j.Outputs), max(j.Rows, 1))
	if err != nil {
		return rows, err
	}
	if repeats > 0 { // the recipe is sized to the rows
		if j.model, j.recipe, err = newModel(j.files, j.Settings, j.files.Rows()-repeats); err != nil {
			return rows, err
		}
	}
	rows = usable.Draw(cmp.Or(j.Rows, usable.Len()), j.Seed, j.recipe.validation)
	if j.Kind == GaussianProcess && rows.Len() > gp.MaxRows {
		return rows, fmt.Errorf("%v: a Gaussian process takes at most %d rows, not %d; use fewer with --n, or train a network",
			j.files, gp.MaxRows, rows.Len())
	}
	if err := j.chooseTransforms(ctx, rows); err != nil {
		return rows, err
	}
	raised, err := j.model.raiseDegrees(ctx, rows, j.Settings)
	if raised && err == nil {
		err = j.fitMemory(rows.Len())
	}
	return rows, err
}

// learn reads the rows, fits the model and validates it.
func (j *job) learn(ctx context.Context, rows trainset.Draw) (err error) {
	m := j.model
	m.Training, j.timing.Rows = Training{Rows: rows.Len(), Seed: j.Seed, Recipe: cmp.Or(j.Recipe, DefaultRecipe)}, rows.Len()
	if err := m.holdOutLevels(ctx, rows, j.recipe.validation, j.Seed); err != nil {
		return err
	}
	spill, err := j.newSpill()
	if err != nil {
		return err
	}
	if spill != nil {
		defer spill.Close()
	}
	data, err := m.readRows(ctx, rows, j.recipe, spill)
	if err != nil {
		return err
	}
	if err := m.remember(ctx, rows.Selection); err != nil {
		return err
	}
	if err := m.rememberAsStored(ctx, rows.Selection); err != nil {
		return err
	}
	if j.sources, err = m.sourcesOf(rows.Selection); err != nil {
		return err
	}
	heldOut := rows.Only(data.Validation)
	fitted := rows.Only(data.Training[:min(len(data.Training), m.smearingRows())])
	validate := func() error {
		if err := m.smear(ctx, fitted, j.Threads); err != nil {
			return err
		}
		return m.validate(ctx, rows.Selection, heldOut, j.Threads)
	}
	if data, err = m.design.present(data); err != nil {
		return fmt.Errorf("%v: %w", j.files, err)
	}
	runtime.GC() // what reading took can now serve for training
	start := time.Now()
	switch m.Kind {
	case GaussianProcess:
		s := j.Settings
		s.Threads = j.budget.threads
		err = m.fitProcess(ctx, data, s, validate)
	case Mean:
		err = validate()
	default:
		if err = j.fit(ctx, data); err == nil {
			runtime.GC()
			err = validate()
		}
	}
	j.timing.WorkSeconds += time.Since(start).Seconds()
	return err
}

// newModel returns the untrained model and its recipe, or whatever is wrong with them, before any row is read.
func newModel(f trainset.Files, s Settings, rows int) (m *Model, r recipe, err error) {
	if err := s.Validate(); err != nil {
		return nil, r, err
	}
	m = &Model{Kind: cmp.Or(s.Kind, Fourier)}
	if m.Inputs, err = f.Quantities(s.Inputs...); err != nil {
		return nil, r, err
	}
	if m.Outputs, err = f.Quantities(s.Outputs...); err != nil {
		return nil, r, err
	}
	declared := f.Declarations()
	m.Physics, m.Priors, m.Observables = declared.Physics, declared.Priors, declared.Observables
	m.Drawn = f.Drawn(m.Priors)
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
	if r.usesPhysics {
		if r.symmetries, err = train.Group(m.Physics.Symmetries, slices.Concat(m.Inputs, m.Outputs)); err != nil {
			return nil, r, fmt.Errorf("%v: %w", f, err)
		}
	}
	_, err = m.build()
	return m, r, err
}
