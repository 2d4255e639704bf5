package picture

import (
	"bytes"
	"image/png"
	"math"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

func field(channels int, lengths ...int) quantity.Quantity {
	q := quantity.Quantity{Name: "u", Components: []int{channels}}
	for i, n := range lengths {
		q.Axes = append(q.Axes, quantity.UniformAxis("x"+strconv.Itoa(i+1), n, 0, 1))
	}
	return q
}

func filled(q quantity.Quantity, value func(i int) float64) []float64 {
	values := make([]float64, q.Size())
	for i := range values {
		values[i] = value(i)
	}
	return values
}

func TestViewsSliceAVolumeThroughItsMiddle(t *testing.T) {
	q := field(2, 2, 3, 5)
	second := views(q, filled(q, func(i int) float64 { return float64(i) }))[1]
	if want := []float64{5, 15, 25, 35, 45, 55}; !slices.Equal(second.values, want) {
		t.Errorf("values = %v, want %v", second.values, want)
	}
	if want := "u, channel 2 of 2, x3 = 0.5"; second.title != want {
		t.Errorf("title = %q, want %q", second.title, want)
	}
}

func TestRasterIsUprightAndToScale(t *testing.T) {
	stretched := quantity.Axis{Coordinates: []float64{0, 0.8, 1}}
	v := view{axes: []quantity.Axis{stretched, quantity.UniformAxis("y", 2, 0, 1)}, values: []float64{0, 1, 2, 3, 4, 5}}
	s := sequentialScale(v.values)
	img := raster(v, s)
	size := float64(img.Bounds().Dx())
	for _, c := range []struct{ x, y, want float64 }{{0.35, 0.1, 0}, {0.35, 0.9, 1}, {0.85, 0.1, 2}, {0.95, 0.9, 5}} {
		if got := img.RGBAAt(int(c.x*size), int((1-c.y)*size)); got != s.colour(c.want) {
			t.Errorf("colour at (%v, %v) = %v, want that of %v", c.x, c.y, got, c.want)
		}
	}
}

func TestTicksAreDistinctAndTrueInAnyUnits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unit := math.Pow10(rapid.IntRange(-30, 30).Draw(t, "exponent"))
		lo := rapid.Float64Range(-1e3, 1e3).Draw(t, "lo") * unit
		hi := lo + rapid.Float64Range(1e-3, 1e3).Draw(t, "length")*unit
		ticks := roundTicks(lo, hi)
		if len(ticks) < 2 {
			t.Fatalf("ticks = %v, want at least two", ticks)
		}
		for _, tick := range ticks {
			if shown, _ := strconv.ParseFloat(tick.Label, 64); !expect.Near(shown, tick.Value, 1e-6*(hi-lo)) {
				t.Fatalf("the tick at %v reads %s", tick.Value, tick.Label)
			}
		}
	})
}

func TestEveryKindOfSampleIsDrawn(t *testing.T) {
	quantities := []quantity.Quantity{field(3), field(1, 9), field(2, 4, 3), field(1, 3, 4, 5)}
	for name, value := range map[string]func(int) float64{
		"tiny":     func(i int) float64 { return 1e-20 * math.Sin(float64(i)) },
		"constant": func(int) float64 { return 7 },
		"NaN":      func(int) float64 { return math.NaN() },
	} {
		var values [][]float64
		for _, q := range quantities {
			values = append(values, filled(q, value))
		}
		var sample, comparison bytes.Buffer
		if err := Sample(&sample, quantities, values); err != nil {
			t.Fatal(name, err)
		}
		if err := Comparison(&comparison, quantities[2], values[2], values[2]); err != nil {
			t.Fatal(name, err)
		}
		for _, file := range []*bytes.Buffer{&sample, &comparison} {
			if size, err := png.DecodeConfig(file); err != nil || size.Width != 1620 || size.Height != 860 {
				t.Errorf("%s: image is %d×%d (%v), want two rows of three panels", name, size.Width, size.Height, err)
			}
		}
	}
}
