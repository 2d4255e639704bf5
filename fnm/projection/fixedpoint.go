package projection

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"

	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
	"fnmflow/quantity"
)

// A FixedPoint is the right side of the projected equation (12), x = T_n(x) + P f, where T_n is a [Polynomial] and P
// the projection under its ρ2. As a network it takes f and the true x, and is trained to give x back. An [Equation]
// then finds x from f alone.
type FixedPoint struct{ Polynomial }

// NewFixedPoint returns the equation for one input f and one output x on the same points.
func NewFixedPoint(a Architecture, core Core, inputs, outputs []quantity.Quantity) (FixedPoint, error) {
	if len(inputs) != 1 || len(outputs) != 1 || !slices.Equal(a.InputDegrees, a.OutputDegrees) ||
		!maps.Equal(a.Limits[inputs[0].Name], a.Limits[outputs[0].Name]) ||
		!slices.EqualFunc(inputs[0].Axes, outputs[0].Axes, quantity.Axis.Equal) ||
		inputs[0].Channels() != outputs[0].Channels() {
		return FixedPoint{}, fmt.Errorf("x = T(x) + f needs one input f and one output x with the same points, "+
			"channels and degree, not %v and %v", inputs, outputs)
	}
	t, err := NewPolynomial(a, core, inputs, outputs)
	if err == nil && t.Outputs[0].Dimension() > MaxDimension {
		err = fmt.Errorf("the projected equation would have %d unknowns, and the limit is %d; lower the degree",
			t.Outputs[0].Dimension(), MaxDimension)
	}
	return FixedPoint{t}, err
}

// Forward implements [nn.Network]. The inputs are f and x.
func (n FixedPoint) Forward(b nn.Builder, inputs []compute.Tensor) []compute.Tensor {
	first, second := n.Inputs[0].frame(b), n.Outputs[0].frame(b)
	sum := second.analyse(b.Graph, inputs[0])
	sum = b.Affine("bc", compute.One, n.coefficientsOfT(b, first, inputs[1]), sum)
	return []compute.Tensor{second.synthesise(b.Graph, sum)}
}

// coefficientsOfT returns those of T_n(x) under ρ2, given the frame of ρ1.
func (n FixedPoint) coefficientsOfT(b nn.Builder, first frame, x compute.Tensor) compute.Tensor {
	return n.forward(b, []compute.Tensor{first.analyse(b.Graph, x)}, n.Outputs[0].Dimension())[0]
}

// tolerance is the residual at which an equation counts as solved. Single precision leaves about 1e-7.
const tolerance = 1e-5

// An Equation solves a trained FixedPoint. Its unknowns are the coefficients of x for ρ = 1, whose Euclidean norm is
// that of L2(μ). It serves one goroutine at a time.
type Equation struct {
	newton           *newton
	project, expand  mapping // f to the coefficients of P f, and coefficients to x
	forcing, unknown []float64
	engine           nn.Engine
	err              error
}

// Err returns the first failure of the device. All results from then on are void.
func (q *Equation) Err() error { return q.err }

// compile returns a function of the graph, and the call of it.
func (q *Equation) compile(
	g *compute.Graph, input compute.Tensor, outputs ...compute.Tensor,
) (f *nn.Function, call func()) {
	f, err := nn.NewFunction(q.engine, g, []compute.Tensor{input}, outputs)
	q.err = cmp.Or(q.err, err)
	return f, func() {
		if q.err == nil {
			q.err = f.Call()
		}
	}
}

// A mapping is a compiled map of one sample.
type mapping struct {
	run      func()
	from, to []float32
	// transposed compiles the transpose of the map, which must be linear.
	transposed func() mapping
}

func (q *Equation) newMapping(shape compute.Shape, record func(*compute.Graph, compute.Tensor) compute.Tensor) mapping {
	g, from := &compute.Graph{}, compute.NewVariable(shape)
	to := nn.Keep(g, record(g, from))
	f, call := q.compile(g, from, to)
	return mapping{call, f.Inputs[0], f.Outputs[0], func() mapping {
		return q.newMapping(to.Shape, func(g *compute.Graph, cotangent compute.Tensor) (gradient compute.Tensor) {
			g.PullBack([]compute.Tensor{record(g, from)}, []compute.Tensor{cotangent}, []compute.Tensor{from},
				func(_ int, t compute.Tensor) { gradient = t })
			return gradient
		})
	}}
}

