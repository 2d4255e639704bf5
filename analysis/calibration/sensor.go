package calibration

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"fnmflow/analysis/response"
	"fnmflow/analysis/surrogate"
	"fnmflow/quantity"
)

// A Measurement is one reading of a sensor, with normal noise of that deviation. A Noise of 0 is to be estimated.
type Measurement struct {
	*Sensor
	Value, Noise float64
}

// A Sensor reads Offset + Σ Weights[i]·y[At[i]] of the surrogate's y.
type Sensor struct {
	Name, Unit string
	At         []int
	Weights    []float64
	Offset     float64
	// Curve is empty, or names what is read at a Place, which has a coordinate for each of the Directions.
	Curve      string
	Directions []string
	Place      []float64

	formula string
	field   string // unless empty, At counts within that field so far
}

func (s *Sensor) read(y []float64) float64 {
	sum := s.Offset
	for i, at := range s.At {
		sum += s.Weights[i] * y[at]
	}
	return sum
}

// placeText matches the place in v@0.2, T@(0.1, 0.3) and T@(x=0.1).
var placeText = regexp.MustCompile(`\s*@\s*(\([^()]*\)|[-+]?[\d.]+([eE][-+]?\d+)?)`)

// series names the sensors that read the same thing at different places. They share an unknown noise.
func (s *Sensor) series() string {
	if s.Curve == "" {
		return s.Name
	}
	return placeText.ReplaceAllString(s.Curve, "")
}

// A sensorList makes the sensors of a surrogate from formulas.
type sensorList struct {
	*response.Surrogate
	byFormula map[string]*Sensor
	all       []*Sensor
	// unfolded counts those that stay formulas of the surrogate, each of which costs time in every evaluation.
	unfolded int
}

const mostUnfolded = 1000

// named returns the sensor of a name or a formula.
func (l *sensorList) named(text string) (*Sensor, error) {
	s, err := l.add(text)
	places := placeText.FindAllStringSubmatch(text, -1)
	if err != nil || len(places) != 1 || s.Curve != "" {
		return s, err
	}
	s.Curve = placeText.ReplaceAllString(text, "")
	for i, coordinate := range strings.Split(strings.Trim(places[0][1], "()"), ",") {
		x, err := strconv.ParseFloat(strings.TrimSpace(coordinate), 64)
		if err != nil {
			s.Directions, s.Place = nil, nil
			break
		}
		s.Directions, s.Place = append(s.Directions, fmt.Sprint("coordinate ", i+1)), append(s.Place, x)
	}
	if directions := l.directionsOf(s.Curve); len(directions) == len(s.Place) {
		s.Directions = directions
	}
	return s, nil
}

// placed returns the sensor of a curve or a field at a place.
func (l *sensorList) placed(curve string, directions []string, place []float64) (*Sensor, error) {
	var coordinates []string
	for _, x := range place {
		coordinates = append(coordinates, strconv.FormatFloat(x, 'g', -1, 64))
	}
	at := "@(" + strings.Join(coordinates, ", ") + ")"
	text := curve + at
	if surrogate.Index(l.PredictedFields(), curve) < 0 {
		text = "(" + curve + ")" + at
	}
	s, err := l.add(text)
	if err == nil {
		s.Curve, s.Directions, s.Place = curve, directions, place
	}
	return s, err
}

// add folds a formula that is affine in one predicted field into its weights. Any other is checked, and kept as text.
func (l *sensorList) add(text string) (*Sensor, error) {
	if s := l.byFormula[text]; s != nil {
		return s, nil
	}
	s := &Sensor{Name: text, formula: text}
	if !l.fold(s) {
		if l.unfolded == mostUnfolded {
			return nil, fmt.Errorf("over %d formulas are measured that are no weighted sums of one field", mostUnfolded)
		}
		at, err := l.Observe(text)
		if err != nil {
			return nil, err
		}
		l.unfolded++
		s.Unit = l.Unit(at)
	}
	l.byFormula[text], l.all = s, append(l.all, s)
	return s, nil
}

func (l *sensorList) fold(s *Sensor) bool {
	if !strings.Contains(s.formula, "@") {
		return false
	}
	f, err := l.Parse(s.formula)
	if err != nil || surrogate.Index(l.PredictedFields(), f.Operands[0].Name) < 0 {
		return false
	}
	weights, offset, ok := f.AsAffine()
	if !ok {
		return false
	}
	s.field, s.Offset, s.Unit = f.Operands[0].Name, offset, f.Output.Unit(0)
	for at, weight := range weights {
		if weight != 0 {
			s.At, s.Weights = append(s.At, at), append(s.Weights, weight)
		}
	}
	return true
}

// finish returns a surrogate whose y has all that the sensors read, and points them at it.
func (l *sensorList) finish() (*response.Surrogate, error) {
	var fields []string
	for _, s := range l.all {
		if s.field != "" && !slices.Contains(fields, s.field) {
			fields = append(fields, s.field)
		}
	}
	kept, err := l.Keeping(fields)
	if err != nil {
		return nil, err
	}
	for _, s := range l.all {
		if s.field != "" {
			first := startOf(kept.Observables, s.field)
			for i := range s.At {
				s.At[i] += first
			}
			continue
		}
		at, err := kept.Observe(s.formula)
		if err != nil {
			return nil, err
		}
		s.At, s.Weights = []int{at}, []float64{1}
		if s.Curve == "" {
			s.Name = kept.Names[at]
		}
	}
	return kept, nil
}

func startOf(observables []quantity.Quantity, name string) (first int) {
	for _, q := range observables[:surrogate.Index(observables, name)] {
		first += q.Size()
	}
	return first
}
