package analysis

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"fnmflow/fnm/score"
	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

// MeanLabel labels the baseline that predicts the training mean whatever the input.
const MeanLabel = "training mean"

// A Key names one training run in an experiment.
type Key struct {
	// Group names the test data, and so a panel of the figure.
	Group string `json:"group"`
	Label string `json:"label"`
	N     int    `json:"n"`
	Seed  int64  `json:"seed"`
}

// ParseKey reads what String writes. The label may hold slashes.
func ParseKey(text string) (Key, error) {
	if parts := strings.Split(text, "/"); len(parts) >= 4 {
		last := len(parts) - 1
		n, nErr := strconv.Atoi(parts[last-1])
		seed, seedErr := strconv.ParseInt(parts[last], 10, 64)
		if nErr == nil && seedErr == nil && n > 0 {
			return Key{parts[0], strings.Join(parts[1:last-1], "/"), n, seed}, nil
		}
	}
	return Key{}, fmt.Errorf("%q is not GROUP/LABEL/N/SEED, as in d20/F2F/100/1", text)
}

func (k Key) String() string { return fmt.Sprintf("%s/%s/%d/%d", k.Group, k.Label, k.N, k.Seed) }

// Compare orders keys by group, label, N and seed, with d2 before d10.
func (k Key) Compare(other Key) int {
	return cmp.Or(compareNames(k.Group, other.Group), compareNames(k.Label, other.Label),
		cmp.Compare(k.N, other.N), cmp.Compare(k.Seed, other.Seed))
}

// compareNames is alphabetical, except that a final number counts by its value.
func compareNames(a, b string) int {
	stem := func(name string) string { return strings.TrimRight(name, "0123456789") }
	return cmp.Or(cmp.Compare(stem(a), stem(b)), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

// A Run is the result of testing one trained model.
type Run struct {
	Key
	// Problem is that of the test set, if it names one.
	Problem string `json:"problem,omitempty"`
	// Dimension is that of a projection model's output space, and 0 for any other model.
	Dimension int `json:"dimension,omitempty"`
	// ValidationErrors holds the mean relative error of each quantity on the rows that training held out.
	ValidationErrors map[string]float64 `json:"validation_errors,omitempty"`
	// ValidationNRMSE holds the score of each quantity on those rows, which ranks the models.
	ValidationNRMSE map[string]float64 `json:"validation_nrmse,omitempty"`
	// TestData is the hash of the test set.
	TestData string `json:"test_data"`
	Counts
	Scores []Score `json:"scores"`
}

// Counts are numbers of rows in a test set.
type Counts struct {
	// TestRows were scored, and FailedRows left out.
	TestRows   int `json:"test_rows"`
	FailedRows int `json:"failed_rows"`
	// TrainingRows are the test rows that the model was trained on.
	TrainingRows int `json:"training_rows_in_test"`
}

// Score returns the run's score in the named quantity, if it has one.
func (r Run) Score(name string) (Score, bool) {
	for _, s := range r.Scores {
		if s.Quantity.Name == name {
			return s, true
		}
	}
	return Score{}, false
}

// A Score says how well a model predicts one quantity: an output, or an observable computed from its outputs.
type Score struct {
	Quantity quantity.Quantity `json:"quantity"`
	Errors
	// Components has one for each channel, and Parity for those that a report shows. Older files have neither.
	Components score.Components `json:"components,omitempty"`
	Parity     []Parity         `json:"parity,omitempty"`
	// Alternative marks another formula for an observable, such as the energy form. It counts in no average of scores.
	Alternative bool `json:"alternative,omitempty"`
	// Baseline holds the errors of the model's training mean. It is nil for an observable that the mean lacks.
	Baseline *Errors `json:"baseline,omitempty"`
	// Coverage is nil without error bars.
	Coverage *Coverage `json:"coverage,omitempty"`
	Typical  Example   `json:"typical"`
	Worst    Example   `json:"worst"`
}

// ShownComponents is the most components that a table or a figure shows of one model: its worst.
const ShownComponents = 12

// Parity holds some true values of one component, and their predictions.
type Parity struct {
	Component  int       `json:"component"`
	Truth      []float64 `json:"truth"`
	Prediction []float64 `json:"prediction"`
}

// Add appends one pair.
func (p *Parity) Add(truth, prediction float64) {
	p.Truth = append(p.Truth, truth)
	p.Prediction = append(p.Prediction, prediction)
}

// Errors are means over the test samples.
type Errors struct {
	Relative float64 `json:"error"`
	Absolute float64 `json:"abs_error"`
	// NRMSE is set in a Table alone, from the Components of the scores.
	NRMSE float64 `json:"-"`
}

// A Measure picks one of the Errors.
type Measure string

// The measures.
const (
	Relative Measure = "relative"
	Absolute Measure = "absolute"
	NRMSE    Measure = "nrmse"
)

// Title names the measure in a heading.
func (m Measure) Title() string {
	if m == NRMSE {
		return "NRMSE (error over spread)"
	}
	return "Mean " + string(m) + " error"
}

// In returns the error in one measure.
func (e Errors) In(m Measure) float64 {
	switch m {
	case Absolute:
		return e.Absolute
	case NRMSE:
		return e.NRMSE
	}
	return e.Relative
}

// An Example is one test sample, with its relative error.
type Example struct {
	ID         int64     `json:"id"`
	Error      float64   `json:"error"`
	Truth      []float64 `json:"truth"`
	Prediction []float64 `json:"prediction"`
	// Mesh is what a field on a mesh lies on. With a very large one, the example has no mesh and no values.
	Mesh *mesh.Mesh `json:"mesh,omitempty"`
}
