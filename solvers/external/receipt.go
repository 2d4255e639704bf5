package external

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"fnmflow/artifacts"
	"fnmflow/internal/durable"
)

const receiptFile = ".finished.json"

// A receipt is written once a run has ended well.
type receipt struct {
	Seconds float64 `json:"seconds"`
	// Results holds the fingerprint of each result file, by name.
	Results map[string]string `json:"results"`
}

func writeReceipt(folder string, took time.Duration, outputs []output) error {
	finished := receipt{Seconds: took.Seconds(), Results: map[string]string{}}
	for _, o := range outputs {
		if hash, err := artifacts.Fingerprint(filepath.Join(folder, o.file)); err == nil {
			finished.Results[o.file] = hash
		}
	}
	return durable.WriteJSON(filepath.Join(folder, receiptFile), finished)
}

// readReceipt reports whether the run in folder ended well and its result files are as it left them.
func readReceipt(folder string) (finished receipt, ok bool) {
	text, err := os.ReadFile(filepath.Join(folder, receiptFile))
	if err != nil || json.Unmarshal(text, &finished) != nil {
		return finished, false
	}
	for file, want := range finished.Results {
		if hash, err := artifacts.Fingerprint(filepath.Join(folder, file)); err != nil || hash != want {
			return finished, false
		}
	}
	return finished, true
}
