package gp

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"fnmflow/quantity"
)

// randomProcess has each family of kernel with and without a floor, and more than a block of points.
func randomProcess(t *testing.T, rng *rand.Rand) *Process {
	lengths := []float64{0.5, 1, 2}
	smooth, rough := Kernel{Family: SquaredExponential, Lengths: lengths}, Kernel{Family: Matern, Lengths: lengths}
	anova := Kernel{Family: ANOVA, Lengths: lengths, Shares: []float64{0.1, 0.5, 1}}
	anova.Bends, rough.Bends = []float64{0.5, -0.9, 0}, []float64{-0.5, 0.2, 1}
	p, err := New(Layout{Rows: blockPoints + 9, InputRanks: []int{3}, OutputRanks: []int{6}, Groups: []Group{
		{Size: 1, Kernel: smooth, Floor: new(-1.0)}, {Size: 1, Kernel: smooth}, {Size: 1, Kernel: anova},
		{Size: 1, Kernel: rough, Floor: new(0.5)}, {Size: 2, Kernel: rough},
	}}, []quantity.Quantity{{Components: []int{3}}}, []quantity.Quantity{{Components: []int{6}}})
	if err != nil {
		t.Fatal(err)
	}
	for _, array := range p.Arrays() {
		for i := range array.Float64 {
			array.Float64[i] = rng.Float64() - 0.5
		}
	}
	return p
}

func TestGradientsOfEveryKernelMatchCentralDifferences(t *testing.T) {
	const rows, step = 2*blockRows + 1, 1.0 / 512
	rng := rand.New(rand.NewPCG(1, 2))
	p, x, dx := randomProcess(t, rng).NewPredictor(2), make([]float32, 3*rows), make([]float32, 3*rows)
	for i := range x {
		x[i] = rng.Float32() - 0.5
	}
	predict := func(input int, shift float32) []float32 {
		moved, y := slices.Clone(x), make([]float32, 6*rows)
		for row := range rows {
			moved[3*row+input] += shift
		}
		p.Predict([][]float32{y}, [][]float32{moved})
		return y
	}
	for output := range 6 {
		dy := make([]float32, 6)
		dy[output] = 1
		outputs := [][]float32{make([]float32, 6*rows)}
		p.Gradient([][]float32{dx}, [][]float32{slices.Repeat(dy, rows)}, outputs, [][]float32{x})
		for input := range 3 {
			above, below := predict(input, step), predict(input, -step)
			var got, want []float64
			for row := range rows {
				got = append(got, float64(dx[3*row+input]))
				want = append(want, float64(above[6*row+output]-below[6*row+output])/(2*step))
			}
			if e := floats.Distance(got, want, 2) / floats.Norm(want, 2); !(e <= 1e-3) {
				t.Errorf("the slope of output %d along input %d is off by %.2g", output, input, e)
			}
		}
	}
}
