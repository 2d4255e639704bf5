package artifacts

import (
	"encoding/json"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"fnmflow/quantity"
)

func TestModelsKeepPhysicsThatFitsAndHeadersRefuseOther(t *testing.T) {
	pair := quantity.Quantity{Name: "u", Components: []int{2}}
	physics := quantity.Physics{
		Problem: "cell",
		Symmetries: []quantity.Symmetry{
			{Name: "s", Actions: map[string]quantity.Action{"u": {Offset: []float64{1, 2}}, "v": {}}},
		},
		Homogeneity: &quantity.Homogeneity{Degrees: map[string][]int{"u": {0, 1}}, Scales: map[string][]int{"u": {1}}},
	}
	path := filepath.Join(t.TempDir(), "model.arrow")
	if err := WriteModel(path, &Model{Inputs: []quantity.Quantity{pair}, Physics: physics}); err != nil {
		t.Fatal(err)
	}
	if m, err := ReadModel(path); err != nil || !reflect.DeepEqual(m.Physics, physics) {
		t.Errorf("read %+v, %v", m, err)
	}

	scalar := quantity.Quantity{Name: "u"}
	description, err := json.Marshal(Header{Columns: ColumnsOf(scalar), Physics: physics})
	if err != nil {
		t.Fatal(err)
	}
	for _, err := range []error{
		new(Dataset).adopt(string(description)),
		WriteModel(path, &Model{Outputs: []quantity.Quantity{scalar}, Physics: physics}),
	} {
		if err == nil || !strings.Contains(err.Error(), `the symmetry "s" does not fit u`) {
			t.Errorf("error = %v", err)
		}
	}
}
