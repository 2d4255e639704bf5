package fnm_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"fnmflow/artifacts"
	"fnmflow/fnm"
)

// leastMemory returns the estimate in the refusal to train in one byte.
func leastMemory(t *testing.T, data *artifacts.Dataset, s fnm.Settings) int {
	t.Helper()
	s.Memory = 1
	_, _, err := fnm.Train(t.Context(), data, s)
	expectError(t, err, "or raise --memory")
	return must(strconv.Atoi(regexp.MustCompile(`needs about (\d+)M`).FindStringSubmatch(err.Error())[1])) << 20
}

func TestRowsBeyondMemoryStreamToTheSameBytes(t *testing.T) {
	data := someRows(t, 0, 9000, nil, drawn)
	for _, kind := range []string{fnm.Fourier, fnm.MLP, fnm.Polynomial} {
		s := small("f", "u")
		s.Kind, s.Steps, s.Width, s.Validation = kind, 30, 4, new(0.005)
		want := savedBytes(t, trained(t, data, s))
		s.Memory, s.Scratch = leastMemory(t, data, s), t.TempDir()
		if !bytes.Equal(savedBytes(t, trained(t, data, s)), want) || len(must(os.ReadDir(s.Scratch))) > 0 {
			t.Errorf("%s: streaming changed the model, or left a file", kind)
		}
		s.Scratch = filepath.Join(s.Scratch, "missing")
		_, _, err := fnm.Train(t.Context(), data, s)
		expectError(t, err, "missing: cannot keep the rows that do not fit in memory there")
	}
}

func TestAShareOfMemoryDecidesOnlyWhenToStream(t *testing.T) {
	data, s := someRows(t, 0, 9000, nil, drawn), small("f", "u")
	s.Kind, s.Steps, s.Width, s.Memory = fnm.MLP, 3, 4, 1<<30
	s.Scratch = filepath.Join(t.TempDir(), "missing") // which only a run that streams finds out
	want := savedBytes(t, trained(t, data, s))
	s.Jobs = 1000
	_, _, err := fnm.Train(t.Context(), data, s)
	expectError(t, err, "cannot keep the rows that do not fit in memory there")
	s.Scratch = t.TempDir()
	if !bytes.Equal(savedBytes(t, trained(t, data, s)), want) {
		t.Error("the share changed the model")
	}
}

func TestModelsThatCannotStreamAreRefusedByTheirRows(t *testing.T) {
	data := someRows(t, 0, 9000, nil, drawn)
	for kind, least := range map[string]int{fnm.GaussianProcess: 8 * 8900 * 8900,
		fnm.LeraySchauder: 4 * 8900 * points * points} {
		s := fnm.Settings{Kind: kind, Inputs: []string{"f"}, Outputs: []string{"u"},
			Width: map[string]int{fnm.LeraySchauder: 8}[kind]}
		all := leastMemory(t, data, s)
		s.Rows = 100
		if all-leastMemory(t, data, s) < least {
			t.Errorf("%s: 9000 rows need %d bytes, and 100 need %d", kind, all, leastMemory(t, data, s))
		}
	}
}

func TestSlurmLimitsTheAvailableMemory(t *testing.T) {
	t.Setenv("SLURM_MEM_PER_NODE", "0") // all of the node
	t.Setenv("SLURM_MEM_PER_CPU", "20")
	t.Setenv("SLURM_CPUS_ON_NODE", "3")
	perCPU := fnm.AvailableMemory()
	t.Setenv("SLURM_MEM_PER_NODE", "50")
	if perNode := fnm.AvailableMemory(); perCPU != 60<<20 || perNode != 50<<20 {
		t.Errorf("3 × 20M gives %d bytes, and 50M gives %d", perCPU, perNode)
	}
}
