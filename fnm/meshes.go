package fnm

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"fnmflow/fnm/model"
	"fnmflow/fnm/sharedmesh"
	"fnmflow/fnm/trainset"
	"fnmflow/fnm/units"
)

// ErrOnMesh is what [Load] says of a model that package meshmodel must read.
var ErrOnMesh = errors.New("the model needs a mesh for each prediction, which only predict, evaluate and export-onnx " +
	"can give it; for a model of the parameters alone, use train-auto")

// A MeshOpener returns the network of a model whose first inputs are a mesh. All else of m has been read.
type MeshOpener func(m *Model, u *units.Units, spec json.RawMessage, arrays model.Arrays) (model.Fitted, error)

// With returns m with a network and units that package meshmodel has fitted.
func (m Model) With(network model.Fitted, u *units.Units) *Model {
	m.fitted, m.units = network, u
	return &m
}

// Fitted returns what the model's family made.
func (m *Model) Fitted() model.Fitted { return m.fitted }

// flatten replaces the files, and the coarse ones, by copies in which the mesh of the columns, if they have one, lies
// on scattered points. A mesh that moves becomes an output unless it is an input, and so do the observables that need
// its cells. The caller must Close the copies.
func (t *training) flatten(
	ctx context.Context, files trainset.Files,
) (shared *sharedmesh.Mesh, copies trainset.Files, err error) {
	columns := slices.Concat(t.Inputs, t.Outputs)
	if shared, err = sharedmesh.Find(files[0], columns); shared == nil {
		return nil, nil, err
	}
	var added []string
	if family, _, _ := t.Resolve(); !family.AnyPoints { // a model of any points may need one field alone
		added = shared.Learned(files[0], t.Outputs)
	}
	if shared.Moves {
		added = append(added, shared.Name)
	}
	isNamed := func(name string) bool { return slices.Contains(columns, name) }
	t.Outputs = slices.Concat(t.Outputs, slices.DeleteFunc(added, isNamed))
	for i, file := range slices.Concat(files, t.Coarse) {
		flatten := shared.Flatten
		if i >= len(files) {
			flatten = shared.Interpolate
		}
		flat, err := flatten(ctx, file, t.Scratch)
		if err != nil {
			return nil, copies, err
		}
		copies = append(copies, flat)
	}
	copy(files, copies)
	if t.Coarse != nil {
		t.Coarse = copies[len(files):]
	}
	return shared, copies, nil
}
