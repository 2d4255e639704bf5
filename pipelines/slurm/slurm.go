// Package slurm lists, submits and cancels the batch jobs of one folder, through Slurm's own commands.
// A job's comment says whose it is. The only state is a note of where the folder was, in case it is moved.
package slurm

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"fnmflow/pipelines/shell"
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
	lines, err := q.run(ctx, "", "squeue", "--me", "--all", "--noheader", "--format=%i %T %k %j")
	for line := range strings.Lines(lines) {
		fields := strings.Fields(line)
		if len(fields) != 4 {
			continue
		}
		id, state, comment, name := fields[0], fields[1], fields[2], fields[3]
		// A job from before a move keeps its tag in its version, which therefore matches none.
		version, ours := strings.CutPrefix(comment, tag(q.folder))
		if ours || moved && strings.HasPrefix(comment, tag(string(former))) {
			q.Jobs = append(q.Jobs, Job{ID: id, Name: name, Version: version, Ending: state == "COMPLETING"})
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
	command := append([]string{
		"sbatch", "--parsable", "--job-name=" + r.Name, "--comment=" + tag(q.folder) + r.Version,
		"--output=" + literal(filepath.Join(q.root, r.Log)),
	}, r.Options...)
	if dependencies != nil {
		slices.Sort(dependencies)
		list := strings.Join(slices.Compact(dependencies), ",")
		command = append(command, "--kill-on-invalid-dep=yes", "--dependency="+list)
	}
	answer, err := q.run(ctx, r.Script, command...)
	if err != nil && noRoom.MatchString(err.Error()) {
		return "", fmt.Errorf("%w: %w", ErrQueueFull, err)
	}
	id, _, _ := strings.Cut(strings.TrimSpace(answer), ";") // a cluster's name may follow
	return id, err
}

// ErrQueueFull says that sbatch gave up waiting for room, which it does after two minutes.
var ErrQueueFull = errors.New("the queue is full")

var noRoom = regexp.MustCompile(`submission failed: (Resource temporarily unavailable|Unable to create job record)`)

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
	command := []string{"scancel", "--quiet"}
	for _, job := range jobs {
		command = append(command, job.ID)
	}
	_, err := q.run(ctx, "", command...)
	return err
}

func (q Queue) run(ctx context.Context, input string, command ...string) (string, error) {
	return shell.Output(ctx, q.root, environment(), input, command...)
}

// unwanted matches the variables with which users filter what squeue and scancel see, and those that would make sbatch
// wait, submit an array or send errors elsewhere than to the log. The others, such as SBATCH_ACCOUNT, are honoured.
var unwanted = regexp.MustCompile(`^(SQUEUE_|SCANCEL_|SBATCH_(WAIT|ARRAY_INX|ERROR)=)`)

func environment() []string {
	variables := slices.DeleteFunc(os.Environ(), unwanted.MatchString)
	if clusters := os.Getenv("SBATCH_CLUSTERS"); clusters != "" { // squeue must look where sbatch submits
		variables = append(variables, "SLURM_CLUSTERS="+clusters)
	}
	return variables
}
