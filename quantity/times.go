package quantity

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"

	"fnmflow/quantity/mesh"
)

// MaxTimeChannels is the most channels that a field may have once they hold its times.
const MaxTimeChannels = 4096

// WithTimesAsChannels returns a field without its first axis, time, for which a mesh or a grid in 3D has no room. Its
// channels come once for each time, with labels such as "t=0.5" or "t=0.5 S11".
func (q Quantity) WithTimesAsChannels() (Quantity, error) {
	t, folded := q.Axes[0], q
	if t.Len()*q.Channels() > MaxTimeChannels {
		return q, fmt.Errorf("%s has %d times of %d channels, and the limit is %d in all; take fewer times",
			q.Name, t.Len(), q.Channels(), MaxTimeChannels)
	}
	folded.Axes, folded.Labels = append([]Axis(nil), q.Axes[1:]...), nil
	folded.Components = append([]int{t.Len()}, q.Components...)
	folded.Units = append([]string(nil), slices.Repeat(q.Units, t.Len())...)
	for _, time := range printedTimes(t) {
		for c := range q.Channels() {
			label := t.Name + "=" + time
			if q.Channels() > 1 {
				label += " " + q.ChannelName(c)
			}
			folded.Labels = append(folded.Labels, label)
		}
	}
	return folded, nil
}

// printedTimes writes each time to within 1/10,000 of the shortest step.
func printedTimes(t Axis) (times []string) {
	step := math.Inf(1)
	for i := 1; i < t.Len(); i++ {
		step = min(step, t.Coordinates[i]-t.Coordinates[i-1])
	}
	for _, time := range t.Coordinates {
		text := ""
		for digits, printed := 6, math.NaN(); !(math.Abs(printed-time) <= 1e-4*step) && digits <= 17; digits++ {
			text = fmt.Sprintf("%.*g", digits, time)
			printed, _ = strconv.ParseFloat(text, 64)
		}
		times = append(times, text)
	}
	return times
}

// TimesToChannels turns a sample of q, [times][points][channels], into one of q.WithTimesAsChannels.
func (q Quantity) TimesToChannels(sample []float64) []float64 {
	perTime, channels := len(sample)/q.Axes[0].Len(), q.Channels()
	folded := make([]float64, 0, len(sample))
	for point := 0; point < perTime; point += channels {
		for at := point; at < len(sample); at += perTime {
			folded = append(folded, sample[at:at+channels]...)
		}
	}
	return folded
}

var timeLabel = regexp.MustCompile(`^(([^=]+)=([-+.\de]+))(?: (.+))?$`)

// WithTimesAsAxis undoes WithTimesAsChannels, and reports whether the channels hold times.
func (q Quantity) WithTimesAsAxis() (Quantity, bool) {
	if len(q.Components) == 0 || q.Components[0] < 2 || len(q.Labels) != q.Channels() || q.Choices != nil {
		return q, false
	}
	perTime, t := q.Channels()/q.Components[0], Axis{}
	var labels []string
	for c, label := range q.Labels {
		parts := timeLabel.FindStringSubmatch(label)
		if parts == nil {
			return q, false
		}
		time, err := strconv.ParseFloat(parts[3], 64)
		rises := c < perTime || time > t.Coordinates[c/perTime-1]
		if err != nil || !rises || c > 0 && parts[2] != t.Name || (parts[4] == "") != (perTime == 1) {
			return q, false
		}
		if c%perTime == 0 {
			t.Name, t.Coordinates = parts[2], append(t.Coordinates, time)
		}
		if c < perTime && perTime > 1 {
			labels = append(labels, parts[4])
		}
	}
	q.Axes, q.Components = append([]Axis{t}, q.Axes...), q.Components[1:]
	q.Labels, q.Units = labels, q.Units[:min(len(q.Units), perTime)]
	return q, true
}

// Times returns the number of times that the channels hold, or else 1.
func (q Quantity) Times() int {
	if unfolded, hasTimes := q.WithTimesAsAxis(); hasTimes {
		return unfolded.Axes[0].Len()
	}
	return 1
}

// SplitTimes returns a field for each time, named like T@t=0.5, or f alone unless its channels hold times.
func SplitTimes(f mesh.Field) (fields []mesh.Field) {
	for _, label := range f.Labels {
		parts := timeLabel.FindStringSubmatch(label)
		if parts == nil {
			return []mesh.Field{f}
		}
		if name := f.Name + "@" + parts[1]; fields == nil || fields[len(fields)-1].Name != name {
			fields = append(fields, mesh.Field{Name: name, OnCells: f.OnCells})
		}
		last := &fields[len(fields)-1]
		last.Channels++
		if parts[4] != "" {
			last.Labels = append(last.Labels, parts[4])
		}
	}
	if len(f.Labels) != f.Channels {
		return []mesh.Field{f}
	}
	for rest := f.Values; len(rest) > 0; {
		for i := range fields {
			one := &fields[i]
			one.Values, rest = append(one.Values, rest[:one.Channels]...), rest[one.Channels:]
		}
	}
	return fields
}
