package runner

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"fnmflow/pipelines/shell"
)

// WriteDVC writes dvc.yaml beside the experiment file, unless one of the user's own is there.
func (p Runner) WriteDVC() error {
	file := p.OnDisk(p.dvcFile())
	if old, err := os.ReadFile(file); err == nil && !bytes.HasPrefix(old, []byte(generatedMark)) {
		return fmt.Errorf("%s was not written by plan and is left as it is; give the experiment a folder of its own",
			file)
	}
	return replace(file, p.dvcStages())
}

// CheckDVC fails unless dvc.yaml is what WriteDVC would write.
func (p Runner) CheckDVC() error {
	file, remedy := p.OnDisk(p.dvcFile()), "make plans"
	if holds(file, p.dvcStages()) {
		return nil
	}
	if p.HasOwnFolder() {
		remedy = "plan --experiment " + shell.Quote(p.Root)
	}
	return fmt.Errorf("%s does not match experiment.yaml; run `%s`", file, remedy)
}

// dvcStages writes a step a line.
func (p Runner) dvcStages() []byte {
	stages, workingFolder := []byte(p.header()+"stages:\n"), "../.."
	if p.HasOwnFolder() {
		workingFolder = "."
		stages = fmt.Appendf(stages, "  check-plan: {cmd: %s --check, always_changed: true}\n", p.planCommand())
	}
	for _, s := range p.Steps {
		dependencies := slices.Concat([]string{s.Binary()}, s.Inputs)
		for _, source := range s.Sources {
			dependencies = append(dependencies, dvcText(source))
		}
		// Without persist, DVC would delete a good output before its successor is whole.
		var outputs []string
		for _, file := range s.Outputs() {
			outputs = append(outputs, file+": {persist: true}")
		}
		stages = fmt.Appendf(stages, "  %s: {wdir: %s, cmd: %s, deps: [%s], outs: [%s]",
			s.Name, workingFolder, dvcText(s.Command()), strings.Join(dependencies, ", "), strings.Join(outputs, ", "))
		if s.Metrics != "" {
			stages = fmt.Appendf(stages, ", metrics: [%s: {persist: true}]", s.Metrics)
		}
		stages = append(stages, "}\n"...)
	}
	return stages
}

var plainText = regexp.MustCompile(`^[\w./][\w./+= -]*\w$`)

// dvcText returns a YAML scalar that DVC reads as text, with no variable in it. Text with a slash is never a number.
func dvcText(text string) string {
	if strings.Contains(text, "/") && plainText.MatchString(text) {
		return text
	}
	return strconv.Quote(strings.ReplaceAll(text, "${", `\${`))
}
