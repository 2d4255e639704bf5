package fnm_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/quantity"
)

// A roughField is a sum of waves on the unit square whose spectrum falls off slowly.
type roughField []planeWave

type planeWave struct{ kx, ky, amplitude, phase float64 }

func newRoughField(seed, dimension int) (waves roughField) {
	rng := rand.New(rand.NewPCG(7, uint64(seed)))
	for k := 1.0; k <= 24; k++ {
		w := planeWave{k, 0, 1.5 * rng.NormFloat64() / (k + 2), 2 * math.Pi * rng.Float64()}
		if dimension > 1 {
			sin, cos := math.Sincos(2 * math.Pi * rng.Float64())
			w.kx, w.ky = math.Round(k*cos), math.Round(k*sin)
		}
		waves = append(waves, w)
	}
	return waves
}

// at returns the field, and its smoothing by 1/(1 + k²).
func (f roughField) at(x, y float64) (u, smooth float64) {
	for _, w := range f {
		value := w.amplitude * math.Cos(2*math.Pi*(w.kx*x+w.ky*y)+w.phase)
		u, smooth = u+value, smooth+value/(1+w.kx*w.kx+w.ky*w.ky)
	}
	return u, smooth
}

// A roughProblem has the input u and the outputs
//
//	y = tanh(u) + its smoothing,   w = (2 + sin 2πx)·tanh(u) + 3·cos 2πx,   sheet = y·(1 + t²),   q = ∫ u² dx.
//
// The first axis is x, and the last is t, which only the sheet has.
type roughProblem []quantity.Axis

func periodicProblem(points ...int) (p roughProblem) {
	for a, n := range points {
		p = append(p, quantity.PeriodicAxis([]string{"x", "y"}[a], n, 1))
	}
	return append(p, quantity.UniformAxis("t", points[0]/8+3, 0, 1))
}

func boundedProblem(n int) roughProblem {
	return roughProblem{quantity.UniformAxis("x", n+1, 0, 1), quantity.UniformAxis("t", n/8+3, 0, 1)}
}

// stretched moves the points along x, so that their spacing varies threefold.
func (p roughProblem) stretched() roughProblem {
	for i, x := range p[0].Coordinates {
		p[0].Coordinates[i] = x + 0.5*x*(1-x)*(1-2*x) + 0.04*math.Sin(2*math.Pi*x)
	}
	return p
}

func (p roughProblem) columns() []quantity.Quantity {
	axes := p[:len(p)-1]
	return []quantity.Quantity{
		{Name: "u", Axes: axes}, {Name: "y", Axes: axes}, {Name: "w", Axes: axes}, {Name: "sheet",
			Axes: p}, {Name: "q"},
	}
}

func (p roughProblem) row(seed int) [][]float64 {
	field, positions, row := newRoughField(seed, len(p)-1), p.columns()[0].Positions(), make([][]float64, 5)
	ys := make([]float64, len(positions["x"]))
	copy(ys, positions["y"])
	for i, x := range positions["x"] {
		u, smooth := field.at(x, ys[i])
		sin, cos := math.Sincos(2 * math.Pi * x)
		y := math.Tanh(u) + smooth
		row[0], row[1], row[2] = append(row[0], u), append(row[1], y), append(row[2], (2+sin)*math.Tanh(u)+3*cos)
		for _, t := range p[len(p)-1].Coordinates {
			row[3] = append(row[3], y*(1+t*t))
		}
	}
	row[4] = []float64{0}
	for _, w := range field {
		row[4][0] += w.amplitude * w.amplitude / 2
	}
	return row
}

func (p roughProblem) data(t *testing.T, first, end int) *artifacts.Dataset {
	onGrids := func(h *artifacts.Header) { h.Columns = artifacts.ExactColumnsOf(p.columns()...) }
	return someRows(t, first, end, onGrids, p.row)
}

// errorOf returns the mean relative error of a model of u on fresh rows.
func (p roughProblem) errorOf(m *fnm.Model) (mean float64) {
	const rows = 12
	columns := p.columns()
	at := slices.Index(quantity.Names(columns), m.Outputs[0].Name)
	predictor := must(m.NewPredictor(fnm.Options{Inputs: columns[:1], Outputs: columns[at : at+1]}))
	defer predictor.Close()
	for i := range rows {
		row, got := p.row(10000+i), quantity.NewSamples(predictor.Outputs)
		must(0, predictor.Predict(got, row[:1]))
		mean += relativeError(got[0], row[at]) / rows
	}
	return mean
}

