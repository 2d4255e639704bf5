// Package fmu packs a model's C source as a Functional Mock-up Unit for co-simulation, of FMI 2.0.
package fmu

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"text/template"
	"time"

	"fnmflow/fnm/csource"
	"fnmflow/fnm/graph"
	"fnmflow/quantity"
)

//go:embed *.tmpl
var files embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{"xml": escape}).ParseFS(files, "*.tmpl"))

func escape(text string) (string, error) {
	var escaped strings.Builder
	err := xml.EscapeText(&escaped, []byte(text))
	return escaped.String(), err
}

// A description is what the templates read.
type description struct {
	Kind, Prefix, GUID string
	// Variables holds the inputs, the values, outside_range and the error bars. Inputs and Values count the first two.
	Variables      []variable
	Inputs, Values int
	HasErrors      bool
	Units          []string
	Unknowns       []int // the positions of the outputs, from 1
}

type variable struct {
	Name, Unit             string
	Least, Greatest, Start float64
}

// describe gives each value the name of its column in predict's table.
func describe(m graph.Model) (description, error) {
	values, errors, outside := csource.Arrays(m)
	d := description{Kind: m.Name, HasErrors: errors != nil}
	ports := slices.Concat(m.Inputs, values, []graph.Port{outside}, errors)
	var quantities []quantity.Quantity
	for _, p := range ports {
		quantities = append(quantities, p.Quantity)
	}
	names, taken := quantity.ColumnNames(quantities), map[string]bool{}
	oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for i, p := range ports {
		for at := range p.Size() {
			v := variable{Name: oneLine(names[len(d.Variables)]), Unit: oneLine(p.Unit(at % p.Channels()))}
			if taken[v.Name] {
				return d, fmt.Errorf("two variables of the unit would be called %q; rename one column", v.Name)
			}
			if i < len(m.Inputs) {
				v.Least, v.Greatest, v.Start = p.Least[at], p.Greatest[at], p.Typical[at]
				d.Inputs++
			} else {
				d.Unknowns = append(d.Unknowns, len(d.Variables)+1)
			}
			if v.Unit != "" && !slices.Contains(d.Units, v.Unit) {
				d.Units = append(d.Units, v.Unit)
			}
			d.Variables, taken[v.Name] = append(d.Variables, v), true
		}
	}
	for _, p := range values {
		d.Values += p.Size()
	}
	return d, nil
}

// Write writes the unit of a model, whose identifier is a [csource.Prefix]. The compiler is a command with the flags of
// GCC, and decides the platform.
func Write(ctx context.Context, w io.Writer, m graph.Model, prefix string, compiler []string) error {
	d, err := describe(m)
	if err != nil {
		return err
	}
	printed, err := csource.Print(m, prefix, false)
	if err != nil {
		return err
	}
	d.Prefix, d.GUID = prefix, fmt.Sprintf("{%.16x}", sha256.Sum256([]byte(printed.Source)))
	source, text := bytes.NewBufferString(printed.Source), &bytes.Buffer{}
	err = cmp.Or(templates.ExecuteTemplate(source, "unit.c.tmpl", d),
		templates.ExecuteTemplate(text, "description.xml.tmpl", d))
	if err != nil {
		return err
	}
	library, err := compile(ctx, compiler, source.Bytes())
	if err != nil {
		return err
	}
	archive := zip.NewWriter(w)
	return cmp.Or(add(archive, "modelDescription.xml", text.Bytes()), add(archive, placeOf(library, prefix), library),
		archive.Close())
}

func add(archive *zip.Writer, name string, content []byte) error {
	earliest := time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)
	w, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: earliest})
	if err == nil {
		_, err = w.Write(content)
	}
	return err
}

// compile returns the shared library of a source.
func compile(ctx context.Context, compiler []string, source []byte) ([]byte, error) {
	folder, err := os.MkdirTemp("", "fnmflow-fmu")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	if err := os.WriteFile(filepath.Join(folder, "unit.c"), source, 0o600); err != nil {
		return nil, err
	}
	flags := strings.Fields("-O3 -shared -fPIC -fvisibility=hidden -fno-math-errno -o unit.dll unit.c -lm")
	command := exec.CommandContext(ctx, compiler[0], slices.Concat(compiler[1:], flags)...)
	if command.Path, err = filepath.Abs(command.Path); err != nil {
		return nil, err
	}
	command.Dir = folder
	if output, err := command.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("an FMU needs a C compiler, which the variable CC names, and %s failed: %w\n%.2000s",
			compiler[0], err, output)
	}
	return os.ReadFile(filepath.Join(folder, "unit.dll"))
}

// placeOf returns the path of a 64-bit library in a unit, by its first bytes.
func placeOf(library []byte, identifier string) string {
	switch {
	case bytes.HasPrefix(library, []byte("MZ")):
		return "binaries/win64/" + identifier + ".dll"
	case bytes.HasPrefix(library, []byte("\x7fELF")):
		return "binaries/linux64/" + identifier + ".so"
	}
	return "binaries/darwin64/" + identifier + ".dylib"
}
