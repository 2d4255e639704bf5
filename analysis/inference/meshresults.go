package inference

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/sirupsen/logrus"
	"gonum.org/v1/gonum/floats"

	"fnmflow/analysis/surrogate"
	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/meshfile"
	"fnmflow/internal/durable"
	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

// onMesh returns a quantity of the models as it lies on a mesh: each row's own, or one that all their rows shared.
func (r *runner) onMesh(q quantity.Quantity) quantity.Quantity {
	if shared := sharedMesh(r.models); shared != nil {
		return shared.Restore(q)
	}
	return q
}

func (r *runner) isFieldOnMesh(q quantity.Quantity) bool {
	q = r.onMesh(q)
	return q.IsOnMesh() && !q.IsMesh()
}

// hasFieldOnMesh reports whether an output lies on a mesh, or gives the positions of one.
func (r *runner) hasFieldOnMesh() bool {
	return slices.ContainsFunc(r.Outputs, func(q quantity.Quantity) bool { return r.onMesh(q).IsOnMesh() })
}

// meshOf returns that of a sample with a prediction. The points of a shared one that moves are predicted or given.
func (r *runner) meshOf(s sample) *mesh.Mesh {
	shared := sharedMesh(r.models)
	if shared == nil {
		return r.Mesh
	}
	moved := *shared.Mesh
	if at := surrogate.Index(surrogate.Quantities(r.Results), shared.Name); at >= 0 {
		moved.Points = s.estimate(at).Values
	} else if at := surrogate.Index(r.Given, shared.Name); at >= 0 {
		moved.Points = s.batch.Sample(at, s.row)
	}
	return &moved
}

// addMesh puts the fields of a header on their mesh, if the runner writes meshes. The parts of that which are no
// results come first, and it returns their positions among the [quantity.MeshSamples].
func (r *runner) addMesh(h *artifacts.Header, data *artifacts.Dataset) (positions []int, err error) {
	if !r.writesMeshes {
		return nil, nil
	}
	var parts []quantity.Quantity
	if shared := sharedMesh(r.models); shared != nil {
		parts = shared.Parts()
	} else {
		names, _ := data.MeshColumns(r.models.MeshName()) // it has been checked
		parts, err = data.Quantities(names...)
	}
	var columns []artifacts.Column
	for i, part := range parts {
		if surrogate.Index(surrogate.Quantities(r.Results), part.Name) < 0 {
			columns, positions = append(columns, artifacts.ColumnsOf(part)...), append(positions, i)
		}
	}
	for _, c := range h.Columns {
		if c.IsField() {
			c = artifacts.ColumnsOf(r.onMesh(c.Quantity))[0]
		}
		columns = append(columns, c)
	}
	h.Columns = columns
	return positions, err
}

// exportVTU writes a data set of one prediction as a VTU file.
func exportVTU(path, out string) error {
	predictions, err := artifacts.OpenWithMeshes(path)
	if err != nil {
		return err
	}
	defer predictions.Close()
	var quantities []quantity.Quantity
	for _, c := range predictions.Columns {
		if c.Type != artifacts.Text && !c.Optional {
			quantities = append(quantities, c.Quantity)
		}
	}
	b, err := predictions.Read(quantity.Names(quantities), nil)
	if err != nil {
		return err
	}
	on, err := quantity.MeshIn(quantities, b.Samples(0))
	if err != nil {
		return err
	}
	for i, q := range quantities {
		if q.IsVector() {
			logrus.Infof("%s = %.7g", q.Name, b.Sample(i, 0))
		}
	}
	return writeVTU(out, on, quantities, b.Samples(0))
}

// writeVTU writes a mesh with those of some quantities that are fields on it.
func writeVTU(path string, on *mesh.Mesh, quantities []quantity.Quantity, samples [][]float64) error {
	var fields []mesh.Field
	for i, q := range quantities {
		if q.IsOnMesh() && !q.IsMesh() && !q.IsConnectivity() {
			fields = append(fields, q.AsField(samples[i]))
		}
	}
	return durable.WriteFile(path, func(w io.Writer) error { return meshfile.WriteVTU(w, on, fields) })
}

// writeWorst writes the row with the largest relative error in a field on the mesh: the predictions with their error
// bars, the truth and the errors.
func (sc *scorer) writeWorst(ctx context.Context, path string) error {
	largest := func(position int) (relative float64) {
		for i, errors := range sc.samples[position].Errors {
			if sc.isFieldOnMesh(sc.Results[i].Quantity) {
				relative = max(relative, errors.Relative)
			}
		}
		return relative
	}
	worst := slices.MaxFunc(sc.positions, func(a, b int) int { return cmp.Compare(largest(a), largest(b)) })
	sc.writesMeshes = true
	sc.useStoredBars(DefaultCoverage)
	return sc.stream(ctx, sc.data, sc.labels.extra, []int{worst}, func(s sample) error {
		truth, err := sc.labels.of(s)
		if err != nil {
			return err
		}
		var quantities []quantity.Quantity
		var samples [][]float64
		for i, result := range sc.Results {
			values := s.estimate(i).Values
			quantities = append(quantities, suffixed(result.Quantity, "", "_true", "_error")...)
			samples = append(samples, values, truth[i], floats.SubTo(make([]float64, len(values)), values, truth[i]))
		}
		uncertain, stored := quantity.NewSamples(sc.uncertainties()), quantity.NewSamples(sc.storedColumns())
		sc.fillUncertainties(uncertain, s)
		sc.fillStored(stored, s)
		quantities = slices.Concat(quantities, sc.uncertainties(), sc.storedColumns())
		for i, q := range quantities {
			quantities[i] = sc.onMesh(q)
		}
		return writeVTU(path, sc.meshOf(s), quantities, slices.Concat(samples, uncertain, stored))
	})
}
