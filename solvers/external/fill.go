package external

import (
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sirupsen/logrus"

	"fnmflow/internal/lists"
	"fnmflow/quantity"
	"fnmflow/solvers/external/deck"
)

// wholeArgument matches an argument that is {NAME} or OPTION={NAME}, also with the two braces of a template. Braces
// within other text may be a script's own.
var wholeArgument = regexp.MustCompile(`^(?:[\w.-]+=)?\{(\{[^{}]+\}|[\w-]+)\}$`)

// check refuses a placeholder that would reach the program as it is, where atof would read it as 0.
func (c command) check(inputs []quantity.Quantity) error {
	isArray := func(q quantity.Quantity) bool { return q.Size() != 1 }
	numbers := quantity.Names(slices.DeleteFunc(asGiven(inputs), isArray))
	for _, word := range c.words[1:] {
		if err := checkChoicesIn(word, inputs); err != nil {
			return fmt.Errorf("%s: %w", c.place, err)
		}
		if match := wholeArgument.FindStringSubmatch(word); match != nil && !slices.Contains(numbers, match[1]) {
			return fmt.Errorf("%s: the command has {%s}, but the parameters that are one number are [%s], each in "+
				"single braces", c.place, match[1], lists.Quote(numbers))
		}
	}
	return nil
}

// checkChoicesIn refuses a choice that a program could take for syntax in a word of its command. A whole argument may
// be a script too, as after sh -c.
func checkChoicesIn(word string, inputs []quantity.Quantity) error {
	for _, q := range inputs {
		h, ok := q.AsChoice()
		if !ok || !strings.Contains(word, "{"+q.Name+"}") {
			continue
		}
		for _, value := range h.Values {
			if _, err := (deck.Format{}).Text(value); err != nil {
				return fmt.Errorf("{%s}: %w", q.Name, err)
			}
		}
	}
	return nil
}

// fill returns the words with {name} replaced by each parameter that is one value.
func (c command) fill(parameters []parameter) []string {
	var pairs []string
	for _, p := range parameters {
		if len(p.values) == 1 || p.choice != "" {
			pairs = append(pairs, "{"+p.name+"}", p.text())
		}
	}
	words, replacer := slices.Clone(c.words), strings.NewReplacer(pairs...)
	for i := 1; i < len(words); i++ {
		words[i] = replacer.Replace(words[i])
	}
	return words
}

// check returns an error for the first placeholder that names no value of the inputs.
func (t template) check(inputs []quantity.Quantity) error {
	inputs = asGiven(inputs)
	names := quantity.Names(inputs)
	for _, p := range t.Placeholders {
		at := slices.Index(names, p.Name)
		if at < 0 {
			return t.errorAt(p, fmt.Errorf("there is no such parameter, only %s", lists.Quote(names)))
		}
		if size := inputs[at].Size(); p.Index >= size || p.Index < 0 && size > 1 {
			return t.errorAt(p, fmt.Errorf("the values of %s are %[1]s[0] to %[1]s[%d]", p.Name, size-1))
		}
	}
	return nil
}

func (t template) errorAt(p deck.Placeholder, err error) error {
	return fmt.Errorf("%s:%d: %s: %w", t.path, p.Line, p.Source, err)
}

// A filling is what a placeholder becomes: a parameter's value, its text, and the number that the text holds.
type filling struct {
	text           string
	value, written float64
}

func (t template) fillingOf(p deck.Placeholder, parameters []parameter) (f filling, err error) {
	own := parameters[slices.IndexFunc(parameters, func(other parameter) bool { return other.name == p.Name })]
	number, errNumber := strconv.ParseFloat(own.choice, 64)
	switch {
	case errNumber == nil && p.Format.IsForNumbers(): // a choice among sizes, say
		f.value = number
		f.text, f.written, err = p.Format.Number(number)
	case own.choice != "":
		f.text, err = p.Format.Text(own.choice)
	case own.integer != 0:
		f.text, err = p.Format.Integer(own.integer)
	default:
		f.value = own.values[max(p.Index, 0)]
		f.text, f.written, err = p.Format.Number(f.value)
	}
	if err != nil {
		return f, t.errorAt(p, err)
	}
	return f, nil
}

