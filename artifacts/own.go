package artifacts

import (
	"path/filepath"
	"regexp"

	"fnmflow/internal/durable"
)

var sideFileName = regexp.MustCompile(`\.time\.json$|\.(parquet|arrow)\.checkpoint(\.rows)?$`)

// WithSideFiles returns output and the other paths that a stage may write or remove for it.
func WithSideFiles(output string) []string {
	return append(durable.WithSideFiles(output), TimingPath(output), TimingPath(TrainingOf(output)))
}

// IsOwn reports whether a stage wrote the file or folder at path: it is a data set or a model, or serves one.
func IsOwn(path string) bool {
	if name := filepath.Base(path); sideFileName.MatchString(name) || durable.IsSideFile(name) {
		return true
	}
	if data, err := OpenShard(path); err == nil {
		data.Close()
		return data.Version > 0
	}
	_, err := ReadModel(path)
	return err == nil
}
