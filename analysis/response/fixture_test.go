package response

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/sirupsen/logrus"

	"fnmflow/analysis/surrogate"
	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/quantity"
	"fnmflow/solvers/advdiff"
	"fnmflow/solvers/cell"
	"fnmflow/solvers/euler"
	"fnmflow/solvers/euler/airfoil"
)

func TestMain(m *testing.M) {
	logrus.SetLevel(logrus.ErrorLevel)
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(err error) { must(0, err) }

// A problem fills the columns after its first from the first, which its prior draws.
type problem struct {
	prior       quantity.Prior
	fields      []quantity.Quantity
	observables []quantity.Observable
	physics     quantity.Physics
	solve       func(fields [][]float64, parameters []float64)
	// undeclared leaves the prior out of the file, as an import does.
	undeclared bool
}

func (p problem) write(t *testing.T, rows int, seed uint64) string {
	columns := append([]quantity.Quantity{p.prior.Quantity()}, p.fields...)
	var observer *quantity.Observer
	if p.observables != nil {
		observer = must(p.observables[0].Prepare(columns))
		columns = append(columns, observer.Output)
	}
	header := artifacts.Header{
		Columns: artifacts.ExactColumnsOf(columns...), Observables: p.observables, Physics: p.physics,
	}
	if !p.undeclared {
		header.Priors = []quantity.Prior{p.prior}
	}
	path := filepath.Join(t.TempDir(), "data.parquet")
	w := must(artifacts.Create(path, header))
	for i := range rows {
		values := quantity.NewSamples(columns)
		p.prior.Draw(values[0], seed, uint64(i))
		p.solve(values[1:], values[0])
		if observer != nil {
			var fields [][]float64
			for _, name := range p.observables[0].Fields {
				fields = append(fields, values[surrogate.Index(columns, name)])
			}
			check(observer.Apply(values[len(values)-1], fields...))
		}
		check(w.Append(artifacts.Row{ID: int64(i), Values: values}))
	}
	check(w.Commit())
	return path
}

func trained(t *testing.T, dataPath, kind, input, output string) string {
	data := must(artifacts.Open(dataPath))
	defer data.Close()
	s := fnm.Settings{Kind: kind, Inputs: []string{input}, Outputs: []string{output}, Seed: 1, Threads: 1}
	if kind != fnm.GaussianProcess {
		s.Width, s.Layers, s.Steps, s.Batch = 8, 3, 40, 4
	}
	model, _, err := fnm.Train(t.Context(), data, s)
	check(err)
	path := filepath.Join(t.TempDir(), "model.arrow")
	check(model.Save(path, artifacts.Provenance{}))
	return path
}

func priorsFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "priors.yaml")
	check(os.WriteFile(path, []byte(text), 0o666))
	return path
}

func advdiffProblem() problem {
	const grid = 9
	prior, velocity := advdiff.Prior(3), advdiff.Velocity(grid)
	expansion, solver := prior.Expansion(velocity.Axes...), must(advdiff.NewSolver(velocity.Axes[0], grid))
	return problem{
		prior: prior, fields: []quantity.Quantity{velocity, advdiff.State(grid)},
		observables: []quantity.Observable{advdiff.Observable()},
		physics:     quantity.Physics{Problem: advdiff.Name},
		solve: func(fields [][]float64, z []float64) {
			expansion.Apply(fields[0], z)
			check(solver.Solve(fields[1], fields[0]))
		},
	}
}

// airfoilProblem has a cambered base shape, and a pressure that is a formula of the position.
func airfoilProblem() problem {
	p := euler.Problem{Mach: 0.5, Incidence: 2, Size: airfoil.Size{Side: 40, Wake: 16, Outward: 16}}
	p.Base = func(x float64) (upper, lower float64) {
		upper, lower = airfoil.NACA0012(x)
		return upper + 0.1*x*(1-x), lower + 0.1*x*(1-x)
	}
	return problem{
		prior: euler.Prior(), fields: p.Fields(), observables: p.Observables(), physics: p.Physics(),
		solve: func(fields [][]float64, controls []float64) {
			check(p.Surface(fields[0], controls))
			check(p.Mesh(fields[1], controls))
			for f, points := range fields[:2] {
				for k := range fields[2+f] {
					fields[2+f][k] = 1 + math.Sin(points[2*k]-5*points[2*k+1])/4
				}
			}
		},
	}
}

func cellProblem() problem {
	const n = 8
	solver := must(cell.NewSolver(n))
	return problem{
		prior: cell.Prior(), fields: []quantity.Quantity{cell.Coefficient(n), cell.Corrector(n)},
		observables: cell.Observables(),
		physics:     cell.Physics(),
		solve: func(fields [][]float64, z []float64) {
			cell.Voronoi(fields[0], n, z)
			must(solver.Solve(fields[1], fields[0]))
		},
	}
}

// importedProblem has no prior in its file, and values that span twelve orders of magnitude.
func importedProblem() problem {
	return problem{
		prior: quantity.Prior{Kind: quantity.Uniform, Column: "p", Dim: 3, Low: 1, High: 2}, undeclared: true,
		fields: []quantity.Quantity{{Name: "y", Components: []int{2}, Labels: []string{"Flow", "load"}}},
		solve: func(fields [][]float64, p []float64) {
			fields[0][0], fields[0][1] = 1e6*math.Sin(p[0]*p[1]), 1e-6*(p[0]+p[2]*p[2])
			p[0], p[2] = 1e-6*p[0], 1e6*p[2]
		},
	}
}
