package table

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"fnmflow/artifacts/importer/array"
)

func read(t *testing.T, text string, options Options) (*array.Array, []float64, error) {
	files := array.NewFiles(t.Context())
	defer files.Close()
	a, err := Read(files, io.NewSectionReader(strings.NewReader(text), 0, int64(len(text))), options)
	if err != nil {
		return nil, nil, err
	}
	values := make([]float64, a.Rows()*a.RowSize())
	return a, values, a.Read(values, 0)
}

const (
	named = `["a" "b,c"] [2 2] [1.5 -2 300 0.25]`
	bare  = `[] [2 2] [1.5 -2 300 0.25]`
)

var cases = []struct {
	text    string
	options Options
	want    string // the labels, the shape and the values, or part of the error
}{
	{"a,\"b,c\"\n1.5,-2\n300,0.25\n", Options{}, named},
	{"\ufeffa;b,c\r\n1,5;-2\r\n300;0,25\r\n", Options{}, named},
	{"Runs of 2026,\n\na, \"b,c\"\n,\n1.5, -2\n\n3e2, .25", Options{}, named},
	{"Run 7 of 9\na\tb,c\n1,5\t−2\n300\t0,25\n", Options{}, named},
	{"a,\"b,c\",,\n\"1,5\",-2,,\n300,\"0,25\",,\n", Options{}, named},
	{"\xff\xfea\x00\n\x001\x00\n\x002\x00", Options{}, `["a"] [2 1] [1 2]`},
	{"# two made-up runs\n  1.5 \t-2 \n3.0D+02   0.25\n", Options{}, bare},
	{"# made by savetxt\n# a b,c\n1.5 -2\n300 0.25\n", Options{}, named},
	{"# a b,c\n1.5 -2\n300 0.25\n", Options{Header: 1}, named},
	{"# a b,c\n1.5 -2\n300 0.25\n", Options{Header: NoHeader}, bare},
	{"# a,\"b,c\"\n1.5,-2\n300,0.25\n", Options{}, named},
	{"#a,\"b,c\"\n1.5,-2\n300,0.25\n", Options{}, named},
	{"a b,c\n# m kg\n1.5 -2\n300 0.25\n", Options{}, named},
	{"#,a\n1,1.5\n2,2.5\n", Options{}, `["#" "a"] [2 2]`},
	{"a,\"b,c\",note\n1.5,-2,\"two\nlines, of text\"\n300,0.25,x\n", Options{Choose: Select([]string{"1-2"})}, named},
	{"1.5,-2\n300,0.25\n", Options{}, bare},
	{"name,a,skip,\"b,c\"\nx,1.5,?,-2\ny,300,,0.25\n", Options{Choose: Select([]string{"a", "4"})}, named},

	{"0,1\n1.5,-2\n300,0.25\n", Options{}, "line 1 (0 1) may be a header or data"},
	{"0,1\n1.5,-2\n300,0.25\n", Options{Header: 1}, bare},
	{"0,1\n1.5,-2\n", Options{Header: NoHeader}, "[] [2 2] [0 1 1.5 -2]"},
	{"0.0,0.5,1.0\n3.5,1.5,2.5\n", Options{}, "may be a header or data"},
	{"400,450,700\n3.5,1.5,2.5\n", Options{}, "may be a header or data"},
	{"1.5,x\n300,0.25\n", Options{}, "may be a header or data"},
	{"a,\"b,c\"\nm,kg\n1.5,-2\n300,0.25\n", Options{}, "lines 1 and 2 may each be the header"},
	{"a,\"b,c\"\nm,kg\n1.5,-2\n300,0.25\n", Options{Header: 1}, named},
	{",a\n0,1.5\n1,2.5\n", Options{}, "--columns 2-2"},
	{"x\n7,5\n2,25\n", Options{}, "two integers or one number"},
	{"x\n7,5\n2,25\n", Options{Delimiter: ';'}, `["x"] [2 1] [7.5 2.25]`},
	{"a;b\n1.500;2\n3;4.250\n", Options{}, "say --decimal point"},
	{"a;b\n1.500;2\n3;4.250\n", Options{Decimal: '.'}, "[1.5 2 3 4.25]"},
	{"a,b\n\"1,500\",2\n3,4\n", Options{}, "say --decimal comma"},
	{"a;b\n1.500;2,5\n", Options{}, "use one decimal mark"},

	{"a,b,note\n1.5,2,\"big\" one\n3,4,x\n5,6,y\n", Options{Choose: Select([]string{"1-2"})}, "line 2 opens a double quote"},
	{"\"a\" \"b\"\n\"1\" 7.5 2\n\"2\" 3 4\n", Options{}, "line 1 has 2 names for 3 columns"},
	{"a,b,\n7,1.5,2\n2,3,4\n", Options{}, "line 1 has 2 names for 3 columns"},
	{"a,b,c\nx,2.5\ny,1.5,2\nz,3,4\n", Options{Choose: Select([]string{"2-3"})}, "ragged: line 2 has 2 values"},
	{"a,b\n#DIV/0!,#NUM!\n1.5,2\n", Options{Header: 1, AllowNaN: true}, "[NaN NaN 1.5 2]"},
	{"a,b\n1.5,2\n3\n4,5\n", Options{}, "ragged: line 3 has 1 values"},
	{"1.5\n1.5,2\n3,4\n4,5\n", Options{}, "ragged: line 1 has 1 values"},
	{"a,b\n1.5,2\n3,4,5\n4,5\n", Options{}, "ragged: line 3 has 3 values"},
	{"a,b\n1.5,2\n3,\n", Options{}, `line 3, column "b" holds "", which is not a finite number`},
	{"a,b\n1.5,NA\n3,\n", Options{AllowNaN: true}, "[1.5 NaN 3 NaN]"},
	{"a b,c\n*********\n1.5 -2\n300 0.25\n", Options{}, named},
	{"a,b\n1.5,2\n3,1_0\n", Options{}, "not a number"},
	{"a,b\n1.5,2\n", Options{Choose: Select([]string{"c"})}, `no column "c"; it has the positions 1-2, named "a", "b"`},
	{"a,b\r1,2\r", Options{}, "CR alone"},
	{"a,b\n", Options{}, "no rows of numbers"},
}

func TestTablesReadAsMeantOrNameTheDoubt(t *testing.T) {
	for _, c := range cases {
		a, values, err := read(t, c.text, c.options)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%q %v %v", a.Labels, a.Shape, values)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q gives %s, want %s", c.text, got, c.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range cases {
		f.Add(c.text, c.options.Header)
	}
	f.Fuzz(func(t *testing.T, text string, header int) {
		a, values, err := read(t, text, Options{Header: max(header, NoHeader)})
		switch {
		case err != nil && strings.Contains(err.Error(), "\n"):
			t.Errorf("the error has several lines: %v", err)
		case err != nil:
		case len(values) > len(text) || a.Labels != nil && len(a.Labels) != a.RowSize():
			t.Errorf("shape %v with the labels %q", a.Shape, a.Labels)
		case slices.ContainsFunc(values, func(v float64) bool { return math.IsNaN(v - v) }):
			t.Errorf("values = %v", values)
		}
	})
}
