package artifacts

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"
)

// Limits on the schema of an Arrow table.
const (
	maxSchemaDepth   = 16
	maxSchemaEntries = 1 << 20
)

// The positions of further members, from Arrow's Message.fbs and File.fbs.
const (
	messageVersion, messageKind, messageBodyLength                 = 0, 1, 3
	batchLength, batchBuffers, batchCompression, batchViewCounts   = 0, 2, 3, 4
	fieldType, fieldDictionary                                     = 2, 4
	dictionaryID, dictionaryBatch                                  = 0, 1
	footerVersion, footerSchema, footerDictionaries, footerBatches = 0, 1, 2, 3
)

// checkedMessages is an ipc.MessageReader that checks the lengths and counts which Arrow would allocate unseen. Like
// flatTable, it panics on an offset that is out of range.
type checkedMessages struct {
	data *io.SectionReader
	at   int64
	// An IPC file is read through its footer, as polars writes no valid stream before that. schema is then the first
	// message, until it is taken, and places says where the others start.
	isFile bool
	schema []byte
	places []int64
	// views holds the number of fields of string views in each dictionary, by its id, and in a record.
	views map[int64]int
	// dictionariesDue must come before any other message, as Arrow takes whatever comes for one.
	dictionariesDue int
}

// inRecord stands for a record where the id of a dictionary may.
const inRecord = math.MinInt64

func newCheckedMessages(data *io.SectionReader) (*checkedMessages, error) {
	m := &checkedMessages{data: data}
	start, err := m.take(int64(len(arrowMagic)))
	m.at, m.isFile = 0, string(start) == arrowMagic
	if err != nil || !m.isFile {
		return m, err
	}
	return m, m.readFooter()
}

func (m *checkedMessages) readFooter() error {
	const tailBytes = 4 + int64(len(arrowMagic)) // the footer's length and the magic
	const blockWords = 3                         // its offset, and two lengths that the message repeats
	m.at = m.data.Size() - tailBytes
	tail, err := m.take(tailBytes)
	if err != nil || string(tail[4:]) != arrowMagic {
		return errCutOff
	}
	length := int64(binary.LittleEndian.Uint32(tail))
	m.at -= tailBytes + length
	content, err := m.take(length)
	if err != nil {
		return err
	}
	footer := flatTable{flatbuffers.Table{Bytes: content}}.at(0)
	for _, list := range []flatbuffers.VOffsetT{footerDictionaries, footerBatches} {
		for block := range slices.Chunk(footer.integers(list, blockWords), blockWords) {
			m.places = append(m.places, block[0])
		}
	}

	// The schema's message embeds the footer and points into it. A builder counts offsets from the end.
	b := flatbuffers.NewBuilder(len(content))
	footerStart := b.CreateByteVector(content) - flatbuffers.SizeUOffsetT
	b.StartObject(messageBodyLength + 1)
	b.PrependUOffsetTSlot(messageHeader, footerStart-footer.child(footerSchema).Pos, 0)
	b.PrependInt16Slot(messageVersion, footer.GetInt16Slot(slot(footerVersion), 0), 0)
	b.PrependByteSlot(messageKind, byte(ipc.MessageSchema), 0)
	b.Finish(b.EndObject())
	m.schema = b.FinishedBytes()
	return nil
}

func (*checkedMessages) Retain()  {}
func (*checkedMessages) Release() {}

func (m *checkedMessages) take(n int64) ([]byte, error) {
	if n < 0 || m.at < 0 || n > m.data.Size()-m.at {
		return nil, errCutOff
	}
	content := make([]byte, n)
	_, err := io.ReadFull(io.NewSectionReader(m.data, m.at, n), content)
	m.at += n
	return content, err
}

