package meshfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

// A snapshot is the file of one step. Its time is NaN until something tells it.
type snapshot struct {
	path string
	time float64
}

// timeArrays are the names under which VTK's field data hold the time.
var timeArrays = []string{"TimeValue", "TIME", "Time", "time"}

// lastNumber matches a path around the number of a step, or its time.
var lastNumber = regexp.MustCompile(`^(.*?)(\d+(?:\.\d+)?(?:[eE][-+]\d+)?)(\D*)$`)

// ReadRun reads the files of one run, under the name that an error starts with: one file, which may be a ParaView
// collection, or a file for each step. If inTime, the result has the first step's mesh and each field's History.
func ReadRun(name string, paths []string, inTime bool) (*Content, error) {
	content, err := readRun(paths, inTime)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return content, nil
}

func readRun(paths []string, inTime bool) (*Content, error) {
	var steps []snapshot
	for _, path := range paths {
		steps = append(steps, snapshot{path, math.NaN()})
	}
	if len(paths) == 1 {
		listed, err := collection(paths[0])
		if err != nil {
			return nil, err
		}
		if listed == nil {
			return read(paths[0], inTime)
		}
		steps = listed
	}
	slices.SortStableFunc(steps, func(a, b snapshot) int {
		return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(numberIn(a.path), numberIn(b.path)))
	})
	run := &Content{inTime: inTime}
	if !inTime {
		steps = steps[len(steps)-1:]
		run.note(lastStepNote)
	}
	for _, step := range steps {
		if err := run.addStep(step); err != nil {
			return nil, fmt.Errorf("%s: %w", filepath.Base(step.path), err)
		}
	}
	return run, run.finishHistories()
}

// numberIn returns the last number in a path, or NaN.
func numberIn(path string) float64 { return timeIn([]byte(lastNumber.ReplaceAllString(path, "$2"))) }

// timeIn returns NaN for what is no number, which matters only to those who want the steps.
func timeIn(text []byte) float64 {
	time, err := strconv.ParseFloat(string(bytes.TrimSpace(text)), 64)
	if err != nil {
		return math.NaN()
	}
	return time
}

// addStep takes a step's time from the collection, or else from its file, or else from the file's name.
func (c *Content) addStep(step snapshot) error {
	own, err := read(step.path, false)
	if err != nil {
		return err
	}
	if math.IsNaN(step.time) && len(own.time) == 1 {
		step.time = own.time[0]
	}
	if math.IsNaN(step.time) && c.inTime {
		step.time = numberIn(step.path)
		c.isCounted = step.time == math.Trunc(step.time) && (c.Mesh == nil || c.isCounted)
		c.note("its files hold no time, so the numbers in their names stand for it")
	}
	switch {
	case c.Mesh == nil:
		c.Format, c.Mesh = own.Format, own.Mesh
	case !c.Mesh.WithDim(3).SameCells(own.Mesh.WithDim(3)):
		return errors.New("it has other cells than the first step, and a field in time needs one mesh")
	case !c.Mesh.Equal(own.Mesh):
		c.note("its points move, and the mesh is that of the first step")
	}
	for _, note := range own.Notes {
		c.note("%s", note)
	}
	for _, f := range own.Fields {
		at := slices.IndexFunc(c.Fields, func(other mesh.Field) bool { return other.Name == f.Name })
		if at < 0 {
			at, c.Fields = len(c.Fields), append(c.Fields, f)
		}
		if first := c.Fields[at]; first.String() != f.String() || !slices.Equal(first.Labels, f.Labels) {
			return fmt.Errorf("it has %v %q, where an earlier step has %v %q", f, f.Labels, first, first.Labels)
		}
		c.Fields[at] = f
		if err := c.keep(at, step.time); err != nil {
			return err
		}
	}
	return nil
}

// keep adds the present values of a field to its history, if that is wanted.
func (c *Content) keep(field int, time float64) error {
	if !c.inTime {
		return nil
	}
	f := &c.Fields[field]
	c.kept += len(f.Values)
	if c.kept > maxValues {
		return fmt.Errorf("its steps have more than %d values, which is the limit", maxValues)
	}
	for len(c.past) <= field {
		c.past = append(c.past, past{})
	}
	p := &c.past[field]
	p.times, p.values = append(p.times, time), append(p.values, f.Values...)
	return nil
}

