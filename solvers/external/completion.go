package external

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"fnmflow/artifacts"
	"fnmflow/internal/durable"
)

const completionFile = ".finished.json"

// A completion is the record that is written once a simulation has ended well.
type completion struct {
	Seconds float64 `json:"seconds"`
	// Mentioned holds the fingerprint of each of the simulation's mentioned files, by path.
	Mentioned map[string]string `json:"mentioned,omitempty"`
	// Simulated describes all that the simulation left, by name, once an extraction has begun to add to it.
	Simulated map[string]string `json:"simulated,omitempty"`
	// Extraction is the last, if that has ended well.
	Extraction extractionRecord `json:"extraction,omitzero"`
	// Results holds the fingerprint of each result file, by name.
	Results map[string]string `json:"results"`
	// Reading is a hash of the extraction and the outputs that were tried last. WasRead tells that some have served.
	Reading string `json:"reading,omitempty"`
	WasRead bool   `json:"was_read,omitempty"`
}

type extractionRecord struct {
	Identity  uint64            `json:"identity"`
	Seconds   float64           `json:"seconds"`
	Mentioned map[string]string `json:"mentioned,omitempty"`
}

func (c *completion) write(folder string) error {
	return durable.WriteJSON(filepath.Join(folder, completionFile), c)
}

// readCompletion returns nil unless the simulation in folder has ended well.
func readCompletion(folder string) (record *completion) {
	path := filepath.Join(folder, completionFile)
	if checkFile(path) != nil {
		return nil
	}
	text, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(text, &record) != nil {
		return nil
	}
	return record
}

func (c *completion) took() time.Duration {
	return time.Duration((c.Seconds + c.Extraction.Seconds) * float64(time.Second))
}

func (c *completion) noteResults(folder string, outputs []output) {
	c.Results = map[string]string{}
	for _, o := range outputs {
		for _, file := range o.files(folder) {
			if c.Results[file] != "" {
				continue
			}
			if hash := resultFingerprint(folder, file); hash != "" {
				c.Results[file] = hash
			}
		}
	}
}

// hasItsResults reports whether the result files are as the run left them.
func (c *completion) hasItsResults(folder string) bool {
	for file, want := range c.Results {
		if resultFingerprint(folder, file) != want {
			return false
		}
	}
	return true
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

// describeFolder returns, by name, the fingerprint of each file below folder, or its size if it is a large one.
func describeFolder(folder string) (map[string]string, error) {
	entries := map[string]string{}
	return entries, fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == completionFile {
			return err
		}
		entries[name] = entry.Type().String()
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			entries[name] = fmt.Sprint(info.Size(), " ", resultFingerprint(folder, name))
		}
		return nil
	})
}

// restore removes what extractions have added, so that none of it can pass for a new result. It reports whether the
// folder is then as the simulation left it.
func (c *completion) restore(folder string) bool {
	if c.Simulated == nil {
		return c.hasItsResults(folder)
	}
	entries, err := describeFolder(folder)
	if err != nil {
		return false
	}
	for name, want := range c.Simulated {
		if entries[name] != want {
			return false
		}
	}
	for name := range entries {
		if _, isOwn := c.Simulated[name]; !isOwn && os.RemoveAll(filepath.Join(folder, name)) != nil {
			return false
		}
	}
	return true
}

// forgetSimulation and forgetExtraction have that step of the run in folder repeated.
func forgetSimulation(folder string) error {
	return os.RemoveAll(filepath.Join(folder, completionFile))
}

func forgetExtraction(folder string) error {
	record := readCompletion(folder)
	if record == nil {
		return nil
	}
	record.Extraction, record.Reading = extractionRecord{}, ""
	return record.write(folder)
}
