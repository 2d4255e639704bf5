package csource

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"fnmflow/internal/compute/plan"
)

// The types of C that hold numbers.
const double, single = "double", "float"

// lanes is the most elements in a vector. Arrays start at multiples of it, and may be read that far past their end.
const lanes = 16

// A unit collects the constants and the functions of a C file.
type unit struct {
	prefix               string
	constants, functions strings.Builder
	names                map[[sha256.Size]byte]string // of each constant, by the hash of its definition
	workspace            map[string]int               // the elements of each type that the functions need
}

func newUnit(prefix string) *unit {
	return &unit{prefix: prefix, names: map[[sha256.Size]byte]string{}, workspace: map[string]int{}}
}

// define returns the name of a constant, given its definition with NAME for that. Equal ones are defined once.
func (u *unit) define(definition string) string {
	hash := sha256.Sum256([]byte(definition))
	if u.names[hash] == "" {
		u.names[hash] = fmt.Sprint("constant", len(u.names))
		fmt.Fprintf(&u.constants, "static const %s;\n", strings.Replace(definition, "NAME", u.names[hash], 1))
	}
	return u.names[hash]
}

func (u *unit) integers(values []int) string { return u.define("int NAME[] = " + initialiser(values)) }

// literal returns a number with the fewest digits that give it back.
func literal[T int | float32 | float64](value T) string {
	x := float64(value)
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return strings.NewReplacer("NaN", "NAN", "Inf", "INFINITY").Replace(fmt.Sprint(x))
	}
	if x == math.Trunc(x) && math.Abs(x) < 1<<24 {
		return strconv.Itoa(int(x))
	}
	switch any(value).(type) {
	case float32:
		return strconv.FormatFloat(x, 'e', -1, 32) + "f"
	case float64:
		return strconv.FormatFloat(x, 'e', -1, 64)
	}
	return fmt.Sprint(value)
}

func initialiser[T int | float32 | float64](values []T) string {
	const width = 96
	text, line := []byte{'{'}, 0
	for _, value := range values {
		if len(text)-line > width {
			line = len(text)
			text = append(text, "\n  "...)
		}
		text = append(append(text, literal(value)...), ',')
	}
	return string(append(text, '}'))
}

// A function is the body of one in C. Its temporary arrays share the workspace.
type function struct {
	*unit
	body        strings.Builder
	temporaries []*array
	lines       int
}

// An array is a constant or a temporary. Naming it in a line keeps a temporary alive until that line.
type array struct {
	element string
	// name defines a constant when it is first called.
	name  func() string
	place *plan.Placement // of a temporary
	// number is that of a constant whose elements are all the same, and known holds one of single precision.
	number string
	known  []float32
}

func constant[T float32 | float64](f *function, element string, values []T) *array {
	a, name := &array{element: element}, ""
	a.name = func() string {
		if name == "" {
			name = f.define(fmt.Sprintf("%s NAME[%d] ALIGNED = %s", element, len(values)+lanes, initialiser(values)))
		}
		return name
	}
	if len(values) >= leastPacked {
		a = packed(f, element, values)
	}
	if !slices.ContainsFunc(values, func(value T) bool { return value != values[0] }) {
		a.number = "(" + element + ")" + literal(values[0])
	}
	a.known, _ = any(values).([]float32)
	return a
}

func (f *function) temporary(element string, size int) *array {
	a, name := &array{element: element, place: &plan.Placement{Size: plan.RoundUp(size, lanes), First: -1}}, ""
	a.name = func() string {
		if name == "" {
			name, a.place.First = fmt.Sprint("v", len(f.temporaries)), f.lines
			f.temporaries = append(f.temporaries, a)
		}
		a.place.Last = f.lines
		return name
	}
	return a
}

// at returns the element at an index.
func (a *array) at(index string) string {
	if a.number != "" {
		return a.number
	}
	return a.name() + "[" + index + "]"
}

// from returns the pointer to that element.
func (a *array) from(index string) string {
	if index == "0" {
		return a.name()
	}
	return a.name() + " + " + index
}

// line appends a statement, with all its loops.
func (f *function) line(format string, args ...any) {
	fmt.Fprintf(&f.body, "  "+format+"\n", args...)
	f.lines++
}

// loop returns the head of a loop over a variable, with a space after it.
func loop(variable string, count int) string {
	return fmt.Sprintf("for (int %[1]s = 0; %[1]s < %d; %[1]s++) ", variable, count)
}

// finish places the temporaries, and adds the function to the unit.
func (f *function) finish(result, name, parameters string) {
	w := &f.functions
	fmt.Fprintf(w, "\n%s %s_%s(%s, %[2]s_workspace *work) {\n", result, f.prefix, name, parameters)
	for _, element := range []string{double, single} {
		var places []*plan.Placement
		for _, a := range f.temporaries {
			if a.element == element {
				places = append(places, a.place)
			}
		}
		const slack = 2 * lanes // to align the start, and to read past the end
		f.workspace[element] = max(f.workspace[element], plan.Place(places, lanes)+slack)
		if places != nil {
			fmt.Fprintf(w, "  %[1]s *const %[1]ss = aligned_%[1]ss(work->%[1]ss);\n", element)
		}
	}
	for _, a := range f.temporaries {
		fmt.Fprintf(w, "  %[1]s *const %s = %[1]ss + %[3]d;\n", a.element, a.name(), a.place.Offset)
	}
	fmt.Fprintf(w, "%s}\n", f.body.String())
}
