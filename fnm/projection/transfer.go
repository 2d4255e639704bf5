package projection

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"fnmflow/fnm/nn"
	"fnmflow/internal/compute/dense"
	"fnmflow/quantity"
)

const (
	// margin is how far, as a fraction of its side, a point may lie outside the box around the training points.
	margin = 0.05
	// maxGrowth is the most that other points may magnify an error in the coefficients.
	maxGrowth = 100
)

// ErrGrowth ends the error for points at which a space's polynomials swing too wide to be evaluated.
var ErrGrowth = errors.New("train with a lower degree, or on points that crowd the boundary")

// A Transfer carries samples from one set of points to another, through the coefficients of a polynomial.
// It serves one goroutine at a time.
type Transfer struct {
	analysis, synthesis dense.Matrix // [k][point], on the first set and on the second
	coefficients        dense.Matrix // [k][channel]
	first, second       []float64    // a sample on each set
}

func (s Space) newTransfer(analysis, synthesis *mat.Dense) *Transfer {
	channels := s.points.Channels()
	from, to := viewOf(analysis), viewOf(synthesis)
	before, after := make([]float64, from.Columns*channels), make([]float64, to.Columns*channels)
	return &Transfer{from, to, dense.New(s.size(), channels), before, after}
}

func viewOf(m *mat.Dense) dense.Matrix {
	raw := m.RawMatrix()
	return dense.Over(raw.Data, raw.Rows, raw.Cols)
}

// Apply returns the sample on the second set of points, valid until the next call.
func (t *Transfer) Apply(sample []float64) []float64 {
	return t.carry(t.second, t.synthesis, t.analysis, sample)
}

// Transpose returns the gradient on the first set of points from that on the second, valid until the next call.
func (t *Transfer) Transpose(gradient []float64) []float64 {
	return t.carry(t.first, t.analysis, t.synthesis, gradient)
}

// carry sets dst = toᵀ·from·values, and returns it.
func (t *Transfer) carry(dst []float64, to, from dense.Matrix, values []float64) []float64 {
	channels := t.coefficients.Columns
	dense.Product(t.coefficients, from, dense.Over(values, from.Columns, channels))
	dense.Product(dense.Over(dst, to.Columns, channels), to.T(), t.coefficients)
	return dst
}

// Nearest returns the polynomial that is nearest to a sample in L2(μ), on the same points.
func (s Space) Nearest(sample []float64) []float64 {
	return s.newTransfer(weighted(s.values, s.mu), s.values).Apply(sample)
}

// To returns the transfer that evaluates a polynomial of the space at the points of q.
func (s Space) To(q quantity.Quantity) (*Transfer, error) {
	coordinates, err := s.locate(q)
	if err != nil {
		return nil, err
	}
	// The longest column is the largest value that a polynomial of norm 1 can take.
	values := s.at(coordinates)
	if growth := longestColumn(values) / longestColumn(s.values); !(growth <= maxGrowth) {
		return nil, fmt.Errorf("polynomials of degree %d grow %.2g times larger at the points of %v "+
			"than at the training points; %w",
			s.degree, growth, q, ErrGrowth)
	}
	return s.newTransfer(weighted(s.values, s.mu), values), nil
}

func longestColumn(m *mat.Dense) (longest float64) {
	for j := range m.RawMatrix().Cols {
		longest = max(longest, mat.Norm(m.ColView(j), 2))
	}
	return longest
}

// From returns the transfer that projects a sample on the points of q, by their own quadrature and under the trained ρ,
// and evaluates the result at the space's points.
func (s Space) From(q quantity.Quantity, e nn.Engine) (*Transfer, error) {
	coordinates, err := s.locate(q)
	if err != nil {
		return nil, err
	}
	values, mu := s.at(coordinates), measureOf(q)
	if !(mat.Cond(gram(values, mu), 2) <= maxGrowth*maxGrowth) {
		return nil, fmt.Errorf("the points of %v are too few, or spread too differently from those in "+
			"training, for polynomials of degree %d", q, s.degree)
	}
	analysis, err := s.analysis(e, values, coordinates, mu)
	if err != nil {
		return nil, err
	}
	return s.newTransfer(analysis, s.values), nil
}

// analysis returns the matrix, [k][point], that takes a sample to the coefficients of its projection in the basis q.
func (s Space) analysis(e nn.Engine, values *mat.Dense, coordinates [][]float64, mu []float64) (*mat.Dense, error) {
	measure := slices.Clone(mu)
	if s.weight != "" {
		b := nn.NewBuilder(e.Weights)
		rho, err := nn.Evaluate(e, b.Graph, nn.Keep(b.Graph, s.rho(b, coordinates)))
		if err != nil {
			return nil, err
		}
		for p, value := range rho[0] {
			measure[p] *= float64(value)
		}
	}
	var analysis mat.Dense
	if err := analysis.Solve(gram(values, measure), weighted(values, measure)); err != nil {
		return nil, fmt.Errorf("the weight function of %q gives no projection: %w", s.points.Name, err)
	}
	return &analysis, nil
}

// Norm returns the norm of the projection in L2(μ). It is 1 if ρ = 1, and otherwise the most by which the error of the
// projection can exceed that of the nearest polynomial.
func (s Space) Norm(e nn.Engine) (float64, error) {
	analysis, err := s.analysis(e, s.values, s.coordinates, s.mu)
	if err != nil {
		return 0, err
	}
	inverse := floats.DivTo(make([]float64, len(s.mu)), slices.Repeat([]float64{1}, len(s.mu)), s.mu)
	var spectrum mat.EigenSym
	if !spectrum.Factorize(gram(analysis, inverse), false) {
		return 0, fmt.Errorf("the projection of %q has no finite norm", s.points.Name)
	}
	return math.Sqrt(floats.Max(spectrum.Values(nil))), nil
}

// locate returns the coordinates of q's points in the box around the space's own.
func (s Space) locate(q quantity.Quantity) ([][]float64, error) {
	positions, names := q.Positions(), make([]string, len(s.directions))
	for d, side := range s.directions {
		names[d] = side.name
	}
	if len(names) == 0 || !slices.Equal(slices.Sorted(maps.Keys(positions)), names) {
		return nil, fmt.Errorf("the points of %v have the coordinates [%s], but in training they had [%s]",
			q, strings.Join(slices.Sorted(maps.Keys(positions)), " "), strings.Join(names, " "))
	}
	if most := maxTable / s.size(); q.Points() > most {
		return nil, fmt.Errorf("%v has %d points, and the limit for %d polynomials is %d",
			q, q.Points(), s.size(), most)
	}
	for _, side := range s.directions {
		lo, hi, slack := slices.Min(positions[side.name]), slices.Max(positions[side.name]), margin*(side.hi-side.lo)
		if lo < side.lo-slack || hi > side.hi+slack {
			return nil, fmt.Errorf("%s of %q runs from %g to %g, but in training from %g to %g",
				side.name, q.Name, lo, hi, side.lo, side.hi)
		}
	}
	return s.normalise(positions), nil
}
