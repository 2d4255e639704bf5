package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"fnmflow/pipelines/planner"
	"fnmflow/pipelines/shell"
	"fnmflow/pipelines/slurm"
)

// A Submission counts what Submit did.
type Submission struct{ Submitted, Kept, Cancelled int }

// Submit hands Slurm a job for each step that Make finds stale, to start when the jobs of its inputs have succeeded.
// A step that is in the queue keeps its job, unless that is outdated.
func (p Runner) Submit(ctx context.Context) (Submission, error) {
	lock, err := p.await(ctx, "submit")
	if err != nil {
		return Submission{}, err
	}
	defer lock.Release()
	if err := p.WriteMake(ctx); err != nil {
		return Submission{}, err
	}
	// The queue comes first, so that a job that ends in between is not taken for missing.
	queue, err := slurm.Open(ctx, p.Root, p.Runs)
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
	due, kept := p.compare(stale, queue.Jobs)
	isKept := func(job slurm.Job) bool { return kept[job.Name] == job.ID }
	outdated := slices.DeleteFunc(slices.Clone(queue.Jobs), isKept)
	if err := queue.Cancel(ctx, outdated); err != nil {
		return Submission{}, err
	}
	if err := queue.NoteFolder(); err != nil {
		return Submission{}, err
	}
	submitted, err := p.submitAll(ctx, queue, due, maps.Clone(kept))
	if err != nil {
		err = fmt.Errorf("%d of %d steps were not submitted; %w", len(due)-submitted, len(due), err)
	}
	return Submission{Submitted: submitted, Kept: len(kept), Cancelled: len(outdated)}, err
}

// submitAll adds the new jobs to ids, by name. A step that Slurm refuses holds back only those that depend on it.
func (p Runner) submitAll(
	ctx context.Context, queue slurm.Queue, due []planner.Step, ids map[string]string,
) (submitted int, firstRefusal error) {
	refused := map[string]bool{}
	for _, s := range due {
		if slices.ContainsFunc(p.Upstream(s), func(maker planner.Step) bool { return refused[maker.Name] }) {
			refused[s.Name] = true
			continue
		}
		switch id, err := p.submit(ctx, queue, s, ids); {
		case err == nil:
			ids[s.Name] = id
			submitted++
		case ctx.Err() != nil:
			return submitted, ctx.Err()
		case errors.Is(err, slurm.ErrQueueFull): // sbatch would wait as long for each further step
			return submitted, fmt.Errorf("%w; run make sbatch again later, and it submits the rest", err)
		default:
			refused[s.Name] = true
			firstRefusal = cmp.Or(firstRefusal, fmt.Errorf("%s: %w", s.Name, err))
		}
	}
	return submitted, firstRefusal
}

// submit returns the id of a new job for s. Slurm forgets a job some minutes after its end, and from 23.02 refuses one
// that waits for a forgotten job. So s waits only for unfinished steps, and is tried again if one finished meanwhile.
func (p Runner) submit(ctx context.Context, queue slurm.Queue, s planner.Step, ids map[string]string) (string, error) {
	if err := os.MkdirAll(p.OnDisk(p.unfinishedMark(s)), 0o777); err != nil {
		return "", err
	}
	job := slurm.Request{
		Name:    s.Name,
		Version: p.version(s),
		Script:  p.batchScript(s),
		Log:     path.Join(p.logs(), s.Name+".log"),
		Options: jobOptions(s.Resources),
	}
	for {
		job.AfterSuccess = p.unfinishedJobs(s, ids)
		id, err := queue.Submit(ctx, job)
		if err == nil || len(p.unfinishedJobs(s, ids)) >= len(job.AfterSuccess) {
			return id, err
		}
	}
}

// unfinishedJobs returns the ids of the jobs that have yet to write inputs of s.
func (p Runner) unfinishedJobs(s planner.Step, ids map[string]string) (unfinished []string) {
	for _, maker := range p.Upstream(s) {
		if id := ids[maker.Name]; id != "" && !p.modified(p.unfinishedMark(maker)).IsZero() {
			unfinished = append(unfinished, id)
		}
	}
	return unfinished
}

// LogFolder returns the folder of the logs of jobs.
func (p Runner) LogFolder() string { return p.OnDisk(p.logs()) }

// Cancel cancels the jobs of the named experiment and returns their number. It needs no valid experiment file.
func Cancel(ctx context.Context, name string) (int, error) {
	place, err := planner.Locate(name)
	if err != nil {
		return 0, err
	}
	queue, err := slurm.Open(ctx, place.Root, place.Runs)
	if err != nil {
		return 0, err
	}
	return len(queue.Jobs), queue.Cancel(ctx, queue.Jobs)
}

// staleSteps returns the names of the steps that Make would run.
func (p Runner) staleSteps(ctx context.Context) (map[string]bool, error) {
	lines, err := shell.Output(ctx, p.Root, append(os.Environ(), "MAKEFLAGS="), "",
		"make", "--dry-run", "--old-file="+p.rulesFile(), "-f", p.rulesFile(), "steps")
	stale := map[string]bool{}
	for line := range strings.SplitSeq(lines, "\n") {
		if name, ok := strings.CutPrefix(line, "echo "); ok {
			stale[name] = true
		}
	}
	return stale, err
}

// compare returns the stale steps that need a new job, and by name the ids of the jobs that still serve.
func (p Runner) compare(stale map[string]bool, jobs []slurm.Job) (due []planner.Step, kept map[string]string) {
	kept = map[string]string{}
	renewed := map[string]bool{}
	isRenewed := func(maker planner.Step) bool { return renewed[maker.Name] }
	for _, s := range p.Steps {
		version := p.version(s)
		at := slices.IndexFunc(jobs, func(job slurm.Job) bool {
			return job.Name == s.Name && job.Version == version && (!job.Ending || !stale[s.Name])
		})
		if at >= 0 && !slices.ContainsFunc(p.Upstream(s), isRenewed) {
			kept[s.Name] = jobs[at].ID
		} else if stale[s.Name] {
			due = append(due, s)
			renewed[s.Name] = true
		}
	}
	return due, kept
}

// version changes with each prerequisite of s that no step writes: its binary and its record.
func (p Runner) version(s planner.Step) string {
	return shortHash(fmt.Sprint(p.modified(s.Binary()).UnixNano(), p.modified(p.recordFile(s.Output)).UnixNano()))
}
