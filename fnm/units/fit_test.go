package units

import (
	"testing"

	"gonum.org/v1/gonum/floats"

	"fnmflow/fnm/train"
	"fnmflow/quantity"
)

func TestPriorScalingShrinksComponentsByTheirWeights(t *testing.T) {
	prior := quantity.Prior{
		Kind: quantity.MaternKL, Column: "z", Dim: 3, Low: -1, High: 1, Field: "u", LengthScale: 0.25,
	}
	c := &Column{Quantity: prior.Quantity(), Scaling: train.Unscaled(prior.Quantity())}
	if err := c.weightByPrior([]quantity.Prior{prior}); err != nil {
		t.Fatal(err)
	}
	numbers, err := (&Units{Inputs: []*Column{c}}).Numbers([][]float64{{1, 1, 1}})
	w := prior.Weights()
	if want := []float64{1, w[1] / w[0], w[2] / w[0]}; err != nil || !floats.EqualApprox(numbers[0], want, 1e-12) {
		t.Errorf("the model sees %v, want %v (error: %v)", numbers[0], want, err)
	}
}
