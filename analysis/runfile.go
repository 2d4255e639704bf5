package analysis

import (
	"cmp"
	"encoding/json"
	"fmt"

	"fnmflow/artifacts"
	"fnmflow/quantity"
)

// SampleErrors are the errors of one row of the test set, one for each of the run's scores unless the row failed.
type SampleErrors struct {
	ID      int64
	Failure string
	Errors  []Errors
	// Checks is empty without error bars.
	Checks []Check
}

// WriteRun writes an errors file: a data set with a row for each sample, and the run in its header.
func WriteRun(path string, run Run, samples []SampleErrors, provenance artifacts.Provenance) error {
	details, err := json.Marshal(run)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	var columns []quantity.Quantity
	for _, score := range run.Scores {
		name := score.Quantity.Name
		columns = append(columns,
			quantity.Quantity{Name: name + "_error"},
			quantity.Quantity{Name: name + "_abs_error"})
		if score.Coverage != nil {
			shape := score.Quantity.Components
			columns = append(columns,
				quantity.Quantity{Name: name + "_covered", Components: shape},
				quantity.Quantity{Name: name + "_width", Components: shape})
		}
	}
	header := artifacts.Header{Columns: artifacts.ColumnsOf(columns...), Provenance: provenance, Details: details}
	w, err := artifacts.Create(path, header)
	if err != nil {
		return err
	}
	defer w.Discard()
	for _, sample := range samples {
		row := artifacts.Row{ID: sample.ID, Failure: sample.Failure}
		for i, e := range sample.Errors {
			row.Values = append(row.Values, []float64{e.Relative}, []float64{e.Absolute})
			if sample.Checks != nil {
				row.Values = append(row.Values, sample.Checks[i].Covered, sample.Checks[i].Widths)
			}
		}
		if err := w.Append(row); err != nil {
			return err
		}
	}
	return w.Commit()
}

// ReadRun reads the header of an errors file.
func ReadRun(path string) (Run, error) {
	data, err := artifacts.Open(path)
	if err != nil {
		return Run{}, err
	}
	defer data.Close()
	var run Run
	if json.Unmarshal(data.Details, &run) != nil || len(run.Scores) == 0 {
		return Run{}, fmt.Errorf("%s: not an errors file from evaluate; it was made by %s", path,
			cmp.Or(data.Provenance.Stage, "another program"))
	}
	return run, nil
}
