package chaos

import (
	"cmp"
	"math"
	"slices"
)

// Limits on a term: its degree in one input, and the inputs that it reads.
const mostDegree, mostFactors = 12, 3

// A Factor is the Legendre polynomial of some degree in one value of the inputs.
type Factor struct {
	Input  int `json:"input"`
	Degree int `json:"degree"`
}

// A Term is a product of factors.
type Term struct {
	Factors     []Factor `json:"factors"`
	Coefficient float64  `json:"coefficient"`
}

// sizes holds 1000·degree^0.7, under which a product of several inputs counts for more than a power of one.
var sizes = func() (sizes [mostDegree + 1]int) {
	for degree := range sizes {
		sizes[degree] = int(1000 * math.Pow(float64(degree), 0.7))
	}
	return sizes
}()

func (t Term) size() (sum int) {
	for _, f := range t.Factors {
		sum += sizes[f.Degree]
	}
	return sum
}

// candidates returns the smallest terms in increasing size, given the highest degree for each input. It takes all the
// terms of a size or none, and at most limit.
func candidates(degrees []int, limit int) (terms []Term) {
	const step, largest = 200, 12_000
	for size := sizes[1]; size <= largest; size += step {
		more, ok := extend(nil, Term{}, degrees, size, limit)
		if !ok {
			break
		}
		terms = more
	}
	slices.SortStableFunc(terms, func(a, b Term) int { return cmp.Compare(a.size(), b.size()) })
	return terms
}

// extend appends the products of t with factors of later inputs, up to a size, and reports whether they keep within
// the limit.
func extend(terms []Term, t Term, degrees []int, size, limit int) (_ []Term, ok bool) {
	if len(t.Factors) == mostFactors || t.size()+sizes[1] > size {
		return terms, true
	}
	first := 0
	if len(t.Factors) > 0 {
		first = t.Factors[len(t.Factors)-1].Input + 1
	}
	for input := first; input < len(degrees); input++ {
		for degree := 1; degree <= degrees[input]; degree++ {
			product := Term{Factors: append(slices.Clip(t.Factors), Factor{input, degree})}
			if product.size() > size {
				break
			}
			if terms, ok = extend(append(terms, product), product, degrees, size, limit); !ok || len(terms) > limit {
				return nil, false
			}
		}
	}
	return terms, true
}

// legendre holds the coefficient of x^k in the polynomial of degree n, [n][k], by
//
//	n·P_n = (2n − 1)·x·P_{n−1} − (n − 1)·P_{n−2}.
var legendre = func() (p [mostDegree + 1][mostDegree + 1]float64) {
	p[0][0], p[1][1] = 1, 1
	for n := 2; n <= mostDegree; n++ {
		for k := range n {
			p[n][k+1] += float64(2*n-1) / float64(n) * p[n-1][k]
			p[n][k] -= float64(n-1) / float64(n) * p[n-2][k]
		}
	}
	return p
}()

// at returns the term without its coefficient, for inputs on [−1, 1].
func (t Term) at(x []float64) float64 {
	product := 1.0
	for _, f := range t.Factors {
		value := 0.0
		for k := f.Degree; k >= 0; k-- {
			value = value*x[f.Input] + legendre[f.Degree][k]
		}
		product *= value
	}
	return product
}
