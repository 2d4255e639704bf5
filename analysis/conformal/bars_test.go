package conformal

import (
	"math"
	"math/rand/v2"
	"testing"

	"fnmflow/fnm/transform"
	"fnmflow/internal/expect"
	"fnmflow/quantity"
)

const points = 12

var (
	vector = quantity.Quantity{Name: "v", Components: []int{3}}
	axes   = []quantity.Axis{quantity.UniformAxis("x", points, 0, 1)}
	field  = quantity.Quantity{Name: "u", Axes: axes, Components: []int{3}}
	units  = []float64{1e-6, 1e6, 0} // of the channels
)

// draw returns a row whose errors grow with a difficulty that the spread betrays, unless its gain is 0. The errors of a
// field vanish at its first point and peak at its last.
func draw(random *rand.Rand, q quantity.Quantity, ensemble bool, gain float64) (truth []float64, e Estimate) {
	difficulty := math.Exp(random.NormFloat64())
	for i := range q.Size() {
		size := units[i%3]
		if q.IsField() {
			size *= math.Pow(float64(i/3)/points, 4)
		}
		truth, e.Values = append(truth, size*(10+difficulty*random.NormFloat64())), append(e.Values, 10*size)
		if ensemble {
			e.Spread = append(e.Spread, gain*size*difficulty)
		}
	}
	return truth, e
}

// repeat returns the mean coverage and width of each channel at 90%, and the number of rows ranked.
func repeat(
	t *testing.T, q quantity.Quantity, ensemble bool, gain float64, heldOut int,
) (covered, widths [3]float64, ranked int) {
	t.Helper()
	random := rand.New(rand.NewPCG(2, 3))
	shaping, ranking := Split(make([]int, heldOut), 0.9, 1)
	for range splits {
		b := NewBars(q, ensemble)
		for range shaping {
			b.Shape(draw(random, q, ensemble, gain))
		}
		for range ranking {
			b.Rank(draw(random, q, ensemble, gain))
		}
		if err := b.Finish(0.9); err != nil {
			t.Fatal(err)
		}
		check := NewCheck(b)
		for range testRows {
			inside, width := check.Row(draw(random, q, ensemble, gain))
			for c := range covered {
				covered[c], widths[c] = covered[c]+inside[c]/(splits*testRows), widths[c]+width[c]/(splits*testRows)
			}
		}
		ranked = b.Ranked()
	}
	return covered, widths, ranked
}

const splits, testRows = 400, 25

func TestRepeatedSplitsCoverAsTheoryPredicts(t *testing.T) {
	for _, q := range []quantity.Quantity{vector, field} {
		for _, c := range []struct {
			ensemble bool
			gain     float64
			heldOut  int
		}{{false, 0, 9}, {false, 0, 52}, {true, 0, 52}, {true, 1, 9}, {true, 1, 10}, {true, 1, 52}} {
			covered, _, ranked := repeat(t, q, c.ensemble, c.gain, c.heldOut)
			want, deviation := Expected(ranked, testRows, 0.9)
			for _, got := range covered[:2] {
				if !expect.Near(got, want, 3.5*deviation/math.Sqrt(splits)) {
					t.Errorf("%s, %+v: coverage = %.4f, want %.4f", q.Name, c, got, want)
				}
			}
			if exact := covered[2]; q.IsField() && exact != covered[0] || !q.IsField() && !expect.Near(exact, 1, 1e-9) {
				t.Errorf("%s, %+v: the channel without error has coverage %v", q.Name, c, exact)
			}
		}
	}
}

func TestWidthsAdapt(t *testing.T) {
	for _, q := range []quantity.Quantity{vector, field} {
		_, alone, _ := repeat(t, q, false, 0, 52)
		_, together, _ := repeat(t, q, true, 1, 52)
		if ratio := together[1] / alone[1]; !(ratio <= 0.85) {
			t.Errorf("%s: the spread narrows the bars only to %.2f", q.Name, ratio)
		}
		if ratio := (alone[0] / units[0]) / (alone[1] / units[1]); !(ratio >= 0.9) || !(ratio <= 1.1) {
			t.Errorf("%s: in their own units, the widths of the channels have the ratio %v", q.Name, ratio)
		}
	}
	// Nine rows leave none to shape the band, which is then constant.
	_, constant, _ := repeat(t, field, false, 0, 9)
	if _, shaped, _ := repeat(t, field, false, 0, 52); !(shaped[1] <= 0.6*constant[1]) {
		t.Errorf("the profile narrows the band only from %.3g to %.3g", constant[1], shaped[1])
	}
}

func TestATruthOnTheBoundaryStaysInsideWhenStored(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 5))
	q := quantity.Quantity{Name: "u", Axes: []quantity.Axis{quantity.UniformAxis("x", 2, 0, 1)}}
	for range 1000 {
		truth := []float64{random.Float64(), 1e3 * random.Float64()}
		e := Estimate{Values: []float64{random.Float64(), 0}}
		e.Values[1] = truth[1] + 1e-5
		b, lower, upper := NewBars(q, false), make([]float64, 2), make([]float64, 2)
		b.Shape(truth, e)
		b.Rank(truth, e)
		if err := b.Finish(0.5); err != nil {
			t.Fatal(err)
		}
		b.Bounds(lower, upper, e)
		for i, y := range truth {
			if !(float64(float32(lower[i])) <= y) || !(y <= float64(float32(upper[i]))) {
				t.Fatalf("%v is outside [%v, %v] in float32", y, lower[i], upper[i])
			}
		}
	}
}

func TestBarsOfALogarithmCoverEverySizeAndStayPositive(t *testing.T) {
	const rows, noise = 2000, 0.1
	random, b := rand.New(rand.NewPCG(1, 1)), NewBars(quantity.Quantity{Name: "y"}, false)
	b.Scales[0].Transform = transform.Transform{Kind: transform.Log, Unit: 1}
	for range rows {
		y := math.Pow(1e7, random.Float64())
		b.Rank([]float64{y * math.Exp(noise*random.NormFloat64())}, Estimate{Values: []float64{y}})
	}
	if err := b.Finish(0.9); err != nil {
		t.Fatal(err)
	}
	lower, upper := []float64{0}, []float64{0}
	for _, y := range []float64{1, 1e7} {
		b.Bounds(lower, upper, Estimate{Values: []float64{y}})
		got := []float64{math.Log(y / lower[0]), math.Log(upper[0] / y)}
		if !expect.AllNear(got, []float64{1.645 * noise, 1.645 * noise}, 0.01) {
			t.Errorf("%g has the bounds %g and %g", y, lower[0], upper[0])
		}
	}
}
