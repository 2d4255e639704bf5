package meshmodel

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/fnm/memory"
	"fnmflow/fnm/model"
	"fnmflow/fnm/network"
	"fnmflow/fnm/train"
	"fnmflow/fnm/trainset"
	"fnmflow/fnm/uncertainty"
	"fnmflow/fnm/validation"
	"fnmflow/internal/bytesize"
	"fnmflow/internal/durable"
	"fnmflow/quantity"
)

// Serves reports whether the settings ask for a Fourier Neural Mapping of columns on a mesh. Other kinds of model come
// from [fnm.Train], which takes a mesh if all rows have the same cells.
func Serves(file *artifacts.Dataset, s fnm.Settings) bool {
	return cmp.Or(s.Kind, fnm.Fourier) == fnm.Fourier && file.MeshOf(slices.Concat(s.Inputs, s.Outputs)...) != ""
}

// Train is [fnm.Train] for data sets that were opened with their meshes. The mesh is an input whether or not the
// settings name it.
func Train(
	ctx context.Context, file *artifacts.Dataset, s fnm.Settings, others ...*artifacts.Dataset,
) (*fnm.Model, artifacts.Timing, error) {
	t := training{Settings: s, job: model.Job{
		Machine: fnm.Machine(s.Device, s.Threads), Seed: s.Seed, Started: time.Now(), Checkpoint: s.Checkpoint,
	}}
	if err := t.plan(ctx, append(trainset.Files{file}, others...)); err != nil {
		return nil, artifacts.Timing{}, err
	}
	if err := t.survey(ctx); err != nil {
		return nil, artifacts.Timing{}, err
	}
	timing, err := t.learn(ctx)
	if err != nil {
		return nil, artifacts.Timing{}, err
	}
	whole, err := t.validate(ctx)
	return whole, timing, err
}

// A training is one call of Train.
type training struct {
	fnm.Settings
	values model.Settings
	model  *Model
	rows   trainset.Draw
	job    model.Job
	// counts has the sites of each row's mesh, and summaries the values of each input and output.
	counts    []census
	summaries []*train.Summary
	// fitted and heldOut number the training and the validation rows.
	fitted, heldOut []int32
}

// plan settles the task and the rows.
func (t *training) plan(ctx context.Context, files trainset.Files) error {
	_, values, err := t.Resolve()
	if err != nil {
		return err
	}
	if !Serves(files[0], t.Settings) {
		return fmt.Errorf("%v: the settings ask for no Fourier Neural Mapping of columns on a mesh", files)
	}
	if err := checkSettings(values); err != nil {
		return fmt.Errorf("%v: %w", files, err)
	}
	name := files[0].MeshOf(slices.Concat(t.Inputs, t.Outputs)...)
	parts, err := files[0].MeshColumns(name)
	if err != nil {
		return err
	}
	inputs := slices.DeleteFunc(slices.Clone(t.Inputs), func(input string) bool { return input == name })
	given := slices.Concat(parts, inputs)
	if files, err = files.Join(given, t.Outputs, t.AllowOtherSolver); err != nil {
		return err
	}
	columns := slices.Concat(given, t.Outputs)
	quantities, err := files.Quantities(columns...)
	for _, file := range files {
		err = cmp.Or(err, file.Expect(quantities...))
	}
	if err != nil {
		return err
	}
	declared := files.Declarations()
	task := model.Task{
		Inputs: quantities[len(parts):len(given)], Outputs: quantities[len(given):],
		Observables: declared.Observables, Physics: declared.Physics,
	}
	if t.model, err = newModel(quantities[:len(parts)], task, declared.Priors); err != nil {
		return fmt.Errorf("%v: %w", files, err)
	}
	usable, _, err := files.Usable(ctx, columns, max(t.Rows, 1))
	if err != nil {
		return err
	}
	rows := cmp.Or(t.Rows, usable.Len())
	t.values, t.rows = values, usable.Draw(rows, t.Seed, rowRecipe(values, rows).Validation)
	t.model.Training = model.Training{Rows: rows, Seed: t.Seed, Recipe: model.DefaultRecipe}
	return nil
}

