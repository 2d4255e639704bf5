package propagation

import (
	"context"
	"math"
	"sync"

	"fnmflow/quantity"
)

// powers is the number of sums Σ t^k, from k = 0, that the moments of a value take.
const powers = 5

// A distribution is what a design found of each value.
type distribution struct {
	pilot
	// jackknife has the power sums of each value, and then the number of times that each threshold was passed.
	jackknife
	points float64 // failed ones included
}

func (s *study) sampleDistribution(ctx context.Context, p pilot) (distribution, error) {
	values := len(s.chosen)
	locks := make([]sync.Mutex, values)
	points := newDesign(s.Seed, forDistribution, s.Space.Dim(), s.Points)
	sumsPerBlock := powers*values + len(s.thresholds)
	sums, err := s.sweep(ctx, points, sumsPerBlock, func(ctx context.Context, w *worker, b block) error {
		y := resize(&w.ya, values*b.rows)
		if err := w.evaluate(ctx, y, w.parameters(b.u)); err != nil {
			return err
		}
		for v, f := range p.scalings {
			column := y[v*b.rows:][:b.rows]
			f.sumPowers(b.sums[powers*v:], column)
			locks[v].Lock()
			p.histograms[v].add(column)
			locks[v].Unlock()
		}
		for i, t := range s.thresholds {
			b.sums[powers*values+i] = t.count(y[t.value*b.rows:][:b.rows])
		}
		return nil
	})
	return distribution{p, newJackknife(sums, s.confidence), float64(s.Points)}, err
}

func (s scaling) sumPowers(sums, values []float64) {
	var s0, s1, s2, s3, s4 float64
	scale := 1 / s.unit
	for _, y := range values {
		if t := (y - s.centre) * scale; !math.IsNaN(t) {
			square := t * t
			s0++
			s1 += t
			s2 += square
			s3 += square * t
			s4 += square * square
		}
	}
	copy(sums, []float64{s0, s1, s2, s3, s4})
}

// central returns the mean and the central moments of t, from its power sums.
func central(s []float64) (mean, m2, m3, m4 float64) {
	mean, r2, r3, r4 := s[1]/s[0], s[2]/s[0], s[3]/s[0], s[4]/s[0]
	square := mean * mean
	m2 = max(r2-square, 0)
	m3 = r3 - 3*mean*r2 + 2*mean*square
	m4 = r4 - 4*mean*r3 + 6*square*r2 - 3*square*square
	return mean, m2, m3, m4
}

func (d distribution) isConstant(v int) bool {
	h := &d.histograms[v]
	return h.greatest-h.least <= quantity.Rounding*math.Abs(h.least)
}

// moments returns the mean, standard deviation, skewness and kurtosis of value v. The interval of the two positive ones
// is symmetric in their logarithm. They allow a share of the points to have any of the values seen.
func (d distribution) moments(v int, far float64) (mean, std, skewness, kurtosis Estimate) {
	f := d.scalings[v]
	of := func(statistic func(mean, m2, m3, m4 float64) float64) Estimate {
		ofSums := func(s []float64) float64 { return statistic(central(s)) }
		return d.estimate(powers*v, powers*(v+1), ofSums).widened(d.leeway(v, far, ofSums))
	}
	scaledMean := of(func(mean, _, _, _ float64) float64 { return mean })
	mean = scaledMean.through(func(t float64) float64 { return f.centre + f.unit*t })
	if d.isConstant(v) {
		return mean, Estimate{}, undefined, undefined
	}
	logStd := of(func(_, m2, _, _ float64) float64 { return math.Log(m2) / 2 })
	std = logStd.through(func(l float64) float64 { return f.unit * math.Exp(l) })
	skewness = of(func(_, m2, m3, _ float64) float64 { return m3 / (m2 * math.Sqrt(m2)) })
	kurtosis = of(func(_, m2, _, m4 float64) float64 { return math.Log(m4 / (m2 * m2)) }).through(math.Exp)
	return mean, std, skewness, kurtosis
}

// describe adds the rows of the moments and the quantiles of value v.
func (s *study) describe(d distribution, v int) {
	r, note := d.histograms[v].ranking(), ""
	known, unknown := r.count(), d.points-r.count()
	add := func(statistic string, level float64, e Estimate, note string) {
		s.Rows = append(s.Rows, Row{s.nameOf(v), statistic, "", level, e, int(known), note})
	}
	if d.isConstant(v) {
		note = NoteConstant
	} else if unknown > 0 {
		note = NoteFailures
	}
	mean, std, skewness, kurtosis := d.moments(v, s.far.unknown)
	for i, e := range []Estimate{mean, std, skewness, kurtosis, bare(r[0].low), bare(r[len(r)-1].high)} {
		add([]string{Mean, Std, Skewness, Kurtosis, Least, Greatest}[i], math.NaN(), e, note)
	}
	for _, p := range s.Quantiles {
		add(Quantile, p, s.far.quantile(s.confidence, r, p, unknown), "")
	}
}

// describeDensity adds the bars of a histogram of value v.
func (s *study) describeDensity(d distribution, v int) {
	r := d.histograms[v].ranking()
	known := r.count()
	const hiddenTail, mostBars = 0.001, 60
	low, high := r.quantile(hiddenTail), r.quantile(1-hiddenTail)
	bars := min(mostBars, math.Ceil(2*math.Cbrt(known)))
	width := (high - low) / bars
	for i := 0.0; i < bars && width > quantity.Rounding*math.Abs(low); i++ {
		share := (r.below(low+(i+1)*width) - r.below(low+i*width)) / known
		s.Rows = append(s.Rows, Row{s.nameOf(v), Density, "", low + (i+0.5)*width, bare(share / width), int(known), ""})
	}
}
