package train

import (
	"cmp"
	"encoding/binary"
	"io"
	"slices"

	"fnmflow/internal/compute"
	"fnmflow/internal/durable"
	"fnmflow/internal/lists"
)

// A position says how far a run has come.
type position struct {
	Steps, Step int64
	FirstLoss   float64
	// Drawn tells that the step has its rows already.
	Drawn bool
	// Spent is the nanoseconds of all steps so far, and Times holds those of the latest.
	Spent int64
	Times [1024]int64
}

// Resume makes [Trainer.Run] save its progress to the checkpoint, and go on from what that holds. It returns the steps
// of the saved run, which Run must be given, and how many of them are done. Without such a run they are 0.
func (t *Trainer) Resume(c *durable.Checkpoint) (steps, done int, err error) {
	t.checkpoint = c
	_, err = c.Load(func(r io.Reader) error {
		if err := t.begin(); err != nil {
			return err
		}
		var bytes []byte
		return t.transfer(&mover{device: t.device, move: func(data any) error {
			bytes = lists.Resized(bytes, binary.Size(data))
			_, errRead := io.ReadFull(r, bytes)
			_, err := binary.Decode(bytes, binary.LittleEndian, data)
			return cmp.Or(errRead, err)
		}})
	})
	return int(t.at.Steps), int(t.at.Step), err
}

func (t *Trainer) save() error {
	if err := t.endBurst(); err != nil {
		return err
	}
	return t.checkpoint.Save(func(w io.Writer) error {
		var bytes []byte // binary.Write would leave as much garbage as the state is large
		return t.transfer(&mover{device: t.device, saving: true, move: func(data any) (err error) {
			if bytes, err = binary.Append(bytes[:0], binary.LittleEndian, data); err == nil {
				_, err = w.Write(bytes)
			}
			return err
		}})
	})
}

// transfer saves or loads all that the rest of a run depends on.
func (t *Trainer) transfer(m *mover) error {
	random, err := t.order.source.MarshalBinary()
	hasBest := t.best.weights != nil
	m.values(&t.at, random, &t.order.drawn, &t.updater.bases.due, &hasBest)
	moveSlice(m, t.rows)
	moveSlice(m, t.order.rows)
	for _, variable := range slices.Concat(t.Weights.Tensors(), t.updater.state) {
		m.variable(variable)
	}
	if hasBest && !m.saving {
		err = cmp.Or(err, t.keep(make([]float32, len(t.data.Validation)))) // as room for what follows
	}
	moveSlice(m, t.best.losses)
	for _, values := range t.best.weights {
		moveSlice(m, values)
	}
	return cmp.Or(err, m.err, t.order.source.UnmarshalBinary(random))
}

// A mover carries values to a snapshot or from it, a piece at a time, so that it needs no copy of them. It keeps its first error.
type mover struct {
	device compute.Device
	saving bool
	move   func(data any) error
	err    error
	buffer [piece]float32
}

const piece = 1 << 13

// values takes pointers and slices.
func (m *mover) values(all ...any) {
	for _, data := range all {
		if m.err == nil {
			m.err = m.move(data)
		}
	}
}

func moveSlice[T float32 | int32](m *mover, values []T) {
	for part := range slices.Chunk(values, piece) {
		m.values(part)
	}
}

func (m *mover) variable(t compute.Tensor) {
	for first, end := 0, t.Len(); first < end; first += piece {
		values := m.buffer[:min(piece, end-first)]
		part := compute.Tensor{Buffer: t.Buffer, Offset: t.Offset + first, Shape: compute.Shape{{Label: 'i', Size: len(values), Stride: 1}}}
		if m.saving {
			m.err = cmp.Or(m.err, m.device.Read(values, part))
		}
		m.values(values)
		if !m.saving {
			m.device.Write(part, values)
		}
	}
}
