#!/bin/sh
# A sweep on one node: sbatch node.sbatch study.toml [--store PATH]
# Submit it again if it ends with status 3.
#SBATCH --job-name=netensemble
#SBATCH --cpus-per-task=16
#SBATCH --mem-per-cpu=1G
#SBATCH --time=04:00:00
#SBATCH --signal=B:TERM@60

exec netensemble run "$@" --workers "$SLURM_CPUS_PER_TASK"
