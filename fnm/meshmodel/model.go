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
	"fnmflow/fnm"
	"fnmflow/fnm/fourier"
	"fnmflow/fnm/model"
	"fnmflow/fnm/network"
	"fnmflow/fnm/seen"
	"fnmflow/fnm/support"
	"fnmflow/fnm/units"
	"fnmflow/quantity"
	"fnmflow/quantity/mesh"
)

// A Model is the network inside an [fnm.Model] that takes a mesh. Its methods may be called concurrently.
type Model struct {
	// Base has the inputs besides the mesh.
	model.Base
	// Mesh describes the mesh, as [quantity.MeshQuantities] does.
	Mesh     []quantity.Quantity
	Priors   []quantity.Prior
	Training model.Training

	layers  fourier.OnPoints
	frame   frame
	mirrors []mirror
	weights [][]float32
	units   *units.Units
	hashes  []uint64 // of its rows, sorted, while it is trained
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
	m := &Model{Base: model.Base{Task: t}, Mesh: meshQuantities, Priors: priors}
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
	m.units = units.New(units.AtOnePoint(t.Inputs), units.AtOnePoint(t.Outputs), nil)
	return m, nil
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

// Hash identifies a sample by its mesh and its other inputs.
func (m *Model) Hash(s Sample) uint64 {
	return artifacts.SampleHash(quantity.Names(m.Given()), slices.Concat(quantity.MeshSamples(s.Mesh), s.Inputs))
}

// FLOPs implements [model.Fitted]. It is 0, as the arithmetic depends on the mesh.
func (*Model) FLOPs() int { return 0 }

// Start implements [model.Fitted]. Only [Model.NewPredictor] can run the network.
func (*Model) Start(model.Request) (*model.Runner, error) { return nil, fnm.ErrOnMesh }

// whole returns the model around a network that has just been trained.
func (m *Model) whole() *fnm.Model {
	task := m.Task
	task.Inputs = m.Given()
	rows := seen.New(task, m.Priors)
	rows.Hashes = m.hashes
	return fnm.Model{
		Kind: fourier.Family.Kind, Inputs: task.Inputs, Outputs: m.Outputs,
		Observables: m.Observables, Priors: m.Priors, Physics: m.Physics, Training: m.Training, Rows: rows,
	}.With(m, m.units)
}

type spec struct {
	Architecture fourier.OnPoints `json:"architecture"`
	Frame        frame            `json:"frame"`
	Mirrors      []mirror         `json:"mirrors,omitempty"`
	Traits       traitRanges      `json:"traits"`
	model.Shared
}

// Stored implements [model.Fitted].
func (m *Model) Stored(shared model.Shared) (any, []artifacts.Array) {
	arrays := m.on(smallest).Weights()
	if m.support != nil {
		arrays = append(arrays, m.support.Arrays()...)
	}
	return spec{m.layers, m.frame, m.mirrors, m.traits, shared}, arrays
}

// Load is [fnm.Load] for all models, those that take a mesh too.
func Load(path string) (*fnm.Model, error) { return fnm.LoadWith(path, open) }

// Of returns the network of a model that takes a mesh, and nil for any other.
func Of(whole *fnm.Model) *Model {
	m, _ := whole.Fitted().(*Model)
	return m
}

func open(whole *fnm.Model, u *units.Units, text json.RawMessage, arrays model.Arrays) (model.Fitted, error) {
	var s spec
	if err := json.Unmarshal(text, &s); err != nil {
		return nil, fmt.Errorf("unreadable architecture: %w", err)
	}
	parts := len(whole.Inputs) - len(u.Inputs)
	first := whole.Inputs[0]
	if !slices.EqualFunc(whole.Inputs[:parts], quantity.MeshQuantities(first.Name, first.Channels(), parts > 1),
		quantity.Quantity.Equal) {
		return nil, errors.New("the model's inputs do not start with its mesh")
	}
	task := model.Task{Inputs: whole.Inputs[parts:], Outputs: whole.Outputs, Observables: whole.Observables}
	m, err := newModel(whole.Inputs[:parts], task, whole.Priors)
	if err != nil {
		return nil, err
	}
	m.layers, m.frame, m.mirrors, m.traits = s.Architecture, s.Frame, s.Mirrors, s.Traits
	m.Training, m.units = s.Training, u
	if err := cmp.Or(m.checkStored(), m.checkLayers()); err != nil {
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
