package model

import (
	"fmt"

	"fnmflow/artifacts"
	"fnmflow/fnm/score"
	"fnmflow/fnm/units"
)

// Shared is the end of every model's spec.
type Shared struct {
	units.Header
	Training Training `json:"training"`
}

// Training records how a model was trained.
type Training struct {
	// Rows counts the labelled rows used, those for validation included.
	Rows   int    `json:"rows"`
	Seed   int64  `json:"seed"`
	Recipe string `json:"recipe"`
	Steps  int    `json:"steps"`
	// ValidationErrors holds the mean relative L2 error on the validation rows, whatever the loss, of each output and
	// of each observable that is computed from them. One that some row has no prediction for is left out.
	ValidationErrors map[string]float64 `json:"validation_errors,omitempty"`
	// ValidationScores holds their scores on the validation rows that have a prediction. Older files have none.
	ValidationScores score.ByQuantity `json:"validation_scores,omitempty"`
	// ObservableMeans holds the mean of each of those observables over all the rows. Older files have none.
	ObservableMeans map[string][]float64 `json:"observable_means,omitempty"`
	// Methods says how each channel of the outputs is predicted, if the family chose that.
	Methods []string `json:"methods,omitempty"`
	// Omitted and Suspects describe the runs that look wrong: those that are left out, and those that are kept.
	// They name files, so a model file does not hold them.
	Omitted, Suspects []string `json:"-"`
}

// Architecture has the keys with which every spec of format version 1 starts. A model leaves those empty that it lacks.
type Architecture struct {
	Axes   []string `json:"axes"`
	Modes  []int    `json:"modes"`
	Width  int      `json:"width"`
	Head   int      `json:"head"`
	Layers int      `json:"layers"`
}

// Arrays holds those of a model file, by name.
type Arrays map[string]artifacts.Array

// Fill copies the stored values into the Float64 of each of the needed arrays.
func (a Arrays) Fill(needed []artifacts.Array) error {
	for _, array := range needed {
		stored := a[array.Name]
		if len(stored.Float64) != len(array.Float64) {
			return fmt.Errorf("array %q has shape %v, the architecture needs float64 %v",
				array.Name, stored.Shape, array.Shape)
		}
		copy(array.Float64, stored.Float64)
	}
	return nil
}

// FLOPsOf returns the arithmetic of a prediction that uses each stored number in one multiplication and one addition.
func FLOPsOf(arrays []artifacts.Array) (flops int) {
	for _, array := range arrays {
		flops += 2 * array.Len()
	}
	return flops
}
