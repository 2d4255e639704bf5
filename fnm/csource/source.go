// Package csource prints a model's graph as C99, with a header and an interface for Fortran. It knows no layer and no
// unit: each recorded operation becomes a loop or a call of one of a few kernels, and the gradient is those in reverse.
package csource

import (
	"cmp"
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"fnmflow/fnm/graph"
)

//go:embed c
var files embed.FS

var templates = template.Must(
	template.New("").Funcs(template.FuncMap{"quote": quote, "upper": strings.ToUpper}).ParseFS(files, "c/*"))

// Files are the texts of an export. The Source repeats the Header, so it compiles alone.
type Files struct{ Source, Header, Fortran string }

// Prefix turns a name into the start of identifiers that suit both C and Fortran.
func Prefix(name string) string {
	const longest = 40
	name = strings.Trim(regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(name), "_"), "_")
	if name == "" || name[0] <= '9' {
		name = "model_" + name
	}
	return strings.TrimRight(name[:min(len(name), longest)], "_")
}

// Arrays divides the results of a model among the arrays y and e of its functions, and the number that predict returns.
func Arrays(m graph.Model) (values, errors []graph.Port, outside graph.Port) {
	for _, result := range m.Results {
		switch result.Role {
		case graph.Value:
			values = append(values, result)
		case graph.Outside:
			outside = result
		default:
			errors = append(errors, result)
		}
	}
	return values, errors, outside
}

// A page is what the templates read.
type page struct {
	Kind, Prefix, Macro    string
	Lists                  []list
	Least, Greatest        string
	HasGradient, HasErrors bool
	Doubles, Floats        int
	Types                  []string
	Functions              string
}

// A list is the quantities in one array.
type list struct {
	Name, Array string
	Size        int
	Ports       []port
}

type port struct {
	graph.Port
	First                      int
	ChannelNames, ChannelUnits []string
}

func newList(name, array string, ports []graph.Port) list {
	l := list{Name: name, Array: array}
	for _, p := range ports {
		own := port{Port: p, First: l.Size}
		for c := range p.Channels() {
			own.ChannelNames = append(own.ChannelNames, p.ChannelName(c))
			own.ChannelUnits = append(own.ChannelUnits, p.Unit(c))
		}
		l.Ports = append(l.Ports, own)
		l.Size += p.Size()
	}
	return l
}

// Legend returns a line for each quantity of the list and each of its labels, with indices that count from base.
func (l list) Legend(index string, base int) (lines []string) {
	for _, p := range l.Ports {
		place := func(c int) string { return l.Array + fmt.Sprintf(index, base+p.First+c) }
		if p.Size() == 1 {
			lines = append(lines, place(0)+": "+remark(p.Name)+p.details(0))
			continue
		}
		lines = append(lines, fmt.Sprintf("%s: %s %v", place(0), remark(p.Name), p.Shape()))
		for c := range p.Labels {
			lines = append(lines, "  "+place(c)+" "+remark(p.ChannelNames[c])+p.details(c))
		}
	}
	return lines
}

// details gives the unit and the range of a channel, where it has them.
func (p port) details(c int) (text string) {
	if p.Unit(c) != "" {
		text = " in " + remark(p.Unit(c))
	}
	if p.Least != nil && !p.IsField() {
		text += fmt.Sprintf(", from %.10g to %.10g", p.Least[c], p.Greatest[c])
	}
	return text
}

// remark returns a text in quotes that people can read, and that cannot end a line or a comment, or start a trigraph.
func remark(text string) string {
	quoted := fmt.Sprintf("%.60q", text)
	for _, pair := range []string{"*/", "/*", "??", "??"} { // twice, for a run of question marks
		quoted = strings.ReplaceAll(quoted, pair, pair[:1]+" "+pair[1:])
	}
	return quoted
}

// Print returns the files of a model, whose public names start with a [Prefix].
func Print(m graph.Model, prefix string, gradient bool) (Files, error) {
	values, errors, outside := Arrays(m)
	p := page{
		Kind: m.Name, Prefix: prefix, Macro: strings.ToUpper(prefix), Types: []string{double, single},
		Lists:       []list{newList("input", "x", m.Inputs), newList("output", "y", values)},
		HasGradient: gradient, HasErrors: errors != nil,
	}
	var least, greatest []float64
	for _, input := range m.Inputs {
		least, greatest = append(least, input.Least...), append(greatest, input.Greatest...)
	}
	p.Least, p.Greatest = initialiser(least), initialiser(greatest)

	u, inputs := newUnit(prefix), graph.Nodes(m.Inputs)
	err := u.printPredict(inputs, graph.Nodes(values), outside.Node)
	if gradient {
		err = cmp.Or(err, u.printGradient(inputs, graph.Nodes(values)))
	}
	if errors != nil {
		p.Lists = append(p.Lists, newList("error", "e", errors))
		err = cmp.Or(err, u.printErrors(inputs, graph.Nodes(errors)))
	}
	if err != nil {
		return Files{}, fmt.Errorf("cannot express the %s model in C: %w", m.Name, err)
	}
	p.Doubles, p.Floats = u.workspace[double], u.workspace[single]
	p.Functions = u.constants.String() + u.functions.String()
	var source, header, fortran strings.Builder
	err = cmp.Or(
		templates.ExecuteTemplate(&source, "source.c.tmpl", p),
		templates.ExecuteTemplate(&header, "header.h.tmpl", p),
		templates.ExecuteTemplate(&fortran, "module.f90.tmpl", p),
	)
	return Files{source.String(), header.String(), fortran.String()}, err
}

func (u *unit) printPredict(inputs, values []*graph.Node, outside *graph.Node) error {
	for _, y := range values {
		outside = outside.Plus(y.Scaled(0).Sum()) // which is NaN unless y is finite
	}
	p := u.newPrinter(false)
	if err := p.forward(inputs, append(slices.Clip(values), outside)); err != nil {
		return err
	}
	copyOut(p.function, "y", values, p.values)
	p.line("return %s;", p.values[outside].at("0"))
	p.finish("double", "predict", "const double *x, double *y")
	return nil
}

func (u *unit) printErrors(inputs, errors []*graph.Node) error {
	p := u.newPrinter(false)
	if err := p.forward(inputs, errors); err != nil {
		return err
	}
	copyOut(p.function, "e", errors, p.values)
	p.finish("void", "errors", "const double *x, double *e")
	return nil
}

func (u *unit) printGradient(inputs, values []*graph.Node) error {
	p := u.newPrinter(true)
	if err := p.forward(inputs, values); err != nil {
		return err
	}
	if err := p.backward(values); err != nil {
		return err
	}
	for _, x := range inputs {
		p.gradient(x)
	}
	copyOut(p.function, "dx", inputs, p.gradients)
	p.finish("void", "gradient", "const double *x, const double *dy, double *dx")
	return nil
}

// copyOut fills an argument with the arrays of some nodes.
func copyOut(f *function, argument string, nodes []*graph.Node, arrays map[*graph.Node]*array) {
	first := 0
	for _, n := range nodes {
		f.line("memcpy(%s + %d, %s, %d * sizeof(double));", argument, first, arrays[n].from("0"), n.Size())
		first += n.Size()
	}
}

// quote returns a string literal that is also safe inside a comment, and has no trigraph.
func quote(text string) string {
	var literal strings.Builder
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || strings.IndexByte(`"\?*`, b) >= 0 {
			fmt.Fprintf(&literal, `\%03o`, b)
		} else {
			literal.WriteByte(b)
		}
	}
	return `"` + literal.String() + `"`
}
