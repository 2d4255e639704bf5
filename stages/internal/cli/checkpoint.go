package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime"

	"fnmflow/artifacts"
	"fnmflow/internal/compute/kernel"
	"fnmflow/internal/durable"
)

// Checkpoint returns where the job that writes out keeps its progress. Its key is the Provenance as it is now, the
// program and the kind of processor, and any further settings that are Unrecorded but change the progress.
func (s *Stage) Checkpoint(out string, further ...any) *durable.Checkpoint {
	provenance, err := s.Provenance()
	return durable.NewCheckpoint(out, func() (string, error) {
		program, programErr := programHash()
		kernels, kernelsErr := kernel.Select()
		key := fmt.Sprintf("%q %q %s %s %s %s", provenance, fmt.Sprintln(further...),
			program, runtime.GOARCH, kernel.Available()[0].Name, kernels.Name)
		return key, errors.Join(err, programErr, kernelsErr)
	})
}

func programHash() (string, error) {
	if runtime.GOOS == "linux" {
		return artifacts.Fingerprint("/proc/self/exe") // the running program, even if a new build has taken its path
	}
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	return artifacts.Fingerprint(path)
}
