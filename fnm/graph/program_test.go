package graph

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"fnmflow/quantity"
)

var line = quantity.Quantity{Axes: []quantity.Axis{quantity.UniformAxis("x", 4, 0, 1)}, Components: []int{3}}

func TestShapesAndChannels(t *testing.T) {
	x := &Node{Kind: Input, Points: 2, Channels: 3}
	outputs := []*Node{
		x.Replace([]int{2, 0}, func(x *Node) *Node { return x.Times(Array([]float64{10, 100}, 2)) }),
		x.Minus(Array([]float64{1, 4}, 1)),
		x.Pick(1).Sum(),
		x.Reduce(Sum, 2, 1), x.Reduce(Sum, 1, 3), x.Reduce(Largest, 2, 1), x.Reduce(Largest, 1, 3),
		x.Dot(Array([]float64{1, 0, 0, 1, 10, 0}, 2)), x.Take([]int{5, 0}, 1), x.Where(x.Minus(Number(4))),
		x.Unless(x.Minus(Number(4))), x.Min(Number(2)), x.Minus(Number(4)).Abs(),
	}
	got, err := Compile([]*Node{x}, outputs).Run([][]float64{{1, 2, 3, 4, 5, 6}})
	want := [][]float64{
		{100, 2, 30, 400, 5, 60}, {0, 1, 2, 0, 1, 2}, {7},
		{6, 15}, {5, 7, 9}, {3, 6}, {4, 5, 6},
		{31, 2, 64, 5}, {6, 1}, {0, 0, 0, 0, 5, 6},
		{1, 2, 3, 4, 0, 0}, {1, 2, 2, 2, 2, 2}, {3, 2, 1, 0, 1, 2},
	}
	if err != nil || !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v, want %v (error: %v)", got, want, err)
	}
}

func TestASampleThatIsNotPositiveIsRefused(t *testing.T) {
	x, refused := &Node{Kind: Input, Points: 1, Channels: 2}, errors.New("refused")
	p := Compile([]*Node{x}, []*Node{x.IfPositive(func(int, float64) error { return refused })})
	for _, value := range []float64{1, 0, -1, math.NaN()} {
		if _, err := p.Run([][]float64{{2, value}}); errors.Is(err, refused) == (value > 0) {
			t.Errorf("%g gives the error %v", value, err)
		}
	}
}

// randomNode returns a node of the shape of line, which may read any of the nodes so far, also twice.
func randomNode(random *rand.Rand, nodes []*Node) *Node {
	x, y := nodes[random.IntN(len(nodes))], nodes[random.IntN(len(nodes))]
	aboveOne := y.Times(y).Plus(Number(1))
	finer := quantity.Quantity{Axes: []quantity.Axis{quantity.UniformAxis("x", 7, 0, 1)}, Components: []int{3}}
	choices := []*Node{
		x.Plus(y), x.Minus(y.Pick(1)), x.Times(y.Sum().Apply(Asinh)), x.Over(aboveOne), x.Apply(Max, y.Pick(2, 0, 1)),
		x.Over(x.Times(x).Plus(aboveOne)).Apply(Exp), aboveOne.IfPositive(nil).Apply(Log), x.Apply(Asinh).Apply(Sinh),
		x.Replace([]int{2, 0}, func(x *Node) *Node { return x.Times(y.Pick(0)) }),
		x.Abs(), x.Where(y), x.Unless(y.Pick(0)).Min(aboveOne.Apply(Sqrt)), x.Minus(y.Reduce(Sum, 4, 1)),
		x.Plus(y.Reduce(Sum, 1, 3)), x.Times(y.Reduce(Largest, 1, 3)), x.Times(y.Reduce(Largest, 4, 1)),
		x.Reshape(2).Dot(Array([]float64{1, -2, 0.5, 0.3}, 2)).Reshape(3), x.Times(y.Take([]int{7, 7, 0}, 3)),
		x.Through(quantity.Interpolating(line, finer), 7).Apply(Asinh).Through(quantity.Filtering(finer, line), 4),
	}
	return choices[random.IntN(len(choices))]
}

func TestGradientsOfRandomGraphsMatchCentralDifferences(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 1))
		draw := func() (sample []float64) {
			for range line.Size() {
				sample = append(sample, random.Float64()-0.5)
			}
			return sample
		}
		nodes := Inputs([]quantity.Quantity{line})
		for range 6 {
			nodes = append(nodes, randomNode(random, nodes))
		}
		p, x, dy := Compile(nodes[:1], nodes[len(nodes)-1:]), draw(), draw()
		objective := func(x []float64) float64 {
			y, _ := p.Run([][]float64{x})
			return floats.Dot(dy, y[0])
		}
		want := fd.Gradient(nil, objective, x, &fd.Settings{Formula: fd.Central, Step: 1e-6})
		got := make([]float64, len(x))
		objective(x)
		p.AddGradient([][]float64{got}, [][]float64{dy})
		if !floats.EqualApprox(got, want, 1e-6) {
			t.Errorf("seed %d: the gradient is %v, want %v", seed, got, want)
		}
	}
}

func TestOnlyConstantFactorsAreAffine(t *testing.T) {
	x, two := &Node{Kind: Input, Points: 2, Channels: 2}, Number(2)
	for n, want := range map[*Node]bool{
		x.Times(two.Apply(Exp)).Plus(x.Sum()).Over(two).Pick(0): true,
		x.Times(x): false, two.Over(x): false, x.Apply(Max, two): false,
	} {
		if got := Compile([]*Node{x}, []*Node{n}).IsAffine(); got != want {
			t.Errorf("a graph that ends in %+v is affine: %t", n, got)
		}
	}
}

func TestANumberStretchesOverALongField(t *testing.T) {
	const points = 1001
	x := &Node{Kind: Input, Points: points, Channels: 3}
	factors := []float64{1, 2, 3}
	p := Compile([]*Node{x}, []*Node{x.Times(Array(factors, 3)).Plus(Number(1)).Times(x.Sum())})
	ones := slices.Repeat([]float64{1}, x.Size())
	for range 2 { // the first gradient changes where the steps keep their values
		y, _ := p.Run([][]float64{ones})
		values, gradient := slices.Clone(y[0]), make([]float64, x.Size())
		p.AddGradient([][]float64{gradient}, [][]float64{ones})
		for i := range ones {
			f := factors[i%3]
			if values[i] != (f+1)*3*points || gradient[i] != (3*f+9)*points {
				t.Fatalf("value %d is %g, with the gradient %g", i, values[i], gradient[i])
			}
		}
	}
}
