// Package slurm lists, submits and cancels the batch jobs of one folder, through Slurm's own commands.
// A job's comment says whose it is. The only state is a note of where the folder was, in case it is moved.
package slurm

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A Job is pending, running or ending.
type Job struct {
	ID, Name, Version string
	Ending            bool // it has finished, failed or been cancelled, and its processes may still be there
}

// A Queue holds the jobs that write to one folder.
type Queue struct {
	Jobs         []Job  // as Open found them
	root, folder string // absolute
}

// Open lists the jobs that write to folder. Jobs run in root, and folder is relative to it.
func Open(ctx context.Context, root, folder string) (Queue, error) {
	absolute, err := filepath.Abs(root)
	if err == nil {
		absolute, err = filepath.EvalSymlinks(absolute)
	}
	if err != nil {
		return Queue{}, err
	}
	q := Queue{root: absolute, folder: filepath.Join(absolute, folder)}
	former, _ := os.ReadFile(filepath.Join(q.folder, noteFile)) // there is none before the first job
	_, err = os.Stat(string(former))
	moved := len(former) > 0 && os.IsNotExist(err) // a copy leaves the jobs to the original
	lines, err := Output(ctx, root, "", "squeue", "--me", "--all", "--noheader", "--format=%i %T %k %j")
	for line := range strings.Lines(lines) {
		if fields := strings.Fields(line); len(fields) == 4 {
			// A job from before a move keeps its tag in its version, which therefore matches none.
			version, ours := strings.CutPrefix(fields[2], tag(q.folder))
			if ours || moved && strings.HasPrefix(version, tag(string(former))) {
				q.Jobs = append(q.Jobs, Job{ID: fields[0], Name: fields[3], Version: version, Ending: fields[1] == "COMPLETING"})
			}
		}
	}
	return q, err
}

const noteFile = ".submitted-from"

func tag(folder string) string { return fmt.Sprintf("fnmflow:%.8x:", sha256.Sum256([]byte(folder))) }

// NoteFolder lets Open find the jobs that are submitted from now on after the folder has moved.
func (q Queue) NoteFolder() error {
	return os.WriteFile(filepath.Join(q.folder, noteFile), []byte(q.folder), 0o666)
}

// A Request describes a job to submit.
type Request struct {
	Name, Version string // one word each
	Script        string
	Log           string // relative to the root
	Options       []string
	AfterSuccess  []string // ids of jobs. If one fails, Slurm cancels this one
}

// Submit returns the id of a new job, which also waits until the older jobs of its name have ended.
func (q Queue) Submit(ctx context.Context, r Request) (string, error) {
	var dependencies []string
	for _, id := range r.AfterSuccess {
		dependencies = append(dependencies, "afterok:"+id)
	}
	for _, old := range q.Jobs {
		if old.Name == r.Name {
			dependencies = append(dependencies, "afterany:"+old.ID)
		}
	}
	log := literal(filepath.Join(q.root, r.Log))
	args := append([]string{"--parsable", "--job-name=" + r.Name, "--comment=" + tag(q.folder) + r.Version, "--output=" + log}, r.Options...)
	if dependencies != nil {
		slices.Sort(dependencies)
		args = append(args, "--kill-on-invalid-dep=yes", "--dependency="+strings.Join(slices.Compact(dependencies), ","))
	}
	answer, err := Output(ctx, q.root, r.Script, "sbatch", args...)
	id, _, _ := strings.Cut(strings.TrimSpace(answer), ";") // a cluster's name may follow
	return id, err
}

// literal returns the pattern that Slurm expands to path. It must be absolute, as sbatch would put the name of the
// working folder before it unescaped. One backslash anywhere turns off the meaning of %.
func literal(path string) string {
	if strings.Contains(path, `\`) {
		return strings.ReplaceAll(path, `\`, `\\`)
	}
	return strings.ReplaceAll(path, "%", "%%")
}

// Cancel cancels jobs. Those that run get SIGTERM first.
func (q Queue) Cancel(ctx context.Context, jobs []Job) error {
	if len(jobs) == 0 {
		return nil
	}
	args := []string{"--quiet"}
	for _, job := range jobs {
		args = append(args, job.ID)
	}
	_, err := Output(ctx, q.root, "", "scancel", args...)
	return err
}

// Output runs a program in folder and returns what it prints. An error holds its complaint.
func Output(ctx context.Context, folder, input, program string, args ...string) (string, error) {
	var complaint strings.Builder
	command := exec.CommandContext(ctx, program, args...)
	command.Dir, command.Stdin, command.Stderr = folder, strings.NewReader(input), &complaint
	output, err := command.Output()
	if err != nil && complaint.Len() > 0 {
		err = fmt.Errorf("%s (%w)", strings.TrimSpace(complaint.String()), err)
	}
	return string(output), err
}
