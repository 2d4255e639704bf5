.SUFFIXES:
.PHONY: pipeline srun sbatch cancel steps always

# A second make runs the steps, so that the number of jobs fits the machine whatever -j the first was given.
make_steps = MAKEFLAGS= $(MAKE) --no-print-directory $(filter-out - -j% --jobserver%,$(MFLAGS)) \
	--old-file=$(runs)/rules.mk -f $(runs)/rules.mk steps
asked_jobs = $(patsubst -j%,%,$(filter -j%,$(MFLAGS)))

# Jobs times threads is at most the number of cores, unless JOBS or THREADS insists. nproc obeys OMP_NUM_THREADS.
# FNMFLOW_JOBS tells a trainer among how many the memory is shared.
pipeline:
	+@cores=$$(OMP_NUM_THREADS= nproc 2>/dev/null || getconf _NPROCESSORS_ONLN); \
	jobs=$$((cores / $(or $(THREADS),1))); asked=$(or $(asked_jobs),$$jobs); \
	jobs=$(or $(JOBS),$$((jobs < 1 ? 1 : asked < jobs ? asked : jobs))); \
	FNMFLOW_JOBS=$$jobs GOMAXPROCS=$(or $(THREADS),$$((jobs < cores ? cores / jobs : 1))) $(make_steps) -j$$jobs

srun:
	@mkdir -p $(runs)/logs && echo The logs are in $(runs)/logs/
	+@$(make_steps) --keep-going -j$(or $(JOBS),$(asked_jobs),100) on_slurm=yes

sbatch:
	@$(bin)/submit-jobs --experiment $(experiment)

cancel:
	@$(bin)/submit-jobs --experiment $(experiment) --cancel

# $(call run,STAGE,STEP) comes before the command of each step.
run = $(if $(on_slurm),srun --quiet --input=none --job-name=$2 --output=$(runs)/logs/$2.log $(job.$1) )$(RUN)
# This tells the steps of one make from those of another.
attempt := $(shell echo $$$$)
if_missing = $(if $(wildcard $1),,always)
if_present = $(if $(wildcard $1),always)
# For a make that is asked for single files.
export GOMAXPROCS ?= 1
