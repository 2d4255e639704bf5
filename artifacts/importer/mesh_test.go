package importer

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/formats"
	"fnmflow/artifacts/importer/meshfile"
	"fnmflow/quantity/mesh"
)

func TestNaturalOrder(t *testing.T) {
	want := []string{"a/9/x", "a/10/x", "run-02", "run-2", "run-2b", "run-10", "run-100000000000000000000", "run-a"}
	got := slices.Clone(want)
	slices.Reverse(got)
	slices.SortFunc(got, compareNaturally)
	if !slices.Equal(got, want) {
		t.Errorf("the order is %q", got)
	}
}

// Run n has the load n, and a triangle with the width n and the height n − 2, so only run 2 is flat.
func TestEachMeshMeetsItsRow(t *testing.T) {
	t.Chdir(t.TempDir())
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, n := range []float64{2, 9, 10} {
		m := &mesh.Mesh{Dim: 3, Points: []float64{0, 0, 0, n, 0, 0, 0, 1, n - 2}}
		m.AddCell(mesh.Triangle, 0, 1, 2)
		file, err := os.Create(fmt.Sprintf("run-%v.vtu", n))
		must(err)
		must(meshfile.WriteVTU(file, m, []mesh.Field{{Name: "u", Channels: 1, Values: []float64{n, n, n}}}))
		must(file.Close())
	}
	for _, table := range []string{
		"load,other\n2,0.5\n9,0.5\n10,0.5\n",
		"run,load\n10,10.0\n002,2.0\n9,9.0\n",
		"case,load\nrun-9.vtu,9\nrun-10.vtu,10\nrun-2.vtu,2\n",
		"id,load\nrun-9,9\nrun-10,10\nrun-11,11\nrun-2,2\n",
	} {
		must(os.WriteFile("runs.csv", []byte(table), 0o600))
		im, err := Open(t.Context(), Request{AllowNaN: true, Inputs: []Input{
			{Name: "shell", IsMesh: true, Files: FindMeshFiles("*.vtu"), Source: formats.Source{Path: "*.vtu"}},
			{Name: "z", Source: formats.Source{Path: "runs.csv"}},
		}})
		must(err)
		defer im.Close()
		provenance := func() (artifacts.Provenance, error) { return artifacts.Provenance{}, nil }
		failed, err := im.Write(t.Context(), "all.parquet", provenance, func(int) {})
		must(err)
		data, err := artifacts.OpenWithMeshes("all.parquet")
		must(err)
		defer data.Close()
		rows, err := data.Read([]string{"z", "shell", "u"}, nil)
		must(err)
		if rows.Len()-failed != 3 {
			t.Errorf("%q gives %d rows, of which %d failed", table, rows.Len(), failed)
		}
		for i, failure := range rows.Failures {
			s := rows.Samples(i)
			if load := s[0][0]; failure == "" && (s[1][3] != load || s[1][8] != load-2 || s[2][0] != load) {
				t.Errorf("%q gives the row %v", table, s)
			}
		}
	}
}
