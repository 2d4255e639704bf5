package response

import (
	"math"
	"testing"

	"fnmflow/fnm"
	"fnmflow/quantity"
)

func TestAModelWithErrorsButNoScoresIsJudgedByThose(t *testing.T) {
	p := importedProblem()
	p.fields = []quantity.Quantity{{Name: "y", Components: []int{3}, Labels: []string{"signal", "gap", "count"}}}
	noise := func(x []float64) float64 { return math.Sin(1e9 * x[0]) }
	older := func(signal func(x []float64) float64) *Surrogate {
		p.solve = func(y [][]float64, x []float64) { copy(y[0], []float64{signal(x), 1e-9 * noise(x), 7}) }
		// The user's narrow prior must not decide how much the values vary.
		s := must(Open(Source{
			Models: []string{trained(t, p.write(t, 60, 1), fnm.GaussianProcess, "p", "y")},
			Priors: priorsFile(t, "p: {kind: normal, mean: 1.5, std: 1e-9, size: 3}"),
		}))
		s.ensemble.Members[0].Training.ValidationScores = nil
		return s
	}
	learned := older(func(x []float64) float64 { return 3e8 * (x[0] + math.Sin(3*x[1]) + 0.01*noise(x)) })
	if err := learned.RequireSkill([]int{0, 2}, nil); err != nil {
		t.Error(err)
	}
	wantError(t, learned.RequireSkill([]int{1}, nil), `cannot show that it beats the training mean in "gap"`)
	wantError(t, older(func(x []float64) float64 { return 300 + noise(x) }).RequireSkill([]int{0}, nil), `in "signal"`)
}

func TestHeldOutRunsThatAreAllAlikeDoNotExcuseAModel(t *testing.T) {
	p := importedProblem()
	p.solve = func(y [][]float64, x []float64) { y[0][0], y[0][1] = x[0], math.Sin(1e9*x[0]) }
	model := trained(t, p.write(t, 60, 1), fnm.GaussianProcess, "p", "y")
	s := must(Open(Source{Models: []string{model}, TrainingRanges: true}))
	p.solve = func(y [][]float64, x []float64) { y[0][0], y[0][1] = x[0], 5 }
	runs := must(s.HeldOut(t.Context(), p.write(t, 20, 2), 1))
	if err := s.RequireSkill([]int{0}, &runs); err != nil {
		t.Error(err)
	}
	wantError(t, s.RequireSkill([]int{1}, &runs), "validation rows")
}
