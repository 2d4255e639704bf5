package table

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fnmflow/artifacts/importer/array"
)

func read(t *testing.T, text string, options Options) (*array.Array, []float64, error) {
	files := array.NewFiles(t.Context())
	defer files.Close()
	a, err := Read(files, strings.NewReader(text), options)
	if err != nil {
		return nil, nil, err
	}
	values := make([]float64, a.Rows()*a.RowSize())
	return a, values, a.Read(values, 0)
}

func describe(a *array.Array, values []float64, err error) string {
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%q %v %v %q", a.Labels, a.Shape, values, a.Units)
}

func choose(items ...string) Options { return Options{Choose: Select(items)} }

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
	{"a,\"b,c\",note\n1.5,-2,\"two\nlines, of text\"\n300,0.25,x\n", choose("1-2"), named},
	{"1.5,-2\n300,0.25\n", Options{}, bare},
	{"name,a,skip,\"b,c\"\nx,1.5,?,-2\ny,300,,0.25\n", choose("a", "4"), named},

	{"0,1\n1.5,-2\n300,0.25\n", Options{}, "line 1 (0 1) may be a header or data"},
	{"0,1\n1.5,-2\n300,0.25\n", Options{Header: 1}, bare},
	{"0,1\n1.5,-2\n", Options{Header: NoHeader}, "[] [2 2] [0 1 1.5 -2]"},
	{"0.0,0.5,1.0\n3.5,1.5,2.5\n", Options{}, "may be a header or data"},
	{"400,450,700\n3.5,1.5,2.5\n", Options{}, "may be a header or data"},
	{"1.5,x\n300,0.25\n", Options{}, "may be a header or data"},
	{"a,\"b,c\"\nfoo,baz\n1.5,-2\n300,0.25\n", Options{}, "lines 1 and 2 may each be the header"},
	{"a,\"b,c\"\nm,kg\n1.5,-2\n300,0.25\n", Options{Header: 1}, named},
	{",a\n0,1.5\n1,2.5\n", Options{}, "--columns 2-2"},
	{"x\n7,5\n2,25\n", Options{}, "two numbers or one"},
	{"x\n7,5\n2,25\n", Options{Delimiter: ';'}, `["x"] [2 1] [7.5 2.25]`},
	{"a;b\n1.500;2\n3;4.250\n", Options{}, "say --decimal point"},
	{"a;b\n1.500;2\n3;4.250\n", Options{Decimal: '.'}, "[1.5 2 3 4.25]"},
	{"a,b\n\"1,500\",2\n3,4\n", Options{}, "say --decimal comma"},
	{"a;b\n1.5;2,5\n", Options{}, "use one decimal mark"},

	{"a,b,note\n1.5,2,\"big one\n3,4,x\n5,6,y\"\n", choose("1-2"), "line 2 opens a double quote"},
	{"\"a\" \"b\"\n\"1\" 7.5 2\n\"2\" 3 4\n", Options{}, "does not name each of the 3 columns"},
	{"a,b,\n7,1.5,2\n2,3,4\n", Options{}, "does not name each of the 3 columns"},
	{"a,b,c\nx,2.5\ny,1.5,2\nz,3,4\n", choose("2-3"), "ragged: line 2 has 2 values"},
	{"a,b\n#DIV/0!,#NUM!\n1.5,2\n", Options{Header: 1, AllowNaN: true}, "[NaN NaN 1.5 2]"},
	{"a,b\n1.5,2\n3\n4,5\n", Options{}, "ragged: line 3 has 1 values"},
	{"1.5\n1.5,2\n3,4\n4,5\n", Options{}, "ragged: line 1 has 1 values"},
	{"a,b\n1.5,2\n3,4,5\n4,5\n", Options{}, "ragged: line 3 has 3 values"},
	{"a,b\n1.5,2\n3,\n", Options{}, `line 3, column "b" holds "", which is not a finite number`},
	{"a,b\n1.5,NA\n3,\n", Options{AllowNaN: true}, "[1.5 NaN 3 NaN]"},
	{"a b,c\n*********\n1.5 -2\n300 0.25\n", Options{}, named},
	{"a,b\n1.5,2\n3,1_0\n", Options{}, "not a number"},
	{"a,b\n1.5,2\n", choose("c"), `no column "c"; it has the positions 1-2, named "a", "b"`},
	{"a,b\n", Options{}, "no rows of numbers"},

	// Text and numbers as people save them.
	{"a,\"b,c\"\r1.5,-2\r300,0.25\r", Options{}, named},
	{"T [\xb0C],\xb5\r\n20.5,1.5\r\n", Options{}, `["T [°C]" "µ"]`},
	{strings.Repeat("# a long preface\n", 2000) + "a,µ\n20.5,1.5\n", Options{}, `["a" "µ"]`},
	{"a,b\n\"1,234.75\",15%\n\"1,234\",\"2,000,000\"\n", Options{}, "[1234.75 0.15 1234 2e+06]"},
	{"a;b\n1.234;15,3 %\n1.234,75;2\u00a0000,5\n", Options{}, "[1234 0.153 1234.75 2000.5]"},
	{"a,b\n\"1,500\",2\n3,4\n", Options{Decimal: '.'}, "[1500 2 3 4]"},
	{"a,b\n\"12,34.5\",2.5\n3,4\n", Options{}, "not a number"},
	{"a b\n1.5-100 2.5+101\n***** 1\n", Options{AllowNaN: true}, "[1.5e-100 2.5e+101 NaN 1]"},
	{"a\tb\n(5)\t2.5\n3\t4\n", Options{}, "not a number"},
	{"a,b\n１．５,－２\n", Options{}, "[1.5 -2]"},
	{"a b\n1,5 2,5\n3,5 4,25\n", Options{}, "[1.5 2.5 3.5 4.25]"},
	{"a\tb\tc\n1.5\t\t2\n3\t4\t\n", Options{AllowNaN: true}, "[1.5 NaN 2 3 4 NaN]"},
	{"| a | b,c |\n|---|---|\n| 1.5 | -2 |\n| 300 | 0.25 |\n", Options{}, named},
	{"id,x,note\nr1,1.5,ran 3 of 4 times\nr2,2.5,ran 2 of 4 times\n", choose("x"), "[1.5 2.5]"},

	// Headers.
	{"\"a\" , \"b,c\"  \n1.5,-2\n300,0.25\n", Options{}, named},
	{"\"A stray quote\na,\"b,c\"\n1.5,-2\n300,0.25\n", Options{}, named},
	{"\"T\n(K)\",\"p\n(Pa)\"\n1.5,-2\n", Options{}, `["T (K)" "p (Pa)"] [1 2]`},
	{"Re,1e6,\nMach,0.3,\n\nname,a,\"b,c\"\nx,1.5,-2\ny,300,0.25\n", choose("2-3"), named},
	{"Inputs,,Outputs\na,b,c\n1.5,2,3\n", Options{}, `["a" "b" "c"]`},
	{"Wing test\n\na b,c\n1.5 -2\n300 0.25\n", Options{}, named},
	{"Wing test\nL W\n1.5 -2\n", Options{}, "say --header 2 if the first is a title"},
	{"Wing test\nL W\n1.5 -2\n", Options{Header: 2}, `["L" "W"] [1 2]`},
	{"NACA 0012\n1.5 -2\n300 0.25\n", Options{Header: NoHeader}, bare},
	{"run,divergence\nx,1.5\n", choose("divergence"), "[1 1] [1.5]"},
	{"error\n1.5\n", Options{}, `["error"] [1 1]`},
	{"# two springs\nN,m\n1.5,2\n", Options{}, `["N" "m"] [1 2]`},
	{"Na,K\n1.5,2\n", Options{}, `["Na" "K"]`},
	{"%Cr,%Ni\n1.5,2\n", Options{}, `["%Cr" "%Ni"]`},
	{"max lift  max drag\n1.5  -2\n", Options{}, `["max lift" "max drag"]`},
	{"max lift drag\n1.5 -2\n300 0.25\n", Options{}, "line 1 (\"max lift drag\") does not name each of the 2 columns"},
	{"max lift drag\n1.5 -2\n300 0.25\n", Options{Header: NoHeader}, bare},
	{"x;y\n1.5,-2\n300,0.25\n", Options{}, "does not name each of the 2 columns"},
	{"a,b,c\n1.5,-2\n300,0.25\n", Options{}, "does not name each of the 2 columns"},
	{"# W and L\n1.5 -2\n", Options{Wanted: []string{"L", "W"}}, "does not name each of the 2 columns"},
	{"# two made-up runs\n1.5 -2\n300 0.25\n", Options{Wanted: []string{"L", "W"}}, bare},
	{"POWER,T (K),t\n1.5,2,3\n", choose("t", "T", "power"), "[3 2 1.5]"},
	{"t,x\n1.5,2\n", choose("t", "T"), `no column "T"`},
	{"L (mm),x\n1.5,2\n", choose("L (m)"), `no column "L (m)"`},
	{"L (mm),L (m)\n1.5,2\n", choose("L"), `two columns named "L"`},

	// Units.
	{"T,p\n[K],(Pa)\n1.5,2\n", Options{}, `["T" "p"] [1 2] [1.5 2] ["K" "Pa"]`},
	{"T,Ma\nK,1\n1.5,2\n", Options{}, `["T" "Ma"] [1 2] [1.5 2] ["K" "1"]`},
	{"T,Ma\nK,1\n1.5,2\n", Options{Header: 1}, `["T" "Ma"] [1 2] [1.5 2] ["K" "1"]`},
	{"run,u,Ma\n,m/s,\nx,1.5,2\n", choose("2-3"), `["u" "Ma"] [1 2] [1.5 2] ["m/s" ""]`},
	{"# x rho\n# mm kg/m^3\n1.5 2\n", Options{}, `["x" "rho"] [1 2] [1.5 2] ["mm" "kg/m^3"]`},
	{"a,b\nfurlong,stone\n1.5,2\n", Options{Header: 1}, `[1.5 2] ["furlong" "stone"]`},

	{"run,a,b\n,-,-\nx,1.5,2\n", choose("2-3"), `["a" "b"] [1 2] [1.5 2] ["" ""]`},
	{"% t (s)    Temperature (K), Point: 1\n0.5    2\n", Options{}, `["t (s)" "Temperature (K), Point: 1"]`},
	{"AC  run  today\n---\nf    v(out)\n1\t0.5\t2\n", Options{}, "line 3 (\"f    v(out)\") does not name"},
	{"% W    L\n0.5 2 7\n", Options{}, "does not name each of the 3 columns"},

	// Lines among the rows.
	{"a,b\n1.5,2\n2.5,3\nc,d,e\n7.5,8,9\n8.5,1,1\n", Options{}, "other rows of numbers above line 4"},
	{"a,b\n1.5,2\n2.5,3\nc,d,e\n7.5,8,9\n8.5,1,1\n", Options{Header: 4}, `["c" "d" "e"] [2 3]`},
	{"VARIABLES = a, \"b,c\"\nZONE T=\"a\", I=1\n1.5, -2\nZONE T=\"b\", I=1\n300, 0.25\n\x1a", Options{}, named},
	{"a,b\n1.5,2\nx=1,2\n3.5,4\n", Options{}, "not a number"},
	{"case,a\nx,1.5\ny,2.5\nTotal (2 runs),4\n", choose("a"), "[2 1] [1.5 2.5]"},
	{"drag: 1.5\nlift: 2.5\n", choose("2"), "[1.5 2.5]"},
	{"a,b\n1.5,2\nnot converged,\n3,4\n", Options{}, "not a number"},
	{"```csv\na,\"b,c\"\n1.5,-2\n300,0.25\n```\n", Options{}, named},
	{"a,\"b,c\"\n1.5,-2\n# restart\n#9,9\na,\"b,c\"\n300,0.25\n\nWritten on 2 May 2026\n", Options{}, named},
	{"run,a\n#1,1.5\n#2,2.5\n", choose("a"), "[1.5 2.5]"},
	{"a,b\n1.5,2\nsolver diverged\n3,4\n", Options{}, "ragged: line 3"},
	{"a,b\n1.5,2\nFAILED\n3,4\n", Options{Missing: []string{"FAILED"}}, "[1.5 2 NaN NaN 3 4]"},
	{"a b\n1.5 2\n**********\n3 4\n", Options{AllowNaN: true}, "ragged: line 3"},
	{"a b\n1.5 2\nc d\n3 4\n", Options{}, "not a number"},
	{"a\tb\n1.5\t2\nc d\n3\t4\n", Options{}, "ragged: line 3"},
	{"a,\"b,c\"\n1.5,-2\n300,0.25\nTotal,-1.75\n", Options{}, named},
	{"case,a\nx,1.5\ny,2.5\n,\nMean,2\nMax,2.5\nStd Dev,0.7\nGrand Total:,4\n", choose("a"), "[2 1] [1.5 2.5]"},
	{"case,a\nmin,1.5\nmean,2\nmax,2.5\n", choose("a"), "[1.5 2 2.5]"},
	{"case,a\nnominal,2\naverage,3\nworst,4\n", choose("a"), "[2 3 4]"},
	{"case,a\nlow,1\nhigh,5\naverage,3\nworst,9\n", choose("a"), "line 4 (\"average,3\") lies among the runs"},
	{"case,a\nx,1.5\ny,2.5\nStDev,0.7\n", choose("a"), "[2 1] [1.5 2.5]"},
	{"L,T\n2.5,3\nSegmentation fault\n4,5\n", Options{Wanted: []string{"L"}}, "lies among the runs"},
	{"# T_K L_mm extra\n3.5 2\n", Options{Wanted: []string{"L", "T"}}, "does not name each"},
	{"iter,lift,drag\n100,1.5\n", Options{Header: NoHeader, Wanted: []string{"f"}}, "does not name each"},
	{"a,b (%),c\n-,-,%\n1.5,15%,3 %\n7.5,20,4\n", Options{}, "[1.5 15 3 7.5 20 4]"},
	{"Q,D,mu\ngpm,in,cP\n1.5,2,3\n", Options{}, `["gpm" "in" "cP"]`},
	{"a,steel\n1.5,soft\n2.5,hard\n", Options{}, "not a number"},
	{"a,steel\n" + strings.Repeat("1.5,soft\n", 2000) + "2.5,hard\n", Options{},
		`line 2002, column "steel" holds "hard"`},
	{"VARIABLES = x, y\nZONE I=2, DATAPACKING=BLOCK\n1.5 2\n3 4\n", Options{}, "Tecplot's point format"},
}

