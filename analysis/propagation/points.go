package propagation

import (
	"math/bits"
	"math/rand/v2"
	"slices"
)

// digits is the number of binary digits of a coordinate, to which a last 1 is appended.
const digits = 52

// A net is the start of a Sobol sequence with random initial direction numbers, a random linear scramble and a random
// digital shift. Each point is uniform on the cube, so a mean over any of them is unbiased, and independent nets give
// independent means.
type net struct {
	shift []uint64
	// directions[k][j] is what bit k of a point's Gray code adds to coordinate j.
	directions [][]uint64
}

// newNet returns a net with room for n points.
func newNet(random *rand.Rand, dim, n int) net {
	levels := bits.Len(uint(n))
	s := net{make([]uint64, dim), slices.Collect(slices.Chunk(make([]uint64, levels*dim), dim))}
	polynomials := irreducibles(dim-1, levels)
	m, scramble := make([]uint64, levels), make([]uint64, levels)
	for j := range dim {
		for k := range levels {
			// Direction k is m[k]/2^(k+1). The scramble turns digit k into itself and random later ones.
			switch {
			case j == 0:
				m[k] = 1
			case j <= len(polynomials) && k >= degree(polynomials[j-1]):
				m[k] = recur(polynomials[j-1], m[:k])
			default:
				m[k] = random.Uint64N(2<<k) | 1
			}
			scramble[k] = (random.Uint64() | 1<<63) >> (64 - digits + k)
			for rest := m[k]; rest != 0; rest &= rest - 1 {
				s.directions[k][j] ^= scramble[k-bits.TrailingZeros64(rest)]
			}
		}
		s.shift[j] = random.Uint64N(1 << digits)
	}
	return s
}

// recur returns the next direction number of p = x^s + a₁x^(s−1) + … + a_s:
//
//	m[k] = m[k−s] ⊕ 2a₁m[k−1] ⊕ … ⊕ 2^s·a_s·m[k−s].
func recur(p uint64, m []uint64) uint64 {
	s, k := degree(p), len(m)
	next := m[k-s]
	for i := 1; i <= s; i++ {
		next ^= (p >> (s - i) & 1) * m[k-i] << i
	}
	return next
}

func degree(p uint64) int { return bits.Len64(p) - 1 }

// irreducibles returns the first irreducible polynomials over GF(2) after x: up to count, of degree below limit.
func irreducibles(count, limit int) (found []uint64) {
candidates:
	for p := uint64(3); len(found) < count && degree(p) < limit; p += 2 {
		for _, divisor := range found {
			if 2*degree(divisor) > degree(p) {
				break
			}
			rest := p
			for degree(rest) >= degree(divisor) {
				rest ^= divisor << (degree(rest) - degree(divisor))
			}
			if rest == 0 {
				continue candidates
			}
		}
		found = append(found, p)
	}
	return found
}

// fill writes the points from first on to the rows of u. It overwrites point, [dim].
func (s net) fill(u []float64, point []uint64, first int) {
	copy(point, s.shift)
	for gray := uint(first ^ first>>1); gray != 0; gray &= gray - 1 {
		for j, v := range s.directions[bits.TrailingZeros(gray)] {
			point[j] ^= v
		}
	}
	for next := uint(first) + 1; len(u) > 0; next, u = next+1, u[len(point):] {
		row, direction := u[:len(point)], s.directions[bits.TrailingZeros(next)][:len(point)]
		for j, v := range point {
			row[j] = float64(int64(2*v+1)) / (2 << digits)
			point[j] = v ^ direction[j]
		}
	}
}
