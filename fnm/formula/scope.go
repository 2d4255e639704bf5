package formula

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"fnmflow/fnm/graph"
	"fnmflow/fnm/sharedmesh"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// ErrAmbiguous is the mistake that depends on what else a model gives.
var ErrAmbiguous = errors.New("ambiguous")

// A Scope holds what formulas may name.
type Scope struct {
	quantities []quantity.Quantity
	inputs     []*graph.Node
	// unfolded describes the values whose channels hold times, with those as an axis.
	unfolded []quantity.Quantity
	// meanings has those of each name, in lower case. longest is the length of the longest name.
	meanings map[string][]meaning
	longest  int
	listed   []string // for messages
	meshScope
}

// A meaning is what a name may stand for: a value, or one of its channels.
type meaning struct {
	name    string
	rank    rank
	of      *value
	channel int // or whole
}

const whole = -1

// A rank decides between the meanings of a name. The lowest wins.
type rank int

const (
	ofColumn rank = iota
	ofChannel
	withoutUnit
	ofCoordinate
	ofConstant
	inOtherCase
)

// NewScope returns the scope of some quantities, of which the first of each name counts. The mesh may be nil.
func NewScope(quantities []quantity.Quantity, shared *sharedmesh.Mesh) *Scope {
	if s := newMeshScope(quantities); s != nil {
		return s
	}
	s := &Scope{meanings: map[string][]meaning{}, meshScope: meshScope{shared: shared}}
	var axes []quantity.Axis
	for _, q := range quantities {
		if slices.Contains(quantity.Names(s.quantities), q.Name) {
			continue
		}
		v := value{Quantity: q, node: graph.Inputs([]quantity.Quantity{q})[0]}
		for c := range q.Channels() {
			v.reads = append(v.reads, reading{len(s.inputs), c})
		}
		s.quantities, s.inputs = append(s.quantities, q), append(s.inputs, v.node)
		v = s.withTimesAsAxis(v)
		s.addValue(v)
		for _, axis := range v.Axes {
			if !slices.ContainsFunc(axes, axis.Equal) {
				axes = append(axes, axis)
				s.addCoordinates(axis)
			}
		}
	}
	pi := number(math.Pi)
	s.add(meaning{"pi", ofConstant, &pi, whole})
	return s
}

func (s *Scope) add(m meaning) {
	key := strings.ToLower(m.name)
	s.meanings[key] = append(s.meanings[key], m)
	s.longest = max(s.longest, len(m.name))
	if bare, unit := quantity.SplitUnit(m.name); unit != "" {
		s.add(meaning{bare, max(m.rank, withoutUnit), m.of, m.channel})
	}
}

// addValue names a value, and each of its channels as forces[1], as lift and as forces.lift.
func (s *Scope) addValue(v value) {
	s.add(meaning{v.Name, ofColumn, &v, whole})
	s.listed = append(s.listed, v.Name)
	unlabelled := quantity.Quantity{Name: v.Name, Components: v.Components}
	for c := 0; len(v.Components) > 0 && c < v.Channels(); c++ {
		s.add(meaning{unlabelled.ChannelName(c), ofChannel, &v, c})
	}
	for c, label := range v.Labels {
		s.add(meaning{label, ofChannel, &v, c})
		s.add(meaning{v.Name + "." + label, ofChannel, &v, c})
		if label != v.Name {
			s.listed = append(s.listed, label)
		}
	}
}

func (s *Scope) addCoordinates(axis quantity.Axis) {
	if s.placementOf(axis).Mesh != "" && s.shared.Moves {
		return
	}
	along := quantity.Quantity{Axes: []quantity.Axis{axis}}
	positions := along.Positions()
	for _, name := range slices.Sorted(maps.Keys(positions)) {
		along.Name = name
		s.add(meaning{name, ofCoordinate, &value{Quantity: along, node: graph.Array(positions[name], 1)}, whole})
	}
}

func (s *Scope) has(name string) bool { return s.meanings[strings.ToLower(name)] != nil }

func (s *Scope) isTaken(name string) bool {
	isSame := func(m meaning) bool { return m.name == name && m.rank < ofCoordinate }
	return slices.ContainsFunc(s.meanings[strings.ToLower(name)], isSame)
}

// find returns what a name stands for. Letter case counts only where names differ in nothing else.
func (s *Scope) find(name string) (value, error) {
	meanings := s.meanings[strings.ToLower(name)]
	if meanings == nil {
		return value{}, fmt.Errorf("nothing is called %q; there is %s", name, lists.Quote(s.listed))
	}
	rankOf := func(m meaning) rank {
		if m.name != name {
			return m.rank + inOtherCase
		}
		return m.rank
	}
	best := slices.MinFunc(meanings, func(a, b meaning) int { return cmp.Compare(rankOf(a), rankOf(b)) })
	for _, other := range meanings {
		if rankOf(other) == rankOf(best) && (other.of != best.of || other.channel != best.channel) {
			return value{}, fmt.Errorf("%q is %w: write %s or %s", name, ErrAmbiguous, best, other)
		}
	}
	if best.channel == whole {
		return *best.of, nil
	}
	return best.of.pick(best.channel), nil
}

// String returns the name in full.
func (m meaning) String() string {
	switch {
	case m.rank == ofCoordinate:
		return "the coordinate on " + m.of.String()
	case m.channel == whole:
		return m.of.Name
	case len(m.of.Labels) == 0:
		return m.of.ChannelName(m.channel)
	}
	return m.of.Name + "." + m.of.Labels[m.channel]
}

// isBare reports whether a name can stand without quotes, as it is neither a number nor mere signs.
func isBare(name string) bool {
	return strings.ContainsFunc(name, unicode.IsLetter) && numberText.FindString(name) != name
}

// spanning returns the axes of two values together, in the order of a field that has them all.
func (s *Scope) spanning(a, b value) ([]quantity.Axis, error) {
	isIn := func(axes []quantity.Axis) func(quantity.Axis) bool {
		return func(axis quantity.Axis) bool { return slices.ContainsFunc(axes, axis.Equal) }
	}
	both := append(slices.Clone(a.Axes), slices.DeleteFunc(slices.Clone(b.Axes), isIn(a.Axes))...)
	for _, q := range slices.Concat([]quantity.Quantity{a.Quantity, b.Quantity}, s.quantities, s.unfolded) {
		own := slices.DeleteFunc(slices.Clone(q.Axes), func(axis quantity.Axis) bool { return !isIn(both)(axis) })
		if len(own) == len(both) {
			return own, nil
		}
	}
	return nil, fmt.Errorf("%v and %v lie on different points", a.Quantity, b.Quantity)
}
