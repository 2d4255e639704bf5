package report

import (
	"bytes"
	"context"
	"fmt"
	"html/template"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"fnmflow/artifacts"
)

// A finding is the part of the page about one result of putting a surrogate to work.
type finding struct {
	Title      string
	Paragraphs []string
	Grids      []grid
	Figures    []figure
}

type figure struct {
	Picture template.URL
	Caption string
}

// addFigure adds the PNG that draw writes.
func (f *finding) addFigure(caption string, draw func(io.Writer) error) error {
	var png bytes.Buffer
	err := draw(&png)
	f.Figures = append(f.Figures, figure{inlinePNG(png.Bytes()), caption})
	return err
}

func (f *finding) warn(warnings []string) {
	for _, warning := range warnings {
		f.Paragraphs = append(f.Paragraphs, "Warning: "+warning+".")
	}
}

// A finder describes the results of one stage, all together and in the order given. solved holds the data sets, which
// may be a solver's, imported or split.
type finder func(ctx context.Context, results, solved []*artifacts.Dataset) ([]finding, error)

// finders lists the stages whose results the page shows, in its order.
var finders = []struct {
	stage string
	find  finder
}{
	{"propagate", propagationFindings},
	{"optimize", optimizationFindings},
	{"propose-runs", proposalFindings},
	{"calibrate", calibrationFindings},
}

// openFiles holds the files of a report that are not errors files.
type openFiles struct {
	results map[string][]*artifacts.Dataset // by stage
	solved  []*artifacts.Dataset
}

// take keeps the file open, and reports whether it did, if it is a result or a data set. Errors files and
// results have details, and data sets have none.
func (s *openFiles) take(path string) (bool, error) {
	data, err := artifacts.Open(path)
	if err != nil {
		return false, err
	}
	stage := data.Provenance.Stage
	if data.Version > 0 && data.Details == nil {
		s.solved = append(s.solved, data)
		return true, nil
	}
	for _, f := range finders {
		if f.stage == stage {
			s.results[stage] = append(s.results[stage], data)
			return true, nil
		}
	}
	data.Close()
	return false, nil
}

func (s *openFiles) close() {
	for _, data := range slices.Concat(append(slices.Collect(maps.Values(s.results)), s.solved)...) {
		data.Close()
	}
}

func (s *openFiles) findings(ctx context.Context) (all []finding, err error) {
	if len(s.solved) > 0 && len(s.results["optimize"])+len(s.results["propose-runs"]) == 0 {
		return nil, fmt.Errorf("%s: is a data set, which a report takes only beside the candidates of optimize "+
			"or propose-runs",
			s.solved[0].Path)
	}
	for _, f := range finders {
		if results := s.results[f.stage]; results != nil {
			more, err := f.find(ctx, results, s.solved)
			if err != nil {
				return nil, err
			}
			all = append(all, more...)
		}
	}
	return all, nil
}

// stem names a result by its file.
func stem(result *artifacts.Dataset) string {
	return strings.TrimSuffix(filepath.Base(result.Path), filepath.Ext(result.Path))
}
