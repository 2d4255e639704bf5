package runner

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// The stand-in for a stage notes its run, and writes its output. That of the stage $1 first runs the script during.sh.
// Each runs after.sh on what it wrote.
const standIn = `stage=${2##*/}
echo $stage >>trace
if [ $stage = "$1" ]; then sleep 0.02; . ./during.sh; sleep 0.02; fi
for word; do
	case $previous in --out | --train | --test) mkdir -p ${word%/*}; echo >$word; . ./after.sh;; esac
	previous=$word
done`

// withStandIns plans importedExperiment in a folder whose stages are empty files.
func withStandIns(t *testing.T) Runner {
	t.Helper()
	p := loadOwn(t, importedExperiment, "import-data", "split-data", "after.sh")
	must(t, update(p.OnDisk("stand-in.sh"), []byte(standIn)))
	return p
}

// plan writes the rules again, with the folder's own empty files for binaries.
func plan(t *testing.T, folder string) Runner {
	t.Helper()
	p, err := Load(folder)
	must(t, err)
	must(t, link(p.OnDisk(p.Bin), folder))
	must(t, p.writeRules(t.Context()))
	return p
}

// makeData plans, and has the real Make bring the training data up to date. It returns the stages that ran.
func makeData(t *testing.T, folder, editedStage, during string) (ran string, err error) {
	t.Helper()
	p := plan(t, folder)
	must(t, update(p.OnDisk("during.sh"), []byte(during)))
	return runMake(t, p, editedStage)
}

func runMake(t *testing.T, p Runner, editedStage string) (ran string, err error) {
	t.Helper()
	must(t, update(p.OnDisk("trace"), nil))
	err = exec.Command("make", "-C", p.Root, "--old-file=runs/rules.mk", "-f", "runs/rules.mk",
		"runs/data/a_train.parquet", "RUN=sh stand-in.sh "+editedStage).Run()
	trace, _ := os.ReadFile(p.OnDisk("trace"))
	time.Sleep(20 * time.Millisecond) // a tick of the file system's clock
	return strings.Join(strings.Fields(string(trace)), " "), err
}

func TestAChangeDuringAStepLeavesItStale(t *testing.T) {
	t.Parallel()
	cases := subtests{t: t}
	defer cases.Wait()
	for _, c := range []struct{ name, stage, during, want string }{
		{"a file of the user's", "import-data", "echo 1 >p.csv", "import-data split-data"},
		{"such a file, and back", "import-data", "mv p.csv kept; echo 1 >p.csv; mv kept p.csv",
			"import-data split-data"},
		{"the record", "split-data",
			"cd runs/.cmd; cp data_a_train.parquet same; mv same data_a_train.parquet; cd ../..", "split-data"},
		{"an earlier step's output", "split-data", "echo 1 >runs/data/a_all.parquet", "split-data"},
		{"that, written before the step", "split-data",
			"echo 1 >new; touch -r runs/data/a_all.parquet new; mv new runs/data/a_all.parquet", "split-data"},
	} {
		cases.start(c.name, func(t *testing.T) {
			p := withStandIns(t)
			if _, err := makeData(t, p.Root, c.stage, c.during); err == nil {
				t.Error("Make went on")
			}
			output := map[string]string{"import-data": "a_all", "split-data": "a_train"}[c.stage]
			if _, err := os.Stat(p.OnDisk("runs/data/" + output + ".parquet")); err != nil {
				t.Errorf("Make left no output: %v", err)
			}
			for _, want := range []string{c.want, ""} {
				if ran, err := makeData(t, p.Root, "none", ""); ran != want || err != nil {
					t.Errorf("%q ran, want %q; error %v", ran, want, err)
				}
			}
		})
	}
}

func TestAStepOutlivesChmodAndHardLinks(t *testing.T) {
	t.Parallel()
	p := withStandIns(t)
	during := "chmod -R u+w split-data runs/.cmd; ln runs/data/a_all.parquet backup"
	for _, want := range []string{"import-data split-data", ""} {
		if ran, err := makeData(t, p.Root, "split-data", during); ran != want || err != nil {
			t.Errorf("%q ran, want %q; error %v", ran, want, err)
		}
	}
}

func TestAUsersFileCountsByItsContent(t *testing.T) {
	defer func(usual time.Duration) { settlingTime = usual }(settlingTime)
	settlingTime = 0
	p := withStandIns(t)
	longAgo := time.Unix(1e9, 0)
	for _, c := range []struct {
		content string
		date    time.Time
		want    string
	}{
		{"1", longAgo, "import-data split-data"},
		{"2", longAgo, "import-data split-data"},
		{"2", time.Now().Add(time.Hour), ""},
	} {
		must(t, update(p.OnDisk("p.csv"), []byte(c.content)))
		must(t, os.Chtimes(p.OnDisk("p.csv"), c.date, c.date))
		if ran, err := makeData(t, p.Root, "none", ""); ran != c.want || err != nil {
			t.Errorf("%+v: %q ran; error %v", c, ran, err)
		}
	}
	known, _, err := hashSource(p.OnDisk("p.csv"), sourceHash{})
	must(t, err)
	if _, fresh, _ := hashSource(p.OnDisk("p.csv"), known); fresh {
		t.Error("an unchanged file was read again")
	}
}
