package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer"
	"fnmflow/artifacts/importer/formats"
	"fnmflow/artifacts/importer/meshfile"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
	"fnmflow/stages/internal/cli"
)

// A file is the value of a flag that reads NAME=FILE[:KEY].
type file struct {
	flag, name string
	source     formats.Source
	// matches holds the files that a pattern stands for, and inputs counts them with those that they list.
	matches []string
	inputs  int
}

// flags holds the command line until all of it is known, as a setting may come before the file that it is about.
type flags struct {
	stage                    *cli.Stage
	files                    []file
	settings                 map[string]*[]string
	shiftInvariant, allowNaN *bool
}

// An inputSetting is a flag that reads [NAME=]VALUE. Without a name it applies to each input that it suits.
type inputSetting struct {
	flag, usage string
	fieldsOnly  bool
	set         func(input *importer.Input, value string) error
}

var inputSettings = append(tableSettings(), []inputSetting{
	{"columns", "`[NAME=]LIST` of a table's columns to take: names, positions from 1, ranges such as 2-5",
		false, setColumns},
	{"key", "`[NAME=]LIST` of the columns that name a table's rows, or none to pair rows by position " +
		"(default: id, run or the like)", false, setKey},
	{"missing", "`[NAME=]LIST` of the numbers or words that mark a failed run, or none if a far-off " +
		"value is true", false, setMissing},
	{"sample-axis", "`[NAME=]N` is the dimension that counts the samples: from 0, or last", false, setSampleAxis},
	{"shape", "`[NAME=]AxB` reshapes each sample, in C order", true, setShape},
	{"channel-axis", "`[NAME=]N` is the dimension of a field's channels: 1 for the one after the samples, or last",
		true, setChannelAxis},
	{"axes", "`[NAME=]LIST` of names for a field's axes (default x1,x2,x3); fields share the axes of one name",
		true, setAxes},
	{"along", "`[NAME=]LIST` of the columns or arrays that hold each run's own times, or steps along a field's " +
		"first axes; for mesh files, a name for their time", true, setAlong},
	{"labels", "`[NAME=]LIST` of names for the channels (default: a table's header)", false, setLabels},
}...)

func declareFlags(stage *cli.Stage) *flags {
	f := &flags{stage: stage, settings: map[string]*[]string{}}
	setting := func(name, usage string) { f.settings[name] = stage.Flags.StringArray(name, nil, usage) }
	f.declareFile("field", "`NAME=FILE[:KEY]` is a function on a grid or on points; repeat it for several")
	f.declareFile("vector", "`NAME=FILE[:KEY]` is a list of numbers")
	f.declareFile("mesh", "`NAME=FILES` are VTK, Gmsh, STL or frd files, a sample each, as in 'runs/*.vtu'; "+
		"or an array [samples, points, 2 or 3]")
	for _, s := range inputSettings {
		setting(s.flag, s.usage)
	}
	setting("extent", "`AXIS=LOW:HIGH[:POINTS]` are the ends of an axis (default 0:1), and the points for --along")
	setting("periodic",
		"`AXES[=closed|open]` wrap around; closed says that the arrays repeat their first point at the end")
	f.shiftInvariant = stage.Flags.Bool("shift-invariant", false,
		"shifting the input fields along the periodic axes shifts the output fields and leaves the output vectors")
	setting("symmetry", "`LIST` of changes that turn any run into another true run, as in x=-x,u=-u or x=y,y=x; "+
		"repeat it for several")
	f.declareFile("coordinates",
		"`AXIS=FILE[:KEY]` holds increasing coordinates, or scattered points as [points, directions]")
	f.declareFile("weights", "`AXIS=FILE[:KEY]` holds the length, area or volume that each point stands for")
	setting("observable", "`NAME=KIND:FIELD` adds a column: the integral, moments or maximum of a field, "+
		"or its value as point:FIELD@X,Y")
	f.allowNaN = stage.Flags.Bool("allow-nan", false, "keep a sample with NaN or Inf as a failed row")
	return f
}

func (f *flags) declareFile(flag, usage string) {
	f.stage.Unrecorded(flag)
	f.stage.Repeatable(flag)
	f.stage.Flags.Func(flag, usage, func(value string) error {
		name, location, _ := strings.Cut(value, "=")
		if name == "" || location == "" {
			return errors.New("it must read NAME=FILE or NAME=FILE:KEY")
		}
		if slices.ContainsFunc(f.files, func(other file) bool { return other.flag == flag && other.name == name }) {
			return fmt.Errorf("%s is given twice", name)
		}
		source := formats.ParseSource(location)
		var matches []string
		switch flag {
		case "mesh":
			if matches = importer.FindMeshFiles(location); matches != nil {
				source = formats.Source{Path: location}
			}
		case "field":
			matches = importer.FindFiles(source.Path)
		}
		paths := []string{source.Path}
		if matches != nil {
			paths = meshfile.WithMembers(matches)
		}
		f.files = append(f.files, file{flag, name, source, matches, len(paths)})
		for _, path := range paths {
			f.stage.NamedInput(flag+" "+name, path)
		}
		return nil
	})
}

