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
