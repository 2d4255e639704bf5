package planner

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"fnmflow/pipelines/slurm"
)

// A Submission counts what Submit did.
type Submission struct{ Submitted, Kept, Cancelled int }

// Submit hands Slurm a job for each step that Make finds stale, to start when the jobs of its inputs have succeeded.
// A step that is in the queue keeps its job, unless that is outdated. A step that Slurm refuses holds back only those
// that depend on it.
func (p Plan) Submit(ctx context.Context) (Submission, error) {
	lock, err := p.await(ctx, "submit")
	if err != nil {
		return Submission{}, err
	}
	defer lock.Release()
	if err := p.WriteMake(ctx); err != nil {
		return Submission{}, err
	}
	// The queue comes first, so that a job that ends in between is not taken for missing.
	queue, err := slurm.Open(ctx, p.root, p.runs)
	if err != nil {
		return Submission{}, err
	}
	stale, err := p.staleSteps(ctx)
	if err != nil {
		return Submission{}, err
	}
	if err := os.MkdirAll(p.LogFolder(), 0o777); err != nil {
		return Submission{}, err
	}
	due, kept, err := p.compare(stale, queue.Jobs)
	if err != nil {
		return Submission{}, err
	}
	outdated := slices.DeleteFunc(slices.Clone(queue.Jobs), func(job slurm.Job) bool { return kept[job.Name] == job.ID })
	if err := queue.Cancel(ctx, outdated); err != nil {
		return Submission{}, err
	}
	if err := queue.NoteFolder(); err != nil {
		return Submission{}, err
	}

	ids, refused := maps.Clone(kept), map[string]bool{}
	var firstRefusal error
	for _, s := range due {
		job := slurm.Request{Name: s.name, Version: s.version, Script: p.jobScript(s.step), Options: p.resources.options(s.kind())}
		job.Log = path.Join(p.logs(), s.name+".log")
		for _, name := range p.upstream(s.step) {
			if refused[name] {
				refused[s.name] = true
			} else if id, ok := ids[name]; ok {
				job.AfterSuccess = append(job.AfterSuccess, id)
			}
		}
		if refused[s.name] {
			continue
		}
		if ids[s.name], err = queue.Submit(ctx, job); err != nil {
			refused[s.name], firstRefusal = true, cmp.Or(firstRefusal, fmt.Errorf("%s: %w", s.name, err))
		}
	}
	done := Submission{Submitted: len(due) - len(refused), Kept: len(kept), Cancelled: len(outdated)}
	if firstRefusal != nil {
		return done, fmt.Errorf("%d of %d steps were not submitted; %w", len(refused), len(due), firstRefusal)
	}
	return done, nil
}

// LogFolder returns the folder of the logs of jobs.
func (p Plan) LogFolder() string { return p.onDisk(p.logs()) }

// Cancel cancels the jobs of the named experiment and returns their number. It needs no valid experiment file.
func Cancel(ctx context.Context, name string) (int, error) {
	where, err := locate(name)
	if err != nil {
		return 0, err
	}
	queue, err := slurm.Open(ctx, where.root, where.runs)
	if err != nil {
		return 0, err
	}
	return len(queue.Jobs), queue.Cancel(ctx, queue.Jobs)
}

// staleSteps returns the names of the steps that Make would run.
func (p Plan) staleSteps(ctx context.Context) (map[string]bool, error) {
	lines, err := slurm.Output(ctx, p.root, "", "env", "MAKEFLAGS=", "make", "--dry-run", "--old-file="+p.rulesFile(), "-f", p.rulesFile(), "steps")
	stale := map[string]bool{}
	for line := range strings.SplitSeq(lines, "\n") {
		if name, ok := strings.CutPrefix(line, "echo "); ok {
			stale[name] = true
		}
	}
	return stale, err
}

// upstream returns the names of the steps that write the inputs of s.
func (p Plan) upstream(s step) (names []string) {
	for _, input := range s.inputs {
		if maker, ok := p.makers[input]; ok {
			names = append(names, maker.name)
		}
	}
	return names
}

type dueStep struct {
	step
	version string
}

// compare returns the stale steps that need a new job, and by name the ids of the jobs that still serve.
func (p Plan) compare(stale map[string]bool, jobs []slurm.Job) (due []dueStep, kept map[string]string, err error) {
	kept = map[string]string{}
	renewed := map[string]bool{}
	for _, s := range p.steps {
		version, err := p.version(s)
		if err != nil {
			return nil, nil, err
		}
		i := slices.IndexFunc(jobs, func(job slurm.Job) bool {
			return job.Name == s.name && job.Version == version && (!job.Ending || !stale[s.name])
		})
		if i >= 0 && !slices.ContainsFunc(p.upstream(s), func(name string) bool { return renewed[name] }) {
			kept[s.name] = jobs[i].ID
		} else if stale[s.name] {
			due, renewed[s.name] = append(due, dueStep{s, version}), true
		}
	}
	return due, kept, nil
}

// version changes with each prerequisite of s that no step writes: its binary and its record.
func (p Plan) version(s step) (string, error) {
	var times []int64
	for _, file := range []string{s.binary(), p.recordFile(s.output)} {
		info, err := os.Stat(p.onDisk(file))
		if err != nil {
			return "", err
		}
		times = append(times, info.ModTime().UnixNano())
	}
	return shortHash(fmt.Sprint(times)), nil
}

// jobScript runs s as its Make rule does. The trap lets the stage save its progress before the job ends.
func (p Plan) jobScript(s step) string {
	return fmt.Sprintf("#!/bin/sh\ntrap : TERM\n%s $SLURM_JOB_ID &&\n%s %s &&\n%s $SLURM_JOB_ID\n",
		p.stepCheck("begin", s), p.resources.threads(s.kind()), s.command(), p.stepCheck("end", s))
}
