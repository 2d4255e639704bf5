package runner

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

// makeInWholeSeconds is makeData with a Make that sees only whole seconds: it cuts the fraction off every time.
func makeInWholeSeconds(t *testing.T, folder string) string {
	t.Helper()
	p := plan(t, folder)
	must(t, update(p.OnDisk("after.sh"), []byte(`touch -t "$(date +%Y%m%d%H%M.%S)" $word`)))
	for _, pattern := range []string{"*-data", "runs/.cmd/*", "runs/data/*"} {
		files, err := filepath.Glob(p.OnDisk(pattern))
		must(t, err)
		for _, file := range files {
			info, err := os.Stat(file)
			must(t, err)
			must(t, os.Chtimes(file, time.Time{}, info.ModTime().Truncate(time.Second)))
		}
	}
	ran, err := runMake(t, p, "none")
	must(t, err)
	return ran
}

func TestAChangeWithinTheSecondOfAnOutputIsSeen(t *testing.T) {
	t.Parallel()
	write := func(text string) func(string) error {
		return func(file string) error { return os.WriteFile(file, []byte(text), 0o666) }
	}
	cases := subtests{t: t}
	defer cases.Wait()
	for _, c := range []struct {
		name, file string
		change     func(file string) error
		want       string
	}{
		{"a setting", "experiment.yaml", write(importedExperiment + "test-fraction: 0.5"), "split-data"},
		{"a file of the user's", "p.csv", write("1"), "import-data split-data"},
		{"a binary", "split-data", write("new"), "split-data"},
		{"an output, deleted", "runs/data/a_all.parquet", os.Remove, "import-data split-data"},
		{"an output, written by hand", "runs/data/a_all.parquet", write("1"), "split-data"},
	} {
		cases.start(c.name, func(t *testing.T) {
			p := withStandIns(t)
			time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) // so that a whole second is left
			makeInWholeSeconds(t, p.Root)
			must(t, c.change(p.OnDisk(c.file)))
			for _, want := range []string{c.want, ""} {
				if ran := makeInWholeSeconds(t, p.Root); ran != want {
					t.Errorf("%q ran, want %q", ran, want)
				}
			}
		})
	}
}
