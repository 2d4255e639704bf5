package model

import (
	"strings"
	"testing"

	"fnmflow/quantity"
)

func TestLabelledValuesInAnotherOrderAreRefused(t *testing.T) {
	labelled := func(labels ...string) []quantity.Quantity {
		return []quantity.Quantity{{Name: "p", Components: []int{2}, Labels: labels}}
	}
	err := CheckQuantities(labelled("b", "a"), labelled("a", "b"))
	if err == nil || !strings.Contains(err.Error(), `in the order ["a" "b"]`) {
		t.Errorf("error = %v", err)
	}
	for _, given := range [][]quantity.Quantity{labelled(), labelled("a", "b"), labelled("A", "B")} {
		if err := CheckQuantities(given, labelled("a", "b")); err != nil {
			t.Error(err)
		}
	}
}
