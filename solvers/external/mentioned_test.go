package external

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAFileIsFoundHoweverAScriptMentionsIt(t *testing.T) {
	const copied, inPlace = "command: [sh, case/run], files: [case/run]", "command: [sh, ROOT/case/run]"
	for _, c := range []struct{ solver, script, want string }{
		{copied, ". ROOT/data/steel.dat", "data/steel.dat"},
		{copied, "*INCLUDE, INPUT=ROOT/data/steel.dat\r\n", "data/steel.dat"},
		{copied, "cat ../../data/steel.dat", "data/steel.dat"},
		{copied, `cat "ROOT/data/$1.dat"`, "data/brass.dat data/steel.dat"},
		{copied, `open(os.path.join("ROOT/data", "steel.dat"))`, "data/steel.dat"},
		{copied, `open(os.environ["TABLES"] + "/steel.dat")`, "data/steel.dat"},
		{copied, "from model.laws import creep", "data/brass.dat lib/model/__init__.py lib/model/laws.py"},
		{inPlace, `. "$(dirname "$0")/beside.sh"`, "case/beside.sh"},

		{copied, "cat _ beside.sh; ls ROOT/data > ROOT/data/steel.dat; /bin/sh /etc/passwd", ""},
	} {
		root := t.TempDir()
		t.Setenv("TABLES", root+"/data")
		t.Setenv("_", root+"/data/brass.dat")
		t.Setenv("PYTHONPATH", root+"/lib")
		for file, text := range map[string]string{
			"solver.yaml": "{" + c.solver + ", time-limit: 1, outputs: {y: {}}}",
			"case/run":    c.script, "case/beside.sh": "", "data/steel.dat": "", "data/brass.dat": "", "work/a": "",
			"lib/model/__init__.py": "", "lib/model/laws.py": "open('ROOT/data/brass.dat')", "lib/model/other.py": "",
		} {
			path := filepath.Join(root, file)
			must(t, os.MkdirAll(filepath.Dir(path), 0o777))
			must(t, os.WriteFile(path, []byte(strings.ReplaceAll(text, "ROOT", root)), 0o666))
		}
		solver, err := Read(root + "/solver.yaml")
		must(t, err)
		tracked, err := solver.track(solver.simulation, root+"/work")
		must(t, err)
		var found []string
		for _, file := range tracked.mentioned {
			found = append(found, strings.TrimPrefix(file.key(), root+"/"))
		}
		slices.Sort(found)
		if got := strings.Join(found, " "); got != c.want {
			t.Errorf("%q mentions %q, want %q", c.script, got, c.want)
		}
	}
}

func TestAMentionedFileMayOnlyGrowUnderWay(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte("K=2\n"), 0o666))
	m := search{seen: map[string]bool{}}
	m.add(path)
	appendTo(t, path)
	if hashes, err := mentionedHashes(m.found); err != nil || len(hashes) != 0 {
		t.Errorf("a log gives %v and the error %v", hashes, err)
	}
	must(t, os.WriteFile(path, []byte("K=2.5\n"), 0o666))
	if _, err := mentionedHashes(m.found); err == nil {
		t.Error("an edit passes")
	}
}
