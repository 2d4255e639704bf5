package planner

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// WriteDVC writes dvc.yaml beside the experiment file, unless one of the user's own is there.
func (p Plan) WriteDVC() error {
	file := p.onDisk(p.dvcFile())
	if old, err := os.ReadFile(file); err == nil && !bytes.HasPrefix(old, []byte(generatedMark)) {
		return fmt.Errorf("%s was not written by plan and is left as it is; give the experiment a folder of its own", file)
	}
	return replace(file, p.dvcStages())
}

// CheckDVC fails unless dvc.yaml is what WriteDVC would write.
func (p Plan) CheckDVC() error {
	file, remedy := p.onDisk(p.dvcFile()), "make plans"
	if holds(file, p.dvcStages()) {
		return nil
	}
	if p.hasOwnFolder() {
		remedy = "plan --experiment " + shellWord(p.root)
	}
	return fmt.Errorf("%s does not match experiment.yaml; run `%s`", file, remedy)
}

// dvcStages writes a step a line.
func (p Plan) dvcStages() []byte {
	stages, workingFolder := []byte(p.header()+"stages:\n"), "../.."
	if p.hasOwnFolder() {
		workingFolder = "."
		stages = fmt.Appendf(stages, "  check-plan: {cmd: %s --check, always_changed: true}\n", p.planCommand())
	}
	for _, s := range p.steps {
		dependencies := slices.Concat([]string{s.binary()}, s.inputs)
		for _, source := range s.sources {
			dependencies = append(dependencies, dvcText(source))
		}
		// Without persist, DVC would delete a good output before its successor is whole.
		var outputs []string
		for _, file := range s.outputs() {
			outputs = append(outputs, file+": {persist: true}")
		}
		stages = fmt.Appendf(stages, "  %s: {wdir: %s, cmd: %s, deps: [%s], outs: [%s]", s.name, workingFolder, dvcText(s.command()),
			strings.Join(dependencies, ", "), strings.Join(outputs, ", "))
		if s.metrics != "" {
			stages = fmt.Appendf(stages, ", metrics: [%s: {persist: true}]", s.metrics)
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
