package fnm

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"

	"github.com/sirupsen/logrus"

	"fnmflow/fnm/gp"
	"fnmflow/fnm/projection"
	"fnmflow/fnm/recall"
	"fnmflow/fnm/support"
	"fnmflow/fnm/train"
	"fnmflow/internal/compute/cpu"
	"fnmflow/internal/durable"
	"fnmflow/quantity"
)

// A budget says how training keeps within its memory.
type budget struct {
	total   int  // the estimate of its peak
	rows    int  // the bytes of the encoded rows
	streams bool // they lie on disk
	threads int  // of a Gaussian process
}

// A need holds bytes that are taken all along, and those of three phases. Validating takes less than the last two.
type need struct{ always, reading, fitting, saving int }

// peak returns the memory of the process, if so many bytes of rows are held while reading and fitting.
func (n need) peak(rows int) int {
	const runtimeAndGarbage = 14 << 20
	live := n.always + max(n.reading+rows, n.fitting+rows, n.saving)
	return outsideHeap + runtimeAndGarbage + live + live/slack
}

// slack is the bytes for each that the collector needs in order not to run all the time.
const slack = 16

// fitMemory sets the budget for at most so many rows, or refuses the model. It reads none.
func (j *job) fitMemory(rows int) error {
	m, limit := j.model, cmp.Or(j.Memory, AvailableMemory())
	if rows = max(rows, 1); m.Kind == GaussianProcess {
		rows = min(rows, gp.MaxRows) // more are refused once they are counted
	}
	n, b := j.needOfRows(rows), budget{rows: 4 * rows * m.rowWidth()}
	bare := need{}.peak(0)
	ofRows := n.peak(0) - bare // what fewer rows would shrink
	further := 0               // bytes for each thread after the first
	switch m.Kind {
	case Mean:
		b.rows = 0
	case GaussianProcess:
		var first int
		first, further = gp.Need(m.Inputs, m.Outputs, rows)
		n.fitting += first
	default:
		if err := j.addNetwork(&n, rows); err != nil {
			return err
		}
	}
	b.total = n.peak(b.rows)
	share := limit / max(j.Jobs, 1)
	if m.Kind == GaussianProcess || m.Kind == LeraySchauder { // these need all rows at once
		ofRows += b.rows
	} else if b.total > share {
		n.fitting += train.SpillMemory(rows, m.rowWidth(), min(j.recipe.Batch, rows))
		b.streams, b.total = n.peak(0) < b.total, min(b.total, n.peak(0))
	}
	if b.total > limit {
		return fmt.Errorf("%v: training this %s model on %d rows needs about %v of memory, and may use %v; lower %s, or raise --memory",
			j.files, m.Name(), rows, size(b.total), size(limit), j.flagsToLower(ofRows > max(b.total-bare, limit)/2))
	}
	if further > 0 {
		b.threads = min(cmp.Or(j.Threads, runtime.GOMAXPROCS(0)), 1+(limit-b.total)/(further+further/slack))
	}
	if j.budget = b; j.Budgeted != nil {
		j.Budgeted(min(limit, max(share, b.total+max(b.threads-1, 0)*(further+further/slack))))
	}
	return nil
}

// flagsToLower names what would let a model fit that does not.
func (j *job) flagsToLower(mostlyRows bool) string {
	switch {
	case isCard(j.Device) && j.model.hasNetwork() && !mostlyRows:
		return fmt.Sprintf("the %v of the card's driver with --device %s", size(driverMemory), CPU)
	case mostlyRows || j.Kind == Mean || j.Kind == GaussianProcess:
		return "--n"
	case j.isProjection():
		return "--batch, --width, --layers, --degree or --centres"
	}
	return "--batch, --width, --layers or --modes"
}

// rowWidth returns the number of values in a row.
func (m *Model) rowWidth() (width int) {
	for _, q := range slices.Concat(m.Inputs, m.Outputs) {
		width += q.Size()
	}
	return width
}

