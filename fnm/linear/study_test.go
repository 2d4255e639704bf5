package linear

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"fnmflow/internal/expect"
)

// plainErrors is a repetition as Section 4.4 describes it: draw the samples and form the posteriors.
func plainErrors(s Study, n int, rng *rand.Rand) (errors Errors) {
	u := normals(rng, n, Matern(s.Modes, 15, s.Alpha))
	l, test := sequence(s.Modes, poisson), Matern(s.Modes, 15, s.TestAlpha)
	field := must(FullField(u, fieldData(rng, u, l, s.Noise), Matern(s.Modes, 2, 2), s.Noise))
	for i, q := range Observables {
		f := sequence(s.Modes, func(j float64) float64 { return q.Coefficient(j) * poisson(j) })
		direct := must(EndToEnd(u, scalarData(rng, u, f, s.Noise), Matern(s.Modes, 2, 2.5+q.R), s.Noise))
		for e, p := range []Posterior{endToEnd: direct, fullField: field.Observe(q)} {
			size := 0.0
			for j := range f {
				errors[e][i] += test[j] * (f[j] - p.Mean[j]) * (f[j] - p.Mean[j])
				size += test[j] * f[j] * f[j]
			}
			errors[e][i] /= size
		}
	}
	return errors
}

func TestErrorsHaveTheLawOfThePlainFormulas(t *testing.T) {
	const draws = 2000
	study, rng := Study{Inputs{Alpha: 0.75, TestAlpha: 0.25}, 12, 1e-3}, rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{1, 2, 5, 12, 40} {
		var fast, plain [len(Estimators)][len(Observables)][]float64
		trial := study.Trial(n)
		for repetition := range draws {
			a, b := must(trial.Repeat(1, repetition)), plainErrors(study, n, rng)
			for e := range Estimators {
				for i := range Observables {
					fast[e][i], plain[e][i] = append(fast[e][i], a[e][i]), append(plain[e][i], b[e][i])
				}
			}
		}
		for e, estimator := range Estimators {
			for i, q := range Observables {
				slices.Sort(fast[e][i])
				slices.Sort(plain[e][i])
				// Equal laws exceed this Kolmogorov-Smirnov distance once in 3000 comparisons.
				if d := stat.KolmogorovSmirnov(fast[e][i], nil, plain[e][i], nil); !(d < 2.1*math.Sqrt(2.0/draws)) {
					t.Errorf("N = %d, %s, %s: the laws are %.3f apart", n, estimator, q.Name, d)
				}
			}
		}
	}
}

// Drawing the rest of Z after the solve gives samples for which the plain formula must return the same estimator.
func TestTheSamplerSolvesForItsOwnData(t *testing.T) {
	const modes = 120
	rng, data := rand.New(rand.NewPCG(3, 4)), Matern(modes, inputTau, 0.75)
	for _, c := range []struct {
		n     int
		noise float64
	}{{1, 1e-3}, {16, 1e-3}, {64, 1e-3}, {64, 1e-5}, {400, 1e-3}} {
		for _, q := range Observables {
			f := sequence(modes, func(j float64) float64 { return q.Coefficient(j) * poisson(j) })
			prior, got := Matern(modes, priorTau, regularity(q)+0.5), make([]float64, modes)
			s := newEndToEndSampler(c.n, f, data, prior, c.noise)
			if err := s.draw(got, rng); err != nil {
				t.Fatal(err)
			}
			v := make([]float64, modes)
			for range modes {
				fillNormal(v, rng)
				s.rest.apply(s.product, v)
			}
			u := mat.NewDense(c.n, modes, nil)
			for n, row := range append([][]float64{s.first}, s.rest.rows...) {
				floats.MulTo(u.RawRowView(n), row, s.scale)
			}
			y := scalarData(rng, u, f, 0)
			y[0] += c.noise * s.chi

			want := floats.SubTo(v, must(EndToEnd(u, y, prior, c.noise)).Mean, f)
			if off := floats.Distance(got, want, 2) / norm(want); !(off < 1e-4) {
				t.Errorf("N = %d, noise %g, %s: the error differs from the plain formula's by %.1e of it",
					c.n, c.noise, q.Name, off)
			}
		}
	}
}

// E tr W = NJ and E tr W² = NJ(N + J + 1), although each product is chosen by the one before.
func TestWishartUnderAdaptiveProducts(t *testing.T) {
	const modes, draws = 5, 4000
	rng := rand.New(rand.NewPCG(5, 6))
	for _, n := range []int{3, 9} {
		var w wishart
		traces, squares := make([]float64, draws), make([]float64, draws)
		for i := range draws {
			w.reset(rng, n)
			v, product := []float64{1, 2, 0, 0, 0}, make([]float64, modes)
			for range 3 {
				w.apply(product, v)
				w.apply(product, v) // no new direction
				v, product = product, v
			}
			for j := range modes {
				clear(v)
				v[j] = 1
				w.apply(product, v)
				traces[i] += product[j]
				squares[i] += floats.Dot(product, product)
			}
		}
		for want, values := range map[int][]float64{n * modes: traces, n * modes * (n + modes + 1): squares} {
			mean, deviation := stat.MeanStdDev(values, nil)
			if !expect.Near(mean, float64(want), 4*stat.StdErr(deviation, draws)) {
				t.Errorf("N = %d: the mean is %.1f, want %d", n, mean, want)
			}
		}
	}
}

func TestShiftedErrorsFallAtTheTheoreticalRate(t *testing.T) {
	const draws, small, large = 100, 1 << 14, 1 << 24
	for _, testAlpha := range []float64{0.4, 2} {
		study := Study{Inputs{Alpha: 0.75, TestAlpha: testAlpha}, 1024, 1e-3}
		var sums [2]Errors
		for k, n := range []int{small, large} {
			trial := study.Trial(n)
			for repetition := range draws {
				for e, errors := range must(trial.Repeat(1, repetition)) {
					floats.Add(sums[k][e][:], errors[:])
				}
			}
		}
		for i := 1; i < len(Observables); i++ { // the derivative would need far more modes
			for e, want := range study.Theory(Observables[i]) {
				got := math.Log(sums[0][e][i]/sums[1][e][i]) / math.Log(large/small)
				if !expect.Near(got, want.Exponent, 0.06) {
					t.Errorf("α′ = %g, %s, %s: the rate is %.3f, want %v",
						testAlpha, Estimators[e], Observables[i].Name, got, want)
				}
			}
		}
	}
}

func TestARepetitionDoesNotDependOnThoseBeforeIt(t *testing.T) {
	study := Study{PaperStudy.Inputs, 50, 1e-3}
	used := study.Trial(20)
	first, second := must(used.Repeat(1, 0)), must(used.Repeat(1, 1))
	if second != must(study.Trial(20).Repeat(1, 1)) || first == second || first == must(used.Repeat(2, 0)) {
		t.Error("errors must change with the seed and the repetition, and with nothing else")
	}
}
