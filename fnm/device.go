package fnm

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"fnmflow/fnm/train"
	"fnmflow/internal/compute"
	"fnmflow/internal/compute/cpu"
	"fnmflow/internal/compute/gpu"
)

// The devices. Their results agree to rounding. A Gaussian process and the mean always use the processor.
const (
	Auto   = "auto" // the same as CPU
	CPU    = "cpu"
	CUDA   = gpu.CUDA
	OpenCL = gpu.OpenCL
)

// driverMemory is the bytes of the host's memory that a card's driver and compiler take.
const driverMemory = 1 << 30

// CheckDevice returns an error unless name is one of the devices, or empty for CPU.
func CheckDevice(name string) error {
	if all := []string{Auto, CPU, CUDA, OpenCL}; name != "" && !slices.Contains(all, name) {
		return fmt.Errorf("unknown device %q; the choices are %s", name, strings.Join(all, ", "))
	}
	return nil
}

func isCard(name string) bool { return name == CUDA || name == OpenCL }

func (m *Model) hasNetwork() bool { return m.Kind != GaussianProcess && m.Kind != Mean }

// openDevice returns the named device, which the caller must Close.
func openDevice(name string, threads int) (compute.Device, error) {
	if isCard(name) {
		return gpu.Open(name)
	}
	return cpu.New(threads)
}

// trainerOn returns the trainer on a device. A card keeps the rows too if it has room for them, and otherwise gets
// them a batch at a time. If it has no room for a step, the error names the largest batch that it has room for.
func (j *job) trainerOn(device compute.Device, data train.Data) (*train.Trainer, error) {
	batch, rows := min(j.recipe.Batch, len(data.Training)), len(data.Training)+len(data.Validation)
	card, ok := device.(*gpu.Device)
	if !ok {
		return j.newTrainer(device, data, batch), nil
	}
	var need, free int
	var err error
	fitting := func(batch int) *train.Trainer {
		trainer := j.newTrainer(card, data, batch)
		if need, free, err = card.Need(trainer.Graphs()...); err != nil || need > free {
			return nil
		}
		return trainer
	}
	data.Resident = data.Spill == nil && rows <= compute.MaxIndex
	trainer := fitting(batch)
	if trainer == nil && data.Resident {
		data.Resident = false
		trainer = fitting(batch)
	}
	if trainer != nil || err != nil {
		return trainer, err
	}
	problem := fmt.Sprintf("a step of %d rows needs %v of memory on %s, which has %v for it", batch, size(need), card.Name(), size(free))
	if largest := sort.Search(batch-1, func(i int) bool { return fitting(i+1) == nil }); largest > 0 {
		return nil, fmt.Errorf("%s; --batch %d would fit", problem, largest)
	}
	return nil, fmt.Errorf("%s, and no batch would fit; use a smaller model, or --device %s", problem, CPU)
}
