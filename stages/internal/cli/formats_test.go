package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"fnmflow/artifacts"
)

func writeDataset(path, stage string) error {
	w, err := artifacts.Create(path, artifacts.Header{Provenance: artifacts.Provenance{Stage: stage}})
	if err != nil {
		return err
	}
	return w.Commit()
}

func TestAnOutputReplacesOnlyItsOwnKindUnderASuitableName(t *testing.T) {
	t.Chdir(t.TempDir())
	err := errors.Join(writeDataset("solved.parquet", "solve-cell"), writeDataset("params.parquet", "sample-params"))
	for path, content := range map[string]string{
		"runs.csv": "a,b\n1,2\n", "predicted.csv": "id,status,y\n", "notes": "text", "empty": "",
		"cut.parquet": "PAR1", "cut.arrow": "ARROW1", "frame.arrow": "ARROW1\x00\x00ARROW1",
	} {
		err = errors.Join(err, os.WriteFile(path, []byte(content), 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	const allowed = "<nil>"
	formats := map[string][]Format{"train-fnm": {Model}, "predict": {Dataset, CSV}}
	for _, c := range []struct{ stage, path, want string }{
		{"sample-params", "params.parquet", allowed},
		{"sample-params", "solved.parquet", "which is a data set of solved or imported samples"},
		{"solve-cell", "params.parquet", "which is a result of sample-params"},
		{"merge-shards", "solved.parquet", allowed},
		{"solve-cell", "cut.parquet", allowed},
		{"solve-cell", "empty", allowed},
		{"solve-cell", "run.2", allowed},
		{"solve-cell", "notes", "which is not a data set"},
		{"solve-cell", "new.csv", "writes no .csv file there; end the name in .parquet"},
		{"train-fnm", "runs.csv", "end the name in .arrow"},
		{"train-fnm", "cut.arrow", allowed},
		{"train-fnm", "frame.arrow", "another program's Arrow file"},
		{"predict", "predicted.csv", allowed},
		{"predict", "runs.csv", "which is not a table of predictions"},
		{"predict", "solved.parquet", "which is a data set of solved"},
		{"predict", "new.XLSX", "end the name in .parquet or .csv"},
	} {
		stage := New(c.stage, "", "")
		stage.Writes("out", formats[c.stage]...)
		if got := fmt.Sprint(stage.checkKind("out", c.path)); !strings.Contains(got, c.want) {
			t.Errorf("%s --out %s gives %s, want %s", c.stage, c.path, got, c.want)
		}
	}
}
