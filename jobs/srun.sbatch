#!/bin/bash
# Runs a sweep under Slurm with srun, and requeues it until it is done. Options for sbatch override the lines below:
#
#   sbatch --ntasks=256 --time=12:00:00 jobs/srun.sbatch sweep.toml -o results.h5
#
# `spinodal` must be on the PATH. `spinodal slurm` prints such a script for one job, and also takes --fresh and --redo.
#SBATCH --job-name=spinodal
#SBATCH --ntasks=4
#SBATCH --cpus-per-task=1
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@30
#SBATCH --requeue
#SBATCH --open-mode=append

for word; do
  if [[ $word == --fresh || $word == --redo* ]]; then
    echo "$word would start over in every allocation; use spinodal slurm" >&2
    exit 2
  fi
done
run=(spinodal run "$@")

# Slurm's warning reaches only this shell, which passes it on. That cuts `wait` short, hence the loop.
trap 'warned=1; kill -USR1 $!' USR1
srun --mpi=pmix -K --cpus-per-task="$SLURM_CPUS_PER_TASK" "${run[@]}" &
warned=1
while ((warned)); do
  warned=0
  wait $!
  status=$?
done

# 75: stopped early, with its work saved. The id of an array's last task would requeue the whole array.
job=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}
if ((status == 75)); then scontrol requeue "$job" && exit 0; fi
exit "$status"
