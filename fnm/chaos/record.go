package chaos

import (
	"fnmflow/fnm/graph"
	"fnmflow/fnm/model"
	"fnmflow/fnm/units"
	"fnmflow/quantity"
)

// Record is the one definition of the expansion's values, which prediction runs too.
func (e *expansion) Record(numbers []*graph.Node) (results []*graph.Node, ok bool) {
	x := graph.Concat(numbers...)
	x = x.Minus(graph.Row(e.Centres)).Over(graph.Row(e.Radii))
	sums := e.Sums
	for _, q := range e.Outputs {
		var values []*graph.Node
		for _, terms := range sums[:q.Size()] {
			values = append(values, sumOf(terms, x))
		}
		results, sums = append(results, graph.Concat(values...)), sums[q.Size():]
	}
	return results, true
}

// sumOf records the terms side by side: their first factors by Horner's rule, then their second ones, and so on.
func sumOf(terms []Term, x *graph.Node) *graph.Node {
	coefficients, slots := make([]float64, len(terms)), 1
	for i, t := range terms {
		coefficients[i], slots = t.Coefficient, max(slots, len(t.Factors))
	}
	products := graph.Row(coefficients)
	for slot := range slots {
		inputs, degrees, highest := make([]int, len(terms)), make([]int, len(terms)), 1
		for i, t := range terms {
			if slot < len(t.Factors) {
				inputs[i], degrees[i] = t.Factors[slot].Input, t.Factors[slot].Degree
				highest = max(highest, degrees[i])
			}
		}
		ofPower := func(k int) *graph.Node {
			values := make([]float64, len(terms))
			for i, degree := range degrees {
				values[i] = legendre[degree][k]
			}
			return graph.Row(values)
		}
		picked, factors := x.Pick(inputs...), ofPower(highest)
		for k := highest - 1; k >= 0; k-- {
			factors = picked.Times(factors).Plus(ofPower(k))
		}
		products = factors.Times(products)
	}
	return products.Sum()
}

func (e *expansion) Start(model.Request) (*model.Runner, error) {
	inputs := graph.Inputs(e.Inputs)
	results, _ := e.Record(inputs)
	program := graph.Compile(inputs, results)
	x, dx, dy := quantity.NewSamples(e.Inputs), quantity.NewSamples(e.Inputs), quantity.NewSamples(e.Outputs)
	return e.NewRunner(func(b model.Batch, reports []model.Report) error {
		for row := range reports {
			load(x, b.Inputs, row)
			y, err := program.Run(x)
			if err != nil {
				return err
			}
			store(b.Outputs, y, row)
			if b.DOutputs == nil {
				continue
			}
			load(dy, b.DOutputs, row)
			for _, d := range dx {
				clear(d)
			}
			program.AddGradient(dx, dy)
			store(b.DInputs, dx, row)
		}
		return nil
	}), nil
}

func load(sample [][]float64, numbers [][]float32, row int) {
	for i, values := range sample {
		units.Widen(values, numbers[i][row*len(values):], 1)
	}
}

func store(numbers [][]float32, sample [][]float64, row int) {
	for i, values := range sample {
		units.Narrow(numbers[i][row*len(values):], values, 1)
	}
}