// nextDescription returns what stands before the body of the next message, or io.EOF.
func (m *checkedMessages) nextDescription() ([]byte, error) {
	if schema := m.schema; schema != nil {
		m.schema = nil
		return schema, nil
	}
	if m.isFile {
		if len(m.places) == 0 {
			return nil, io.EOF
		}
		m.at, m.places = m.places[0], m.places[1:]
	}
	prefix, err := m.take(8) // a continuation mark and a length
	if err != nil {
		return nil, err
	}
	length := int64(binary.LittleEndian.Uint32(prefix[4:]))
	if length == 0 && !m.isFile { // the mark that ends a stream
		return nil, io.EOF
	}
	return m.take(length)
}

// Message returns the next message, or io.EOF after the last.
func (m *checkedMessages) Message() (*ipc.Message, error) {
	description, err := m.nextDescription()
	if err != nil {
		return nil, err
	}
	root := flatTable{flatbuffers.Table{Bytes: description}}.at(0)
	body, err := m.take(root.GetInt64Slot(slot(messageBodyLength), 0))
	if err != nil {
		return nil, err
	}
	message := ipc.NewMessage(memory.NewBufferBytes(description), memory.NewBufferBytes(body))
	header, kind := root.child(messageHeader), message.Type()
	switch {
	case kind == ipc.MessageSchema && m.views == nil:
		return message, m.checkSchema(header)
	case kind == ipc.MessageDictionaryBatch:
		m.dictionariesDue--
		views := m.views[header.GetInt64Slot(slot(dictionaryID), 0)]
		return message, checkBatch(header.child(dictionaryBatch), body, views)
	case kind == ipc.MessageRecordBatch && m.dictionariesDue <= 0:
		return message, checkBatch(header, body, m.views[inRecord])
	}
	return nil, errors.New("its messages are out of order")
}

func checkBatch(batch flatTable, body []byte, views int) error {
	if rows := batch.GetInt64Slot(slot(batchLength), 0); rows < 0 || rows > maxRows {
		return fmt.Errorf("it declares %d rows, and the limit is %d", rows, maxRows)
	}
	counts := batch.integers(batchViewCounts, 1)
	if len(counts) != views {
		return fmt.Errorf("it describes %d of its %d columns of text", len(counts), views)
	}
	for _, buffers := range counts {
		if buffers < 0 || buffers > int64(len(batch.Bytes)) {
			return fmt.Errorf("it declares %d buffers of text", buffers)
		}
	}
	const mostCompression = 1 << 16 // zstd stores 128 KiB of one byte in four
	for buffer := range slices.Chunk(batch.integers(batchBuffers, 2), 2) {
		offset, length := buffer[0], buffer[1]
		if offset < 0 || length < 0 || length > int64(len(body))-offset {
			return errors.New("a buffer lies outside its message")
		}
		if batch.member(batchCompression) == 0 || length == 0 {
			continue
		}
		if size := int64(binary.LittleEndian.Uint64(body[offset:])); size > mostCompression*length {
			return fmt.Errorf("it declares that %d bytes unpack to %d", length, size)
		}
	}
	return nil
}

func (m *checkedMessages) checkSchema(schema flatTable) error {
	room := maxSchemaEntries - len(schema.tables(schemaMetadata))
	if !fieldsFit(schema.tables(schemaFields), maxSchemaDepth, &room) {
		return fmt.Errorf("its schema has more than %d entries or %d levels, which is the limit",
			maxSchemaEntries, maxSchemaDepth)
	}
	m.views = map[int64]int{inRecord: 0}
	m.countViews(schema.tables(schemaFields), inRecord)
	m.dictionariesDue = len(m.views) - 1
	return nil
}

// countViews adds fields whose values lie in a record or a dictionary, unless they name a dictionary of their own.
func (m *checkedMessages) countViews(fields []flatTable, within int64) {
	const binaryView, stringView = 23, 24 // in Schema.fbs
	for _, field := range fields {
		id := within
		if field.member(fieldDictionary) != 0 {
			dictionary := field.child(fieldDictionary)
			id = dictionary.GetInt64Slot(slot(dictionaryID), 0)
			m.views[id] = 0
		}
		if kind := field.GetByteSlot(slot(fieldType), 0); kind == binaryView || kind == stringView {
			m.views[id]++
		}
		m.countViews(field.tables(fieldChildren), id)
	}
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
