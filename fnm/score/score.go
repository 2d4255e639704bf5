// Package score measures predictions against the truth, one component of a vector or channel of a field at a time,
// beside those of the training mean. Validation, evaluate and the stages that rely on a model all judge it here.
package score

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// A Component is the score of one component or channel. Its root mean squares run over the rows and a field's domain,
// and are in its own units.
type Component struct {
	Name string `json:"name"`
	Unit string `json:"unit,omitempty"`
	Rows int    `json:"rows"`
	// RMSE is the error of the model, and MeanRMSE that of predicting the training mean.
	RMSE     float64 `json:"rmse"`
	MeanRMSE float64 `json:"mean_rmse"`
	// Spread is the deviation of the truth from its own mean: over the rows, or in validation over all of a model's.
	Spread float64 `json:"spread"`
}

// IsConstant reports whether the training mean is exact, which leaves a model nothing to learn or to beat.
func (c Component) IsConstant() bool { return c.MeanRMSE == 0 }

// NRMSE returns the error over the spread, or over the mean's error if the rows do not differ. A constant has NaN.
func (c Component) NRMSE() float64 {
	switch {
	case c.IsConstant():
		return math.NaN()
	case c.Spread == 0:
		return c.RMSE / c.MeanRMSE
	}
	return c.RMSE / c.Spread
}

// R2 returns the coefficient of determination, which is NaN if the rows do not differ.
func (c Component) R2() float64 {
	if c.Spread == 0 {
		return math.NaN()
	}
	return 1 - c.NRMSE()*c.NRMSE()
}

// Fails reports whether the model does not beat the training mean. It must do so by more than chance, or else one that
// learned nothing would pass every other time. The margin is that of a likelihood-ratio test at about 4%.
func (c Component) Fails() bool {
	const margin = 3
	n := float64(c.Rows)
	return !c.IsConstant() && !(c.RMSE < c.MeanRMSE*math.Sqrt(n/(n+margin)))
}

// MarshalJSON adds what follows from the fields, as far as it is defined.
func (c Component) MarshalJSON() ([]byte, error) {
	type fields Component
	var beats *bool
	if !c.IsConstant() {
		beats = new(!c.Fails())
	}
	return json.Marshal(struct {
		fields
		NRMSE *float64 `json:"nrmse,omitempty"`
		R2    *float64 `json:"r2,omitempty"`
		Beats *bool    `json:"beats_mean,omitempty"`
	}{fields(c), Defined(c.NRMSE()), Defined(c.R2()), beats})
}

// Defined returns nil for a value that JSON cannot hold.
func Defined(value float64) *float64 {
	if !(math.Abs(value) <= math.MaxFloat64) {
		return nil
	}
	return &value
}

// Components are the scores of one quantity, or of several.
type Components []Component

// NRMSE returns the root mean square of those of the components that vary, which is √(1 − their mean R²), or NaN.
// No change of any component's unit or origin moves it.
func (cs Components) NRMSE() float64 {
	var squares, count float64
	for _, c := range cs.Varying() {
		squares += c.NRMSE() * c.NRMSE()
		count++
	}
	return math.Sqrt(squares / count)
}

// Varying returns those that are not constant.
func (cs Components) Varying() Components {
	return slices.DeleteFunc(slices.Clone(cs), Component.IsConstant)
}

// Failing returns those in which the model does not beat the training mean.
func (cs Components) Failing() Components {
	return slices.DeleteFunc(slices.Clone(cs), func(c Component) bool { return !c.Fails() })
}

// OfMean returns the scores that the training mean has on the same rows.
func (cs Components) OfMean() Components {
	mean := slices.Clone(cs)
	for i := range mean {
		mean[i].RMSE = mean[i].MeanRMSE
	}
	return mean
}

// Pool returns the root mean squares of the errors that several models have on the same rows, or nil for none.
func Pool(models []Components) Components {
	if len(models) == 0 {
		return nil
	}
	pooled, count := slices.Clone(models[0]), float64(len(models))
	for i := range pooled {
		var ofModel, ofMean float64
		for _, components := range models {
			ofModel += components[i].RMSE * components[i].RMSE
			ofMean += components[i].MeanRMSE * components[i].MeanRMSE
		}
		pooled[i].RMSE, pooled[i].MeanRMSE = math.Sqrt(ofModel/count), math.Sqrt(ofMean/count)
	}
	return pooled
}

// Names returns the name of each.
func (cs Components) Names() (names []string) {
	for _, c := range cs {
		names = append(names, c.Name)
	}
	return names
}

// FormatR2 writes an R² with enough decimals to show how far it is from 1, and never rounds one up to 1.
func FormatR2(r2 float64) string {
	const mostDecimals = 6
	switch missing := 1 - r2; {
	case math.IsNaN(r2):
		return "undefined"
	case missing > 100:
		return fmt.Sprintf("%.2g", r2)
	case missing < math.Pow10(-mostDecimals):
		return "0.999999"
	default:
		decimals := 1 - int(math.Floor(math.Log10(missing)))
		return strconv.FormatFloat(r2, 'f', min(max(decimals, 2), mostDecimals), 64)
	}
}
