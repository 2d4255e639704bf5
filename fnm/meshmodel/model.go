// Package meshmodel trains and runs Fourier Neural Mappings on meshes, which may differ from one sample to the next.
// A model maps a mesh, fields on it and vectors to fields on it and vectors.
//
// To the trainer, a mesh is an ordinary row of a fixed number of weighted sites: its points, and the centres of its
// cells if an output lies on those. A small mesh is padded with sites of weight 0, and a large one is dealt into
// several rows. Values are scaled by channel, never by point.
package meshmodel

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/fnm/fourier"
	"fnmflow/fnm/model"
	"fnmflow/fnm/network"
	"fnmflow/fnm/support"
	"fnmflow/fnm/units"
	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

// A Model is a trained surrogate on meshes. Its methods may be called concurrently.
type Model struct {
	// Task has the inputs besides the mesh, and those observables that are computed from the outputs.
	model.Task
	// Mesh describes the mesh, as [quantity.MeshQuantities] does.
	Mesh []quantity.Quantity
	// Results are the outputs, and then the observables.
	Results  []quantity.Quantity
	Priors   []quantity.Prior
	Training model.Training

	layers  fourier.OnPoints
	frame   frame
	mirrors []mirror
	weights [][]float32
	units   *units.Units
	hashes  []uint64 // of its rows, sorted
	traits  traitRanges
	support *support.Support // of the vector inputs, if there are any
}

// A Sample is a valid mesh, and the values of a model's other inputs.
type Sample struct {
	Mesh   *mesh.Mesh
	Inputs [][]float64
}

// newModel returns the model of a task, with no layers and no statistics yet.
func newModel(meshQuantities []quantity.Quantity, t model.Task, priors []quantity.Prior) (*Model, error) {
	m := &Model{Task: t, Mesh: meshQuantities, Results: slices.Clone(t.Outputs), Priors: priors}
	for _, q := range slices.Concat(t.Inputs, t.Outputs) {
		switch {
		case q.IsField():
			return nil, fmt.Errorf("%v lies on a grid, and a model on a mesh takes only vectors besides it", q)
		case q.IsOnMesh() && q.On.Mesh != m.Mesh[0].Name:
			return nil, fmt.Errorf("a model takes one mesh, not %q and %q", m.Mesh[0].Name, q.On.Mesh)
		case q.IsMesh() || q.IsConnectivity() || q.On.Per == quantity.PerNode:
			return nil, fmt.Errorf("%q is a part of the mesh, which a Fourier Neural Mapping needs as an input; "+
				"train-baseline --kind gp can predict where its points lie", q.Name)
		}
	}
	m.Observables = nil
	for _, o := range t.Observables {
		at := m.observed(o)
		if at < 0 || slices.Contains(quantity.Names(slices.Concat(m.Inputs, m.Results)), o.Column) {
			continue
		}
		result, err := o.OutputOnMesh(t.Outputs[at])
		if err != nil {
			return nil, err
		}
		m.Observables, m.Results = append(m.Observables, o), append(m.Results, result)
	}
	m.units = units.New(atOnePoint(t.Inputs), atOnePoint(t.Outputs), nil)
	return m, nil
}

// observed returns the position of the output that an observable is computed from, or -1.
func (m *Model) observed(o quantity.Observable) int {
	return slices.IndexFunc(m.Outputs, func(q quantity.Quantity) bool {
		return q.IsOnMesh() && slices.Equal(o.Fields, []string{q.Name})
	})
}

// Observe returns the Results for some outputs on a mesh, predicted or true.
func (m *Model) Observe(on *mesh.Mesh, outputs [][]float64) ([][]float64, error) {
	results := slices.Clone(outputs)
	for _, o := range m.Observables {
		at := m.observed(o)
		value, err := o.ApplyOnMesh(on, m.Outputs[at].AsField(outputs[at]))
		if err != nil {
			return nil, err
		}
		results = append(results, value)
	}
	return results, nil
}

func atOnePoint(quantities []quantity.Quantity) []quantity.Quantity {
	quantities = slices.Clone(quantities)
	for i := range quantities {
		quantities[i].On = quantity.Placement{}
	}
	return quantities
}

// Name returns "F2F", or "F2V" if the model predicts no field.
func (m *Model) Name() string {
	if slices.ContainsFunc(m.Outputs, quantity.Quantity.IsOnMesh) {
		return "F2F"
	}
	return "F2V"
}

// Given returns the Mesh and then the Inputs.
func (m *Model) Given() []quantity.Quantity { return slices.Concat(m.Mesh, m.Inputs) }

// Hash identifies a sample by its points and its other inputs.
func (m *Model) Hash(s Sample) uint64 {
	names := append(quantity.Names(m.Inputs), m.Mesh[0].Name)
	return artifacts.SampleHash(names, append(slices.Clip(s.Inputs), s.Mesh.Points))
}

// Saw reports whether the sample was among the training or validation rows.
func (m *Model) Saw(s Sample) bool {
	_, found := slices.BinarySearch(m.hashes, m.Hash(s))
	return found
}

