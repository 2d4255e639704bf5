package fnm

import (
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/fnm/fourier"
	"fnmflow/fnm/nn"
	"fnmflow/quantity"
)

// spec is the part of a model file's header that belongs to this package.
type spec struct {
	Architecture fourier.Architecture `json:"architecture"`
	Training     Training             `json:"training"`
}

// A storedStatistic is one array of a model's statistics, and its name in the file.
type storedStatistic struct {
	name   string
	of     quantity.Quantity
	values *[]float64
}

func (m *Model) storedStatistics() iter.Seq[storedStatistic] {
	var all []storedStatistic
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
	return slices.Values(all)
}

// Save writes the model to one file, atomically.
func (m *Model) Save(path string, provenance artifacts.Provenance) error {
	header, err := json.Marshal(spec{m.architecture, m.Training})
	if err != nil {
		return err
	}
	arrays := slices.Clone(m.weights)
	for s := range m.storedStatistics() {
		arrays = append(arrays, artifacts.Array{Name: s.name, Shape: s.of.Shape(), Float64: *s.values})
	}
	return artifacts.WriteModel(path, &artifacts.Model{
		Kind: m.Kind, Inputs: m.Inputs, Outputs: m.Outputs, Priors: m.Priors, Observables: m.Observables,
		Provenance: provenance, Spec: header, Arrays: arrays, TrainingRows: m.seen,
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
		Kind: file.Kind, Inputs: file.Inputs, Outputs: file.Outputs, Priors: file.Priors, Observables: file.Observables,
		Training: header.Training, architecture: header.Architecture, seen: file.TrainingRows,
		inputs: make([]statistics, len(file.Inputs)), outputs: make([]statistics, len(file.Outputs)),
	}
	arrays := map[string]artifacts.Array{}
	for _, array := range file.Arrays {
		arrays[array.Name] = array
	}
	for s := range m.storedStatistics() {
		if *s.values = arrays[s.name].Float64; len(*s.values) != s.of.Size() {
			return nil, fmt.Errorf("array %q has %d values, %v needs %d", s.name, len(*s.values), s.of, s.of.Size())
		}
	}
	if err := m.checkSize(); err != nil {
		return nil, err
	}
	network, err := m.network()
	if err != nil {
		return nil, err
	}
	b := nn.NewBuilder(&nn.Weights{})
	network.Forward(b, nn.NewBatch(m.Inputs, 1))
	for _, w := range b.All {
		array := arrays[w.Name]
		if !slices.Equal(array.Shape, w.Sizes()) || array.Float32 == nil {
			return nil, fmt.Errorf("array %q has shape %v, the architecture needs float32 %v", w.Name, array.Shape, w.Sizes())
		}
		m.weights = append(m.weights, array)
	}
	return m, nil
}

// Limits on an architecture, which are checked before anything of its size is made.
const maxWidth, maxLayers, maxModes, maxLatentPoints = 1 << 14, 64, 1 << 12, 1 << 16

func (m *Model) checkSize() error {
	if m.Kind == Mean {
		return nil
	}
	a := m.architecture
	type size struct {
		name               string
		value, least, most int
	}
	sizes := []size{
		{"inputs", len(m.Inputs), 1, maxWidth}, {"outputs", len(m.Outputs), 1, maxWidth},
		{"width", a.Width, 1, maxWidth}, {"layers", a.Layers, 1, maxLayers}, {"latent points", a.LatentPoints, 0, maxLatentPoints},
	}
	for _, modes := range a.Modes {
		sizes = append(sizes, size{"modes", modes, 1, maxModes}, size{"head", a.Head, 1, maxWidth})
	}
	for _, s := range sizes {
		if s.value < s.least || s.value > s.most {
			return fmt.Errorf("%s must be from %d to %d, not %d", s.name, s.least, s.most, s.value)
		}
	}
	return nil
}
