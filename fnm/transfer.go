package fnm

import (
	"fmt"
	"math"
	"slices"

	"fnmflow/fnm/fourier"
	"fnmflow/quantity"
)

// on returns the model as it runs for quantities on the given grids. A Fourier network moves to them, with its weights
// as they are and its scalings interpolated. Any other model stays on its own. The result serves only a predictor.
func (m *Model) on(inputs, outputs []quantity.Quantity) (*Model, error) {
	network, _ := m.design.network()
	trained, ok := network.(*fourier.Network)
	if !ok {
		return m, nil
	}
	inputs, outputs = m.placed(inputs, m.Inputs), m.placed(outputs, m.Outputs)
	own := slices.Concat(m.Inputs, m.Outputs)
	for i, q := range slices.Concat(inputs, outputs) {
		if err := checkGrid(q, own[i]); err != nil {
			return nil, err
		}
	}
	uniform := m.isUniform()
	same := func(a, b []quantity.Quantity) bool { return slices.EqualFunc(a, b, quantity.Quantity.Equal) }
	// With no detail to add, an anchored network would only interpolate.
	if same(inputs, m.Inputs) && (!uniform || same(outputs, m.Outputs)) {
		return m, nil
	}
	reads, writes := m.placed(inputs, m.atCorners(m.Inputs)), m.placed(outputs, m.atCorners(m.Outputs))
	onGiven, writes, err := trained.On(reads, writes)
	if err != nil {
		return nil, err
	}
	outputs = m.placed(writes, m.Outputs)
	if need, free := onGiven.LeastMemory(), AvailableMemory(); need > free {
		return nil, fmt.Errorf("the network needs at least %v of memory for %s, and there is %v; use a coarser grid",
			size(need), quantity.Describe(slices.Concat(inputs, outputs)), size(free))
	}
	moved := *m
	moved.Inputs, moved.Outputs = onGridsOf(inputs, m.Inputs), onGridsOf(outputs, m.Outputs)
	moved.inputs, moved.outputs = carried(m.inputs, m.Inputs, inputs), carried(m.outputs, m.Outputs, outputs)
	network = onGiven
	if !uniform {
		network = fourier.Anchored{
			Trained: trained, Moved: onGiven, TrainedScales: scales(m.outputs), MovedScales: scales(moved.outputs),
		}
	}
	moved.design = direct{network, moved.Inputs, moved.Outputs}
	return &moved, nil
}

// isUniform reports whether the outputs look alike all over the layers' domain: it has no ends, and their scalings are
// the same everywhere. Training has then shown the network all that happens between its points, too.
func (m *Model) isUniform() bool {
	hasEnds := func(a quantity.Axis) bool { return !a.IsPeriodic() && slices.Contains(m.architecture.Axes, a.Name) }
	for _, q := range slices.Concat(m.Inputs, m.Outputs) {
		if slices.ContainsFunc(q.Axes, hasEnds) {
			return false
		}
	}
	return !slices.ContainsFunc(m.outputs, statistics.hasLocalScale)
}

// hasLocalScale reports whether some channel's scale differs from point to point.
func (s statistics) hasLocalScale() bool {
	return !slices.Equal(s.Scale[s.Channels:], s.Scale[:len(s.Scale)-s.Channels])
}

func scales(known []statistics) (all [][]float64) {
	for _, s := range known {
		all = append(all, s.Scale)
	}
	return all
}

func (m *Model) pixels() quantity.Pixels { return quantity.PixelsOf(m.Observables) }

// atCorners returns the model's quantities as its Fourier network sees them. Pixels share the points of the nodes, and
// the layers learn the shift between them: interpolating by half a pixel would lose the shortest waves.
func (m *Model) atCorners(own []quantity.Quantity) []quantity.Quantity {
	own = slices.Clone(own)
	for i, q := range own {
		own[i] = m.pixels().Corners(q)
	}
	return own
}

// placed returns the given quantities with any pixels in the coordinates that own has.
func (m *Model) placed(given, own []quantity.Quantity) []quantity.Quantity {
	given = slices.Clone(given)
	for i, q := range given {
		given[i] = m.pixels().Beside(q, own[i])
	}
	return given
}

// onGridsOf returns the model's own quantities, whose labels the others may lack, on the grids of those others.
func onGridsOf(others, own []quantity.Quantity) []quantity.Quantity {
	own = slices.Clone(own)
	for i, q := range others {
		own[i].Axes = q.Axes
	}
	return own
}

// carried returns the statistics with their scalings on other grids.
func carried(known []statistics, from, to []quantity.Quantity) []statistics {
	known = slices.Clone(known)
	for i := range known {
		if from[i].Equal(to[i]) {
			continue
		}
		s, regrid := &known[i], quantity.Interpolating(from[i], to[i])
		s.Shift = slices.Clone(regrid.Apply(s.Shift))
		s.Scale = regriddedScale(regrid, s.Scale)
	}
	return known
}

// regriddedScale goes through the logarithm, so that the scale stays positive.
func regriddedScale(regrid quantity.Regridder, scale []float64) []float64 {
	logarithms := make([]float64, len(scale))
	for i, s := range scale {
		logarithms[i] = math.Log(s)
	}
	scale = slices.Clone(regrid.Apply(logarithms))
	for i, logarithm := range scale {
		scale[i] = math.Exp(logarithm)
	}
	return scale
}