func TestTablesReadAsMeantOrNameTheDoubt(t *testing.T) {
	for _, c := range cases {
		if got := describe(read(t, c.text, c.options)); !strings.Contains(got, c.want) {
			t.Errorf("%q gives %s, want %s", c.text, got, c.want)
		}
	}
}

// Each file in testdata is laid out as the program of its name writes it.
func TestSimulatorsFilesReadWithNoOption(t *testing.T) {
	for name, want := range map[string]string{
		"su2.csv":     `["Time_Iter" "Inner_Iter" "rms[U]" "CD"] [2 4] [0 0 -2.5 0.125 0 1 -3.25 0.0625]`,
		"fluent.out":  `["Time Step" "lift"] [2 2] [0 0.5 1 0.75]`,
		"comsol.txt":  `["x" "y" "T (K) @ t=0" "T (K) @ t=0.5"] [2 4] [0.1 0.2 293.15 300.5 0.2 0.3 293.15 301.5]`,
		"comsol.csv":  `["Time (s)" "Temperature (K), Point: 1"] [2 2] [0 293.15 0.5 300.5]`,
		"force.dat":   `["Time" "total_x" "total_y" "total_z" "viscous_x" "viscous_y" "viscous_z"] [2 7] [0.5 1 2`,
		"forces.dat":  `["Time" "forces(pressure viscous)[0]" "forces(pressure viscous)[1]"`,
		"probes.dat":  `[] [2 7] [0.5 1 2 3 4 5 6 1 7`,
		"xfoil.txt":   `["alpha" "CL" "CD" "CDp" "CM" "Top_Xtr" "Bot_Xtr"] [1 7] [2 0.45 0.0065 0.0018 -0.05 0.4 1]`,
		"dakota.dat":  `["eval_id" "x1" "drag"] [2 3] [1 -2 3609 2 -1.5 1812.5]`,
		"tecplot.dat": `["X" "Y" "Mach number"] [4 3] [0 0.5 0.25 1 0.5 0.75 0 1.5 0.125 1 1.5 0.875]`,
		"ltspice.txt": `["time" "V(out)"] [4 2] [0 0.125 0.001 0.25 0 0.5 0.001 0.75]`,
	} {
		text, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			t.Fatal(err)
		}
		for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
			got := describe(read(t, strings.ReplaceAll(string(text), "\n", lineEnd), Options{}))
			if !strings.HasPrefix(got, want) {
				t.Errorf("%s with %q gives %s, want %s", name, lineEnd, got, want)
			}
		}
	}
}

