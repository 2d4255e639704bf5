package artifacts

import (
	"path/filepath"
	"regexp"
)

var sideFileName = regexp.MustCompile(`(?s)^\..+\.lock$|\.time\.json$|\.(parquet|arrow)\.checkpoint(\.rows)?$`)

// IsOwn reports whether a stage wrote the file or folder at path: it is a data set or a model, or serves one.
func IsOwn(path string) bool {
	if name := filepath.Base(path); sideFileName.MatchString(name) || temporaryName.MatchString(name) {
		return true
	}
	if data, err := OpenShard(path); err == nil {
		data.Close()
		return data.Version > 0
	}
	_, err := ReadModel(path)
	return err == nil
}
