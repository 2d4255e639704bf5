package onnx

import (
	"slices"

	"fnmflow/fnm/transform"
)

// apply transforms the channels of x, which are its last dimension. Runtimes have no Asinh or Sinh in float64.
func (u units) apply(set transform.Set, x tensor) tensor {
	one := func() tensor { return u.scalar(u.element, 1) }
	x = u.where(set, transform.Log, x, func(unit tensor) tensor {
		return u.pointwise("Log", u.pointwise("Div", x, unit))
	})
	return u.where(set, transform.Asinh, x, func(unit tensor) tensor {
		z := u.pointwise("Div", x, unit)
		root := u.pointwise("Sqrt", u.pointwise("Add", u.pointwise("Mul", z, z), one()))
		size := u.pointwise("Log", u.pointwise("Add", u.pointwise("Abs", z), root))
		return u.pointwise("Mul", u.pointwise("Sign", z), size)
	})
}

// invert gives the physical values of the channels of t.
func (u units) invert(set transform.Set, t tensor) tensor {
	two := func() tensor { return u.scalar(u.element, 2) }
	t = u.where(set, transform.Log, t, func(unit tensor) tensor {
		return u.pointwise("Mul", u.pointwise("Exp", t), unit)
	})
	t = u.where(set, transform.Asinh, t, func(unit tensor) tensor {
		difference := u.pointwise("Sub", u.pointwise("Exp", t), u.pointwise("Exp", u.pointwise("Neg", t)))
		return u.pointwise("Mul", u.pointwise("Div", difference, two()), unit)
	})
	return u.where(set, transform.Positive, t, func(unit tensor) tensor {
		bent := u.pointwise("Div", unit, u.pointwise("Sub", two(), u.pointwise("Div", t, unit)))
		return u.pointwise("Where", u.pointwise("Greater", unit, t), bent, t)
	})
}

// where replaces the channels of x that have a transform of one kind by what f makes, given each channel's unit.
func (u units) where(set transform.Set, kind string, x tensor, f func(unit tensor) tensor) tensor {
	channels := x.dims[len(x.dims)-1]
	chosen, unit := make([]float64, channels), slices.Repeat([]float64{1}, channels)
	for _, t := range set {
		if t.Kind == kind {
			chosen[t.Channel], unit[t.Channel] = 1, t.Unit
		}
	}
	if !slices.Contains(chosen, 1) {
		return x
	}
	mask := u.pointwise("Greater", constant(u.graph, u.element, chosen, channels), u.scalar(u.element, 0))
	return u.pointwise("Where", mask, f(constant(u.graph, u.element, unit, channels)), x)
}

// withTrends multiplies the channels of y by their trends, given the physical samples of each input.
func (u units) withTrends(set transform.Set, y tensor, inputs []tensor) tensor {
	channels := y.dims[len(y.dims)-1]
	for _, f := range set {
		if f.Terms == nil {
			continue
		}
		exponent := u.scalar(u.element, 0)
		for i, x := range inputs {
			if part, ok := u.exponentOf(f.Terms, i, x); ok {
				exponent = u.pointwise("Add", exponent, part)
			}
		}
		own := make([]float64, channels)
		own[f.Channel] = 1
		exponent = u.pointwise("Mul", exponent, constant(u.graph, u.element, own, channels))
		y = u.pointwise("Mul", y, u.pointwise("Exp", exponent))
	}
	return y
}

// exponentOf returns the sum, [batch][1][1], of the terms that read one input, and whether there are any.
func (u units) exponentOf(terms []transform.Term, input int, x tensor) (tensor, bool) {
	size := x.dims[len(x.dims)-1]
	var set transform.Set
	rates, centres := make([]float64, size), make([]float64, size)
	for _, t := range terms {
		if t.Input == input {
			set, rates[t.Of.Channel], centres[t.Of.Channel] = append(set, t.Of), t.Rate, t.Centre
		}
	}
	if set == nil {
		return x, false
	}
	x = u.pointwise("Sub", u.apply(set, x), constant(u.graph, u.element, centres, size))
	x = u.pointwise("Mul", x, constant(u.graph, u.element, rates, size))
	return u.node("ReduceSum", []int{free, 1, 1}, nil, x, u.integers(1, 2)), true
}
