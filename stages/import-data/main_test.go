package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"fnmflow/artifacts"
	"fnmflow/stages/internal/clitest"
)

func TestMain(m *testing.M)    { clitest.Main(m, "import-data", main) }
func TestScripts(t *testing.T) { clitest.Run(t, nil) }

func TestFlagsArrangeValuesAndPoints(t *testing.T) {
	t.Chdir(t.TempDir())
	files := map[string]string{"u.txt": "5 1 2 7 3 5\n6 8 4 9 0 6\n", "x.txt": "0.5\n1\n2\n4\n8\n9\n"}
	for name, content := range files {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for flags, want := range map[string]string{
		"--extent x1=-1:4":                                           "[6] [5 1 2 7 3 5] [-1 0 1 2 3 4] 0",
		"--extent x1=-1:5 --periodic x1=open":                        "[6] [5 1 2 7 3 5] [-1 0 1 2 3 4] 6",
		"--extent x1=-1:4 --periodic x1=closed":                      "[5] [5 1 2 7 3] [-1 0 1 2 3] 5",
		"--coordinates x1=x.txt":                                     "[6] [5 1 2 7 3 5] [0.5 1 2 4 8 9] 0",
		"--coordinates x1=x.txt --periodic x1=closed":                "[5] [5 1 2 7 3] [0.5 1 2 4 8] 8.5",
		"--coordinates x1=x.txt --periodic x1=open --extent x1=0:10": "[6] [5 1 2 7 3 5] [0.5 1 2 4 8 9] 10",
		"--shape 2x3 --channel-axis 1":                               "[3 2] [5 7 1 3 2 5] [0 0.5 1] 0",
		"--shape 2x3 --channel-axis last":                            "[2 3] [5 1 2 7 3 5] [0 1] 0",
		"--shape 2x3 --periodic x2=closed":                           "[2 2] [5 1 7 3] [0 1] 0",
		"--sample-axis last":                                         "[2] [5 6] [0 1] 0",
		"--columns u=6,2-3":                                          "[3] [5 1 2] [0 0.5 1] 0",
	} {
		command := exec.Command("import-data", strings.Fields("--field u=u.txt --out u.parquet "+flags)...)
		if log, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %s", flags, err, log)
		}
		data, err := artifacts.Open("u.parquet")
		if err != nil {
			t.Fatal(err)
		}
		rows, err := data.Read([]string{"u"}, nil)
		data.Close()
		if err != nil {
			t.Fatal(err)
		}
		u := data.Columns[0]
		if got := fmt.Sprint(u.Shape(), rows.Sample(0, 0), u.Axes[0].Coordinates, u.Axes[0].Period); got != want {
			t.Errorf("%s gives %s, want %s", flags, got, want)
		}
	}
}
