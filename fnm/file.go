package fnm

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/fnm/model"
	"fnmflow/fnm/seen"
	"fnmflow/fnm/sharedmesh"
	"fnmflow/fnm/uncertainty"
	"fnmflow/fnm/units"
	"fnmflow/quantity"
)

// Save writes the model to one file, atomically.
func (m *Model) Save(path string, provenance artifacts.Provenance) error {
	header, statistics := m.units.Stored()
	spec, arrays := m.fitted.Stored(model.Shared{Header: header, Training: m.Training})
	text, err := json.Marshal(spec)
	if err != nil {
		return err
	}
	return artifacts.WriteModel(path, &artifacts.Model{
		Kind: m.Kind, Inputs: m.Inputs, Outputs: m.Outputs,
		Priors: m.Priors, Drawn: m.Drawn, Observables: m.Observables, Physics: m.Physics, Provenance: provenance,
		Spec: text, TrainingRows: m.Hashes,
		Arrays: slices.Concat(arrays, m.Arrays(), m.Residuals.Arrays(), statistics, m.Mesh.Arrays()),
	})
}

// Load reads a model of any kind, unless it takes a mesh.
func Load(path string) (*Model, error) {
	return LoadWith(path, func(*Model, *units.Units, json.RawMessage, model.Arrays) (model.Fitted, error) {
		return nil, ErrOnMesh
	})
}

// LoadWith is [Load], with a way to open the network of a model that takes a mesh.
func LoadWith(path string, onMesh MeshOpener) (*Model, error) {
	file, err := artifacts.ReadModel(path)
	if err != nil {
		return nil, err
	}
	m, err := fromFile(file, onMesh)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

func fromFile(file *artifacts.Model, onMesh MeshOpener) (*Model, error) {
	family, err := FamilyOf(file.Kind)
	if err != nil {
		return nil, err
	}
	if len(file.Inputs) == 0 || len(file.Outputs) == 0 {
		return nil, errors.New("the model has no inputs or no outputs")
	}
	if err := quantity.ValidatePlacements(slices.Concat(file.Inputs, file.Outputs)); err != nil {
		return nil, err
	}
	var shared model.Shared
	if err := json.Unmarshal(file.Spec, &shared); err != nil {
		return nil, fmt.Errorf("unreadable architecture: %w", err)
	}
	arrays := model.Arrays{}
	for _, array := range file.Arrays {
		arrays[array.Name] = array
	}
	m := &Model{
		Kind: file.Kind, Inputs: file.Inputs, Outputs: file.Outputs, Training: shared.Training,
		Priors: file.Priors, Drawn: file.Drawn, Observables: file.Observables, Physics: file.Physics,
	}
	if m.units, err = units.Open(file, shared.Header, arrays); err != nil {
		return nil, err
	}
	if m.Residuals, err = uncertainty.Open(arrays, m.Outputs); err != nil {
		return nil, err
	}
	if m.Mesh, err = sharedmesh.Open(file.Arrays); err != nil {
		return nil, err
	}
	m.Rows = seen.New(m.task(), m.Priors)
	m.Hashes = file.TrainingRows
	if slices.ContainsFunc(slices.Concat(m.Inputs, m.Outputs), quantity.Quantity.IsOnMesh) {
		m.fitted, err = onMesh(m, m.units, file.Spec, arrays)
		return m, err
	}
	if err := m.Read(arrays, m.units, m.Training.Rows); err != nil {
		return nil, err
	}
	m.fitted, err = family.Open(m.task(), file.Spec, arrays)
	return m, err
}
