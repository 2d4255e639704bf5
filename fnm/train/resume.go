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
func (t *Trainer) Resume(checkpoint *durable.Checkpoint) (steps, done int, err error) {
	t.checkpoint = checkpoint
	_, err = checkpoint.Load(func(r io.Reader) error {
		if err := t.begin(); err != nil {
			return err
		}
		var bytes []byte
		return t.transfer(&stateCodec{device: t.device, code: func(data any) error {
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
		return t.transfer(&stateCodec{device: t.device, saving: true, code: func(data any) (err error) {
			if bytes, err = binary.Append(bytes[:0], binary.LittleEndian, data); err == nil {
				_, err = w.Write(bytes)
			}
			return err
		}})
	})
}

// transfer saves or loads all that the rest of a run depends on.
func (t *Trainer) transfer(c *stateCodec) error {
	random, err := t.order.source.MarshalBinary()
	hasBest := t.best.weights != nil
	c.values(&t.at, random, &t.order.drawn, &t.updater.bases.due, &hasBest)
	codeSlice(c, t.rows)
	codeSlice(c, t.order.rows)
	for _, variable := range slices.Concat(t.Weights.Tensors(), t.updater.state) {
		c.variable(variable)
	}
	if hasBest && !c.saving {
		err = cmp.Or(err, t.keep(make([]float32, len(t.data.Validation)))) // as room for what follows
	}
	codeSlice(c, t.best.losses)
	for _, values := range t.best.weights {
		codeSlice(c, values)
	}
	return cmp.Or(err, c.err, t.order.source.UnmarshalBinary(random))
}

// A stateCodec writes values to a snapshot or reads them from it, a piece at a time, so that it needs no copy of them.
// It keeps its first error.
type stateCodec struct {
	device compute.Device
	saving bool
	code   func(data any) error
	err    error
	buffer [piece]float32
}

const piece = 1 << 13

// values takes pointers and slices.
func (c *stateCodec) values(all ...any) {
	for _, data := range all {
		if c.err == nil {
			c.err = c.code(data)
		}
	}
}

func codeSlice[T float32 | int32](c *stateCodec, values []T) {
	for part := range slices.Chunk(values, piece) {
		c.values(part)
	}
}

func (c *stateCodec) variable(t compute.Tensor) {
	for first, end := 0, t.Len(); first < end; first += piece {
		values := c.buffer[:min(piece, end-first)]
		run := compute.Shape{{Label: 'i', Size: len(values), Stride: 1}}
		part := compute.Tensor{Buffer: t.Buffer, Offset: t.Offset + first, Shape: run}
		if c.saving {
			c.err = cmp.Or(c.err, c.device.Read(values, part))
		}
		c.values(values)
		if !c.saving {
			c.device.Write(part, values)
		}
	}
}
