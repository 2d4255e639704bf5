package main

import (
	"fmt"
	"os/exec"
	"slices"
	"testing"

	"fnmflow/artifacts"
	"fnmflow/quantity"
	"fnmflow/stages/internal/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m, "split-data", main) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Each of 50 inputs occurs in two rows with different outputs, and a last row has failed.
func TestRowsWithOneInputFallOnOneSide(t *testing.T) {
	t.Chdir(t.TempDir())
	header := artifacts.Header{Columns: artifacts.ColumnsOf(quantity.Quantity{Name: "x"}, quantity.Quantity{Name: "y"})}
	note := artifacts.Column{Quantity: quantity.Quantity{Name: "note"}, Type: artifacts.Text}
	header.Columns = append(header.Columns, note)
	w := must(artifacts.Create("all.parquet", header))
	for id := range int64(100) {
		values := [][]float64{{float64(id % 50)}, {float64(id)}}
		must(0, w.Append(artifacts.Row{ID: id, Values: values, Texts: []string{fmt.Sprint(id)}}))
	}
	must(0, w.Append(artifacts.Row{ID: 100, Failure: "diverged", Texts: []string{"100"}}))
	must(0, w.Commit())

	testIDs := func(seed string) []int64 {
		must(exec.Command("split-data", "--data", "all.parquet", "--input", "x", "--seed", seed,
			"--train", "a.parquet", "--test", "b.parquet").Output())
		trainFile, testFile := must(artifacts.Open("a.parquet")), must(artifacts.Open("b.parquet"))
		defer trainFile.Close()
		defer testFile.Close()
		train, test := must(trainFile.Read([]string{"x"}, nil)), must(testFile.Read([]string{"x", "y"}, nil))
		if train.Len() != 81 || test.Len() != 20 || train.Failures[80] != "diverged" {
			t.Fatalf("%d training and %d test rows", train.Len(), test.Len())
		}
		for i, note := range must(testFile.Texts("note")) {
			id := test.IDs[i]
			if slices.Contains(train.Values[0], test.Values[0][i]) || test.Values[1][i] != float64(id) ||
				note != fmt.Sprint(id) {
				t.Errorf("the test row with id %d is in training too, or is changed", id)
			}
		}
		return test.IDs
	}
	if first := testIDs("1"); !slices.Equal(first, testIDs("1")) || slices.Equal(first, testIDs("2")) {
		t.Error("the seed does not decide the split")
	}
}
