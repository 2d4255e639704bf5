package importer

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fnmflow/artifacts/importer/formats"
	"fnmflow/quantity"
)

func TestInputsAreNotTakenInOtherUnitsOrByGuess(t *testing.T) {
	inputs := []quantity.Quantity{
		{Name: "p", Components: []int{2}, Labels: []string{"L", "W"}, Units: []string{"mm", ""}},
	}
	for text, want := range map[string]string{
		"w (m),L (mm)\n0.2,0.7\n":         "<nil>",
		"W,L\n0.2,0.7\n":                  "<nil>",
		"W,L [m]\n0.2,0.7\n":              `has "L" in "m", where the model has it in "mm"`,
		"W,L\nm,cm\n0.2,0.7\n":            `has "L" in "cm"`,
		"First W and then L\n\n0.2 0.7\n": "does not name each",
	} {
		path := filepath.Join(t.TempDir(), "inputs.csv")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		err := FromTable(t.Context(), formats.Source{Path: path}, inputs, path+".parquet")
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}