// Mean returns the mean of each channel of one of the Results, over the model's rows and their points.
func (m *Model) Mean(result int) []float64 {
	if result < len(m.Outputs) {
		return m.units.Outputs[result].Mean
	}
	return m.Training.ObservableMeans[m.Results[result].Name]
}

type spec struct {
	Architecture fourier.OnPoints `json:"architecture"`
	Frame        frame            `json:"frame"`
	Mirrors      []mirror         `json:"mirrors,omitempty"`
	Traits       traitRanges      `json:"traits"`
	model.Shared
}

// Save writes the model to one file, atomically.
func (m *Model) Save(path string, provenance artifacts.Provenance) error {
	header, statistics := m.units.Stored()
	shared := model.Shared{Header: header, Training: m.Training}
	text, err := json.Marshal(spec{m.layers, m.frame, m.mirrors, m.traits, shared})
	if err != nil {
		return err
	}
	arrays := slices.Concat(m.on(smallest).Weights(), statistics)
	if m.support != nil {
		arrays = append(arrays, m.support.Arrays()...)
	}
	return artifacts.WriteModel(path, &artifacts.Model{
		Kind: fourier.Family.Kind, Inputs: m.Given(), Outputs: m.Outputs, Priors: m.Priors, Observables: m.Observables,
		Physics: m.Physics, Provenance: provenance, Spec: text, Arrays: arrays, TrainingRows: m.hashes,
	})
}

// Load reads a model on meshes.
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
	if file.Kind != fourier.Family.Kind || len(file.Inputs) == 0 || !file.Inputs[0].IsMesh() || len(file.Outputs) == 0 {
		return nil, errors.New("the model takes no mesh")
	}
	var s spec
	err := quantity.ValidatePlacements(slices.Concat(file.Inputs, file.Outputs))
	if err := cmp.Or(err, json.Unmarshal(file.Spec, &s)); err != nil {
		return nil, fmt.Errorf("unreadable architecture: %w", err)
	}
	parts := 1
	for parts < len(file.Inputs) && file.Inputs[parts].IsConnectivity() {
		parts++
	}
	task := model.Task{
		Inputs: file.Inputs[parts:], Outputs: file.Outputs, Observables: file.Observables, Physics: file.Physics,
	}
	m, err := newModel(file.Inputs[:parts], task, file.Priors)
	if err != nil {
		return nil, err
	}
	m.layers, m.frame, m.mirrors, m.traits = s.Architecture, s.Frame, s.Mirrors, s.Traits
	m.Training, m.hashes = s.Training, file.TrainingRows
	if err := cmp.Or(m.checkStored(), m.checkLayers()); err != nil {
		return nil, err
	}

	arrays := model.Arrays{}
	for _, array := range file.Arrays {
		arrays[array.Name] = array
	}
	pointwise := &artifacts.Model{Inputs: atOnePoint(m.Inputs), Outputs: atOnePoint(m.Outputs)}
	if m.units, err = units.Open(pointwise, s.Header, arrays); err != nil {
		return nil, err
	}
	if m.support, err = support.Open(vectorsOf(m, m.Inputs), arrays); err != nil {
		return nil, err
	}
	trained := m.on(smallest)
	err = trained.ReadWeights(arrays)
	m.weights = trained.Trained.Values
	return m, err
}

// checkStored reports a spec whose lengths do not fit the model's quantities.
func (m *Model) checkStored() error {
	dim, traits := m.Mesh[0].Channels(), len(m.traitNames())
	fits := len(m.frame.Low) == dim && len(m.frame.High) == dim && len(m.layers.Modes) == dim &&
		len(m.traits.Least) == traits && len(m.traits.Greatest) == traits && len(m.mirrors) <= dim
	for i := len(m.Outputs); i < len(m.Results); i++ {
		fits = fits && len(m.Mean(i)) == m.Results[i].Size()
	}
	hasSigns := func(signs []float64, q quantity.Quantity) bool { return len(signs) == q.Channels() }
	for _, one := range m.mirrors {
		fits = fits && slices.EqualFunc(one.Signs, slices.Concat(m.Inputs, m.Outputs), hasSigns)
	}
	if !fits {
		return errors.New("the architecture does not fit the model's inputs and outputs")
	}
	return nil
}

// checkLayers reports layers that are too large, before anything of their size is made.
func (m *Model) checkLayers() error {
	const mostModes = 1 << 9
	n, modes := m.layers, 1
	err := cmp.Or(network.CheckSize("head", n.Head, 1, 2*network.MaxWidth),
		network.CheckLayers(model.Task{Inputs: m.Given(), Outputs: m.Outputs}, n.Width, n.Layers))
	for _, along := range n.Modes {
		err = cmp.Or(err, network.CheckSize("modes", along, 1, mostModes))
		modes *= along
	}
	return cmp.Or(err, network.CheckSize("the product of the modes along a mesh's axes", modes, 1, mostModes))
}

// vectorsOf returns those of some things, one for each of the model's inputs, that belong to vectors.
func vectorsOf[T any](m *Model, all []T) (picked []T) {
	for i, q := range m.Inputs {
		if !q.IsOnMesh() {
			picked = append(picked, all[i])
		}
	}
	return picked
}
