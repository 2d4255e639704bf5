package fnm

import (
	"fmt"

	"fnmflow/fnm/baseline"
	"fnmflow/fnm/fourier"
	"fnmflow/fnm/nn"
)

// outline returns the model's network and its graph for one sample, which lists the weights but holds no values.
func (m *Model) outline() (nn.Network, nn.Builder, error) {
	b := nn.NewBuilder(&nn.Weights{})
	if err := m.checkSize(); err != nil {
		return nil, b, err
	}
	network, err := m.network()
	if err != nil {
		return nil, b, err
	}
	network.Forward(b, nn.NewBatch(m.Inputs, 1))
	if b.Len() > maxWeights {
		return nil, b, fmt.Errorf("the model would have %d weights, and the limit is %d; lower its width or modes", b.Len(), maxWeights)
	}
	return network, b, nil
}

func (m *Model) network() (nn.Network, error) {
	switch m.Kind {
	case Fourier:
		return fourier.New(m.architecture, m.Inputs, m.Outputs)
	case MLP:
		return baseline.MLP{Outputs: m.Outputs, Width: m.architecture.Width, Layers: m.architecture.Layers}, nil
	case Mean:
		return baseline.Mean{Outputs: m.Outputs}, nil
	}
	return nil, fmt.Errorf("unknown kind of model %q; the kinds are %s, %s and %s", m.Kind, Fourier, MLP, Mean)
}

// Limits on an architecture, which are checked before anything of its size is made.
const maxWidth, maxLayers, maxModes, maxLatentPoints, maxWeights = 1 << 14, 64, 1 << 10, 1 << 16, 1 << 28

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
