// Package importer turns arrays in other programs' files into a data set. docs/reference/import.md describes it for
// users, and its errors name the flags of import-data.
package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/array"
	"fnmflow/artifacts/importer/formats"
	"fnmflow/quantity"
)

// Last stands for the last dimension of an array.
const Last = -1

// An Input is an array that becomes a column.
type Input struct {
	Name    string
	IsField bool
	Source  formats.Source
	// SampleAxis is the dimension that counts the samples.
	SampleAxis int
	// Shape, if set, reshapes each sample in C order.
	Shape []int
	// ChannelAxis is the dimension of a field's channels, after reshaping and with the samples as 0, or 0 for none.
	ChannelAxis int
	// Axes names a field's axes, by default x1, x2 and x3. Labels names the channels.
	Axes, Labels []string
	// Missing lists the numbers that mark a failed sample. Any other that looks like one is an error, unless AllTrue.
	Missing []float64
	AllTrue bool
	// Keyless pairs the rows of a table with the others by position, whatever its keys.
	Keyless bool
	// Along names the columns or arrays with each run's own steps along a field's first axes. For a mesh, whose files
	// hold their times, it names that axis.
	Along []string
	// Files lists those that Source stands for, if each holds one run or one of its steps.
	Files []string
	// IsMesh marks a mesh: that in the Files or, without any, the points in the array. A field lies on a mesh if that
	// names its last axis.
	IsMesh bool
	mesh   string // that the array lies on
}

// A Request says what to import.
type Request struct {
	Inputs []Input
	// Grids holds, by name, the axes that are not evenly spaced on [0, 1].
	Grids map[string]Grid
	// Observables are computed, and stored as further columns.
	Observables    []quantity.Observable
	ShiftInvariant bool
	// Symmetries are as [quantity.ParseSymmetry] reads them.
	Symmetries []string
	// AllowNaN keeps a sample with NaN or Inf as a failed row. Otherwise it is an error.
	AllowNaN bool
}

// An Import is a Request whose files have been opened and understood.
type Import struct {
	// Header lacks the provenance, and any column for the key.
	Header artifacts.Header
	Rows   int

	files         *array.Files
	steps         commonSteps
	columns       []*column
	meshes        []*meshFiles
	key           artifacts.Key
	observers     []observer
	meshObservers []meshObserver
	allowNaN      bool
}

type observer struct {
	*quantity.Observer
	field  int // among the columns
	values []float64
}

// Open reads what the files say about their arrays. The caller must Close the result.
func Open(ctx context.Context, r Request) (*Import, error) {
	im := &Import{files: array.NewFiles(ctx), steps: commonSteps{}, allowNaN: r.AllowNaN}
	if err := im.understand(ctx, r); err != nil {
		im.Close()
		return nil, err
	}
	return im, nil
}

// Close releases the files.
func (im *Import) Close() { im.files.Close() }

func (im *Import) understand(ctx context.Context, r Request) error {
	if err := im.openMeshes(ctx, &r); err != nil {
		return err
	}
	for i := range r.Inputs {
		c, err := im.openColumn(ctx, &r.Inputs[i], r.Grids)
		if err != nil {
			return err
		}
		im.columns = append(im.columns, c)
	}
	r.Grids = im.steps.place(r.Grids, im.columns)
	var err error
	if im.Rows, im.key, err = alignRows(im.aligned(), r.AllowNaN); err != nil {
		return err
	}
	if im.Rows > math.MaxInt32 {
		return fmt.Errorf("%s: has %d samples, and the limit is %d", im.columns[0].source, im.Rows, math.MaxInt32)
	}
	if err := placeAxes(im.files, r, im.columns); err != nil {
		return err
	}
	var quantities []quantity.Quantity
	for i, c := range im.columns {
		if len(c.Axes) > maxAxes || len(c.Axes) > 1 && r.Inputs[i].mesh != "" {
			if err := c.foldTimes(); err != nil {
				return err
			}
		}
		quantities = append(quantities, c.Quantity)
		im.Header.Columns = append(im.Header.Columns, c.Column)
	}
	for _, o := range r.Observables {
		if im.liesOnMesh(o.Fields[0], r.Inputs) {
			continue
		}
		prepared, err := o.Prepare(quantities)
		if err != nil {
			return err
		}
		field := slices.Index(quantity.Names(quantities), o.Fields[0])
		im.observers = append(im.observers, observer{prepared, field, make([]float64, prepared.Output.Size())})
		im.Header.Columns = append(im.Header.Columns, artifacts.ColumnsOf(prepared.Output)...)
	}
	im.Header.Observables, im.Header.ShiftInvariant = r.Observables, r.ShiftInvariant
	if err := im.placeOnMeshes(r.Inputs); err != nil {
		return err
	}
	return im.declareSymmetries(r.Symmetries, quantities)
}

