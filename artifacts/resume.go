package artifacts

import (
	"io"
	"os"
	"slices"

	"github.com/sirupsen/logrus"
	"github.com/zeebo/xxh3"
)

// keptRowsPath is where an unfinished data set lies once its job has saved its progress.
func keptRowsPath(output string) string { return CheckpointPath(output) + ".rows" }

// A WriterState is all that a Writer needs to go on, besides the row groups that it has written. It can be gob-encoded.
type WriterState struct {
	Groups []groupRecord
	// Chunks holds the Rows that are in no group yet.
	Chunks [][]byte
	Rows   int
	// FirstFailure is that of the Groups.
	FirstFailure string
}

// StateBytes returns about how large the State is.
func (w *Writer) StateBytes() int {
	const recordBytes = 24
	size := len(w.encoder.groups) * (len(w.chunks) + 1) * recordBytes
	for _, chunk := range w.chunks {
		size += len(chunk)
	}
	return size
}

// State returns what Resume needs, which lasts until the next Append. From now on the unfinished file outlives Discard
// and the process. It is not synced, as Resume checks it.
func (w *Writer) State() (WriterState, error) {
	if w.err == nil {
		w.err = w.encoder.sink.out.Flush()
	}
	if w.err == nil {
		w.err = w.pending.keepAs(keptRowsPath(w.path))
	}
	return WriterState{w.encoder.groups, w.chunks, w.rows, w.firstFailure}, inFile(w.path, w.err)
}

// Resume makes a new Writer go on from the State of one with the same header. Rows then tells how far it got, as it
// drops all from the first damaged row group on. The zero state removes what another job left.
func (w *Writer) Resume(state WriterState) error {
	path := keptRowsPath(w.path)
	intact := intactGroups(path, state.Groups)
	if len(intact) < len(state.Groups) {
		logrus.Warnf("%s: is missing or damaged; keeping %d of its %d row groups", path, len(intact), len(state.Groups))
	} else if state.Rows > 0 {
		w.chunks, w.rows = state.Chunks, state.Rows
	}
	if len(intact) == 0 {
		_ = os.Remove(path) // there is usually none
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return inFile(path, err)
	}
	w.pending.discard()
	w.pending = &pendingFile{File: file, path: path, destination: w.path, kept: true}
	e := w.encoder
	e.groups, e.sink.offset = intact, intact[len(intact)-1].End
	e.sink.out.Reset(file)
	e.sink.group.Reset()
	for _, g := range intact {
		w.written += g.Rows
	}
	if w.failed = intact[len(intact)-1].Failed; w.failed > 0 {
		w.firstFailure = state.FirstFailure
	}
	return inFile(path, file.Truncate(e.sink.offset))
}

// intactGroups returns the groups, from the first on, whose bytes the file still has.
func intactGroups(path string, groups []groupRecord) []groupRecord {
	if len(groups) == 0 {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer closeInput(file)
	hasher, buffer, start := xxh3.New(), make([]byte, snapshotBuffer), int64(0)
	for i, g := range groups {
		hasher.Reset()
		if _, err := io.CopyBuffer(hasher, io.LimitReader(file, g.End-start), buffer); err != nil || hasher.Sum64() != g.Hash {
			return slices.Clip(groups[:i])
		}
		start = g.End
	}
	return groups
}
