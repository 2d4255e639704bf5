package artifacts

import (
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"fnmflow/quantity"
)

// splitOf returns the inputs of the training and the test rows, a list for each of two factors.
func splitOf(t *testing.T, rows int, row func(i int) (a, b float64)) (train, test [2][]float64) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "sweep.parquet")
	w, err := Create(path, Header{Columns: ExactColumnsOf(quantity.Quantity{Name: "a"}, quantity.Quantity{Name: "b"})})
	check(t, err)
	for i := range rows {
		a, b := row(i)
		check(t, w.Append(Row{ID: int64(i), Values: [][]float64{{a}, {b}}}))
	}
	check(t, w.Commit())
	data, err := Open(path)
	check(t, err)
	defer data.Close()
	trainRows, testRows, err := data.Split(t.Context(), []string{"a", "b"}, 0.2, 1)
	check(t, err)
	inputs := func(rows []int) [2][]float64 {
		b, err := data.Read([]string{"a", "b"}, rows)
		check(t, err)
		return [2][]float64(b.Values)
	}
	return inputs(trainRows), inputs(testRows)
}

func TestASweepIsSplitByInnerLevels(t *testing.T) {
	for _, c := range []struct{ a, b, tested int }{{5, 40, 40}, {40, 3, 40}, {20, 20, 76}, {2, 30, 12}} {
		train, test := splitOf(t, c.a*c.b, func(i int) (a, b float64) { return float64(i / c.b), float64(i % c.b) })
		if len(test[0]) != c.tested || len(train[0]) != c.a*c.b-c.tested {
			t.Errorf("%d × %d: %d training and %d test rows", c.a, c.b, len(train[0]), len(test[0]))
		}
		for row, a := range test[0] {
			if slices.Contains(train[0], a) && slices.Contains(train[1], test[1][row]) {
				t.Fatalf("%d × %d: training has both levels of the test row (%g, %g)", c.a, c.b, a, test[1][row])
			}
		}
		if slices.Min(train[0]) != 0 || slices.Max(train[0]) != float64(c.a-1) {
			t.Errorf("%d × %d: an end is held out", c.a, c.b)
		}
	}
}

func TestTheStepsOfARunFallOnOneSide(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, time := range map[string]func(i int) float64{
		"even steps":     func(i int) float64 { return float64(i % 12) },
		"adaptive steps": func(int) float64 { return random.Float64() },
	} {
		parameter := func(i int) float64 { return rand.New(rand.NewPCG(uint64(i/12), 2)).Float64() }
		train, test := splitOf(t, 25*12, func(i int) (a, b float64) { return parameter(i), time(i) })
		isTrained := func(a float64) bool { return slices.Contains(train[0], a) }
		if len(test[0]) != 5*12 || slices.ContainsFunc(test[0], isTrained) {
			t.Errorf("%s: the test rows have the parameters %v", name, test[0])
		}
	}
}

func TestRunsHaveSeveralStepsAndAField(t *testing.T) {
	const runs, times, places = 10, 6, 5
	row := func(i int) [][]float64 {
		random := rand.New(rand.NewPCG(uint64(i%runs), 2))
		field := slices.Repeat([]float64{random.Float64()}, 100)
		return [][]float64{field, {random.Float64(), float64(i / runs % times), float64(i / runs / times)}}
	}
	sweep := NewSweep(runs * times * places)
	for i := range runs * times * places {
		sweep.Add(row(i))
	}
	levels, held := sweep.HoldOut(0.2, 1), map[int]int{}
	for i := range runs * times * places {
		if levels.Has(row(i)) {
			held[i%runs]++
		}
	}
	if sizes := slices.Collect(maps.Values(held)); !slices.Equal(sizes, []int{times * places, times * places}) {
		t.Errorf("the rows held out of each run are %v", held)
	}
}

func TestASweepOfRunsIsNotHeldOutByStepsAlone(t *testing.T) {
	row := func(i int) [][]float64 {
		return [][]float64{{float64(i % 3), float64(i / 3 % 3), float64(i / 9 % 3), float64(i / 27)}}
	}
	sweep := NewSweep(27 * 12)
	for i := range 27 * 12 {
		sweep.Add(row(i))
	}
	levels, held := sweep.HoldOut(0.05, 1), map[int]int{}
	for i := range 27 * 12 {
		if levels.Has(row(i)) {
			held[i%27]++
		}
	}
	if sizes := slices.Collect(maps.Values(held)); !slices.Equal(sizes, []int{12}) {
		t.Errorf("the rows held out of each run are %v", held)
	}
}

func TestRandomRowsWithAFewKindsAreSplitAtRandom(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	train, test := splitOf(t, 100, func(i int) (a, b float64) { return float64(i % 3), random.Float64() })
	if len(test[0]) != 20 || !slices.Contains(train[0], 1) {
		t.Errorf("the test rows have the kinds %v", test[0])
	}
}