// needOfRows returns what any model takes for its files, its lists of rows, its statistics and its symmetries.
func (j *job) needOfRows(rows int) (n need) {
	const hash, order, statistics = 8, 4, 12 * 8 // for a row, for a row, and for a value
	const repeats = 56                           // for a row, to find those that several files have
	m := j.model
	_, columns := m.checks(j.files)
	for _, file := range j.files {
		open, scan := file.Memory(columns)
		n.always, n.reading = n.always+open, max(n.reading, scan)
	}
	n.always += hash*rows + statistics*m.rowWidth()
	n.reading += m.pilotMemory()
	n.saving = n.reading + hash*rows + statistics*m.rowWidth()/2
	n.reading += max(3*order*j.files.Rows()-hash*rows+2*rows, order*j.files.Rows()+(order+2)*rows) // choosing rows, or listing them
	surveying, kept := support.Memory(m.Inputs, rows)
	if m.parameters(j.files...) != nil {
		kept += 2 * hash * rows // with the copy in the file
	}
	n.reading += surveying
	n.always += kept + recall.Bytes
	if len(j.files) > 1 {
		n.reading += j.files.Rows() * repeats
	}
	if n.fitting = order*rows + int(6*order*j.recipe.validation*float64(rows)); j.TimeLimit > 0 {
		n.fitting += order * rows // for the trial
	}
	sources := map[*int]bool{}
	for _, t := range slices.Concat(j.recipe.symmetries...) {
		if n.always += 8 * (len(t.Matrix) + len(t.Offset)); !sources[&t.Source[0]] {
			sources[&t.Source[0]], n.always = true, n.always+8*len(t.Source)
		}
	}
	return n
}

// addNetwork adds the weights, the optimiser, the activations, the copy of the best weights and the tables of a projection.
func (j *job) addNetwork(n *need, rows int) error {
	m := j.model
	unscaled := func(quantities []quantity.Quantity) (columns []train.Column) {
		for _, q := range quantities {
			columns = append(columns, train.Column{Quantity: q, Scaling: train.Unscaled(q)})
		}
		return columns
	}
	_, reads := m.design.network()
	device, err := cpu.New(j.Threads)
	if err != nil {
		return err
	}
	defer device.Close()
	data := train.Data{Inputs: unscaled(reads), Outputs: unscaled(m.Outputs), Symmetries: j.recipe.symmetries}
	trainer := j.newTrainer(device, data, min(j.recipe.Batch, rows))
	weights, staged, computing := 4*trainer.Weights.Len(), 4*trainer.Batch*m.rowWidth(), driverMemory
	if !isCard(j.Device) {
		computing = device.Need(trainer.Graphs()...)
	}
	n.fitting, n.saving = n.fitting+computing+staged+weights, n.saving+2*weights
	if m.Kind == LeraySchauder {
		nets := 8 * m.projection.Centres * m.rowWidth()
		n.always, n.saving = n.always+nets+rows*(4*m.projection.Centres+8), n.saving+nets
	}
	degrees, search := slices.Concat(m.projection.InputDegrees, m.projection.OutputDegrees), 0
	for i, q := range slices.Concat(m.Inputs, m.Outputs)[:len(degrees)] {
		table := projection.TableBytes(q, degrees[i])
		if n.always += table; j.choosesDegrees() && i >= len(m.Inputs) && q.IsField() {
			table = max(table, projection.TableBytes(q, projection.HighestDegree(q, projection.MaxDimension)))
		}
		search = max(search, 3*table+8*misfitRows*m.rowWidth())
	}
	n.reading += search
	return nil
}

// newSpill returns the place for rows that do not fit in memory, or nil if they do.
func (j *job) newSpill() (*train.Spill, error) {
	if !j.budget.streams {
		return nil, nil
	}
	logrus.Infof("%v of rows do not fit in memory beside the model, and stream from disk", size(j.budget.rows))
	scratch, err := durable.NewScratch(j.Scratch)
	return &train.Spill{Scratch: scratch, Width: j.model.rowWidth()}, err
}
