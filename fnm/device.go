package fnm

import (
	"fmt"
	"slices"
	"strings"

	"fnmflow/fnm/model"
	"fnmflow/internal/compute"
	"fnmflow/internal/compute/cpu"
	"fnmflow/internal/compute/gpu"
)

// The devices. Their results agree to rounding. A model that is no network always uses the processor.
const (
	Auto   = "auto" // the same as CPU
	CPU    = "cpu"
	CUDA   = gpu.CUDA
	OpenCL = gpu.OpenCL
)

// CheckDevice returns an error unless name is one of the devices, or empty for CPU.
func CheckDevice(name string) error {
	if all := []string{Auto, CPU, CUDA, OpenCL}; name != "" && !slices.Contains(all, name) {
		return fmt.Errorf("unknown device %q; the choices are %s", name, strings.Join(all, ", "))
	}
	return nil
}

// Machine returns where a model computes, for one of the devices.
func Machine(device string, threads int) model.Machine {
	isCard := device == CUDA || device == OpenCL
	return model.Machine{Threads: threads, IsCard: isCard, Open: func() (compute.Device, error) {
		if isCard {
			return gpu.Open(device)
		}
		return cpu.New(threads)
	}}
}
