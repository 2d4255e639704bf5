package gpu

import (
	"os"
	"slices"
	"strings"
	"testing"

	"fnmflow/fnm/fourier"
	"fnmflow/fnm/train"
	"fnmflow/internal/compute"
	"fnmflow/internal/compute/plain"
	"fnmflow/quantity"
)

var cudaTarget = target{sharedFloats: mostShared / floatBytes}

// trainingGraphs returns those of a network that has every kind of layer.
func trainingGraphs(t *testing.T, optimizer string, points, width int) []*compute.Graph {
	axes := []quantity.Axis{quantity.UniformAxis("x", points, 0, 1), quantity.PeriodicAxis("y", points, 1)}
	quantities := []quantity.Quantity{{Axes: axes, Components: []int{2}}, {Components: []int{5}}}
	architecture := fourier.Architecture{
		Axes: []string{"x", "y"}, Modes: []int{6, 6}, Width: width, Head: 2 * width, Layers: 3, Positions: true,
	}
	network, err := fourier.New(architecture, quantities, quantities)
	if err != nil {
		t.Fatal(err)
	}
	var columns []train.Column
	for _, q := range quantities {
		numbers := make([]float32, 30*q.Size())
		columns = append(columns, train.Column{Quantity: q, Scaling: train.Unscaled(q), Numbers: numbers})
	}
	data := train.Data{Inputs: columns, Outputs: columns, Resident: true}
	return train.New(plain.New(), network, data, train.Settings{
		Batch:     10,
		Loss:      train.Loss{Kind: train.Relative, Norm: train.H1},
		Optimizer: train.Optimizer{Method: optimizer},
	}).Graphs()
}

func TestALayerIsOneKernel(t *testing.T) {
	all := compute.Dims("bijkco", 8, 64, 64, 24, 32, 32)
	variable := func(labels string) compute.Tensor { return compute.NewVariable(all.Pick(labels)) }
	var g compute.Graph
	z := g.Affine("bijo", variable("bijc"), variable("co"), variable("o"))
	g.Add(z, variable("kj"), variable("biko"))
	y := g.GELU(z).Regroup("ij", compute.Dims("p", 64*64))
	g.Set(compute.NewVariable(compute.Dims("bpo", 8, 64*64, 32)), compute.Scalar(2), y)
	if b := cudaTarget.blueprint(&g); len(b.launches) != 1 || b.arena != 0 {
		t.Errorf("%d launches, with %d floats of temporaries", len(b.launches), b.arena)
	}
}

type emptyCard struct{ driver }

func (emptyCard) room() (free, largest int, err error) { return 1 << 30, 1 << 30, nil }

func TestAGraphIsPlannedOnceUnlessItGrows(t *testing.T) {
	d := &Device{driver: emptyCard{}, target: cudaTarget}
	for _, grows := range []bool{false, true} {
		var g compute.Graph
		record := func(n int) { g.Set(compute.NewVariable(compute.Dims("i", n)), compute.One, compute.One) }
		record(3)
		if _, _, err := d.Need(&g); err != nil {
			t.Fatal(err)
		}
		planned := d.planned[versionOf(&g)].launches
		if grows {
			record(5)
		}
		got := d.takePlan(&g).launches
		if reused := &got[0] == &planned[0]; reused == grows || len(got) != len(g.Sweeps) {
			t.Errorf("%d operations have %d launches; the plan was reused: %t", len(g.Sweeps), len(got), reused)
		}
	}
}

// A CUDA graph may run launches in any order that their lists allow. OpenCL's one order hides a missing entry.
func TestLaunchesThatShareMemoryAreOrdered(t *testing.T) {
	b := cudaTarget.blueprint(trainingGraphs(t, train.SOAP, 64, 32)[0])
	type use struct {
		launch, start, end int
		written            bool
	}
	uses, ancestors, total := map[*compute.Buffer][]use{}, make([]map[int]bool, len(b.launches)), 0
	for _, p := range b.places {
		total += p.Size
	}
	for i, l := range b.launches {
		ancestors[i] = map[int]bool{}
		for _, parent := range l.after {
			ancestors[i][parent] = true
			for ancestor := range ancestors[parent] {
				ancestors[i][ancestor] = true
			}
		}
		for _, a := range l.arguments {
			memory, own := a.Buffer, use{i, 0, a.Shape.Len(), a.written}
			if p := b.places[a.Buffer]; p != nil {
				memory, own.start, own.end = nil, p.Offset, p.Offset+a.Shape.Len()
			}
			for _, other := range uses[memory] {
				overlap := own.start < other.end && other.start < own.end
				if overlap && (own.written || other.written) && !ancestors[i][other.launch] {
					t.Fatalf("launch %d does not wait for launch %d", i, other.launch)
				}
			}
			uses[memory] = append(uses[memory], own)
		}
	}
	if last := len(b.launches) - 1; b.arena >= total || len(ancestors[last]) == last {
		t.Errorf("the arena has %d of %d floats, and the last launch waits for %d of %d",
			b.arena, total, len(ancestors[last]), last)
	}
}

// halfPrecision is a device that loses digits on the way in.
type halfPrecision struct{ compute.Device }

func (d halfPrecision) Write(t compute.Tensor, values []float32) {
	values = slices.Clone(values)
	for i, x := range values {
		values[i] = float32(int(x*2048)) / 2048
	}
	d.Device.Write(t, values)
}

func TestTheCheckRefusesAnInexactDevice(t *testing.T) {
	if err := check(plain.New()); err != nil {
		t.Error(err)
	}
	if err := check(halfPrecision{plain.New()}); err == nil || !strings.Contains(err.Error(), "relative error") {
		t.Errorf("got %v", err)
	}
}

func TestEveryKernelCompilesForCUDA(t *testing.T) {
	if os.Getenv(nvrtcVariable) == "" {
		t.Skip("needs NVRTC: see make test-gpu")
	}
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	compiler, err := loadNVRTC()
	if err != nil {
		t.Fatal(err)
	}
	var launches []launch
	for _, r := range trials() {
		launches = slices.Concat(launches, cudaTarget.blueprint(&r.Graph).launches, r.anySchedule(cudaTarget).launches)
	}
	for _, g := range trainingGraphs(t, train.SOAP, 33, 32) {
		launches = append(launches, cudaTarget.blueprint(g).launches...)
	}
	launches = unknown(launches, nil)
	codes, err := compiler.compileAll(launches, 90)
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("%d kernels", len(codes))
	if again, err := compiler.compileAll(launches, 90); err != nil || !slices.EqualFunc(codes, again, slices.Equal) {
		t.Errorf("the cache gives other code: %v", err)
	}
	for _, older := range []int{75, 80} { // without tensor cores and asynchronous copies, and without early launches
		launches := cudaTarget.blueprint(&trials()["points of each sample"].Graph).launches
		if _, err := compiler.compileAll(launches, older); err != nil {
			t.Error(err)
		}
	}
}
