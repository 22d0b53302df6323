#!/bin/sh
# A sweep as a job array, with no scheduler: sbatch array.sbatch study.toml [--store PATH]
# Afterwards `netensemble status STORE` says whether it must be submitted again.
#SBATCH --job-name=netensemble
#SBATCH --array=1-16
#SBATCH --cpus-per-task=4
#SBATCH --mem-per-cpu=1G
#SBATCH --time=01:00:00
#SBATCH --signal=B:TERM@60

part=$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN + 1))/$SLURM_ARRAY_TASK_COUNT
exec netensemble run "$@" --part "$part" --workers "$SLURM_CPUS_PER_TASK"
