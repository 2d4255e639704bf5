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

// A regridder is a linear map between the samples on two sets of points. Its results are valid until its next call.
type regridder interface {
	Apply(sample []float64) []float64
	// Transpose carries a gradient back, from the second set to the first.
	Transpose(gradient []float64) []float64
}

// A runner makes batches, whose reports have a value for each of the diagnostics.
type runner struct {
	diagnostics                []string
	newBatch, newGradientBatch func(rows int) (batch, error)
}

// A batch maps a fixed number of rows, which are encoded one after another for each quantity.
// A gradient batch also sets dInputs = dOutputsᵀ·∂outputs/∂inputs.
type batch struct {
	inputs, outputs   [][]float32
	dInputs, dOutputs [][]float32
	run               func(reports []Report) error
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
		if network, err = fourier.New(m.architecture, m.atCorners(m.Inputs), m.atCorners(m.Outputs)); err != nil {
			return nil, err
		}
	default:
		return nil, fmt.Errorf("unknown kind of model %q; the kinds are %s, %s, %s, %s, %s and %s", m.Kind, Fourier, Polynomial, LeraySchauder, MLP, GaussianProcess, Mean)
	}
	return direct{network, m.Inputs, m.Outputs}, nil
}

// direct is the design of a model that is just its network, which filters inputs from other grids and
// interpolates outputs to them. The other designs start from it.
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
	return quantity.Filtering(q, d.inputs[i]), nil
}

func (d direct) fromModel(i int, q quantity.Quantity) (regridder, error) {
	if err := checkGrid(q, d.outputs[i]); err != nil {
		return nil, err
	}
	return quantity.Interpolating(d.outputs[i], q), nil
}

func (d direct) newRunner(e nn.Engine) (runner, error) {
	return d.networkRunner(e, d.inputs), nil
}

// networkRunner returns the runner of the network on the quantities that it reads.
func (d direct) networkRunner(e nn.Engine, reads []quantity.Quantity) runner {
	record := func(rows int) (b nn.Builder, inputs, results, outputs []compute.Tensor) {
		b, inputs = nn.NewBuilder(e.Weights), nn.NewBatch(reads, rows)
		results, outputs = d.Forward(b, inputs), nn.NewBatch(d.outputs, rows)
		for i, y := range results {
			b.Set(outputs[i], compute.One, y)
		}
		return b, inputs, results, outputs
	}
	// The gradients, if any, follow the values among the variables.
	compile := func(g *compute.Graph, inputs, outputs []compute.Tensor) (batch, error) {
		f, err := nn.NewFunction(e, g, inputs, outputs)
		return batch{
			inputs: f.Inputs[:len(reads)], dOutputs: f.Inputs[len(reads):],
			outputs: f.Outputs[:len(d.outputs)], dInputs: f.Outputs[len(d.outputs):],
			run: func([]Report) error { return f.Call() },
		}, err
	}
	return runner{
		newBatch: func(rows int) (batch, error) {
			b, inputs, _, outputs := record(rows)
			return compile(b.Graph, inputs, outputs)
		},
		newGradientBatch: func(rows int) (batch, error) {
			b, inputs, results, outputs := record(rows)
			dInputs, dOutputs := nn.NewBatch(reads, rows), nn.NewBatch(d.outputs, rows)
			b.PullBack(results, dOutputs, inputs, func(i int, gradient compute.Tensor) { b.Set(dInputs[i], compute.One, gradient) })
			return compile(b.Graph, slices.Concat(inputs, dOutputs), slices.Concat(outputs, dInputs))
		},
	}
}

// hostBatch returns a batch with memory of its own, and nothing to run yet.
func (d direct) hostBatch(rows int) batch {
	return batch{inputs: newRows(d.inputs, rows), outputs: newRows(d.outputs, rows)}
}

// hostGradientBatch is hostBatch with the memory for gradients too.
func (d direct) hostGradientBatch(rows int) batch {
	b := d.hostBatch(rows)
	b.dInputs, b.dOutputs = newRows(d.inputs, rows), newRows(d.outputs, rows)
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
