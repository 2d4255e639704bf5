// Package sharedmesh lets any kind of model take a mesh whose cells are the same in every row. Each field on it then
// has a fixed size, and is an ordinary field on scattered points. So are the positions, if they move.
package sharedmesh

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fnmflow/artifacts"
	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

// A Mesh has the cells of all rows, and the points of the first.
type Mesh struct {
	*mesh.Mesh
	Name string
	// Moves says that the points differ between rows.
	Moves bool
}

// Find returns the mesh that the first of the named columns on any is or lies on, or nil.
func Find(data *artifacts.Dataset, names []string) (*Mesh, error) {
	name := data.MeshOf(names...)
	if name == "" {
		return nil, nil
	}
	row := slices.IndexFunc(data.Counts(name), func(points int) bool { return points > 0 })
	if row < 0 {
		return nil, fmt.Errorf("%s: no row has the mesh %q", data.Path, name)
	}
	first, err := data.ReadMesh(name, row)
	if err != nil {
		return nil, err
	}
	if err := first.Validate(); err != nil {
		return nil, fmt.Errorf("%s: the mesh %q: %w", data.Path, name, err)
	}
	return &Mesh{first, name, !data.IsShared(name)}, nil
}

// Suits reports whether a model of the inputs alone can predict on the named mesh of some data sets: it is no input,
// and its points correspond from row to row, since they stay put or have the same cells.
func Suits(name string, inputs []string, files []*artifacts.Dataset) bool {
	first, err := Find(files[0], []string{name})
	if err != nil || slices.Contains(inputs, name) {
		return false
	}
	return !slices.ContainsFunc(files, func(data *artifacts.Dataset) bool {
		own, _ := Find(data, []string{name})
		parts, _ := data.MeshColumns(name)
		if len(parts) > 1 {
			parts = parts[1:]
		}
		return own == nil || !data.IsShared(parts...) || !first.SameCells(own.Mesh) ||
			!first.Moves && (own.Moves || !first.Equal(own.Mesh))
	})
}

// Parts describes the mesh, as [quantity.MeshQuantities] does.
func (m *Mesh) Parts() []quantity.Quantity {
	return quantity.MeshQuantities(m.Name, m.Dim, m.NumCells() > 0)
}

// axisName returns that of the scattered axis which stands for the points or the cells.
func (m *Mesh) axisName(part quantity.MeshPart) string { return fmt.Sprint(m.Name, ".", part, "s") }

// positions returns those of the points, or of the cells' centres.
func (m *Mesh) positions(part quantity.MeshPart) []float64 {
	if part == quantity.PerCell {
		return m.ToCells(m.Points, m.Dim)
	}
	return m.Points
}

func (m *Mesh) axis(part quantity.MeshPart) quantity.Axis {
	weigh := m.Weights
	if part == quantity.PerCell {
		weigh = m.Measures
	}
	positions := map[string][]float64{}
	for i, x := range m.positions(part) {
		direction := "xyz"[i%m.Dim:][:1]
		positions[direction] = append(positions[direction], x)
	}
	axis := quantity.ScatteredAxis(m.axisName(part), positions, weigh())
	axis.EstimatedWeights = m.Moves || m.CellDim() == 0
	return axis
}

// holds reports whether a quantity is a field on the mesh's points or cells.
func (m *Mesh) holds(q quantity.Quantity) bool {
	return q.On.Mesh == m.Name && !q.IsConnectivity() && q.On.Per != quantity.PerNode
}

// Flat returns a field on the mesh as it lies on scattered points. Any other quantity it returns as it is.
func (m *Mesh) Flat(q quantity.Quantity) quantity.Quantity {
	if m.holds(q) {
		q.Axes, q.On = []quantity.Axis{m.axis(q.On.Per)}, quantity.Placement{}
	}
	return q
}

