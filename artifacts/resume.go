package artifacts

import (
	"bufio"
	"encoding/gob"
	"io"
	"os"

	"github.com/sirupsen/logrus"
	"github.com/zeebo/xxh3"

	"fnmflow/internal/durable"
	"fnmflow/internal/lists"
)

// A Checkpoint keeps a snapshot of a job's progress beside the job's output. It is named here for programs outside
// this module, which give one to fnm.Train.
type Checkpoint = durable.Checkpoint

// NewCheckpoint returns the checkpoint of the job that writes output. key describes all that the job's bytes depend on.
func NewCheckpoint(output string, key func() (string, error)) *Checkpoint {
	return durable.NewCheckpoint(output, key)
}

// A writerState, followed by the chunks, is all that a Writer needs to go on, besides the groups that it has written.
type writerState struct {
	Groups       []groupRecord
	Failed       int
	FirstFailure string
	Lists        []listState
	// The chunks hold the Rows that are in no group yet.
	Rows       int
	ChunkBytes []int
}

// cutTo forgets all rows but those of the first groups.
func (s *writerState) cutTo(groups int) {
	s.Groups, s.Failed, s.Rows, s.ChunkBytes = s.Groups[:groups], 0, 0, nil
	if groups > 0 {
		s.Failed = s.Groups[groups-1].Failed
	}
	if s.Failed == 0 {
		s.FirstFailure = ""
	}
	written := s.written()
	for i := range s.Lists {
		s.Lists[i].Lengths = nil
		if s.Lists[i].FirstRow >= written {
			s.Lists[i].First = nil
		}
	}
}

func (s *writerState) written() (rows int) {
	for _, g := range s.Groups {
		rows += g.Rows
	}
	return rows
}

// StateBytes returns about how much SaveState would write.
func (w *Writer) StateBytes() int {
	const recordBytes, lengthBytes = 24, 4
	records := len(w.encoder.groups) * (len(w.chunks) + 1)
	lengths := w.Rows() * len(w.sampled)
	return records*recordBytes + lengths*lengthBytes + w.bufferedBytes()
}

// SaveState writes what Resume needs. From now on the unfinished file outlives Discard and the process. It is not
// synced, as Resume checks it.
func (w *Writer) SaveState(out io.Writer) error {
	if w.err == nil {
		w.err = w.encoder.sink.out.Flush()
	}
	if w.err == nil {
		w.err = w.pending.Keep()
	}
	if w.err != nil {
		return w.err
	}
	state := writerState{
		Groups:       w.encoder.groups,
		Failed:       w.failed,
		FirstFailure: w.firstFailure,
		Lists:        w.lists,
		Rows:         w.rows,
	}
	for _, chunk := range w.chunks {
		state.ChunkBytes = append(state.ChunkBytes, len(chunk))
	}
	err := gob.NewEncoder(out).Encode(state)
	for _, chunk := range w.chunks {
		if err == nil {
			_, err = out.Write(chunk) // gob would copy it
		}
	}
	return err
}

// Resume makes a new Writer go on from the state of one with the same header. Rows then tells how far it got, as it
// drops all from the first damaged row group on.
func (w *Writer) Resume(saved *bufio.Reader) error {
	var state writerState
	if err := gob.NewDecoder(saved).Decode(&state); err != nil {
		return err
	}
	path := durable.KeptPath(w.path)
	if intact := intactGroups(path, state.Groups); intact < len(state.Groups) {
		logrus.Warnf("%s: is missing or damaged; keeping %d of its %d row groups", path, intact, len(state.Groups))
		state.cutTo(intact)
	}
	w.rows, w.written, w.lists = state.Rows, state.written(), state.Lists
	w.failed, w.firstFailure = state.Failed, state.FirstFailure
	for i, size := range state.ChunkBytes {
		w.chunks[i] = lists.Resized(w.chunks[i], size)
		if _, err := io.ReadFull(saved, w.chunks[i]); err != nil {
			return err
		}
	}
	if len(state.Groups) == 0 {
		return nil
	}
	last := state.Groups[len(state.Groups)-1]
	kept, err := durable.ReopenKept(w.path, last.End)
	if err != nil {
		return err
	}
	w.pending.Discard()
	w.pending = kept
	e := w.encoder
	e.groups, e.sink.offset = state.Groups, last.End
	e.sink.out.Reset(kept)
	e.sink.group.Reset()
	return nil
}

// intactGroups returns the number of groups, from the first on, whose bytes the file still has.
func intactGroups(path string, groups []groupRecord) int {
	file, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer closeInput(file)
	hasher, buffer, start := xxh3.New(), make([]byte, 1<<16), int64(0)
	for i, g := range groups {
		hasher.Reset()
		_, err := io.CopyBuffer(hasher, io.LimitReader(file, g.End-start), buffer)
		if err != nil || hasher.Sum64() != g.Hash {
			return i
		}
		start = g.End
	}
	return len(groups)
}
