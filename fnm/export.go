package fnm

import (
	"fmt"

	"fnmflow/fnm/onnx"
	"fnmflow/fnm/train"
)

// ONNX returns the content of an ONNX file that predicts what the model does on its training grids, for any number of
// rows. Its inputs and outputs are float64, or float32 if single.
func (m *Model) ONNX(single bool) ([]byte, error) {
	if m.Kind != Fourier && m.Kind != MLP && (m.Kind != Polynomial || m.projection.FixedPoint) {
		return nil, fmt.Errorf("a %s model cannot be exported to ONNX; a Fourier Neural Mapping, an MLP and a %s model can", m.Name(), Polynomial)
	}
	p, err := m.NewPredictor(Options{Threads: 1})
	if err != nil {
		return nil, err
	}
	defer p.Close()
	network, _ := m.design.network()
	return onnx.Model{
		Name: m.Name(), Network: network, Engine: p.engine, Single: single,
		Inputs: m.Inputs, Outputs: m.Outputs, InputScalings: scalings(m.inputs), OutputScalings: scalings(m.outputs),
		Homogeneity: p.normaliser.Homogeneity, ScaleSource: p.normaliser.source, Transforms: m.transforms,
	}.Encode()
}

func scalings(known []statistics) (all []train.Scaling) {
	for _, s := range known {
		all = append(all, s.Scaling)
	}
	return all
}
