package propagation

import (
	"math"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"fnmflow/analysis/response"
	"fnmflow/analysis/response/responsetest"
	"fnmflow/artifacts"
	"fnmflow/fnm/sharedmesh"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

// wave has the channels u = 1e6 + a·t + b·sin 3t + a·b·t² and −2u, after a scalar. With a and b standard normal, the
// parts of the variance are t², sin² 3t and t⁴.
func wave(times quantity.Axis, deviation float64, priors ...quantity.Prior) *response.Surrogate {
	f := responsetest.Formula{Deviation: deviation, Value: func(y, x []float64) {
		for i, t := range times.Coordinates {
			y[1+2*i] = 1e6 + x[0]*t + x[1]*math.Sin(3*t) + x[0]*x[1]*t*t
			y[2+2*i] = -2 * y[1+2*i]
		}
	}}
	field := quantity.Quantity{Name: "u", Axes: []quantity.Axis{times}, Components: []int{2}}
	return f.Surrogate([]quantity.Quantity{{Name: "other"}, field}, priors...)
}

func runMaps(t *testing.T, surrogate *response.Surrogate, s Settings) *Maps {
	t.Helper()
	m, err := RunMaps(t.Context(), surrogate, s)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestMapsMatchTheClosedForm(t *testing.T) {
	const modelError = 0.5
	times := quantity.UniformAxis("t", 21, 0, 2)
	m, worst := runMaps(t, wave(times, modelError, normal(2)), DefaultSettings()), 0.0
	for k, gain := range []float64{1, -2} {
		c := m.Channels[k]
		var wholeOfA, whole float64
		for i, at := range times.Coordinates {
			a, b, both := at*at, math.Pow(math.Sin(3*at), 2), math.Pow(at, 4)
			variance := a + b + both
			check := func(statistic, parameter string, want, unit float64) {
				got := m.Of(c, statistic, parameter)[i]
				isHidden := parameter != "" && math.Abs(gain)*math.Sqrt(variance) < modelError
				if isHidden != math.IsNaN(got) || !isHidden && !expect.Near(got, want, 0.015*unit) {
					t.Errorf("channel %d at %g: %s %s is %g, want %g", k, at, statistic, parameter, got, want)
				} else if !isHidden && unit > 0 {
					worst = max(worst, math.Abs(got-want)/unit)
				}
			}
			deviation := math.Abs(gain) * math.Sqrt(variance)
			check(Mean, "", gain*1e6, deviation)
			check(Std, "", deviation, deviation)
			check(ModelError, "", modelError, 1e-9)
			check(SobolFirst, "x[0]", a/variance, 1)
			check(SobolFirst, "x[1]", b/variance, 1)
			check(SobolTotal, "x[0]", (a+both)/variance, 1)
			check(SobolTotal, "x[1]", (b+both)/variance, 1)
			wholeOfA += times.Weights()[i] * (a + both)
			whole += times.Weights()[i] * variance
		}
		if !expect.Near(c.Total[0], wholeOfA/whole, min(c.Margin, 0.01)) {
			t.Errorf("the whole index is %g ± %g, want %g", c.Total[0], c.Margin, wholeOfA/whole)
		}
	}
	t.Logf("the maps differ by at most %.4f", worst)
}

func TestMapsNeedNoIndicesAndIgnoreThreads(t *testing.T) {
	surrogate, s := wave(quantity.UniformAxis("t", 3, 0, 1), 0, normal(2)), DefaultSettings()
	s.Indices = NoIndices
	one := runMaps(t, surrogate, s)
	s.Threads = 3
	if !reflect.DeepEqual(one, runMaps(t, surrogate, s)) {
		t.Error("the threads changed the maps")
	}
	want := math.Sqrt(2 + math.Pow(math.Sin(3), 2))
	if got := one.Of(one.Channels[0], Std, "")[2]; len(one.All) != 3 || !expect.Near(got, want, 0.01) {
		t.Errorf("%d maps, and the deviation %g, want 3 and %g", len(one.All), got, want)
	}
	_, err := RunMaps(t.Context(), wave(quantity.UniformAxis("t", 1100, 0, 1), 0, normal(1000)), DefaultSettings())
	if err == nil || !strings.Contains(err.Error(), "make over 2097152 pairs") {
		t.Errorf("got %v", err)
	}
}

func TestMapsComeBackOnTheirMesh(t *testing.T) {
	triangle := &mesh.Mesh{Dim: 2, Points: []float64{0, 0, 1, 0, 0, 1}}
	triangle.AddCell(mesh.Triangle, 0, 1, 2)
	m := runMaps(t, wave(quantity.UniformAxis("plate.points", 3, 1, 2), 0, normal(2)), settingsOf(64))
	m.Mesh = &sharedmesh.Mesh{Mesh: triangle, Name: "plate"}
	path := filepath.Join(t.TempDir(), "maps.parquet")
	if err := m.Write(path, artifacts.Provenance{Stage: "propagate"}); err != nil {
		t.Fatal(err)
	}
	back, err := ReadMaps(path)
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(back.All, m.All) || !back.Mesh.Equal(triangle) || !back.Fields[0].IsOnMesh() {
		t.Errorf("wrote %+v, and read %+v", m, back)
	}
}
