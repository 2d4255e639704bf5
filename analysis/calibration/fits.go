package calibration

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A curve keeps up to mostDrawn of its readings, and up to mostListed have fits of their own.
const mostDrawn, mostListed = 1000, 12

// shown yields the positions of the readings that a series keeps.
func (s *series) shown(yield func(int) bool) {
	for j := 0; j < len(s.readings) && yield(j); {
		j += 1 + (len(s.readings)-1)/mostDrawn
	}
}

// fittedReadings appends the shown readings as the last prediction has them, with the correction of their components.
func (e *evaluator) fittedReadings(dst []float64) []float64 {
	corrections := make([]float64, len(e.fitted))
	e.uncorrected.apply(corrections, e.picked, e.y)
	floats.SubTo(corrections, e.fitted, corrections)
	for _, n := range e.noises {
		for j := range n.shown {
			dst = append(dst, n.readings[j].read(e.y)+n.toReading(j, corrections))
		}
	}
	return dst
}

// toReading returns the share of a reading in some values of the components of all series.
func (s *series) toReading(j int, components []float64) (sum float64) {
	for c := range s.components() {
		sum += s.basis.At(c, j) * components[s.first+c]
	}
	return sum * s.readings[j].scale
}

// fitsAt compares the shown readings with the model at one w.
func (e *evaluator) fitsAt(w []float64) (fits []Fit) {
	e.predict(w)
	fitted, deviations := e.fittedReadings(nil), make([]float64, len(e.noises))
	e.deviations(w[len(e.x):], func(i int, deviation float64) { deviations[i] = deviation })
	for i, n := range e.noises {
		covariance := e.covariance.SliceSym(n.first, n.first+n.components())
		for j := range n.shown {
			r, shares := n.readings[j], n.basis.ColView(j)
			fits = append(fits, Fit{
				Name: r.Name, Unit: r.Unit, Readings: r.count, Measured: r.value, Noise: r.scale * deviations[i],
				Bias: n.toReading(j, e.bias), ModelError: r.scale * math.Sqrt(mat.Inner(shares, covariance, shares)),
				Predicted: Spread{Mean: fitted[len(fits)]}, sensor: r.Sensor,
			})
		}
	}
	return fits
}

// describeFits compares the readings with the model over some draws.
func (p *Posterior) describeFits(e *evaluator, draws [][]float64) {
	centre := make([]float64, len(draws[0]))
	for _, w := range draws {
		floats.AddScaled(centre, 1/float64(len(draws)), w)
	}
	copy(centre, draws[0][:len(e.x)]) // only its unknowns are used, and the mean parameters may have no prediction
	fits := e.fitsAt(centre)
	fitted := mat.NewDense(len(draws), len(fits), nil)
	for i, w := range draws {
		e.predict(w)
		e.fittedReadings(fitted.RawRowView(i)[:0])
	}
	for i := range fits {
		fits[i].Predicted = spreadOf(mat.Col(nil, i, fitted))
	}
	for len(fits) > 0 {
		curve := fits[0].sensor.Curve
		n := slices.IndexFunc(fits, func(f Fit) bool { return f.sensor.Curve != curve })
		if n < 0 {
			n = len(fits)
		}
		isCurve := curve != "" && n > 2
		if isCurve {
			p.Curves = append(p.Curves, curveOf(fits[:n]))
		}
		for i := 0; i < n && (!isCurve || n <= mostListed); i++ {
			fits[i].OnCurve = isCurve
			p.Fits = append(p.Fits, fits[i])
		}
		fits = fits[n:]
	}
}

func curveOf(fits []Fit) Curve {
	first := fits[0].sensor
	c := Curve{Name: first.Curve, Unit: first.Unit}
	along := varyingDirection(fits)
	if along != absent {
		c.Along = first.Directions[along]
	}
	for _, f := range fits {
		if along != absent {
			c.Places = append(c.Places, f.sensor.Place[along])
		}
		c.Measured = append(c.Measured, f.Measured)
		c.Fitted, c.Deviations = append(c.Fitted, f.Predicted.Mean), append(c.Deviations, f.Deviation())
		c.ModelError = math.Hypot(c.ModelError, f.ModelError/math.Sqrt(float64(len(fits))))
	}
	return c
}

// varyingDirection returns the coordinate in which the places differ, unless they do so in several.
func varyingDirection(fits []Fit) int {
	first, varying := fits[0].sensor.Place, absent
	for _, f := range fits {
		if len(f.sensor.Place) != len(first) {
			return absent
		}
		for d, x := range f.sensor.Place {
			if x == first[d] || d == varying {
				continue
			}
			if varying != absent {
				return absent
			}
			varying = d
		}
	}
	return varying
}

func (p *Posterior) describeNoises(e *evaluator, draws int, draw func(int) []float64) {
	deviations := mat.NewDense(len(e.noises), draws, nil)
	for i := range draws {
		e.deviations(draw(i)[len(e.x):], func(n int, deviation float64) { deviations.Set(n, i, deviation) })
	}
	for i, n := range e.noises {
		floats.Scale(n.perReading(1), deviations.RawRowView(i))
		p.Noises = append(p.Noises, Noise{
			Name: n.name, Unit: n.unit, Estimated: !n.isStated, Spread: spreadOf(deviations.RawRowView(i)),
			Readings: n.count(), Independent: int(float64(n.count()) / n.dependence), Components: n.components(),
		})
	}
}
