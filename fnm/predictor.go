package fnm

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/sirupsen/logrus"
	"gonum.org/v1/gonum/floats"

	"fnmflow/fnm/nn"
	"fnmflow/internal/compute/gpu"
	"fnmflow/quantity"
)

// Options say how to predict. The zero value uses the training grids and all cores of the processor.
type Options struct {
	// Inputs and Outputs give other grids, in the model's order. Without Outputs, an output's axis follows the
	// input's axis of the same name, if that differs from training.
	Inputs, Outputs []quantity.Quantity
	Threads         int
	Device          string // as in [Settings]
}

// A Predictor runs a model. It serves one goroutine at a time.
//
// A Fourier network runs on the grids that it is given. A polynomial model goes through its polynomials, and takes any
// points. The other kinds filter their inputs to the training grids, and interpolate their outputs from there.
type Predictor struct {
	// Inputs and Outputs give the grids in use.
	Inputs, Outputs []quantity.Quantity

	model                    *Model // on the grids that it runs on
	engine                   nn.Engine
	runner                   runner
	toModel, fromModel       []regridder
	leastBatch, largestBatch int
	batches                  batches
	normaliser               normaliser
	sample                   [][]float64 // of each input
	scales                   []float64   // of each row of a batch
	decoded                  []float64
	reports                  []Report
	gradients                *gradients // nil until the first is asked for
}

// NewPredictor prepares the model for the given grids. The caller must Close the result.
func (m *Model) NewPredictor(o Options) (*Predictor, error) {
	p := &Predictor{Inputs: o.Inputs, Outputs: o.Outputs}
	if p.Inputs == nil {
		p.Inputs = m.Inputs
	}
	if err := checkQuantities(p.Inputs, m.Inputs); err != nil {
		return nil, err
	}
	if p.Outputs == nil {
		p.Outputs = m.outputsFollowing(p.Inputs)
	}
	if err := checkQuantities(p.Outputs, m.Outputs); err != nil {
		return nil, err
	}
	if err := CheckDevice(o.Device); err != nil {
		return nil, err
	}
	m, err := m.on(p.Inputs, p.Outputs)
	if err != nil {
		return nil, err
	}
	p.model = m
	if !m.hasNetwork() {
		o.Device = CPU
	}
	device, err := openDevice(o.Device, o.Threads)
	if err != nil {
		return nil, err
	}
	outline := m.outline()
	engine := nn.Engine{Device: device, Weights: outline.Weights, Threads: o.Threads}
	if err := p.moveTo(engine, largestBatch(outline.FLOPs())); err != nil {
		device.Close()
		return nil, err
	}
	for _, q := range m.Outputs {
		p.decoded = slices.Grow(p.decoded, q.Size())
	}
	p.normaliser, p.sample, p.scales = m.newNormaliser(m.Inputs), make([][]float64, len(m.Inputs)), make([]float64, p.largestBatch)
	return p, nil
}

// moveTo gives an engine the model's weights, to predict so many rows at once.
func (p *Predictor) moveTo(e nn.Engine, rows int) error {
	p.engine, p.largestBatch, p.leastBatch, p.batches = e, rows, 1, batches{}
	for i, w := range e.Weights.All {
		e.Write(w.Tensor, p.model.weights[i].Float32)
		w.Buffer.Frozen = true
	}
	if err := p.connect(p.model.design); err != nil {
		return err
	}
	card, ok := e.Device.(*gpu.Device)
	if !ok {
		return nil
	}
	// Compiling for a card takes far longer than predicting rows that nobody asked for, so it has one size of batch.
	network, reads := p.model.design.network()
	for ; ; rows /= 2 {
		b := nn.NewBuilder(e.Weights)
		for _, y := range network.Forward(b, nn.NewBatch(reads, rows)) {
			nn.Keep(b.Graph, y)
		}
		need, free, err := card.Need(b.Graph)
		switch {
		case err != nil:
			return err
		case need <= free:
			logrus.Infof("predicting on %s", card.Name())
			p.largestBatch, p.leastBatch = rows, rows
			_, err := p.batches.of(rows, p.runner.newBatch)
			return err
		case rows == 1:
			return fmt.Errorf("one row needs %v of memory on %s, which has %v for it; use --device %s", size(need), card.Name(), size(free), CPU)
		}
	}
}

// connect sets up the way from the predictor's inputs through the model to its outputs.
func (p *Predictor) connect(d design) (err error) {
	p.toModel, p.fromModel = make([]regridder, len(p.Inputs)), make([]regridder, len(p.Outputs))
	for i, q := range p.model.placed(p.Inputs, p.model.Inputs) {
		if p.toModel[i], err = d.toModel(p.engine, i, q); err != nil {
			return err
		}
	}
	for i, q := range p.model.placed(p.Outputs, p.model.Outputs) {
		if p.fromModel[i], err = d.fromModel(i, q); err != nil {
			return err
		}
	}
	p.runner, err = d.newRunner(p.engine)
	return err
}

// largestBatch returns how many rows to predict at once, given the arithmetic of one. About 16 rows pay for reading the
// weights. Small models take more, to pay for starting each operation, and large ones fewer, to bound their memory.
func largestBatch(flops int) int {
	const usual, most = 16, 256
	const leastFLOPs, mostFLOPs = 1 << 28, 1 << 34
	flops = max(flops, 1)
	return max(1, min(mostFLOPs/flops, max(usual, min(most, leastFLOPs/flops))))
}

