package train

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
	"fnmflow/internal/compute/cpu"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

type affine struct{ output quantity.Quantity }

func (a affine) Forward(b nn.Builder, inputs []compute.Tensor) []compute.Tensor {
	return []compute.Tensor{b.Readout("output", a.output, nn.Flatten(inputs[0]))}
}

const features, samples = 6, 64

// illConditioned returns samples of y = (x₁, x₂), where the features of x are nearly the same number.
func illConditioned() Data {
	x, y := noise(shaped(features)[0], samples), noise(shaped(2)[0], samples)
	data := Data{Inputs: x, Outputs: y}
	for row := range samples {
		sample := x[0].Numbers[row*features:][:features]
		for i := 1; i < features; i++ {
			sample[i] = sample[0] + 0.02*sample[i]
		}
		copy(y[0].Numbers[2*row:], sample[:2])
		data.Training = append(data.Training, int32(row))
	}
	return data
}

func newTrainer(t *testing.T, data Data, o Optimizer) *Trainer {
	device, err := cpu.New(0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(device.Close)
	o.Beta1, o.Beta2, o.Epsilon, data.Training = 0.9, 0.99, 1e-8, slices.Clone(data.Training)
	return New(device, affine{data.Outputs[0].Quantity}, data, Settings{
		Seed: 1, Batch: 16, Loss: Loss{Squared, L2, 0, 0}, Start: PaperStart, Schedule: Triangle(0.05), Optimizer: o,
	})
}

func ignore(float64) {}

func TestSOAPSolvesWhatAdamCannot(t *testing.T) {
	distance := func(method string) (worst float64) {
		trainer := newTrainer(t, illConditioned(), Optimizer{Method: method, LearningRate: 0.02})
		result, err := trainer.Run(t.Context(), 3000, ignore)
		if err != nil {
			t.Fatal(err)
		}
		for i, w := range result.Weights[0] {
			worst = max(worst, math.Abs(float64(w)-map[bool]float64{true: 1}[i/2 == i%2]))
		}
		return worst
	}
	if soap, adam := distance(SOAP), distance(Adam); !(soap <= 1e-2 && adam >= 10*soap) {
		t.Errorf("the matrix is off by %.2g after SOAP and %.2g after Adam", soap, adam)
	}
}

func TestWeightDecayReachesTheRidgeSolution(t *testing.T) {
	// With x = ±1 and y = x, the batch's loss and the decay are 16·(w − 1)² + ½·8·w², least at w = 0.8.
	x := noise(shaped(1)[0], 16)
	data := Data{Inputs: x, Outputs: x}
	for row := range 16 {
		x[0].Numbers[row], data.Training = float32(1-row%2*2), append(data.Training, int32(row))
	}
	for _, method := range []string{Adam, SOAP, Muon} {
		o := Optimizer{Method: method, LearningRate: 0.05, WeightDecay: 8, Coupled: true}
		result, err := newTrainer(t, data, o).Run(t.Context(), 400, ignore)
		if err != nil || !expect.Near(result.Weights[0][0], 0.8, 1e-3) {
			t.Errorf("%s: weights %v, %v; want 0.8", method, result.Weights, err)
		}
	}
}

// contradicted returns data whose validation rows contradict its training rows, so that the first check is the best.
func contradicted() Data {
	data := illConditioned()
	data.Training, data.Validation = data.Training[:44], data.Training[44:]
	for i := 2 * 44; i < 2*samples; i++ {
		data.Outputs[0].Numbers[i] *= -1
	}
	return data
}

func TestTheBestValidatedWeightsAreKept(t *testing.T) {
	data := contradicted()
	trainer := newTrainer(t, data, Optimizer{Method: Adam, LearningRate: 0.01})
	result, err := trainer.Run(t.Context(), 200, ignore)
	if err != nil {
		t.Fatal(err)
	}
	validationLoss := func() float64 {
		losses, err := trainer.lossesOf(t.Context(), data.Validation)
		if err != nil {
			t.Fatal(err)
		}
		return mean(losses)
	}
	last := validationLoss()
	for i, w := range trainer.Weights.All {
		trainer.device.Write(w.Tensor, result.Weights[i])
	}
	if kept := validationLoss(); kept != result.ValidationLoss || !(kept <= 0.9*last) {
		t.Errorf("kept weights have loss %g, reported as %g; the last have %g", kept, result.ValidationLoss, last)
	}
}

func TestDivergenceAndCancellationAreErrors(t *testing.T) {
	for _, steps := range []int{1, 50} {
		trainer := newTrainer(t, illConditioned(), Optimizer{Method: SOAP, LearningRate: 1e30})
		_, err := trainer.Run(t.Context(), steps, ignore)
		if err == nil || !strings.Contains(err.Error(), "the loss became") {
			t.Errorf("%d steps at a huge rate: %v", steps, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	trainer := newTrainer(t, illConditioned(), Optimizer{Method: Adam})
	_, err := trainer.Run(ctx, math.MaxInt32, func(float64) { cancel() })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}

func TestAStepOfAdamDoesNotAllocate(t *testing.T) {
	trainer := newTrainer(t, illConditioned(), Optimizer{Method: Adam, LearningRate: 0.01})
	if err := trainer.begin(); err != nil {
		t.Fatal(err)
	}
	ctx := t.Context()
	if n := testing.AllocsPerRun(20, func() { _ = trainer.queueStep(ctx, 1, 1) }); n != 0 {
		t.Errorf("%g allocations in a step", n)
	}
}

func TestEveryEpochDealsEveryRowOnce(t *testing.T) {
	s := newShuffler([]int32{0, 1, 2, 3, 4, 5, 6}, 1)
	drawn := make([]int32, 21)
	for batch := range slices.Chunk(drawn, 3) {
		s.draw(batch)
	}
	for epoch := range slices.Chunk(drawn, 7) {
		if !slices.Equal(slices.Sorted(slices.Values(epoch)), []int32{0, 1, 2, 3, 4, 5, 6}) {
			t.Errorf("an epoch drawn %v", epoch)
		}
	}
	if slices.Equal(drawn[:7], drawn[7:14]) {
		t.Errorf("two epochs drawn %v", drawn[:7])
	}
}

func TestSchedules(t *testing.T) {
	for _, c := range []struct {
		schedule   Schedule
		done, want float64
	}{
		{Staircase(5, 0.5), 99.9 / 500, 1}, {Staircase(5, 0.5), 100.1 / 500, 0.5}, {Staircase(5, 0.5), 0.999, 1.0 / 16},
		{Cosine(0.2), 0, 1}, {Cosine(0.2), 1.0 / 3, 0.8}, {Cosine(0.2), 1, 0.2},
		{Triangle(0.2), 0.1, 0.5}, {Triangle(0.2), 0.2, 1}, {Triangle(0.2), 0.8, 0.25},
	} {
		if got := c.schedule(c.done); !expect.Near(got, c.want, 1e-12) {
			t.Errorf("factor %g at %g, want %g", got, c.done, c.want)
		}
	}
}
