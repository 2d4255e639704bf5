package picture

import (
	"math"
	"testing"

	"fnmflow/internal/expect"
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
	img := meshRaster(views(q, values)[0], points, window, s)
	size := img.Bounds().Dx()
	for row := 0; row < size; row += 7 {
		for column := 0; column < size; column += 7 {
			x, y := 4*(float64(column)+0.5)/float64(size)-2, 2-4*(float64(row)+0.5)/float64(size)
			got, radius := img.RGBAAt(column, row), math.Hypot(x, y)
			onRing, offRing := expect.Near(radius, 1.5, 0.49), !expect.Near(radius, 1.5, 0.51)
			isDrawn := got.A != 0
			hasColour := func() bool { return expect.Near(float64(got.G), float64(s.colour(x).G), 1) }
			if onRing && (!isDrawn || !hasColour()) || offRing && isDrawn {
				t.Fatalf("the colour at (%.2f, %.2f) is %v", x, y, got)
			}
		}
	}
}
