package support

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"fnmflow/quantity"
)

// The features of a field's channel, which mean the same on any grid.
const (
	channelMean = iota
	channelLeast
	channelGreatest
	perChannel
)

// A layout lists the features of a sample: the values of all vectors, and then those of each channel of each field.
type layout struct {
	inputs       []quantity.Quantity
	channels     []int // of each field, and 0 for a vector
	values, size int
}

func newLayout(inputs []quantity.Quantity) layout {
	l := layout{inputs: inputs, channels: make([]int, len(inputs))}
	for i, q := range inputs {
		if q.IsField() {
			l.channels[i] = q.Channels()
			l.size += perChannel * q.Channels()
		} else {
			l.values += q.Size()
			l.size += q.Size()
		}
	}
	return l
}

// features returns those of a sample, in the memory of dst or in the sample's own.
func (l *layout) features(dst []float64, inputs [][]float64) []float64 {
	if len(inputs) == 1 && l.channels[0] == 0 {
		return inputs[0]
	}
	for i, channels := range l.channels {
		if channels == 0 {
			dst = append(dst, inputs[i]...)
		}
	}
	for i, channels := range l.channels {
		if channels > 0 {
			dst = appendSummaries(dst, inputs[i], channels)
		}
	}
	return dst
}

// pullBack adds to dInputs the gradient that is dx in the features x of inputs.
func (l *layout) pullBack(dInputs, inputs [][]float64, dx, x []float64) {
	j := 0
	for i, channels := range l.channels {
		if channels == 0 {
			floats.Add(dInputs[i], dx[j:][:len(inputs[i])])
			j += len(inputs[i])
		}
	}
	for i, channels := range l.channels {
		for c := range channels {
			slopes := slices.Clone(dx[j:][:perChannel])
			for at := c; at < len(inputs[i]); at += channels {
				dInputs[i][at] += slopes[channelMean] / float64(len(inputs[i])/channels)
				for end := channelLeast; end <= channelGreatest; end++ {
					if inputs[i][at] == x[j+end] {
						dInputs[i][at] += slopes[end]
						slopes[end] = 0
					}
				}
			}
			j += perChannel
		}
	}
}

// locate returns the input that a feature comes from, and the position of its value or channel there.
func (l *layout) locate(feature int) (input, position int) {
	ofField := feature >= l.values
	position = feature
	if ofField {
		position = (feature - l.values) / perChannel
	}
	for input = 0; ; input++ {
		if q := l.inputs[input]; q.IsField() == ofField {
			if position < q.Channels() {
				return input, position
			}
			position -= q.Channels()
		}
	}
}

func (l *layout) name(feature int) string {
	input, position := l.locate(feature)
	name := l.inputs[input].ChannelName(position)
	if feature >= l.values && (feature-l.values)%perChannel == channelMean {
		return "the mean of " + name
	}
	return name
}
