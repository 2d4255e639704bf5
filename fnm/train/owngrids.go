package train

import (
	"slices"

	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
	"fnmflow/quantity"
)

// A Source is some consecutive rows whose outputs were interpolated from other grids to those of their columns.
type Source struct {
	Rows    int
	Outputs []quantity.Quantity
}

// OnOwnGrids returns the network and the data to train with, so that each row's loss depends on the prediction at the
// row's own points alone. What interpolation made up between them is then not learned.
func OnOwnGrids(network nn.Network, data Data, sources []Source) (nn.Network, Data) {
	n := ownGrids{network, data.Outputs, nil}
	var kinds []int // of each source, its place among the distinct grids
	for _, s := range sources {
		same := func(known []quantity.Quantity) bool {
			return slices.EqualFunc(known, s.Outputs, quantity.Quantity.Equal)
		}
		if !slices.ContainsFunc(n.grids, same) {
			n.grids = append(n.grids, s.Outputs)
		}
		kinds = append(kinds, slices.IndexFunc(n.grids, same))
	}
	if len(n.grids) < 2 {
		return network, data
	}

	// One more input has a 1 for the row's grid among zeros.
	q := quantity.Quantity{Components: []int{len(n.grids)}}
	choice := Column{Quantity: q, Scaling: Unscaled(q)}
	for i, s := range sources {
		row := make([]float32, q.Size())
		row[kinds[i]] = 1
		choice.Numbers = append(choice.Numbers, slices.Repeat(row, s.Rows)...)
	}
	unchanged, _ := quantity.Symmetry{Actions: map[string]quantity.Action{q.Name: {}}}.Prepare(q)
	data.Symmetries = slices.Clone(data.Symmetries)
	for s, transforms := range data.Symmetries {
		data.Symmetries[s] = slices.Insert(slices.Clone(transforms), len(data.Inputs), unchanged)
	}
	data.Inputs = append(slices.Clip(data.Inputs), choice)
	return n, data
}

// ownGrids is a network whose predictions go to the grid that its last input chooses and back, as the truth has.
type ownGrids struct {
	nn.Network
	outputs []Column
	grids   [][]quantity.Quantity
}

func (n ownGrids) Forward(b nn.Builder, inputs []compute.Tensor) []compute.Tensor {
	last := len(inputs) - 1
	choice, outputs := inputs[last].At('p', 0), n.Network.Forward(b, inputs[:last])
	for i, column := range n.outputs {
		chosen := compute.NewTemporary(nn.BatchOf(column.Quantity, choice.Dim('b').Size))
		for k, grid := range n.grids {
			b.Add(chosen, choice.At('c', k), column.through(b.Graph, grid[i], outputs[i]))
		}
		outputs[i] = chosen
	}
	return outputs
}

// through returns the numbers of the column's samples once they are interpolated to the grid of q and back.
func (c Column) through(g *compute.Graph, q quantity.Quantity, numbers compute.Tensor) compute.Tensor {
	if q.Equal(c.Quantity) {
		return numbers
	}
	unit := slices.Repeat(c.Scale[:q.Channels()], q.Points())
	offsets := quantity.Through(c.Quantity, q).Apply(c.Shift)
	for i := range offsets {
		offsets[i] = (offsets[i] - c.Shift[i]) / c.Scale[i]
	}
	numbers = nn.RegridScaled(g, numbers, c.Quantity, q, c.Scale, unit)
	numbers = nn.RegridScaled(g, numbers, q, c.Quantity, unit, c.Scale)
	return g.Affine("bcp", compute.One, numbers, channelsFirst(c.Quantity, offsets, 1))
}
