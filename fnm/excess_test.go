package fnm_test

import (
	"testing"

	"fnmflow/fnm"
)

func TestAnExcessShowsTheDigitsThatDiffer(t *testing.T) {
	e := fnm.Excess{Name: "p", Value: 1.00002, Low: 0, High: 1, Fraction: 2e-5}
	if got, want := e.String(), "p is 1.00002, and training saw 0 to 1"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	e.Value, e.Low, e.High = 1.1, 1, 1.00001
	if got, want := e.String(), "p is 1.1, and training saw 1 to 1.00001"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
