#!/bin/sh
# Usage: slurm.sh SHARDS PATH...
# Compiles here, executes as a Slurm job array, and merges once every task has ended.
# Run it in a folder that the nodes share. It waits, and exits as the merge does.
set -eu
shards=$1
shift
mkdir -p build
run=$(mktemp -d build/slurm-XXXXXX)
qcrbox-suite compile "$@" -o "$run/plan.bin"

array=$(sbatch --parsable --array="1-$shards" --output="$run/shard-%a.log" --wrap \
    "qcrbox-suite execute $run/plan.bin --shard slurm --report-json $run/shard-\$SLURM_ARRAY_TASK_ID.json")

# afterany, since a shard with a failed check exits 1 and still belongs in the report.
status=0
sbatch --wait --dependency="afterany:${array%%;*}" --output="$run/merge.log" --wrap \
    "qcrbox-suite merge $run/shard-*.json --html $run/report.html" || status=$?
cat "$run/merge.log"
exit $status
