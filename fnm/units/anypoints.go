package units

import (
	"slices"

	"fnmflow/fnm/graph"
	"fnmflow/quantity"
)

// Units whose columns describe one point serve samples of any number of points, which are then scaled by channel alone.

// AtOnePoint returns the quantities with each field on a mesh as a vector of its channels, and without the mesh itself.
func AtOnePoint(quantities []quantity.Quantity) (vectors []quantity.Quantity) {
	for _, q := range quantities {
		if !q.IsMesh() && !q.IsConnectivity() {
			q.On = quantity.Placement{}
			vectors = append(vectors, q)
		}
	}
	return vectors
}

// Numbers returns the model's numbers for such a row, the inputs and then the outputs.
func (u *Units) Numbers(row [][]float64) ([][]float64, error) {
	var points []int
	for i, c := range u.Columns() {
		points = append(points, len(row[i])/c.Channels())
	}
	return u.encoding(nodesOf(u.Columns(), points)).Run(row)
}

// Apply returns the physical outputs of a model for such a sample of the inputs. points counts those of each input and
// output, and model maps its own numbers.
func (u *Units) Apply(inputs [][]float64, points []int, model Predict) ([][]float64, error) {
	nodes := nodesOf(u.Columns(), points)
	given, returned := nodes[:len(inputs)], nodes[len(inputs):]
	var encode *graph.Program
	outputs := u.Record(given, Regridding{}, func(numbers []*graph.Node) []*graph.Node {
		encode = graph.Compile(given, numbers)
		return returned
	})
	numbers, err := encode.Run(inputs)
	if err != nil {
		return nil, err
	}
	results, err := model(numbers)
	if err != nil {
		return nil, err
	}
	return graph.Compile(nodes, outputs).Run(slices.Concat(inputs, results))
}

func nodesOf(columns []*Column, points []int) []*graph.Node {
	nodes := graph.Inputs(Quantities(columns))
	for i, n := range nodes {
		n.Points = points[i]
	}
	return nodes
}