// A past is what keep has gathered of a field.
type past struct{ times, values []float64 }

func (c *Content) finishHistories() error {
	c.Histories = map[string]quantity.History{}
	for i, p := range c.past {
		f := c.Fields[i]
		if len(f.Values) == 0 {
			continue
		}
		h, err := quantity.NewHistory(f.Name, []string{"the time"}, [][]float64{p.times}, p.values, len(f.Values))
		if err != nil {
			cause, _, _ := strings.Cut(err.Error(), "; ") // whose advice is for tables
			return fmt.Errorf("the steps of %q are no series in time: %s", f.Name, cause)
		}
		c.Histories[f.Name] = h
	}
	c.past = nil
	return nil
}

// AtTimes returns a field at each point of the axis, [times][points or cells][channels].
func (c *Content) AtTimes(name string, t quantity.Axis) ([]float64, error) {
	h := c.Histories[name]
	if h.Steps == nil {
		return nil, fmt.Errorf("it has no steps of %q", name)
	}
	own := h.Steps[0]
	if c.isCounted && (own[0] != t.Start() || own[len(own)-1] != t.Coordinates[t.Len()-1]) {
		return nil, fmt.Errorf("its files hold no time and are numbered %g to %g, which are not the ends of %s; "+
			"list them with their times in a .pvd file", own[0], own[len(own)-1], t.Name)
	}
	return h.On(name, []quantity.Axis{t})
}

// start returns the first bytes of a plain file, or none.
func start(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	first, _ := io.ReadAll(io.LimitReader(file, startBytes)) // reading all of it words the error
	return withoutBOM(first)
}

var collectionStart = regexp.MustCompile(`^\s*<(?s:.*)VTKFile\s[^>]*type\s*=\s*["']Collection`)

// collection returns the steps that a .pvd file lists, or nil for any other file.
func collection(path string) (steps []snapshot, err error) {
	if !collectionStart.Match(start(path)) {
		return nil, nil
	}
	data, err := readBytes(path)
	if err != nil {
		return nil, err
	}
	root, err := parseXML(withoutBOM(data))
	if err != nil {
		return nil, err
	}
	sets := root.child("Collection").children
	for _, set := range sets {
		file := filepath.FromSlash(strings.ReplaceAll(set.attribute("file"), `\`, "/"))
		time := timeIn([]byte(set.attribute("timestep")))
		switch {
		case math.IsNaN(time) || file == "":
			return nil, fmt.Errorf("its entry %d lacks a timestep or a file", len(steps)+1)
		case set.attribute("part") != sets[0].attribute("part"):
			return nil, errors.New("its steps have several parts; save each step as one file")
		case !filepath.IsAbs(file):
			file = filepath.Join(filepath.Dir(path), file)
		}
		steps = append(steps, snapshot{file, time})
	}
	if steps == nil {
		return nil, errors.New("it is a collection that lists no file")
	}
	return steps, nil
}

// WithMembers returns the paths, each followed by those that it lists if it is a collection.
func WithMembers(paths []string) (all []string) {
	for _, path := range paths {
		all = append(all, path)
		steps, _ := collection(path) // reading it words the error
		for _, step := range steps {
			if start(step.path) != nil {
				all = append(all, step.path)
			}
		}
	}
	return all
}

// GroupSteps names the runs among some files, and returns the files of each. A VTK file holds one step, so those whose
// paths differ only in their last number are one run.
func GroupSteps(paths []string) (names []string, files map[string][]string) {
	files = map[string][]string{}
	for _, path := range paths {
		name, first := path, start(path)
		if !collectionStart.Match(first) && bytes.Contains(bytes.ToLower(first[:min(len(first), 256)]), []byte("vtk")) {
			name = lastNumber.ReplaceAllString(path, "$1*$3")
		}
		if files[name] == nil {
			names = append(names, name)
		}
		files[name] = append(files[name], path)
	}
	return names, files
}
