package response

import (
	"slices"

	"fnmflow/fnm"
)

// inputsAt returns a member's inputs at one x, which it paints unless it still has them.
func (e *ensemble) inputsAt(m *member, x []float64) [][]float64 {
	if !slices.Equal(x, e.lastX) {
		e.lastX = e.lastX[:0]
		e.load(m, x)
	}
	return m.view(0, m.values, m.inputs, 0)
}

func (e *ensemble) Excess(x []float64) (worst fnm.Excess) {
	for _, m := range e.members {
		if excess := m.model.Excess(e.inputsAt(m, x)); excess.Fraction > worst.Fraction {
			worst = excess
		}
	}
	return worst
}

func (e *ensemble) Margins(dst, x []float64) {
	for _, m := range e.members {
		limits := m.model.Support().Limits()
		m.model.Margins(dst[:limits], e.inputsAt(m, x))
		dst = dst[limits:]
	}
}

func (e *ensemble) AddMarginGradient(dx, weights, x []float64) {
	for _, m := range e.members {
		limits, inputs := m.model.Support().Limits(), e.inputsAt(m, x)
		m.clearCotangents()
		m.model.AddMarginGradient(m.view(1, m.cotangents, m.inputs, 0), weights[:limits], inputs)
		m.pullBackPaintings()
		e.space.gather(dx, 1, m.cotangents)
		weights = weights[limits:]
	}
	e.lastX = e.lastX[:0] // a painter's gradient may overwrite its field
}
