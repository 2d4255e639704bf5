// Package inference runs a trained model, or an ensemble, over a data set, to score it or to store its predictions.
package inference

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/quantity"
)

// A predictor maps any number of rows, one flat slice for each quantity.
type predictor interface {
	PredictAndReport(outputs, inputs [][]float64) ([]fnm.Report, error)
	Diagnostics() []string
}

// A surrogate is a model or an ensemble on particular grids, followed by the observables of its fields. The values of a
// sample are listed as its inputs, the model's outputs, then the observables.
type surrogate struct {
	members []predictor
	// inputs are read from the data. The model takes the first modelInputs, and observables need the others.
	inputs, outputs []quantity.Quantity
	modelInputs     int
	observables     []observable
	// excess, if set, compares the model's inputs with the rows seen in training.
	excess func(inputs [][]float64) fnm.Excess
	// errorBars are nil without held-out rows.
	errorBars *errorBars
	// busy is the time spent predicting, and predicted the number of rows.
	busy      time.Duration
	predicted int
}

// newSurrogate takes, besides the model's inputs and outputs, the given fields that only observables need.
func newSurrogate(members []predictor, inputs, given, outputs []quantity.Quantity, declared []quantity.Observable) (*surrogate, error) {
	s := &surrogate{members: members, inputs: slices.Concat(inputs, given), modelInputs: len(inputs), outputs: outputs}
	return s, s.addObservables(declared)
}

// results returns the model's outputs, then the observables.
func (s *surrogate) results() []quantity.Quantity {
	results := slices.Clone(s.outputs)
	for _, o := range s.observables {
		results = append(results, o.Output)
	}
	return results
}

// A sample is one row of a data set and what the surrogate makes of it. Its slices are valid during a visit.
type sample struct {
	batch *artifacts.Batch
	row   int
	// values are nil if the row had failed before. spreads has one for each result of an ensemble.
	values, spreads [][]float64
	// report is what the model says about its prediction, and problem why one that it stands by is unusable.
	report  fnm.Report
	problem error
}

func (s sample) id() int64       { return s.batch.IDs[s.row] }
func (s sample) position() int   { return s.batch.Rows[s.row] }
func (s sample) failure() string { return s.batch.Failures[s.row] }

// succeeded reports whether a row that had not failed has a usable prediction.
func (s sample) succeeded() bool { return s.report.Failure == "" && s.problem == nil }

// stream predicts the given rows of data, or all if rows is nil, and visits them in order. A sample's batch has the
// inputs, then the extra columns.
func (s *surrogate) stream(ctx context.Context, data *artifacts.Dataset, extra []string, rows []int, visit func(sample) error) error {
	c := s.newChunk(cmp.Or(len(rows), data.Rows()))
	return data.Scan(append(quantity.Names(s.inputs), extra...), rows, func(batch *artifacts.Batch) error {
		for start := 0; start < batch.Len(); {
			samples, err := s.predictFrom(c, batch, start)
			if err != nil {
				return err
			}
			for _, sample := range samples {
				if err := visit(sample); err != nil {
					return err
				}
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			start += len(samples)
		}
		return nil
	})
}

// A chunk is the memory for predicting several rows at once.
type chunk struct {
	results [][]float64 // one flat sample after another
	sizes   []int       // of one sample of each result
	samples []sample
	// means and spreads are laid out as the results are, for an ensemble.
	means, spreads [][]float64
}

func (s *surrogate) newChunk(totalRows int) (c chunk) {
	rowValues := 0
	for _, q := range s.results() {
		c.sizes, rowValues = append(c.sizes, q.Size()), rowValues+q.Size()
	}
	c.samples = make([]sample, max(1, min(fnm.ChunkRows(rowValues), totalRows)))
	for _, size := range c.sizes {
		c.results = append(c.results, make([]float64, size*len(c.samples)))
		if s.isEnsemble() {
			c.means = append(c.means, make([]float64, size*len(c.samples)))
			c.spreads = append(c.spreads, make([]float64, size*len(c.samples)))
		}
	}
	for i := range c.samples {
		c.samples[i].values = make([][]float64, len(s.inputs), len(s.inputs)+len(c.sizes))
		for r, size := range c.sizes {
			c.samples[i].values = append(c.samples[i].values, c.results[r][i*size:(i+1)*size])
			if s.isEnsemble() {
				c.samples[i].spreads = append(c.samples[i].spreads, c.spreads[r][i*size:(i+1)*size])
			}
		}
	}
	return c
}

// predictFrom returns the failed row at start, or else predicts the rows from there to the next failed one, as far as
// the chunk holds them.
func (s *surrogate) predictFrom(c chunk, batch *artifacts.Batch, start int) ([]sample, error) {
	n := 0
	for n < len(c.samples) && start+n < batch.Len() && batch.Failures[start+n] == "" {
		n++
	}
	if n == 0 {
		return []sample{{batch: batch, row: start}}, nil
	}
	began, samples, inputs := time.Now(), c.samples[:n], make([][]float64, s.modelInputs)
	for i, q := range s.inputs[:s.modelInputs] {
		inputs[i] = batch.Values[i][start*q.Size() : (start+n)*q.Size()]
	}
	for i := range samples {
		samples[i].batch, samples[i].row = batch, start+i
		for column := range s.inputs {
			samples[i].values[column] = batch.Sample(column, start+i)
		}
	}
	var err error
	if s.isEnsemble() {
		err = s.pool(c, samples, inputs)
	} else {
		err = s.predictWith(s.members[0], c, samples, inputs)
	}
	s.busy, s.predicted = s.busy+time.Since(began), s.predicted+n
	return samples, err
}

// predictWith gives the first samples of a chunk the results of one member.
func (s *surrogate) predictWith(p predictor, c chunk, samples []sample, inputs [][]float64) error {
	outputs := make([][]float64, len(s.outputs))
	for i := range outputs {
		outputs[i] = c.results[i][:len(samples)*c.sizes[i]]
	}
	reports, err := p.PredictAndReport(outputs, inputs)
	for i, report := range reports {
		if samples[i].report, samples[i].problem = report, nil; report.Failure == "" {
			samples[i].problem = s.complete(samples[i].values)
		}
	}
	return err
}

// complete checks the outputs among a sample's values and computes the observables.
func (s *surrogate) complete(values [][]float64) error {
	results := values[len(s.inputs):]
	for i, q := range s.outputs {
		for _, v := range results[i] {
			if !(math.Abs(v) <= math.MaxFloat64) {
				return fmt.Errorf("the predicted %s holds %v", q.Name, v)
			}
		}
	}
	for i, o := range s.observables {
		if err := o.compute(results[len(s.outputs)+i], values); err != nil {
			return fmt.Errorf("the prediction has no %w", err)
		}
	}
	return nil
}

func (s *surrogate) timing() artifacts.Timing {
	return artifacts.Timing{WorkSeconds: s.busy.Seconds(), Rows: s.predicted}
}
