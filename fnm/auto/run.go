package auto

import (
	"slices"

	"fnmflow/fnm/model"
	"fnmflow/fnm/train"
	"fnmflow/quantity"
)

// A runningPart keeps a batch for each shape that it has been given.
type runningPart struct {
	part
	*model.Runner
	batches map[batchShape]model.Batch
}

type batchShape struct {
	rows     int
	gradient bool
}

// A mixer runs the parts of a blend.
type mixer struct {
	model.Task
	parts      []runningPart
	deviations [][]float32 // of one part
}

func (b *blend) Start(r model.Request) (*model.Runner, error) {
	m := &mixer{Task: b.Task}
	runner := b.NewRunner(m.run)
	runner.Close = m.close
	for _, p := range b.parts {
		own, err := p.fitted.Start(r)
		if err != nil {
			m.close()
			return nil, err
		}
		m.parts = append(m.parts, runningPart{p, own, map[batchShape]model.Batch{}})
		runner.Rows, runner.OneSize = min(runner.Rows, own.Rows), runner.OneSize || own.OneSize
		if p.doubts() && own.Deviate != nil {
			runner.Deviate = m.deviate
		}
	}
	return runner, nil
}

func (m *mixer) close() {
	for _, p := range m.parts {
		p.Close()
	}
}

// addWeighted adds each channel of some rows of src to dst, times its weight.
func addWeighted(dst, src [][]float32, quantities []quantity.Quantity, weights []float64) {
	for i, q := range quantities {
		points, channels := q.Points(), q.Channels()
		for line := range len(src[i]) / points {
			if weight := float32(weights[line%channels]); weight != 0 { // an unused channel may overflow
				for at := line * points; at < (line+1)*points; at++ {
					dst[i][at] += float32(weight * src[i][at])
				}
			}
		}
		weights = weights[channels:]
	}
}

func clearAll(numbers [][]float32) {
	for _, values := range numbers {
		clear(values)
	}
}

// gains returns the part's gain for each channel of the inputs.
func (m *mixer) gains(p runningPart) []float64 {
	return slices.Repeat([]float64{p.Gain}, channelsIn(m.Inputs))
}

func (m *mixer) rowsOf(b model.Batch) int { return len(b.Inputs[0]) / m.Inputs[0].Size() }

// runPart returns the part's own batch, once it has run on the rows of b.
func (m *mixer) runPart(p runningPart, b model.Batch, reports []model.Report) (own model.Batch, err error) {
	shape := batchShape{m.rowsOf(b), b.DOutputs != nil}
	own, exists := p.batches[shape]
	if !exists {
		if own, err = p.NewBatch(shape.rows, shape.gradient); err != nil {
			return own, err
		}
		p.batches[shape] = own
	}
	clearAll(own.Inputs)
	addWeighted(own.Inputs, b.Inputs, m.Inputs, m.gains(p))
	if shape.gradient {
		clearAll(own.DOutputs)
		addWeighted(own.DOutputs, b.DOutputs, m.Outputs, p.Weights)
	}
	return own, own.Run(reports)
}

func (m *mixer) run(b model.Batch, reports []model.Report) error {
	clearAll(b.Outputs)
	clearAll(b.DInputs)
	for _, p := range m.parts {
		if !p.predicts() {
			continue
		}
		own, err := m.runPart(p, b, reports)
		if err != nil {
			return err
		}
		addWeighted(b.Outputs, own.Outputs, m.Outputs, p.Weights)
		if b.DOutputs != nil {
			addWeighted(b.DInputs, own.DInputs, m.Inputs, m.gains(p))
		}
	}
	return nil
}

// deviate adds up standard deviations and not variances, as the parts learned from the same rows.
func (m *mixer) deviate(dst [][]float32, b model.Batch) {
	clearAll(dst)
	if m.deviations == nil || len(m.deviations[0]) != len(b.Outputs[0]) {
		m.deviations = model.NewRows(m.Outputs, m.rowsOf(b))
	}
	for _, p := range m.parts {
		if p.doubts() && p.Deviate != nil {
			own, _ := m.runPart(p, b, make([]model.Report, m.rowsOf(b))) // a Gaussian process never fails
			p.Deviate(m.deviations, own)
			addWeighted(dst, m.deviations, m.Outputs, p.Doubts)
		}
	}
}

// predict writes what the blend gives for some of a job's rows to those rows of dst. It leaves out the deviations
// unless both have them.
func (b *blend) predict(dst model.CrossValidation, job model.Job, rows []int32) error {
	runner, err := b.Start(model.Request{Machine: job.Machine, Inputs: b.Inputs, Outputs: b.Outputs})
	if err != nil {
		return err
	}
	defer runner.Close()
	size := runner.Rows
	if !runner.OneSize {
		size = min(size, len(rows))
	}
	batch, err := runner.NewBatch(size, false)
	if err != nil {
		return err
	}
	deviations := model.NewRows(b.Outputs, size)
	for some := range slices.Chunk(rows, size) {
		gather(batch.Inputs, numbersOf(job.Inputs), b.Inputs, some)
		if err := batch.Run(make([]model.Report, len(some))); err != nil {
			return err
		}
		scatter(dst.Results, batch.Outputs, b.Outputs, some)
		if dst.Deviations != nil && runner.Deviate != nil {
			runner.Deviate(deviations, batch)
			scatter(dst.Deviations, deviations, b.Outputs, some)
		}
	}
	return nil
}

func numbersOf(columns []train.Column) (numbers [][]float32) {
	for _, c := range columns {
		numbers = append(numbers, c.Numbers)
	}
	return numbers
}

func rowOf(numbers []float32, q quantity.Quantity, row int32) []float32 {
	return numbers[int(row)*q.Size():][:q.Size()]
}

// gather copies some rows of src to the first ones of dst, and scatter does the reverse.
func gather(dst, src [][]float32, quantities []quantity.Quantity, rows []int32) {
	for i, q := range quantities {
		for k, row := range rows {
			copy(rowOf(dst[i], q, int32(k)), rowOf(src[i], q, row))
		}
	}
}

func scatter(dst, src [][]float32, quantities []quantity.Quantity, rows []int32) {
	for i, q := range quantities {
		for k, row := range rows {
			copy(rowOf(dst[i], q, row), rowOf(src[i], q, int32(k)))
		}
	}
}
