package quantity

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"fnmflow/internal/lists"
)

// A substitution says what becomes of each named axis and channel. The others stay.
type substitution map[string]signedName

type signedName struct {
	name      string
	isNegated bool
}

func (n signedName) String() string {
	if n.isNegated {
		return "-" + n.name
	}
	return n.name
}

func (s substitution) of(name string) signedName {
	if t, changes := s[name]; changes {
		return t
	}
	return signedName{name: name}
}

// ParseSymmetry reads a symmetry of some quantities on grids, as a list of what becomes of axes and channels.
// "x=-x,u=-u" is a mirror that negates the channel u, and "x=y,y=x" exchanges two axes.
func ParseSymmetry(text string, quantities []Quantity) (Symmetry, error) {
	s, err := parseSubstitution(text, quantities)
	if err != nil {
		return Symmetry{}, err
	}
	var items []string
	for _, name := range slices.Sorted(maps.Keys(s)) {
		items = append(items, name+"="+s[name].String())
	}
	symmetry := Symmetry{Name: strings.Join(items, ","), Actions: map[string]Action{}}
	for _, q := range quantities {
		if q.IsScattered() {
			return Symmetry{}, fmt.Errorf("%v lies on no grid", q)
		}
		action, err := s.onAxes(q)
		if err != nil {
			return Symmetry{}, err
		}
		if action.Matrix, err = s.onChannels(q); err != nil {
			return Symmetry{}, err
		}
		symmetry.Actions[q.Name] = action
	}
	return symmetry, nil
}

func parseSubstitution(text string, quantities []Quantity) (substitution, error) {
	var axes, channels []string
	for _, q := range quantities {
		for _, axis := range q.Axes {
			if !slices.Contains(axes, axis.Name) {
				axes = append(axes, axis.Name)
			}
		}
		channels = append(channels, q.channelNames()...)
	}
	known, s := slices.Concat(axes, channels), substitution{}
	var from, to []string
	for item := range strings.SplitSeq(text, ",") {
		name, becomes, isPair := strings.Cut(item, "=")
		if !isPair {
			return nil, errors.New("it must list what becomes of axes and channels, as in x=-x,u=-u or x=y,y=x")
		}
		becomes, isNegated := strings.CutPrefix(strings.TrimSpace(becomes), "-")
		name, becomes = strings.TrimSpace(name), strings.TrimSpace(becomes)
		switch at := slices.Index(known, name); {
		case at < 0:
			return nil, fmt.Errorf("no axis or channel is named %q; there is %s", name, lists.Quote(known))
		case slices.Contains(known[at+1:], name):
			return nil, fmt.Errorf("several axes or channels are named %q", name)
		case slices.Contains(from, name):
			return nil, fmt.Errorf("%s is given twice", name)
		}
		s[name] = signedName{becomes, isNegated}
		from, to = append(from, name), append(to, becomes)
	}
	for _, name := range from {
		if !slices.Contains(to, name) {
			return nil, fmt.Errorf("nothing becomes %s; the same names must stand on both sides", name)
		}
	}
	return s, nil
}

func (q Quantity) channelNames() (names []string) {
	for c := range q.Channels() {
		names = append(names, q.ChannelName(c))
	}
	return names
}

// onAxes returns how the points of q move.
func (s substitution) onAxes(q Quantity) (a Action, err error) {
	for _, axis := range q.Axes {
		t := s.of(axis.Name)
		if q.AxisIndex(t.name) < 0 {
			return a, fmt.Errorf("%v has no axis %s for %s to become", q, t.name, axis.Name)
		}
		target := q.Axes[q.AxisIndex(t.name)]
		if t.name != axis.Name {
			a.Swap = append(a.Swap, axis.Name)
		}
		gaps, own := target.gaps(), axis.gaps()
		if t.isNegated {
			about := axis.mirrorIndex()
			a.Reverse = append(a.Reverse, Reversal{axis.Name, about})
			if about == EndForEnd { // a gap across the period's end stays in its place
				slices.Reverse(own[:axis.Len()-1])
			} else {
				slices.Reverse(own)
			}
		}
		const rounding = 1e-3 // as of coordinates that were written as text
		isAlike := func(a, b float64) bool { return math.Abs(a-b) <= rounding*a }
		if !floats.EqualFunc(gaps, own, isAlike) {
			return a, fmt.Errorf("it does not take the points of axis %s to those of %s", axis.Name, t.name)
		}
	}
	return a, a.validateOn(q)
}

// gaps returns the distance from each point to the next, around the period if there is one.
func (a Axis) gaps() []float64 {
	next := a.Coordinates[1:]
	if a.IsPeriodic() {
		next = append(slices.Clip(next), a.Start()+a.Period)
	}
	return floats.SubTo(make([]float64, len(next)), next, a.Coordinates[:len(next)])
}

// mirrorIndex is the About of a mirror in the middle of the axis. A period starts at its first point, unless the first
// and the last lie equally far from a multiple of it, as the centres of cells do.
func (a Axis) mirrorIndex() float64 {
	ends := a.Start() + a.Coordinates[a.Len()-1]
	if a.IsPeriodic() && math.Abs(math.Remainder(ends, a.Period)) > a.Period/float64(10*a.Len()) {
		return 0
	}
	return EndForEnd
}

// onChannels returns the Matrix of an [Action].
func (s substitution) onChannels(q Quantity) (matrix [][]float64, err error) {
	names := q.channelNames()
	if !slices.ContainsFunc(names, func(name string) bool { return s[name].name != "" }) {
		return nil, nil
	}
	for c, name := range names {
		t := s.of(name)
		source := c
		if t.name != name {
			source = slices.Index(names, t.name)
		}
		if source < 0 {
			return nil, fmt.Errorf("%s and %s must be channels of one field or vector", name, t.name)
		}
		matrix = append(matrix, make([]float64, len(names)))
		matrix[c][source] = 1
		if t.isNegated {
			matrix[c][source] = -1
		}
	}
	return matrix, nil
}
