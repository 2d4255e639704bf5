package uncertainty

import (
	"fnmflow/fnm/graph"
	"fnmflow/fnm/transform"
	"fnmflow/quantity"
)

// RecordResidual is [Scale.Residual] for a sample, with a scale for each channel.
func RecordResidual(scales []Scale, truth, y *graph.Node) *graph.Node {
	transforms := transformsOf(scales)
	return compress(transforms, truth).Minus(compress(transforms, y)).Times(recordSlope(transforms, y))
}

// RecordAdd is [Scale.Add] for a sample, with a scale for each channel.
func RecordAdd(scales []Scale, y, residual *graph.Node) *graph.Node {
	transforms := transformsOf(scales)
	truth := transforms.Invert(compress(transforms, y).Plus(residual.Over(recordSlope(transforms, y))))
	positive := make([]float64, len(scales))
	for channel, s := range scales {
		if s.Positive {
			positive[channel] = 1
		}
	}
	return truth.Unless(truth.Scaled(-1).Where(graph.Row(positive)).Unless(y.Scaled(-1)))
}

func transformsOf(scales []Scale) (transforms transform.Set) {
	for channel, s := range scales {
		if s.IsLogarithmic() {
			transforms = append(transforms, transform.Transform{Channel: channel, Kind: s.Kind, Unit: s.Unit})
		}
	}
	return transforms
}

// compress records y on its scales. A prediction lies on them, so no refusal needs its name.
func compress(transforms transform.Set, y *graph.Node) *graph.Node {
	return transforms.Apply(quantity.Quantity{Components: []int{y.Channels}}, y)
}

// recordSlope is [Scale.Slope].
func recordSlope(transforms transform.Set, y *graph.Node) *graph.Node {
	if transforms == nil {
		return graph.Number(1)
	}
	isLog, asinhUnits, isLinear := make([]float64, y.Channels), make([]float64, y.Channels), make([]float64, y.Channels)
	for channel := range isLinear {
		isLinear[channel] = 1
	}
	for _, f := range transforms {
		isLinear[f.Channel] = 0
		if f.Kind == transform.Log {
			isLog[f.Channel] = 1
		} else {
			asinhUnits[f.Channel] = f.Unit
		}
	}
	unit := graph.Row(asinhUnits)
	hypotenuse := y.Times(y).Plus(unit.Times(unit)).Apply(graph.Sqrt)
	return graph.Row(isLinear).Plus(y.Where(graph.Row(isLog))).Plus(hypotenuse.Where(unit))
}
