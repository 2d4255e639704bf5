package importer

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/array"
	"fnmflow/artifacts/importer/meshfile"
	"fnmflow/internal/jobs"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

// maxMeshReaders bounds the memory for looking through the files, since each reader holds a whole one.
const maxMeshReaders = 4

// meshFiles gives a mesh and its fields from a file for each sample, or from one that all samples share. The files are
// read twice: first for what they have in common, so that a bad one is found before anything is written.
type meshFiles struct {
	// column has no values. It pairs the files with the rows of the other inputs.
	*column
	paths     []string
	summaries []meshSummary // of each file
	columns   []artifacts.Column
	dim       int
	fields    []mesh.Field // without values
	// isPattern says that the paths are those that a pattern matched.
	isPattern, isShared bool
	mayFail             bool
	// times has a name if the runs' steps are read. steps then holds the files of each path, and inTime the fields that
	// change.
	times  quantity.Axis
	steps  map[string][]string
	inTime map[string]bool
	// content is the last that was read, from the file at this position.
	content  *meshfile.Content
	position int
}

// A meshSummary is what the first reading keeps of a file.
type meshSummary struct {
	err                         error
	format                      string
	dim, cellDim, points, cells int
	fields                      []fieldSummary
	notes                       []string
}

type fieldSummary struct {
	mesh.Field  // without values
	fitsFloat32 bool
	// times holds those of its steps, if they are read, and changes says that the values do.
	times   []float64
	changes bool
}

func (f fieldSummary) String() string {
	if f.Labels == nil {
		return f.Field.String()
	}
	return fmt.Sprintf("%v with the components %s", f.Field, strings.Join(f.Labels, ", "))
}

func (im *Import) openMeshFiles(ctx context.Context, input Input, grids map[string]Grid) (*meshFiles, error) {
	f := &meshFiles{paths: input.Files, isPattern: input.Source.Path != input.Files[0]}
	if input.Along != nil {
		f.times.Name = input.Along[0]
		f.paths, f.steps = meshfile.GroupSteps(input.Files)
	}
	f.summaries = make([]meshSummary, len(f.paths))
	f.column = &column{source: input.Source, array: &array.Array{Shape: []int{len(f.paths)}}, missing: input.Missing}
	f.Name = input.Name
	if !input.Keyless {
		f.files = f.paths
	}
	readers := make([]struct{}, min(runtime.GOMAXPROCS(0), maxMeshReaders))
	err := jobs.Share(ctx, readers, len(f.paths), func(_ struct{}, i int) error {
		f.summaries[i] = f.summarise(i, input.Source.Table.Choose)
		return nil
	})
	if err != nil {
		return nil, err
	}

	// The others are compared with the first of the files that have the most fields.
	reference := 0
	for i, s := range f.summaries {
		if best := f.summaries[reference]; s.err == nil && (best.err != nil || len(s.fields) > len(best.fields)) {
			reference = i
		}
	}
	for i := range f.summaries {
		s := &f.summaries[i]
		s.err = cmp.Or(s.err, f.compare(i, reference))
		if s.err != nil && (!im.allowNaN || i == reference) {
			return nil, s.err
		}
	}
	if input.Along != nil {
		if err := f.chooseTimes(im, grids[f.times.Name]); err != nil {
			return nil, err
		}
	}
	f.mayFail = im.allowNaN
	return f, f.declare(f.summaries[reference])
}

func (f *meshFiles) summarise(position int, choose func(names []string, width int) ([]int, error)) meshSummary {
	path := f.paths[position]
	c, err := f.read(position)
	if err != nil {
		return meshSummary{err: err}
	}
	m := c.Mesh
	s := meshSummary{nil, c.Format, m.Dim, m.CellDim(), m.NumPoints(), m.NumCells(), nil, c.Notes}
	if s.cellDim == 0 { // vertices are not kept
		s.cells = 0
		c.Fields = slices.DeleteFunc(c.Fields, func(f mesh.Field) bool { return f.OnCells })
	}
	if choose != nil {
		names := []string{}
		for _, field := range c.Fields {
			names = append(names, field.Name)
		}
		chosen, err := choose(names, len(names))
		if err != nil {
			return meshSummary{err: fmt.Errorf("%s: %w", path, err)}
		}
		c.Fields = lists.Pick(nil, c.Fields, chosen)
	}
	for _, field := range c.Fields {
		var own fieldSummary
		entries := len(field.Values) / field.Channels
		if h, ok := c.Histories[field.Name]; ok {
			field.Values, own.times, own.changes = h.Values, h.Distinct(0), changes(h)
		}
		if at := artifacts.FirstNotFinite(field.Values); at >= 0 {
			return meshSummary{err: fmt.Errorf("%s: %v has %v at entry %d; %s",
				path, field, field.Values[at], at/field.Channels%entries, adviceOnNaN)}
		}
		isInexact := func(v float64) bool { return float64(float32(v)) != v }
		own.Field, own.fitsFloat32 = field, !slices.ContainsFunc(field.Values, isInexact)
		own.Values = nil
		s.fields = append(s.fields, own)
	}
	return s
}

var domainNames = [...]string{"points alone", "lines", "a surface", "a volume"}

