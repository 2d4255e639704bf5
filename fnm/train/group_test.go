package train

import (
	"fmt"
	"testing"

	"fnmflow/quantity"
)

func TestGroupIsEverySymmetryOfTheSquareOnce(t *testing.T) {
	field, position := shaped(3, 3, 1)[0], shaped(2)[0]
	field.Name, position.Name = "field", "position"
	symmetries := []quantity.Symmetry{
		{Name: "mirror", Actions: map[string]quantity.Action{
			"field":    {Reverse: []quantity.Reversal{{Axis: "x", About: quantity.EndForEnd}}},
			"position": {Matrix: [][]float64{{-1, 0}, {0, 1}}, Offset: []float64{2, 0}},
		}},
		{Name: "transpose", Actions: map[string]quantity.Action{
			"field":    {Swap: []string{"x", "y"}},
			"position": {Matrix: [][]float64{{0, 1}, {1, 0}}},
		}},
		{Name: "unknown on the field", Actions: map[string]quantity.Action{"position": {Offset: []float64{1, 1}}}},
	}
	group, err := Group(symmetries, []quantity.Quantity{field, position})
	if err != nil {
		t.Fatal(err)
	}
	// The position is that of the field's 1, and must remain so.
	images, image, moved := map[string]bool{}, make([]float64, 9), make([]float64, 2)
	for _, element := range group {
		element[0].Apply(image, []float64{0, 1, 2, 3, 4, 5, 6, 7, 8})
		element[1].Apply(moved, []float64{0, 1})
		images[fmt.Sprint(image)] = true
		if image[int(3*moved[0]+moved[1])] != 1 {
			t.Errorf("the field became %v but the position %v", image, moved)
		}
	}
	if len(group) != 8 || len(images) != 8 {
		t.Errorf("%d elements give %d images, want 8", len(group), len(images))
	}
}
