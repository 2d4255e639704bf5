package response

import (
	"slices"
	"testing"

	"fnmflow/fnm"
	"fnmflow/quantity"
	"fnmflow/quantity/declare"
)

func TestANewFieldNeedsModelsOfTheFieldAndIsStated(t *testing.T) {
	data := advdiffProblem().write(t, 10, 1)
	ofField, ofZ := trained(t, data, fnm.MLP, "velocity", "moments"), trained(t, data, fnm.MLP, "z", "moments")
	priors := priorsFile(t, "velocity: {kind: matern, axes: {x1: {points: 5}}, length-scale: 0.3, terms: 3}")
	for _, models := range [][]string{{ofZ}, {ofField, ofZ}} {
		_, err := Open(Source{Models: models, Priors: priors})
		wantError(t, err, `give a prior on "z", or use models that read "velocity"`)
	}
	header := must(Open(Source{Models: []string{ofField}, Priors: priors})).header(nil)
	if want := must(declare.ReadPriors(priors))[0].Prior; !slices.Equal(header.Priors, []quantity.Prior{want}) {
		t.Errorf("the header states %v, want %v", header.Priors, want)
	}
}

func TestWhatNeverVariedCannotBeMoved(t *testing.T) {
	p := importedProblem()
	p.solve = func(fields [][]float64, p []float64) { fields[0][0], fields[0][1], p[1] = p[0], p[2], 0.1 }
	models := []string{trained(t, p.write(t, 10, 1), fnm.MLP, "p", "y")}
	open := func(middle string) error {
		const free = "{kind: uniform, low: 1, high: 2}"
		_, err := Open(Source{Models: models, Priors: priorsFile(t, "p: ["+free+", "+middle+", "+free+"]")})
		return err
	}
	check(open("{kind: constant, value: 0.1}"))
	wantError(t, open("{kind: constant, value: 0.2}"), "saw only p[1] = 0.1")
	wantError(t, open("{kind: normal, mean: 0.1, std: 1}"), "saw only p[1] = 0.1")
}
