package pipelines

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"path"
	"strings"

	"fnmflow/artifacts"
)

// goals is the part of the rules that all experiments share: how steps run here and on Slurm.
//
//go:embed goals.mk
var goals string

// WriteMake writes rules.mk, and for each output a file that holds its command and changes only with it.
// A rule depends on that file, which is how Make sees a changed setting.
func (p Plan) WriteMake() error {
	if p.hasOwnFolder() {
		if err := p.linkBinaries(); err != nil {
			return err
		}
	}
	for _, s := range p.steps {
		for _, source := range s.sources {
			if err := link(p.onDisk(p.sourceLink(source)), p.onDisk(source)); err != nil {
				return err
			}
		}
		for _, file := range s.outputs() {
			if err := update(p.onDisk(p.commandFile(file)), []byte(s.record())); err != nil {
				return err
			}
		}
	}
	return replace(p.onDisk(p.rulesFile()), p.makeRules())
}

// record is the content of a command file. With the sources in it, Make also sees one being removed.
func (s step) record() string {
	return strings.Join(append([]string{s.command()}, s.sources...), "\n") + "\n"
}

// commandFile is named after the output and not the step, as an edit can hand an output to another step and back.
func (p Plan) commandFile(output string) string {
	return path.Join(p.runs, ".cmd", strings.ReplaceAll(strings.TrimPrefix(output, p.runs+"/"), "/", "_"))
}

// sourceLink stands for a user's file in the rules: Make has no way to quote every name of a prerequisite.
func (p Plan) sourceLink(source string) string {
	return path.Join(p.runs, ".sources", fmt.Sprintf("%.8x", sha256.Sum256([]byte(source))))
}

// prerequisites returns the targets and files that a step's rule depends on. A rule has one target, so the output of
// a step stands for its byproducts.
func (p Plan) prerequisites(s step) []string {
	files := []string{s.binary()}
	for _, input := range s.inputs {
		if maker, ok := p.makers[input]; ok {
			input = maker.output
		}
		files = append(files, input)
	}
	for _, source := range s.sources {
		files = append(files, p.sourceLink(source))
	}
	return append(files, p.commandFile(s.output))
}

// unfinished returns the prerequisites that make a step stale though its output is new: a byproduct is gone, or the
// stage was killed between writing the output and tidying up, and so left a lock.
func (s step) unfinished() (conditions []string) {
	for _, file := range s.byproducts {
		conditions = append(conditions, "$(call if_missing,"+file+")")
	}
	for _, file := range append(s.outputs(), s.metrics) {
		if file != "" {
			conditions = append(conditions, "$(call if_present,"+artifacts.LockPath(file)+")")
		}
	}
	return conditions
}

// makeRules uses nothing newer than GNU Make 3.81, which macOS ships.
func (p Plan) makeRules() []byte {
	rules := fmt.Appendf(nil, "%sexperiment = %s\nruns = %s\nbin = %s\n", p.header(), path.Base(p.folder), p.runs, p.bin)
	for _, kind := range kinds() {
		rules = fmt.Appendf(rules, "job.%s = %s env %s\n", kind, shellWords(p.resources.options(kind)), p.resources.threads(kind))
	}
	rules = fmt.Appendf(rules, "\n%s\nsteps: %s\n\t@echo The report is $<\n", goals, p.report().output)
	if p.hasOwnFolder() {
		rules = fmt.Appendf(rules, "\n.PHONY: replan\n%s: replan\n\t@%s\n", p.rulesFile(), p.planCommand())
	}
	for _, s := range p.steps {
		prerequisites := append(p.prerequisites(s), s.unfinished()...)
		rules = fmt.Appendf(rules, "\n%s: %s\n\t@echo %s\n\t@$(call run,%s,%s) %s\n", s.output, strings.Join(prerequisites, " "),
			s.name, s.kind(), s.name, strings.ReplaceAll(s.command(), "$", "$$"))
	}
	return rules
}