func TestASheetReadsAsItsText(t *testing.T) {
	files := array.NewFiles(t.Context())
	defer files.Close()
	rows := [][]string{{"", "Runs"}, nil, {"", "a", "b\nc"}, {"", "mm"}, {"", "1.5", "-2"}, nil, {"", "300"},
		{"Total", "301.5", "-2"}}
	a, err := ReadRows(files, func(yield func([]string, error) bool) {
		for _, row := range rows {
			if !yield(row, nil) {
				return
			}
		}
	}, Options{AllowNaN: true})
	if err != nil {
		t.Fatal(err)
	}
	values, err := a.All()
	const want = `["a" "b c"] [2 2] [1.5 -2 300 NaN] ["mm" ""]`
	if got := describe(a, values, err); got != want || !slices.Equal(a.Gaps, []int{1}) {
		t.Errorf("got %s with the gaps %v, want %s with [1]", got, a.Gaps, want)
	}
}

func TestAStatusColumnMarksFailedRuns(t *testing.T) {
	for _, text := range []string{
		"a,status\n1.5,ok\n,mesh too coarse\n3.5,OK\n", "a,Status\n1.5,converged\n2.5,not converged\n3.5,done\n",
	} {
		a, values, err := read(t, text, Options{FindKeys: true})
		if err != nil || len(values) != 3 || len(a.Failures) != 1 || a.Failures[1] == "" {
			t.Errorf("%q gives %s", text, describe(a, values, err))
		}
	}
}

