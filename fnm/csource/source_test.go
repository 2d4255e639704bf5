package csource

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// interop/test_c.py compiles and runs the sources. Go reads octal escapes as C does.
func TestAnyTextStaysText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := string(rapid.SliceOf(rapid.Byte()).Draw(t, "text")) + `*/ ??/ "\`
		literal := quote(text)
		if got, err := strconv.Unquote(literal); err != nil || got != text || strings.ContainsAny(literal, "*?\n") {
			t.Errorf("%q became %s", text, literal)
		}
	})
}

func TestAnyTextStaysInItsComment(t *testing.T) {
	ends := regexp.MustCompile(`\*/|/\*|\?\?|[\n\r]|\\$`)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("*/?\\\n\ré"))).Draw(t, "text")
		if got := remark(text); ends.MatchString(got) {
			t.Errorf("%q became %s", text, got)
		}
	})
}

func TestPrefixesAreIdentifiers(t *testing.T) {
	for name, want := range map[string]string{"Wing v2": "wing_v2", "3d": "model_3d", "é": "model", "_a__b_": "a_b"} {
		if got := Prefix(name); got != want {
			t.Errorf("%q gives %q, want %q", name, got, want)
		}
	}
}
