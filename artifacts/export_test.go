package artifacts

import "testing"

func TestTextStaysTextInASpreadsheet(t *testing.T) {
	for _, text := range []string{"=1+1", "+x", "-x", "@x", " =x", "\tx", "007", "1e3", "1-2"} {
		if got := SpreadsheetText(text); got != "'"+text {
			t.Errorf("%q is written as %q", text, got)
		}
	}
	for _, text := range []string{"", "F2F", "2D", "a=b"} {
		if got := SpreadsheetText(text); got != text {
			t.Errorf("%q is written as %q", text, got)
		}
	}
}
