// Package nntest holds the checks that every network's tests run.
package nntest

import (
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"fnmflow/fnm/nn"
	"fnmflow/internal/compute"
	"fnmflow/internal/compute/cpu"
	"fnmflow/internal/compute/gpu"
	"fnmflow/internal/compute/kernel"
	"fnmflow/internal/compute/plain"
	"fnmflow/quantity"
)

// Reference returns the portable device in double precision, which is closed with the test.
func Reference(t *testing.T) *cpu.Device[float64] {
	device := cpu.NewWith[float64](kernel.Portable[float64](), 0)
	t.Cleanup(device.Close)
	return device
}

// Randomise fills variables with normal numbers that single precision holds exactly.
func Randomise(device compute.Device, rng *rand.Rand, deviation float64, variables ...compute.Tensor) {
	for _, v := range variables {
		values := make([]float32, v.Len())
		for i := range values {
			values[i] = float32(deviation * rng.NormFloat64())
		}
		device.Write(v, values)
	}
}

// A probe is a random linear function of a network's outputs, and its gradient for the weights and the inputs.
type probe struct {
	nn.Builder
	value                compute.Tensor
	variables, gradients []compute.Tensor
	names                []string
}

func newProbe(network nn.Network, inputs []quantity.Quantity, batch int) probe {
	p, x := probe{Builder: nn.NewBuilder(&nn.Weights{})}, nn.NewBatch(inputs, batch)
	sum, rng := compute.NewTemporary(), rand.New(rand.NewPCG(1, 2))
	for _, y := range network.Forward(p.Builder, x) {
		factors := make([]float64, y.Len())
		for i := range factors {
			factors[i] = rng.NormFloat64()
		}
		p.Add(sum, y, compute.NewConstant(factors, y.Shape))
	}
	p.value = nn.Keep(p.Graph, sum)
	for _, w := range p.All {
		p.names = append(p.names, w.Name)
	}
	p.variables, p.names = slices.Concat(p.Tensors(), x), slices.Concat(p.names, quantity.Names(inputs))
	p.gradients = make([]compute.Tensor, len(p.variables))
	p.Backward(sum, p.variables, func(i int, gradient compute.Tensor) { p.gradients[i] = nn.Keep(p.Graph, gradient) })
	return p
}

func (p probe) run(t *testing.T, device compute.Device) compute.Program {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, w := range p.All {
		Randomise(device, rng, 1/math.Sqrt(float64(w.FanIn)), w.Tensor)
	}
	Randomise(device, rng, 1, p.variables[len(p.All):]...)
	program, err := device.Compile(p.Graph)
	if err != nil {
		t.Fatal(err)
	}
	program.Run()
	return program
}

// CheckGradients compares the gradient for every weight and input, along a random direction, with central differences.
func CheckGradients(t *testing.T, network nn.Network, inputs []quantity.Quantity, batch int) {
	const step = 1e-6
	p, device, rng := newProbe(network, inputs, batch), Reference(t), rand.New(rand.NewPCG(5, 6))
	program := p.run(t, device)
	for i, v := range p.variables {
		values, direction := device.Values(v), make([]float64, v.Len())
		for j := range direction {
			direction[j] = rng.NormFloat64()
		}
		move := func(by float64) float64 {
			for j := range values {
				values[j] += by * direction[j]
			}
			program.Run()
			return device.Values(p.value)[0]
		}
		want := (move(step) - move(-2*step)) / (2 * step)
		move(step)
		got := 0.0
		for j, slope := range device.Values(p.gradients[i]) {
			got += slope * direction[j]
		}
		if !(math.Abs(got-want) < 1e-5*math.Abs(want)+1e-7) || got == 0 {
			t.Errorf("%s: slope %g, finite differences give %g", p.names[i], got, want)
		}
	}
}

// gradientsOn returns the probe's gradients as a device computes them, and closes the device.
func (p probe) gradientsOn(t *testing.T, device compute.Device) (all [][]float32) {
	defer device.Close()
	p.run(t, device)
	for _, gradient := range p.gradients {
		values := make([]float32, gradient.Len())
		if err := device.Read(values, gradient); err != nil {
			t.Fatal(err)
		}
		all = append(all, values)
	}
	return all
}

// CheckKernels compares the gradients from each set of the processor's kernels with those of the plain device, and
// those from one thread with those from several. It checks a card too if FNMFLOW_TEST_DEVICE names its driver.
func CheckKernels(t *testing.T, network nn.Network, inputs []quantity.Quantity, batch int) {
	p := newProbe(network, inputs, batch)
	exact := p.gradientsOn(t, plain.New())
	check := func(device compute.Device) [][]float32 {
		gradients := p.gradientsOn(t, device)
		for i, got := range gradients {
			var distance, size float64
			for j, want := range exact[i] {
				distance, size = math.Hypot(distance, float64(got[j]-want)), math.Hypot(size, float64(want))
			}
			if !(distance <= 2e-4*size) {
				t.Errorf("%s, %s: gradient of size %.2g is off by %.2g", device.Name(), p.names[i], size, distance)
			}
		}
		return gradients
	}
	for _, set := range kernel.Available() {
		one, all := check(cpu.NewWith[float32](set, 1)), p.gradientsOn(t, cpu.NewWith[float32](set, 0))
		if !slices.EqualFunc(one, all, slices.Equal) {
			t.Errorf("%s: the gradient depends on the number of threads", set.Name)
		}
	}
	if driver := os.Getenv("FNMFLOW_TEST_DEVICE"); driver != "" {
		card, err := gpu.Open(driver)
		if err != nil {
			t.Fatal(err)
		}
		check(card)
	}
}
