package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer"
	"fnmflow/artifacts/importer/formats"
	"fnmflow/artifacts/importer/table"
	"fnmflow/fnm"
	"fnmflow/fnm/sharedmesh"
	"fnmflow/internal/durable"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
	"fnmflow/stages/internal/cli"
)

// A reader opens data sets and sheets.
type reader struct {
	coarse   *[]string
	table    *table.Options
	missing  *[]string
	allowNaN *bool
}

func declareReader(stage *cli.Stage) reader {
	return reader{
		coarse: stage.OptionalInputs("coarse", "data set or sheet `file` from a cheaper solver; repeat it for several"),
		table:  stage.TableOptions(),
		missing: stage.Flags.StringSlice("missing", nil,
			"`LIST` of the numbers or words that mark a failed run in a sheet, or none if a far-off value is true"),
		allowNaN: stage.Flags.Bool("allow-nan", false, "keep a sample with NaN or Inf as a failed row"),
	}
}

// open returns the data, and completes the settings with the coarse runs and the names of the columns.
func (r reader) open(
	ctx context.Context, s *fnm.Settings, paths []string, out string,
) (data []*artifacts.Dataset, err error) {
	given := *s
	for i, path := range slices.Concat(paths, *r.coarse) {
		own := given
		file, err := artifacts.OpenWithMeshes(path)
		if err != nil {
			file, err = r.openSheet(ctx, &own, path, out)
		} else if i == 0 && own.Inputs == nil {
			own.Inputs = parametersOf(file, own.Outputs)
			logrus.Infof("the inputs are %s", lists.Quote(own.Inputs))
		}
		if err != nil {
			return data, err
		}
		if i == 0 {
			s.Inputs, s.Outputs = own.Inputs, own.Outputs
		}
		if given.Inputs == nil {
			given.Inputs = own.Inputs
		}
		if i < len(paths) {
			data = append(data, file)
		} else {
			s.Coarse = append(s.Coarse, file)
		}
	}
	if err := s.Validate(); err != nil {
		return data, cli.Usagef("%v", err)
	}
	mesh := data[0].MeshOf(slices.Concat(s.Inputs, s.Outputs)...)
	if mesh == "" || sharedmesh.Suits(mesh, s.Inputs, data) {
		return data, nil
	}
	if s.Coarse != nil {
		return data, fmt.Errorf("%s: --coarse needs fine runs that share the cells of %q, and do not have it as an "+
			"input; give all runs as --data, with --allow-other-solver", paths[0], mesh)
	}
	logrus.Infof("the model takes the mesh %q of each run, so the only candidate is a Fourier Neural Mapping", mesh)
	s.Kind, s.Options = fnm.Fourier, nil
	return data, nil
}

// openSheet makes a data set of a table's columns, in a scratch folder beside out, and gives the settings their names.
func (r reader) openSheet(ctx context.Context, s *fnm.Settings, path, out string) (*artifacts.Dataset, error) {
	sheet := importer.Sheet{AllowNaN: *r.allowNaN}
	sheet.Source = formats.Source{Path: path, Table: *r.table}
	sheet.AddMissing(*r.missing)
	outputs, err := sheet.Columns(ctx, s.Outputs)
	if err != nil {
		return nil, err
	}
	if s.Inputs == nil {
		return nil, cli.Usagef("%s is a sheet, which does not tell inputs from results; name them with --input", path)
	}
	inputs, err := sheet.Columns(ctx, s.Inputs)
	if err != nil {
		return nil, err
	}
	s.Inputs, s.Outputs = namesOf(inputs), namesOf(outputs)
	if err := s.Validate(); err != nil {
		return nil, cli.Usagef("%v", err)
	}
	scratch, err := durable.ScratchFolder(out)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch) // the open file outlives its name
	converted := filepath.Join(scratch, "runs.parquet")
	if err := sheet.Write(ctx, converted, inputs, outputs); err != nil {
		return nil, err
	}
	data, err := artifacts.Open(converted)
	if err == nil {
		data.Path = path
	}
	return data, err
}

func namesOf(inputs []importer.Input) (names []string) {
	for _, input := range inputs {
		names = append(names, input.Name)
	}
	return names
}

// parametersOf returns the columns that the priors draw. Without priors, it returns all numbers but the outputs, the
// observables, the keys and what lies on meshes, where solvers write all their results. If that leaves nothing, it
// returns the mesh.
func parametersOf(data *artifacts.Dataset, outputs []string) (names []string) {
	for _, c := range data.Columns {
		isDrawn := slices.ContainsFunc(data.Priors, func(p quantity.Prior) bool { return p.Column == c.Name })
		gives := func(o quantity.Observable) bool { return o.Column == c.Name }
		isObserved := slices.ContainsFunc(data.Observables, gives)
		isValue := c.Type != artifacts.Text && !c.Note && !c.Optional && !artifacts.IsKeyName(c.Name) && !c.IsOnMesh()
		if !slices.Contains(outputs, c.Name) && (isDrawn || data.Priors == nil && isValue && !isObserved) {
			names = append(names, c.Name)
		}
	}
	if at := slices.IndexFunc(data.Columns, artifacts.Column.IsMesh); names == nil && at >= 0 {
		return []string{cmp.Or(data.MeshOf(outputs...), data.Columns[at].Name)}
	}
	return names
}