// declareSymmetries leaves out the observables, which a symmetry may change in ways that no matrix gives.
func (im *Import) declareSymmetries(texts []string, quantities []quantity.Quantity) error {
	isMesh := func(c artifacts.Column) bool { return c.IsOnMesh() }
	if texts != nil && slices.ContainsFunc(im.Header.Columns, isMesh) {
		return errors.New("--symmetry is for grids; a model on meshes finds their mirrors itself")
	}
	for _, text := range texts {
		s, err := quantity.ParseSymmetry(text, quantities)
		if err != nil {
			return fmt.Errorf("--symmetry %s: %w", text, err)
		}
		im.Header.Symmetries = append(im.Header.Symmetries, s)
	}
	slices.SortFunc(im.Header.Symmetries, func(a, b quantity.Symmetry) int { return cmp.Compare(a.Name, b.Name) })
	return nil
}

// Write streams the samples to a data set at path, calling advance with each, and returns the number that failed.
// It calls provenance, which reads the input files too, on another goroutine meanwhile.
func (im *Import) Write(
	ctx context.Context, path string, provenance func() (artifacts.Provenance, error), advance func(n int),
) (failed int, err error) {
	provenance = sync.OnceValues(provenance)
	go provenance() //nolint:errcheck // the call below returns the same
	header, names := im.Header, im.key.RowNames()
	header.Columns = names.Extend(header.Columns)
	w, err := artifacts.Create(path, header)
	if err != nil {
		return 0, err
	}
	defer w.Discard()
	for index := range im.Rows {
		// The writer refuses NaN too, so unless more depends on it, it is looked for only to word that error.
		row, err := im.row(index, im.allowNaN || im.Header.Observables != nil)
		if err != nil {
			return 0, err
		}
		for i, c := range im.columns {
			if c.watch != nil && row.Failure == "" {
				c.watch.Add(row.Values[i])
			}
		}
		if err := w.Append(names.Apply(row, index)); err != nil {
			_, inFile := im.row(index, true)
			return 0, cmp.Or(inFile, err)
		}
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		advance(1)
	}
	if err := checkCodes(im.columns); err != nil {
		return 0, err
	}
	failed, first := w.Failures()
	if failed == im.Rows {
		return 0, fmt.Errorf("every sample is marked as failed; %s", first)
	}
	made, err := provenance()
	if err != nil {
		return 0, err
	}
	w.SetProvenance(made)
	return failed, w.Commit()
}

// row returns a sample, which is valid until the next call.
func (im *Import) row(index int, findNaN bool) (artifacts.Row, error) {
	row := artifacts.Row{ID: int64(index), Values: make([][]float64, len(im.columns))}
	for i, c := range im.columns {
		row.Failure = cmp.Or(row.Failure, c.failure(index))
		if c.rowOf(index) == absent {
			continue
		}
		values, err := c.sample(c.rowOf(index))
		if err != nil {
			return row, err
		}
		row.Values[i] = values
		row.Failure = cmp.Or(row.Failure, CodeFailure(c.Quantity, values, c.missing))
	}
	for i, c := range im.columns {
		if !findNaN || row.Failure != "" {
			break
		}
		values := row.Values[i]
		if at := artifacts.FirstNotFinite(values); at >= 0 {
			if !im.allowNaN {
				return row, fmt.Errorf("%s: sample %d (from 0) has %v at position %d; %s",
					c.source, c.rowOf(index), values[at], at, adviceOnNaN)
			}
			row.Failure = fmt.Sprintf("%s has %v", c.Name, values[at])
		}
	}
	for _, o := range im.observers {
		if row.Failure != "" {
			break
		}
		if err := o.Apply(o.values, row.Values[o.field]); err != nil {
			row.Failure = fmt.Sprintf("%s: %v", o.Output.Name, err)
		} else {
			row.Values = append(row.Values, o.values)
		}
	}
	return im.addMeshes(row, index)
}
