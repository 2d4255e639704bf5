package fourier

import (
	"fmt"
	"slices"

	"fnmflow/fnm/memory"
	"fnmflow/fnm/model"
	"fnmflow/fnm/units"
	"fnmflow/internal/bytesize"
	"fnmflow/quantity"
)

// Start moves the network to the caller's grids, with its weights as they are.
func (m *mapping) Start(r model.Request) (*model.Runner, error) {
	own := slices.Concat(m.Inputs, m.Outputs)
	for i, q := range slices.Concat(r.Inputs, r.Outputs) {
		if err := model.CheckGrid(q, own[i]); err != nil {
			return nil, err
		}
	}
	uniform := m.isUniform(r.Units)
	same := func(a, b []quantity.Quantity) bool { return slices.EqualFunc(a, b, quantity.Quantity.Equal) }
	// With no detail to add, an anchored network would only interpolate.
	if same(r.Inputs, m.Inputs) && (!uniform || same(r.Outputs, m.Outputs)) {
		return m.Model.Start(r)
	}

	reads, writes := m.Placed(r.Inputs, m.atCorners(m.Inputs)), m.Placed(r.Outputs, m.atCorners(m.Outputs))
	layers, writes, err := m.layers.On(reads, writes)
	if err != nil {
		return nil, err
	}
	if need, free := layers.LeastMemory(), memory.Available(); need > free {
		return nil, fmt.Errorf("the network needs at least %v of memory for %s, and there is %v; use a coarser grid",
			bytesize.Size(need), quantity.Describe(slices.Concat(r.Inputs, r.Outputs)), bytesize.Size(free))
	}
	scaled := r.Units.On(r.Inputs, m.Placed(writes, m.Outputs))
	moved := m.Model
	moved.Inputs, moved.Outputs = units.Quantities(scaled.Inputs), units.Quantities(scaled.Outputs)
	moved.Trained.Network, moved.Trained.Inputs, moved.Trained.Outputs = layers, moved.Inputs, moved.Outputs
	if !uniform {
		moved.Trained.Network = Anchored{
			Trained: m.layers, Moved: layers,
			TrainedScales: scales(r.Units.Outputs), MovedScales: scales(scaled.Outputs),
		}
	}
	return moved.Start(r)
}

// isUniform reports whether the outputs look alike all over the layers' domain: it has no ends, and their scalings are
// the same everywhere. Training has then shown the network all that happens between its points, too.
func (m *mapping) isUniform(u *units.Units) bool {
	hasEnds := func(a quantity.Axis) bool { return !a.IsPeriodic() && slices.Contains(m.layers.Axes, a.Name) }
	for _, q := range slices.Concat(m.Inputs, m.Outputs) {
		if slices.ContainsFunc(q.Axes, hasEnds) {
			return false
		}
	}
	return !slices.ContainsFunc(u.Outputs, (*units.Column).HasLocalScale)
}

func scales(columns []*units.Column) (all [][]float64) {
	for _, c := range columns {
		all = append(all, c.Scaling.Scale)
	}
	return all
}

// atCorners returns the model's quantities as its network sees them. Pixels share the points of the nodes, and the
// layers learn the shift between them: interpolating by half a pixel would lose the shortest waves.
func (m *mapping) atCorners(own []quantity.Quantity) []quantity.Quantity {
	own = slices.Clone(own)
	for i, q := range own {
		own[i] = m.Pixels().Corners(q)
	}
	return own
}
