package quantity

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/samplemv"
)

// The kinds of design.
const (
	// Random has independent points.
	Random = "random"
	// LatinHypercube has one of its n points in each nth of every coordinate's range.
	LatinHypercube = "latin-hypercube"
	// Halton is the low-discrepancy sequence, with Owen's random permutations of its digits.
	Halton = "halton"
)

// Designs lists the kinds of design.
var Designs = []string{Random, LatinHypercube, Halton}

const (
	maxHaltonDim    = 1000    // the length of gonum's table of primes
	maxDesignValues = 1 << 26 // in a design that is held in memory
)

// A Design spreads points over the unit cube. It writes point i to u. Several goroutines may share it.
type Design func(u []float64, i int)

// NewDesign returns a design of n points in dim dimensions, both positive. Except in a Latin hypercube, point i
// depends on seed and i alone.
func NewDesign(kind string, n, dim int, seed uint64) (Design, error) {
	switch {
	case kind == Random:
		return func(u []float64, i int) { randomPoint(u, seed, uint64(i)) }, nil
	case !slices.Contains(Designs, kind):
		return nil, fmt.Errorf("unknown design %q; the choices are %s", kind, strings.Join(Designs, ", "))
	case kind == Halton && dim > maxHaltonDim:
		return nil, fmt.Errorf("a %s design has up to %d dimensions, and the priors have %d; use another",
			kind, maxHaltonDim, dim)
	case n > maxDesignValues/dim:
		return nil, fmt.Errorf("a %s design in %d dimensions has up to %d points, not %d; use a %s one",
			kind, dim, maxDesignValues/dim, n, Random)
	}
	points, cube := mat.NewDense(n, dim, nil), distmv.NewUnitUniform(dim, nil)
	source := stream(seed, 1<<64-1) // no random point has this index
	if kind == Halton {
		samplemv.Halton{Kind: samplemv.Owen, Q: cube, Src: source}.Sample(points)
	} else {
		samplemv.LatinHypercube{Q: cube, Src: source}.Sample(points)
	}
	return func(u []float64, i int) { copy(u, points.RawRowView(i)) }, nil
}

func randomPoint(u []float64, seed, index uint64) {
	random := rand.New(stream(seed, index))
	for j := range u {
		u[j] = random.Float64()
	}
}

func stream(seed, index uint64) rand.Source {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	binary.LittleEndian.PutUint64(key[8:], index)
	return rand.NewChaCha8(key)
}
