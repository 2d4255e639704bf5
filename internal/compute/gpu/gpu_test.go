package gpu

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"fnmflow/internal/compute"
	"fnmflow/internal/compute/plain"
	"fnmflow/internal/expect"
)

// testDevice opens the driver that FNMFLOW_TEST_DEVICE names, as `make test-gpu` sets it.
func testDevice(t testing.TB) *Device {
	name := os.Getenv("FNMFLOW_TEST_DEVICE")
	if name == "" {
		t.Skip("needs a device: see make test-gpu")
	}
	d, err := Open(name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.Close)
	return d
}

// A trial is a graph on random variables that are NaN all around the views in use.
type trial struct {
	compute.Graph
	rng     *rand.Rand
	wholes  []compute.Tensor
	values  [][]float32
	remarks []string
}

func newTrial(seed uint64) *trial { return &trial{rng: rand.New(rand.NewPCG(seed, 1))} }

// variable returns a view full of draws. A third of them have gaps in memory.
func (r *trial) variable(shape compute.Shape, draw func() float64) compute.Tensor {
	padded := slices.Clone(shape)
	if len(padded) > 0 && r.rng.IntN(3) == 0 {
		padded[r.rng.IntN(len(padded))].Size += 1 + 3*r.rng.IntN(2)
	}
	whole := compute.NewVariable(compute.Dims("Z", 3), padded)
	view := whole.At('Z', 1)
	for _, d := range shape {
		view = view.Slice(d.Label, 0, d.Size)
	}
	values := slices.Repeat([]float32{float32(math.NaN())}, whole.Len())
	for flat := range view.Len() {
		at := view.Offset
		for _, d := range view.Shape {
			at, flat = at+flat%d.Size*d.Stride, flat/d.Size
		}
		values[at] = float32(draw())
	}
	r.wholes, r.values, r.remarks = append(r.wholes, whole), append(r.values, values), append(r.remarks, view.String())
	return view
}

func (r *trial) normal(shape compute.Shape) compute.Tensor {
	return r.variable(shape, r.rng.NormFloat64)
}

func (r *trial) keep(x compute.Tensor) { r.Set(r.normal(x.Shape), compute.One, x) }

// results runs a program once from the starting values, and returns every variable.
func (r *trial) results(t *testing.T, d compute.Device, p compute.Program) (all [][]float32) {
	t.Helper()
	for i, whole := range r.wholes {
		d.Write(whole, r.values[i])
	}
	p.Run()
	for _, whole := range r.wholes {
		values := make([]float32, whole.Len())
		if err := d.Read(values, whole); err != nil {
			t.Fatal(err)
		}
		all = append(all, values)
	}
	return all
}

// expect compares a blueprint of the graph with the plain device, and with a second run of itself.
func (r *trial) expect(t *testing.T, d *Device, b blueprint, tolerance float64) {
	t.Helper()
	program, err := d.load(b)
	if err != nil {
		t.Fatal(err)
	}
	reference := plain.New()
	exact, _ := reference.Compile(&r.Graph)
	got, again := r.results(t, d, program), r.results(t, d, program)
	for i, want := range r.results(t, reference, exact) {
		size := 0.0
		for _, x := range want {
			if x == x {
				size = max(size, math.Abs(float64(x)))
			}
		}
		for j, x := range want {
			y := got[i][j]
			untouched := x != x && y != y
			if !untouched && !(expect.Near(y, x, tolerance*max(size, 1)) && y == again[i][j]) {
				nearby := strings.Join(r.remarks[max(0, i-2):min(i+3, len(r.remarks))], " ")
				t.Fatalf("element %d of variable %d, %s, is %g and then %g, want %g\n%s",
					j, i, r.remarks[i], y, again[i][j], x, nearby)
			}
		}
	}
}

