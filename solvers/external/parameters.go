package external

import (
	"bytes"
	"encoding/binary"
	"encoding/csv"
	"encoding/json"
	"io"
	"path/filepath"
	"slices"
	"strconv"

	"fnmflow/artifacts"
	"fnmflow/artifacts/importer/array"
	"fnmflow/quantity"
	"fnmflow/solvers/external/deck"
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
	// choice, unless empty, is the text of a choice, which takes the place of the values.
	choice string
}

func split(inputs []quantity.Quantity, sample Sample) []parameter {
	parameters, values := make([]parameter, len(inputs)), sample.Values
	for i, q := range inputs {
		parameters[i] = parameter{q.Name, q.Shape(), values[:q.Size()], sample.Integers[q.Name], ""}
		if h, ok := q.AsChoice(); ok {
			parameters[i] = parameter{name: q.Name, choice: h.Text(values)}
		}
		values = values[q.Size():]
	}
	return parameters
}

// asGiven returns the inputs in the shapes that a solver sees, in which a choice is one value.
func asGiven(inputs []quantity.Quantity) []quantity.Quantity {
	inputs = slices.Clone(inputs)
	for i, q := range inputs {
		if _, ok := q.AsChoice(); ok {
			inputs[i] = quantity.Quantity{Name: q.Name}
		}
	}
	return inputs
}

// text returns the value of a parameter that is one number or a choice.
func (p parameter) text() string {
	if p.choice != "" {
		return p.choice
	}
	if p.integer != 0 {
		return strconv.FormatInt(p.integer, 10)
	}
	return deck.Shortest(p.values[0])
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
		if err := writeFile(path, func(w io.Writer) error { return writeOwn(w, p) }); err != nil {
			return err
		}
	}
	if shared == nil {
		return nil
	}
	path := filepath.Join(folder, s.sharedFile())
	return writeFile(path, func(w io.Writer) error { return writeShared(w, shared) })
}

// writeFile does not wait for the disk, since a run that a crash cuts off starts afresh.
func writeFile(path string, write func(io.Writer) error) error {
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	return createFile(path, 0o666, &content)
}

func writeJSON(w io.Writer, parameters []parameter) error {
	object := map[string]any{}
	for _, p := range parameters {
		switch {
		case p.choice != "":
			object[p.name] = p.choice
		case p.integer != 0:
			object[p.name] = p.integer
		default:
			object[p.name] = nested(p.values, p.shape)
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
		cells[i] = deck.Shortest(v)
	}
	return csv.NewWriter(w).WriteAll(slices.Collect(slices.Chunk(cells, len(cells)/p.shape[0])))
}

func writeNpy(w io.Writer, p parameter) error {
	content := array.Float64.AppendFloats(artifacts.NpyHeader(artifacts.Float64, p.shape), p.values)
	if p.integer != 0 {
		content = binary.LittleEndian.AppendUint64(artifacts.NpyHeader(artifacts.Int64, nil), uint64(p.integer))
	}
	if p.choice != "" {
		content = artifacts.NpyText(p.choice)
	}
	_, err := w.Write(content)
	return err
}