func roughSettings(output string) fnm.Settings {
	s := small("u", output)
	s.Width, s.Modes, s.Layers, s.Steps = 8, 4, 2, 500
	return s
}

func TestARoughInputIsAsAccurateOnOtherGrids(t *testing.T) {
	periodic := []roughProblem{periodicProblem(32), periodicProblem(128), periodicProblem(100).stretched()}
	bounded := []roughProblem{boundedProblem(32), boundedProblem(128), boundedProblem(100).stretched()}
	for name, c := range map[string]struct {
		output, recipe string
		grids          []roughProblem // that of training comes first
		most           float64        // error on that one
	}{
		"periodic":             {"y", "", periodic, 0.1},
		"with ends":            {"y", "", bounded, 0.1},
		"scaled at each point": {"w", "", periodic, 0.05},
		"an axis of channels":  {"sheet", "", periodic, 0.1},
		"to a vector":          {"q", "", periodic, 0.2},
		"padded":               {"y", fnm.PaperRecipe, periodic, 0.2},
		"2D":                   {"y", "", []roughProblem{periodicProblem(16, 16), periodicProblem(64, 64)}, 0.15},
	} {
		t.Run(name, func(t *testing.T) {
			s := roughSettings(c.output)
			s.Recipe, s.LearningRate = c.recipe, 0.01
			m := trained(t, c.grids[0].data(t, 0, 200), s)
			own := c.grids[0].errorOf(m)
			for _, p := range c.grids[1:] {
				if e := p.errorOf(m); !(own < c.most && e < 1.3*own) {
					t.Errorf("the error is %.3g in training, and %.3g on %d points", own, e, p[0].Len())
				}
			}
		})
	}
}

// The input has the wavenumber 5, which 13 points resolve although they carry few of the network's modes.
func TestACoarseGridThatResolvesTheInputChangesNothing(t *testing.T) {
	s := roughSettings("y")
	s.Modes, s.Steps = 16, 50
	m := trained(t, periodicProblem(39).data(t, 0, 40), s)
	predict := func(p roughProblem) []float64 {
		var u []float64
		for _, x := range p[0].Coordinates {
			u = append(u, math.Sin(10*math.Pi*x+1))
		}
		return predicted(t, m, fnm.Options{Inputs: p.columns()[:1]}, u)[0]
	}
	fine := predict(periodicProblem(39))
	for i, got := range predict(periodicProblem(13)) {
		if !(math.Abs(got-fine[3*i]) < 1e-5) {
			t.Errorf("point %d has %v, and %v on the training grid", i, got, fine[3*i])
		}
	}
}

// The output has a peak three points wide, between which the network by itself is far off.
func TestASmoothInputLosesNothingToInterpolation(t *testing.T) {
	row := func(n, i int) [][]float64 {
		z, x := drawn(i)[0], quantities(n)[1].Axes[0].Coordinates
		row := sample(n, z[0], z[1])
		row[2] = make([]float64, n)
		for j := range x {
			distance := x[j] - 1.5 - 0.1*z[1]
			row[2][j] = z[0] * math.Exp(-8*distance*distance)
		}
		return row[:3]
	}
	columns := func(n int) []quantity.Quantity {
		return append(quantities(n)[:2], quantity.Quantity{Name: "peak", Axes: quantities(n)[1].Axes})
	}
	data := dataSet(t, columns(points), quantity.Physics{}, func(i int) artifacts.Row {
		return artifacts.Row{ID: int64(i), Values: row(points, i)}
	})
	for input, name := range []string{"z", "f"} {
		m, fine := trained(t, data, small(name, "peak")), columns(65)
		coarse, truth := predicted(t, m, fnm.Options{}, row(points, 99)[input])[0], row(65, 99)
		interpolated := relativeError(quantity.Interpolating(m.Outputs[0], fine[2]).Apply(coarse), truth[2])
		got := predicted(t, m, fnm.Options{Inputs: fine[input : input+1], Outputs: fine[2:]}, truth[input])[0]
		if e := relativeError(got, truth[2]); !(e < 1.01*interpolated && e < 0.01) {
			t.Errorf("from %s the error is %.3g, and %.3g by interpolation", name, e, interpolated)
		}
	}
}

