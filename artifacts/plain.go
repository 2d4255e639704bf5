package artifacts

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/schema"

	"fnmflow/quantity"
)

// maxAxes is the most axes that a field of a plain file gets. Further dimensions are its components.
const maxAxes = 3

// inferHeader describes a plain Parquet file from its schema and its first row. A column that cannot be read is an
// error only when it is asked for.
func (d *Dataset) inferHeader() (err error) {
	footer := d.parquet.MetaData()
	var fieldMetadata map[string]map[string]string
	if encoded := footer.KeyValueMetadata().FindValue(arrowSchemaKey); encoded != nil {
		if fieldMetadata, err = decodeFieldMetadata(*encoded); err != nil {
			return err
		}
	}
	leavesOf := map[string]int{}
	for i := range footer.Schema.NumColumns() {
		leavesOf[footer.Schema.ColumnRoot(i).Name()]++
	}
	d.Unreadable = map[string]string{}
	index, _ := pandasIndex(d.pandasDescription())
	for i := range footer.Schema.NumColumns() {
		name := footer.Schema.ColumnRoot(i).Name()
		if isUnnamedIndex(name) {
			continue
		}
		if leavesOf[name] > 1 {
			d.Unreadable[name] = "is a struct or a map, or its name is used twice"
			continue
		}
		l, err := d.inferLeaf(name, i, fieldMetadata[name])
		if err != nil {
			d.Unreadable[name] = err.Error()
			continue
		}
		l.Note = slices.Contains(index, name)
		d.leaves[name] = l
		if stated, ok := statedQuantity(name, l.nesting, fieldMetadata[name]); ok && stated.IsField() {
			d.Gridded = append(d.Gridded, name)
		}
		if !l.isBookkeeping() {
			d.Columns = append(d.Columns, l.Column)
		}
	}
	d.pairAxes()
	return nil
}

func (d *Dataset) pandasDescription() string {
	if description := d.parquet.MetaData().KeyValueMetadata().FindValue(pandasKey); description != nil {
		return *description
	}
	return ""
}

// pairAxes names the inferred axes of a plain file. A field that could be paired in two ways is read as a vector,
// which any model takes without pairing it.
func (d *Dataset) pairAxes() {
	var inferred []*quantity.Quantity
	for i, c := range d.Columns {
		if c.IsField() && !d.StatesGrid(c.Name) {
			inferred = append(inferred, &d.Columns[i].Quantity)
		}
	}
	_, ambiguous := quantity.PairAxes(inferred)
	for _, q := range ambiguous {
		q.Axes, q.Components = nil, q.Shape()
	}
	for _, q := range inferred {
		l := d.leaves[q.Name]
		l.Quantity = *q
		d.leaves[q.Name] = l
	}
}

// isBookkeeping reports whether l serves as the id or the status.
func (l leaf) isBookkeeping() bool {
	return !l.isTensor() && (l.Name == idColumn && l.Type == Int64 || l.Name == statusColumn && l.Type == Text)
}

func (d *Dataset) inferLeaf(name string, index int, fieldMetadata map[string]string) (l leaf, err error) {
	defer recoverDamage(&err)
	descriptor := d.parquet.MetaData().Schema.Column(index)
	l = leaf{Column: Column{Quantity: quantity.Quantity{Name: name}}, index: index}
	if l.Type, err = storageType(descriptor); err != nil || descriptor.MaxRepetitionLevel() == 0 {
		return l, err
	}
	if l.Type == Text {
		return l, errors.New("holds lists of text")
	}
	if l.Type == Int64 {
		l.Type = Float64
	}
	if l.nesting, err = d.firstRowNesting(l); err != nil {
		return l, err
	}
	l.Quantity, err = inferQuantity(name, l.nesting, fieldMetadata)
	return l, err
}

