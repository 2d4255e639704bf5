package planner

import (
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"fnmflow/artifacts"
	"fnmflow/internal/durable"
)

// stepScript keeps a step stale if its record, or a file that the record lists, changes while it runs.
//
//go:embed step.sh
var stepScript []byte

func shortHash(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

// recordFile is named after the output and not the step, as an edit can hand an output to another step and back.
func (p Plan) recordFile(output string) string {
	return path.Join(p.runs, ".cmd", strings.ReplaceAll(strings.TrimPrefix(output, p.runs+"/"), "/", "_"))
}

// sourceLink stands for a user's file in a record, so that its name needs no quoting.
func (p Plan) sourceLink(source string) string {
	return path.Join(p.runs, ".sources", shortHash(source))
}

func (p Plan) hashesFile() string { return path.Join(p.runs, ".sources", "hashes.json") }

// record returns what a step's output is made from, besides earlier steps, and a hash of that, which is its version.
// step.sh reads the first four lines.
func (p Plan) record(s step) (text, version string) {
	var links, hashes []string
	for _, source := range s.sources {
		links, hashes = append(links, p.sourceLink(source)), append(hashes, p.hashes[source].Content)
	}
	text = fmt.Sprintf("%s\n%s\n%s\n%s\n%s\n", p.hashesFile(), strings.Join(append([]string{s.binary()}, s.inputs...), " "),
		strings.Join(links, " "), strings.Join(hashes, " "), s.command())
	return shortHash(text) + "\n" + text, shortHash(text)
}

// stepCheck returns the command for a phase of step.sh, but for its last argument.
func (p Plan) stepCheck(phase string, s step) string {
	_, version := p.record(s)
	return fmt.Sprintf("sh %s %s %s %s", p.stepScriptFile(), phase, p.recordFile(s.output), version)
}

// A sourceHash is the hash of a user's file, which holds for as long as the file has the same Status.
type sourceHash struct{ Content, Status string }

// settlingTime is the coarsest tick of a file system's clock. A file that is younger could change and keep its status.
var settlingTime = 2 * time.Second

// hashSources fills p.hashes, and reads only the files whose status has changed since the last time.
func (p Plan) hashSources() error {
	var known map[string]sourceHash // by link
	saved, _ := os.ReadFile(p.onDisk(p.hashesFile()))
	_ = json.Unmarshal(saved, &known) // what is lost is hashed again
	now, hashed := map[string]sourceHash{}, false
	for _, s := range p.steps {
		for _, source := range s.sources {
			name := p.sourceLink(source)
			if _, done := now[name]; done {
				continue
			}
			if err := link(p.onDisk(name), p.onDisk(source)); err != nil {
				return err
			}
			hash, fresh, err := hashSource(p.onDisk(source), known[name])
			if err != nil {
				return err
			}
			now[name], p.hashes[source], hashed = hash, hash, hashed || fresh
		}
	}
	if !hashed && maps.Equal(now, known) {
		return nil
	}
	return durable.WriteJSON(p.onDisk(p.hashesFile()), now) // its date tells step.sh when the hashes held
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
