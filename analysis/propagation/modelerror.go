package propagation

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"fnmflow/analysis/response"
)

// A scenario is one way in which the model may be wrong. It gives the truth at a point, from the prediction, its
// standard deviation and a standard normal number that is the point's own.
type scenario func(y, deviation, normal float64) float64

// scenariosOf returns those that move a probability most: the truth lies at one edge of the band everywhere, or at the
// other, or it scatters about the prediction as noise does.
func scenariosOf(b response.Band) []scenario {
	return []scenario{
		func(y, deviation, _ float64) float64 { return b.At(-b.Multiple, y, deviation) },
		func(y, deviation, _ float64) float64 { return b.At(b.Multiple, y, deviation) },
		func(y, deviation, normal float64) float64 { return b.At(normal, y, deviation) },
	}
}

// spreading returns the scenarios in which the truth is as near to a centre as the band allows, and as far from it.
func spreading(b response.Band, centre float64) []scenario {
	return []scenario{
		func(y, deviation, _ float64) float64 {
			return min(max(centre, b.At(-b.Multiple, y, deviation)), b.At(b.Multiple, y, deviation))
		},
		func(y, deviation, _ float64) float64 { return b.At(math.Copysign(b.Multiple, y-centre), y, deviation) },
	}
}

// findBands takes each value's band from the held-out runs, or from the model's residuals if those are more.
func (s *study) findBands() {
	if s.Bands == nil {
		return
	}
	all := s.Bands(s.Confidence)
	for v, at := range s.chosen {
		b := all[at]
		if s.Runs != nil && (math.IsNaN(b.Multiple) || s.Runs.True.RawMatrix().Rows >= s.ValidationRows(at)) {
			b = s.Runs.Calibrated(b, at, s.Confidence)
		}
		if math.IsNaN(b.Multiple) {
			s.unbanded = append(s.unbanded, s.nameOf(v))
		}
		s.bands = append(s.bands, b)
	}
}

// hasError reports whether the model's error in value v is known, and is not zero.
func (s *study) hasError(v int) bool { return s.bands != nil && s.bands[v].Multiple > 0 }

// An errorSample is a small design with the standard deviation of each value, [values][points]. Standard deviations
// cost more than predictions, and what a scenario changes needs fewer points than a statistic does.
type errorSample struct {
	values, deviations [][]float64
	normals            []float64
}

// errorPoints returns its size, which bounds its memory.
func (s *study) errorPoints() int {
	const mostPoints, mostValues = 1 << 14, 1 << 22
	if s.bands == nil {
		return 0
	}
	return min(s.Points, mostPoints, mostValues/len(s.chosen)/replicates*replicates)
}

func (s *study) sampleErrors(ctx context.Context) (e errorSample, err error) {
	points, dim := s.errorPoints(), s.Space.Dim()
	if points == 0 {
		return e, nil
	}
	e.normals = make([]float64, points)
	for range s.chosen {
		e.values = append(e.values, make([]float64, points))
		e.deviations = append(e.deviations, make([]float64, points))
	}
	sample := newDesign(s.Seed, forModelError, dim+1, points)
	_, err = s.sweep(ctx, sample, 0, func(ctx context.Context, w *worker, b block) error {
		u := resize(&w.a, b.rows*dim)
		for row := range b.rows {
			copy(u[row*dim:], b.u[row*(dim+1):][:dim])
			e.normals[b.first+row] = distuv.UnitNormal.Quantile(b.u[row*(dim+1)+dim])
		}
		y, deviations, err := w.deviate(ctx, w.parameters(u))
		for v, at := range s.chosen {
			for row := range b.rows {
				e.values[v][b.first+row] = y[row*len(s.Names)+at]
				e.deviations[v][b.first+row] = deviations[row*len(s.Names)+at]
			}
		}
		s.advance(b.rows)
		return err
	})
	return e, err
}

