package graph

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A Function is z = f(x), or z = f(x, y), value by value. An exporter knows it by its Name.
type Function struct {
	Name string
	// At returns z. A function of one value ignores y.
	At func(x, y float64) float64
	// slopes returns ∂z/∂x and ∂z/∂y.
	slopes func(x, y, z float64) (float64, float64)
	// onSlices, if set, is a faster At for many values.
	onSlices func(z, x, y []float64) []float64
}

// The functions. Max and Min give NaN if either value is.
var (
	Add = &Function{
		Name:     "add",
		At:       func(x, y float64) float64 { return x + y },
		slopes:   func(_, _, _ float64) (float64, float64) { return 1, 1 },
		onSlices: floats.AddTo,
	}
	Subtract = &Function{
		Name:     "subtract",
		At:       func(x, y float64) float64 { return x - y },
		slopes:   func(_, _, _ float64) (float64, float64) { return 1, -1 },
		onSlices: floats.SubTo,
	}
	Multiply = &Function{
		Name:     "multiply",
		At:       func(x, y float64) float64 { return x * y },
		slopes:   func(x, y, _ float64) (float64, float64) { return y, x },
		onSlices: floats.MulTo,
	}
	Divide = &Function{
		Name:     "divide",
		At:       func(x, y float64) float64 { return x / y },
		slopes:   func(_, y, z float64) (float64, float64) { return 1 / y, -z / y },
		onSlices: floats.DivTo,
	}
	Max = &Function{
		Name:     "max",
		At:       func(x, y float64) float64 { return max(x, y) },
		slopes:   slopesOfMax,
		onSlices: maxTo,
	}
	Min = &Function{
		Name:   "min",
		At:     func(x, y float64) float64 { return min(x, y) },
		slopes: func(x, y, z float64) (float64, float64) { return slopesOfMax(-x, -y, -z) },
	}
	// Where is x where y is above 0, and elsewhere 0, whatever x is.
	Where = &Function{
		Name:     "where",
		At:       where,
		slopes:   func(_, y, _ float64) (float64, float64) { return where(1, y), 0 },
		onSlices: whereTo,
	}
	// Unless is 0 where y is above 0, whatever x is, and elsewhere x.
	Unless = &Function{
		Name:   "unless",
		At:     func(x, y float64) float64 { return where(x, 1-where(1, y)) },
		slopes: func(_, y, _ float64) (float64, float64) { return 1 - where(1, y), 0 },
	}

	Abs   = unary("abs", math.Abs, func(x, _ float64) float64 { return math.Copysign(1, x) })
	Exp   = unary("exp", math.Exp, func(_, z float64) float64 { return z })
	Log   = unary("log", math.Log, func(x, _ float64) float64 { return 1 / x })
	Sqrt  = unary("sqrt", math.Sqrt, func(_, z float64) float64 { return 0.5 / z })
	Sinh  = unary("sinh", math.Sinh, func(_, z float64) float64 { return math.Hypot(z, 1) })
	Asinh = unary("asinh", math.Asinh, func(x, _ float64) float64 { return 1 / math.Hypot(x, 1) })
	Sin   = unary("sin", math.Sin, func(x, _ float64) float64 { return math.Cos(x) })
	Atan  = unary("atan", math.Atan, func(x, _ float64) float64 { return 1 / (1 + x*x) })
)

func unary(name string, f func(x float64) float64, slope func(x, z float64) float64) *Function {
	return &Function{
		Name:   name,
		At:     func(x, _ float64) float64 { return f(x) },
		slopes: func(x, _, z float64) (float64, float64) { return slope(x, z), 0 },
	}
}

func where(x, y float64) float64 {
	if y > 0 {
		return x
	}
	return 0
}

func whereTo(z, x, y []float64) []float64 {
	for i := range z {
		z[i] = where(x[i], y[i])
	}
	return z
}

func slopesOfMax(x, y, _ float64) (float64, float64) {
	if x < y {
		return 0, 1
	}
	return 1, 0
}

func maxTo(z, x, y []float64) []float64 {
	for i := range z {
		z[i] = max(x[i], y[i])
	}
	return z
}

func (f *Function) apply(z, x, y []float64) {
	if f.onSlices != nil {
		f.onSlices(z, x, y)
		return
	}
	for i := range z {
		z[i] = f.At(x[i], y[i])
	}
}
