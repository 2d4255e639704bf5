package artifacts

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"
)

// Limits on the schema of an Arrow table.
const (
	maxSchemaDepth   = 16
	maxSchemaEntries = 1 << 20
)

// checkedMessages is an ipc.MessageReader that checks the lengths and counts which Arrow would allocate unseen. An IPC
// file is read as the stream that it holds. Like flatTable, it panics on an offset that is out of range.
type checkedMessages struct {
	data *io.SectionReader
	at   int64
}

func newCheckedMessages(data *io.SectionReader) *checkedMessages {
	m := &checkedMessages{data: data}
	if start, err := m.take(8); err != nil || string(start[:len(arrowMagic)]) != arrowMagic {
		m.at = 0
		return m
	}
	// Some writers pad the magic with zeros to 64 bytes.
	for word, err := m.take(8); err == nil && m.at <= 64 && binary.LittleEndian.Uint64(word) == 0; {
		word, err = m.take(8)
	}
	m.at -= 8
	return m
}

func (*checkedMessages) Retain()  {}
func (*checkedMessages) Release() {}

func (m *checkedMessages) take(n int64) ([]byte, error) {
	if n < 0 || n > m.data.Size()-m.at {
		return nil, errCutOff
	}
	content := make([]byte, n)
	_, err := io.ReadFull(io.NewSectionReader(m.data, m.at, n), content)
	m.at += n
	return content, err
}

// Message returns the next message, or io.EOF at the mark that ends the stream.
func (m *checkedMessages) Message() (*ipc.Message, error) {
	const bodyLength = 3     // in Message.fbs
	prefix, err := m.take(8) // a continuation mark and a length
	if err != nil {
		return nil, err
	}
	length := int64(binary.LittleEndian.Uint32(prefix[4:]))
	if length == 0 {
		return nil, io.EOF
	}
	description, err := m.take(length)
	if err != nil {
		return nil, err
	}
	root := flatTable{flatbuffers.Table{Bytes: description}}.at(0)
	body, err := m.take(root.GetInt64Slot(4+2*bodyLength, 0))
	if err != nil {
		return nil, err
	}
	message := ipc.NewMessage(memory.NewBufferBytes(description), memory.NewBufferBytes(body))
	if message.Type() == ipc.MessageSchema {
		schema, room := root.at(root.Pos+root.member(messageHeader)), maxSchemaEntries
		if room -= len(schema.tables(schemaMetadata)); !fieldsFit(schema.tables(schemaFields), maxSchemaDepth, &room) {
			return nil, fmt.Errorf("its schema has more than %d entries or %d levels, which is the limit", maxSchemaEntries, maxSchemaDepth)
		}
	}
	return message, nil
}

// fieldsFit visits each field and metadata entry that a schema declares, and takes them from room.
func fieldsFit(fields []flatTable, depth int, room *int) bool {
	for _, field := range fields {
		*room -= 1 + len(field.tables(fieldMetadata))
		if depth == 0 || *room < 0 || !fieldsFit(field.tables(fieldChildren), depth-1, room) {
			return false
		}
	}
	return true
}
