package table

import (
	"fmt"
	"strings"
	"testing"

	"fnmflow/artifacts/importer/array"
)

func TestWordsThatRepeatAreAChoice(t *testing.T) {
	find, known := Options{FindChoices: true}, Options{Choices: [][]string{{"4.7", "none"}}}
	for _, c := range []struct {
		text    string
		options Options
		want    string
	}{
		{"m,x\nsteel,1.5\nbrass,2\nSteel,3\n", find, "[m=brass m=steel x] [0 1 1.5 1 0 2 0 1 3]"},
		{"m,x\nb,1\na,2\nb,3\nTotal,6\n", find, "[m=a m=b x] [0 1 1 1 0 2 0 1 3]"},
		{"x;coat\n1,5;none\n2;zinc\n3;none\n", find, "[x coat=none coat=zinc] [1.5 1 0 2 0 1 3 1 0]"},
		{"r,x\n4.70,1\nNone,2\n", known, "[r=4.7 r=none x] [1 0 1 0 1 2]"},
		{"r,x\n4.7,1\n10,2\n", known, `line 3, column "r" holds "10", which is none of the choices "4.7", "none"`},
		{"x,y\n1,2\n2,oops\n3,oops\n4,5\n", find, `holds "oops", which is not a number`},
		{"x,note\n1,first\n2,second\n3,third\n", find, `holds "first", which is not a number`},
		{"x,t\n1,5 mm\n2,6 mm\n3,5 mm\n", find, `holds "5 mm", which is not a number`},
		{"x,end\n1,good\n2,failed\n3,good\n", find, `line 3, column "end" holds "failed", which is no choice`},
		{"m,x\na,1\nb,2\n,3\na,4\n", find, `line 4, column "m" holds "", which is no choice`},
	} {
		files := array.NewFiles(t.Context())
		a, err := Read(files, strings.NewReader(c.text), c.options)
		got := fmt.Sprint(err)
		if err == nil {
			values, _ := a.All()
			got = fmt.Sprint(a.Labels, values)
		}
		files.Close()
		if !strings.Contains(got, c.want) {
			t.Errorf("%q: got %s, want %s", c.text, got, c.want)
		}
	}
}
