package quantity

import (
	"slices"
	"strings"
	"testing"
)

func TestLabelsMatchByName(t *testing.T) {
	for _, c := range []struct {
		wanted, given string
		order         Order
		ok            bool
	}{
		{"a b c", "a b c", nil, true}, {"a b c", "A B C", nil, true},
		{"a b", "", nil, true}, {"a a", "A A", nil, true},
		{"a b c", "C A b", Order{1, 2, 0}, true},
		{"t T", "T t", Order{1, 0}, true},
		{"a b", "a c", nil, false}, {"a b", "a b c", nil, false},
		{"a b c", "b a", nil, false}, {"a a b", "a b a", nil, false},
	} {
		order, ok := OrderOf(strings.Fields(c.wanted), strings.Fields(c.given))
		if ok != c.ok || !slices.Equal(order, c.order) {
			t.Errorf("%q among %q: order %v, %v; want %v, %v", c.wanted, c.given, order, ok, c.order, c.ok)
		}
	}
}

func TestArrangeOrdersEachPointAndInverseUndoesIt(t *testing.T) {
	order, _ := OrderOf([]string{"a", "b", "c"}, []string{"c", "a", "b"})
	arranged := Arrange(order, []byte("cabCAB"))
	if string(arranged) != "abcABC" || string(Arrange(order.Inverse(), slices.Clone(arranged))) != "cabCAB" {
		t.Errorf("arranged = %s", arranged)
	}
}