// The model maps a constant field to its value. The laminate is 1 at each training point, but has the mean 0.
func TestOtherModelsDoNotSeeDetailAsSomethingCoarser(t *testing.T) {
	field := func(n int) quantity.Quantity { return periodicProblem(n).columns()[0] }
	waves := func(n int, mean, laminate float64) (u []float64) {
		for _, x := range field(n).Axes[0].Coordinates {
			u = append(u, mean+laminate*math.Cos(2*math.Pi*16*x))
		}
		return u
	}
	data := dataSet(t, []quantity.Quantity{field(8), {Name: "q"}}, quantity.Physics{}, func(i int) artifacts.Row {
		mean := float64(i) / 20
		return artifacts.Row{ID: int64(i), Values: [][]float64{waves(8, mean, 0), {mean}}}
	})
	m := trained(t, data, fnm.Settings{Kind: fnm.GaussianProcess, Inputs: []string{"u"}, Outputs: []string{"q"}})
	got := predicted(t, m, fnm.Options{Inputs: []quantity.Quantity{field(128)}}, waves(128, 1.2, 1))[0][0]
	if !(math.Abs(got-1.2) < 1e-3) {
		t.Errorf("the mean is %v, want 1.2", got)
	}
}

// Most rows are coarse. What interpolation makes of them between their points must not be learned.
func TestFilesOfDifferentResolutionsTrainTogether(t *testing.T) {
	coarse, fine, s := boundedProblem(16), boundedProblem(64), roughSettings("w")
	files := []*artifacts.Dataset{coarse.data(t, 0, 300), fine.data(t, 300, 303)}
	s.LearningRate = 0.01
	m := trainedOn(t, s, files...)
	alone := fine.errorOf(trainedOn(t, s, files[1]))
	if e := fine.errorOf(m); !m.Outputs[0].Equal(fine.columns()[2]) || !(e < 0.02 && e < alone) {
		t.Errorf("the error in %v is %.3g, and %.3g from the fine rows alone", m.Outputs[0], e, alone)
	}
	if e := m.Training.ValidationErrors["w"]; !(e > 0 && e < 0.02) {
		t.Errorf("the validation error is %.3g", e)
	}
	if !m.Saw(coarse.row(5)[:1]) || !m.Saw(fine.row(301)[:1]) {
		t.Error("the model does not know its rows")
	}
}

func TestDifferentResolutionsStreamToTheSameBytes(t *testing.T) {
	files := []*artifacts.Dataset{periodicProblem(16).data(t, 0, 300), periodicProblem(512).data(t, 300, 310)}
	s := roughSettings("y")
	s.Steps, s.Threads = 20, 1
	want := savedBytes(t, trainedOn(t, s, files...))
	s.Threads, s.Jobs, s.Scratch = 3, 1<<20, t.TempDir() // so many jobs leave no memory for rows
	if !bytes.Equal(savedBytes(t, trainedOn(t, s, files...)), want) {
		t.Error("streaming or threads changed the model")
	}
}

func TestAModelHasTheWallOfItsFinestFile(t *testing.T) {
	withWall := func(n int) *artifacts.Dataset {
		return someRows(t, n, n+5, func(h *artifacts.Header) {
			h.Columns = artifacts.ExactColumnsOf(quantities(n)...)
			h.Observables = []quantity.Observable{
				{Kind: quantity.Integral, Column: "m", Fields: []string{"u"}, Wall: []int{0, n}},
			}
		}, func(i int) [][]float64 { return sample(n, float64(i), 1) })
	}
	s := fnm.Settings{Kind: fnm.Mean, Inputs: []string{"z"}, Outputs: []string{"u"}}
	if wall := trainedOn(t, s, withWall(9), withWall(33)).Observables[0].Wall; !slices.Equal(wall, []int{0, 33}) {
		t.Errorf("the wall is %v", wall)
	}
}

func TestAGridBeyondTheMemoryIsRefused(t *testing.T) {
	s := roughSettings("y")
	s.Steps, s.Width = 1, 64
	m := trained(t, periodicProblem(8, 8).data(t, 0, 10), s)
	_, err := m.NewPredictor(fnm.Options{Inputs: periodicProblem(1<<17, 1<<17).columns()[:1]})
	expectError(t, err, "use a coarser grid")
}
