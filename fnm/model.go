// Package fnm is the front door to surrogate models: [Train] one on a data set or [Load] one from a file, then predict
// with a [Predictor]. All values are in physical units, laid out as package quantity describes.
package fnm

import (
	"slices"

	"fnmflow/artifacts"
	"fnmflow/fnm/fourier"
	"fnmflow/fnm/gp"
	"fnmflow/fnm/projection"
	"fnmflow/fnm/recall"
	"fnmflow/fnm/score"
	"fnmflow/fnm/support"
	"fnmflow/fnm/train"
	"fnmflow/quantity"
)

// The kinds of model.
const (
	Fourier         = "fnm"            // a Fourier Neural Mapping
	Polynomial      = "polynomial"     // a network between the coefficients of orthonormal polynomials
	LeraySchauder   = "leray-schauder" // a network between two ε-nets
	MLP             = "mlp"            // a fully connected network
	GaussianProcess = "gp"             // Gaussian-process regression, on principal components for fields
	Mean            = "mean"           // the mean of the training outputs, whatever the input
)

// A Model is a trained surrogate. Its methods may be called concurrently.
type Model struct {
	Kind string
	// Inputs and Outputs are the quantities that it maps, on the grids of its training data.
	Inputs, Outputs []quantity.Quantity
	// Observables, Priors and Physics are those of its training data.
	Observables []quantity.Observable
	Priors      []quantity.Prior
	Physics     quantity.Physics
	// Drawn describes the columns that the Priors draw, and their fields, whether or not the model reads them.
	Drawn    []quantity.Quantity
	Training Training

	architecture    fourier.Architecture // the other kinds have only Width and Layers
	projection      projection.Architecture
	process         *gp.Layout
	design          design
	homogeneous     bool // see normaliser
	transforms      transforms
	inputs, outputs []statistics
	weights         []artifacts.Array
	seen            []uint64  // hashes of the inputs of its rows, sorted
	draws           []float64 // and of the parameters that drew their fields: see drawHash
	rounded         *recall.Index
	support         *support.Support
}

// Training records how a model was trained.
type Training struct {
	// Rows counts the labelled rows used, those for validation included.
	Rows   int    `json:"rows"`
	Seed   int64  `json:"seed"`
	Recipe string `json:"recipe"`
	Steps  int    `json:"steps"`
	// ValidationErrors holds the mean relative L2 error on the validation rows, whatever the loss, of each output and of
	// each observable that is computed from them. One that some row has no prediction for is left out.
	ValidationErrors map[string]float64 `json:"validation_errors,omitempty"`
	// ValidationScores holds their scores on the validation rows that have a prediction. Older files have none.
	ValidationScores score.ByQuantity `json:"validation_scores,omitempty"`
	// ObservableMeans holds the mean of each of those observables over all the rows. Older files have none.
	ObservableMeans map[string][]float64 `json:"observable_means,omitempty"`
}

// statistics holds what a model knows of each value of a quantity.
type statistics struct {
	train.Scaling
	mean, least, greatest []float64
}

// Name returns "F2F", "F2V", "V2F" or "V2V" for a Fourier Neural Mapping, with F for a side that has a field, or else
// "MLP", "GP", "fixed-point" or the kind.
func (m *Model) Name() string {
	letter := map[bool]string{true: "F", false: "V"}
	switch m.Kind {
	case Fourier:
		return letter[hasField(m.Inputs)] + "2" + letter[hasField(m.Outputs)]
	case MLP:
		return "MLP"
	case GaussianProcess:
		return "GP"
	case Polynomial:
		if m.projection.FixedPoint {
			return "fixed-point"
		}
	}
	return m.Kind
}

// Dimension returns the number of output coefficients of a polynomial model, the number of centres of a Leray-Schauder
// one, and 0 for any other.
func (m *Model) Dimension() int { return m.design.dimension() }

func hasField(quantities []quantity.Quantity) bool {
	return slices.ContainsFunc(quantities, quantity.Quantity.IsField)
}

// Mean returns the mean of each output over the model's rows, on the grids of a [Predictor]'s Outputs.
// It panics on grids that a predictor refuses.
func (m *Model) Mean(outputs []quantity.Quantity) [][]float64 {
	means := make([][]float64, len(outputs))
	for i, q := range m.placed(outputs, m.Outputs) {
		regrid, err := m.design.fromModel(i, q)
		if err != nil {
			panic(err)
		}
		means[i] = slices.Clone(regrid.Apply(m.outputs[i].mean))
	}
	return means
}
