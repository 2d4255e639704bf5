package propagation

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// mean returns the mean of independent values. Student's interval misses too often on the side of a long tail, so each
// end is the farther of its own and that of Hall's (1992) transformation, which removes the effect of skewness.
// And a share −ln(tail)/n of the distribution may be unseen, which is allowed to lie as far out as the farthest value.
// So is the share of the missing values.
func (c confidence) mean(values []float64, missing int) Estimate {
	n := float64(len(values))
	student := c.student(len(values))
	mean, std := stat.MeanStdDev(values, nil)
	e := around(mean, student*std/math.Sqrt(n))
	if skew := stat.Skew(values, nil) / math.Sqrt(n); math.Abs(skew) > 1e-6 && len(values) > 2 {
		end := func(t float64) float64 { return mean - std/math.Sqrt(n)*3/skew*(math.Cbrt(1+skew*(t-skew/6))-1) }
		e.Low, e.High = min(e.Low, end(student)), max(e.High, end(-student))
	}
	farthest := max(floats.Max(values)-mean, mean-floats.Min(values))
	unseen := (float64(missing) - math.Log(c.tail())) / n * farthest
	return Estimate{mean, e.Low - unseen, e.High + unseen}
}

// hasHeavyTails reports whether a few outliers make most of the variance, so that worse ones may be unseen.
func hasHeavyTails(values []float64) bool {
	const leastKurtosis, fewValues = 9, 20 // n/kurtosis counts the values that matter
	kurtosis := 3 + stat.ExKurtosis(values, nil)
	return kurtosis > leastKurtosis && float64(len(values)) < fewValues*kurtosis
}

// correct adds the rows that compare value v with the solver's runs. With the model ŷ as a control variate,
//
//	E[y] = E[ŷ] + E[y − ŷ]
//
// where the design gives the first term and the runs the second, independently. This has no bias, whatever the model.
func (s *study) correct(d distribution, v int) error {
	truth := mat.Col(nil, s.chosen[v], s.Runs.True)
	predicted := mat.Col(nil, s.chosen[v], s.Runs.Predicted)
	if err := s.checkSample(d, v, predicted); err != nil {
		return err
	}
	mean, _, _, _ := d.moments(v, 0) // the runs correct the model far from the data too
	errors := floats.SubTo(predicted, truth, predicted)
	bias := s.confidence.mean(errors, s.Runs.Failed)
	corrected := Estimate{Value: mean.Value + bias.Value}
	corrected.Low = corrected.Value - math.Hypot(mean.Margin(), bias.Value-bias.Low)
	corrected.High = corrected.Value + math.Hypot(mean.Margin(), bias.High-bias.Value)
	add := func(statistic string, e Estimate, outliers bool) {
		row := Row{s.nameOf(v), statistic, "", math.NaN(), e, len(truth), ""}
		switch {
		case statistic != ModelError && tooManyFailed(s.Runs):
			row.Estimate, row.Note = undefined, NoteUnsolved
		case outliers:
			row.Note = NoteOutliers
		case s.Runs.Failed > 0 || d.total[powers*v] < d.points:
			row.Note = NoteFailures
		}
		s.Rows = append(s.Rows, row)
	}
	outliers := hasHeavyTails(errors) && !tooManyFailed(s.Runs)
	if outliers {
		s.heavyTailed = append(s.heavyTailed, s.nameOf(v))
	}
	add(CorrectedMean, corrected, outliers)
	add(RunsMean, s.confidence.mean(truth, s.Runs.Failed), hasHeavyTails(truth))
	add(ModelError, bare(floats.Norm(errors, 2)/math.Sqrt(float64(len(truth)))), false)
	return nil
}
