package formula

import (
	"go/token"
	"math"
	"strings"

	"fnmflow/fnm/graph"
)

type node = graph.Node

var zero, one = graph.Number(0), graph.Number(1)

var operators = map[token.Token]func(x, y *node) *node{
	token.ADD:  (*node).Plus,
	token.SUB:  (*node).Minus,
	token.MUL:  (*node).Times,
	token.QUO:  (*node).Over,
	powerToken: power,
	token.GTR:  greater,
	token.LSS:  func(x, y *node) *node { return greater(y, x) },
	token.GEQ:  func(x, y *node) *node { return one.Minus(greater(y, x)) },
	token.LEQ:  func(x, y *node) *node { return one.Minus(greater(x, y)) },
}

// unary has the functions of one number.
var unary = map[string]func(x *node) *node{
	"abs":   (*node).Abs,
	"sqrt":  sqrt,
	"exp":   exp,
	"log":   log,
	"log10": func(x *node) *node { return log(x).Scaled(math.Log10E) },
	"sin":   sin,
	"cos":   cos,
	"tan":   func(x *node) *node { return sin(x).Over(cos(x)) },
	"asin":  asin,
	"acos":  func(x *node) *node { return graph.Number(math.Pi / 2).Minus(asin(x)) },
	"atan":  func(x *node) *node { return x.Apply(graph.Atan) },
	"sinh":  func(x *node) *node { return x.Apply(graph.Sinh) },
	"cosh":  cosh,
	"tanh":  tanh,
}

// A function takes from least to most arguments.
type function struct {
	usage       string
	least, most int
	apply       func(s *Scope, arguments []value) (value, error)
}

// functions has the others.
var functions = map[string]function{
	"max":       {"max(field) or max(a, b, ...)", 1, MaxLength, extreme(1)},
	"min":       {"min(field) or min(a, b, ...)", 1, MaxLength, extreme(-1)},
	"sum":       {"sum(values)", 1, 1, ofOne(value.sum)},
	"mean":      {"mean(field)", 1, 1, ofOne(value.mean)},
	"integral":  {"integral(field)", 1, 1, ofOne(value.integral)},
	"first":     {"first(curve)", 1, 1, ofOne(value.first)},
	"last":      {"last(curve)", 1, 1, ofOne(value.last)},
	"crossing":  {"crossing(curve, level)", 2, 2, ofCurve(crossing)},
	"settling":  {"settling(curve, target, tolerance)", 3, 3, ofCurve(settling)},
	"if":        {"if(condition, then, else)", 3, 3, ofNumbers(ifThenElse)},
	"otherwise": {"otherwise(value, replacement)", 2, 2, ofNumbers(otherwise)},
}

func isFunction(name string) bool { return functionNamed(name).apply != nil }

func functionNamed(name string) function {
	name = strings.ToLower(name)
	if f, ok := unary[name]; ok {
		return function{name + "(x)", 1, 1, ofNumbers(func(x []*node) *node { return f(x[0]) })}
	}
	return functions[name]
}

func ofNumbers(f func([]*node) *node) func(*Scope, []value) (value, error) {
	return func(s *Scope, arguments []value) (value, error) { return s.pointwise(arguments, f) }
}

func ofOne(f func(value) (value, error)) func(*Scope, []value) (value, error) {
	return func(_ *Scope, arguments []value) (value, error) { return f(arguments[0]) }
}

// undefinedWith is 0, or NaN where x is not finite. A choice or a maximum adds it, so that it hides no NaN.
func undefinedWith(x *node) *node { return x.Scaled(0) }

// choose returns x where the condition is above 0, and elsewhere y, whatever the other one is.
func choose(condition, x, y *node) *node { return x.Where(condition).Plus(y.Unless(condition)) }

func ifThenElse(x []*node) *node { return choose(x[0].Abs(), x[1], x[2]).Plus(undefinedWith(x[0])) }

func otherwise(x []*node) *node { return choose(one.Plus(undefinedWith(x[0])), x[0], x[1]) }

func greater(x, y *node) *node {
	excess := x.Minus(y)
	return one.Where(excess).Plus(undefinedWith(excess))
}

func exp(x *node) *node { return x.Apply(graph.Exp) }

func log(x *node) *node { return x.Apply(graph.Log) }

func sin(x *node) *node { return x.Apply(graph.Sin) }

func cos(x *node) *node { return sin(graph.Number(math.Pi / 2).Minus(x)) }

func asin(x *node) *node { return x.Over(sqrt(one.Minus(x).Times(one.Plus(x)))).Apply(graph.Atan) }

func cosh(x *node) *node { return exp(x).Plus(exp(x.Scaled(-1))).Scaled(0.5) }

// tanh is ±1 to the last digit beyond ±20, where its parts would overflow in the end.
func tanh(x *node) *node {
	x = x.Max(graph.Number(-20)).Min(graph.Number(20))
	return x.Apply(graph.Sinh).Over(cosh(x))
}

// sqrt has the slope 0 at 0, so that a magnitude that vanishes at one point leaves its integral a gradient.
func sqrt(x *node) *node { return x.Apply(graph.Sqrt).Where(x.Abs()).Plus(undefinedWith(x)) }

// power multiplies for a whole exponent, which so suits a negative x too.
func power(x, exponent *node) *node {
	n, isConstant := constantOf(exponent)
	if !isConstant || n != math.Trunc(n) || math.Abs(n) > math.MaxInt32 {
		return exp(exponent.Times(log(x)))
	}
	if n < 0 {
		return one.Over(power(x, graph.Number(-n)))
	}
	switch {
	case n == 0:
		return one.Plus(undefinedWith(x))
	case n == 1:
		return x
	case int(n)%2 == 1:
		return x.Times(power(x, graph.Number(n-1)))
	}
	return power(x.Times(x), graph.Number(n/2))
}
