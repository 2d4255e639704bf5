package runner

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"fnmflow/pipelines/planner"
	"fnmflow/pipelines/shell"
)

// taskScript lets one task of a job of srun run the stage.
//
//go:embed task.sh
var taskScript []byte

// jobOptions returns those of srun and sbatch.
func jobOptions(asked planner.Resources) []string {
	return append([]string{
		fmt.Sprint("--nodes=", asked.Nodes), fmt.Sprint("--ntasks=", asked.Tasks),
		fmt.Sprint("--cpus-per-task=", asked.CPUs), "--open-mode=append",
	}, asked.Options...)
}

// jobVariables give the stage a thread for each CPU. A parallel simulator takes the whole job for one sample, so the
// stage gets one thread, and the CPUs go to the simulator's tasks.
func jobVariables(asked planner.Resources) []string {
	if asked.Tasks == 1 {
		return []string{fmt.Sprint("GOMAXPROCS=", asked.CPUs)}
	}
	return []string{
		"GOMAXPROCS=1",
		fmt.Sprint("OMP_NUM_THREADS=", asked.CPUs),
		fmt.Sprint("SRUN_CPUS_PER_TASK=", asked.CPUs), // Slurm 22.05 does not pass on the job's own
	}
}

// srunArguments returns what comes between srun and a step's command.
func (p Runner) srunArguments(asked planner.Resources) []string {
	args := jobOptions(asked)
	if asked.Tasks > 1 {
		// The first task must outlive the others, and must not be bound to its own share of the CPUs.
		args = append(args, "--wait=0", "--cpu-bind=none", "--mpi=none", "sh", p.taskScriptFile())
	}
	return slices.Concat(args, []string{"env"}, jobVariables(asked))
}

// batchScript runs s as its Make rule does. The trap lets the stage save its progress before the job ends.
func (p Runner) batchScript(s planner.Step) string {
	lines := []string{"#!/bin/sh", "set -e", "trap : TERM"}
	// Before 23.02, Slurm takes a job that it has forgotten for one that succeeded.
	for _, maker := range p.Upstream(s) {
		lines = append(lines, fmt.Sprintf("[ ! -e %s ] || { echo %s has not succeeded. >&2; exit 1; }",
			p.unfinishedMark(maker), maker.Name))
	}
	lines = append(lines,
		p.stepCheck("begin", s)+" $SLURM_JOB_ID",
		"env "+shell.Join(jobVariables(s.Resources))+" "+s.Command(),
		p.stepCheck("end", s)+" $SLURM_JOB_ID")
	return strings.Join(lines, "\n") + "\n"
}
