package external

import (
	"encoding/binary"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/array"
	"fnmflow/internal/durable"
	"fnmflow/internal/lists"
	"fnmflow/quantity"
)

// A Sample is the parameters of one run.
type Sample struct {
	// Values holds those of the inputs, one after another.
	Values []float64
	// Integers holds, by name, the inputs that are whole numbers beyond MaxExact, and so are rounded in Values.
	Integers map[string]int64
}

// MaxExact is the end of the range in which a float64 holds every whole number.
const MaxExact = 1 << 53

// A parameter is one input of a sample.
type parameter struct {
	name   string
	shape  []int
	values []float64
	// integer, unless 0, is the exact form of the only value.
	integer int64
}

func split(inputs []quantity.Quantity, sample Sample) []parameter {
	parameters, values := make([]parameter, len(inputs)), sample.Values
	for i, q := range inputs {
		parameters[i] = parameter{q.Name, q.Shape(), values[:q.Size()], sample.Integers[q.Name]}
		values = values[q.Size():]
	}
	return parameters
}

// text returns the value of a parameter that is one number.
func (p parameter) text() string {
	if p.integer != 0 {
		return strconv.FormatInt(p.integer, 10)
	}
	return formatNumber(p.values[0])
}

// sharedFile names the file of the parameters that have none of their own.
func (s *Solver) sharedFile() string { return "parameters." + s.format }

// hasOwnFile tells where a parameter goes: JSON has one file for all, CSV one for the plain numbers, npy one for each.
func (s *Solver) hasOwnFile(shape []int) bool {
	return s.format == npyFormat || s.format == csvFormat && len(shape) > 0
}

func (s *Solver) writeParameters(folder string, parameters []parameter) error {
	writeOwn, writeShared := writeNpy, writeJSON
	if s.format == csvFormat {
		writeOwn, writeShared = writeMatrix, writeRecord
	}
	var shared []parameter
	for _, p := range parameters {
		if !s.hasOwnFile(p.shape) {
			shared = append(shared, p)
			continue
		}
		path := filepath.Join(folder, p.name+"."+s.format)
		if err := durable.WriteFile(path, func(w io.Writer) error { return writeOwn(w, p) }); err != nil {
			return err
		}
	}
	if shared == nil {
		return nil
	}
	path := filepath.Join(folder, s.sharedFile())
	return durable.WriteFile(path, func(w io.Writer) error { return writeShared(w, shared) })
}

func writeJSON(w io.Writer, parameters []parameter) error {
	object := map[string]any{}
	for _, p := range parameters {
		object[p.name] = nested(p.values, p.shape)
		if p.integer != 0 {
			object[p.name] = p.integer
		}
	}
	return json.NewEncoder(w).Encode(object)
}

func nested(values []float64, shape []int) any {
	switch len(shape) {
	case 0:
		return values[0]
	case 1:
		return values
	}
	var rows []any
	for row := range slices.Chunk(values, len(values)/shape[0]) {
		rows = append(rows, nested(row, shape[1:]))
	}
	return rows
}

// writeRecord writes plain numbers as a header and a row.
func writeRecord(w io.Writer, parameters []parameter) error {
	var header, row []string
	for _, p := range parameters {
		header, row = append(header, p.name), append(row, p.text())
	}
	return csv.NewWriter(w).WriteAll([][]string{header, row})
}

// writeMatrix writes a line for each index along the first axis, and no header.
func writeMatrix(w io.Writer, p parameter) error {
	cells := make([]string, len(p.values))
	for i, v := range p.values {
		cells[i] = formatNumber(v)
	}
	return csv.NewWriter(w).WriteAll(slices.Collect(slices.Chunk(cells, len(cells)/p.shape[0])))
}

func writeNpy(w io.Writer, p parameter) error {
	content := array.Float64.AppendFloats(artifacts.NpyHeader(artifacts.Float64, p.shape), p.values)
	if p.integer != 0 {
		content = binary.LittleEndian.AppendUint64(artifacts.NpyHeader(artifacts.Int64, nil), uint64(p.integer))
	}
	_, err := w.Write(content)
	return err
}

// formatNumber gives the shortest text that reads back as v. A whole number gets no exponent, since atoi reads
// 1e+06 as 1.
func formatNumber(v float64) string {
	if v == math.Trunc(v) && math.Abs(v) <= MaxExact {
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

// placeholder matches an argument that is {NAME} or OPTION={NAME}. Braces within other text may be a script's own.
var placeholder = regexp.MustCompile(`^(?:[\w.-]+=)?\{([\w-]+)\}$`)

// checkPlaceholders refuses a placeholder that would reach the program as it is, where atof would read it as 0.
func (s *Solver) checkPlaceholders(inputs []quantity.Quantity) error {
	isArray := func(q quantity.Quantity) bool { return q.Size() != 1 }
	numbers := quantity.Names(slices.DeleteFunc(slices.Clone(inputs), isArray))
	for _, word := range s.command[1:] {
		if match := placeholder.FindStringSubmatch(word); match != nil && !slices.Contains(numbers, match[1]) {
			return fmt.Errorf("%s: the command has {%s}, but the parameters that are one number are [%s]",
				s.path, match[1], lists.Quote(numbers))
		}
	}
	return nil
}

// commandFor returns the command with {name} replaced by the value of each parameter that is one number.
func (s *Solver) commandFor(parameters []parameter) []string {
	var pairs []string
	for _, p := range parameters {
		if len(p.values) == 1 {
			pairs = append(pairs, "{"+p.name+"}", p.text())
		}
	}
	command, replacer := slices.Clone(s.command), strings.NewReplacer(pairs...)
	for i := 1; i < len(command); i++ {
		command[i] = replacer.Replace(command[i])
	}
	return command
}