// provenance keeps, of the flags that name files, the keys as well as the hashes.
func (f *flags) provenance() (artifacts.Provenance, error) {
	p, err := f.stage.Provenance()
	for _, file := range f.files {
		p.Settings[file.flag+" "+file.name] = file.source.Key
		if err == nil {
			combineHashes(p.Inputs, file.flag+" "+file.name, file.inputs)
		}
	}
	maps.DeleteFunc(p.Settings, func(_, value string) bool { return value == "" })
	return p, err
}

// combineHashes replaces the hashes of several files of one flag by a hash of them all.
func combineHashes(inputs map[string]string, name string, files int) {
	if files < 2 {
		return
	}
	hashes := []string{inputs[name]}
	for n := 2; n <= files; n++ {
		repeat := fmt.Sprint(name, "-", n)
		hashes = append(hashes, inputs[repeat])
		delete(inputs, repeat)
	}
	inputs[name] = fmt.Sprintf("%016x", xxh3.HashString(strings.Join(hashes, "")))
}

// each parses the values of a setting: one for each name, and before those one without a name.
func (f *flags) each(flag string, parse func(value string) error) error {
	values, names := slices.Clone(*f.settings[flag]), map[string]bool{}
	slices.SortStableFunc(values, func(a, b string) int { return min(len(nameIn(a)), 1) - min(len(nameIn(b)), 1) })
	for _, value := range values {
		if names[nameIn(value)] && flag != "missing" && flag != "periodic" {
			return fmt.Errorf("--%s is given twice for %s, and takes one value",
				flag, cmp.Or(nameIn(value), "all files"))
		}
		names[nameIn(value)] = true
		if err := parse(value); err != nil {
			return fmt.Errorf("--%s %s: %w", flag, value, err)
		}
	}
	return nil
}

func nameIn(setting string) string {
	if name, _, isNamed := strings.Cut(setting, "="); isNamed {
		return name
	}
	return ""
}

func (f *flags) request() (importer.Request, error) {
	r := importer.Request{Grids: map[string]importer.Grid{}, ShiftInvariant: *f.shiftInvariant, AllowNaN: *f.allowNaN}
	r.Symmetries = *f.settings["symmetry"]
	// The files of axes take the settings of tables too, so until then they pass for inputs.
	inputs := make([]importer.Input, len(f.files))
	for i, file := range f.files {
		inputs[i] = importer.Input{Name: file.name, IsField: file.flag == "field", Source: file.source}
		inputs[i].IsMesh, inputs[i].Files = file.flag == "mesh", file.matches
	}
	for _, s := range inputSettings {
		if err := f.each(s.flag, func(value string) error { return s.apply(inputs, value) }); err != nil {
			return r, err
		}
	}
	for i, file := range f.files {
		grid := r.Grids[file.name]
		switch file.flag {
		case "coordinates":
			grid.Coordinates = inputs[i].Source
			r.Grids[file.name] = grid
		case "weights":
			grid.Weights = inputs[i].Source
			r.Grids[file.name] = grid
		default:
			r.Inputs = append(r.Inputs, inputs[i])
		}
	}
	if len(r.Inputs) == 0 {
		return r, errors.New("missing --field, --vector or --mesh")
	}
	if r.ShiftInvariant && len(*f.settings["periodic"]) == 0 {
		return r, errors.New("--shift-invariant needs --periodic")
	}
	return r, errors.Join(
		f.each("extent", func(value string) error { return setExtent(r.Grids, value) }),
		f.each("periodic", func(value string) error { return setPeriodic(r.Grids, value) }),
		f.each("observable", func(value string) error {
			o, err := quantity.ParseObservable(value)
			r.Observables = append(r.Observables, o)
			return err
		}))
}

func (s inputSetting) apply(inputs []importer.Input, text string) error {
	name, value, isNamed := strings.Cut(text, "=")
	if !isNamed {
		value = text
	}
	var names []string
	for i := range inputs {
		input := &inputs[i]
		names = append(names, input.Name)
		suits := input.IsField || !s.fieldsOnly || s.flag == "along" && input.Files != nil
		if isNamed && input.Name == name || !isNamed && suits {
			if err := s.set(input, value); err != nil {
				return err
			}
		}
	}
	if isNamed && !slices.Contains(names, name) {
		return fmt.Errorf("nothing is named %q; there is %s", name, lists.Quote(names))
	}
	return nil
}
