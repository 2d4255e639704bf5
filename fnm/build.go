package fnm

import (
	"fmt"

	"fnmflow/fnm/nn"
)

// build gives the model its design, and returns its outline.
func (m *Model) build() (b nn.Builder, err error) {
	if err := m.checkSize(); err != nil {
		return b, err
	}
	if m.design, err = m.newDesign(); err != nil {
		return b, err
	}
	if b = m.outline(); b.Len() > maxWeights {
		return b, fmt.Errorf("the model would have %d weights, and the limit is %d; lower its width or modes", b.Len(), maxWeights)
	}
	return b, nil
}

// outline returns the graph of the model's network for one sample, which lists the weights but holds no values.
func (m *Model) outline() nn.Builder {
	b := nn.NewBuilder(&nn.Weights{})
	network, reads := m.design.network()
	network.Forward(b, nn.NewBatch(reads, 1))
	return b
}

// Limits on an architecture, which are checked before anything of its size is made.
const maxWidth, maxLayers, maxModes, maxLatentPoints, maxWeights = 1 << 14, 64, 1 << 10, 1 << 16, 1 << 28

func (m *Model) checkSize() error {
	if m.Kind == Mean || m.Kind == GaussianProcess && min(len(m.Inputs), len(m.Outputs)) > 0 {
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
		sizes = append(sizes, size{"modes", modes, 1, maxModes}, size{"head", a.Head, 1, 2 * maxWidth})
	}
	for _, s := range sizes {
		if s.value < s.least || s.value > s.most {
			return fmt.Errorf("%s must be from %d to %d, not %d", s.name, s.least, s.most, s.value)
		}
	}
	return nil
}
