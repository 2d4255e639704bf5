package artifacts

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/parquet/file"

	"fnmflow/quantity"
)

// A Dataset is an open Parquet file: one of ours, or a plain one from pandas or pyarrow, whose Header is inferred.
// Its methods may be called concurrently.
type Dataset struct {
	Header
	Path string
	// Version is the format version, and 0 for a plain file.
	Version int
	// Shard says which part of a data set the file is. Only OpenShard gives one that is not the whole.
	Shard Shard
	// Unreadable says, for each column of the file that is missing from Columns, why it is.
	Unreadable map[string]string
	// Gridded lists the columns of a plain file whose own metadata gives their axes.
	Gridded []string

	file    *os.File
	parquet *file.Reader
	leaves  map[string]leaf // by name, with id and status if the file has them
	hashes  [][]string      // nil for a plain file
	// groupStarts holds the first row of each row group, and then the number of rows.
	groupStarts []int
}

// A leaf is a column with its place in the Parquet schema.
type leaf struct {
	Column
	index int
	// nesting is the length of the lists at each depth: empty for a single value, and one entry for a tensor.
	nesting []int
	// lengths has that of each row's list, or repeated, for a column on a mesh.
	lengths []int
	// order leads from the stored channels to those of the Labels, in a view that is Arranged.
	order quantity.Order
	// widening, unless nil, follows the order and adds values to choices.
	widening *widening
}

// Close releases the file.
func (d *Dataset) Close() { closeInput(d.file) }

// Rows returns the number of rows, failed ones included.
func (d *Dataset) Rows() int { return int(d.parquet.NumRows()) }

// Has reports whether the file has a column of that name. If it is Unreadable, Column says why.
func (d *Dataset) Has(name string) bool {
	return d.Unreadable[name] != "" || slices.ContainsFunc(d.Columns, func(c Column) bool { return c.Name == name })
}

// StatesGrid reports whether the file says what the axes of a column are, if any. Otherwise its shape gave them.
func (d *Dataset) StatesGrid(name string) bool {
	return d.Version > 0 || slices.Contains(d.Gridded, name)
}

// Column returns the named column, or an error that lists the columns there are.
func (d *Dataset) Column(name string) (Column, error) {
	if l, ok := d.leaves[name]; ok {
		return l.Column, nil
	}
	if reason, ok := d.Unreadable[name]; ok {
		return Column{}, fmt.Errorf("%s: column %q %s", d.Path, name, reason)
	}
	present := make([]string, len(d.Columns))
	for i, c := range d.Columns {
		present[i] = c.Name
		if c.isTensor() && !c.IsOnMesh() {
			present[i] = fmt.Sprint(c.Name, " ", c.Shape())
		}
	}
	others := cmp.Or(strings.Join(present, ", "), "none")
	return Column{}, fmt.Errorf("%s: has no column %q; it has %s", d.Path, name, others)
}

// Quantities returns the quantities in the named columns, which must hold numbers.
func (d *Dataset) Quantities(names ...string) ([]quantity.Quantity, error) {
	quantities := make([]quantity.Quantity, len(names))
	for i, name := range names {
		c, err := d.Column(name)
		if err != nil {
			return nil, err
		}
		if c.Type == Text {
			return nil, fmt.Errorf("%s: column %q holds text, where numbers are needed", d.Path, name)
		}
		quantities[i] = c.Quantity
	}
	return quantities, nil
}

// CheckHeldOut returns an error if the rows are Chosen, since a model's error on them is not its error over the prior.
func (d *Dataset) CheckHeldOut() error {
	if d.Chosen {
		return fmt.Errorf("%s: optimize or calibrate chose these rows, "+
			"so they do not show the model's error over the prior; hold out rows from sample-params", d.Path)
	}
	return nil
}

// Expect returns an error unless the data set has a column with the name and shape of each quantity.
func (d *Dataset) Expect(quantities ...quantity.Quantity) error {
	found, err := d.Quantities(quantity.Names(quantities)...)
	if err != nil {
		return err
	}
	for i, want := range quantities {
		if found[i].On != want.On {
			return fmt.Errorf("%s: has the column %v, where %v is needed", d.Path, found[i], want)
		}
		if got := found[i].Shape(); !slices.Equal(got, want.Shape()) {
			return fmt.Errorf("%s: column %q has shape %v, where %v is needed", d.Path, want.Name, got, want.Shape())
		}
	}
	return nil
}
