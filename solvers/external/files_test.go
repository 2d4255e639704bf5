package external

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fnmflow/artifacts"
	"fnmflow/quantity"
)

func withOutput(t *testing.T, output string) *Solver {
	t.Helper()
	s, err := readSolver(t, "{command: [sh], time-limit: 1, outputs: {u: {"+output+"}}}")
	must(t, err)
	return s
}

func sample(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("../../artifacts/importer/formats/testdata", name))
	must(t, err)
	return string(content)
}

const (
	grid   = "axes: {x: {points: 2}, y: {points: 3}}"
	series = "along: t, axes: {time: {points: 3, to: 2}}"
	plane  = "axes: {t: {points: 2}, x: {points: 2}}"
)

func TestResultsAreReadOrRefusedWithTheCause(t *testing.T) {
	for _, c := range []struct{ output, content, want string }{
		{"", "\uFEFF" + `{"u": 1.5, "note": "NaN", "unused": -Infinity}`, "[1.5]"},
		{"key: a/b, size: 2", `{"a": {"b": [1, 2]}}`, "[1 2]"},
		{grid, `{"u": [[1, 2, 3], [4, 5, 6]]}`, "[1 2 3 4 5 6]"},
		{grid, `{"u": [1, 2, 3, 4, 5, 6]}`, "[1 2 3 4 5 6]"},
		{grid, `{"u": [[1, 4], [2, 5], [3, 6]]}`, "[3 2], where the solver file declares the shape [2 3]"},
		{grid, `{"u": [[1, 2, 3], [4, 5]]}`, "u is ragged"},
		{"", `{"u": [1, 2]}`, "declares one number; give it a size or axes"},
		{"", `{"u": []}`, "u holds [], which is not a number"},
		{"", `{"u": "1.5"}`, `u holds "1.5", which is not a number`},
		{"", `{"u": null}`, "u has NaN or Inf at position 0"},
		{"", `{"u": 1.`, "results.json: is not JSON"},
		{"file: r.csv", "v;u\r\n1;2,5\r\n", "[2.5]"},
		{"file: r.csv", "2.5\n", "[2.5]"},
		{"file: r.csv", "v,w\n1,2\n", `has no column "u"`},
		{"file: r.csv", "u\nnan\n", "u has NaN or Inf at position 0"},
		{"file: r.csv, size: 2", "1,5\n", "[1 5]"},
		{"file: r.csv, columns: [c, a]", "a,b,c\n1,ok,3\n", "[3 1]"},
		{"file: r.csv, columns: [p, q], axes: {x: {points: 2}}", "x,p,q\n0,1,2\n1,3,4\n", "[1 2 3 4]"},
		{"file: r.csv, " + grid, "0,1,2\n0.5,0.25,1\n", "[0 1 2 0.5 0.25 1]"},
		{"file: r.csv, " + grid, "1,2,3\n4,5\n", "r.csv: "},
		{"file: r.dat, size: 2", "# Time\tu\n1\t0.5\n2\t0.4\n", "[0.5 0.4]"},
		{"file: r.out", ` {"u": 3}`, "[3]"},
		{"size: 2", "[4, -5]", "[4 -5]"},
		{"columns: [u]", `{"u": 3}`, "has no columns to choose from"},
		{"missing: [-1, 99]", `{"u": 99}`, "results.json: u is 99"},
		{"file: r, " + grid, sample(t, "fortran.npy"), "[0 1 2 3 4 5]"},
		{"file: r, columns: [u], " + grid, sample(t, "fortran.npy"), "has no columns to choose from"},
		{"file: r, key: packed, " + grid, sample(t, "classic.nc"), "[0 1 2 3 4 5]"},
		{"file: r, " + grid, sample(t, "classic.nc"), `choose one as the output's key from "a"`},
		{"file: r, key: der(h), size: 2", sample(t, "modelica.mat"), "[2 5]"},
		{"file: r, columns: [down, k], axes: {t: {points: 2}}", sample(t, "modelica.mat"), "[-1 7.5 -4 7.5]"},
		{"file: r, columns: [c], size: 2", sample(t, "table.csv.gz"), "[2 5]"},
		{"last: 1", `{"u": [1, 2, 3]}`, "[3]"},
		{"file: r, last: 1", "t,u\n1,nan\n2,5\n", "[5]"},
		{"file: r, last: 2, columns: [3, 2]", "# t a b\n1 9 9\n2 1 2\n3 2 4\n", "[3 1.5]"},
		{"file: r, last: 1, columns: [a, b]", "a,b\n1,2\n", "[1 2]"},
		{"file: r, last: 3", "u\n1\n2\n", "has u 2 times, too few"},
		{"file: r, last: 1", "1 2.5\n3 4.5\n", "has the shape [2 2], where the solver file declares rows of 1"},
		{"pattern: energy", "energy = 1\r\nenergy: -2.5D-03, done\r\n", "[-0.0025]"},
		{"pattern: 'total .*'", " total volume:\n\n   1.5E+03\n", "[1500]"},
		{"pattern: energy, last: 2", "energy 1\nenergy 2\nenergy 4\n", "[3]"},
		{`pattern: '^F=(.{7})(.{8})'`, "x\nF=1.0E+00-2.0E+00\n", "[1 -2]"},
		{"pattern: energy", "energy = 1\nenergy = NaN\n", "u has NaN or Inf"},
		{"pattern: energy", "energy = failed\n", `finds "failed", which is no number`},
		{"pattern: energy", "energy = 1,500\n", `finds "1,500", which is no number`},
		{"pattern: energy", "power = 1\n", "log.txt: has nothing that matches"},
		{`pattern: 'E=([\d.]+)'`, "E=1.5e-3\n", "only part of one"},
		{`pattern: 'E.*?([\d.]+)'`, "E = -1.5\n", "only part of one"},
		{`pattern: 'E.*(\d+)'`, "E = 15\n", "only part of one"},
		{"file: r, " + series, "t,u\n0,0\n0.25,1\n1,4\n1,10\n2.5,40\n", "[0 10 30]"},
		{"file: r, columns: [a, b], " + series, "a,t,b\n0,0,4\n2,1.9999999999999999,0\n", "[0 4 1 2 2 0]"},
		{series, `{"t": [-2, 2], "u": [0, 4]}`, "[2 3 4]"},
		{series, `{"t": [0, 2], "u": [0, 4, 5]}`, "has 3 rows of u and 2 of t"},
		{"file: r, " + series, "t,u\n0,0\n1.9,1\n", "t runs from 0 to 1.9, and u needs 0 to 2"},
		{"file: r, " + series, "t,u\n0,0\n3,1\n2,1\n", "t falls from 3 to 2 in row 3"},
		{"missing: [-1], " + series, `{"t": [0, 0.5, 1.5, 2], "u": [1, -1, 3, 4]}`, "u is -1"},
		{"along: t, " + plane, `{"t": [0, 2], "u": [[0, 2], [4, 8]]}`, "[0 2 2 5]"},
		{"along: [t, x], " + plane, `{"t": [0, 1], "x": [0, 0.5, 2], "u": [[0, 1, 4], [0, 2, 8]]}`, "[0 2 0 4]"},
		{"along: [t, x], " + plane, `{"t": [0, 1], "x": [0, 1, 2], "u": [[0, 0], [1, 2], [4, 8]]}`, "the shape [2 3]"},
		{"file: r, along: [t, x], " + plane, "x,t,u\n1,2,8\n0,0,0\n1,0,2\n0,2,4\n", "[0 2 2 5]"},
		{"file: r, along: t, " + plane, "t,x,u\n0,0,0\n0,1,2\n2,0,4\n2,1,8\n", "if it is a long table"},
		{"file: r, along: [t, x], " + plane, "t,x,u\n0,0,0\n0,1,2\n2,0,4\n", "its 2 of t by 2 of x needs 4"},
		{"file: r, along: [t, x], " + plane, "t,x,u\n0,0,0\n0,1,2\n2,0,4\n2,0,8\n", "t and x in rows 3 and 4"},
		{"file: r, " + series, "t,u\n0,1\n0,2\n0,3\n2,4\n2,5\n2,6\n", "has several rows at each t"},
		{"along: t, axes: {t: &a {points: 2}, x: *a, y: *a, z: *a}", `{"t": [0, 2], "u": [[0, 1, 2, 3, 4, 5, 6, 7], ` +
			`[20, 21, 22, 23, 24, 25, 26, 27]]}`, "[0 10 1 11 2 12 3 13 4 14 5 15 6 16 7 17]"},
		{"file: r.npy", "\x93NUMPY\x01\x00", "r.npy: is cut off"},
	} {
		s, folder := withOutput(t, c.output), t.TempDir()
		must(t, os.WriteFile(filepath.Join(folder, s.outputs[0].file), []byte(c.content), 0o666))
		dst := quantity.NewSamples(s.Outputs())
		err := s.readResults(dst, folder)
		got := fmt.Sprint(dst[0])
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) || strings.Contains(got, folder) {
			t.Errorf("{%s} of %q: got %s, want %s", c.output, c.content, got, c.want)
		}
	}
}

