package support

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

// A family draws a function of the unit interval, which is the same on every grid.
type family func(*rand.Rand) func(x float64) float64

func (f family) on(points int) source {
	return func(r *rand.Rand) []float64 {
		function, values := f(r), make([]float64, points)
		for i := range values {
			values[i] = 101325 + 0.01*function(float64(i)/float64(points-1))
		}
		return values
	}
}

// waves has the frequencies from first to last, with amplitudes k^−decay, and a variance of about 1.
func waves(first, last int, decay float64) family {
	return func(r *rand.Rand) func(float64) float64 {
		amplitudes, phases, squares := normal(last+1)(r), uniform(last+1)(r), 0.0
		for k := first; k <= last; k++ {
			amplitudes[k] *= math.Pow(float64(k), -decay)
			squares += math.Pow(float64(k), -2*decay) / 2
		}
		return func(x float64) (sum float64) {
			for k := first; k <= last; k++ {
				sum += amplitudes[k] * math.Cos(math.Pi*(float64(k)*x+2*phases[k]))
			}
			return sum / math.Sqrt(squares)
		}
	}
}

func bump(least, most float64) family {
	return func(r *rand.Rand) func(float64) float64 {
		centre, height := least+(most-least)*r.Float64(), 1+r.Float64()
		return func(x float64) float64 { return height * math.Exp(-50*(x-centre)*(x-centre)) }
	}
}

func step(r *rand.Rand) func(float64) float64 {
	at, sides := r.Float64(), normal(2)(r)
	return func(x float64) float64 { return sides[int(1+x-at)] }
}

func TestAFieldOfAnotherShapeOrRoughnessIsFar(t *testing.T) {
	const points = 129
	for _, c := range []struct {
		name         string
		trained, odd family
	}{
		{"rougher", waves(1, 20, 2), waves(1, 60, 0)},
		{"a shorter wave", waves(1, 6, 1), waves(15, 20, 0)},
		{"a bump elsewhere", bump(0.2, 0.4), bump(0.7, 0.8)},
		{"steps", step, nil},
		{"rough", waves(1, 30, 0.5), nil},
	} {
		s := fitted(field(points), c.trained.on(points), 100, seeded(1), nil)
		for _, n := range []int{points, 200} {
			moved := s.On(field(n))
			if share := farShare(moved, c.trained.on(n), seeded(2)); !(share < 0.02) {
				t.Errorf("%s, %d points: %.3f of fresh draws are far", c.name, n, share)
			}
			if c.odd == nil {
				continue
			}
			if share := farShare(moved, c.odd.on(n), seeded(3)); !(share > 0.95) {
				t.Errorf("%s, %d points: %.3f of the odd fields are far", c.name, n, share)
			}
		}
	}
}

func TestStripesInOneChannelOfAPlaneAreFarOnAnyGrid(t *testing.T) {
	plane := func(rows, columns int) []quantity.Quantity {
		axes := []quantity.Axis{quantity.UniformAxis("x", rows, 0, 1), quantity.PeriodicAxis("y", columns, 2)}
		return []quantity.Quantity{{Name: "f", Axes: axes, Components: []int{2}}}
	}
	draw := func(q quantity.Quantity, across family) source {
		return func(r *rand.Rand) (values []float64) {
			f, g, h := waves(1, 4, 1)(r), waves(2, 2, 0)(r), across(r)
			for _, x := range q.Axes[0].Coordinates {
				for _, y := range q.Axes[1].Coordinates {
					values = append(values, 1e9*(f(x)+g(y)), 1e-9*(f(1-x)+h(y)))
				}
			}
			return values
		}
	}
	smooth := waves(1, 1, 0)
	stripes := func(*rand.Rand) func(float64) float64 {
		return func(y float64) float64 { return math.Sin(5 * math.Pi * y) }
	}
	s := fitted(plane(13, 24), draw(plane(13, 24)[0], smooth), 100, seeded(1), nil)
	for _, grid := range [][]quantity.Quantity{plane(13, 24), plane(17, 30)} {
		moved := s.On(grid)
		share, e := farShare(moved, draw(grid[0], smooth), seeded(2)), moved.at(draw(grid[0], stripes)(seeded(3))...)
		if !(share < 0.02) || e.Cause != OtherShape || !(e.Fraction > 0) {
			t.Errorf("%v: %.3f of fresh draws are far, and stripes have %#v", grid, share, e)
		}
	}
}

func TestTheVectorLoopsAgreeWithPlainOnes(t *testing.T) {
	r := seeded(1)
	for size := 0; size <= mostProbes; size += block {
		w, x, want := make([]float64, entry(size, 0)), normal(size)(r), 0.0
		for k := range size {
			row := normal(k + 1)(r)
			for j, v := range row {
				w[entry(k, j)] = v
			}
			want += math.Pow(floats.Dot(row, x[:k+1]), 2)
		}
		if got := whitenedSquares(w, x); !expect.NearRelative(got, want, 1e-13) {
			t.Errorf("size %d: the squares add up to %g, want %g", size, got, want)
		}
	}
	for channels := 1; channels <= 7; channels++ {
		for points := 1; points <= 20; points++ {
			x := normal(points * channels)(r)
			var want []float64
			for c := range channels {
				var own []float64
				for point := range slices.Chunk(x, channels) {
					own = append(own, point[c])
				}
				want = append(want, stat.Mean(own, nil), floats.Min(own), floats.Max(own))
			}
			if got := appendSummaries(nil, x, channels); !expect.AllNear(got, want, 1e-14) {
				t.Fatalf("%d points of %d channels: got %v, want %v", points, channels, got, want)
			}
			at, moved := r.IntN(len(x)), slices.Clone(x)
			for _, change := range []float64{0, 1e-9, -1e-9, math.NaN()} {
				moved[at] = x[at] + change
				if isWithin(moved, x, x) != (change == 0) {
					t.Fatalf("a change of %g in value %d of %d is mistaken", change, at, len(x))
				}
			}
		}
	}
}
