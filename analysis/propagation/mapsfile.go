package propagation

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sirupsen/logrus"

	"fnmflow/analysis"
	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/meshfile"
	"fnmflow/fnm/sharedmesh"
	"fnmflow/internal/durable"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

// mapLabels are the columns that say what a row maps.
var mapLabels = []string{"statistic", "parameter"}

// placed returns the fields, with those of the mesh back on it.
func (m *Maps) placed() []quantity.Quantity {
	fields := slices.Clone(m.Fields)
	for i := 0; m.Mesh != nil && i < len(fields); i++ {
		fields[i] = m.Mesh.Restore(fields[i])
	}
	return fields
}

// Write stores a data set with a row for each map and a column for each field.
func (m *Maps) Write(path string, provenance artifacts.Provenance) error {
	details, err := json.Marshal(m.MapSummary)
	if err != nil {
		return err
	}
	header := artifacts.Header{Provenance: provenance, Details: details}
	var meshSamples [][]float64
	if slices.ContainsFunc(m.placed(), quantity.Quantity.IsOnMesh) {
		header.Columns, meshSamples = artifacts.ExactColumnsOf(m.Mesh.Parts()...), quantity.MeshSamples(m.Mesh.Mesh)
	}
	for _, name := range mapLabels {
		header.Columns = append(header.Columns,
			artifacts.Column{Quantity: quantity.Quantity{Name: name}, Type: artifacts.Text})
	}
	for _, q := range m.placed() {
		header.Columns = append(header.Columns, artifacts.Column{Quantity: q, Type: artifacts.Float64, Optional: true})
	}
	w, err := artifacts.Create(path, header)
	if err != nil {
		return err
	}
	defer w.Discard()
	for i, one := range m.All {
		if err := w.Append(artifacts.Row{
			ID: int64(i), Texts: []string{one.Statistic, one.Parameter}, Values: slices.Concat(meshSamples, one.Values),
		}); err != nil {
			return err
		}
	}
	return w.Commit()
}

// WriteVTU stores the mesh with an array for each map, named like stress_mean or stress_sobol_total_width.
func (m *Maps) WriteVTU(path string) error {
	var arrays []mesh.Field
	for f, q := range m.placed() {
		if !q.IsOnMesh() {
			return fmt.Errorf("%s: %v lies on no mesh; write a .parquet file", path, q)
		}
		for _, one := range m.All {
			array := q.AsField(one.Values[f])
			array.Name = strings.TrimSuffix(q.Name+"_"+one.Statistic+"_"+one.Parameter, "_")
			arrays = append(arrays, array)
		}
	}
	return durable.WriteFile(path, func(w io.Writer) error { return meshfile.WriteVTU(w, m.Mesh.Mesh, arrays) })
}

// HoldsMaps tells a file of maps from another result of propagate.
func HoldsMaps(data *artifacts.Dataset) bool {
	var s MapSummary
	return json.Unmarshal(data.Details, &s) == nil && s.Channels != nil
}

// ReadMaps returns what Write stored. The fields of a mesh lie on it.
func ReadMaps(path string) (*Maps, error) {
	data, err := artifacts.OpenWithMeshes(path)
	if err != nil {
		return nil, err
	}
	defer data.Close()
	m := &Maps{}
	for _, c := range data.Columns {
		if c.Optional {
			m.Fields = append(m.Fields, c.Quantity)
		}
	}
	names := quantity.Names(m.Fields)
	rows, errRows := data.Read(names, nil)
	statistics, errStatistics := data.Texts(mapLabels[0])
	parameters, errParameters := data.Texts(mapLabels[1])
	m.Mesh, err = sharedmesh.Find(data, names)
	errSummary := json.Unmarshal(data.Details, &m.MapSummary)
	if err := cmp.Or(err, errRows, errStatistics, errParameters, errSummary); err != nil {
		return nil, err
	}
	for i, statistic := range statistics {
		m.All = append(m.All, Map{statistic, parameters[i], rows.Samples(i)})
	}
	isBroken := func(c Channel) bool {
		return c.Field < 0 || c.Field >= len(m.Fields) || c.Channel < 0 || c.Channel >= m.Fields[c.Field].Channels() ||
			len(c.First) != len(m.Parameters) || len(c.Total) != len(m.Parameters)
	}
	if len(m.All) != 3+2*len(m.Parameters) || slices.ContainsFunc(m.Channels, isBroken) {
		return nil, fmt.Errorf("%s: lacks some of the maps that propagate writes", path)
	}
	return m, nil
}

// Name returns that of a channel, without its unit.
func (m *Maps) Name(c Channel) string { return m.Fields[c.Field].ChannelTitle(c.Channel) }

// Unit returns that of a channel, or "".
func (m *Maps) Unit(c Channel) string { return m.Fields[c.Field].Unit(c.Channel) }

// Leading returns the positions of up to n parameters of the greatest total indices, in decreasing order.
func (c Channel) Leading(n int) []int {
	order := lists.Order(c.Total, func(a, b float64) int { return cmp.Compare(b, a) })
	return order[:min(n, len(order))]
}

// Log writes the figures of the first few channels, and the warnings.
func (m *Maps) Log() {
	logrus.Infof("%d evaluations gave %d maps", m.Evaluations, len(m.All))
	for _, c := range m.Channels[:min(len(m.Channels), mostLogged)] {
		line := fmt.Sprintf("%s has a standard deviation of %s", m.Name(c), analysis.Size(c.Std, m.Unit(c)))
		if c.ModelError > 0 {
			line += ", and the model an error of " + analysis.Size(c.ModelError, m.Unit(c))
		}
		logrus.Info(line + ", in root mean square over its domain")
		var leaders []string
		for _, g := range c.Leading(3) {
			leaders = append(leaders, fmt.Sprintf("%s %.2f", m.Parameters[g], c.Total[g]))
		}
		if leaders != nil && slices.Max(c.Total) > 0 {
			logrus.Infof("  largest total Sobol indices: %s", strings.Join(leaders, ", "))
		}
	}
	m.logCaveats()
}
