package artifacts

import (
	"bytes"
	"encoding/base64"
	"encoding/json"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"
)

// Parquet has no tensor type. Arrow readers restore it from an Arrow schema kept in the footer under arrowSchemaKey.
const (
	arrowSchemaKey  = "ARROW:schema"
	tensorExtension = "arrow.fixed_shape_tensor"
	// quantityKey holds a column's quantity in its Arrow field, where it survives when pyarrow rewrites the file.
	quantityKey = "fnmflow:quantity"
)

// The positions of the members used, from Arrow's Message.fbs and Schema.fbs.
const (
	messageHeader                           = 2
	schemaFields, schemaMetadata            = 1, 2
	fieldName, fieldChildren, fieldMetadata = 0, 5, 6
	pairKey, pairValue                      = 0, 1
)

type tensorMetadata struct {
	Shape       []int `json:"shape"`
	Permutation []int `json:"permutation,omitempty"`
}

var arrowTypes = map[Type]arrow.DataType{
	Float32: arrow.PrimitiveTypes.Float32,
	Float64: arrow.PrimitiveTypes.Float64,
	Int32:   arrow.PrimitiveTypes.Int32,
	Int64:   arrow.PrimitiveTypes.Int64,
	Text:    arrow.BinaryTypes.String,
}

// encodeArrowSchema returns the base64 of an IPC stream that has the columns and no rows.
func encodeArrowSchema(columns []Column) (string, error) {
	fields := make([]arrow.Field, len(columns))
	for i, c := range columns {
		fields[i] = arrow.Field{Name: c.Name, Type: arrowTypes[c.Type]}
		if !c.isTensor() {
			continue
		}
		shape, err := json.Marshal(tensorMetadata{Shape: c.Shape()})
		if err != nil {
			return "", err
		}
		description, err := json.Marshal(c.Quantity)
		if err != nil {
			return "", err
		}
		if c.IsOnMesh() {
			fields[i].Type = arrow.ListOf(fields[i].Type)
			fields[i].Metadata = arrow.NewMetadata([]string{quantityKey}, []string{string(description)})
			continue
		}
		fields[i].Type = arrow.FixedSizeListOf(int32(c.Size()), fields[i].Type)
		fields[i].Metadata = arrow.NewMetadata(
			[]string{ipc.ExtensionTypeKeyName, ipc.ExtensionMetadataKeyName, quantityKey},
			[]string{tensorExtension, string(shape), string(description)})
	}
	var stream bytes.Buffer
	err := ipc.NewWriter(&stream, ipc.WithSchema(arrow.NewSchema(fields, nil))).Close()
	return base64.StdEncoding.EncodeToString(stream.Bytes()), err
}

// decodeFieldMetadata returns the metadata of each field of an encoded Arrow schema, by field name. It walks the
// flatbuffer itself: ipc.NewReader refuses types newer than itself, even in columns that nobody asked for, and
// allocates whatever count a damaged schema declares. It panics on an offset that is out of range.
func decodeFieldMetadata(encoded string) (map[string]map[string]string, error) {
	stream, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return nil, damaged(err)
	}
	// A message starts with its length, after a continuation mark in all but the oldest files.
	message := flatTable{flatbuffers.Table{Bytes: bytes.TrimPrefix(stream, []byte("\xff\xff\xff\xff"))[4:]}}.at(0)
	byField := map[string]map[string]string{}
	for _, field := range message.child(messageHeader).tables(schemaFields) {
		pairs := map[string]string{}
		for _, pair := range field.tables(fieldMetadata) {
			pairs[pair.text(pairKey)] = pair.text(pairValue)
		}
		byField[field.text(fieldName)] = pairs
	}
	return byField, nil
}

type flatTable struct{ flatbuffers.Table }

// at returns the table to which the offset stored at position points.
func (t flatTable) at(position flatbuffers.UOffsetT) flatTable {
	return flatTable{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(position)}}
}

// member returns where a member lies relative to the table, or 0 if it is absent.
func (t flatTable) member(index flatbuffers.VOffsetT) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(slot(index)))
}

// slot returns where a table's list of offsets has that of a member.
func slot(index flatbuffers.VOffsetT) flatbuffers.VOffsetT { return 4 + 2*index }

// child returns a member that is a table.
func (t flatTable) child(index flatbuffers.VOffsetT) flatTable { return t.at(t.Pos + t.member(index)) }

// integers returns a vector whose elements are each that many words of int64, one after another.
func (t flatTable) integers(index flatbuffers.VOffsetT, words int) (values []int64) {
	if offset := t.member(index); offset != 0 {
		for i := range words * t.VectorLen(offset) {
			values = append(values, t.GetInt64(t.Vector(offset)+flatbuffers.UOffsetT(8*i)))
		}
	}
	return values
}

func (t flatTable) text(index flatbuffers.VOffsetT) string {
	if offset := t.member(index); offset != 0 {
		return string(t.ByteVector(t.Pos + offset))
	}
	return ""
}

func (t flatTable) tables(index flatbuffers.VOffsetT) []flatTable {
	var tables []flatTable
	if offset := t.member(index); offset != 0 {
		for i := range t.VectorLen(offset) {
			tables = append(tables, t.at(t.Vector(offset)+flatbuffers.UOffsetT(4*i)))
		}
	}
	return tables
}
