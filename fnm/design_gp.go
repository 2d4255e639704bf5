package fnm

import (
	"context"

	"github.com/sirupsen/logrus"

	"fnmflow/artifacts"
	"fnmflow/fnm/baseline"
	"fnmflow/fnm/gp"
	"fnmflow/fnm/nn"
	"fnmflow/fnm/train"
)

// gaussianProcess is the design of a model that has no network. Its process is nil until it is fitted.
type gaussianProcess struct {
	direct
	process *gp.Process
}

func newGaussianProcess(m *Model) (_ design, err error) {
	d := gaussianProcess{direct: direct{baseline.Mean{}, m.Inputs, m.Outputs}}
	if m.process != nil {
		d.process, err = gp.New(*m.process, m.Inputs, m.Outputs)
	}
	return d, err
}

// gaussianProcessRecipe holds out the rows that a network does, so that their validation errors compare. A field's
// points share one scale, which makes its principal components those of its L2 error.
func gaussianProcessRecipe(m *Model, rows int) recipe {
	network, standard := defaultRecipe(m, rows), func(s *train.Summary) train.Scaling { return s.Standard(1, false) }
	return recipe{validation: network.validation, usesPhysics: true, vectorScaling: PriorScaling, scaleInput: standard, scaleOutput: standard}
}

func (d gaussianProcess) arrays() []artifacts.Array { return d.process.Arrays() }

func (d gaussianProcess) newRunner(e nn.Engine) (runner, error) {
	p := d.process.NewPredictor(e.Threads)
	return runner{
		newBatch: func(rows int) (batch, error) {
			b := d.hostBatch(rows)
			b.run = func([]Report) error {
				p.Predict(b.outputs, b.inputs)
				return nil
			}
			return b, nil
		},
		newGradientBatch: func(rows int) (batch, error) {
			b := d.hostGradientBatch(rows)
			b.run = func([]Report) error {
				p.Gradient(b.dInputs, b.dOutputs, b.outputs, b.inputs)
				return nil
			}
			return b, nil
		},
	}, nil
}

// fitProcess calls validate while the process knows only the training rows, and then lets it know the others too.
func (m *Model) fitProcess(ctx context.Context, data train.Data, s Settings, validate func() error) error {
	logrus.WithFields(logrus.Fields{"rows": len(data.Training), "validation_rows": len(data.Validation)}).Infof("training %s", m.Name())
	all, training, err := gp.Fit(ctx, data, gp.Options{Threads: s.Threads, Progress: s.progress, Checkpoint: s.Checkpoint})
	if err != nil {
		return err
	}
	untrained := m.design.(gaussianProcess).direct
	m.design = gaussianProcess{untrained, training}
	err = validate()
	m.design, m.process = gaussianProcess{untrained, all}, &all.Layout
	return err
}
