package train

import (
	"math"
	"math/rand/v2"
	"testing"

	"fnmflow/fnm/nn"
	"fnmflow/fnm/nn/nntest"
	"fnmflow/internal/compute"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

func TestLossesMatchTheirIntegrals(t *testing.T) {
	x, y := quantity.PeriodicAxis("x", 200, 5), quantity.UniformAxis("y", 101, 2, 4)
	q := quantity.Quantity{Axes: []quantity.Axis{x, y}, Components: []int{2}}
	// With s and r from 0 to 1 along the axes, the truth is (3, 4r) and the error is (sin 2πs, r).
	column := Column{Quantity: q, Scaling: Unscaled(q)}
	truth, prediction := make([]float64, q.Size()), make([]float64, q.Size())
	rng := rand.New(rand.NewPCG(1, 1))
	for p := range q.Points() {
		s, r := float64(p/101)/200, float64(p%101)/100
		truth[2*p], truth[2*p+1] = 3, 4*r
		prediction[2*p], prediction[2*p+1] = 3+math.Sin(2*math.Pi*s), 5*r
		column.Shift[2*p], column.Scale[2*p+1] = rng.NormFloat64(), math.Exp(rng.NormFloat64())
	}
	errorL2, truthL2 := 1.0/2+1.0/3, 9+16.0/3
	errorH1, truthH1 := errorL2+2*math.Pi*math.Pi+1, truthL2+16
	unit := column.unit()
	for loss, want := range map[Loss]float64{
		{Relative, L2, 0, 0}:   math.Sqrt(errorL2 / truthL2),
		{Relative, H1, 0, 0}:   math.Sqrt(errorH1 / truthH1),
		{Relative, L2, 2, 0}:   math.Sqrt(errorL2) / (math.Sqrt(truthL2) + 2*unit),
		{Relative, "l4", 0, 0}: math.Pow((3.0/8+1.0/3+1.0/5)/(81+96+256.0/5), 0.25),
		{Squared, L2, 0, 0}:    errorL2 / (unit * unit),
		{Squared, H1, 0, 0}:    errorH1 / (unit * unit),
	} {
		device, numbers := nntest.Reference(t), make([]float32, q.Size())
		batch := nn.NewBatch([]quantity.Quantity{q, q}, 1)
		for i, sample := range [][]float64{prediction, truth} {
			column.Encode(numbers, sample)
			device.Write(batch[i], numbers)
		}
		var g compute.Graph
		got := nn.Keep(&g, loss.record(&g, []Column{column}, batch[:1], batch[1:], nil))
		device.Program(&g).Run()
		if got := device.Values(got)[0]; !expect.NearRelative(got, want, 1e-3) {
			t.Errorf("%v = %g, want %g", loss, got, want)
		}
	}
}

// lossOf is a network whose output is a loss between its inputs: predictions, then targets.
type lossOf struct {
	Loss
	columns []Column
}

func (l lossOf) Forward(b nn.Builder, inputs []compute.Tensor) []compute.Tensor {
	return []compute.Tensor{l.record(b.Graph, l.columns, inputs[:len(l.columns)], inputs[len(l.columns):], nil)}
}

func TestLossGradientsMatchFiniteDifferences(t *testing.T) {
	field, vector := shaped(5, 4, 2)[0], shaped(3)[0]
	columns := append(noise(field, 0), noise(vector, 0)...)
	for _, loss := range []Loss{
		{Relative, L2, 0.1, 0}, {Relative, H1, 0, 0}, {Squared, L2, 0, 0},
		{Squared, H1, 0, 0}, {Relative, "l1", 0, 0}, {Squared, "l3.5", 0, 0},
	} {
		nntest.CheckGradients(t, lossOf{loss, columns}, []quantity.Quantity{field, vector, field, vector}, 3)
	}
}
