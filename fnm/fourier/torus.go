package fourier

import (
	"math"
	"slices"

	"fnmflow/internal/compute"
	"fnmflow/quantity"
)

// The labels of up to three axes' points, wavenumbers and parities (0 for the cosine, 1 for the sine).
const pointLabels, modeLabels, parityLabels = "ijl", "xyz", "tuv"

// padding is the length added to an axis that is not periodic, as a fraction of its own.
const padding = 1.0 / 8

// A circle is an axis closed into a loop: its own points, then those of the padding.
type circle struct {
	domain  quantity.Axis
	padded  bool
	length  float64   // of the loop
	span    float64   // the angle between the ends of a padded domain
	angles  []float64 // of each point
	weights []float64 // of each point, adding up to 1
}

func newCircle(domain quantity.Axis, padPeriodic bool) circle {
	covered := domain
	if padPeriodic {
		covered.Period = 0
	}
	x, weights, length := slices.Clone(domain.Coordinates), covered.Weights(), covered.Length()
	if !covered.IsPeriodic() {
		// Fields jump where the padding begins, so each side has its own rule: trapezoid inside, midpoint outside.
		cells := max(1, int(math.Round(padding*float64(domain.Len()-1))))
		width := padding * length / float64(cells)
		for i := range cells {
			x, weights = append(x, domain.Start()+length+(float64(i)+0.5)*width), append(weights, width)
		}
		length *= 1 + padding
	}
	for i := range x {
		x[i], weights[i] = 2*math.Pi*(x[i]-domain.Start())/length, weights[i]/length
	}
	return circle{domain, !covered.IsPeriodic(), length, x[domain.Len()-1], x, weights}
}

// appendPosition appends a point's place between the ends, from 0 to 1, or its cosine and sine if there are no ends.
func (c circle) appendPosition(dst []float64, point int) []float64 {
	if c.padded {
		return append(dst, c.angles[point]/c.span)
	}
	return append(dst, math.Cos(c.angles[point]), math.Sin(c.angles[point]))
}

// carries returns the number of wavenumbers, from 0, that lie below the grid's Nyquist limit.
func (c circle) carries() int { return (len(c.angles) + 1) / 2 }

// waves returns cos(kθ) and sin(kθ) times factor, as [2][modes][points]. Modes that the grid cannot carry are zero.
func (c circle) waves(modes int, factor func(k, point int) float64) []float64 {
	n := len(c.angles)
	values := make([]float64, 2*modes*n)
	for k := range min(modes, c.carries()) {
		for i, angle := range c.angles {
			sin, cos := math.Sincos(float64(k) * angle)
			values[k*n+i], values[(modes+k)*n+i] = cos*factor(k, i), sin*factor(k, i)
		}
	}
	return values
}

// weight and multiplicity are the factors of the waves that analyse a field, and of those that add up its series.
func (c circle) weight(_, point int) float64 { return c.weights[point] }
func multiplicity(k, _ int) float64          { return float64(min(k+1, 2)) } // k and −k

// A torus is the domain of the Fourier layers. Only a few modes are kept, so its transforms are thin real matrices,
// applied an axis at a time.
type torus struct {
	spectrum
	circles             []circle
	points              string           // the label of each axis
	analysis, synthesis []compute.Tensor // of each axis: parity, wavenumber, point
}

func newTorus(axes []quantity.Axis, modes []int, padPeriodic bool) *torus {
	t := &torus{spectrum: newSpectrum(modes), points: pointLabels[:len(axes)]}
	for a, axis := range axes {
		c := newCircle(axis, padPeriodic)
		shape := compute.Shape{t.parities[a], t.modes[a], {Label: t.points[a], Size: len(c.angles)}}
		t.circles = append(t.circles, c)
		t.analysis = append(t.analysis, compute.NewConstant(c.waves(modes[a], c.weight), shape))
		t.synthesis = append(t.synthesis, compute.NewConstant(c.waves(modes[a], multiplicity), shape))
	}
	return t
}

// grid returns the shape of all points, and domain that of the points that are not padding.
func (t *torus) grid() (grid, domain compute.Shape) {
	for a, c := range t.circles {
		grid = append(grid, compute.Dim{Label: t.points[a], Size: len(c.angles)})
		domain = append(domain, compute.Dim{Label: t.points[a], Size: c.domain.Len()})
	}
	return grid, domain
}

// restrict returns x without the padding, the map R of (4).
func (t *torus) restrict(x compute.Tensor) compute.Tensor {
	_, domain := t.grid()
	return crop(x, domain)
}

// crop cuts each dimension of x that shape has too to the size that it has there.
func crop(x compute.Tensor, shape compute.Shape) compute.Tensor {
	for _, d := range shape {
		if x.Has(d.Label) {
			x = x.Slice(d.Label, 0, d.Size)
		}
	}
	return x
}

// mean returns the mean of the field x over the torus, as "bc".
func (t *torus) mean(g *compute.Graph, x compute.Tensor) compute.Tensor {
	for a, c := range slices.Backward(t.circles) {
		x = g.Product("b"+t.points[:a]+"c", compute.NewConstant(c.weights, x.Pick(t.points[a:a+1])), x)
	}
	return x
}

// halfway returns the labels of a field whose axes from first on are transformed.
func (t *torus) halfway(first int) string {
	return "b" + t.points[:first] + t.parities[first:].Labels() + t.modes[first:].Labels() + "c"
}

// A pass over a field sweeps samples and the first axis, and transforms the other axes on the way, while each slice
// is in cache. Transforming the first axis needs whole samples, so it comes before or after the sweep, unless it is the
// only one.
func (t *torus) firstInSweep() int { return min(1, len(t.circles)-1) }

// analyseSlices starts the transform of the field x, inside a sweep. Points that x lacks, the padding, count as zero.
func (t *torus) analyseSlices(g *compute.Graph, x compute.Tensor) compute.Tensor {
	for a := len(t.circles) - 1; a >= t.firstInSweep(); a-- {
		x = g.Product(t.halfway(a), crop(t.analysis[a], x.Pick(t.points[a:a+1])), x)
	}
	return x
}

// finishAnalysis returns the series of a field from the result of analyseSlices.
func (t *torus) finishAnalysis(g *compute.Graph, x compute.Tensor) compute.Tensor {
	if t.firstInSweep() > 0 {
		g.Sweep("bu", func() { x = g.Product(t.halfway(0), crop(t.analysis[0], x.Pick("i")), x) })
	}
	return x.Regroup(t.parities.Labels(), compute.Dims("T", t.parities.Len())).
		Regroup(t.modes.Labels(), compute.Dims("k", t.modes.Len()))
}

// startSynthesis prepares a series for synthesiseSlices, on the first points of each axis that shape gives.
func (t *torus) startSynthesis(g *compute.Graph, series compute.Tensor, shape compute.Shape) compute.Tensor {
	x := series.Regroup("T", t.parities).Regroup("k", t.modes)
	if t.firstInSweep() > 0 {
		g.Sweep("bu", func() { x = g.Product(t.halfway(1), crop(t.synthesis[0], shape), x) })
	}
	return x
}

// synthesiseSlices adds the sum of a series to field, inside a sweep.
func (t *torus) synthesiseSlices(g *compute.Graph, field, x compute.Tensor) {
	last := len(t.circles) - 1
	for a := t.firstInSweep(); a < last; a++ {
		x = g.Product(t.halfway(a+1), crop(t.synthesis[a], field.Shape), x)
	}
	g.Add(field, crop(t.synthesis[last], field.Shape), x)
}