// Restore returns a quantity of a flat data set as it lies on the mesh. Any other it returns as it is.
func (m *Mesh) Restore(q quantity.Quantity) quantity.Quantity {
	for _, part := range []quantity.MeshPart{quantity.PerPoint, quantity.PerCell} {
		if q.AxisIndex(m.axisName(part)) == 0 {
			q.Axes, q.On = nil, quantity.Placement{Mesh: m.Name, Per: part}
		}
	}
	return q
}

// Flatten returns a copy of the data set in which the mesh and its fields lie on scattered points. The copy is a
// nameless file in the folder, under the path of the original. The caller must Close it.
func (m *Mesh) Flatten(ctx context.Context, data *artifacts.Dataset, folder string) (*artifacts.Dataset, error) {
	return m.flatten(ctx, data, folder, nil)
}

// Interpolate is Flatten for a data set on other meshes of the same part, such as those of a cheaper solver.
func (m *Mesh) Interpolate(ctx context.Context, data *artifacts.Dataset, folder string) (*artifacts.Dataset, error) {
	return m.flatten(ctx, data, folder, &transfer{to: m})
}

func (m *Mesh) flatten(
	ctx context.Context, data *artifacts.Dataset, folder string, others *transfer,
) (*artifacts.Dataset, error) {
	scratch, err := os.MkdirTemp(cmp.Or(folder, "."), ".scratch")
	if err != nil {
		return nil, err
	}
	path := filepath.Join(scratch, "flat.parquet")
	var flat *artifacts.Dataset
	if err = m.writeFlat(ctx, data, path, others); err == nil {
		flat, err = artifacts.Open(path)
	}
	if err := cmp.Or(err, os.RemoveAll(scratch)); err != nil {
		return nil, err
	}
	flat.Path = data.Path
	return flat, nil
}

// flatHeader describes the copy, and names its columns. It keeps the observables that scattered points can give.
func (m *Mesh) flatHeader(data *artifacts.Dataset) (h artifacts.Header, names []string) {
	h = data.Header
	h.Columns = nil
	axes := map[quantity.MeshPart][]quantity.Axis{}
	for _, c := range data.Columns {
		isField := m.holds(c.Quantity)
		if c.Type == artifacts.Text || c.Type == artifacts.Int64 || c.IsOnMesh() && !isField {
			continue
		}
		if isField && axes[c.On.Per] == nil {
			axes[c.On.Per] = []quantity.Axis{m.axis(c.On.Per)}
		}
		if isField {
			c.Axes, c.On = axes[c.On.Per], quantity.Placement{}
		}
		h.Columns, names = append(h.Columns, c), append(names, c.Name)
	}
	h.Observables = slices.DeleteFunc(slices.Clone(h.Observables), func(o quantity.Observable) bool {
		return m.needsCells(data, o)
	})
	return h, names
}

// needsCells reports whether an observable of the data is one that scattered points cannot give.
func (m *Mesh) needsCells(data *artifacts.Dataset, o quantity.Observable) bool {
	return (o.Kind == quantity.Point || o.Kind == quantity.Integral && m.Moves) && data.MeshOf(o.Fields...) != ""
}

// Learned returns the columns of those observables of some outputs that a model must learn, since it cannot compute
// them.
func (m *Mesh) Learned(data *artifacts.Dataset, outputs []string) (columns []string) {
	for _, o := range data.Observables {
		if m.needsCells(data, o) && slices.Contains(outputs, o.Fields[0]) && data.Has(o.Column) {
			columns = append(columns, o.Column)
		}
	}
	return columns
}

