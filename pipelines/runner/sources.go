package runner

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"time"

	"golang.org/x/sys/unix"

	"fnmflow/artifacts"
	"fnmflow/internal/durable"
)

// sourceLink stands for a user's file in a record, so that its name needs no quoting.
func (p Runner) sourceLink(source string) string {
	return path.Join(p.Runs, ".sources", shortHash(source))
}

func (p Runner) hashesFile() string { return path.Join(p.Runs, ".sources", "hashes.json") }

// A sourceHash is the hash of a user's file, which holds for as long as the file has the same Status.
type sourceHash struct{ Content, Status string }

// A file that is younger than settlingTime could change and keep its status.
var settlingTime = coarsestTick

// hashSources fills p.hashes, and reads only the files whose status has changed since the last time.
func (p Runner) hashSources() error {
	var known map[string]sourceHash // by link
	saved, _ := os.ReadFile(p.OnDisk(p.hashesFile()))
	_ = json.Unmarshal(saved, &known) // what is lost is hashed again
	now, hashed := map[string]sourceHash{}, false
	for _, s := range p.Steps {
		for _, source := range s.Sources {
			name := p.sourceLink(source)
			if _, done := now[name]; done {
				continue
			}
			if err := link(p.OnDisk(name), p.OnDisk(source)); err != nil {
				return err
			}
			hash, fresh, err := hashSource(p.OnDisk(source), known[name])
			if err != nil {
				return err
			}
			now[name], p.hashes[source] = hash, hash
			hashed = hashed || fresh
		}
	}
	if !hashed && maps.Equal(now, known) {
		return nil
	}
	return durable.WriteJSON(p.OnDisk(p.hashesFile()), now) // its date tells step.sh when the hashes held
}

func hashSource(file string, known sourceHash) (hash sourceHash, fresh bool, err error) {
	var stat unix.Stat_t
	if err := unix.Stat(file, &stat); err != nil {
		return hash, false, fmt.Errorf("%s: %w", file, err)
	}
	status := fmt.Sprint(stat.Ino, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano())
	if status == known.Status {
		return known, false, nil
	}
	if time.Since(time.Unix(stat.Ctim.Unix())) > settlingTime {
		hash.Status = status
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFREG {
		return hash, false, fmt.Errorf("%s: is not a plain file", file)
	}
	hash.Content, err = artifacts.Fingerprint(file)
	return hash, true, err
}
