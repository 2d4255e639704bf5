package linear

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// The inverse length scales τ in (41) of the inputs and of the priors.
const inputTau, priorTau = 15, 2

// MaxModes is the largest J of a Study. A Trial holds two vectors of that length for each step of conjugate gradients.
const MaxModes = 1 << 14

// A Study is the simulation of Section 4.4: both estimators learn each of the Observables of a Poisson problem from
// Gaussian inputs, under the priors of Corollary 4.11.
type Study struct {
	Inputs
	Modes int `json:"modes"`
	// Noise is the standard deviation γ of each number observed.
	Noise float64 `json:"noise"`
}

// PaperStudy is the setting of Figure 3 and Table 1.
var PaperStudy = Study{Inputs: Inputs{Alpha: 0.75, TestAlpha: 0.75}, Modes: 4096, Noise: 1e-3}

// Validate returns an error that starts with the name of the first setting that is out of range.
func (s Study) Validate() error {
	switch {
	case s.Modes < 1 || s.Modes > MaxModes:
		return fmt.Errorf("modes is %d; it must be from 1 to %d", s.Modes, MaxModes)
	case !(s.Alpha > 0.5 && s.Alpha <= 10):
		return fmt.Errorf("alpha is %g; it must be above 0.5 and at most 10", s.Alpha)
	case !(s.TestAlpha >= 0 && s.TestAlpha <= 10):
		return fmt.Errorf("test-alpha is %g; it must be from 0 to 10", s.TestAlpha)
	case !(s.Noise >= 1e-5 && s.Noise <= 1e3):
		return fmt.Errorf("noise is %g; it must be from 1e-05 to 1000", s.Noise)
	}
	return nil
}

// The two estimators, as indices of Estimators.
const (
	endToEnd = iota
	fullField
)

// Estimators names the two ways to learn.
var Estimators = [...]string{endToEnd: "end-to-end", fullField: "full-field"}

// Errors holds the relative squared test error (44) of each estimator in each observable.
type Errors [len(Estimators)][len(Observables)]float64

// regularity returns the s for which q∘L lies, all but, in H^s.
func regularity(q Observable) float64 { return poissonBeta + q.R + 0.5 }

// Theory returns the rate of each estimator for the observable q.
func (s Study) Theory(q Observable) [len(Estimators)]Rate {
	return [...]Rate{endToEnd: s.EndToEndRate(regularity(q)), fullField: s.FullFieldRate(poissonBeta, q.R)}
}

// A Trial repeats a Study at one number of training samples. It serves one goroutine at a time.
type Trial struct {
	n              int
	noise          float64
	data, test     []float64 // eigenvalues of Σ and Σ′
	truth, prior   []float64 // eigenvalues l of L, and their prior variances μ
	targets        [len(Observables)]target
	miss, observed []float64 // scratch
}

// A target is one map f = q∘L to learn.
type target struct {
	q        []float64
	size     float64 // Σ_j σ′_j f_j²
	endToEnd *endToEndSampler
}

// Trial prepares repetitions with n ≥ 1 training samples. The study must be valid.
func (s Study) Trial(n int) *Trial {
	t := &Trial{
		n: n, noise: s.Noise,
		data: Matern(s.Modes, inputTau, s.Alpha), test: Matern(s.Modes, inputTau, s.TestAlpha),
		truth: sequence(s.Modes, poisson), prior: Matern(s.Modes, priorTau, poissonBeta+0.5),
		miss: make([]float64, s.Modes), observed: make([]float64, s.Modes),
	}
	for i, observable := range Observables {
		q := sequence(s.Modes, observable.Coefficient)
		f := floats.MulTo(make([]float64, s.Modes), q, t.truth)
		prior := Matern(s.Modes, priorTau, regularity(observable)+0.5)
		t.targets[i] = target{q, t.squaredNorm(f), newEndToEndSampler(n, f, t.data, prior, s.Noise)}
	}
	return t
}

// Repeat returns the errors of estimators trained on new data, which depend on the seed, N and the repetition alone.
// Each error has the law that forming the posterior from N samples would give it.
func (t *Trial) Repeat(seed uint64, repetition int) (errors Errors, err error) {
	var key [32]byte
	for i, word := range []uint64{seed, uint64(t.n), uint64(repetition)} {
		binary.LittleEndian.PutUint64(key[8*i:], word)
	}
	seeds := rand.NewChaCha8(key) // PCG is the faster generator, but needs well-mixed seeds
	stream := func() *rand.Rand { return rand.New(rand.NewPCG(seeds.Uint64(), seeds.Uint64())) }

	t.drawFullField(t.miss, stream())
	for i, target := range t.targets {
		errors[fullField][i] = t.squaredNorm(floats.MulTo(t.observed, target.q, t.miss)) / target.size
	}
	for i, target := range t.targets {
		if err := target.endToEnd.draw(t.miss, stream()); err != nil {
			return errors, err
		}
		errors[endToEnd][i] = t.squaredNorm(t.miss) / target.size
	}
	return errors, nil
}

// drawFullField writes l̄ − l to e, from the two sums that the posterior of each mode needs: Σ_n u_nj² is σ_j χ²_N,
// and given it, Σ_n u_nj y_nj is normal.
func (t *Trial) drawFullField(e []float64, rng *rand.Rand) {
	for j, l := range t.truth {
		uu := t.data[j] * chiSquared(rng, t.n)
		uy := l*uu + t.noise*math.Sqrt(uu)*rng.NormFloat64()
		mean, _ := eigenvaluePosterior(uu, uy, t.prior[j], t.noise)
		e[j] = mean - l
	}
}

// squaredNorm returns the mean of ⟨f, u⟩² over test inputs u (18).
func (t *Trial) squaredNorm(f []float64) (sum float64) {
	for j, variance := range t.test {
		sum += variance * f[j] * f[j]
	}
	return sum
}
