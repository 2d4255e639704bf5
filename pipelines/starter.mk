# make          runs experiment.yaml on this machine, and writes runs/report/report.html
# make srun     runs it on Slurm, and waits
# make sbatch   submits it to Slurm, and returns; make cancel takes it back

# The programs that planned this folder last, or else those on the PATH.
PLAN = $(firstword $(wildcard runs/.bin/plan) plan)

.PHONY: pipeline srun sbatch cancel plan
pipeline srun sbatch: plan
pipeline srun sbatch cancel:
	@$(MAKE) --no-print-directory --old-file=runs/rules.mk -f runs/rules.mk $@

plan:
	@$(PLAN) --experiment .
