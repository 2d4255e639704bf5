package propagation

import (
	"encoding/json"
	"fmt"

	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// The statistics of a Row. docs/reference/analyses.md defines them.
const (
	Mean          = "mean"
	Std           = "std"
	Skewness      = "skewness"
	Kurtosis      = "kurtosis"
	Least         = "min"
	Greatest      = "max"
	Quantile      = "quantile"
	Above         = "above"
	Below         = "below"
	AtLeast       = "at_least"
	AtMost        = "at_most"
	Density       = "density"
	SobolFirst    = "sobol_first"
	SobolTotal    = "sobol_total"
	CorrectedMean = "corrected_mean"
	RunsMean      = "runs_mean"
	ModelError    = "model_rmse"
	// Corrected comes before one of the Events, for its probability as the runs correct it.
	Corrected = "corrected_"
)

// The notes of a Row.
const (
	NoteConstant = "constant output"
	NoteFailures = "leaves out failed evaluations"
	NoteOutliers = "a few runs dominate: the interval may be too narrow"
	NoteFewPairs = "not determined: too few pairs carry the variance"
	NoteUnsolved = "not determined: too many runs failed"
	NoteRare     = "by subset simulation"
	NoteNever    = "never seen: high is an upper bound"
	NoteAlways   = "always seen: low is a lower bound"

	NoteCorrelated = "correlated: Kucherenko's index"
)

// A Row is one statistic of one value.
type Row struct {
	Observable, Statistic string
	// Parameter names the group of a Sobol index.
	Parameter string
	// Level is a quantile's probability, a threshold, or the middle of a bar of the density, and otherwise NaN.
	Level float64
	Estimate
	// Samples counts the points, pairs or runs that it rests on.
	Samples int
	Note    string
}

// A Summary is what holds for all rows.
type Summary struct {
	Confidence  float64 `json:"confidence"`
	Points      int     `json:"points"`
	SobolPoints int     `json:"sobol_points"`
	Evaluations int     `json:"evaluations"`
	Failed      int     `json:"failed"`
	// ModelError says that the intervals allow for the model's error.
	ModelError bool `json:"model_error"`
	// Far is the share of the prior that lies far from the data.
	Far      float64  `json:"far_share"`
	Warnings []string `json:"warnings,omitempty"`
	// Correlated says what the Sobol indices mean, if some are of correlated parameters.
	Correlated string `json:"correlated,omitempty"`
	// Units has those of the observables whose names do not hold them.
	Units map[string]string `json:"units,omitempty"`
}

// A Result has the rows of each value, one value after another.
type Result struct {
	Summary
	Rows []Row
}

// Rows are some rows of a Result.
type Rows []Row

// ByObservable returns the rows of each value.
func (r *Result) ByObservable() (parts []Rows) {
	for i, row := range r.Rows {
		if i == 0 || row.Observable != r.Rows[i-1].Observable {
			parts = append(parts, nil)
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], row)
	}
	return parts
}

// Of returns the rows of the given statistics.
func (r Rows) Of(statistics ...string) (found Rows) {
	for _, statistic := range statistics {
		for _, row := range r {
			if row.Statistic == statistic {
				found = append(found, row)
			}
		}
	}
	return found
}

var (
	textColumns   = []string{"observable", "statistic", "parameter", "note"}
	numberColumns = []string{"level", "value", "low", "high"}
)

const samplesColumn = "samples"

// Write stores the result as a data set.
func (r *Result) Write(path string, provenance artifacts.Provenance) error {
	details, err := json.Marshal(r.Summary)
	if err != nil {
		return err
	}
	header := artifacts.Header{Provenance: provenance, Details: details}
	add := func(storage artifacts.Type, names ...string) {
		for _, name := range names {
			header.Columns = append(header.Columns, artifacts.Column{
				Quantity: quantity.Quantity{Name: name},
				Type:     storage,
				Optional: storage == artifacts.Float64,
			})
		}
	}
	add(artifacts.Text, textColumns[:3]...)
	add(artifacts.Float64, numberColumns...)
	add(artifacts.Int64, samplesColumn)
	add(artifacts.Text, textColumns[3])
	w, err := artifacts.Create(path, header)
	if err != nil {
		return err
	}
	defer w.Discard()
	for i, row := range r.Rows {
		if err := w.Append(artifacts.Row{
			ID: int64(i), Texts: []string{row.Observable, row.Statistic, row.Parameter, row.Note},
			Values: [][]float64{{row.Level}, {row.Value}, {row.Low}, {row.High}}, Integers: []int64{int64(row.Samples)},
		}); err != nil {
			return err
		}
	}
	return w.Commit()
}

// Read returns the result that a data set holds.
func Read(data *artifacts.Dataset) (*Result, error) {
	r := &Result{}
	if err := json.Unmarshal(data.Details, &r.Summary); err != nil {
		return nil, fmt.Errorf("%s: is no result of propagate: %w", data.Path, err)
	}
	numbers, err := data.Read(numberColumns, nil)
	if err != nil {
		return nil, err
	}
	samples, err := data.Integers(samplesColumn)
	if err != nil {
		return nil, err
	}
	texts := make([][]string, len(textColumns))
	for c, name := range textColumns {
		if texts[c], err = data.Texts(name); err != nil {
			return nil, err
		}
	}
	level, value, low, high := numbers.Values[0], numbers.Values[1], numbers.Values[2], numbers.Values[3]
	for i := range samples {
		r.Rows = append(r.Rows, Row{
			Observable: texts[0][i],
			Statistic:  texts[1][i],
			Parameter:  texts[2][i],
			Level:      level[i],
			Estimate:   Estimate{value[i], low[i], high[i]},
			Samples:    int(samples[i]),
			Note:       texts[3][i],
		})
	}
	return r, nil
}