// NewEquation returns the equation with the engine's weights.
func (n FixedPoint) NewEquation(e nn.Engine) *Equation {
	b, space := nn.NewBuilder(e.Weights), n.Outputs[0]
	plain, first, second := space.plainFrame(), n.Inputs[0].frame(b).kept(b.Graph), space.frame(b).kept(b.Graph)
	size := space.Dimension()
	q := &Equation{engine: e, forcing: make([]float64, size), unknown: make([]float64, size)}
	_, q.err = nn.Evaluate(e, b.Graph)
	t := q.withDerivative(size, func(b nn.Builder, x compute.Tensor) compute.Tensor {
		ofT := n.coefficientsOfT(b, first, plain.synthesise(b.Graph, x))
		return plain.analyse(b.Graph, second.synthesise(b.Graph, ofT))
	})
	q.newton = newNewton(t, size, tolerance)
	q.project = q.newMapping(nn.BatchOf(space.points, 1), func(g *compute.Graph, f compute.Tensor) compute.Tensor {
		return plain.analyse(g, second.synthesise(g, second.analyse(g, f)))
	})
	q.expand = q.newMapping(compute.Dims("bc", 1, size), plain.synthesise)
	return q
}

// withDerivative compiles a map of size numbers, "bc". It runs on as many copies of x, and copy i gives row i of the
// derivative as the gradient of its i-th result.
func (q *Equation) withDerivative(size int, record func(nn.Builder, compute.Tensor) compute.Tensor) operator {
	b, copies := nn.NewBuilder(q.engine.Weights), compute.NewVariable(compute.Dims("bc", size, size))
	identity := make([]float64, size*size)
	for i := range size {
		identity[i*size+i] = 1
	}
	diagonal := b.Product("b", record(b, copies), compute.NewConstant(identity, copies.Shape))
	values := nn.Keep(b.Graph, diagonal)
	var slopes compute.Tensor
	b.Backward(diagonal, []compute.Tensor{copies}, func(_ int, gradient compute.Tensor) {
		slopes = nn.Keep(b.Graph, gradient)
	})
	f, call := q.compile(b.Graph, copies, values, slopes)
	return func(value []float64, derivative *mat.Dense, x []float64) {
		for row := range slices.Chunk(f.Inputs[0], size) {
			convert(row, x)
		}
		call()
		convert(value, f.Outputs[0])
		convert(derivative.RawMatrix().Data, f.Outputs[1])
	}
}

func convert[To, From float32 | float64](dst []To, source []From) {
	for i, x := range source {
		dst[i] = To(x)
	}
}

// Solve writes the solution for f to x, starting from x = P f. Both are one scaled sample, channels first.
func (q *Equation) Solve(x, f []float32) Solution {
	copy(q.project.from, f)
	q.project.run()
	convert(q.forcing, q.project.to)
	copy(q.unknown, q.forcing)
	solution := q.newton.solve(q.unknown, q.forcing)
	convert(q.expand.from, q.unknown)
	q.expand.run()
	copy(x, q.expand.to)
	return solution
}

// NewGradient returns the function that writes dxᵀ·∂x/∂f to df, at the solution that Solve found last. By the implicit
// function theorem, the coefficients of x move by (I − T′)⁻¹ times those of P f.
// It returns false if I − T′ is singular.
func (q *Equation) NewGradient() func(df, dx []float32) bool {
	project, expand := q.project.transposed(), q.expand.transposed()
	dUnknown, dForcing := mat.NewVecDense(len(q.unknown), nil), mat.NewVecDense(len(q.forcing), nil)
	return func(df, dx []float32) bool {
		copy(expand.from, dx)
		expand.run()
		convert(dUnknown.RawVector().Data, expand.to)
		err := dForcing.SolveVec(q.newton.system().T(), dUnknown)
		convert(project.from, dForcing.RawVector().Data)
		project.run()
		copy(df, project.to)
		return err == nil
	}
}
