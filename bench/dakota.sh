#!/usr/bin/env bash
# Times solve-external and Dakota on 1000 runs of a shell that only writes a result, each run in a folder that is kept.
# It needs the stages and dakota on the PATH.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"

echo 'echo 1.5 >results.out' >sim.sh
echo 'x: {kind: uniform, low: 0, high: 1}' >priors.yaml
echo '{command: [sh, sim.sh], files: [sim.sh], time-limit: 60, outputs: {y: {file: results.out}}}' >solver.yaml
cat >study.in <<'END'
method sampling samples 1000 seed 1
variables uniform_uncertain 1 lower_bounds 0 upper_bounds 1
interface fork analysis_drivers 'sh sim.sh' parameters_file 'params.in' results_file 'results.out' file_save
  work_directory named 'run' directory_tag directory_save copy_files 'sim.sh'
responses response_functions 1 no_gradients no_hessians
END
sample-params --priors priors.yaml --n 1000 --out params.parquet

TIMEFORMAT='wall %R s, user %U s, system %S s'
echo solve-external
time solve-external --params params.parquet --solver solver.yaml --threads 1 --out data.parquet
echo Dakota
time dakota -i study.in >dakota.log
test -s run.1000/results.out
