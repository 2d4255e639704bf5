package meshmodel

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rectangle returns n by n quadrilaterals between x = left and right, and y = 0 and 1.
func rectangle(n int, left, right float64) *mesh.Mesh {
	m := &mesh.Mesh{Dim: 2}
	for p := range (n + 1) * (n + 1) {
		i, j := p/(n+1), p%(n+1)
		m.Points = append(m.Points, left+(right-left)*float64(i)/float64(n), float64(j)/float64(n))
		if i < n && j < n {
			m.AddCell(mesh.Quad, int32(p), int32(p+n+1), int32(p+n+2), int32(p+1))
		}
	}
	return m
}

// solve returns fields that depend on the whole rectangle: u on its points, and flux on its cells.
func solve(m *mesh.Mesh) (u, flux []float64) {
	low, high := m.Bounds()
	var slopes []float64
	for x := range slices.Chunk(m.Points, 2) {
		u = append(u, 1e6*(1+x[1]+(x[0]-low[0])*(high[0]-x[0])))
		slopes = append(slopes, low[0]+high[0]-2*x[0], 1+x[1])
	}
	return u, m.ToCells(slopes, 2)
}

// rectangles returns a data set of them, whose ends vary alike.
func rectangles(t *testing.T, rows int) *artifacts.Dataset {
	columns := append(quantity.MeshQuantities("plate", 2, true),
		quantity.FieldOn("plate", mesh.Field{Name: "u", Channels: 1}),
		quantity.FieldOn("plate", mesh.Field{Name: "flux", Channels: 2, OnCells: true}),
		quantity.Quantity{Name: "load"}, quantity.Quantity{Name: "work"})
	header := artifacts.Header{
		Columns:     artifacts.ExactColumnsOf(columns...),
		Observables: []quantity.Observable{{Kind: quantity.Integral, Column: "total", Fields: []string{"u"}}},
	}
	return written(t, header, rows, func(id int, left, right, load float64) [][]float64 {
		m := rectangle(3+id%3, left, right)
		u, flux := solve(m)
		return append(quantity.MeshSamples(m), u, flux, []float64{load}, []float64{load * (right - left)})
	})
}

