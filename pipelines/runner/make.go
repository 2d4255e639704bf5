package runner

import (
	"context"
	_ "embed"
	"fmt"
	"path"
	"strings"

	"fnmflow/internal/durable"
	"fnmflow/pipelines/planner"
	"fnmflow/pipelines/shell"
)

// goals is the part of the rules that all experiments share: how steps run here and on Slurm.
//
//go:embed goals.mk
var goals string

// WriteMake writes rules.mk, and for each output a record, which changes only with its command and the content of the
// user's files. A rule depends on that record, which is how Make sees an edit.
func (p Runner) WriteMake(ctx context.Context) error {
	if p.HasOwnFolder() {
		if err := linkBinaries(p.Place); err != nil {
			return err
		}
	}
	return p.writeRules(ctx)
}

func (p Runner) writeRules(ctx context.Context) error {
	lock, err := p.await(ctx, "plan")
	if err != nil {
		return err
	}
	defer lock.Release()
	if err := p.separateTimes(); err != nil {
		return err
	}
	if err := p.hashSources(); err != nil {
		return err
	}
	for _, s := range p.Steps {
		record, _ := p.record(s)
		for _, file := range s.Outputs() {
			if err := update(p.OnDisk(p.recordFile(file)), []byte(record)); err != nil {
				return err
			}
		}
	}
	for file, script := range map[string][]byte{p.stepScriptFile(): stepScript, p.taskScriptFile(): taskScript} {
		if err := replace(p.OnDisk(file), script); err != nil {
			return err
		}
	}
	return replace(p.OnDisk(p.rulesFile()), p.makeRules())
}

// prerequisites returns the targets and files that a step's rule depends on. A rule has one target, so the output of
// a step stands for its byproducts.
func (p Runner) prerequisites(s planner.Step) []string {
	files := []string{s.Binary()}
	for _, input := range s.Inputs {
		if maker, ok := p.Makers[input]; ok {
			input = maker.Output
		}
		files = append(files, input)
	}
	return append(files, p.recordFile(s.Output))
}

// unfinished returns the prerequisites that make a step stale though its output is new: step.sh did not see it
// through, a byproduct is gone, or the stage was killed between writing the output and tidying up, and so left a lock.
func (p Runner) unfinished(s planner.Step) []string {
	conditions := []string{"$(call if_present," + p.unfinishedMark(s) + ")"}
	for _, file := range s.Byproducts {
		conditions = append(conditions, "$(call if_missing,"+file+")")
	}
	for _, file := range append(s.Outputs(), s.Metrics) {
		if file != "" {
			conditions = append(conditions, "$(call if_present,"+durable.LockPath(file)+")")
		}
	}
	return conditions
}

// makeRules uses nothing newer than GNU Make 3.81, which macOS ships.
func (p Runner) makeRules() []byte {
	rules := fmt.Appendf(nil, "%sexperiment = %s\nruns = %s\nbin = %s\n",
		p.header(), path.Base(p.Folder), p.Runs, p.Bin)
	written := map[string]bool{}
	for _, s := range p.Steps {
		if !written[s.Stage] {
			rules = fmt.Appendf(rules, "job.%s = %s\n", s.Stage, shell.Join(p.srunArguments(s.Resources)))
		}
		written[s.Stage] = true
	}
	report := p.Steps[len(p.Steps)-1]
	rules = fmt.Appendf(rules, "\n%s\nsteps: %s\n\t@echo The report is $<\n", goals, report.Output)
	if p.HasOwnFolder() {
		rules = fmt.Appendf(rules, "\n.PHONY: replan\n%s: replan\n\t@%s\n", p.rulesFile(), p.planCommand())
	}
	for _, s := range p.Steps {
		rules = p.appendRule(rules, s)
	}
	return rules
}

func (p Runner) appendRule(rules []byte, s planner.Step) []byte {
	// Stages write only whole files, and step.sh keeps a doubtful one stale. Deleting it would leave the user none.
	rules = fmt.Appendf(rules, "\n.PRECIOUS: %s\n", s.Output)
	prerequisites := append(p.prerequisites(s), p.unfinished(s)...)
	rules = fmt.Appendf(rules, "%s: %s\n", s.Output, strings.Join(prerequisites, " "))
	for _, line := range []string{
		"echo " + s.Name,
		p.stepCheck("begin", s) + " $(attempt)",
		fmt.Sprintf("$(call run,%s,%s) %s", s.Stage, s.Name, strings.ReplaceAll(s.Command(), "$", "$$")),
		p.stepCheck("end", s) + " $(attempt)",
	} {
		rules = fmt.Appendf(rules, "\t@%s\n", line)
	}
	return rules
}
