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

// flatten replaces the files by copies in which the mesh of the columns, if they have one, lies on scattered points.
// A mesh that moves becomes an output unless it is an input. The caller must Close the copies.
func (t *training) flatten(
	ctx context.Context, files trainset.Files,
) (shared *sharedmesh.Mesh, copies trainset.Files, err error) {
	columns := slices.Concat(t.Inputs, t.Outputs)
	if shared, err = sharedmesh.Find(files[0], columns); shared == nil {
		return nil, nil, err
	}
	if shared.Moves && !slices.Contains(columns, shared.Name) {
		t.Outputs = append(slices.Clip(t.Outputs), shared.Name)
	}
	for i, file := range files {
		if files[i], err = shared.Flatten(ctx, file, t.Scratch); err != nil {
			return nil, files[:i], err
		}
	}
	return shared, files, nil
}
