package explorer

import (
	"reflect"
	"strings"
	"testing"

	"fnmflow/fnm/graph"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

// identity returns the model that gives its input as its result, y.
func identity(q quantity.Quantity, priors ...quantity.Prior) graph.Model {
	inputs := graph.Ports([]quantity.Quantity{q}, graph.Inputs([]quantity.Quantity{q}))
	inputs[0].Least, inputs[0].Greatest = make([]float64, q.Size()), make([]float64, q.Size())
	inputs[0].Typical, inputs[0].Whole = inputs[0].Least, make([]bool, q.Size())
	y := inputs[0]
	y.Name = "y"
	return graph.Model{Inputs: inputs, Results: []graph.Port{y, graph.OutsidePort(graph.Number(0))}, Priors: priors}
}

var field = quantity.Quantity{Name: "u", Axes: []quantity.Axis{quantity.UniformAxis("x", 9, 0, 1)}}

func TestAnInputFieldFollowsItsPrior(t *testing.T) {
	for _, kind := range []string{quantity.MaternKL, quantity.Matern, quantity.LogMatern} {
		prior := quantity.Prior{
			Kind: kind, Column: "z", Field: "u", Dim: 3, Low: -1, High: 1,
			Mean: 2, Std: 0.5, LengthScale: 0.3, Smoothness: 1.5,
		}
		m := identity(field, prior)
		vectors, _, err := expandFields(m.Inputs, m.Priors)
		if err != nil {
			t.Fatal(err)
		}
		z, want := []float64{0.3, -0.8, 0.5}, make([]float64, field.Size())
		prior.Expansion(field.Axes...).Apply(want, z)
		got, _ := graph.Compile(graph.Nodes(vectors), graph.Nodes(m.Results)).Run([][]float64{z})
		if !expect.AllNear(got[0], want, 1e-12) {
			t.Errorf("%s gives %v, want %v", kind, got[0], want)
		}
	}
}

func TestEachKindOfParameterGetsItsControl(t *testing.T) {
	input := graph.Port{
		Quantity: quantity.Quantity{
			Name: "design", Components: []int{5}, Choices: []string{"metal"},
			Labels: []string{"load", "metal=tin", "metal=zinc", "ribs", "rate"}, Units: []string{"kN"},
		},
		Least: []float64{1, 0, 0, 2, 1}, Greatest: []float64{3, 1, 1, 6, 1e4},
		Typical: []float64{0, 0, 1, 0, 0}, Whole: []bool{false, true, true, false, true},
	}
	priors := []quantity.Prior{
		{Kind: quantity.Uniform, Column: "design", Dim: 3}, {Kind: quantity.Integer, Column: "design", Dim: 1},
	}
	want := []parameter{
		{Name: "load [kN]", Low: 1, High: 3, Start: 2, Scale: "linear"},
		{Name: "metal", At: 1, High: 1, Typical: 1, Scale: "whole", Choices: []string{"tin", "zinc"}},
		{Name: "ribs", At: 3, Low: 2, High: 6, Start: 4, Scale: "whole"},
		{Name: "rate", At: 4, Low: 1, High: 1e4, Start: 100, Scale: "log"},
	}
	if got := parametersOf(input, 0, priors); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWhatAPageCannotShowIsRefused(t *testing.T) {
	strange := identity(quantity.Quantity{Name: "x"})
	strange.Results[0].Node = strange.Inputs[0].Node.Apply(&graph.Function{Name: "strange"})
	for reason, m := range map[string]graph.Model{
		`reads the field "u"`: identity(field),
		"has room for":        identity(quantity.Quantity{Name: "x", Components: []int{maxParameters + 1}}),
		"cannot compute":      strange,
	} {
		if _, err := HTML(m, ""); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v, want %q", err, reason)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	const name = `</script><!--<img src=x>`
	page, err := HTML(identity(quantity.Quantity{Name: name}), name)
	if text := string(page); err != nil || strings.Contains(text, "<img") || strings.Count(text, "</script>") != 2 {
		t.Errorf("the name became markup, or %v", err)
	}
}
