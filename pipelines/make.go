package pipelines

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"
)

// WriteMake writes rules.mk, and for each step a file that holds its command and changes only with it.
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
		// With the sources in it, Make also sees one being removed.
		record := strings.Join(append([]string{s.command()}, s.sources...), "\n") + "\n"
		if err := update(p.onDisk(p.commandFile(s)), []byte(record)); err != nil {
			return err
		}
	}
	return update(p.onDisk(p.rulesFile()), p.makeRules())
}

func (p Plan) commandFile(s step) string { return path.Join(p.runs, ".cmd", s.name) }

// sourceLink stands for a user's file in the rules: Make has no way to quote every name of a prerequisite.
func (p Plan) sourceLink(source string) string {
	return path.Join(p.runs, ".sources", fmt.Sprintf("%.8x", sha256.Sum256([]byte(source))))
}

// makeRules uses nothing newer than GNU Make 3.81, which macOS ships.
func (p Plan) makeRules() []byte {
	rules := fmt.Appendf(nil, "%s.DELETE_ON_ERROR:\n.SUFFIXES:\n.PHONY: pipeline\npipeline: %s\n\t@echo The report is $<\n",
		p.header(), p.report().output)
	if p.hasOwnFolder() {
		rules = fmt.Appendf(rules, "\n.PHONY: replan\n%s: replan\n\t@%s\n", p.rulesFile(), p.planCommand())
	}
	for _, s := range p.steps {
		prerequisites := append([]string{s.binary()}, s.inputs...)
		for _, source := range s.sources {
			prerequisites = append(prerequisites, p.sourceLink(source))
		}
		recipe := "$(RUN) " + strings.ReplaceAll(s.command(), "$", "$$")
		rules = fmt.Appendf(rules, "\n%s: %s %s\n\t@echo %s\n\t@%s\n", s.output, strings.Join(prerequisites, " "), p.commandFile(s), s.name, recipe)
		// A rule has one target, so a byproduct that other steps read gets its own, which acts only if it was removed.
		for _, file := range s.byproducts {
			if slices.ContainsFunc(p.steps, func(other step) bool { return slices.Contains(other.inputs, file) }) {
				rules = fmt.Appendf(rules, "\n%s: %s\n\t@test -e $@ || %s\n", file, s.output, recipe)
			}
		}
	}
	return rules
}
