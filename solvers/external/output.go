package external

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"fnmflow/internal/strictyaml"
	"fnmflow/quantity"
	"fnmflow/quantity/declare"
)

const defaultResultFile = "results.json"

// An output is a quantity and where a run leaves it. On a mesh, it may have one axis: time.
type output struct {
	quantity.Quantity
	file string
	// key, columns and pattern pick it from the file. They are empty if the solver file gives none.
	key     string
	columns []string
	pattern *regexp.Regexp
	// last, unless 0, makes it the mean of so many last rows.
	last int
	// along names the columns or arrays that hold the run's own steps along the first axes.
	along []string
	// missing lists the numbers that mark a failed run. Any other that looks like one is an error, unless allTrue.
	missing []float64
	allTrue bool
}

// addOutput reads an entry of the outputs. A mesh makes an output of each of its parts.
func (s *Solver) addOutput(r *strictyaml.Reader, name string, n *yaml.Node) {
	var added []output
	switch {
	case r.Lookup(n, "mesh") != nil:
		added = readMeshOutputs(r, name, n)
	case r.Lookup(n, "on") != nil:
		added = []output{s.readFieldOnMesh(r, name, n)}
	default:
		added = []output{readArrayOutput(r, name, n)}
	}
	if _, err := added[0].stored(); err != nil {
		r.Fail(n, "%v", err)
	}
	isResult := func(file string) bool {
		matches, _ := filepath.Match(added[0].file, file) // a bad pattern matches nothing
		return file == added[0].file || matches && added[0].IsOnMesh()
	}
	if slices.ContainsFunc(s.Files, isResult) {
		r.Fail(n, "%s is among the files, so an old copy could pass for a result; remove it there", added[0].file)
	}
	s.outputs = append(s.outputs, added...)
}

// hasTimesAsChannels reports whether the first axis is a time for which the data set has no room.
func (o output) hasTimesAsChannels() bool {
	return o.IsField() && o.IsOnMesh() || len(o.Axes) > declare.MaxAxes
}

// stored describes the output's column.
func (o output) stored() (quantity.Quantity, error) {
	if o.hasTimesAsChannels() {
		return o.WithTimesAsChannels()
	}
	return o.Quantity, nil
}

var valueKeys = []string{"file", "key", "columns", "size", "missing"}

// readValues reads the valueKeys.
func (o *output) readValues(r *strictyaml.Reader, keys map[string]*yaml.Node, defaultFile string) {
	o.file = cmp.Or(localPath(r, keys["file"]), defaultFile)
	o.key, o.columns = r.Text(keys["key"]), strictyaml.List(r, keys["columns"], r.Text)
	if size := r.Integer(keys["size"], 1); size > 1 || size == 1 && !o.IsField() && !o.IsOnMesh() {
		o.Components = []int{size}
	} else if size == 0 && len(o.columns) > 1 {
		o.Components, o.Labels = []int{len(o.columns)}, o.columns
	}
	o.allTrue = keys["missing"] != nil && keys["missing"].Value == "none"
	if !o.allTrue {
		o.missing = strictyaml.List(r, keys["missing"], r.Number)
	}
}

func readArrayOutput(r *strictyaml.Reader, name string, n *yaml.Node) output {
	keys := r.Record(n, nil, slices.Concat(valueKeys, []string{"axes", "last", "pattern", "along", "mesh", "on"})...)
	o := output{
		Quantity: quantity.Quantity{Name: name, Axes: declare.AxesUpTo(r, keys["axes"], 1+declare.MaxAxes)},
		last:     r.Integer(keys["last"], 1),
	}
	if along := keys["along"]; along != nil && along.Kind == yaml.SequenceNode {
		o.along = strictyaml.List(r, along, r.Text)
	} else if along != nil {
		o.along = []string{r.Text(along)}
	}
	if keys["pattern"] == nil {
		o.readValues(r, keys, defaultResultFile)
	} else {
		o.readValues(r, keys, logFile)
		o.readPattern(r, keys["pattern"])
	}
	switch {
	case o.Size() > declare.MaxValues:
		r.Fail(n, "%q has %d values, and the limit is %d", name, o.Size(), declare.MaxValues)
	case o.along != nil && (len(o.Axes) < len(o.along) || o.last > 0):
		r.Fail(keys["along"], "along needs axes, one for each of its columns, and goes with no last or pattern")
	}
	return o
}

// readPattern reads a regular expression with a group for each value. Without one, the value is the next word.
func (o *output) readPattern(r *strictyaml.Reader, n *yaml.Node) {
	text := r.Text(n)
	pattern, err := regexp.Compile(text)
	if err == nil && pattern.NumSubexp() == 0 {
		text = "(?:" + text + `)[ \t=:]*(?:\r?\n\s*)?([^\s=:]\S*)`
	}
	if err == nil {
		o.pattern, err = regexp.Compile("(?m)" + text)
	}
	if err != nil {
		r.Fail(n, "%v", err)
		return
	}
	groups := o.pattern.NumSubexp()
	if groups > 1 && len(o.Shape()) == 0 {
		o.Components = []int{groups}
	}
	switch {
	case o.key != "" || o.columns != nil:
		r.Fail(n, "a pattern takes the place of key and columns")
	case groups != o.Size():
		r.Fail(n, "%q has %d values, and its pattern finds %d; put each in parentheses", o.Name, o.Size(), groups)
	}
	o.last = max(o.last, 1)
}

func readMeshOutputs(r *strictyaml.Reader, name string, n *yaml.Node) (parts []output) {
	keys := r.Record(n, []string{"mesh", "file"}, "cells")
	dim := strictyaml.Choose(r, keys["mesh"], map[string]int{"2D": 2, "3D": 3})
	for _, q := range quantity.MeshQuantities(name, dim, keys["cells"] == nil || r.Bool(keys["cells"])) {
		parts = append(parts, output{Quantity: q, file: localPath(r, keys["file"]), allTrue: true})
	}
	return parts
}

func (s *Solver) readFieldOnMesh(r *strictyaml.Reader, name string, n *yaml.Node) output {
	keys := r.Record(n, []string{"on"}, slices.Concat(valueKeys, []string{"per", "axes"})...)
	per := r.OneOf(keys["per"], []string{string(quantity.PerPoint), string(quantity.PerCell)})
	o := output{Quantity: quantity.Quantity{Name: name, Axes: declare.Axes(r, keys["axes"])}}
	if len(o.Axes) > 1 {
		r.Fail(keys["axes"], "a field on a mesh may have one axis, its time")
	}
	o.On = quantity.Placement{Mesh: r.Text(keys["on"]), Per: cmp.Or(quantity.MeshPart(per), quantity.PerPoint)}
	parts, err := quantity.FindMesh(append(s.Outputs(), o.Quantity), o.On.Mesh)
	if err != nil {
		r.Fail(keys["on"], "%v among the outputs above %q", err, name)
		return o
	}
	o.readValues(r, keys, s.outputs[parts[0]].file)
	return o
}

// place returns all that says where in its file the output is.
func (o output) place() (place []string) {
	if o.key != "" {
		place = append(place, o.key)
	}
	place = append(place, o.columns...)
	if o.pattern != nil {
		place = append(place, "pattern "+o.pattern.String())
	}
	if o.last > 0 {
		place = append(place, fmt.Sprint("last ", o.last))
	}
	if o.along != nil {
		place = append(place, "along "+strings.Join(o.along, ", "))
	}
	return place
}