func TestLinesPastTheLimitsAreRefused(t *testing.T) {
	_, _, err := read(t, strings.Repeat("1,", maxColumns)+"1\n", Options{Delimiter: ','})
	if !strings.Contains(fmt.Sprint(err), "more than 5000000 columns") {
		t.Errorf("the error is %v", err)
	}
}

// TestAnyLayoutGivesTheSameValues writes random numbers in a random layout.
func TestAnyLayoutGivesTheSameValues(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	for range 500 {
		delimiter, width := pick(",", " , ", ";", "\t", "|", " ", "   "), 2+rng.IntN(4)
		names := []string{"speed", `"max lift"`, "T (K)", "rms[U]", "x_1"}[:width]
		var text strings.Builder
		title := pick("", "Results of 3 runs: all good\n\n", "# made on 2026-01-02\n", "Re = 1.5\nMach = 0.3\n")
		text.WriteString(title + strings.Join(names, delimiter) + "\n" +
			pick("", "--------\n", strings.Repeat("[mm]"+delimiter, width-1)+"[s]\n"))
		mark := "."
		if !strings.Contains(delimiter, ",") {
			mark = pick(".", ",")
		}
		var want []float64
		for range 1 + rng.IntN(5) {
			var cells []string
			for range width {
				want = append(want, rng.NormFloat64()*math.Pow(10, float64(rng.IntN(9)-4)))
				cells = append(cells, strings.Replace(fmt.Sprint(want[len(want)-1]), ".", mark, 1))
			}
			text.WriteString(strings.Join(cells, delimiter) + "\n")
			text.WriteString(pick("", "", "\n", "# a remark\n", "Step: gain=2 (1 of 3)\n"))
		}
		a, got, err := read(t, strings.ReplaceAll(text.String(), "\n", pick("\n", "\r\n", "\r")), Options{})
		if err != nil || !slices.Equal(got, want) || len(a.Labels) != width || a.Labels[1] != "max lift" {
			t.Fatalf("%q gives %s", text.String(), describe(a, got, err))
		}
	}
}

