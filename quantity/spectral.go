package quantity

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Matérn field of smoothness ν and length scale ℓ in d dimensions sums the Laplacian's eigenfunctions on a box,
//
//	u(x) = Mean + c·Σ_j z_j √S(ω_j) e_j(x),   S(ω) = (1 + ℓ²|ω|²/2ν)^−(ν + d/2),
//
// in order of increasing frequency |ω|. Each e_j is a product of one wave for each axis, and c makes the variance Std²
// on average over the domain, however many terms are kept.

// boxMargin is how many length scales the box reaches past each end of an axis that is not periodic. A wall of the box
// adds the covariance with a point's mirror image, which at this distance is at most 2%.
const boxMargin = 2

// A wave is cos(frequency·x + phase), scaled to a mean square of 1 over the box, with x measured from the axis's start.
type wave struct{ frequency, phase float64 }

func (p Prior) wave(along Axis, k int) wave {
	if along.IsPeriodic() {
		return wave{2 * math.Pi * float64((k+1)/2) / along.Period, float64(k%2) * -math.Pi / 2}
	}
	margin := boxMargin * p.LengthScale
	frequency := math.Pi * float64(k) / (along.Length() + 2*margin)
	return wave{frequency, frequency * margin}
}

func (w wave) at(x float64) float64 {
	if w.frequency == 0 {
		return 1
	}
	return math.Sqrt2 * math.Cos(w.frequency*x+w.phase)
}

// meanSquare returns that of the wave over [0, length].
func (w wave) meanSquare(length float64) float64 {
	angle := 2 * w.frequency * length
	if angle == 0 {
		return 1
	}
	return 1 + (math.Sin(angle+2*w.phase)-math.Sin(2*w.phase))/angle
}

// A harmonic is one term: a product of waves, one for each axis.
type harmonic struct {
	waves            []wave
	squaredFrequency float64
	meanSquare       float64 // over the domain
}

// lowestTerms returns the n terms of lowest frequency, in order.
func (p Prior) lowestTerms(axes []Axis, n int) []harmonic {
	terms := []harmonic{{meanSquare: 1}}
	for _, axis := range axes {
		var products []harmonic
		for i, t := range terms {
			// Term i times wave k has (i + 1)(k + 1) − 1 products before it.
			for k := range n / (i + 1) {
				w := p.wave(axis, k)
				// The conversion forbids a fused multiply-add, which would break ties differently on another processor.
				squared := t.squaredFrequency + float64(w.frequency*w.frequency)
				meanSquare := t.meanSquare * w.meanSquare(axis.Length())
				products = append(products, harmonic{append(slices.Clip(t.waves), w), squared, meanSquare})
			}
		}
		slices.SortStableFunc(products, func(a, b harmonic) int {
			return cmp.Compare(a.squaredFrequency, b.squaredFrequency)
		})
		terms = products[:n]
	}
	return terms
}

// density returns S(ω).
func (p Prior) density(t harmonic) float64 {
	scaled := p.LengthScale * p.LengthScale * t.squaredFrequency / (2 * p.Smoothness)
	return math.Exp(-(p.Smoothness + float64(len(t.waves))/2) * math.Log1p(scaled))
}

// variances returns what each term adds to the mean variance over the domain, for c = 1.
func (p Prior) variances(terms []harmonic) []float64 {
	variances := make([]float64, len(terms))
	for j, t := range terms {
		variances[j] = p.density(t) * t.meanSquare
	}
	return variances
}

// TermsFor returns the least Dim of a Matern or LogMatern prior that keeps the given share of the variance that
// MaxPriorDim terms have on the axes.
func (p Prior) TermsFor(share float64, axes []Axis) int {
	sums := floats.CumSum(make([]float64, MaxPriorDim), p.variances(p.lowestTerms(axes, MaxPriorDim)))
	last, _ := slices.BinarySearch(sums, share*sums[MaxPriorDim-1])
	return last + 1
}

func (p Prior) spectralModes(axes []Axis) [][]float64 {
	terms := p.lowestTerms(axes, p.Dim)
	total := floats.Sum(p.variances(terms))
	modes := make([][]float64, p.Dim)
	for j, t := range terms {
		modes[j] = []float64{p.Std * math.Sqrt(p.density(t)/total)}
		for a, axis := range axes {
			along := make([]float64, axis.Len())
			for i, x := range axis.Coordinates {
				along[i] = t.waves[a].at(x - axis.Start())
			}
			modes[j] = outerProduct(modes[j], along)
		}
	}
	return modes
}
