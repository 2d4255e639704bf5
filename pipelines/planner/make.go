package planner

import (
	"context"
	_ "embed"
	"fmt"
	"path"
	"strings"

	"fnmflow/internal/durable"
)

// goals is the part of the rules that all experiments share: how steps run here and on Slurm.
//
//go:embed goals.mk
var goals string

// WriteMake writes rules.mk, and for each output a record, which changes only with its command and the content of the
// user's files. A rule depends on that record, which is how Make sees an edit.
func (p Plan) WriteMake(ctx context.Context) error {
	lock, err := p.await(ctx, "plan")
	if err != nil {
		return err
	}
	defer lock.Release()
	if p.hasOwnFolder() {
		if err := p.linkBinaries(); err != nil {
			return err
		}
	}
	if err := p.hashSources(); err != nil {
		return err
	}
	for _, s := range p.steps {
		record, _ := p.record(s)
		for _, file := range s.outputs() {
			if err := update(p.onDisk(p.recordFile(file)), []byte(record)); err != nil {
				return err
			}
		}
	}
	if err := replace(p.onDisk(p.stepScriptFile()), stepScript); err != nil {
		return err
	}
	return replace(p.onDisk(p.rulesFile()), p.makeRules())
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
	return append(files, p.recordFile(s.output))
}

// unfinished returns the prerequisites that make a step stale though its output is new: step.sh did not see it
// through, a byproduct is gone, or the stage was killed between writing the output and tidying up, and so left a lock.
func (p Plan) unfinished(s step) []string {
	conditions := []string{"$(call if_present," + p.recordFile(s.output) + ".begun)"}
	for _, file := range s.byproducts {
		conditions = append(conditions, "$(call if_missing,"+file+")")
	}
	for _, file := range append(s.outputs(), s.metrics) {
		if file != "" {
			conditions = append(conditions, "$(call if_present,"+durable.LockPath(file)+")")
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
		// Stages write only whole files, and step.sh keeps a doubtful one stale. Deleting it would leave the user none.
		rules = fmt.Appendf(rules, "\n.PRECIOUS: %s", s.output)
		prerequisites := append(p.prerequisites(s), p.unfinished(s)...)
		rules = fmt.Appendf(rules, "\n%s: %s\n\t@echo %s\n\t@%s $(attempt)\n\t@$(call run,%s,%s) %s\n\t@%s $(attempt)\n",
			s.output, strings.Join(prerequisites, " "), s.name, p.stepCheck("begin", s),
			s.kind(), s.name, strings.ReplaceAll(s.command(), "$", "$$"), p.stepCheck("end", s))
	}
	return rules
}
