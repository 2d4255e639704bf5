package planner

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"fnmflow/artifacts/importer"
	"fnmflow/artifacts/importer/formats"
	"fnmflow/artifacts/importer/meshfile"
)

// The flags of import-data, by the form of their values.
var (
	importFiles    = []string{"mesh", "field", "vector", "coordinates", "weights"}
	importSettings = []string{
		"columns", "header", "delimiter", "decimal", "sample-axis", "shape", "channel-axis", "axes", "labels",
		"along", "key", "missing", "extent", "periodic", "observable", "symmetry",
	}
	importSwitches = []string{"shift-invariant", "allow-nan"}
)

func importKeys() []string { return slices.Concat(importFiles, importSettings, importSwitches) }

// A name comes before "=" in a flag of import-data.
var importNamePattern = regexp.MustCompile(`^[^=\pC]+$`)

const importNameRule = `cannot be a name: it must be one line without "="`

// imported data is read from the user's files and split.
type imported struct {
	names    []string
	importer Step
}

// imported reads a group whose settings are flags of import-data. A mapping stands for a NAME=VALUE for each entry.
func (r *reader) imported(g group) source {
	var im imported
	add := func(args ...string) { im.importer.Args = append(im.importer.Args, args...) }
	for _, flag := range importFiles {
		for name, node := range r.Named(g.settings[flag], importNamePattern, importNameRule) {
			location, files := r.matchedFiles(flag, node)
			if files == nil {
				location = r.userFile(r.Text(node))
				if file := r.importedFile(node, location); !slices.Contains(im.importer.Sources, file) {
					im.importer.Sources = append(im.importer.Sources, file)
				}
			}
			add("--"+flag, name+"="+location)
			for _, file := range meshfile.WithMembers(files) {
				if relative, err := filepath.Rel(r.Root, file); err == nil && !filepath.IsAbs(location) {
					file = relative
				}
				im.importer.Sources = append(im.importer.Sources, file)
			}
			if flag != "coordinates" && flag != "weights" {
				im.names = append(im.names, name)
			}
			if flag == "mesh" {
				im.names = append(im.names, r.arraysIn(files, node)...)
			}
		}
	}
	if im.names == nil {
		r.Fail(g.node, "the group %q has none of the settings field, vector and mesh", g.label)
	}
	for _, flag := range importSettings {
		switch node := g.settings[flag]; {
		case node == nil:
		case node.Kind == yaml.ScalarNode && flag != "observable":
			add("--"+flag, r.Text(node))
		case flag == "symmetry": // named, as YAML would cut the items of a list at their commas
			for _, value := range r.Named(node, importNamePattern, importNameRule) {
				add("--"+flag, r.Text(value))
			}
		default:
			for name, value := range r.Named(node, importNamePattern, importNameRule) {
				add("--"+flag, name+"="+r.Text(value))
				if flag == "observable" {
					im.names = append(im.names, name)
				}
			}
		}
	}
	for _, flag := range importSwitches {
		if r.Bool(g.settings[flag]) {
			add("--" + flag)
		}
	}
	return im
}

// matchedFiles returns the files that the pattern of a mesh or a field matches, or the one mesh file that it names.
func (r *reader) matchedFiles(flag string, pattern *yaml.Node) (location string, files []string) {
	location = r.userFile(r.Text(pattern))
	onDisk := r.OnDisk(location)
	if _, err := os.Stat(onDisk); err != nil { // a pattern, in which the names of the folders must stay as they are
		location = under(globEscaper.Replace(r.Place.Folder), r.Text(pattern))
		onDisk = under(globEscaper.Replace(r.Root), location)
	}
	switch flag {
	case "mesh":
		files = importer.FindMeshFiles(onDisk)
	case "field":
		if path, key, _ := strings.Cut(r.Text(pattern), ":"); strings.ContainsAny(path, "*?[") {
			files = importer.FindFiles(strings.TrimSuffix(onDisk, ":"+key))
		}
	}
	return location, files
}

// arraysIn names the arrays in the first mesh file that can be read.
func (r *reader) arraysIn(files []string, pattern *yaml.Node) (names []string) {
	var first error
	for _, file := range files {
		content, err := meshfile.Read(file)
		if err != nil {
			first = cmp.Or(first, err)
			continue
		}
		for _, field := range content.Fields {
			names = append(names, field.Name)
		}
		return names
	}
	if first != nil {
		r.Fail(pattern, "%v", first)
	}
	return nil
}

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

// importedFile returns the FILE of FILE[:KEY], which must exist.
func (r *reader) importedFile(n *yaml.Node, location string) string {
	onDisk := r.OnDisk(location)
	file := formats.ParseSource(onDisk).Path
	if _, err := os.Stat(file); err != nil {
		r.Fail(n, "%v", err)
	}
	return strings.TrimSuffix(location, onDisk[len(file):])
}

func (im imported) columns() []string { return im.names }

func (im imported) steps(e experiment, files dataFiles) []Step {
	all, train, test := files.file("all"), files.file("train"), files.file("test")
	return []Step{{
		Name:    "import_" + files.group,
		Stage:   "import-data",
		Args:    slices.Concat(im.importer.Args, []string{"--out", all}),
		Sources: im.importer.Sources,
		Output:  all,
	}, splitStep(files.group, all, e, e.testFraction, train, test)}
}

// splitStep tells samples apart by the inputs of the first model.
func splitStep(name, data string, e experiment, testFraction, train, test string) Step {
	return Step{
		Name:  "split_" + name,
		Stage: "split-data",
		Args: slices.Concat([]string{"--data", data}, repeated("--input", e.models[0].inputs),
			[]string{"--test-fraction", testFraction, "--train", train, "--test", test}),
		Inputs:     []string{data},
		Output:     train,
		Byproducts: []string{test},
	}
}