func TestParametersAreWrittenExactly(t *testing.T) {
	sample := []parameter{
		{"a", nil, []float64{0.1 + 1e-16}, 0, ""},
		{"b", nil, []float64{-3e6}, 0, ""},
		{"seed", nil, []float64{MaxExact}, MaxExact + 1, ""},
		{"u", []int{2, 3}, []float64{1, 2, 3, 4, 5, 6e-30}, 0, ""},
	}
	folder := t.TempDir()
	for _, format := range fileFormats {
		must(t, (&Solver{format: format}).writeParameters(folder, sample))
	}
	for file, want := range map[string]string{
		"parameters.json": `{"a":0.1000000000000001,"b":-3000000,"seed":9007199254740993,` +
			`"u":[[1,2,3],[4,5,6e-30]]}` + "\n",
		"parameters.csv": "a,b,seed\n0.1000000000000001,-3000000,9007199254740993\n",
		"seed.npy":       string(artifacts.NpyHeader(artifacts.Int64, nil)) + "\x01\x00\x00\x00\x00\x00\x20\x00",
		"u.csv":          "1,2,3\n4,5,6e-30\n",
	} {
		if got, err := os.ReadFile(filepath.Join(folder, file)); string(got) != want {
			t.Errorf("%s holds %q (%v), want %q", file, got, err, want)
		}
	}
	got := [][]float64{make([]float64, 6)}
	must(t, withOutput(t, "file: u.npy, "+grid).readResults(got, folder))
	if fmt.Sprint(got[0]) != "[1 2 3 4 5 6e-30]" {
		t.Errorf("u.npy holds %v", got[0])
	}
	words := []string{"run", "--b={b}", "{seed}", "{u} {print}"}
	command := strings.Join(command{words: words}.fill(sample), " ")
	if command != "run --b=-3000000 9007199254740993 {u} {print}" {
		t.Errorf("the command is %s", command)
	}
}