func BenchmarkMillionRows(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	text := []byte("a,b,c,d\n")
	for range 1_000_000 {
		text = fmt.Appendf(text, "%.8g,%.8g,%.8g,%.8g\n", rng.Float64(), rng.Float64(), rng.Float64(), rng.Float64())
	}
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		files := array.NewFiles(b.Context())
		if _, err := Read(files, bytes.NewReader(text), Options{}); err != nil {
			b.Fatal(err)
		}
		files.Close()
	}
}

func FuzzRead(f *testing.F) {
	samples, _ := filepath.Glob("testdata/*.*")
	for _, path := range samples {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text), 0)
	}
	for _, c := range cases {
		f.Add(c.text[:min(len(c.text), 500)], c.options.Header)
	}
	f.Fuzz(func(t *testing.T, text string, header int) {
		options := Options{Header: max(header, NoHeader), FindKeys: len(text)%2 == 0, FindChoices: len(text)%3 == 0}
		a, values, err := read(t, text, options)
		switch {
		case err != nil && strings.Contains(err.Error(), "\n"):
			t.Errorf("the error has several lines: %v", err)
		case err != nil:
		case len(values) > len(text) && a.Choices == nil || a.Labels != nil && len(a.Labels) != a.RowSize():
			t.Errorf("shape %v with the labels %q", a.Shape, a.Labels)
		case slices.ContainsFunc(values, func(v float64) bool { return math.IsNaN(v - v) }):
			t.Errorf("values = %v", values)
		}
	})
}
