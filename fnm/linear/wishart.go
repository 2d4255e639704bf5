package linear

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// A wishart is W = ZᵀZ for an N×J matrix Z of standard normals, of which only as much is drawn as products with W need.
//
// Rotating the rows of Z changes neither W nor the law of Z. So, for orthonormal q_1, q_2, ..., rotate them until Z q_k
// has only k entries. Row k is then χ_(N−k+1)·q_k plus a standard normal vector orthogonal to q_1..q_k, independent of
// the rows before it: Bartlett's decomposition. That holds too if q_k is chosen after seeing those rows, and the first
// k rows give W v for every v in the span of q_1..q_k.
type wishart struct {
	rng    *rand.Rand
	hidden int         // rows not yet drawn
	basis  [][]float64 // q_k
	rows   [][]float64
	spare  [][]float64 // the storage of earlier draws
}

// reset starts a new draw of n rows.
func (w *wishart) reset(rng *rand.Rand, n int) {
	w.spare = append(append(w.spare, w.basis...), w.rows...)
	w.rng, w.hidden = rng, n
	w.basis, w.rows = w.basis[:0], w.rows[:0]
}

// apply writes W v to dst, [J].
func (w *wishart) apply(dst, v []float64) {
	if w.hidden > 0 && len(w.basis) < len(v) {
		w.extend(v)
	}
	clear(dst)
	for _, row := range w.rows {
		floats.AddScaled(dst, floats.Dot(row, v), row)
	}
}

// extend adds the new direction in v, if it has one, to the basis, and draws the row that goes with it.
func (w *wishart) extend(v []float64) {
	q := w.vector(len(v))
	copy(q, v)
	w.orthogonalise(q)
	w.orthogonalise(q) // most of v cancels, so one pass would let rounding errors grow from each q to the next
	if norm(q) <= 1e-14*norm(v) {
		w.spare = append(w.spare, q)
		return
	}
	floats.Scale(1/norm(q), q)
	w.basis = append(w.basis, q)

	row := w.vector(len(v))
	fillNormal(row, w.rng)
	w.orthogonalise(row)
	floats.AddScaled(row, math.Sqrt(chiSquared(w.rng, w.hidden)), q)
	w.rows = append(w.rows, row)
	w.hidden--
}

func (w *wishart) orthogonalise(v []float64) {
	for _, q := range w.basis {
		floats.AddScaled(v, -floats.Dot(q, v), q)
	}
}

func (w *wishart) vector(modes int) (v []float64) {
	last := len(w.spare) - 1
	if last < 0 {
		return make([]float64, modes)
	}
	v, w.spare = w.spare[last], w.spare[:last]
	return v
}

func norm(v []float64) float64 { return math.Sqrt(floats.Dot(v, v)) }

func fillNormal(v []float64, rng *rand.Rand) {
	for j := range v {
		v[j] = rng.NormFloat64()
	}
}

func chiSquared(rng *rand.Rand, degrees int) float64 {
	return distuv.ChiSquared{K: float64(degrees), Src: rng}.Rand()
}
