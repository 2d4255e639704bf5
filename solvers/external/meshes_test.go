package external

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fnmflow/quantity"
)

const triangle = `# vtk DataFile Version 3.0
a triangle
ASCII
DATASET UNSTRUCTURED_GRID
POINTS 3 double
0 0 0 2 0 0 0 1 0
CELLS 1 4
3 0 1 2
CELL_TYPES 1
5
CELL_DATA 1
SCALARS p double
LOOKUP_TABLE default
7
POINT_DATA 3
VECTORS u double
1 2 3 4 5 6 7 8 9
`

func TestMeshesAreReadOrRefusedWithTheCause(t *testing.T) {
	for _, c := range []struct{ field, from, to, want string }{
		{"u: {on: m, size: 3}", "", "", "[[0 0 2 0 0 1] [5] [3] [0 1 2] [1 2 3 4 5 6 7 8 9]]"},
		{"v: {on: m, key: u, columns: [3, 1]}", "", "", "[3 1 6 4 9 7]]"},
		{"p: {on: m, per: cell}", "", "", "[7]]"},
		{"u: {on: m, size: 3, file: other.vtk}", "", "", "other.vtk: has another mesh than m"},
		{"p: {on: m}", "", "", `has "p" on the cells; give p "per: cell"`},
		{"u: {on: m}", "", "", `has 3 components of "u", where u declares 1`},
		{"w: {on: m}", "", "", `has no array "w"; the keys there are [`},
		{"u: {on: m, size: 3}", "8 9", "8 nan", "u has NaN or Inf at position 8"},
		{"u: {on: m, size: 3}", "0 1 0\n", "0 1 1\n", "has points off the plane z = 0"},
		{"u: {on: m, size: 3}", "7 8 9\n", "", "m.vtk: it is cut off"},
	} {
		s, err := readSolver(t, "{command: [sh], time-limit: 1, outputs: {m: {mesh: 2D, file: m.vtk}, "+c.field+"}}")
		must(t, err)
		folder := t.TempDir()
		must(t, os.WriteFile(filepath.Join(folder, "m.vtk"), []byte(strings.Replace(triangle, c.from, c.to, 1)), 0o666))
		renumbered := strings.Replace(triangle, "3 0 1 2", "3 1 2 0", 1)
		must(t, os.WriteFile(filepath.Join(folder, "other.vtk"), []byte(renumbered), 0o666))
		dst := quantity.NewSamples(s.Outputs())
		err = s.readResults(dst, folder)
		got := fmt.Sprint(dst)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) || strings.Contains(got, folder) {
			t.Errorf("%s: got %s, want %s", c.field, got, c.want)
		}
	}
}

func TestASeriesOfMeshFilesIsAFieldInTime(t *testing.T) {
	const entries = `<DataSet timestep="4" file="s10.vtk"/><DataSet timestep="0" file="s2.vtk"/>`
	collection := `<VTKFile type="Collection"><Collection>` + entries + `</Collection></VTKFile>`
	for _, c := range []struct{ file, times, from, to, want string }{
		{"all.pvd", "to: 4", "", "", "[7 8 9]]"},
		{"s*.vtk", "from: 2, to: 10", "", "", "[7 8 9]]"},
		{"s*.vtk", "from: 2, to: 6", "POINTS", "FIELD f 1\nTIME 1 1 double\n6\nPOINTS", "[7 8 9]]"},
		{"s*.vtk", "from: 2, to: 6", "", "", "hold no time and are numbered 2 to 10"},
		{"all.pvd", "to: 5", "", "", "all.pvd: the time runs from 0 to 4, and p needs 0 to 5"},
		{"all.pvd", "to: 4", "3 0 1 2", "3 1 2 0", "all.pvd: s10.vtk: it has other cells than the first step"},
		{"all.pvd", "to: 4", "2 0 0 0 1", "3 0 0 0 1", "[[0 0 2 0 0 1] "},
		{"all.pvd", "to: 4", "7 8 9\n", "", "all.pvd: s10.vtk: it is cut off"},
		{"all.pvd", "to: 4", "s10", "s11", "all.pvd: s11.vtk: no such file"},
		{"all.pvd", "to: 4", `"4"`, `"0" part="1"`, "its steps have several parts"},
		{"t*.vtk", "to: 4", "", "", "t*.vtk: was not written"},
	} {
		s, err := readSolver(t, fmt.Sprintf("{command: [sh], time-limit: 1, outputs: {m: {mesh: 2D, file: %s}, "+
			"p: {on: m, per: cell, axes: {t: {points: 3, %s}}}}}", c.file, c.times))
		must(t, err)
		folder, later := t.TempDir(), strings.Replace(triangle, "default\n7", "default\n9", 1)
		must(t, os.WriteFile(filepath.Join(folder, "s2.vtk"), []byte(triangle), 0o666))
		for name, text := range map[string]string{"s10.vtk": later, "all.pvd": collection} {
			must(t, os.WriteFile(filepath.Join(folder, name), []byte(strings.Replace(text, c.from, c.to, 1)), 0o666))
		}
		dst := quantity.NewSamples(s.Outputs())
		err = s.readResults(dst, folder)
		got := fmt.Sprint(dst)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) || strings.Contains(got, folder) {
			t.Errorf("%v: got %s", c, got)
		}
	}
}