// deviate returns all values at rows of x and their standard deviations, in memory that the next call reuses.
func (w *worker) deviate(ctx context.Context, x []float64) (y, deviations []float64, err error) {
	size := len(x) / w.Space.Dim() * len(w.Names)
	if err := w.model.Deviations(resize(&w.y, size), resize(&w.yb, size), x); err != nil {
		return w.y, w.yb, err
	}
	return w.y, w.yb, ctx.Err()
}

// under returns the sample of value v in a scenario, sorted and without the points that failed.
func (e errorSample) under(v int, truth scenario) (values []float64) {
	for i, y := range e.values[v] {
		if !math.IsNaN(y) {
			values = append(values, truth(y, e.deviations[v][i], e.normals[i]))
		}
	}
	slices.Sort(values)
	return values
}

func exact(y, _, _ float64) float64 { return y }

// including widens the interval by as much as the other values lie from the estimate's.
func (e Estimate) including(others ...float64) Estimate {
	others = slices.DeleteFunc(append(others, e.Value), math.IsNaN)
	if len(others) == 0 {
		return e
	}
	return Estimate{e.Value, e.Low - (e.Value - floats.Min(others)), e.High + (floats.Max(others) - e.Value)}
}

// allowForError widens the moments, quantiles and indices among the rows of value v by what the scenarios change.
func (s *study) allowForError(rows []Row, sample errorSample, v int) {
	if !s.hasError(v) {
		return
	}
	predicted := sample.under(v, exact)
	if len(predicted) < 2 || rows[0].Note == NoteConstant {
		return
	}
	b := s.bands[v]
	var truths [][]float64
	for _, truth := range append(scenariosOf(b), spreading(b, stat.Mean(predicted, nil))...) {
		truths = append(truths, sample.under(v, truth))
	}
	errors := sample.under(v, func(y, deviation, _ float64) float64 { return b.Deviation(y, deviation) })
	relativeError := floats.Norm(errors, 2) / math.Sqrt(float64(len(errors))) / stat.StdDev(predicted, nil)
	for i := range rows {
		row := &rows[i]
		if row.Statistic == SobolFirst || row.Statistic == SobolTotal {
			row.Estimate = turned(row.Estimate, math.Asin(min(relativeError, 1)))
		}
		statistic, least := sampleStatistic(*row)
		if statistic == nil {
			continue
		}
		var others []float64
		for _, truth := range truths {
			others = append(others, row.Value+statistic(truth)-statistic(predicted))
		}
		row.Estimate = row.including(others...)
		row.Low = max(row.Low, least)
	}
}

// sampleStatistic returns the function of a sorted sample that a moment or a quantile is, and the least it can be.
func sampleStatistic(row Row) (f func([]float64) float64, least float64) {
	switch row.Statistic {
	case Mean:
		return func(y []float64) float64 { return stat.Mean(y, nil) }, math.Inf(-1)
	case Std:
		return func(y []float64) float64 { return stat.StdDev(y, nil) }, 0
	case Skewness:
		return func(y []float64) float64 { return stat.Skew(y, nil) }, math.Inf(-1)
	case Kurtosis:
		return func(y []float64) float64 { return stat.ExKurtosis(y, nil) }, 1
	case Quantile:
		return func(y []float64) float64 { return stat.Quantile(row.Level, stat.Empirical, y, nil) }, math.Inf(-1)
	}
	return nil, 0
}

// turned widens a Sobol index. That is the squared sine of an angle between the function and a subspace, and an error
// of relative size ρ turns the function by at most asin ρ.
func turned(index Estimate, by float64) Estimate {
	turn := func(share, by float64) float64 {
		angle := math.Asin(math.Sqrt(min(max(share, 0), 1)))
		return math.Pow(math.Sin(min(max(angle+by, 0), math.Pi/2)), 2)
	}
	return Estimate{index.Value, min(index.Low, turn(index.Low, -by)), max(index.High, turn(index.High, by))}
}
