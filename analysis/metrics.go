package analysis

import (
	"math"

	"fnmflow/fnm/score"
)

// Metrics is the content of metrics.json. A model that predicts no field, or no vector, lacks those entries.
type Metrics struct {
	// NRMSE is the root mean square of the quantities', and BeatsMean tells that the model does so in every component.
	NRMSE       *float64 `json:"nrmse,omitempty"`
	BeatsMean   bool     `json:"beats_mean"`
	FieldError  *float64 `json:"field_error,omitempty"`
	QoIError    *float64 `json:"qoi_error,omitempty"`
	QoIAbsError *float64 `json:"qoi_abs_error,omitempty"`
	Counts
	Quantities map[string]QuantityMetrics `json:"quantities"`
	Coverage   map[string]Coverage        `json:"coverage,omitempty"`
}

// QuantityMetrics are those of one quantity. A constant has no NRMSE.
type QuantityMetrics struct {
	Errors
	NRMSE      *float64         `json:"nrmse,omitempty"`
	Components score.Components `json:"components"`
}

// Metrics averages the run's errors over its fields and over its vectors.
func (r Run) Metrics() Metrics {
	m := Metrics{
		BeatsMean: true, Counts: r.Counts, Quantities: map[string]QuantityMetrics{}, Coverage: map[string]Coverage{},
	}
	var fields, vectors []Errors
	var squares, varying float64
	for _, s := range r.Scores {
		nrmse := score.Defined(s.Components.NRMSE())
		m.Quantities[s.Quantity.Name] = QuantityMetrics{s.Errors, nrmse, s.Components}
		if s.Coverage != nil {
			m.Coverage[s.Quantity.Name] = *s.Coverage
		}
		if s.Alternative {
			continue
		}
		if s.Quantity.IsField() || s.Quantity.IsOnMesh() {
			fields = append(fields, s.Errors)
		} else {
			vectors = append(vectors, s.Errors)
		}
		if nrmse != nil {
			squares += *nrmse * *nrmse
			varying++
		}
		m.BeatsMean = m.BeatsMean && len(s.Components.Failing()) == 0
	}
	m.NRMSE = score.Defined(math.Sqrt(squares / varying))
	if len(fields) > 0 {
		m.FieldError = new(average(fields).Relative)
	}
	if len(vectors) > 0 {
		mean := average(vectors)
		m.QoIError, m.QoIAbsError = &mean.Relative, &mean.Absolute
	}
	return m
}

func average(list []Errors) (mean Errors) {
	for _, e := range list {
		mean.Relative += e.Relative / float64(len(list))
		mean.Absolute += e.Absolute / float64(len(list))
	}
	return mean
}
