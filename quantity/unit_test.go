package quantity

import "testing"

func TestUnitsAreToldFromOtherBrackets(t *testing.T) {
	for label, want := range map[string][2]string{
		"T (K)": {"T", "K"}, "p [Pa]": {"p", "Pa"}, "u[m/s]": {"u", "m/s"}, "k (W/(m*K))": {"k", "W/(m*K)"},
		"T (K) @ t=0": {"T @ t=0", "K"}, "z[0]": {"z[0]"}, "rms[V]": {"rms[V]"}, "V(in)": {"V(in)"}, "(K)": {"(K)"},
	} {
		if name, unit := SplitUnit(label); [2]string{name, unit} != want {
			t.Errorf("SplitUnit(%q) = %q, %q, want %q", label, name, unit, want)
		}
	}
}

func TestAUnitIsShownOnce(t *testing.T) {
	q := Quantity{Units: []string{"K", ""}}
	if got := q.WithUnit("T", 0) + q.WithUnit("T (K)", 0) + q.WithUnit("n", 1); got != "T [K]T (K)n" {
		t.Errorf("got %q", got)
	}
}

func TestControlCharactersAreEscaped(t *testing.T) {
	if got := Printable("µ\x1b[31m\u009b\r\u202e\x9b"); got != `µ\x1b[31m\u009b\r\u202e`+"\ufffd" {
		t.Errorf("got %q", got)
	}
}
