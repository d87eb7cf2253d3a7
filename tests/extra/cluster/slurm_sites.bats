#!/usr/bin/env bats
# Sites that Slurm allows, played by mocks. slurm.bats has a real one.

load ../../helper

PIPELINE="tv-group -i t.csv --by k 's=sum(x)'"

# on_slurm OPTION...: the pipeline gives its answer.
on_slurm() {
    local program python
    python=$(python3 -c 'import sys; print(sys.executable)')
    rm -rf mock && mkdir mock
    for program in sbatch squeue scontrol; do
        printf '#!/bin/sh\nexec %q -IS %q %s "$@"\n' "$python" "$ROOT/tests/extra/cluster/mock_slurm.py" $program > mock/$program
        chmod +x mock/$program
    done
    printf '%s\n' k,x a,1 b,2 a,3 b,4 a,5 b,6 > t.csv
    MOCK_FOLDER=$PWD/mock PATH=$PWD/mock:$PATH tv-plan --run --on slurm --shards "${SHARDS-2}" "$@" "$PIPELINE --to csv" |
        gives k,s a,9 b,12
}

n_submissions() {
    wc -l < mock/sbatch.calls
}

@test "jobs are waited for in a hidden partition, under another name, and whatever SQUEUE_* says" {
    MOCK_DELAY=1 MOCK_HIDDEN=1 MOCK_RENAME=site- SQUEUE_PARTITION=other SQUEUE_STATES=running on_slurm
    n_submissions | gives 1
    grep -q -- --all mock/squeue.calls
}

@test "jobs are waited for on the cluster that took them" {
    MOCK_DELAY=1 SBATCH_CLUSTERS=near,far on_slurm --small 1
    n_submissions | gives 3
    tail -n 1 mock/sbatch.calls | grep -q -- '--clusters=far .*--dependency=afterok:101 '
    lacks states mock/squeue.calls
}

@test "neither an empty answer nor a failure of squeue ends the wait" {
    MOCK_DELAY=3 MOCK_BLANKS='1 2' MOCK_FAILS=3 on_slurm
    n_submissions | gives 1
}

@test "finished jobs need no answer from squeue" {
    MOCK_FAILS="$(seq -s ' ' 99)" on_slurm
    MOCK_PURGES=1 on_slurm
}

@test "a job that Slurm ended is tried again, alone" {
    MOCK_KILLS=2 on_slurm
    grep -o -- '--array=[0-9,]*' mock/sbatch.calls | gives --array=0,1 --array=1
}

@test "threads and memory reach sbatch from tv-plan, a stage or the environment" {
    asked() {
        grep -oE -- '--(cpus-per-task|mem)=[0-9M]*' mock/sbatch.calls | gives "$@"
    }
    on_slurm -j 2 --memory 1G
    asked --cpus-per-task=2 --mem=1536M
    PIPELINE="$PIPELINE -j 3 --memory 400M" on_slurm --memory 1G
    asked --cpus-per-task=3 --mem=756M
    TV_THREADS=4 TV_MEMORY=8G on_slurm
    asked --cpus-per-task=4 --mem=10496M
}

@test "without a limit, a job keeps to a quarter of what it is granted" {
    MOCK_JOB_VARIABLES='{"SLURM_MEM_PER_NODE": "0"}' on_slurm --work-dir work
    lacks --mem mock/sbatch.calls
    sed '/^exec .*--job/s/.*/printenv TV_MEMORY/' work/job-*.sh > probe.sh
    SLURM_MEM_PER_CPU=100 SLURM_CPUS_ON_NODE=4 sh probe.sh 0.1 0 | gives 102400K
    SLURM_MEM_PER_NODE=8 sh probe.sh 0.1 0 | gives 2048K
}

@test "a round is split to fit the site's arrays" {
    arrays() {
        sed -E 's/.*(--array=[0-9,]*).* /\1 from /; s/^--parsable.* /from /' mock/sbatch.calls | gives "$@"
    }
    SHARDS=5 MOCK_MAX_ARRAY_SIZE=3 on_slurm
    arrays '--array=0,1,2 from 0' '--array=0,1 from 3'
    SHARDS=3 MOCK_MAX_ARRAY_TASKS=2 on_slurm
    arrays '--array=0,1 from 0' '--array=2 from 0'
    MOCK_MAX_ARRAY_SIZE=0 SLURM_ARRAY_TASK_ID=7 SBATCH_ARRAY_INX=1 on_slurm
    arrays 'from 0' 'from 1'
    MOCK_MAX_ARRAY_SIZE=1 on_slurm --small 1
    tail -n 1 mock/sbatch.calls | grep -q -- '--dependency=afterok:102:103 '
}
