package external

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// readSolver reads a solver file that lies beside a file run.sh.
func readSolver(t *testing.T, text string) (*Solver, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "solver.yaml")
	must(t, os.WriteFile(path, []byte(text), 0o666))
	must(t, os.WriteFile(filepath.Join(filepath.Dir(path), "run.sh"), nil, 0o666))
	return Read(path)
}

func TestBadSolverFilesAreNamedWithTheirLine(t *testing.T) {
	const good = `command: [sh, run.sh]
files: [run.sh]
time-limit: 1.5
outputs:
  u: {file: u.npy, axes: {x: {points: 5}}}
observables:
  probe: point:u@0.5
`
	_, err := readSolver(t, good)
	must(t, err)
	for _, c := range []struct{ from, to, want string }{
		{"[sh, run.sh]", "sh run.sh", `:1: found "sh run.sh", want a list`},
		{"[sh, run.sh]", "[sh, {x}]", `:1: found a mapping, want a word of the command`},
		{"[run.sh]", "[rnu.sh]", `:2: stat rnu.sh: no such file`},
		{"[run.sh]", "[../run.sh]", `:2: "../run.sh" must be a relative path to something inside its folder`},
		{"time-limit: 1.5\n", "", `:1: the key "time-limit" is missing`},
		{"1.5", "90s", `:3: found "90s", want a number above 0`},
		{"u.npy", "/tmp/u.npy", `:5: "/tmp/u.npy" must be a relative path`},
		{"u.npy", "run.sh", `:5: run.sh is among the files`},
		{"u.npy", "u.npy, missing: [none]", `:5: found "none", want a number`},
		{"u.npy", "u.npy, size: 2000000000", `:5: "u" has 10000000000 values, and the limit is 16777216`},
		{"files:", "commands: [[sh]]\nfiles:", `:2: commands takes the place of command`},
		{"files: [run.sh]", "templates: [../a]", `:2: "../a" must be a relative path`},
		{"files: [run.sh]", "extract: {files: [run.sh]}", `:2: the key "command" is missing`},
		{"u.npy", "u.npy, pattern: 'a('", ":5: error parsing regexp: missing closing ): `a(`"},
		{"u.npy", "u.npy, pattern: a", `:5: "u" has 5 values, and its pattern finds 1`},
		{"axes: {x: {points: 5}}", "along: t", `:5: along needs axes`},
		{"axes: {x: {points: 5}}", "on: m", `:5: there is no mesh "m" among the outputs above "u"`},
		{"point:u@0.5", "mean:u", `:7: found "mean:u", want integral:FIELD`},
		{"point:u@", "point:v@", `:7: observable "probe" needs the field "v"`},
		{"probe:", "u:", `:7: "u" is an output already`},
	} {
		_, err := readSolver(t, strings.Replace(good, c.from, c.to, 1))
		if err == nil || !strings.Contains(err.Error(), "solver.yaml"+c.want) {
			t.Errorf("got error %v, want %s", err, c.want)
		}
	}
}