// scan visits the sample and the outputs of each row.
func (t *training) scan(ctx context.Context, rows trainset.Selection, visit func(Sample, [][]float64) error) error {
	m, given := t.model, t.model.Given()
	isSurveyed := t.summaries != nil
	return rows.Scan(ctx, quantity.Names(slices.Concat(given, m.Outputs)), func(row [][]float64) error {
		on, err := quantity.MeshFromSamples(m.Mesh[0].Channels(), row[:len(m.Mesh)])
		if err == nil && !isSurveyed {
			err = on.Validate()
		}
		if err != nil {
			return err
		}
		return cmp.Or(visit(Sample{on, row[len(m.Mesh):len(given)]}, row[len(given):]), ctx.Err())
	})
}

// learn makes the network, gives it the rows, and fits it.
func (t *training) learn(ctx context.Context) (timing artifacts.Timing, err error) {
	m, room := t.model, capacity{}
	firsts := []int32{0} // of the network's rows, for each of the model's
	for _, c := range t.counts {
		rows, each := c.dealt()
		room = capacity{max(room.sites, each.total()), max(room.boundary, each[onBoundary])}
		firsts = append(firsts, firsts[len(firsts)-1]+int32(max(rows, int(m.images()))))
	}
	dealt := func(numbers []int32) (rows []int32) {
		for _, number := range numbers {
			for row := firsts[number]; row < firsts[number+1]; row++ {
				rows = append(rows, row)
			}
		}
		return rows
	}
	t.job.Training, t.job.Validation = dealt(t.fitted), dealt(t.heldOut)

	n, err := t.newNetwork(room.aligned())
	if err != nil {
		return timing, fmt.Errorf("%v: %w", t.rows.Files, err)
	}
	if t.job.Spill != nil {
		defer t.job.Spill.Close()
	}
	if err := t.encode(ctx, n); err != nil {
		return timing, err
	}
	t.job.Validate = func() error { return nil } // it comes later, once the rows' memory is free
	t.job.Progress = func(int) func(int) { return func(int) {} }
	if t.Progress != nil {
		t.job.Progress = t.Progress
	}
	runtime.GC() // what reading took can now serve for fitting
	start := time.Now()
	effort, err := n.Fit(ctx, t.job)
	if err != nil {
		return timing, err
	}
	work := effort.Earlier + time.Since(start)
	m.weights, m.Training.Steps, t.job.Data = n.Trained.Values, effort.Steps, train.Data{}
	timing = artifacts.Timing{Rows: t.rows.Len(), WorkSeconds: work.Seconds(), StepSeconds: effort.StepTime.Seconds()}
	return timing, nil
}

// newNetwork returns the untrained network, and gives the job a spill if the rows are too large for memory.
func (t *training) newNetwork(room capacity) (*network.Model, error) {
	// Rows this long stream about as fast as they are read from memory, so they never take more than mostHeld.
	const mostHeld = 512 << 20
	m := t.model
	var r network.Recipe
	m.layers, r = recipe(m.frame, t.values)
	if err := m.checkLayers(); err != nil {
		return nil, err
	}
	n := m.on(room)
	n.Training, n.SizeFlags = r, []string{"--modes"}
	if err := n.Use(n.Trained.Network, n.Inputs); err != nil {
		return nil, err
	}
	rows, width := len(t.job.Training)+len(t.job.Validation), n.RowWidth()
	need, err := n.Need(rows, nil, t.job.Machine)
	if err != nil {
		return nil, err
	}
	limit := cmp.Or(t.Memory, memory.Available())
	fixed, held := need.Bytes+t.readingMemory(), 4*rows*width
	streams := held > mostHeld || memory.Process(fixed+held) > limit/max(t.Jobs, 1)
	if streams {
		held = train.SpillMemory(rows, width, need.RowsAtOnce)
	}
	if t.job.Memory = memory.Process(fixed + held); t.job.Memory > limit {
		return nil, fmt.Errorf("training on these meshes needs about %v of memory, and may use %v; "+
			"lower %s, or raise --memory",
			bytesize.Size(t.job.Memory), bytesize.Size(limit), strings.Join(need.Lower, ", "))
	}
	if t.Budgeted != nil {
		t.Budgeted(max(limit/max(t.Jobs, 1), t.job.Memory))
	}
	if streams {
		logrus.Infof("%v of rows stream from disk", bytesize.Size(4*rows*width))
		scratch, err := durable.NewScratch(t.Scratch)
		if err != nil {
			return nil, err
		}
		t.job.Spill = &train.Spill{Scratch: scratch, Width: width}
	}
	return n, nil
}

