package fnm

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"fnmflow/artifacts"
	"fnmflow/fnm/support"
	"fnmflow/fnm/trainset"
	"fnmflow/quantity"
)

// bridgeRows is the number of rows from which a model tells whether a sweep's levels resolve the response.
const bridgeRows = 24

// holdOutLevels makes whole levels the validation rows, if the rows are a factorial sweep.
func (m *Model) holdOutLevels(ctx context.Context, rows trainset.Draw, fraction float64, seed int64) error {
	names, sweep, noSweep := quantity.Names(m.Inputs), artifacts.NewSweep(rows.Len()), errors.New("no sweep")
	err := rows.Scan(ctx, names, func(inputs [][]float64) error {
		if !sweep.Add(inputs) {
			return noSweep
		}
		return nil
	})
	if err != nil && !errors.Is(err, noSweep) {
		return err
	}
	levels := sweep.HoldOut(fraction, uint64(seed))
	if levels == nil {
		return nil
	}
	return rows.HoldOut(ctx, names, levels.Has)
}

// bridgeLevels lets the trained model count the gaps between levels as near, where some rows show it to be smooth.
func (m *Model) bridgeLevels(ctx context.Context, some trainset.Selection, threads int) error {
	if !m.support.HasGaps() {
		return nil
	}
	var rows []support.Row
	err := some.Scan(ctx, quantity.Names(slices.Concat(m.Inputs, m.Outputs)), func(sample [][]float64) error {
		row := support.Row{Outputs: byChannel(m.Outputs, sample[len(m.Inputs):])}
		for _, values := range sample[:len(m.Inputs)] {
			row.Inputs = append(row.Inputs, slices.Clone(values))
		}
		rows = append(rows, row)
		return nil
	})
	if err != nil {
		return err
	}
	p, err := m.NewPredictor(Options{Threads: threads})
	if err != nil {
		return err
	}
	defer p.Close()
	outputs := quantity.NewSamples(m.Outputs)
	m.support.Bridge(rows, func(inputs [][]float64) [][]float64 {
		_, failure := p.PredictAndReport(outputs, inputs)
		err = cmp.Or(err, failure)
		return byChannel(m.Outputs, outputs)
	})
	return err
}

// byChannel returns a copy of the values of each channel of each quantity.
func byChannel(quantities []quantity.Quantity, sample [][]float64) (channels [][]float64) {
	for i, q := range quantities {
		own := make([][]float64, q.Channels())
		for at, v := range sample[i] {
			own[at%len(own)] = append(own[at%len(own)], v)
		}
		channels = append(channels, own...)
	}
	return channels
}