// randomProduct records a product of up to seven labels, each in a random place of some of the operands.
func (r *trial) randomProduct(volume int) {
	sizes := []int{1, 2, 3, 4, 5, 8, 12, 17, 32, 33, 70, 132}
	var shapes [3]compute.Shape
	for _, label := range []byte("abcdefg") {
		size := sizes[r.rng.IntN(len(sizes))]
		if size > volume {
			continue
		}
		volume /= size
		in := []int{0b011, 0b101, 0b110, 0b011, 0b101, 0b110, 0b111, 0b001, 0b010, 0b100}[r.rng.IntN(10)]
		for i := range shapes {
			if in>>i&1 == 1 {
				at := r.rng.IntN(len(shapes[i]) + 1)
				shapes[i] = slices.Insert(shapes[i], at, compute.Dim{Label: label, Size: size})
			}
		}
	}
	record := []func(dst, a, b compute.Tensor){r.Set, r.Add}[r.rng.IntN(2)]
	record(r.normal(shapes[0]), r.normal(shapes[1]), r.normal(shapes[2]))
}

// anySchedule returns a blueprint in which each contraction has a random schedule, strips as often as tiles.
func (r *trial) anySchedule(t target) blueprint {
	var kernels []*kernel
	for _, k := range t.fuse(r.Ops()) {
		s := t.bestSchedule(k)
		if len(k.contractions()) > 0 {
			tiles := r.rng.IntN(3) > 0
			ofOtherKind := func(s schedule) bool { return tiles != (s.lanes == 0) }
			all := slices.DeleteFunc(slices.Collect(t.schedules(k)), ofOtherKind)
			s = all[r.rng.IntN(len(all))]
		}
		kernels = append(kernels, t.with(k, s)...)
	}
	return newBlueprint(kernels)
}

// trials returns graphs that between them have every operation, and every way of fusing them.
func trials() map[string]*trial {
	all := map[string]*trial{}
	add := func(name string, record func(r *trial)) {
		all[name] = newTrial(uint64(len(all)))
		record(all[name])
	}
	for i := range 3 {
		add(fmt.Sprint("products ", i), func(r *trial) {
			for range 16 {
				r.randomProduct(60000)
			}
		})
	}
	for _, width := range []int{7, 24} {
		add(fmt.Sprint("layer of width ", width), func(r *trial) { r.layer(width) })
	}
	add("pointwise", func(r *trial) {
		for _, n := range []int{1, 36, 1001} {
			x := r.variable(compute.Dims("i", n), func() float64 { return 14*r.rng.Float64() - 7 })
			y := r.GELU(r.Product("i", x, compute.One))
			r.keep(y)
			r.keep(r.Power(r.variable(x.Shape, r.rng.ExpFloat64), -0.5))
			r.Backward(y, []compute.Tensor{x}, func(_ int, slope compute.Tensor) { r.keep(slope) })
		}
	})
	add("lookups", func(r *trial) {
		all := compute.Dims("rbcp", 9, 5, 3, 12)
		indices := func(labels string, n int) compute.Tensor {
			return r.variable(all.Pick(labels), func() float64 { return float64(r.rng.IntN(n)) })
		}
		rows := compute.NewTemporary(all.Pick("bcp"))
		r.Lookup(rows, r.normal(all.Pick("rcp")), indices("b", 9))
		r.Lookup(r.normal(all.Pick("bpc")), rows.Rename("p", "q"), indices("bp", 12))
	})
	add("cholesky", func(r *trial) {
		for _, n := range []int{1, 19, 70} {
			x := r.normal(compute.Dims("ik", n, 4*n))
			r.keep(r.InverseCholesky(r.Product("ij", x, x.Rename("i", "j"))))
		}
	})
	add("points of each sample", func(r *trial) { // a Fourier transform on a mesh
		all := compute.Dims("bpkc", 3, 301, 21, 10)
		waves := r.normal(all.Pick("bpk"))
		r.keep(r.Product("bpc", waves, r.Product("bkc", waves, r.normal(all.Pick("bpc")))))
	})
	add("one long sum", func(r *trial) { r.keep(r.Product("", r.normal(compute.Dims("i", 40960)), compute.One)) })
	add("computed indices", func(r *trial) {
		all := compute.Dims("sbp", 3, 5, 12)
		indices := func(labels string, n int) compute.Tensor {
			return r.variable(all.Pick(labels), func() float64 { return float64(r.rng.IntN(n)) })
		}
		points := compute.NewTemporary(all.Pick("bp"))
		r.Lookup(points, indices("sp", 12), indices("b", 3))
		r.Lookup(r.normal(points.Shape), r.normal(points.Shape).Rename("p", "q"), points)
	})
	add("overwritten operands", func(r *trial) {
		bias := r.normal(compute.Dims("c", 8))
		y := r.Product("pc", r.normal(compute.Dims("pc", 4000, 8)), bias)
		r.keep(y)
		r.Set(bias, compute.One, y.At('p', 0))

		v, half := r.normal(compute.Dims("i", 16)), func(x compute.Tensor) compute.Tensor { return x.Slice('i', 0, 8) }
		y = r.Product("i", r.normal(v.Shape), compute.One)
		r.Add(half(y), half(v), compute.One)
		r.Add(y, v, compute.One)
		r.Set(half(v), half(y), compute.One)
		r.keep(r.Product("i", y, v))
	})
	return all
}

