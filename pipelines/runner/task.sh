# sh task.sh COMMAND... is what srun starts as each task of a parallel simulator's job. Only the first task runs the
# command, as under sbatch, and the simulator's own mpirun or srun then starts its processes on all of the job's CPUs.
[ "$SLURM_PROCID" = 0 ] || exit 0
# A launcher would take the settings of this job step for its own.
for name in $(env | sed -nE 's/^(SLURM_(STEP|CPU_BIND|MPI_TYPE|WAIT|OPEN_MODE|STD)[A-Z_]*)=.*/\1/p'); do
	unset "$name"
done
export SLURM_OVERLAP=1
exec "$@"
