package planner

import (
	"slices"
	"strings"
	"testing"
)

const airfoilExperiment = `problem: airfoil
groups:
  a: {mach: 0.70, aoa: -1e0, airfoil: p.csv}
models: {GP: {kind: gp, inputs: [controls], outputs: [forces]}}
sizes: [20]
seeds: [1]
test-size: 5
`

func TestTheOptionsOfAProblemAreItsSettings(t *testing.T) {
	p, err := loadOwn(t, airfoilExperiment)
	must(t, err)
	solve := p.Makers["runs/data/a_test.parquet"]
	if !strings.Contains(solve.Command(), " --airfoil p.csv --aoa -1 --mach 0.7 ") {
		t.Errorf("the command is %s", solve.Command())
	}
	if !slices.Equal(solve.Sources, []string{"p.csv"}) {
		t.Errorf("the step depends on %q, want the outline", solve.Sources)
	}
}

func TestSettingsThatAStageWouldRefuseAreRefused(t *testing.T) {
	for _, c := range []struct{ problem, settings, want string }{
		{"airfoil", "wake-cells: 4", `:3: the group "a": the grid has 60 cells a side, 4 along`},
		{"airfoil", "airfoil: absent.dat", "absent.dat: no such file"},
		{"airfoil", "kl-dim: 2", `:3: unknown key "kl-dim"`},
		{"advdiff", "kl-dim: 10001", "dimension 10001"},
		{"cell", "grid: 1", "a side has 1 pixels"},
		{"integral", "kl-dim: 65", ":3: the prior of integral has 65 terms"},
		{"integral", "grid: 1", "--grid is 1"},
		{"integral", "spacing: odd", "the choices are uniform, gauss"},
	} {
		edit := strings.NewReplacer("mach: 0.70, aoa: -1e0, airfoil: p.csv", c.settings, "airfoil", c.problem)
		_, err := loadOwn(t, edit.Replace(airfoilExperiment))
		wantError(t, err, c.want)
	}
}
