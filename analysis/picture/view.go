package picture

import (
	"fmt"

	"fnmflow/quantity"
)

// maxChannels is the number of a field's channels that are drawn.
const maxChannels = 8

// A view is what one panel shows: a whole vector, or one channel of a field on at most two axes.
type view struct {
	title  string
	axes   []quantity.Axis // none for a vector
	labels []string        // of a vector's components
	values []float64       // in C order
}

func (v view) isPlane() bool { return len(v.axes) == 2 }

// views splits a sample into channels, and fixes every axis after the second at its middle point.
func views(q quantity.Quantity, values []float64) []view {
	if !q.IsField() {
		return []view{{title: q.Name, labels: q.Labels, values: values}}
	}
	shown := min(len(q.Axes), 2)
	hiddenPoints, middle, position := 1, 0, ""
	for _, axis := range q.Axes[shown:] {
		hiddenPoints *= axis.Len()
		middle = middle*axis.Len() + axis.Len()/2
		position += fmt.Sprintf(", %s = %.3g", axis.Name, axis.Coordinates[axis.Len()/2])
	}
	var result []view
	for _, c := range shownChannels(q) {
		channel := make([]float64, q.Points()/hiddenPoints)
		for i := range channel {
			channel[i] = values[(i*hiddenPoints+middle)*q.Channels()+c]
		}
		result = append(result, view{title: channelName(q, c) + position, axes: q.Axes[:shown], values: channel})
	}
	return result
}

// snapshots is views, but shows a field of time and two axes or more at several of its times.
func snapshots(q quantity.Quantity, values []float64) []view {
	if len(q.Axes) > 2 && (q.Axes[0].Name == "t" || q.Axes[0].Name == "time") {
		if folded, err := q.WithTimesAsChannels(); err == nil {
			return views(folded, q.TimesToChannels(values))
		}
	}
	return views(q, values)
}

// shownChannels returns the first channels, at times that are spread out and end with the last.
func shownChannels(q quantity.Quantity) (channels []int) {
	perTime := q.Channels() / q.Times()
	times := min(q.Times(), max(maxChannels/perTime, 1))
	for left := times - 1; left >= 0; left-- {
		time := q.Times() - 1 - left*(q.Times()-1)/max(times-1, 1)
		for c := range min(perTime, maxChannels) {
			channels = append(channels, time*perTime+c)
		}
	}
	return channels
}

func channelName(q quantity.Quantity, c int) string { return q.WithUnit(q.ChannelTitle(c), c) }
