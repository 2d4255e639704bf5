package runner

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"path"
	"strings"

	"fnmflow/pipelines/planner"
)

// stepScript keeps a step stale if its record, or a file that the record lists, changes while it runs.
//
//go:embed step.sh
var stepScript []byte

func shortHash(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

// recordFile is named after the output and not the step, as an edit can hand an output to another step and back.
func (p Runner) recordFile(output string) string {
	return path.Join(p.Runs, ".cmd", strings.ReplaceAll(strings.TrimPrefix(output, p.Runs+"/"), "/", "_"))
}

// record returns what a step's output is made from, besides earlier steps, and a hash of that, which is its version.
// step.sh reads the first four lines.
func (p Runner) record(s planner.Step) (text, version string) {
	var links, hashes []string
	for _, source := range s.Sources {
		links = append(links, p.sourceLink(source))
		hashes = append(hashes, p.hashes[source].Content)
	}
	prerequisites := append([]string{s.Binary()}, s.Inputs...)
	for _, line := range [][]string{{p.hashesFile()}, prerequisites, links, hashes, {s.Command()}} {
		text += strings.Join(line, " ") + "\n"
	}
	return shortHash(text) + "\n" + text, shortHash(text)
}

// stepCheck returns the command for a phase of step.sh, but for its last argument.
func (p Runner) stepCheck(phase string, s planner.Step) string {
	_, version := p.record(s)
	return fmt.Sprintf("sh %s %s %s %s", p.stepScriptFile(), phase, p.recordFile(s.Output), version)
}

// unfinishedMark exists from when a step is submitted or begun until it has succeeded. step.sh removes it.
func (p Runner) unfinishedMark(s planner.Step) string { return p.recordFile(s.Output) + ".begun" }
