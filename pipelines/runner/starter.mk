# make          runs experiment.yaml on this machine, and writes runs/report/report.html
# make srun     runs it on Slurm, and waits
# make sbatch   submits it to Slurm, and returns; make cancel takes it back

# The programs that planned this folder last, or else those on the PATH.
program = $(firstword $(wildcard runs/.bin/$1) $1)

.PHONY: pipeline srun sbatch cancel plan
pipeline srun sbatch: plan
	@$(MAKE) --no-print-directory --old-file=runs/rules.mk -f runs/rules.mk $@

plan:
	@$(call program,plan) --experiment .

cancel:
	@$(call program,submit-jobs) --experiment . --cancel
