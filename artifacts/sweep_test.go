package artifacts

import (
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

func TestRandomRowsWithAFewKindsAreSplitAtRandom(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	train, test := splitOf(t, 100, func(i int) (a, b float64) { return float64(i % 3), random.Float64() })
	if len(test[0]) != 20 || !slices.Contains(train[0], 1) {
		t.Errorf("the test rows have the kinds %v", test[0])
	}
}
