package train_test

import (
	"testing"

	"fnmflow/fnm/fourier"
	"fnmflow/fnm/train"
	"fnmflow/internal/compute/cpu"
	"fnmflow/quantity"
)

// BenchmarkStep times a training step of the paper's networks; use -cpu to set the threads.
func BenchmarkStep(b *testing.B) {
	shaped, noise := train.Shaped, train.Noise
	for _, c := range []struct {
		name                string
		in, out             []quantity.Quantity
		batch, width, modes int
	}{
		{"advdiff-f2f", shaped(33, 33, 1), shaped(33, 33, 1), 20, 32, 12},
		{"advdiff-f2v", shaped(33, 33, 1), shaped(4), 20, 32, 12},
		{"advdiff-v2f", shaped(20), shaped(33, 33, 1), 20, 32, 12},
		{"advdiff-v2v", shaped(20), shaped(4), 20, 96, 12},
		{"airfoil-f2f", shaped(121, 2), shaped(121, 1), 64, 128, 12},
		{"darcy-f2f", shaped(64, 64, 1), shaped(64, 64, 1), 20, 32, 12},
		{"cell-f2f", shaped(128, 128, 3), shaped(128, 128, 2), 15, 64, 18},
		{"cube", shaped(32, 32, 32, 1), shaped(32, 32, 32, 1), 4, 32, 8},
		{"line", shaped(4096, 1), shaped(4096, 1), 20, 32, 12},
	} {
		b.Run(c.name, func(b *testing.B) {
			a := fourier.Architecture{
				Axes: fourier.AxisNames(c.in[0], c.out[0]), Width: c.width, Head: 128, Layers: 4, Positions: true,
			}
			if a.Axes == nil {
				a.Axes, a.LatentPoints = []string{fourier.LatentAxis}, 1024
			}
			a, err := a.WithModes(c.modes, c.in, c.out)
			if err != nil {
				b.Fatal(err)
			}
			network, err := fourier.New(a, c.in, c.out)
			if err != nil {
				b.Fatal(err)
			}
			device, err := cpu.New(0)
			if err != nil {
				b.Fatal(err)
			}
			defer device.Close()
			data := train.Data{Inputs: noise(c.in[0], c.batch), Outputs: noise(c.out[0], c.batch)}
			for row := range int32(c.batch) {
				data.Training = append(data.Training, row)
			}
			trainer := train.New(device, network, data, train.Settings{
				Batch: c.batch, Loss: train.Loss{Kind: train.Relative, Norm: train.L2, Floor: 1e-6},
				Start: train.PaperStart, Schedule: train.Staircase(1, 1),
				Optimizer: train.Optimizer{
					Method: train.Adam, LearningRate: 1e-3, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8,
				},
			})
			result, err := trainer.Run(b.Context(), b.N, func(float64) {})
			if err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(float64(result.StepTime.Nanoseconds()), "ns/op")
			b.ReportMetric(float64(trainer.FLOPs)/float64(result.StepTime.Nanoseconds()), "GFLOP/s")
		})
	}
}
