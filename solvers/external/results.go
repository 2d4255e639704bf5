package external

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer"
	"fnmflow/artifacts/importer/array"
	"fnmflow/artifacts/importer/formats"
	"fnmflow/artifacts/importer/table"
)

// maxResultBytes is the size of the largest result file that is read.
const maxResultBytes = 512 << 20

var (
	errUnreadable = errors.New("cannot be read")
	errNoColumns  = errors.New("has no columns to choose from, so remove them from the output")
)

// checkFile returns an error unless a run has left a plain file at path. Opening a pipe could wait for ever.
func checkFile(path string) error {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("was not written")
	case err != nil:
		return errUnreadable
	case !info.Mode().IsRegular():
		return errors.New("is a folder, a pipe or a device, not a file")
	case info.Size() > maxResultBytes:
		return fmt.Errorf("is larger than the limit of %d MiB", maxResultBytes>>20)
	}
	return nil
}

// A codeFailure says that a result holds a number that the solver file lists as missing.
type codeFailure struct{ error }

// readResults fills dst with the finite values of each output, and replaces the entries of those on meshes. Its errors
// do not name folder, as they become statuses.
func (s *Solver) readResults(dst [][]float64, folder string) (err error) {
	meshes := newMeshReader(s.outputs)
	for i, o := range s.outputs {
		if o.IsOnMesh() {
			dst[i], err = meshes.read(o, folder)
		} else {
			err = o.read(dst[i], filepath.Join(folder, o.file))
		}
		if err := cmp.Or(err, o.checkValues(dst[i])); err != nil {
			return fmt.Errorf("%s: %w", o.file, err)
		}
		if o.hasTimesAsChannels() {
			copy(dst[i], o.TimesToChannels(dst[i]))
		}
	}
	return nil
}

func (o output) read(dst []float64, path string) error {
	switch err := checkFile(path); {
	case err != nil:
		return err
	case o.along != nil:
		return o.readAlong(dst, path)
	case o.last > 0:
		return o.readLast(dst, path)
	}
	return o.readInto(path, func(shape []int) ([]float64, error) { return dst, o.checkShape(shape) })
}

func (o output) checkValues(values []float64) error {
	if at := artifacts.FirstNotFinite(values); at >= 0 {
		return fmt.Errorf("%s has NaN or Inf at position %d", o.Name, at)
	}
	return o.checkCodes(values)
}

func (o output) checkCodes(values []float64) error {
	if failure := importer.CodeFailure(o.Quantity, values, o.missing); failure != "" {
		return codeFailure{errors.New(failure)}
	}
	return nil
}

// A destination returns room for an array of that shape, or refuses it.
type destination func(shape []int) ([]float64, error)

func (o output) readInto(path string, dst destination) error {
	if isJSON(path) {
		return o.readJSON(dst, path)
	}
	return o.readFile(dst, path)
}

// readFile reads an array, or from a table the output's columns, or else the column of its name, or else all of one
// that has no header.
func (o output) readFile(dst destination, path string) error {
	isTable := false
	choose := func(names []string, width int) ([]int, error) {
		isTable = true
		switch {
		case o.columns != nil:
			return table.Select(o.columns)(names, width)
		case names != nil:
			return table.Select([]string{o.Name})(names, width)
		}
		return table.Options{}.Pick(names, width)
	}
	read := func(options table.Options) error {
		options.Choose, options.AllowNaN = choose, true
		return o.readArray(dst, formats.Source{Path: path, Key: o.key, Default: o.Name, Table: options})
	}
	err := read(table.Options{})
	switch {
	case isTable:
	case err == nil && o.columns != nil:
		return errNoColumns
	case err != nil:
		// Where a line of numbers could be a header, or "1,5" one number, the declared shape tells.
		// Wanted keeps this from dropping a header of words.
		for _, delimiter := range []rune{0, ','} {
			if read(table.Options{Header: table.NoHeader, Delimiter: delimiter, Wanted: []string{o.Name}}) == nil {
				return nil
			}
		}
	}
	return err
}

func (o output) readArray(dst destination, source formats.Source) error {
	files := array.NewFiles(context.Background())
	defer files.Close()
	a, err := source.Open(files)
	if err != nil {
		// The advice after a semicolon names flags of import-data.
		text := strings.TrimPrefix(err.Error(), source.Path+": ")
		if cause, advice, _ := strings.Cut(text, "; "); strings.Contains(advice, " --") {
			text = cause
		}
		return errors.New(strings.Replace(text, "as FILE:KEY", "as the output's key", 1))
	}
	values, err := dst(a.Shape)
	if err != nil {
		return err
	}
	return a.Read(values, 0)
}

// checkShape accepts the declared shape, also with neighbouring dimensions merged or dimensions of length 1 added.
func (o output) checkShape(shape []int) error {
	blocks := append(array.Strides(o.Shape()), o.Size(), 1)
	size, err := array.Size(shape)
	splitsBlock := func(stride int) bool { return !slices.Contains(blocks, stride) }
	if err != nil || size != o.Size() || slices.ContainsFunc(array.Strides(shape), splitsBlock) {
		return o.shapeError(shape)
	}
	return nil
}

func (o output) shapeError(shape []int) error {
	want := fmt.Sprint("the shape ", o.Shape())
	if o.Size() == 1 {
		want = "one number; give it a size or axes, or last"
	} else if len(o.along) > 0 && len(o.along) < len(o.Axes) {
		want += "; if it is a long table, list a column for each axis under along"
	}
	return fmt.Errorf("%s has the shape %v, where the solver file declares %s", o.Name, shape, want)
}
