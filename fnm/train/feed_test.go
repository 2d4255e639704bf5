package train

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
	"fnmflow/internal/compute/cpu"
	"fnmflow/quantity"
)

func TestImagesAreTheSymmetriesOfTheValues(t *testing.T) {
	// The means are far larger than the spreads, and the channels are in units that differ by more than a float32
	// spans.
	q, rng := shaped(5, 5, 3)[0], rand.New(rand.NewPCG(1, 1))
	q.Name = "u"
	column, units := noise(q, 4)[0], []float64{1e-25, 1e-25, 1e20}
	for i := range column.Scale {
		column.Scale[i], column.Shift[i] = units[i%3]*(1+rng.Float64()), units[i%3]*(1e7+rng.Float64())
	}
	symmetries, err := Group([]quantity.Symmetry{
		{Actions: map[string]quantity.Action{"u": {Matrix: [][]float64{{0.6, 0.8, 0}, {0.8, -0.6, 0}, {0, 0, 1}}}}},
		{Actions: map[string]quantity.Action{"u": {
			Swap:   []string{"x", "y"},
			Matrix: [][]float64{{0, 1, 0}, {1, 0, 0}, {0, 0, 1}},
		}}},
		{Actions: map[string]quantity.Action{"u": {
			Reverse: []quantity.Reversal{{Axis: "x", About: quantity.EndForEnd}},
			Matrix:  [][]float64{{-1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, Offset: []float64{2e-18, 0, 0},
		}}},
	}, []quantity.Quantity{q})
	device, deviceErr := cpu.New(0)
	if err != nil || deviceErr != nil || len(symmetries) < 8 {
		t.Fatal(err, deviceErr, len(symmetries))
	}
	defer device.Close()

	rows := []int32{3, 0, 2, 2, 1, 0, 3}
	for _, resident := range []bool{false, true} {
		var g compute.Graph
		f := newFeed(device, Data{Inputs: []Column{column}, Symmetries: symmetries, Resident: resident}, len(rows))
		kept := nn.Keep(&g, f.recordImages(&g)[0])
		f.begin()
		f.rows = rows
		f.drawSymmetries(rand.New(rand.NewPCG(2, 2)))
		f.load()
		got, err := nn.Evaluate(device, &g, kept)
		if err != nil {
			t.Fatal(err)
		}
		draws := rand.New(rand.NewPCG(2, 2))
		values, image, want := make([]float64, q.Size()), make([]float64, q.Size()), make([]float32, q.Size())
		for i, row := range rows {
			column.Decode(values, column.Numbers[int(row)*q.Size():])
			symmetries[draws.IntN(len(symmetries))][0].Apply(image, values)
			column.Encode(want, image)
			near := func(a, b float32) bool { return math.Abs(float64(a-b)) < 2e-6*max(1, math.Abs(float64(b))) }
			if sample := got[0][i*q.Size():][:q.Size()]; !slices.EqualFunc(sample, want, near) {
				t.Errorf("resident %v, sample %d:\n%v, want\n%v", resident, i, sample, want)
			}
		}
	}
}

func TestResidentRowsTrainToTheSameWeights(t *testing.T) {
	var weights [2][][]float32
	for i, resident := range []bool{false, true} {
		data := contradicted()
		data.Resident = resident
		result, err := newTrainer(t, data, Optimizer{Method: SOAP, LearningRate: 0.01}).Run(t.Context(), 100, ignore)
		if err != nil {
			t.Fatal(err)
		}
		weights[i] = result.Weights
	}
	if !slices.EqualFunc(weights[0], weights[1], slices.Equal) {
		t.Errorf("%v from batches, and %v from resident rows", weights[0], weights[1])
	}
}