// layer records a step of Adam on a layer with two contractions, a padded grid, a regrouped axis and a partial bias.
func (r *trial) layer(width int) {
	all := compute.Dims("bijkcoh", 3, 6, 19, 10, width, width, 3)
	small := func(labels string) compute.Tensor {
		return r.variable(all.Pick(labels), func() float64 { return r.rng.NormFloat64() / 4 })
	}
	x, weights := r.normal(all.Pick("bijc")), []compute.Tensor{small("co"), small("kc"), small("ho"), small("o")}
	inside := func(t compute.Tensor) compute.Tensor { return t.Slice('i', 0, 5).Slice('j', 0, 17) }
	series := r.Product("bikc", r.Product("bikc", small("kj"), x), weights[1]).Rename("c", "o")
	r.Add(series.At('k', 0), compute.One, weights[3])
	z := r.Product("bijo", small("kj"), series)
	r.Add(inside(z), inside(x), weights[0])
	r.Add(inside(z), inside(small("bijh")), weights[2])
	y := r.GELU(z).Regroup("ij", compute.Dims("p", 6*19))
	loss := r.Power(r.Product("b", r.Product("bpo", y, y), compute.One), 0.5)
	r.keep(loss)

	adam := compute.AdamRule{Step: 2, Rate: 0.1, Beta1: 0.9, Beta2: 0.99, Epsilon: 1e-2, Coupled: 0.3, Keep: 0.95}
	scalars := adam.Scalars()
	next := 0
	rule := r.variable(compute.Dims("s", len(scalars)), func() float64 { next++; return float64(scalars[next-1]) })
	r.Backward(loss, weights, func(i int, gradient compute.Tensor) {
		r.Adam(weights[i], gradient, r.normal(weights[i].Shape), r.variable(weights[i].Shape, r.rng.ExpFloat64), rule)
	})
}

func TestEveryOperationMatchesThePlainDevice(t *testing.T) {
	d := testDevice(t)
	for name, r := range trials() {
		t.Run(name, func(t *testing.T) {
			r.expect(t, d, d.target.blueprint(&r.Graph), 5e-6)
			r.expect(t, d, r.anySchedule(d.target), 5e-6)
		})
	}
}

// Positive terms show any rounding towards zero, which tensor cores have.
func TestLongSumsKeepSinglePrecision(t *testing.T) {
	d, r, all := testDevice(t), newTrial(1), compute.Dims("ijk", 48, 40, 4096)
	r.keep(r.Product("ij", r.variable(all.Pick("ik"), r.rng.Float64), r.variable(all.Pick("kj"), r.rng.Float64)))
	k := d.target.fuse(r.Ops())[0]
	whole := cheapest(d.target.tiledSchedules(k, 1))
	r.expect(t, d, newBlueprint(d.target.with(k, whole)), 4e-6)
}