// readingMemory returns the bytes that the files take, and the largest mesh while it is described or predicted on.
func (t *training) readingMemory() (bytes int) {
	const perSite = 3 << 10
	m, largestScan := t.model, 0
	for _, file := range t.rows.Files {
		open, scan := file.Memory(quantity.Names(slices.Concat(m.Given(), m.Outputs)))
		bytes, largestScan = bytes+open, max(largestScan, scan)
	}
	largest := slices.MaxFunc(t.counts, func(a, b census) int { return a.total() - b.total() })
	return bytes + largestScan + perSite*largest.total()
}

// columns describes the network's inputs and outputs to the trainer.
func (t *training) columns(n *network.Model) (columns []train.Column) {
	for _, q := range n.Inputs {
		columns = append(columns, train.Column{Quantity: q})
	}
	for i, c := range t.model.units.Outputs {
		q := n.Outputs[i]
		column := train.Column{Quantity: q, Scaling: c.Scaling, Mask: string(t.model.Outputs[i].On.Per)}
		if q.IsField() {
			column.Shift = nearZero(c.Scaling)
		}
		column.Shift, column.Scale = slices.Repeat(column.Shift, q.Points()), slices.Repeat(column.Scale, q.Points())
		if !q.IsField() {
			column.Sizes = c.SizesInLoss(t.summaries[len(t.model.Inputs)+i])
		}
		columns = append(columns, column)
	}
	return columns
}

// nearZero returns a field's means, moved to within a few spreads of zero. The loss is relative to the field with
// those, so that a temperature in kelvins is not neglected beside other outputs.
func nearZero(s train.Scaling) (means []float64) {
	const spreads = 3
	for c, mean := range s.Shift {
		means = append(means, min(max(mean, -spreads*s.Scale[c]), spreads*s.Scale[c]))
	}
	return means
}

// encode gives the job the network's rows: in its Spill if it has one, and otherwise in memory.
func (t *training) encode(ctx context.Context, n *network.Model) error {
	m, spill, columns := t.model, t.job.Spill, t.columns(n)
	row, parts, start := make([]float32, n.RowWidth()), make([][]float32, len(columns)), 0
	for i := range columns {
		c := &columns[i]
		c.Start, parts[i] = start, row[start:][:c.Size()]
		start += c.Size()
		if spill == nil {
			c.Numbers = make([]float32, 0, c.Size()*(len(t.job.Training)+len(t.job.Validation)))
		}
	}
	t.job.Inputs, t.job.Outputs = columns[:len(n.Inputs)], columns[len(n.Inputs):]

	var g *geometry
	var errWrite error
	random := rand.New(rand.NewPCG(uint64(t.Seed), 4))
	err := t.scan(ctx, t.rows.Selection, func(s Sample, outputs [][]float64) error {
		numbers, err := m.units.Numbers(slices.Concat(s.Inputs, outputs))
		if err != nil {
			return err
		}
		on, _ := m.frame.fit(s.Mesh) // the survey has tried it
		g = m.reuse(g, on)
		inputs := m.newScaled(g, numbers)
		dealt := g.deal(m.frame, random)
		for k := range max(len(dealt), int(m.images())) {
			sites, seen := slices.Concat(dealt[k%len(dealt)][:]...), image(k)%m.images()
			m.fillInputs(parts[:len(n.Inputs)], inputs, sites, seen)
			m.fillOutputs(parts[len(n.Inputs):], g, sites, numbers[len(m.Inputs):], seen)
			if spill != nil {
				errWrite = cmp.Or(errWrite, spill.Append(row))
				continue
			}
			for i, part := range parts {
				columns[i].Numbers = append(columns[i].Numbers, part...)
			}
		}
		return errWrite
	})
	if spill != nil {
		err = cmp.Or(errWrite, spill.Flush(), err) // a full disk is not the fault of a row
	}
	return err
}

// validate returns the model, with its scores on the whole meshes of the rows that were held out.
func (t *training) validate(ctx context.Context) (m *fnm.Model, err error) {
	m = t.model.whole()
	p := t.model.NewPredictor(fnm.Machine(fnm.CPU, t.Threads), nil)
	defer p.Close()
	task := model.Task{Inputs: m.Inputs, Outputs: m.Outputs, Observables: m.Observables}
	linear := make([][]uncertainty.Scale, len(m.Outputs))
	m.Residuals, err = validation.Score(ctx, &m.Training, task, t.rows.Selection, t.rows.Only(t.heldOut), p, linear)
	if err == nil && len(t.heldOut) > 0 {
		m.Training.ValidationScores.Log(m.Name(), fmt.Sprint(len(t.heldOut), " validation rows"))
	}
	return m, err
}
