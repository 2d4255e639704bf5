package deck

import (
	"bytes"
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func fillWith(template string, write func(Format) (string, error)) string {
	t, err := Parse([]byte(template))
	if err != nil {
		return err.Error()
	}
	texts := make([]string, len(t.Placeholders))
	for i, p := range t.Placeholders {
		if texts[i], err = write(p.Format); err != nil {
			return err.Error()
		}
	}
	return string(t.Fill(texts))
}

var numberCases = []struct {
	template string
	value    float64
	want     string
}{
	{"a {{x}}, {{ x[2] }}\r\n\xb5", 0.1, "a 0.1, 0.1\r\n\xb5"},
	{"{{x}}", 3e6, "3000000"},
	{"{{x}}", -1.2345678901234567e-05, "-1.23456789012346e-5"},
	{"{x} {{{x}}*2} {{}}x}}", 2, "{x} {2*2} {{x}}"},
	{"|{{x:8}}|{{x:<8}}|{{x:5d}}|", 40, "|     40.|40.     |   40|"},
	{"{{x:8}}|{{x:8n}}", 2.123456e11, "2.123e11|2.123+11"},
	{"{{x:8}}|{{x:8n}}", -7.85432e-9, "-7.85e-9|-7.854-9"},
	{"{{x:8}}", 0.123456789, ".1234568"},
	{"{{x:4}}", 999.9, "1.e3"},
	{"{{x:11.3e}}|{{x:.2E}}|{{x:.2D}}", 1234.56, "  1.235e+03|1.23E+03|1.23D+03"},
	{"{{x:8.1f}}|{{x:.3g}}", 1234.56, "  1234.6|1.23e+03"},
	{"{{x:5.2f}}", 123, "123.00 does not fit in 5 columns"},
	{"{{x:3}}", 1e10, "1.e10 does not fit in 3 columns"},
	{"{{x:d}}", 1.5, "1.5 is no whole number"},
	{"\n{{x}}\n{{x:8q}}", 1, "3: {{x:8q}}: the format must be like"},
	{"{{x:010d}}", 1, "1: {{x:010d}}: the format must be like"},
	{"\n{{x}\n}", 1, `2: found "{{x}", want {{NAME}}`},
	{"{{x*2}}", 1, `1: found "{{x*2}}", want {{NAME}}`},
}

func TestNumbersAreWrittenInTheirFormats(t *testing.T) {
	for _, c := range numberCases {
		got := fillWith(c.template, func(f Format) (string, error) {
			text, _, err := f.Number(c.value)
			return text, err
		})
		if got != c.want && (!strings.Contains(c.want, ": ") || !strings.HasPrefix(got, c.want)) {
			t.Errorf("%q of %v: got %q, want %q", c.template, c.value, got, c.want)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	fill := func(text string) string {
		return fillWith("{{x:<12}}|", func(f Format) (string, error) { return f.Text(text) })
	}
	if got := fill("Ti-6Al 4.5"); got != "Ti-6Al 4.5  |" {
		t.Errorf("got %q", got)
	}
	for _, text := range []string{"a\nshell ls", "$(ls)", "`ls`", "a;b", "a,b", "{{x}}", `a"`, "a'", "a|b", "*STEP"} {
		if got := fill(text); !strings.Contains(got, "could be read as syntax") {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

// A sign, a point, an e and an exponent of two digits with its sign leave width − 6 digits.
func TestAFittedNumberFillsItsColumnsAndKeepsItsDigits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	bareExponent := regexp.MustCompile(`([\d.])([-+])`)
	for range 2000 {
		v := random.NormFloat64() * math.Pow(10, 60*random.Float64()-30)
		f := Format{width: 7 + random.IntN(14), kind: []byte{0, 'n'}[random.IntN(2)]}
		text, written, err := f.Number(v)
		read, _ := strconv.ParseFloat(bareExponent.ReplaceAllString(strings.TrimSpace(text), "${1}e$2"), 64)
		isClose := math.Abs(read/v-1) <= 5.1*math.Pow10(6-f.width)
		if err != nil || len(text) != f.width || !strings.Contains(text, ".") || read != written || !isClose {
			t.Fatalf("%+v of %v: got %q, %v, %v", f, v, text, written, err)
		}
	}
}

// Filling each placeholder with its own source gives the template back.
func FuzzParse(f *testing.F) {
	for _, c := range numberCases {
		f.Add([]byte(c.template), c.value)
	}
	f.Fuzz(func(t *testing.T, text []byte, v float64) {
		template, err := Parse(text)
		if err != nil {
			return
		}
		var sources []string
		for _, p := range template.Placeholders {
			sources = append(sources, p.Source)
			if !bytes.Contains(bytes.Split(text, []byte("\n"))[p.Line-1], []byte(p.Source)) {
				t.Errorf("%s is not on line %d", p.Source, p.Line)
			}
			number, _, err := p.Format.Number(v)
			if err == nil && p.Format.width > 0 && len(number) != p.Format.width {
				t.Errorf("%s of %v is %q", p.Source, v, number)
			}
		}
		if got := template.Fill(sources); !bytes.Equal(got, text) && !bytes.Contains(text, []byte("{{}}")) {
			t.Errorf("got %q", got)
		}
	})
}
