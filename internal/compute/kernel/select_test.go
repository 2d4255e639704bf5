package kernel

import (
	"strings"
	"testing"
)

func TestSelectHonoursTheEnvironment(t *testing.T) {
	sets := Available()
	wanted := map[string]string{"": sets[0].Name}
	for _, set := range sets {
		wanted[set.Name], wanted[strings.ToUpper(set.Name)] = set.Name, set.Name
	}
	for setting, want := range wanted {
		t.Setenv("FNMFLOW_KERNELS", setting)
		if set, err := Select(); err != nil || set.Name != want {
			t.Errorf("with %q, Select returns %q and %v, want %q", setting, set.Name, err, want)
		}
	}
}

func TestSelectListsTheChoicesForAnUnknownName(t *testing.T) {
	t.Setenv(Variable, "abacus")
	_, err := Select()
	if err == nil {
		t.Fatal("Select accepts an unknown name")
	}
	mentions := []string{Variable, `"abacus"`}
	for _, set := range Available() {
		mentions = append(mentions, set.Name)
	}
	for _, want := range mentions {
		if !strings.Contains(err.Error(), want) {
			t.Errorf("%q does not mention %s", err, want)
		}
	}
}