// written returns a data set of rows with random ends and loads.
func written(
	t *testing.T, header artifacts.Header, rows int, row func(id int, left, right, load float64) [][]float64,
) *artifacts.Dataset {
	path := filepath.Join(t.TempDir(), "rows.parquet")
	w := must(artifacts.Create(path, header))
	random := rand.New(rand.NewPCG(1, 2))
	for id := range rows {
		values := row(id, -0.5-random.Float64()/2, 0.5+random.Float64()/2, 1+random.Float64())
		if err := w.Append(artifacts.Row{ID: int64(id), Values: values}); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Commit(); err != nil {
		t.Fatal(err)
	}
	data := must(artifacts.OpenWithMeshes(path))
	t.Cleanup(data.Close)
	return data
}

func small(steps int, inputs, outputs string) fnm.Settings {
	return fnm.Settings{
		Inputs: strings.Fields(inputs), Outputs: strings.Fields(outputs),
		Seed: 1, Steps: steps, Width: 16, Layers: 2, Modes: 2, Threads: 1,
	}
}

// trained returns a model after it has been through its file, and that file.
func trained(t *testing.T, data *artifacts.Dataset, s fnm.Settings) (*Predictor, []byte) {
	m, _, err := Train(t.Context(), data, s)
	path := filepath.Join(t.TempDir(), "model.arrow")
	if err != nil || m.Save(path, artifacts.Provenance{}) != nil {
		t.Fatal(err)
	}
	if _, err := fnm.Load(path); !errors.Is(err, fnm.ErrOnMesh) {
		t.Errorf("fnm.Load says %v", err)
	}
	p := Of(must(Load(path))).NewPredictor(fnm.Machine(fnm.CPU, 1), nil)
	t.Cleanup(p.Close)
	return p, must(os.ReadFile(path))
}

func relativeError(got, want []float64) float64 {
	return floats.Distance(got, want, 2) / floats.Norm(want, 2)
}

func TestAModelOfCoarseMeshes(t *testing.T) {
	p, _ := trained(t, rectangles(t, 100), small(1500, "plate", "u flux"))
	on := rectangle(12, -0.6, 0.9)
	results := must(p.Predict(Sample{Mesh: on}))

	t.Run("predicts on a fine one", func(t *testing.T) {
		u, flux := solve(on)
		for i, want := range [][]float64{u, flux} {
			if e := relativeError(results[i], want); !(e < 0.06) {
				t.Errorf("%s has the error %.3g", p.Outputs[i].Name, e)
			}
		}
	})
	t.Run("finds the mirror in x alone", func(t *testing.T) {
		if len(p.mirrors) != 1 || p.mirrors[0].Axis != 0 || !slices.Equal(p.mirrors[0].Signs[1], []float64{-1, 1}) {
			t.Errorf("the mirrors are %v", p.mirrors)
		}
	})
	t.Run("ignores the numbering", func(t *testing.T) {
		numbers := rand.New(rand.NewPCG(3, 4)).Perm(on.NumPoints())
		other := &mesh.Mesh{Dim: 2, Points: make([]float64, len(on.Points)), Types: on.Types, Ends: on.Ends}
		want := make([]float64, len(numbers))
		for old, number := range numbers {
			copy(other.Points[2*number:], on.Points[2*old:][:2])
			want[number] = results[0][old]
		}
		for _, old := range on.Nodes {
			other.Nodes = append(other.Nodes, int32(numbers[old]))
		}
		got := must(p.Predict(Sample{Mesh: other}))
		if e := relativeError(got[0], want) + relativeError(got[1], results[1]); !(e < 1e-5) {
			t.Errorf("the results differ by %.3g", e)
		}
	})
	t.Run("ignores padding", func(t *testing.T) {
		g := p.geometryOf(on)
		sites := slices.Concat(g.sampling[:]...)
		run := func(room capacity) []float32 {
			f := must(p.function(room))
			p.fillInputs(f.Inputs, p.newScaled(g, nil), sites, 0)
			if err := f.Call(); err != nil {
				t.Fatal(err)
			}
			return f.Outputs[0][:len(sites)]
		}
		tight := run(capacity{len(sites), len(g.sampling[onBoundary])})
		if padded := run(capacity{20_000, 700}); !expect.AllNear(padded, tight, 1e-4) {
			t.Errorf("the results differ by %.3g", expect.MaxDifference(padded, tight))
		}
	})
	t.Run("flags meshes that are far from its own", func(t *testing.T) {
		for other, isFar := range map[*mesh.Mesh]bool{
			on: false, rectangle(4, -0.7, 3): true, rectangle(4, 5, 6.5): true, rectangle(4, -1e-3, 1e-3): true,
		} {
			must(p.Predict(Sample{Mesh: other}))
			if got := p.Excess(Sample{Mesh: other}); (got.Fraction > 0) != isFar {
				t.Errorf("the mesh from x = %g is %v", other.Points[0], got)
			}
		}
	})
	t.Run("flags another shape in the same box", func(t *testing.T) {
		wedge := rectangle(4, -0.6, 0.9)
		for x := range slices.Chunk(wedge.Points, 2) {
			x[1] *= 1 - 0.3*(x[0]+0.6)/1.5
		}
		if got := p.Excess(Sample{Mesh: wedge}); !strings.HasPrefix(got.Name, "the mean") {
			t.Errorf("the wedge is %v", got)
		}
	})
	t.Run("refuses another kind of mesh", func(t *testing.T) {
		_, err := p.Predict(Sample{Mesh: &mesh.Mesh{Dim: 2, Points: on.Points}})
		if _, ok := errors.AsType[Refusal](err); !ok {
			t.Errorf("got %v", err)
		}
	})
}

func TestAModelOfPointsAloneFlagsAnotherSpacing(t *testing.T) {
	columns := append(quantity.MeshQuantities("nodes", 2, false),
		quantity.FieldOn("nodes", mesh.Field{Name: "u", Channels: 1}))
	cloud := func(n int, left, right float64) *mesh.Mesh {
		return &mesh.Mesh{Dim: 2, Points: rectangle(n, left, right).Points}
	}
	data := written(t, artifacts.Header{Columns: artifacts.ExactColumnsOf(columns...)}, 60,
		func(_ int, left, right, _ float64) [][]float64 {
			u, _ := solve(rectangle(5, left, right))
			return [][]float64{cloud(5, left, right).Points, u}
		})
	p, _ := trained(t, data, small(1000, "nodes", "u"))
	alike, finer := Sample{Mesh: cloud(5, -0.6, 0.9)}, Sample{Mesh: cloud(12, -0.6, 0.9)}
	u, _ := solve(rectangle(5, -0.6, 0.9))
	if e := relativeError(must(p.Predict(alike))[0], u); !(e < 0.03) || p.Excess(alike).Fraction != 0 {
		t.Errorf("the error is %.3g, and the points are %v", e, p.Excess(alike))
	}
	if got := p.Excess(finer); !strings.Contains(got.Name, "around a typical point") {
		t.Errorf("finer points are %v", got)
	}
}

func TestFieldsAndParametersLeadToAVector(t *testing.T) {
	p, _ := trained(t, rectangles(t, 100), small(600, "flux load", "work"))
	on := rectangle(4, -0.6, 0.9)
	_, flux := solve(on)
	s := Sample{on, [][]float64{flux, {1.3}}}
	if got := must(p.Predict(s))[0][0]; !expect.NearRelative(got, 1.3*1.5, 0.03) || p.Excess(s).Fraction != 0 {
		t.Errorf("the work is %g, and the sample is %v", got, p.Excess(s))
	}
	s.Inputs[1][0] = 5
	if excess := p.Excess(s); excess.Name != "load" {
		t.Errorf("a load of 5 is %v", excess)
	}
}

// resumed returns the file of a model whose training was stopped on its way.
func resumed(t *testing.T, data *artifacts.Dataset, s fnm.Settings) []byte {
	output := filepath.Join(t.TempDir(), "model.arrow")
	key := func() (string, error) { return "job", nil }
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	reports := 0
	s.Checkpoint, s.Progress = artifacts.NewCheckpoint(output, key), func(int) func(int) {
		return func(int) {
			reports++
			if reports == 17 {
				cancel()
			}
		}
	}
	if _, _, err := Train(ctx, data, s); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	s.Checkpoint = artifacts.NewCheckpoint(output, key)
	_, file := trained(t, data, s)
	if reports != s.Steps+1 {
		t.Errorf("the training was not resumed: it reported %d times", reports)
	}
	return file
}

func TestThreadsStreamingAndResumingChangeNoByte(t *testing.T) {
	data, s := rectangles(t, 20), small(30, "plate load", "u flux work")
	_, want := trained(t, data, s)

	s.Threads, s.Jobs, s.Scratch = 3, math.MaxInt32, t.TempDir() // a share of the memory holds no row
	if !bytes.Equal(resumed(t, data, s), want) {
		t.Error("the model differs")
	}
}

func TestEachRowOfALargeMeshIsAQuadratureRule(t *testing.T) {
	m, f := &Model{}, frame{Low: []float64{0, 0}, High: []float64{2, 1}}
	m.frame = f
	g := m.geometryOf(rectangle(120, 0, 2))
	rows, each := g.census().dealt()
	dealt, used := g.deal(f, rand.New(rand.NewPCG(1, 2))), map[int]bool{}
	for _, row := range dealt {
		var integral, perimeter float64
		for _, s := range slices.Concat(row[:]...) {
			integral += s.domain * g.positions[2*s.index] * math.Exp(g.positions[2*s.index+1])
			perimeter += s.boundary
			used[s.index] = true
		}
		integrates := expect.NearRelative(integral, 2*(math.E-1), 1e-3) && expect.Near(perimeter, 6, 1e-9)
		if row.census() != each || !integrates {
			t.Errorf("a row of %v sites gives the integral %g and the perimeter %g", row.census(), integral, perimeter)
		}
	}
	if len(dealt) != rows || rows != 4 || len(used) != g.NumPoints() {
		t.Errorf("%d rows, and not %d, have %d of the %d points", len(dealt), rows, len(used), g.NumPoints())
	}
}
