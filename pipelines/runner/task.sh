# sh task.sh COMMAND... is what srun starts as each task of a parallel simulator's job. Only the first task runs the
# command, as under sbatch, and the simulator's own mpirun or srun then starts its processes on all of the job's CPUs.
[ "$SLURM_PROCID" = 0 ] || exit 0
# That launcher must share the CPUs with this job step, and must not inherit its options.
export SLURM_OVERLAP=1
unset SLURM_CPU_BIND
[ "$SLURM_MPI_TYPE" != none ] || unset SLURM_MPI_TYPE
exec "$@"
