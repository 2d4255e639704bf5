package fnm

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/sirupsen/logrus"

	"fnmflow/fnm/memory"
	"fnmflow/fnm/pilot"
	"fnmflow/fnm/train"
	"fnmflow/fnm/validation"
	"fnmflow/internal/bytesize"
	"fnmflow/internal/durable"
)

// AvailableMemory returns the bytes that this process may use: the least of nine tenths of the machine's memory, the
// limit of its control group and its Slurm allocation.
func AvailableMemory() int { return memory.Available() }

// LimitHeap makes Go collect garbage soon enough for the whole process to stay within so many bytes.
func LimitHeap(bytes int) { memory.LimitHeap(bytes) }

// A budget says where the rows lie in training.
type budget struct {
	rows    int  // their bytes
	streams bool // from disk
}

// fitMemory sets the budget and the threads, or refuses the model.
func (t *training) fitMemory() error {
	rows, width := t.rows.Len(), t.model.task().RowWidth()
	t.job.Machine = Machine(t.Device, t.Threads)
	need, err := t.untrained.Need(rows, t.job.Symmetries, t.job.Machine)
	if err != nil {
		return fmt.Errorf("%v: %w", t.rows.Files, err)
	}
	t.budget = budget{}
	if need.RowsAtOnce > 0 {
		t.budget.rows = 4 * rows * width
	}
	limit := cmp.Or(t.Memory, memory.Available())
	share := limit / max(t.Jobs, 1)
	kept, reading := t.bookkeeping()
	fixed, ofRows := kept+max(reading, need.Bytes), t.budget.rows
	if memory.Process(fixed+ofRows) > share && 0 < need.RowsAtOnce && need.RowsAtOnce < rows {
		ofRows = min(ofRows, train.SpillMemory(rows, width, need.RowsAtOnce))
		t.budget.streams = ofRows < t.budget.rows
	}
	t.job.Memory = memory.Process(fixed + ofRows)
	if t.job.Memory > limit {
		return fmt.Errorf("%v: training this %s model on %d rows needs about %v of memory, and may use %v; "+
			"lower %s, or raise --memory", t.rows.Files, t.model.Name(), rows, bytesize.Size(t.job.Memory),
			bytesize.Size(limit), strings.Join(slices.Concat(need.Lower, []string{"--n"}), ", "))
	}
	withThreads := func(threads int) int { return memory.Process(fixed + ofRows + (threads-1)*need.PerThread) }
	t.job.Threads = cmp.Or(t.Threads, runtime.GOMAXPROCS(0))
	for withThreads(t.job.Threads) > limit {
		t.job.Threads--
	}
	if t.Budgeted != nil {
		t.Budgeted(max(share, withThreads(t.job.Threads)))
	}
	return nil
}

// bookkeeping returns the bytes that any model takes throughout, for its files, its lists of rows and its statistics,
// and those that it takes only to read the rows.
func (t *training) bookkeeping() (kept, reading int) {
	const perListedRow, perRepeatableRow = 12, 56 // to choose rows, and to find those that several files have
	const perValue = 16 * 8                       // statistics, their copy in the file, and a sample on its way
	m, files := t.model, t.rows.Files
	for _, file := range files {
		open, scan := file.Memory(validation.Columns(m.task(), files))
		kept, reading = kept+open, max(reading, scan)
	}
	kept += perListedRow * files.Rows()
	kept += 4 * t.coarse.Len() * m.task().RowWidth()
	if len(files) > 1 {
		reading += perRepeatableRow * files.Rows()
	}
	kept += (perValue + 8*len(t.job.Symmetries)) * m.task().RowWidth()
	remembered, surveying := m.Memory(files, t.rows.Len())
	return kept + remembered, reading + surveying + pilot.Memory(m.Inputs, m.Outputs)
}

// newSpill returns the place for rows that do not fit in memory.
func (t *training) newSpill() (*train.Spill, error) {
	logrus.Infof("%v of rows do not fit in memory beside the model, and stream from disk", bytesize.Size(t.budget.rows))
	scratch, err := durable.NewScratch(t.Scratch)
	return &train.Spill{Scratch: scratch, Width: t.model.task().RowWidth()}, err
}
