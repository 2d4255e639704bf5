package planner

import (
	"slices"
	"strings"
	"testing"
)

const tinyStudy = `study: linear
settings: {modes: 64, noise: 1e-2}
groups:
  same: {}
  rough: {test-alpha: 0.25, modes: 32}
sizes: [32, 16]
seed: 3
`

func TestAStudyHasAStepForEachGroupAndSize(t *testing.T) {
	t.Chdir(t.TempDir())
	var got []string
	for _, s := range mustLoad(t, tinyStudy).Steps {
		got = append(got, strings.ReplaceAll(s.Command(), "runs/tiny/", ""))
	}
	want := []string{
		"bin/study-linear --modes 64 --noise 0.01 --group same --sizes 16 --seed 3 --out errors/same_n16.parquet",
		"bin/study-linear --modes 32 --noise 0.01 --test-alpha 0.25 --group rough --sizes 16 --seed 3 " +
			"--out errors/rough_n16.parquet",
		"bin/study-linear --modes 64 --noise 0.01 --group same --sizes 32 --seed 3 --out errors/same_n32.parquet",
		"bin/study-linear --modes 32 --noise 0.01 --test-alpha 0.25 --group rough --sizes 32 --seed 3 " +
			"--out errors/rough_n32.parquet",
		"bin/aggregate --out report errors/same_n16.parquet errors/rough_n16.parquet " +
			"errors/same_n32.parquet errors/rough_n32.parquet",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestBadStudiesAreNamedWithTheirLine(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"linear", "cubic", `:1: found "cubic", want one of linear`},
		{"noise:", "grid:", `:2: unknown key "grid"; the keys here are: alpha, modes, noise, repetitions, test-alpha`},
		{"seed: 3", "models: {}", `:7: unknown key "models"; the keys here are: study, groups`},
		{"seed: 3", "", `:1: the key "seed" is missing`},
	} {
		t.Chdir(t.TempDir())
		_, err := load(t, strings.Replace(tinyStudy, c.from, c.to, 1))
		wantError(t, err, c.want)
	}
}
