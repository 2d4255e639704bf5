package cpu_test

import (
	"testing"

	"fnmflow/internal/compute"
	"fnmflow/internal/compute/cpu"
)

// BenchmarkPeak times a product that stays in cache, on one core. No model can run its products faster.
func BenchmarkPeak(b *testing.B) {
	device, err := cpu.New(1)
	if err != nil {
		b.Fatal(err)
	}
	defer device.Close()
	all := compute.Dims("ijk", 240, 64, 64)
	var g compute.Graph
	g.Set(compute.NewVariable(all.Pick("ij")), compute.NewVariable(all.Pick("ik")), compute.NewVariable(all.Pick("kj")))
	product := device.Program(&g)
	for b.Loop() {
		product.Run()
	}
	b.ReportMetric(float64(g.FLOPs())*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
}
