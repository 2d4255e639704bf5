package recall

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"fnmflow/artifacts"
)

// A trip is what storing a value does to it.
type trip func(float64) float64

func text(format string) trip {
	return func(v float64) float64 {
		v, _ = strconv.ParseFloat(fmt.Sprintf(format, v), 64)
		return v
	}
}

func exact(v float64) float64  { return v }
func single(v float64) float64 { return float64(float32(v)) }

// row has values from 1 to 2, of which the second is 10⁹ times smaller if tiny.
func row(number, dim int, tiny bool, through trip) [][]float64 {
	random, values := rand.New(rand.NewPCG(1, uint64(number))), make([]float64, dim)
	for j := range values {
		v := 1 + random.Float64()
		if tiny && j == 1 {
			v *= 1e-9
		}
		values[j] = through(v)
	}
	return [][]float64{values}
}

func TestRoundedRowsAreKnownAndFreshOnesAreNot(t *testing.T) {
	const rows = 300
	for _, c := range []struct {
		name            string
		dim             int
		tiny            bool
		stored, queried trip
		known           int
	}{
		{"ten digits", 2, false, exact, text("%.10g"), rows},
		{"six digits", 6, true, exact, text("%.6g"), rows},
		{"four decimals", 3, false, exact, text("%.4f"), rows},
		{"single precision", 1000, true, exact, single, rows},
		{"trained on text", 3, true, text("%.6g"), exact, rows},
		{"one value of fifteen digits", 1, false, exact, text("%.15g"), rows},
		{"too few digits to tell", 1, false, exact, text("%.5g"), 0},
	} {
		sizes := [][]float64{row(0, c.dim, c.tiny, exact)[0]}
		made := New(sizes)
		for number := range rows {
			made.Add(row(number, c.dim, c.tiny, c.stored))
		}
		made.Finish()
		index, err := Open(sizes, map[string]artifacts.Array{arrayName: made.Array()})
		if err != nil {
			t.Fatal(err)
		}
		var known [2]int
		for number := range 2 * rows {
			if index.Has(row(number, c.dim, c.tiny, c.queried)) {
				known[number/rows]++
			}
		}
		if known != [2]int{c.known, 0} {
			t.Errorf("%s: knows %d of its rows and %d fresh ones", c.name, known[0], known[1])
		}
	}
}

func TestASmallStepInOneValueMakesAnotherRow(t *testing.T) {
	index := New(row(0, 20, true, exact))
	for number := range 50 {
		index.Add(row(number, 20, true, exact))
	}
	index.Finish()
	for j := range 20 {
		stepped := slices.Clone(row(7, 20, true, exact)[0])
		stepped[j] *= 1 + 1e-7
		if index.Has([][]float64{stepped}) {
			t.Errorf("a step in value %d goes unnoticed", j)
		}
	}
}
