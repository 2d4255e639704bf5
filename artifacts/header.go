package artifacts

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"fnmflow/quantity"
)

// FormatVersion is the newest version of the files that can be read. It added meshes and correlations to version 1.
const FormatVersion = 2

// versionFor returns the oldest version that can hold a file, so that older programs read all that they can.
func versionFor(quantities []quantity.Quantity, priors []quantity.Prior) int {
	isCorrelated := func(p quantity.Prior) bool { return p.Correlated != quantity.NamedNumbers{} }
	if slices.ContainsFunc(quantities, quantity.Quantity.IsOnMesh) || slices.ContainsFunc(priors, isCorrelated) {
		return 2
	}
	return 1
}

// Limits on what a file may declare. They are checked before anything of that size is allocated.
const (
	// MaxSampleValues bounds one row of one column.
	MaxSampleValues = 1 << 26
	maxBufferBytes  = 1 << 30 // in a footer or a Parquet page
	maxRows         = 1<<31 - 1
)

// The columns that every data set has besides those in its Header.
const (
	idColumn     = "id"
	statusColumn = "status"
	statusOK     = "ok"
)

// metadataKey is where both formats keep their JSON description.
const metadataKey = "fnmflow"

// Provenance says how a file was made. It holds nothing that varies between runs with the same result.
type Provenance struct {
	Stage string `json:"stage"`
	// Settings maps a flag's name to its value.
	Settings map[string]string `json:"settings,omitempty"`
	// Inputs maps the role of an input file, such as "data", to its Fingerprint.
	Inputs map[string]string `json:"inputs,omitempty"`
}

// A Type says how a column is stored.
type Type string

// The storage types. Int64 and Text columns hold one value a row, and Int32 ones the connectivity of a mesh.
const (
	Float32 Type = "float32"
	Float64 Type = "float64"
	Int32   Type = "int32"
	Int64   Type = "int64"
	Text    Type = "text"
)

// bytes returns the stored size of one value, taking a text as 8 bytes.
func (t Type) bytes() int {
	if t == Float32 || t == Int32 {
		return 4
	}
	return 8
}

// A Column is a quantity and its storage. A quantity with a name alone is a plain number.
type Column struct {
	quantity.Quantity
	Type Type `json:"type"`
	// Optional lets NaN and Inf stand for "no value". Otherwise only failed rows may hold them.
	Optional bool `json:"optional,omitempty"`
	// Note marks a column of a parameter file that only tells about the row, and is no input of a solver.
	Note bool `json:"note,omitempty"`
}

// ColumnsOf returns the usual storage of quantities: float32 for fields, and float64 for vectors and a mesh's points.
func ColumnsOf(quantities ...quantity.Quantity) []Column {
	columns := ExactColumnsOf(quantities...)
	for i, c := range columns {
		if c.IsField() || c.IsOnMesh() && !c.isGeometry() {
			columns[i].Type = Float32
		}
	}
	return columns
}

// ExactColumnsOf stores all real numbers as float64, for values whose scale and offset are the user's.
func ExactColumnsOf(quantities ...quantity.Quantity) []Column {
	columns := make([]Column, len(quantities))
	for i, q := range quantities {
		columns[i] = Column{Quantity: q, Type: Float64}
		if q.IsConnectivity() {
			columns[i].Type = Int32
		}
	}
	return columns
}

func quantitiesOf(columns []Column) []quantity.Quantity {
	quantities := make([]quantity.Quantity, len(columns))
	for i, c := range columns {
		quantities[i] = c.Quantity
	}
	return quantities
}

// hasSamples reports whether the column's rows are among the Values of a Row.
func (c Column) hasSamples() bool { return c.Type == Float32 || c.Type == Float64 || c.Type == Int32 }

func sampledColumns(columns []Column) []Column {
	return slices.DeleteFunc(slices.Clone(columns), func(c Column) bool { return !c.hasSamples() })
}

// isTensor reports whether a row holds a list and not a single value.
func (c Column) isTensor() bool { return len(c.Shape()) > 0 }

// rowBytes returns the stored size of one row, or 0 on a mesh.
func (c Column) rowBytes() int { return c.Type.bytes() * c.Size() }

// A Header describes a data set. Its columns do not include id and status.
type Header struct {
	Columns     []Column              `json:"columns"`
	Priors      []quantity.Prior      `json:"priors,omitempty"`
	Observables []quantity.Observable `json:"observables,omitempty"`
	// Chosen marks rows that a search or a posterior picked, and so are no sample of the Priors.
	Chosen bool `json:"chosen,omitempty"`
	quantity.Physics
	Provenance Provenance `json:"provenance"`
	// Details is whatever else the writing stage tells the stage that reads the file.
	Details json.RawMessage `json:"details,omitempty"`
}

// storedColumns returns the columns in file order, id and status first.
func (h Header) storedColumns() []Column {
	return append([]Column{
		{Quantity: quantity.Quantity{Name: idColumn}, Type: Int64},
		{Quantity: quantity.Quantity{Name: statusColumn}, Type: Text},
	}, h.Columns...)
}

func (h Header) validate() error {
	var names []string
	for _, c := range h.storedColumns() {
		switch {
		case c.Name == "":
			return errors.New("a column has no name")
		case slices.Contains(names, c.Name):
			return fmt.Errorf("two columns are named %q", c.Name)
		case !c.hasSamples() && c.Type != Int64 && c.Type != Text:
			return fmt.Errorf("column %q has the unknown type %q", c.Name, c.Type)
		case !c.hasSamples() && c.isTensor():
			return fmt.Errorf("column %q has shape %v, but a column of type %s holds one value a row",
				c.Name, c.Shape(), c.Type)
		case c.IsConnectivity() != (c.Type == Int32):
			return fmt.Errorf("column %q has the type %s; int32 is for the cells of meshes", c.Name, c.Type)
		}
		if err := checkSize(c.Quantity); err != nil {
			return fmt.Errorf("column %q %w", c.Name, err)
		}
		if err := h.ValidateOn(c.Quantity); err != nil {
			return err
		}
		names = append(names, c.Name)
	}
	return quantity.ValidatePlacements(quantitiesOf(h.Columns))
}

// checkSize is checkShape for a sample of q or, on a mesh, for one point of it.
func checkSize(q quantity.Quantity) error {
	if q.IsOnMesh() {
		return checkShape(q.Components)
	}
	return checkShape(q.Shape())
}

// checkShape returns an error, worded to follow a column's name, unless shape is a possible shape of one sample.
func checkShape(shape []int) error {
	size := 1
	for _, n := range shape {
		if n < 1 || n > MaxSampleValues/size {
			return fmt.Errorf("has shape %v; a sample must have from 1 to %d values", shape, MaxSampleValues)
		}
		size *= n
	}
	return nil
}

// decodeMetadata parses a file's description. The version comes first, as a newer file may not parse as this one.
func decodeMetadata(text string, into any) error {
	var stamp struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal([]byte(text), &stamp); err != nil {
		return damaged(err)
	}
	if stamp.Version > FormatVersion {
		return fmt.Errorf("has format version %d, and this fnmflow reads up to version %d; upgrade fnmflow",
			stamp.Version, FormatVersion)
	}
	if err := json.Unmarshal([]byte(text), into); err != nil {
		return damaged(err)
	}
	return nil
}