// ChunkRows returns how many rows of so many values to give a predictor in one call. A chunk fits a cache, but has the
// rows that pay for reading the weights unless those take too much memory.
func ChunkRows(rowValues int) int {
	const cachedValues, batchRows, mostValues, mostRows = 1 << 17, 16, 1 << 21, 1024
	return max(1, min(max(cachedValues/rowValues/batchRows, 1)*batchRows, mostValues/rowValues, mostRows))
}

// Close releases the predictor's device.
func (p *Predictor) Close() { p.engine.Close() }

// Diagnostics names the Values of a [Report]. Most kinds of model have none.
func (p *Predictor) Diagnostics() []string { return p.runner.diagnostics }

// Predict fills outputs from inputs. Each holds a flat slice for each quantity, with any number of rows one after another.
// If a row fails, it still fills the others, and returns the reason for the first.
func (p *Predictor) Predict(outputs, inputs [][]float64) error {
	reports, err := p.PredictAndReport(outputs, inputs)
	for row := range reports {
		if failure := reports[row].Failure; failure != "" {
			return fmt.Errorf("row %d: %s", row, failure)
		}
	}
	return err
}

// PredictAndReport is Predict with a report for each row, valid until the next call. A failed row is then no error.
func (p *Predictor) PredictAndReport(outputs, inputs [][]float64) ([]Report, error) {
	rows, err := p.countRows(outputs, inputs)
	if err != nil {
		return nil, err
	}
	reports := p.blankReports(rows)
	for first := 0; first < rows; first += p.largestBatch {
		if err := p.predictBatch(outputs, inputs, first, reports[first:min(first+p.largestBatch, rows)]); err != nil {
			return nil, err
		}
	}
	p.invertTransforms(outputs, inputs, rows)
	return reports, nil
}

// countRows returns the number of rows of the inputs, or an error unless every quantity has that many.
func (p *Predictor) countRows(outputs, inputs [][]float64) (int, error) {
	if len(inputs) != len(p.Inputs) || len(outputs) != len(p.Outputs) {
		return 0, fmt.Errorf("got %d inputs and %d outputs, but the model maps %v to %v", len(inputs), len(outputs), p.Inputs, p.Outputs)
	}
	rows := len(inputs[0]) / p.Inputs[0].Size()
	return rows, cmp.Or(checkLengths(inputs, p.Inputs, rows), checkLengths(outputs, p.Outputs, rows))
}

func checkLengths(values [][]float64, quantities []quantity.Quantity, rows int) error {
	for i, q := range quantities {
		if len(values[i]) != rows*q.Size() {
			return fmt.Errorf("got %d values for %d rows of %v", len(values[i]), rows, q)
		}
	}
	return nil
}

func (p *Predictor) predictBatch(outputs, inputs [][]float64, first int, reports []Report) error {
	m := p.model
	b, err := p.batches.of(max(len(reports), p.leastBatch), p.runner.newBatch)
	if err != nil {
		return err
	}
	p.encode(b, inputs, first, reports)
	if err := b.run(reports); err != nil {
		return err
	}
	for i, q := range p.Outputs {
		numbers, size, sample := b.outputs[i], q.Size(), p.decoded[:m.Outputs[i].Size()]
		for row, scale := range p.scales[:len(reports)] {
			m.outputs[i].Decode(sample, numbers[row*len(sample):])
			p.normaliser.restore(m.Outputs[i], sample, scale)
			if reports[row].Failure != "" {
				floats.AddConst(math.NaN(), sample)
			}
			copy(outputs[i][(first+row)*size:], p.fromModel[i].Apply(sample))
		}
	}
	return nil
}

// encode fills the batch's inputs and the scales, from a row of the inputs for each report.
func (p *Predictor) encode(b batch, inputs [][]float64, first int, reports []Report) {
	for row := range reports {
		for i, q := range p.Inputs {
			p.sample[i] = inputs[i][(first+row)*q.Size():][:q.Size()]
			if err := p.normaliser.transform(p.sample, i); err != nil {
				reports[row].Failure = err.Error()
			}
			p.sample[i] = p.toModel[i].Apply(p.sample[i])
		}
		var err error
		if p.scales[row], err = p.normaliser.apply(p.sample); err != nil {
			reports[row].Failure = err.Error()
		}
		for i, values := range p.sample {
			p.model.inputs[i].Encode(b.inputs[i][row*len(values):], values)
		}
	}
}

// batches holds a batch for each number of rows so far.
type batches map[int]batch

func (known batches) of(rows int, newBatch func(rows int) (batch, error)) (batch, error) {
	if b, ok := known[rows]; ok {
		return b, nil
	}
	b, err := newBatch(rows)
	if err == nil {
		known[rows] = b
	}
	return b, err
}

// blankReports returns a report for each row, in memory that the next call reuses.
func (p *Predictor) blankReports(rows int) []Report {
	for len(p.reports) < rows {
		p.reports = append(p.reports, Report{Values: make([]float64, len(p.runner.diagnostics))})
	}
	for i := range rows {
		p.reports[i].Failure, p.reports[i].Warning = "", ""
	}
	return p.reports[:rows]
}