func (t template) fill(parameters []parameter) ([]byte, error) {
	texts := make([]string, len(t.Placeholders))
	for i, p := range t.Placeholders {
		f, err := t.fillingOf(p, parameters)
		if err != nil {
			return nil, err
		}
		texts[i] = f.text
	}
	return t.Fill(texts), nil
}

// allTemplates returns those of both steps, in a fixed order.
func (s *Solver) allTemplates() (templates []template) {
	for _, st := range s.steps() {
		for _, file := range st.files {
			if t, ok := st.templates[file]; ok {
				templates = append(templates, t)
			}
		}
	}
	return templates
}

// mostRounding is the share of a parameter's largest value that a format may round away. The data set holds the value
// as it was drawn, so the solver must get nearly that.
const mostRounding = 0.01

// A rounding is the worst that a placeholder's format does to the samples.
type rounding struct {
	worst   filling
	largest float64
}

func (r *rounding) add(f filling) {
	r.largest = max(r.largest, math.Abs(f.value))
	if math.Abs(f.written-f.value) > math.Abs(r.worst.written-r.worst.value) {
		r.worst = f
	}
}

func (r *rounding) check() error {
	if math.Abs(r.worst.written-r.worst.value) <= mostRounding*r.largest {
		return nil
	}
	return fmt.Errorf("it writes %.6g as %s; give it more digits", r.worst.value, strings.TrimSpace(r.worst.text))
}

// Check finds the mistakes that take no run to find. scan calls its argument for each sample, up to the first error.
func (s *Solver) Check(inputs []quantity.Quantity, scan func(func(Sample) error) error) error {
	if err := s.checkInputs(inputs); err != nil {
		return err
	}
	templates := s.allTemplates()
	if templates == nil {
		return nil
	}
	roundings := make([][]rounding, len(templates))
	for i, t := range templates {
		if err := t.check(inputs); err != nil {
			return err
		}
		roundings[i] = make([]rounding, len(t.Placeholders))
	}
	err := scan(func(sample Sample) error {
		parameters := split(inputs, sample)
		for i, t := range templates {
			for k, p := range t.Placeholders {
				f, err := t.fillingOf(p, parameters)
				if err != nil {
					return err
				}
				roundings[i][k].add(f)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for i, t := range templates {
		for k, p := range t.Placeholders {
			if err := roundings[i][k].check(); err != nil {
				return t.errorAt(p, err)
			}
		}
	}
	s.warnOfUnused(inputs)
	return nil
}

func (s *Solver) warnOfUnused(inputs []quantity.Quantity) {
	used := map[string]bool{}
	for _, t := range s.allTemplates() {
		for _, p := range t.Placeholders {
			used[p.Name] = true
		}
	}
	words := strings.Join(append(s.simulation.words(), s.extraction.words()...), " ")
	isUsed := func(name string) bool { return used[name] || strings.Contains(words, "{"+name+"}") }
	if unused := slices.DeleteFunc(quantity.Names(inputs), isUsed); len(unused) > 0 {
		logrus.Warnf("%s: no template or command has %s", s.path, lists.Quote(unused))
	}
}

// Show writes the filled templates and the commands of a sample that has passed Check.
func (s *Solver) Show(w io.Writer, inputs []quantity.Quantity, sample Sample) error {
	var text []byte
	parameters := split(inputs, sample)
	for _, t := range s.allTemplates() {
		filled, err := t.fill(parameters)
		if err != nil {
			return err
		}
		text = fmt.Appendf(text, "==> %s <==\n%s\n", t.path, filled)
	}
	text = append(text, "==> commands <==\n"...)
	for _, c := range slices.Concat(s.simulation.commands, s.extraction.commands) {
		text = fmt.Appendf(text, "%q\n", c.fill(parameters))
	}
	_, err := w.Write(text)
	return err
}
