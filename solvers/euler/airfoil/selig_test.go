package airfoil

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"fnmflow/internal/expect"
)

var cambered = Shape(NACA0012).Morph([]float64{0.03, 0.02, 0, 0, 0.03, 0.04, 0})

// seligLines tabulates 81 points of a shape, whose tail is opened by gap·x⁴.
func seligLines(shape Shape, format string, chord, gap float64) (lines []string) {
	for k := -40; k <= 40; k++ {
		x := math.Pow(math.Sin(math.Pi*float64(k)/80), 2)
		y, lower := shape(x)
		y += gap / 2 * math.Pow(x, 4)
		if k > 0 {
			y = lower - gap/2*math.Pow(x, 4)
		}
		lines = append(lines, fmt.Sprintf(format, chord*x, chord*y))
	}
	return lines
}

func join(parts ...[]string) string { return strings.Join(slices.Concat(parts...), "\n") }

func reversed(lines []string) []string {
	lines = slices.Clone(lines)
	slices.Reverse(lines)
	return lines
}

func TestOutlinesAsPeopleSaveThem(t *testing.T) {
	title, plain := []string{"2412 modified"}, seligLines(cambered, " %.7f  %.7f", 1, 0)
	blunt := seligLines(cambered, "%.7f %.7f", 1, 0.005)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(join(title, plain))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"plain":             join(title, plain),
		"mark and no title": "\ufeff" + join(plain),
		"UTF-16":            wide,
		"Windows":           strings.ReplaceAll(join(title, plain), "\n", "\r\n"),
		"notes": join(title, []string{"", "x/c y/c"}, plain[:9], []string{"# checked"},
			plain[9:], []string{"From a scan"}),
		"CSV":                join([]string{"x,y"}, seligLines(cambered, `"%.7f","%.7f",`, 1, 0)),
		"decimal commas":     strings.ReplaceAll(join(seligLines(cambered, "%.7f;%.7f", 1, 0)), ".", ","),
		"Fortran":            strings.ReplaceAll(join(seligLines(cambered, "%.7E\t%.7E", 1, 0)), "E", "D"),
		"percent":            join(seligLines(cambered, "%.5f, %.5f", 100, 0)),
		"lower side first":   join(reversed(plain)),
		"nose twice":         join(plain[:41], plain[40:]),
		"open tail":          join(blunt),
		"open tail and base": join(blunt, blunt[:1]),
		"Lednicer":           join(title, []string{"41. 41.", ""}, reversed(plain[:41]), []string{""}, plain[40:]),
	} {
		shape, err := ReadSelig(strings.NewReader(text))
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		for _, x := range []float64{0.002, 0.03, 0.41, 0.9, 1} {
			upper, lower := shape(x)
			wantUpper, wantLower := cambered(x)
			if !expect.Near(upper, wantUpper, 5e-5) || !expect.Near(lower, wantLower, 5e-5) {
				t.Errorf("%s: the sides at x = %g are %g and %g, want %g and %g",
					name, x, upper, lower, wantUpper, wantLower)
			}
		}
	}
}

func TestSymmetryIsRecognisedInAnOutline(t *testing.T) {
	for want, original := range map[bool]Shape{true: NACA0012, false: cambered} {
		shape, err := ReadSelig(strings.NewReader(join(seligLines(original, "%.5f %.5f", 1, 0.002))))
		if err != nil || shape.IsSymmetric() != want {
			t.Errorf("want the symmetry %v; %v", want, err)
		}
	}
}

func TestBadOutlinesNameTheCause(t *testing.T) {
	plain := seligLines(cambered, "%.7f %.7f", 1, 0)
	for want, text := range map[string]string{
		"has 0 points":                       "just words",
		"too large for an outline":           strings.Repeat("1 0\n", maxFileBytes),
		`line 6 is "0.9 NaN"`:                join(plain[:5], []string{"0.9 NaN"}, plain[5:]),
		`line 6 is "lower side"`:             join(plain[:5], []string{"lower side"}, plain[5:]),
		`line 2 is "1 0 0"`:                  "title\n1 0 0",
		"starts at x = 1 and ends at x = 0.": join(plain[:70]),
		"starts at x = 0 and ends at x = 1":  join(reversed(plain[:41]), plain[40:]),
		"turns back at the point (0.2, 0.1)": join(plain[:5], []string{"0.1 0.1", "0.2 0.1"}, plain[35:]),
		"open by 0.1 chords":                 join(seligLines(cambered, "%.7f %.7f", 1, 0.1)),
		"is in Lednicer's format and announces 41 + 42 points, but has 82": join(
			[]string{"41 42"}, reversed(plain[:41]), plain[40:]),
	} {
		if _, err := ReadSelig(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
