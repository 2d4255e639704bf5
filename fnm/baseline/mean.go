package baseline

import (
	"context"
	"encoding/json"

	"fnmflow/artifacts"
	"fnmflow/fnm/graph"
	"fnmflow/fnm/model"
	"fnmflow/fnm/network"
	"fnmflow/fnm/train"
	"fnmflow/quantity"
)

// MeanFamily is that of the model which predicts the mean of the training outputs, whatever the input.
// It ignores a network's options, so that one command line serves it and the [MLP].
var MeanFamily = model.Family{
	Kind: "mean", Summary: "the mean of the training outputs", Stage: "train-baseline",
	Options: model.RowOptions, Ignored: network.Options, Plan: planMean, Open: openMean,
}

// mean predicts zero, which its scaling turns into the mean.
type mean struct{ model.Base }

func planMean(t model.Task, rows int, s model.Settings) (model.Untrained, error) {
	r := s.Rows(rows)
	r.UsesPhysics, r.Adapts, r.Accuracy = false, false, 0
	r.ScaleOutput = func(s *train.Summary) train.Scaling {
		scaling := train.Unscaled(s.Quantity)
		scaling.Shift = s.Mean
		return scaling
	}
	return &mean{model.Base{Task: t, Title: "mean", Rows: r}}, nil
}

func openMean(t model.Task, _ json.RawMessage, _ model.Arrays) (model.Fitted, error) {
	return planMean(t, 0, nil)
}

func (*mean) Need(int, [][]quantity.Transform, model.Machine) (model.Need, error) {
	return model.Need{}, nil
}

func (*mean) Fit(_ context.Context, job model.Job) (model.Effort, error) {
	return model.Effort{}, job.Validate()
}

func (m *mean) FLOPs() int { return m.RowWidth() }

func (*mean) Stored(shared model.Shared) (any, []artifacts.Array) { return spec{Shared: shared}, nil }

func (m *mean) Record([]*graph.Node) (results []*graph.Node, ok bool) {
	for _, q := range m.Outputs {
		results = append(results, graph.Array(make([]float64, q.Size()), q.Channels()))
	}
	return results, true
}

func (m *mean) Start(model.Request) (*model.Runner, error) {
	return m.NewRunner(func(model.Batch, []model.Report) error { return nil }), nil
}
