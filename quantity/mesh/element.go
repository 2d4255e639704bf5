package mesh

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"

	"fnmflow/internal/lists"
)

// maxElementNodes is the most nodes of a type that fixes their number.
const maxElementNodes = 27

// An element is a type of cell with all that follows from its definition.
type element struct {
	shape
	name      string
	nodes     [][3]float64 // in the reference cell
	powers    [][3]int     // of x, y and w in each monomial
	inverse   *mat.Dense   // shape function i is Σ_j inverse[j,i]·monomial j
	rule      []quadraturePoint
	sides     []side
	simplices [][]int
}

// A side is a face of a volume, an edge of a surface, or an end of a line.
type side struct {
	kind  Type
	nodes []int // positions among the cell's nodes
}

type quadraturePoint struct {
	weight    float64
	gradients []vector  // of each shape function
	shares    []float64 // of the point's measure that go to each node: positive, with the sum 1
}

var elements = newElements()

func newElements() (all [256]*element) {
	for t, d := range definitions {
		all[t] = newElement(d)
	}
	for t, d := range definitions {
		for _, corners := range digits(d.shape.faces) {
			all[t].sides = append(all[t].sides, all[t].sideAt(corners, all[:]))
		}
	}
	return all
}

// digits turns "01 12" into {{0, 1}, {1, 2}}.
func digits(text string) (groups [][]int) {
	for word := range strings.FieldsSeq(text) {
		var list []int
		for _, digit := range word {
			list = append(list, int(digit-'0'))
		}
		groups = append(groups, list)
	}
	return groups
}

func newElement(d definition) *element {
	e := &element{shape: d.shape, name: d.name, nodes: slices.Clone(d.shape.corners), simplices: digits(d.simplices)}
	if d.basis == "" {
		return e
	}
	for _, corners := range digits(d.middles) {
		e.nodes = append(e.nodes, meanOf(lists.Pick(nil, e.corners, corners)))
	}
	for word := range strings.FieldsSeq(d.basis) {
		above, below, _ := strings.Cut(word, "/")
		w := strings.Count(above, "w") - len(below)
		e.powers = append(e.powers, [3]int{strings.Count(above, "x"), strings.Count(above, "y"), w})
	}

	vandermonde := mat.NewDense(len(e.nodes), len(e.nodes), nil)
	for i, node := range e.nodes {
		for j, p := range e.powers {
			vandermonde.Set(i, j, monomial(node, p[0], p[1], p[2]))
		}
	}
	e.inverse = new(mat.Dense)
	if err := e.inverse.Inverse(vandermonde); err != nil {
		panic(err)
	}
	e.rule = e.newRule()
	return e
}

// monomial returns x^i·y^j·(1 − z)^k. With k < 0 it takes its limit, 0, at a pyramid's apex.
func monomial(at [3]float64, i, j, k int) float64 {
	w := 1 - at[2]
	if i < 0 || j < 0 || (k < 0 && w == 0) {
		return 0
	}
	return math.Pow(at[0], float64(i)) * math.Pow(at[1], float64(j)) * math.Pow(w, float64(k))
}

// shapeFunctions writes the value and the gradient of each node's shape function at a point of the reference cell.
func (e *element) shapeFunctions(values []float64, gradients []vector, at [3]float64) {
	clear(values)
	clear(gradients)
	for row, p := range e.powers {
		i, j, k := p[0], p[1], p[2]
		value := monomial(at, i, j, k)
		gradient := vector{
			float64(i) * monomial(at, i-1, j, k),
			float64(j) * monomial(at, i, j-1, k),
			-float64(k) * monomial(at, i, j, k-1),
		}
		for node, coefficient := range e.inverse.RawRowView(row) {
			values[node] += coefficient * value
			gradients[node] = gradients[node].plus(gradient.times(coefficient))
		}
	}
}

func (e *element) isQuadratic() bool { return len(e.nodes) > len(e.corners) }

func meanOf(points [][3]float64) (mean [3]float64) {
	for _, point := range points {
		floats.AddScaled(mean[:], 1/float64(len(points)), point[:])
	}
	return mean
}

// extent returns the length of the reference cell along axis k, given the later coordinates.
func (s shape) extent(k int, at [3]float64) float64 {
	extent := 1.0
	for _, j := range s.narrows[k] {
		extent -= at[j]
	}
	return extent
}

// gauss returns the product of n-point Gauss rules, collapsed onto the reference cell.
func (s shape) gauss(n int) (points [][3]float64, weights []float64) {
	x, w := make([]float64, n), make([]float64, n)
	quad.Legendre{}.FixedLocations(x, w, 0, 1)
	points, weights = [][3]float64{{}}, []float64{1}
	for k := s.dim - 1; k >= 0; k-- {
		outer, outerWeights := points, weights
		points, weights = nil, nil
		for i, at := range outer {
			extent := s.extent(k, at)
			for j := range n {
				at[k] = x[j] * extent
				points = append(points, at)
				weights = append(weights, outerWeights[i]*w[j]*extent)
			}
		}
	}
	return points, weights
}

// newRule returns a rule that is exact for the volume of a cell. In a linear cell node i gets ∫N_i. In a quadratic
// one that can be negative, so it gets a share in proportion to ∫N_i², as in Hinton, Rock and Zienkiewicz's lumping.
func (e *element) newRule() []quadraturePoint {
	points, weights := e.gauss(2)
	switch {
	case e.isQuadratic():
		points, weights = e.gauss(3)
	case len(e.nodes) == e.dim+1: // a simplex, whose Jacobian is constant
		points, weights = [][3]float64{meanOf(e.corners)}, []float64{floats.Sum(weights)}
	}
	rule := e.tabulate(points, weights)
	if !e.isQuadratic() {
		return rule
	}
	shares := make([]float64, len(e.nodes))
	for _, q := range e.tabulate(e.gauss(4)) {
		for i, value := range q.shares {
			shares[i] += q.weight * value * value
		}
	}
	floats.Scale(1/floats.Sum(shares), shares)
	for q := range rule {
		rule[q].shares = shares
	}
	return rule
}

// tabulate returns a rule whose shares are the values of the shape functions.
func (e *element) tabulate(points [][3]float64, weights []float64) []quadraturePoint {
	rule := make([]quadraturePoint, len(points))
	for q, at := range points {
		rule[q] = quadraturePoint{weights[q], make([]vector, len(e.nodes)), make([]float64, len(e.nodes))}
		e.shapeFunctions(rule[q].shares, rule[q].gradients, at)
	}
	return rule
}

// sideAt returns the side with the given corners: of the types whose nodes the cell has there, that with the most.
func (e *element) sideAt(corners []int, all []*element) (best side) {
	for t, candidate := range all {
		if candidate == nil || candidate.dim != e.dim-1 || len(candidate.corners) != len(corners) {
			continue
		}
		nodes := slices.Clone(corners)
		for _, between := range digits(definitions[Type(t)].middles) {
			middle := meanOf(lists.Pick(nil, e.corners, lists.Pick(nil, corners, between)))
			nodes = append(nodes, slices.Index(e.nodes, middle))
		}
		if len(nodes) > len(best.nodes) && !slices.Contains(nodes, -1) {
			best = side{Type(t), nodes}
		}
	}
	return best
}
