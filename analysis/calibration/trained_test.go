package calibration

import (
	"errors"
	"math"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"fnmflow/analysis/response"
	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/quantity"
	"fnmflow/solvers/advdiff"
)

// A problem has a solver that gives a row of the header's columns, of which the first is the parameters.
type problem struct {
	header artifacts.Header
	solve  func(x []float64) [][]float64
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (p problem) write(t testing.TB, rows int, seed uint64) string {
	path, prior := filepath.Join(t.TempDir(), "data.parquet"), p.header.Priors[0]
	w, err := artifacts.Create(path, p.header)
	must(t, err)
	x := make([]float64, prior.Dim)
	for i := range rows {
		prior.Draw(x, seed, uint64(i))
		must(t, w.Append(artifacts.Row{ID: int64(i), Values: p.solve(x)}))
	}
	must(t, w.Commit())
	return path
}

func (p problem) train(t testing.TB, s fnm.Settings) *response.Surrogate {
	data, err := artifacts.Open(p.write(t, s.Rows, 1))
	must(t, err)
	defer data.Close()
	s.Seed, s.Threads = 1, 1
	model, _, err := fnm.Train(t.Context(), data, s)
	must(t, err)
	path := filepath.Join(t.TempDir(), "model.arrow")
	must(t, model.Save(path, artifacts.Provenance{Stage: "test"}))
	surrogate, err := response.Open(response.Source{Models: []string{path}})
	must(t, err)
	return surrogate
}

// job holds out other runs than those of the training.
func (p problem) job(t testing.TB, s *response.Surrogate, readings []Measurement) Job {
	heldOut, err := s.HeldOut(t.Context(), p.write(t, 200, 2), 1)
	must(t, err)
	return Job{Surrogate: s, Measurements: readings, HeldOut: heldOut, Settings: Defaults, Threads: 1}
}

func TestLinearGaussianPosteriorThroughATrainedModel(t *testing.T) {
	prior, readings := normal(3, 1, 2), []Measurement{readingOf(0, 3, 1), readingOf(1, 2, 1), readingOf(3, 1, 0.5)}
	p := problem{
		artifacts.Header{
			Priors:  []quantity.Prior{prior},
			Columns: artifacts.ColumnsOf(prior.Quantity(), quantity.Quantity{Name: "y", Components: []int{4}}),
		},
		func(x []float64) [][]float64 {
			y := make([]float64, 4)
			linear(matrix).Value(y, x)
			return [][]float64{x, y}
		},
	}
	job := p.job(t, p.train(t, fnm.Settings{
		Kind: fnm.MLP, Inputs: []string{"x"}, Outputs: []string{"y"}, Rows: 1000, Width: 32, Steps: 1500,
	}), readings)
	mean, covariance := closedForm(matrix, prior, readings, make([]float64, 4), mat.NewSymDense(4, nil))
	expectMoments(t, run(t, job), mean, covariance)
}

func advectionDiffusion(t testing.TB, grid int) problem {
	prior, velocity, state := advdiff.Prior(2), advdiff.Velocity(grid), advdiff.State(grid)
	solver, solverErr := advdiff.NewSolver(velocity.Axes[0], grid)
	observer, observerErr := advdiff.Observable().Prepare([]quantity.Quantity{state})
	must(t, errors.Join(solverErr, observerErr))
	columns := []quantity.Quantity{prior.Quantity(), velocity, state, observer.Output}
	expansion := prior.Expansion(velocity.Axes[0])
	return problem{
		artifacts.Header{
			Columns:     artifacts.ColumnsOf(columns...),
			Priors:      []quantity.Prior{prior},
			Observables: []quantity.Observable{advdiff.Observable()},
			Physics:     quantity.Physics{Problem: advdiff.Name},
		},
		func(z []float64) [][]float64 {
			row := quantity.NewSamples(columns)
			copy(row[0], z)
			expansion.Apply(row[1], z)
			must(t, errors.Join(solver.Solve(row[2], row[1]), observer.Apply(row[3], row[2])))
			return row
		},
	}
}

// gridPosterior integrates over the uniform prior on [−1, 1]² by the midpoint rule.
func gridPosterior(p problem, readings []Measurement, n int) ([]float64, *mat.SymDense) {
	points, weights := mat.NewDense(n*n, 2, nil), make([]float64, n*n)
	for i := range weights {
		points.SetRow(i, []float64{float64(2*(i/n)+1)/float64(n) - 1, float64(2*(i%n)+1)/float64(n) - 1})
		moments := p.solve(points.RawRowView(i))[3]
		weights[i] = 1e12 // gonum takes weights as counts
		for _, m := range readings {
			weights[i] *= math.Exp(-square((moments[m.At[0]]-m.Value)/m.Noise) / 2)
		}
	}
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, points, weights)
	meanOf := func(j int) float64 { return stat.Mean(mat.Col(nil, j, points), weights) }
	return []float64{meanOf(0), meanOf(1)}, &covariance
}

func TestAdvectionDiffusionMatchesTheSolversGridPosterior(t *testing.T) {
	p := advectionDiffusion(t, 17)
	var readings []Measurement
	for i, moment := range p.solve([]float64{0.8, -0.3})[3] { // near enough to the prior's edge to be cut off by it
		readings = append(readings, readingOf(i, moment*(1+0.03*math.Cos(float64(2*i))), 0.04*moment))
	}
	mean, covariance := gridPosterior(p, readings, 50)
	t.Logf("the grid gives %.4f ± %.4f and %.4f ± %.4f",
		mean[0], math.Sqrt(covariance.At(0, 0)), mean[1], math.Sqrt(covariance.At(1, 1)))
	for name, s := range map[string]fnm.Settings{
		"vectors": {
			Kind: fnm.MLP, Inputs: []string{"z"}, Outputs: []string{"moments"}, Rows: 300, Width: 32, Steps: 1500,
		},
		"fields": {
			Inputs: []string{"velocity"}, Outputs: []string{"state"}, Rows: 300, Width: 12, Layers: 2, Steps: 1500,
		},
	} {
		t.Run(name, func(t *testing.T) {
			expectMoments(t, run(t, p.job(t, p.train(t, s), readings)), mean, covariance)
		})
	}
}
