package explorer

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/fnm/graph"
	"fnmflow/quantity"
)

// maxParameters is more than anyone can steer by hand, and keeps the page quick to open.
const maxParameters = 1000

// sliderSteps is the number of steps of a slider in page.js.
const sliderSteps = 200

// A parameter is a slider for value At of an input node, or a menu whose Choices are one-hot from there on.
type parameter struct {
	Name    string   `json:"name"`
	Node    int      `json:"node"`
	At      int      `json:"at"`
	Low     float64  `json:"low"`
	High    float64  `json:"high"`
	Start   float64  `json:"start"`
	Typical float64  `json:"typical"` // in a training run, for when the Start of all is far from the data
	Scale   string   `json:"scale"`   // "linear", "log" or "whole"
	Choices []string `json:"choices,omitempty"`
}

// expandFields makes each input field follow from the parameters of its prior, which become inputs in its place. It
// changes the graph's nodes, and returns the vectors that remain to be given and the fields.
func expandFields(inputs []graph.Port, priors []quantity.Prior) (vectors, fields []graph.Port, err error) {
	vectors = slices.DeleteFunc(slices.Clone(inputs), graph.Port.IsField)
	for _, field := range inputs {
		if !field.IsField() {
			continue
		}
		at := slices.IndexFunc(priors, func(p quantity.Prior) bool {
			return p.Field == field.Name && p.Kind != quantity.Voronoi && field.Channels() == 1
		})
		if at < 0 {
			return nil, nil, fmt.Errorf("a page needs parameters to slide, and the model reads the field %q, which no "+
				"prior expands from any; train a model whose --input is the parameters", field.Name)
		}
		isColumn := func(v graph.Port) bool { return v.Name == priors[at].Column }
		if !slices.ContainsFunc(vectors, isColumn) {
			vectors = append(vectors, coefficients(priors[at]))
		}
		z := vectors[slices.IndexFunc(vectors, isColumn)]
		if z.Size() != priors[at].Dim {
			return nil, nil, fmt.Errorf("%s has %d values, and the prior of %s has %d",
				z.Name, z.Size(), field.Name, priors[at].Dim)
		}
		*field.Node = *recordExpansion(priors[at], field.Quantity, z.Node)
		fields = append(fields, field)
	}
	return vectors, fields, nil
}

// coefficients returns the input for the parameters of a field's prior.
func coefficients(p quantity.Prior) graph.Port {
	low, high := -3.0, 3.0 // they are standard normal, unless they are bounded
	if p.IsBounded() {
		low, high = p.Low, p.High
	}
	q, typical := p.Quantity(), make([]float64, p.Dim)
	p.Draw(typical, 1, 0)
	return graph.Port{
		Quantity: q, Node: graph.Inputs([]quantity.Quantity{q})[0],
		Least: slices.Repeat([]float64{low}, p.Dim), Greatest: slices.Repeat([]float64{high}, p.Dim),
		Typical: typical, Whole: make([]bool, p.Dim),
	}
}

// recordExpansion returns mean + Σ z_j·mode_j, or the exponential of that.
func recordExpansion(p quantity.Prior, field quantity.Quantity, z *graph.Node) *graph.Node {
	centred := p
	centred.Mean = 0
	if p.Kind == quantity.LogMatern {
		centred.Kind = quantity.Matern
	}
	expansion, modes := centred.Expansion(field.Axes...), make([]float64, p.Dim*field.Size())
	for j := range p.Dim {
		unit := make([]float64, p.Dim)
		unit[j] = 1
		expansion.Apply(modes[j*field.Size():][:field.Size()], unit)
	}
	values := z.Dot(graph.Array(modes, field.Size())).Plus(graph.Number(p.Mean)).Reshape(1)
	if p.Kind == quantity.LogMatern {
		return values.Apply(graph.Exp)
	}
	return values
}

// parametersOf returns those of an input. They span what training saw.
func parametersOf(input graph.Port, node int, priors []quantity.Prior) (parameters []parameter) {
	var isWhole []bool
	var starts []float64
	for _, prior := range priors {
		if prior.Column != input.Name {
			continue
		}
		isWhole = append(isWhole, slices.Repeat([]bool{prior.Kind == quantity.Integer}, prior.Size())...)
		// The middle of a field's coefficients makes it flat, which is unlike any that the model saw.
		if prior.Field != "" && prior.Dim == input.Size() {
			starts = make([]float64, prior.Dim)
			prior.Draw(starts, 1, 0)
		}
	}
	for at := range input.Size() {
		if choice, ok := input.OneHotAt(at); ok {
			if at == choice.First {
				menu := parameter{Name: choice.Name, Node: node, At: at, Scale: "whole", Choices: choice.Values}
				menu.High = float64(len(choice.Values) - 1)
				menu.Typical = float64(floats.MaxIdx(input.Typical[at:][:len(choice.Values)]))
				parameters = append(parameters, menu)
			}
			continue
		}
		p := parameter{
			Name: input.WithUnit(input.ChannelName(at), at), Node: node, At: at,
			Low: input.Least[at], High: input.Greatest[at], Typical: input.Typical[at], Scale: "linear",
		}
		p.Start = p.Low/2 + p.High/2
		switch {
		case starts != nil:
			p.Start = starts[at]
		case at < len(isWhole) && isWhole[at], input.Whole[at] && p.High-p.Low <= sliderSteps:
			p.Scale = "whole"
		case p.Low > 0 && p.High >= 100*p.Low:
			p.Scale, p.Start = "log", math.Sqrt(p.Low)*math.Sqrt(p.High)
		}
		parameters = append(parameters, p)
	}
	return parameters
}
