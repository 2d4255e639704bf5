package runner

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"
)

func TestAnEditTouchesOnlyTheCommandsItChanges(t *testing.T) {
	for _, c := range []struct{ name, from, to, want string }{
		{"respelt and reordered", "modes: 4, learning-rate: 1e-3", "learning-rate: 0.0010, modes: 4", ""},
		{"an alias", "{kl-dim: 2, grid: 25}\ngroups:\n  low: {}",
			"&base {kl-dim: 2, grid: 25}\ngroups:\n  low: *base", ""},
		{"one model's setting", "width: 16", "width: 17", "train_high_MLP_n12_s1 train_low_MLP_n12_s1"},
		{"a setting that only FNMs take", "modes: 4", "modes: 5", "train_high_F2F_n12_s1 train_low_F2F_n12_s1"},
		{"one group's setting", "kl-dim: 20", "kl-dim: 21", "sample_high_test sample_high_train"},
		{"the test size", "test-size: 6", "test-size: 7", "sample_high_test sample_low_test"},
		{"a smaller size", "[12]", "[12, 8]",
			"evaluate_high_F2F_n8_s1 evaluate_high_MLP_n8_s1 evaluate_low_F2F_n8_s1 evaluate_low_MLP_n8_s1 " +
				"report train_high_F2F_n8_s1 train_high_MLP_n8_s1 train_low_F2F_n8_s1 train_low_MLP_n8_s1"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			before, longAgo := mustLoad(t, tiny), time.Unix(1e9, 0)
			must(t, before.WriteMake(t.Context()))
			for _, s := range before.Steps {
				must(t, os.Chtimes(before.recordFile(s.Output), longAgo, longAgo))
			}
			after := mustLoad(t, edited(t, c.from, c.to))
			must(t, after.WriteMake(t.Context()))
			var touched []string
			for _, s := range after.Steps {
				info, err := os.Stat(after.recordFile(s.Output))
				must(t, err)
				if info.ModTime().After(longAgo) {
					touched = append(touched, s.Name)
				}
			}
			slices.Sort(touched)
			if got := strings.Join(touched, " "); got != c.want {
				t.Errorf("touched %q, want %q", got, c.want)
			}
		})
	}
}

func TestACommandFileFollowsItsOutputFromStepToStep(t *testing.T) {
	t.Chdir(t.TempDir())
	const data = "runs/tiny/data/low_test.parquet"
	whole := mustLoad(t, tiny)
	must(t, whole.WriteMake(t.Context()))
	must(t, mustLoad(t, tiny+"shards: 2\n").WriteMake(t.Context()))
	if record, _ := whole.record(whole.Makers[data]); holds(whole.recordFile(data), []byte(record)) {
		t.Error("back without shards, Make would take the merged file for the solver's")
	}
}

func TestANameIsNeverSyntax(t *testing.T) {
	const name = `l'été $(x) ${y} "q" #1; a=b, 50% \ *.csv`
	quoted := "'" + strings.ReplaceAll(name, "'", "''") + "'"
	p := loadOwn(t, strings.Replace(importedExperiment, "p.csv", quoted, 1), name)
	must(t, p.WriteMake(t.Context()))
	importer := p.Steps[0]
	words, err := exec.Command("sh", "-c", `printf '%s\n' `+importer.Command()).Output()
	must(t, err)
	if got := strings.Split(strings.TrimSpace(string(words)), "\n")[1:]; !slices.Equal(got, importer.Args) {
		t.Errorf("the shell reads %q, want %q", got, importer.Args)
	}
	if target, _ := os.Readlink(p.OnDisk(p.sourceLink(name))); target != p.OnDisk(name) {
		t.Errorf("the record's link leads to %q", target)
	}
	var dvc struct {
		Stages map[string]struct{ Cmd string }
	}
	must(t, yaml.Unmarshal(p.dvcStages(), &dvc))
	if got := dvc.Stages["import_a"].Cmd; got != strings.Replace(importer.Command(), "${", `\${`, 1) {
		t.Errorf("DVC runs %q", got)
	}
}
