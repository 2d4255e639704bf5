package cpu_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"fnmflow/internal/compute"
	"fnmflow/internal/compute/cpu"
	"fnmflow/internal/compute/kernel"
	"fnmflow/internal/expect"
)

// eachSet runs a test on every set of kernels that this processor has.
func eachSet(t *testing.T, test func(t *testing.T, device *cpu.Device[float32])) {
	for _, set := range kernel.Available() {
		t.Run(set.Name, func(t *testing.T) {
			device := cpu.NewWith[float32](set, 0)
			defer device.Close()
			test(t, device)
		})
	}
}

// fenced returns a view, full of normal numbers, into a variable that is NaN all around it.
func fenced(device *cpu.Device[float32], rng *rand.Rand, shape compute.Shape) (view, whole compute.Tensor) {
	padded := slices.Clone(shape)
	for i := range padded {
		padded[i].Size += rng.IntN(3) / 2
	}
	whole = compute.NewVariable(compute.Dims("Z", 3), padded)
	values := device.Values(whole)
	for i := range values {
		values[i] = float32(math.NaN())
	}
	view = whole.At('Z', 1)
	for _, d := range shape {
		view = view.Slice(d.Label, 0, d.Size)
	}
	forEach(shape, func(index map[byte]int) { values[offset(view, index)] = float32(rng.NormFloat64()) })
	return view, whole
}

func forEach(shape compute.Shape, visit func(index map[byte]int)) {
	index := map[byte]int{}
	for flat := range shape.Len() {
		for _, d := range shape {
			index[d.Label], flat = flat%d.Size, flat/d.Size
		}
		visit(index)
	}
}

func offset(t compute.Tensor, index map[byte]int) int {
	at := t.Offset
	for _, d := range t.Shape {
		at += index[d.Label] * d.Stride
	}
	return at
}

func expectClose(t *testing.T, what any, got []float32, want []float64, tolerance float64) {
	t.Helper()
	for i := range want {
		bothNaN := math.IsNaN(want[i]) && math.IsNaN(float64(got[i]))
		if !bothNaN && !expect.Near(float64(got[i]), want[i], tolerance) {
			t.Fatalf("%v: element %d is %g, want %g", what, i, got[i], want[i])
		}
	}
}

func widen(values []float32) []float64 {
	wide := make([]float64, len(values))
	for i, x := range values {
		wide[i] = float64(x)
	}
	return wide
}

// expectProduct checks dst += Σ a·b, or dst = Σ a·b, against the plain sum, and that nothing around dst changes.
func expectProduct(t *testing.T, device *cpu.Device[float32], rng *rand.Rand, sweep string, shapes [3]compute.Shape) {
	t.Helper()
	dst, all := fenced(device, rng, shapes[0])
	a, allA := fenced(device, rng, shapes[1])
	b, allB := fenced(device, rng, shapes[2])
	want, valuesA, valuesB := widen(device.Values(all)), device.Values(allA), device.Values(allB)
	var g compute.Graph
	record := g.Add
	if rng.IntN(2) == 0 {
		record = g.Set
		forEach(dst.Shape, func(index map[byte]int) { want[offset(dst, index)] = 0 })
	}
	g.Sweep(sweep, func() { record(dst, a, b) })
	domain := g.Sweeps[0].Ops[0].Domain()
	forEach(domain, func(index map[byte]int) {
		want[offset(dst, index)] += float64(valuesA[offset(a, index)]) * float64(valuesB[offset(b, index)])
	})
	device.Program(&g).Run()
	expectClose(t, []any{sweep, dst, a, b}, device.Values(all), want, 2e-6*float64(2+domain.Len()/dst.Len()))
}

func TestEveryTileMatchesThePlainSum(t *testing.T) {
	eachSet(t, func(t *testing.T, device *cpu.Device[float32]) {
		rng := rand.New(rand.NewPCG(1, 1))
		for rows := 1; rows <= 13; rows++ {
			for _, columns := range []int{
				1, 2, 3, 4, 7, 8, 9, 12, 15, 16, 17, 24, 31, 32, 33, 47, 48, 49, 63, 64, 65, 97,
			} {
				all := compute.Dims("ijk", rows, columns, 1+rng.IntN(5))
				expectProduct(t, device, rng, "", [3]compute.Shape{all.Pick("ij"), all.Pick("ik"), all.Pick("kj")})
				expectProduct(t, device, rng, "", [3]compute.Shape{all.Pick("ij"), all.Pick("ij"), all.Pick("ij")})
				expectProduct(t, device, rng, "", [3]compute.Shape{all.Pick("ij"), all.Pick("ji"), nil})
			}
		}
	})
}

func TestRandomProductsMatchThePlainSum(t *testing.T) {
	eachSet(t, func(t *testing.T, device *cpu.Device[float32]) {
		rng := rand.New(rand.NewPCG(2, 2))
		sizes := []int{1, 2, 3, 5, 8, 17, 33, 70}
		for range 300 {
			var shapes [3]compute.Shape
			labels, volume := "", 1
			for _, label := range "abcde" {
				size := sizes[rng.IntN(len(sizes))]
				if volume*size > 6000 {
					continue
				}
				labels, volume = labels+string(label), volume*size
				in := 1 + rng.IntN(7)
				for i := range shapes {
					if in>>i&1 == 1 {
						at := rng.IntN(len(shapes[i]) + 1)
						shapes[i] = slices.Insert(shapes[i], at, compute.Dim{Label: byte(label), Size: size})
					}
				}
			}
			expectProduct(t, device, rng, labels[:rng.IntN(3)], shapes)
		}
	})
}

func TestLongSumsAcrossLanesAndBlocks(t *testing.T) {
	eachSet(t, func(t *testing.T, device *cpu.Device[float32]) {
		rng := rand.New(rand.NewPCG(3, 3))
		all := compute.Dims("bico", 3, 301, 70, 17)
		for _, result := range []string{"co", "bco", "ico", "bio"} {
			expectProduct(t, device, rng, "bi", [3]compute.Shape{all.Pick(result), all.Pick("bic"), all.Pick("bio")})
		}
	})
}
