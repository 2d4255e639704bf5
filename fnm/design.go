package fnm

import (
	"fmt"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/fnm/baseline"
	"fnmflow/fnm/fourier"
	"fnmflow/fnm/nn"
	"fnmflow/fnm/train"
	"fnmflow/internal/compute"
	"fnmflow/quantity"
)

// A design is all that sets one kind of model apart. It does not change once the model is trained.
type design interface {
	// network returns what the trainer fits, and the quantities that it reads.
	network() (nn.Network, []quantity.Quantity)
	// dimension returns that of the space which the outputs are confined to by a projection, or 0.
	dimension() int
	// arrays returns what the model file holds besides weights and statistics. Load fills in their Float64.
	arrays() []artifacts.Array
	// rescale corrects the recipe's scalings, before the rows are encoded.
	rescale(inputs, outputs []statistics)
	// present returns the encoded rows as the network learns from them.
	present(train.Data) (train.Data, error)
	// toModel and fromModel lead from other points q to those of input i, and from those of output i to q.
	toModel(e nn.Engine, i int, q quantity.Quantity) (regridder, error)
	fromModel(i int, q quantity.Quantity) (regridder, error)
	// newRunner prepares to predict with the engine's weights.
	newRunner(nn.Engine) (runner, error)
}

// A regridder returns a sample on other points, valid until the next call.
type regridder func(sample []float64) []float64

// A runner makes batches, whose reports have a value for each of the diagnostics.
type runner struct {
	diagnostics []string
	newBatch    func(rows int) batch
}

// A batch maps a fixed number of rows, which are encoded one after another for each quantity.
type batch struct {
	inputs, outputs [][]float32
	run             func(reports []Report)
}

func (m *Model) newDesign() (design, error) {
	var network nn.Network
	switch m.Kind {
	case Polynomial:
		return newPolynomial(m)
	case LeraySchauder:
		return newLeraySchauder(m)
	case GaussianProcess:
		return newGaussianProcess(m)
	case MLP:
		network = baseline.MLP{Outputs: m.Outputs, Width: m.architecture.Width, Layers: m.architecture.Layers}
	case Mean:
		network = baseline.Mean{Outputs: m.Outputs}
	case Fourier:
		all := slices.Concat(m.Inputs, m.Outputs)
		if i := slices.IndexFunc(all, quantity.Quantity.IsScattered); i >= 0 {
			return nil, fmt.Errorf("%v lies on scattered points, and a Fourier Neural Mapping needs a grid; train a %s model", all[i], Polynomial)
		}
		var err error
		if network, err = fourier.New(m.architecture, m.Inputs, m.Outputs); err != nil {
			return nil, err
		}
	default:
		return nil, fmt.Errorf("unknown kind of model %q; the kinds are %s, %s, %s, %s, %s and %s", m.Kind, Fourier, Polynomial, LeraySchauder, MLP, GaussianProcess, Mean)
	}
	return direct{network, m.Inputs, m.Outputs}, nil
}

// direct is the design of a model that is just its network, with interpolation to and from other grids.
// The other designs start from it.
type direct struct {
	nn.Network
	inputs, outputs []quantity.Quantity
}

func (d direct) network() (nn.Network, []quantity.Quantity) { return d.Network, d.inputs }
func (direct) dimension() int                               { return 0 }
func (direct) arrays() []artifacts.Array                    { return nil }
func (direct) rescale(_, _ []statistics)                    {}
func (direct) present(data train.Data) (train.Data, error)  { return data, nil }

func (d direct) toModel(_ nn.Engine, i int, q quantity.Quantity) (regridder, error) {
	if err := checkGrid(q, d.inputs[i]); err != nil {
		return nil, err
	}
	return newInterpolator(q, d.inputs[i]).apply, nil
}

func (d direct) fromModel(i int, q quantity.Quantity) (regridder, error) {
	if err := checkGrid(q, d.outputs[i]); err != nil {
		return nil, err
	}
	return newInterpolator(d.outputs[i], q).apply, nil
}

func (d direct) newRunner(e nn.Engine) (runner, error) {
	return runner{newBatch: func(rows int) batch { return d.compile(e, d.inputs, rows) }}, nil
}

// compile returns the batch that runs the network on the quantities that it reads.
func (d direct) compile(e nn.Engine, reads []quantity.Quantity, rows int) (b batch) {
	builder, inputs, outputs := nn.NewBuilder(e.Weights), nn.NewBatch(reads, rows), nn.NewBatch(d.outputs, rows)
	for _, x := range inputs {
		b.inputs = append(b.inputs, e.Values(x))
	}
	for i, y := range d.Forward(builder, inputs) {
		builder.Set(outputs[i], compute.One, y)
		b.outputs = append(b.outputs, e.Values(outputs[i]))
	}
	program := e.Compile(builder.Graph)
	b.run = func([]Report) { program.Run() }
	return b
}

// newRows returns the memory for some encoded rows of each quantity.
func newRows(quantities []quantity.Quantity, rows int) [][]float32 {
	numbers := make([][]float32, len(quantities))
	for i, q := range quantities {
		numbers[i] = make([]float32, rows*q.Size())
	}
	return numbers
}
