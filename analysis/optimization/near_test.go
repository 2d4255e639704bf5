package optimization

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fnmflow/analysis/response"
	"fnmflow/artifacts"
	"fnmflow/fnm"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

// A project has runs of y(p) and a Gaussian process of them.
type project struct {
	*testing.T
	folder string
	runs   *artifacts.Dataset
}

func (p project) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p project) open(name string) *artifacts.Dataset {
	data, err := artifacts.Open(filepath.Join(p.folder, name))
	p.check(err)
	p.Cleanup(data.Close)
	return data
}

// newProject solves 150 rows. One fails if y is NaN.
func newProject(t *testing.T, draw func(*rand.Rand) []float64, y func(p []float64) float64) project {
	p, random := project{T: t, folder: t.TempDir()}, rand.New(rand.NewPCG(1, 1))
	input := quantity.Quantity{Name: "p", Components: []int{len(draw(random))}}
	header := artifacts.Header{Columns: artifacts.ExactColumnsOf(input, quantity.Quantity{Name: "y"})}
	w, err := artifacts.Create(filepath.Join(p.folder, "runs.parquet"), header)
	p.check(err)
	for id := range int64(150) {
		x := draw(random)
		row := artifacts.Row{ID: id, Values: [][]float64{x, {y(x)}}}
		if math.IsNaN(y(x)) {
			row.Failure, row.Values[1] = "diverged", nil
		}
		p.check(w.Append(row))
	}
	p.check(w.Commit())
	p.runs = p.open("runs.parquet")
	settings := fnm.Settings{Kind: fnm.GaussianProcess, Inputs: []string{"p"}, Outputs: []string{"y"}}
	model, _, err := fnm.Train(t.Context(), p.runs, settings)
	p.check(err)
	p.check(model.Save(filepath.Join(p.folder, "gp.arrow"), artifacts.Provenance{}))
	return p
}

// maximise searches within the priors of p, or else its training ranges, and writes the candidates.
func (p project) maximise(priors string) (Result, error) {
	source := response.Source{Models: []string{filepath.Join(p.folder, "gp.arrow")}, TrainingRanges: true}
	if priors != "" {
		source.Priors = filepath.Join(p.folder, "priors.yaml")
		p.check(os.WriteFile(source.Priors, []byte("p: "+priors), 0o600))
	}
	s, err := response.Open(source)
	p.check(err)
	goal, err := Wish{Maximize: []string{"y"}}.Parse(s)
	p.check(err)
	settings := Settings{Starts: 8, Candidates: 4, Threads: 1, Seed: 1, Advance: func(int) {}}
	result, err := Search(p.Context(), s, goal, settings)
	if err == nil {
		p.check(result.Write(p.Context(), filepath.Join(p.folder, "candidates.parquet"), s, artifacts.Provenance{}))
	}
	return result, err
}

func inSquare(r *rand.Rand) []float64 { return []float64{r.Float64(), r.Float64()} }

func TestASearchKeepsToTheRelationsOfTheRows(t *testing.T) {
	for _, c := range []struct {
		name  string
		third func(a, b float64) float64
		best  []float64
	}{
		{"sum", func(a, b float64) float64 { return 1 - a - b }, []float64{0.25, 0.25, 0.5}},
		{"product", func(a, b float64) float64 { return a * b }, []float64{2.0 / 3, 2.0 / 3, 4.0 / 9}},
	} {
		draw := func(r *rand.Rand) []float64 { x := inSquare(r); return append(x, c.third(x[0], x[1])) }
		y := func(p []float64) float64 { return 3 + p[2] - 2*(p[0]-0.5)*(p[0]-0.5) - 2*(p[1]-0.5)*(p[1]-0.5) }
		result, err := newProject(t, draw, y).maximise("")
		if err != nil || !expect.AllNear(result.Candidates[0].X, c.best, 0.01) {
			t.Fatalf("%s: got %+v, %v", c.name, result, err)
		}
		for _, candidate := range result.Candidates {
			if x := candidate.X; !expect.Near(x[2], c.third(x[0], x[1]), 1e-3) {
				t.Errorf("%s: the candidate %v breaks it", c.name, x)
			}
		}
	}
}

func TestASearchStaysWhereTheSolverWorks(t *testing.T) {
	y := func(p []float64) float64 {
		if p[0]+p[1] > 1.2 {
			return math.NaN()
		}
		return 1 + p[0]*p[1]
	}
	p := newProject(t, inSquare, y)
	result, err := p.maximise("")
	if err != nil || !result.AtEdge || !(y(result.Candidates[0].X) > 1.3) { // of 1.36 at most
		t.Errorf("got %+v, %v", result, err)
	}
	_, err = p.maximise("{kind: uniform, low: 0.8, high: 1, size: 2}")
	if err == nil || !strings.Contains(err.Error(), "solver failed") {
		t.Errorf("where all runs failed, the error is %v", err)
	}
}

func TestAReviewComparesOnlyRowsWithinTheSearch(t *testing.T) {
	p := newProject(t, inSquare, func(p []float64) float64 { return 1 + p[0] + p[1] })
	inside, best := 0, 0.0
	runs, err := p.runs.Read([]string{"p", "y"}, nil)
	p.check(err)
	for row, y := range runs.Values[1] {
		if runs.Sample(0, row)[1] <= 0.5 {
			inside, best = inside+1, max(best, y)
		}
	}
	review := func(second string) Review {
		_, err := p.maximise("[{kind: uniform, low: 0, high: 1}, " + second + "]")
		p.check(err)
		candidates := []*artifacts.Dataset{p.open("candidates.parquet")}
		reviews, err := Reviews(t.Context(), candidates, []*artifacts.Dataset{p.runs})
		p.check(err)
		return reviews[0]
	}
	r := review("{kind: uniform, low: 0, high: 0.5}")
	if r.Samples != inside || r.Outside != 150-inside || r.Baseline.Y[0] != best {
		t.Errorf("%d rows are compared and the best has %v, want %d and %g", r.Samples, r.Baseline.Y, inside, best)
	}
	if r := review("{kind: constant, value: 0.5}"); r.Samples != 0 || r.Baseline != nil {
		t.Errorf("at a fixed value, %d rows are compared", r.Samples)
	}
}
