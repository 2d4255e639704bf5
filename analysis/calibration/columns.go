package calibration

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fnmflow/analysis/surrogate"
	"fnmflow/artifacts/importer/table"
	"fnmflow/fnm/formula"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// choose finds out what each column of a table holds, and returns those that are to be read as numbers.
func (t *sheet) choose(names []string, width int) ([]int, error) {
	*t = sheet{sensorList: t.sensorList, path: t.path, labelAt: absent}
	for at := range width {
		name := fmt.Sprint("column ", at+1)
		if at < len(names) {
			name = names[at]
		}
		_, unit := quantity.SplitUnit(name)
		t.names, t.units = append(t.names, name), append(t.units, unit)
	}
	if t.labelAt = t.find("observable"); t.labelAt == absent {
		err := t.chooseQuantities()
		return t.chosen, err
	}
	positions, err := table.Named([]string{"observable", "value"}, t.names)
	if err != nil {
		return nil, err
	}
	t.measured = []column{{value: t.take(positions[1]), noise: t.take(t.find("noise"))}}
	return t.chosen, nil
}

// find returns the position of the first of some names that one column has, whatever its case and its unit.
func (t *sheet) find(names ...string) int {
	for _, name := range names {
		if positions, err := table.Named([]string{name}, t.names); err == nil {
			return positions[0]
		}
	}
	return absent
}

// take marks a column as read, and returns it.
func (t *sheet) take(at int) int {
	if at != absent && !slices.Contains(t.chosen, at) {
		t.chosen = append(t.chosen, at)
	}
	return at
}

// others returns the named columns that are not read so far.
func (t *sheet) others() (positions []int) {
	for at, name := range t.names {
		if name != "" && !slices.Contains(t.chosen, at) {
			positions = append(positions, at)
		}
	}
	return positions
}

// chooseQuantities takes each column that the model predicts, with those of its noise and its coordinates.
func (t *sheet) chooseQuantities() error {
	var parameters []int
	for at, name := range t.names {
		name, _ = quantity.SplitUnit(strings.TrimLeft(name, "#% "))
		f, err := t.Parse(name)
		switch {
		case err != nil && strings.Contains(name, "@") && !strings.HasSuffix(strings.ToLower(name), "noise"):
			return fmt.Errorf("column %q: %w", name, err)
		case err != nil:
		case slices.ContainsFunc(f.Reads(), t.isPredicted):
			t.measured = append(t.measured, column{formula: name, value: t.take(at)})
		default:
			parameters = append(parameters, at)
		}
	}
	if t.measured == nil {
		if err := t.chooseOnlyCurve(); err != nil {
			return err
		}
	}
	for i := range t.measured {
		c := &t.measured[i]
		c.noise = t.take(t.find(c.formula+"_noise", c.formula+" noise", "noise"))
	}
	for i := range t.measured {
		if err := t.chooseCoordinates(&t.measured[i]); err != nil {
			return err
		}
	}
	for _, at := range t.others() {
		if slices.Contains(parameters, at) {
			return fmt.Errorf("column %q is a parameter; all readings must come from one experiment, "+
				"and what is known of its parameters goes into --priors", t.names[at])
		}
		t.ignored = append(t.ignored, t.names[at])
	}
	return nil
}

func (t *sheet) isPredicted(name string) bool {
	return surrogate.Index(slices.Concat(t.Observables, t.PredictedFields()), name) >= 0
}

// chooseOnlyCurve takes a table of two columns, as an instrument names them, for the one curve of a model.
func (t *sheet) chooseOnlyCurve() error {
	fields := t.PredictedFields()
	t.take(t.find("noise"))
	if pair := t.others(); len(pair) == 2 && len(fields) == 1 && fields[0].Channels() == 1 &&
		len(formula.Directions(fields[0].Axes)) == 1 {
		if pair[1] == t.findDirection(formula.Directions(fields[0].Axes)[0]) {
			slices.Reverse(pair)
		}
		t.measured = []column{{formula: fields[0].Name, value: t.take(pair[1])}}
		t.notes = append(t.notes, fmt.Sprintf("took %q for %s", t.names[pair[1]], fields[0].Name))
		return nil
	}
	return fmt.Errorf("has no column \"observable\", nor one that the model predicts; "+
		"it has %s, and the model gives %s",
		lists.Quote(t.names), lists.Quote(slices.Concat(quantity.Names(fields), t.Names)))
}

// directionsOf returns those of a formula that is a field, and otherwise nil.
func (l *sensorList) directionsOf(text string) []string {
	f, err := l.Parse(text)
	if err != nil {
		return nil
	}
	return formula.Directions(f.Output.Axes)
}

// findDirection returns the column that is named like a direction.
func (t *sheet) findDirection(direction string) int {
	synonyms := map[string]string{"t": "time", "time": "t"}
	name, _ := quantity.SplitUnit(direction)
	return t.find(name, cmp.Or(synonyms[strings.ToLower(name)], name))
}

// chooseCoordinates finds a column for each direction of a field. A curve's may have any name, if no other is left.
func (t *sheet) chooseCoordinates(c *column) error {
	c.directions = t.directionsOf(c.formula)
	for _, direction := range c.directions {
		name, _ := quantity.SplitUnit(direction)
		at := t.findDirection(direction)
		if others := t.others(); at == absent && len(c.directions) == 1 && len(others) == 1 {
			at = others[0]
			t.notes = append(t.notes, fmt.Sprintf("took %q for %s", t.names[at], name))
			t.names[at] = name // for the next curve
		}
		if at == absent {
			return fmt.Errorf("has no column %q, which says where %s is measured; it has %s",
				name, c.formula, lists.Quote(t.names))
		}
		c.coordinates = append(c.coordinates, t.take(at))
	}
	return nil
}
