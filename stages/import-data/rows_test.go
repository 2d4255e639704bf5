package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"fnmflow/artifacts"
)

// An example is an import of tables, and its result: a line that dump gives, or part of the error.
type example struct {
	// files lists "name: content" for each file, apart by " | ", with / for the end of a line.
	files, flags, want string
}

func check(t *testing.T, dump func(*testing.T, *artifacts.Dataset) string, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Chdir(t.TempDir())
		for file := range strings.SplitSeq(e.files, " | ") {
			name, content, _ := strings.Cut(file, ": ")
			if err := os.WriteFile(name, []byte(strings.ReplaceAll(content, "/", "\n")+"\n"), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		log, err := exec.Command("import-data", strings.Fields("--out all.parquet "+e.flags)...).CombinedOutput()
		if err != nil {
			if !regexp.MustCompile("(?m)^import-data: .*" + regexp.QuoteMeta(e.want)).Match(log) {
				t.Errorf("%s with %s fails with %s, want %s", e.files, e.flags, log, e.want)
			}
			continue
		}
		data, err := artifacts.Open("all.parquet")
		if err != nil {
			t.Fatal(err)
		}
		if got := dump(t, data); got != e.want {
			t.Errorf("%s with %s gives %s, want %s", e.files, e.flags, got, e.want)
		}
		data.Close()
	}
}

// dumpRows returns each row's id or key, and its values or "failed".
func dumpRows(t *testing.T, data *artifacts.Dataset) string {
	var names []string
	for _, c := range data.Columns {
		if c.Type != artifacts.Text {
			names = append(names, c.Name)
		}
	}
	batch, err := data.Read(names, nil)
	if err != nil {
		t.Fatal(err)
	}
	keys, _ := data.Texts("key")
	var rows []string
	for row, id := range batch.IDs {
		name, values := fmt.Sprint(id), ""
		if keys != nil {
			name = keys[row]
		}
		for c := range names {
			values += fmt.Sprint(batch.Sample(c, row))
		}
		if batch.Failures[row] != "" {
			values = " failed"
		}
		rows = append(rows, name+values)
	}
	return strings.Join(rows, " ")
}

const both = "--vector p=p --vector y=y "

func TestTablesAreJoinedOnTheirKeys(t *testing.T) {
	const p, joined = "p: id,a/7,0.5/3,1.5/5,2.5 | ", "7[0.5][5] 3[1.5][15] 5[2.5][25]"
	const counted = "p: Point,a/1,.1/2,.2/3,.3/4,.4/5,.5/6,.6/7,.7/8,.8"
	check(t, dumpRows, []example{
		{p + "y: y,ID/25,5/5,7.0/15,003", both, joined},
		{p + "y: Run No.,y/5,25/7,5/3,15", both, joined},
		{p + "y: y/5/15/25", both, joined},
		{p + "y: case,y/c,5/a,15/b,25", both, joined},
		{p + "y: id,y/5,25/7,5/3,15", both + "--columns p=a --columns y=2", joined},
		{p + "y: id,y/1,5/2,15/3,25", both, `y: has id "1", which p lacks`},
		{p + "y: id,y/1,5/2,15/3,25", both + "--key y=none", joined},
		{p + "y: id,y/5,25/7,5", both, `y: has no row with id "3", which p has`},
		{p + "y: id,y/5,25/7,5", "--vector y=y --vector p=p --allow-nan", "7[5][0.5] 3 failed 5[25][2.5]"},
		{p + "y: run,y/5,25/7,5", both + "--allow-nan", "say --key y=run --key p=id to join"},
		{p + "y: run,y/5,25/7,5", both + "--allow-nan --key y=run --key p=id", "7[0.5][5] 3 failed 5[2.5][25]"},
		{p + "y: id,y/5,25/7,5/5,15", both + "--columns y=y", `y: has id "5" twice`},
		{p + "y: id,y/5,25/7,5/3,15/5,26", both + "--columns y=y", "0[2.5][25] 1[0.5][5] 2[1.5][15] 3[2.5][26]"},
		{p + "y: id,y/5,25/7,5/3,15 | u: 1.5/2.5/3.5", both + "--vector u=u", "u has no key to tell which it follows"},
		{p + "y: Point,y/5,25/7,5/3,15", both + "--columns y=y", "say --key y=Point --key p=id to join"},
		{p + "y: Point,y/5,25/7,5/3,15", both + "--key y=Point", joined},
		{"p: run,a/b,0.5/a,1.5 | y: run,y/a,15/b,5", both, "b[0.5][5] a[1.5][15]"},
		{"p: id,a/9007199254740993,0.5/2,1.5", "--vector p=p", "9007199254740993[0.5] 2[1.5]"},
		{"p: id,run,a/0,8,0.5/1,9,1.5 | y: id,run,y/0,9,15/1,8,5", both, "choose the key with --key"},
		{"p: id,run,a/0,8,0.5/1,9,1.5 | y: id,run,y/0,9,15/1,8,5", both + "--key run", "8[0.5][5] 9[1.5][15]"},

		{"p: ID,OD/0.5,1/0.75,2", "--vector p=p", "0[0.5 1] 1[0.75 2]"},
		{"p: case,a/1,0.5/1,1.5", "--vector p=p", `column "case" is named like a key, but has "1" twice`},
		{"p: case,a/1,0.5/1,1.5", "--vector p=p --columns case,a", "0[1 0.5] 1[1 1.5]"},
		{counted, "--vector p=p", "say --key p=Point if it names them, or --columns p=1-2 if it is a value"},
		{strings.Replace(counted, "Point", "Iteration", 1), "--vector p=p",
			"0[1 0.1] 1[2 0.2] 2[3 0.3] 3[4 0.4] 4[5 0.5] 5[6 0.6] 6[7 0.7] 7[8 0.8]"},
		{counted, "--vector p=p --key p=Point", "1[0.1] 2[0.2] 3[0.3] 4[0.4] 5[0.5] 6[0.6] 7[0.7] 8[0.8]"},
	})
}

func TestNoRowVanishesOrShifts(t *testing.T) {
	const p, y = "p: a,b/1.5,1/,/3.5,3/4.5,4 | ", "y: y/15/25/35/45"
	const second = "0[1.5 1][15] 1 failed 2[3.5 3][35] 3[4.5 4][45]"
	check(t, dumpRows, []example{
		{p + y, both, second},
		{p + `y: y/15/25/""/45`, both + "--allow-nan", "0[1.5 1][15] 1 failed 2 failed 3[4.5 4][45]"},
		{p + "y: y/15/25//45", both + "--allow-nan", "0[1.5 1][15] 1 failed 2 failed 3[4.5 4][45]"},
		{p + "y: y/15/25//45", both, "have empty rows in different places"},
		{p + "y: y/15/35/45", both, "0[1.5 1][15] 1[3.5 3][35] 2[4.5 4][45]"},
		{p + "y: y/15/35", both, "p has 3 (shape [3 2]) besides 1 empty rows"},
		{"p: a,b/,/2.5,2/3.5,3/,/, | " + y, both, "0 failed 1[2.5 2][25] 2[3.5 3][35] 3 failed"},
		{"p: a,b/1.5,1/  /2.5,2", "--vector p=p", "0[1.5 1] 1[2.5 2]"},
		{"p: id,a/4,1.5/,/6,2.5/,", "--vector p=p", "4[1.5] 6[2.5]"},
		{"p: a b/***** *****/1.5 2", "--vector p=p --header 1", `line 2, column "a" holds "*****"`},
		{"p: a b/***** *****/1.5 2", "--vector p=p --allow-nan", "0 failed 1[1.5 2]"},
		{"p: **** ****/1.5 2", "--vector p=p --allow-nan", "0 failed 1[1.5 2]"},
		{"p: a,b/FAILED,FAILED/1.5,2", "--vector p=p --header 1", "name it with --missing"},
		{"p: a,b/oops,oops/1.5,2/2.5,oops", "--vector p=p --missing oops", "0 failed 1[1.5 2] 2 failed"},
		{"p: a,b/1.5,2/-9999,3/2.5,4", "--vector p=p", "say --missing p=-9999 if"},
		{"p: a,b/1.5,2/-9999,3/2.5,4", "--vector p=p --missing p=-9999", "0[1.5 2] 1 failed 2[2.5 4]"},
		{"p: a,b/1.5,2/-9999,3", "--vector p=p --missing p=none", "0[1.5 2] 1[-9999 3]"},
		{"p: a,b/-1,2.5/3.5,-1", "--vector p=p --missing -1", "every sample is marked as failed; id 0: a is -1"},
	})
}

func dumpAxes(_ *testing.T, data *artifacts.Dataset) string {
	var axes []string
	for _, c := range data.Columns {
		for _, axis := range c.Axes {
			axes = append(axes, fmt.Sprintf("%s:%s%.4g%.3g", c.Name, axis.Name, axis.Coordinates, axis.Period))
		}
	}
	return strings.Join(axes, " ")
}

func TestCoordinatesInAHeaderAreTheAxis(t *testing.T) {
	const u, rows = "--field u=u --header u=1 ", "/5.5,1,3/2.5,6,4"
	check(t, dumpAxes, []example{
		{"u: 0,0.1,10" + rows, u, "u:x1[0 0.1 10]0"},
		{"u: t=0,t=1,t=2" + rows, "--field u=u", "u:x1[0 1 2]0"},
		{"u: 400 nm,450 nm,700 nm" + rows, "--field u=u", "u:x1[400 450 700]0"},
		{"u: run,2,3,5/a,5.5,1,3", u, "u:x1[2 3 5]0"},
		{"u: 0,0.333,0.6667" + rows, u + "--periodic x1", "u:x1[0 0.3333 0.6667]1"},
		{"u: T101,T102,T205" + rows, u, "u:x1[0 0.5 1]0"},
		{"u: 0,1,2" + rows, u, "u:x1[0 0.5 1]0"},
		{"u: 0,1,2" + rows, u + "--observable I=integral:u", "say --extent x1=0:2 or --extent x1=0:1"},
		{"u: 0,1,2" + rows, u + "--observable I=integral:u --extent x1=0:2", "u:x1[0 1 2]0"},
		{"u: 9,5,2" + rows, u, "in its header, coordinates must increase"},
		{"u: 9,5,2" + rows, u + "--extent x1=0:4", "u:x1[0 2 4]0"},
		{"u: 0,0.1,10" + rows + " | a: " + rows, "--field a=a " + u, "a:x1[0 0.1 10]0 u:x1[0 0.1 10]0"},
		{"u: 2,4,6" + rows + " | a: 1.5,1/0.5,2", "--field a=a " + u, "a:x1[2 6]0 u:x1[2 4 6]0"},
	})
}

func TestAxesAreNotPairedByGuess(t *testing.T) {
	const files = "a: 2.5 1 3 | u: 5.5 1 3 2 6 4 | v: 1.5 0 3 2 1 4 1 0 2"
	const grid = "x1[0 1]0 u:x2[0 0.5 1]0"
	check(t, dumpAxes, []example{
		{files, "--field a=a --field u=u --shape u=2x3", "a:x2[0 0.5 1]0 u:" + grid},
		{files, "--field a=a --field v=v --shape v=3x3", "the axes of a [3] can be paired with those of v [3 3]"},
		{files, "--field u=u --field w=u --shape u=2x3 --shape w=3x2", "in more than one way"},
		{files, "--field a=a --field v=v --shape v=3x3 --axes a=x --axes v=t,x",
			"a:x[0 0.5 1]0 v:t[0 0.5 1]0 v:x[0 0.5 1]0"},
	})
}