func storageType(column *schema.Column) (Type, error) {
	switch column.LogicalType().(type) {
	case schema.StringLogicalType:
		return Text, nil
	case *schema.DecimalLogicalType:
		return Float64, nil
	case schema.NoLogicalType, *schema.IntLogicalType:
		switch column.PhysicalType() {
		case parquet.Types.Float:
			return Float32, nil
		case parquet.Types.Double:
			return Float64, nil
		case parquet.Types.Boolean, parquet.Types.Int32, parquet.Types.Int64:
			return Int64, nil
		}
	}
	logical, _, _ := strings.Cut(column.LogicalType().String(), "(")
	return "", fmt.Errorf("has the Parquet type %s (%s); only float32, float64, decimals, integers, booleans and "+
		"text can be read", column.PhysicalType(), logical)
}

// firstRowNesting returns the lengths of the nested lists in the first row of a column that is not null.
func (d *Dataset) firstRowNesting(l leaf) ([]int, error) {
	var nesting []int
	for group := 0; group+1 < len(d.groupStarts) && nesting == nil; group++ {
		if d.groupStarts[group] == d.groupStarts[group+1] {
			continue
		}
		c, err := d.openCursor(l, group)
		if err != nil {
			return nil, err
		}
		err = c.listRows(func(values []float64, levels []int16) error {
			if values == nil {
				return nil
			}
			nesting = nestingOf(levels, int(c.reader.Descriptor().MaxRepetitionLevel()))
			return errEnough
		})
		if err != nil && nesting == nil {
			return nil, err
		}
	}
	if nesting == nil {
		return nil, errors.New("has no rows from which to tell its shape")
	}
	return nesting, checkShape(nesting)
}

// nestingOf undoes levelsOf. The first list at a depth runs until the level first falls below that depth.
func nestingOf(levels []int16, depth int) []int {
	nesting := slices.Repeat([]int{1}, depth)
	for d := range nesting {
		for _, level := range levels[1:] {
			if int(level) <= d {
				break
			}
			if int(level) == d+1 {
				nesting[d]++
			}
		}
	}
	return nesting
}

// fills reports whether a shape is valid and has as many values as lists of that nesting.
func fills(shape, nesting []int) bool {
	size := func(lengths []int) int { return quantity.Quantity{Components: lengths}.Size() }
	return checkShape(shape) == nil && size(shape) == size(nesting)
}

// statedQuantity returns the quantity in a column's metadata, if there is one of its size.
func statedQuantity(name string, nesting []int, fieldMetadata map[string]string) (q quantity.Quantity, ok bool) {
	ok = json.Unmarshal([]byte(fieldMetadata[quantityKey]), &q) == nil && fills(q.Shape(), nesting)
	q.Name = name
	return q, ok
}

// inferQuantity makes a vector of a flat list, and a field of a deeper list or a tensor.
func inferQuantity(name string, nesting []int, fieldMetadata map[string]string) (quantity.Quantity, error) {
	q := quantity.Quantity{Name: name, Components: nesting}
	size, shape := q.Size(), nesting
	if ours, ok := statedQuantity(name, nesting, fieldMetadata); ok {
		return ours, ours.ValidatePoints()
	}
	if fieldMetadata[ipc.ExtensionTypeKeyName] == tensorExtension {
		var tensor tensorMetadata
		text := fieldMetadata[ipc.ExtensionMetadataKeyName]
		if json.Unmarshal([]byte(text), &tensor) != nil || !fills(tensor.Shape, nesting) {
			return q, fmt.Errorf("is declared as the tensor %q, but its first row has %d values", text, size)
		}
		if !slices.IsSorted(tensor.Permutation) {
			return q, fmt.Errorf("is a tensor with its axes permuted as %v; save it in C order", tensor.Permutation)
		}
		shape = tensor.Shape
	} else if len(nesting) == 1 {
		return q, nil
	}
	q.Components = nil
	for _, n := range shape {
		switch {
		case n == 1: // a single point is no axis, and a single channel has none
		case len(q.Axes) < maxAxes:
			q.Axes = append(q.Axes, quantity.UniformAxis(fmt.Sprint("x", len(q.Axes)+1), n, 0, 1))
		default:
			q.Components = append(q.Components, n)
		}
	}
	return q, nil
}
