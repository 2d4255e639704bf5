package external

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"fnmflow/artifacts"
)

func appendTo(t *testing.T, path string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	earlier, _ := os.ReadFile(path)
	must(t, os.WriteFile(path, append(earlier, '#'), 0o777))
}

// identityIn returns the identity of a solver in root whose command is sh -c script.
func identityIn(t *testing.T, root, script string) uint64 {
	t.Helper()
	path := filepath.Join(root, "solver.yaml")
	const text = "{command: [sh, -c, %q], untracked: [case/scratch, '*/*.log'], time-limit: 1, outputs: {y: {}}}"
	must(t, os.WriteFile(path, fmt.Appendf(nil, text, strings.ReplaceAll(script, "ROOT", root)), 0o666))
	solver, err := Read(path)
	must(t, err)
	tracked, err := solver.track(solver.simulation, filepath.Join(root, "out.runs"))
	must(t, err)
	return tracked.identity
}

func TestAChangeCountsWhereverTheCommandNamesIt(t *testing.T) {
	for _, c := range []struct {
		script, changed string
		counts          bool
	}{
		{"sh ROOT/case/sim.sh > out.log", "case/sim.sh", true},
		{"cd ROOT/case&&sh sim.sh", "case/sim.sh", true},
		{"ROOT/case", "case/deep/new.txt", true},
		{"ROOT/case", "linked/mesh", true},
		{`sh "ROOT/old case"/sim.sh -v`, "old case/sim.sh", true},
		{`sh ROOT/old\ case/sim.sh`, "old case/sim.sh", true},
		{"exec(open('ROOT/case/sim.sh').read())", "case/sim.sh", true},
		{`run '{"script": "ROOT/case/sim.sh"}'`, "case/sim.sh", true},
		{"open('ROOT/case/'+name)", "case/sim.sh", true},
		{"LIBS=/nowhere:ROOT/case run", "case/sim.sh", true},
		{"run -IROOT/case", "case/sim.sh", true},
		{"run <ROOT/case/sim.sh", "case/sim.sh", true},
		{"sh ~/case/sim.sh", "case/sim.sh", true},
		{`sh "${HOME}/case/sim.sh"`, "case/sim.sh", true},
		{"sh ../../case/sim.sh", "case/sim.sh", true},
		{"cat ROOT/case/*.sh", "case/sim.sh", true},
		{"run ROOT/case/mesh-{n}.msh", "case/mesh-3.msh", true},
		{"nice simulate > log", "bin/simulate", true},

		{"sh ROOT/case/sim.sh", "case/other.sh", false},
		{"echo 1 / 2 /{n} /dev/null /tmp >> ROOT/case/sim.sh", "case/sim.sh", false},
		{"ROOT/case", "case/scratch/a", false},
		{"ROOT/case/scratch/a", "case/scratch/a", false},
		{"ROOT/case", "case/a.log", false},
		{"ROOT", "case/__pycache__/a.pyc", false},
		{"ROOT", "out.runs/0123456789abcdef/results.json", false},
		{"ROOT", "out.time.json", false},
	} {
		root := t.TempDir()
		t.Setenv("HOME", root)
		t.Setenv("PATH", root+"/bin:/usr/bin:/bin")
		for _, file := range []string{"case/sim.sh", "old case/sim.sh", "linked/mesh", "bin/simulate", "out.runs/a"} {
			appendTo(t, filepath.Join(root, file))
		}
		must(t, os.Symlink("../linked", root+"/case/link"))
		must(t, os.Symlink("../case", root+"/linked/loop"))
		before := identityIn(t, root, c.script)
		appendTo(t, filepath.Join(root, c.changed))
		if counts := identityIn(t, root, c.script) != before; counts != c.counts {
			t.Errorf("under %q, a change of %s counts: %v", c.script, c.changed, counts)
		}
	}
}

func TestADataSetCountsOnlyIfItIsNamedItself(t *testing.T) {
	root := t.TempDir()
	const folder, file = "ROOT", "ROOT/out.parquet"
	before := map[string]uint64{folder: identityIn(t, root, folder), file: identityIn(t, root, file)}
	w, err := artifacts.Create(filepath.Join(root, "out.parquet"), artifacts.Header{})
	must(t, err)
	must(t, w.Commit())
	for script, want := range map[string]bool{folder: false, file: true} {
		if counts := identityIn(t, root, script) != before[script]; counts != want {
			t.Errorf("under %q, a new data set counts: %v", script, counts)
		}
	}
}

// A package manager or an archive may give the new file the size and the date of the old.
func TestAFileThatIsReplacedUnderWayIsNoticed(t *testing.T) {
	old, replacement := filepath.Join(t.TempDir(), "old"), filepath.Join(t.TempDir(), "new")
	for _, path := range []string{old, replacement} {
		appendTo(t, path)
		must(t, os.Chtimes(path, time.Unix(1, 0), time.Unix(1, 0)))
	}
	info, err := os.Stat(old)
	must(t, errors.Join(err, checkUnchanged([]source{{old, info}}), os.Rename(replacement, old)))
	if checkUnchanged([]source{{old, info}}) == nil {
		t.Error("the replacement passes for the old file")
	}
}