func (m *Mesh) writeFlat(ctx context.Context, data *artifacts.Dataset, path string, others *transfer) error {
	parts, errParts := data.MeshColumns(m.Name)
	rowNames, err := data.RowNames()
	if err := cmp.Or(errParts, err); err != nil {
		return err
	}
	header, names := m.flatHeader(data)
	stored, _ := data.Quantities(slices.Concat(parts, names)...)
	header.Columns = rowNames.Extend(header.Columns)
	w, err := artifacts.Create(path, header)
	if err != nil {
		return err
	}
	defer w.Discard()
	err = data.Scan(slices.Concat(parts, names), nil, func(b *artifacts.Batch) error {
		for i, position := range b.Rows {
			row, values := artifacts.Row{ID: b.IDs[i], Failure: b.Failures[i]}, b.Samples(i)
			if row.Failure == "" {
				if err := m.fit(stored, values, others); err != nil {
					return fmt.Errorf("%s: the mesh of the row with id %d %w", data.Path, row.ID, err)
				}
			}
			row.Values = values[len(parts):]
			for c, sample := range row.Values {
				if len(sample) != header.Columns[c].Size() { // it is missing
					row.Values[c] = nil
				}
			}
			if err := w.Append(rowNames.Apply(row, position)); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	return w.Commit()
}

// fit returns an error unless a row has the mesh, with its points moved only if they may be. Given a transfer, it
// instead replaces the fields of a row on any other mesh.
func (m *Mesh) fit(columns []quantity.Quantity, row [][]float64, others *transfer) error {
	other, err := quantity.MeshIn(columns, row)
	if err == nil && others != nil {
		err = other.Validate()
	}
	switch {
	case err != nil:
		return fmt.Errorf("is malformed: %w", err)
	case m.Equal(other) || m.Moves && m.SameCells(other):
	case others != nil && other.Dim == m.Dim && other.CellDim() == m.CellDim():
		for i, q := range columns {
			if q.IsOnMesh() && !q.IsConnectivity() && len(row[i]) > 0 {
				row[i] = others.apply(other, q, row[i])
			}
		}
	case !m.SameCells(other):
		return fmt.Errorf("has other cells than the first training row, and %s", advice)
	default:
		return fmt.Errorf("has other points than the first training row, and %s", advice)
	}
	return nil
}

const advice = "only a model from train-fnm takes meshes that differ so"

// The names of a mesh's arrays in a model file start with one of these.
const fixedPrefix, movingPrefix = "mesh:", "moving mesh:"

// Arrays returns what a model file holds of the mesh, which may be nil.
func (m *Mesh) Arrays() (arrays []artifacts.Array) {
	if m == nil {
		return nil
	}
	prefix, parts := fixedPrefix, m.Parts()
	if m.Moves {
		prefix = movingPrefix
	}
	for i, values := range quantity.MeshSamples(m.Mesh) {
		shape := []int{len(values) / parts[i].Channels(), parts[i].Channels()}
		arrays = append(arrays, artifacts.Array{Name: prefix + parts[i].Name, Shape: shape, Float64: values})
	}
	return arrays
}

// Open undoes Arrays, given all those of a model file in their order.
func Open(arrays []artifacts.Array) (*Mesh, error) {
	arrays = slices.DeleteFunc(slices.Clone(arrays), func(a artifacts.Array) bool {
		return !strings.HasPrefix(a.Name, fixedPrefix) && !strings.HasPrefix(a.Name, movingPrefix)
	})
	if len(arrays) == 0 {
		return nil, nil
	}
	points := arrays[0]
	if len(arrays) != 1 && len(arrays) != 4 || len(points.Shape) != 2 {
		return nil, fmt.Errorf("the arrays after %q are no mesh", points.Name)
	}
	var samples [][]float64
	for _, a := range arrays {
		samples = append(samples, a.Float64)
	}
	first, err := quantity.MeshFromSamples(points.Shape[1], samples)
	if err == nil {
		err = first.Validate()
	}
	if err != nil {
		return nil, fmt.Errorf("its mesh is malformed: %w", err)
	}
	_, name, _ := strings.Cut(points.Name, ":")
	return &Mesh{first, name, strings.HasPrefix(points.Name, movingPrefix)}, nil
}
