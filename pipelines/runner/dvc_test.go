package runner

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestDVCAndMakeGetTheSameSteps(t *testing.T) {
	t.Chdir(t.TempDir())
	p := mustLoad(t, tiny)
	var dvc struct {
		Stages map[string]struct {
			Cmd  string
			Deps []string
			Outs []map[string]struct{ Persist bool }
		}
	}
	must(t, yaml.Unmarshal(p.dvcStages(), &dvc))
	rules := string(p.makeRules())
	if recipes := strings.Count(rules, "\t@$(call run,"); len(dvc.Stages) != 17 || recipes != 17 {
		t.Errorf("DVC has %d steps and Make %d, want 17", len(dvc.Stages), recipes)
	}
	for name, s := range dvc.Stages {
		for out, options := range s.Outs[0] {
			rule := regexp.QuoteMeta(out+": "+strings.Join(s.Deps, " ")+" "+p.recordFile(out)) +
				`.*\n\t@echo ` + name + `\n.*\n\t@\$\(call run,[\w-]+,` + regexp.QuoteMeta(name+") "+s.Cmd+"\n")
			if !regexp.MustCompile(rule).MatchString(rules) || !options.Persist {
				t.Errorf("the output does not persist, or the Make rules lack\n%s", rule)
			}
		}
	}
}

func TestCheckDVCSeesAStaleFile(t *testing.T) {
	t.Chdir(t.TempDir())
	p := mustLoad(t, tiny)
	must(t, p.WriteDVC())
	must(t, p.CheckDVC())
	if mustLoad(t, edited(t, "steps: 3", "steps: 4")).CheckDVC() == nil {
		t.Error("a dvc.yaml from before the edit passed the check")
	}
}

func TestAUsersOwnDVCFileIsKept(t *testing.T) {
	p := loadOwn(t, importedExperiment, "dvc.yaml")
	if err := p.WriteDVC(); err == nil || !holds(p.OnDisk("dvc.yaml"), nil) {
		t.Errorf("got the error %v, or the file changed", err)
	}
}

func TestResourcesChangeNoStep(t *testing.T) {
	t.Chdir(t.TempDir())
	plain, asking := mustLoad(t, tiny), mustLoad(t, tiny+"resources: {train: {cpus: 8, time: 12h}}")
	if !slices.Equal(asking.dvcStages(), plain.dvcStages()) {
		t.Errorf("the steps became\n%s", asking.dvcStages())
	}
}
