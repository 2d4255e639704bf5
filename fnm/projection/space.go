package projection

import (
	"fmt"
	"slices"

	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
	"fnmflow/quantity"
)

// A Space is the span of the polynomials on the points of one quantity, with a weight function ρ. Its projection is
// (11):
//
//	P f = Σ_k p_k·∫ f·p_k·ρ dμ,   where ∫ p_j·p_k·ρ dμ = δ_jk.
//
// The p_k are M·q, where q is the basis for ρ = 1 and M the inverse Cholesky factor of ∫ q·qᵀ·ρ dμ. The condition
// number of that matrix is at most max ρ/min ρ, whatever the degree.
type Space struct {
	*basis
	// weight names the network of ρ, and is empty if ρ = 1.
	weight string
}

func newSpaces(
	side string, quantities []quantity.Quantity, degrees []int, limits map[string]Limits, fixed bool,
) ([]Space, error) {
	if len(degrees) != len(quantities) {
		return nil, fmt.Errorf("there are %d degrees for %d %ss", len(degrees), len(quantities), side)
	}
	spaces := make([]Space, len(quantities))
	for i, q := range quantities {
		var err error
		if spaces[i].basis, err = newBasis(q, degrees[i], limits[q.Name]); err != nil {
			return nil, err
		}
		if q.IsField() && !fixed {
			spaces[i].weight = fmt.Sprint(side, i+1, ".rho")
		}
	}
	return spaces, nil
}

// Dimension returns the number of coefficients of one sample.
func (s Space) Dimension() int { return s.points.Channels() * s.size() }

// rho records ρ at some points, "p", up to a factor. A small network gives a number t, and ρ = (1 + ½·t/√(1 + t²))⁸,
// which is positive and varies by less than a factor of 3⁸: little enough for single precision.
func (s Space) rho(b nn.Builder, coordinates [][]float64) compute.Tensor {
	const width, layers = 16, 2
	const sharpness, gain = 3, 0.05 // features start a third of the box wide, and ρ starts close to 1
	x := compute.NewConstant(slices.Concat(coordinates...), compute.Dims("cb", len(coordinates), len(coordinates[0])))
	x = b.Product("bc", compute.Scalar(sharpness), x)
	for layer := range layers {
		x = b.GELU(b.Dense(fmt.Sprint(s.weight, layer+1), width, x))
	}
	// The last layer has no bias, which would do little but scale ρ.
	last := b.Weight(fmt.Sprint(s.weight, layers+1, ".matrix"), nn.Matrix, width, compute.Dims("co", width, 1))
	t := b.Product("p", compute.Scalar(gain), b.Product("p", x.Rename("b", "p"), last.At('o', 0)))
	bounded := b.Product("p", t, b.Power(b.Affine("p", t, t, compute.One), -0.5))
	return b.Power(b.Affine("p", compute.Scalar(0.5), bounded, compute.One), 8)
}

// A frame is the basis of a space that is orthonormal under its current ρ, as tensors of a graph.
type frame struct {
	q       compute.Tensor // "kp"
	measure compute.Tensor // "p": ρ·μ, which adds up to 1
	factor  compute.Tensor // "jk": M, absent if ρ = 1
}

// plainFrame returns the frame for ρ = 1.
func (s Space) plainFrame() frame {
	return frame{
		q:       compute.NewConstant(s.values.RawMatrix().Data, compute.Dims("kp", s.size(), len(s.mu))),
		measure: compute.NewConstant(s.mu, compute.Dims("p", len(s.mu))),
	}
}

func (s Space) frame(b nn.Builder) frame {
	f := s.plainFrame()
	if s.weight == "" {
		return f
	}
	measure := b.Product("p", f.measure, s.rho(b, s.coordinates))
	f.measure = b.Product("p", measure, b.Power(b.Product("", measure, compute.One), -1))
	f.factor = b.InverseCholesky(b.Product("jk", b.Product("kp", f.q, f.measure).Rename("k", "j"), f.q))
	return f
}

// kept returns f with what depends on ρ copied to variables, so that other graphs can use it as it is.
func (f frame) kept(g *compute.Graph) frame {
	if f.factor.Exists() {
		f.measure, f.factor = nn.Keep(g, f.measure), nn.Keep(g, f.factor)
	}
	return f
}

// analyse returns the coefficients ∫ x·p_k·ρ dμ of each channel of x, "bcp", one after another as "bc".
func (f frame) analyse(g *compute.Graph, x compute.Tensor) compute.Tensor {
	c := g.Product("bck", g.Product("bcp", x, f.measure), f.q)
	if f.factor.Exists() {
		c = g.Product("bcj", c, f.factor).Rename("j", "k")
	}
	return c.Regroup("ck", compute.Dims("c", c.Pick("ck").Len()))
}

// synthesise returns Σ c_k·p_k as "bcp", for coefficients laid out as analyse gives them.
func (f frame) synthesise(g *compute.Graph, c compute.Tensor) compute.Tensor {
	size := f.q.Dim('k').Size
	c = c.Regroup("c", compute.Dims("ck", c.Dim('c').Size/size, size))
	if f.factor.Exists() {
		c = g.Product("bck", c.Rename("k", "j"), f.factor)
	}
	return g.Product("bcp", c, f.q)
}
