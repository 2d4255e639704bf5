package fnm

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/fnm/fourier"
	"fnmflow/fnm/gp"
	"fnmflow/fnm/projection"
	"fnmflow/quantity"
)

// spec is the part of a model file's header that belongs to this package.
type spec struct {
	Architecture fourier.Architecture    `json:"architecture"`
	Projection   projection.Architecture `json:"projection,omitzero"`
	Process      *gp.Layout              `json:"process,omitempty"`
	Homogeneous  bool                    `json:"homogeneous,omitempty"`
	// The key is the first release's, so that it refuses a model whose transforms it would otherwise ignore.
	Transforms transforms `json:"logarithms,omitempty"`
	Training   Training   `json:"training"`
}

// A storedStatistic is one array of a model's statistics, and its name in the file.
type storedStatistic struct {
	name   string
	of     quantity.Quantity
	values *[]float64
}

func (m *Model) storedStatistics() (all []storedStatistic) {
	add := func(side string, quantities []quantity.Quantity, known []statistics) {
		for i, q := range quantities {
			s, prefix := &known[i], fmt.Sprint(side, i+1)
			s.Channels = q.Channels()
			all = append(all, []storedStatistic{
				{prefix + ".shift", q, &s.Shift}, {prefix + ".scale", q, &s.Scale},
				{prefix + ".mean", q, &s.mean}, {prefix + ".min", q, &s.least}, {prefix + ".max", q, &s.greatest},
			}...)
		}
	}
	add("input", m.Inputs, m.inputs)
	add("output", m.Outputs, m.outputs)
	return all
}

// Save writes the model to one file, atomically.
func (m *Model) Save(path string, provenance artifacts.Provenance) error {
	header, err := json.Marshal(spec{m.architecture, m.projection, m.process, m.homogeneous, m.transforms, m.Training})
	if err != nil {
		return err
	}
	arrays := slices.Concat(m.weights, m.design.arrays(), m.memories())
	for _, s := range m.storedStatistics() {
		arrays = append(arrays, artifacts.Array{Name: s.name, Shape: s.of.Shape(), Float64: *s.values})
	}
	return artifacts.WriteModel(path, &artifacts.Model{
		Kind: m.Kind, Inputs: m.Inputs, Outputs: m.Outputs, Priors: m.Priors, Drawn: m.Drawn, Observables: m.Observables,
		Physics: m.Physics, Provenance: provenance, Spec: header, Arrays: arrays, TrainingRows: m.seen,
	})
}

// Load reads a model of any kind.
func Load(path string) (*Model, error) {
	file, err := artifacts.ReadModel(path)
	if err != nil {
		return nil, err
	}
	m, err := fromFile(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

func fromFile(file *artifacts.Model) (*Model, error) {
	var header spec
	if err := json.Unmarshal(file.Spec, &header); err != nil {
		return nil, fmt.Errorf("unreadable architecture: %w", err)
	}
	m := &Model{
		Kind: file.Kind, Inputs: file.Inputs, Outputs: file.Outputs, Priors: file.Priors, Drawn: file.Drawn, Observables: file.Observables,
		Physics: file.Physics, homogeneous: header.Homogeneous, Training: header.Training, seen: file.TrainingRows,
		architecture: header.Architecture, projection: header.Projection, process: header.Process,
		transforms: header.Transforms,
		inputs:     make([]statistics, len(file.Inputs)), outputs: make([]statistics, len(file.Outputs)),
	}
	if m.homogeneous && m.scaleSource() < 0 {
		return nil, errors.New("the model is marked homogeneous, but its physics does not say how")
	}
	if err := m.transforms.validateOn(m.Inputs, m.Outputs); err != nil {
		return nil, err
	}
	if m.Kind == GaussianProcess && m.process == nil {
		return nil, errors.New("the Gaussian process has no kernels")
	}
	arrays := map[string]artifacts.Array{}
	for _, array := range file.Arrays {
		arrays[array.Name] = array
	}
	for _, s := range m.storedStatistics() {
		if *s.values = arrays[s.name].Float64; len(*s.values) != s.of.Size() {
			return nil, fmt.Errorf("array %q has %d values, %v needs %d", s.name, len(*s.values), s.of, s.of.Size())
		}
	}
	if err := m.recollect(arrays); err != nil {
		return nil, err
	}
	b, err := m.build()
	if err != nil {
		return nil, err
	}
	for _, needed := range m.design.arrays() {
		stored := arrays[needed.Name]
		if len(stored.Float64) != len(needed.Float64) {
			return nil, fmt.Errorf("array %q has shape %v, the architecture needs float64 %v", needed.Name, stored.Shape, needed.Shape)
		}
		copy(needed.Float64, stored.Float64)
	}
	for _, w := range b.All {
		array := arrays[w.Name]
		if !slices.Equal(array.Shape, w.Sizes()) || array.Float32 == nil {
			return nil, fmt.Errorf("array %q has shape %v, the architecture needs float32 %v", w.Name, array.Shape, w.Sizes())
		}
		m.weights = append(m.weights, array)
	}
	return m, nil
}
