package picture

import (
	"math"
	"testing"
)

// A field that equals x on a ring must take its colour from x, and leave the hole and the corners empty.
func TestMeshRasterDrawsInPhysicalSpace(t *testing.T) {
	q := field(1, 129, 3)
	var points, values []float64
	for _, turn := range q.Axes[0].Coordinates {
		for _, out := range q.Axes[1].Coordinates {
			sin, cos := math.Sincos(2 * math.Pi * turn)
			points, values = append(points, (1+out)*cos, (1+out)*sin), append(values, (1+out)*cos)
		}
	}
	window, s := Extent(points), sequentialScale(values)
	if window != (Window{-2, 2, -2, 2}) {
		t.Fatalf("the extent is %v", window)
	}
	img := meshRaster(views(q, values)[0], points, window, 1, s)
	size := img.Bounds().Dx()
	for row := 0; row < size; row += 7 {
		for column := 0; column < size; column += 7 {
			x, y := 4*(float64(column)+0.5)/float64(size)-2, 2-4*(float64(row)+0.5)/float64(size)
			got, radius := img.RGBAAt(column, row), math.Hypot(x, y)
			onRing, offRing := math.Abs(radius-1.5) < 0.49, math.Abs(radius-1.5) > 0.51
			if onRing && (got.A == 0 || math.Abs(float64(got.G)-float64(s.colour(x).G)) > 1) || offRing && got.A != 0 {
				t.Fatalf("the colour at (%.2f, %.2f) is %v", x, y, got)
			}
		}
	}
}