// compare returns an error if file i cannot share a data set with the reference.
func (f *meshFiles) compare(i, reference int) error {
	own, want := f.summaries[i], f.summaries[reference]
	if own.cellDim != want.cellDim {
		return fmt.Errorf("%s: it holds %s, and %s holds %s",
			f.paths[i], domainNames[own.cellDim], f.paths[reference], domainNames[want.cellDim])
	}
	for _, field := range want.fields {
		at := own.index(field.Name)
		if at < 0 {
			return fmt.Errorf("%s: it lacks the field %q, which %s has; choose the fields with --columns %s=LIST, "+
				"or keep the row as failed with --allow-nan", f.paths[i], field.Name, f.paths[reference], f.Name)
		}
		if got := own.fields[at].String(); got != field.String() {
			return fmt.Errorf("%s: it has %s, and %s has %v", f.paths[i], got, f.paths[reference], field)
		}
	}
	return nil
}

func (s meshSummary) index(field string) int {
	return slices.IndexFunc(s.fields, func(f fieldSummary) bool { return f.Name == field })
}

// usable returns the summaries of the files that are not bad.
func (f *meshFiles) usable() []meshSummary {
	return slices.DeleteFunc(slices.Clone(f.summaries), func(s meshSummary) bool { return s.err != nil })
}

// counts returns the number of points and of cells in each usable file.
func (f *meshFiles) counts() (points, cells []int) {
	for _, s := range f.usable() {
		points, cells = append(points, s.points), append(cells, s.cells)
	}
	return points, cells
}

// declare chooses the columns: in 2D if every mesh is flat, and in single precision where that loses nothing.
func (f *meshFiles) declare(reference meshSummary) (err error) {
	usable := f.usable()
	for _, s := range usable {
		f.dim = max(f.dim, s.dim)
	}
	f.columns = artifacts.ExactColumnsOf(quantity.MeshQuantities(f.Name, f.dim, reference.cellDim > 0)...)
	for _, field := range reference.fields {
		c := artifacts.Column{Quantity: quantity.FieldOn(f.Name, field.Field), Type: artifacts.Float32}
		if slices.ContainsFunc(usable, func(s meshSummary) bool { return !s.fields[s.index(field.Name)].fitsFloat32 }) {
			c.Type = artifacts.Float64
		}
		if f.inTime[c.Name] {
			if c.Quantity, err = f.inTimeAs(c.Quantity).WithTimesAsChannels(); err != nil {
				return fmt.Errorf("%s: %w with --extent %s=LOW:HIGH:POINTS", f.source, err, f.times.Name)
			}
		}
		f.columns = append(f.columns, c)
		f.fields = append(f.fields, field.Field)
	}
	return nil
}

// samples returns a value for each of the columns, or why the sample has failed.
func (f *meshFiles) samples(sample int) (values [][]float64, failure string, err error) {
	position := 0
	if !f.isShared {
		position = f.rowOf(sample)
	}
	if position == absent {
		return make([][]float64, len(f.columns)), "no file for " + f.Name, nil
	}
	if bad := f.summaries[position].err; bad != nil {
		cause, _, _ := strings.Cut(bad.Error(), "; ") // without the advice
		return make([][]float64, len(f.columns)), cause, nil
	}
	if f.content == nil || f.position != position {
		f.position = position
		f.content, err = f.read(position)
		if err != nil {
			return nil, "", err
		}
	}

	m := f.content.Mesh.WithDim(f.dim)
	if m.CellDim() == 0 {
		m = &mesh.Mesh{Dim: m.Dim, Points: m.Points}
	}
	values = quantity.MeshSamples(m)
	for _, want := range f.fields {
		if f.content.Field(want.Name) == nil {
			return nil, "", fmt.Errorf("%s: it has changed since the import began", f.paths[position])
		}
		sample, marked, err := f.valuesOf(quantity.FieldOn(f.Name, want))
		if err != nil && !f.mayFail {
			return nil, "", err
		}
		if err != nil {
			marked, _, _ = strings.Cut(err.Error(), "; ")
		}
		values, failure = append(values, sample), cmp.Or(failure, marked)
	}
	return values, failure, nil
}

// describe tells how the files were understood.
func (f *meshFiles) describe(add func(format string, args ...any)) {
	usable := f.usable()
	points, cells := f.counts()
	var notes []string
	for _, s := range usable {
		notes = append(notes, s.notes...)
	}
	add("%s: mesh of %s in %dD, with %s points and %s cells",
		f.Name, domainNames[usable[0].cellDim], f.dim, rangeText(points), rangeText(cells))
	switch {
	case len(f.paths) == 1:
		add("  from %s: %s", f.paths[0], usable[0].format)
	case f.times.Name != "":
		add("  from %d runs, %s to %s: %s", len(f.paths), f.paths[0], f.paths[len(f.paths)-1], usable[0].format)
		add("  interpolated along %s: %s", f.times.Name, describeAxis(f.times))
	default:
		add("  from %d files, %s to %s: %s", len(f.paths), f.paths[0], f.paths[len(f.paths)-1], usable[0].format)
	}
	switch {
	case f.isShared:
		add("  shared by all samples")
	case f.join != nil:
		add("  joined with %s on %q", f.join.parent.Name, f.join.key)
	}
	slices.Sort(notes)
	for _, note := range slices.Compact(notes) {
		add("  note: %s", note)
	}
	for _, c := range f.columns[len(f.columns)-len(f.fields):] {
		add("%s: %s, %s", c.Name, kindOnMesh(c.Quantity), c.Type)
		if c.Labels != nil {
			add("  labels: %s", lists.Quote(c.Labels))
		}
	}
}

func rangeText(counts []int) string {
	if least, most := slices.Min(counts), slices.Max(counts); least < most {
		return fmt.Sprint(least, " to ", most)
	}
	return fmt.Sprint(counts[0])
}
