package solve

import (
	"context"
	"errors"
	"time"

	"fnmflow/artifacts"
	"fnmflow/quantity"
	"fnmflow/solvers/problem"
	"fnmflow/stages/internal/cli"
)

// A sweep hands the rows from first up to end to the pool, and writes each as soon as all before it are written.
// The row at position i has the slot i mod len(slots), from when it is started until it is written.
type sweep struct {
	stage      *cli.Stage
	params     *artifacts.Dataset
	job        problem.Job
	first, end int
	pool       *pool
	writer     *artifacts.Writer
	names      artifacts.RowNames
	integers   []string // the names of the job's, in order
	// started is the position of the next row to start, and waiting counts the solved rows that are not yet written.
	started, waiting int
	advance          func(int)
	progress
}

// written returns the position of the next row to write.
func (s *sweep) written() int { return s.first + s.writer.Rows() }

func (s *sweep) slotOf(position int) *slot { return &s.pool.slots[position%len(s.pool.slots)] }

// run returns soon after ctx is cancelled, without waiting for the rows that are being solved.
func (s *sweep) run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.pool.start(ctx)
	defer close(s.pool.todo)
	// A save may fall due while every thread is in a long row.
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	writeUpTo := func(position int) error {
		for s.written() < position && ctx.Err() == nil {
			var err error
			select {
			case solved := <-s.pool.solved:
				err = s.receive(solved)
			case <-ticker.C:
				err = s.saveIfDue()
			case <-ctx.Done():
			}
			if err != nil {
				return err
			}
		}
		return ctx.Err()
	}

	s.started, s.advance = s.written(), s.stage.Progress("solving", s.end-s.first)
	s.advance(s.writer.Rows())
	err := s.params.ScanRange(quantity.Names(s.job.Inputs), s.started, s.end, func(batch *artifacts.Batch) error {
		for row := range batch.Len() {
			if err := writeUpTo(s.started + 1 - len(s.pool.slots)); err != nil {
				return err
			}
			if err := s.start(batch, row); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = writeUpTo(s.end)
	}
	if errors.Is(err, context.Canceled) {
		return errors.Join(err, s.saveAll())
	}
	return err
}

// start gives a row of the batch to the pool, unless an earlier run has solved it.
func (s *sweep) start(batch *artifacts.Batch, row int) error {
	slot := s.slotOf(s.started)
	earlier, isSolved := s.ahead[s.started]
	delete(s.ahead, s.started)
	s.started++
	if isSolved {
		slot.row, slot.took = earlier, 0
		return s.receive(slot)
	}
	slot.row = artifacts.Row{ID: batch.IDs[row], Failure: batch.Failures[row]}
	slot.input = AppendInput(slot.input[:0], batch, row)
	if s.job.Collects != nil {
		slot.input = append(slot.input, float64(batch.Rows[row]))
	}
	for _, name := range s.integers {
		slot.row.Integers = append(slot.row.Integers, s.job.Integers[name][batch.Rows[row]])
	}
	s.pool.todo <- slot
	return nil
}

func (s *sweep) note(solved *slot) {
	solved.done, s.unsaved = true, true
	s.waiting++
	s.rowBytes = 0
	for _, values := range solved.row.Values {
		s.rowBytes += 8 * len(values)
	}
	s.solving += solved.took
	s.advance(1)
}

// receive takes a solved row and writes the rows that waited for it.
func (s *sweep) receive(solved *slot) error {
	s.note(solved)
	for next := s.slotOf(s.written()); next.done; next = s.slotOf(s.written()) {
		if err := s.writer.Append(s.names.Apply(next.row, s.written())); err != nil {
			return err
		}
		next.done = false
		s.waiting--
		if err := s.saveIfDue(); err != nil {
			return err
		}
	}
	return nil
}
