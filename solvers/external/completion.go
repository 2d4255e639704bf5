package external

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"fnmflow/artifacts"
	"fnmflow/internal/durable"
)

const completionFile = ".finished.json"

// A completion is the record that is written once a run has ended well.
type completion struct {
	Seconds float64 `json:"seconds"`
	// Results holds the fingerprint of each result file, by name.
	Results map[string]string `json:"results"`
}

func writeCompletion(folder string, took time.Duration, outputs []output) error {
	record := completion{Seconds: took.Seconds(), Results: map[string]string{}}
	for _, o := range outputs {
		if hash := resultFingerprint(folder, o.file); hash != "" {
			record.Results[o.file] = hash
		}
	}
	return durable.WriteJSON(filepath.Join(folder, completionFile), record)
}

// readCompletion reports whether the run in folder ended well and its result files are as it left them.
func readCompletion(folder string) (took time.Duration, ok bool) {
	path := filepath.Join(folder, completionFile)
	if checkFile(path) != nil {
		return 0, false
	}
	var record completion
	text, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(text, &record) != nil {
		return 0, false
	}
	for file, want := range record.Results {
		if resultFingerprint(folder, file) != want {
			return 0, false
		}
	}
	return time.Duration(record.Seconds * float64(time.Second)), true
}

// resultFingerprint returns "" for a file that cannot be read.
func resultFingerprint(folder, file string) string {
	path := filepath.Join(folder, file)
	if checkFile(path) != nil {
		return ""
	}
	hash, _ := artifacts.Fingerprint(path) // reading the result words the error
	return hash
}
