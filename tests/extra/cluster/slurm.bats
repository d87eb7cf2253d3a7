#!/usr/bin/env bats
# A Slurm of one node, with its own munge key, ports and state.

load helper

node_is_idle() {
    [[ $(sinfo -h -o %t) == idle ]]
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    mkdir state spool
    (umask 077 && head -c 64 /dev/urandom > munge.key)
    cat > slurm.conf <<END
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=$(free_port)
SlurmdPort=$(free_port)
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$PWD/munge.socket
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
ProctrackType=proctrack/linuxproc
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=node Default=YES
END
    export SLURM_CONF=$PWD/slurm.conf
    daemon munged --foreground --force --key-file "$PWD/munge.key" --socket "$PWD/munge.socket" \
        --pid-file "$PWD/munge.pid" --seed-file "$PWD/munge.seed"
    eventually test -S munge.socket
    daemon slurmctld -D
    daemon slurmd -D -N node
    eventually node_is_idle || { cat daemons.log && return 1; }
}

teardown_file() {
    stop_daemons
}

@test "rounds are arrays that wait for one another, and give a local run's bytes" {
    { echo k,x; seq 5000 | awk '{ print $1 * 7 % 101 "," $1 / 8 }'; } > t.csv
    { echo k,w; seq 50 150 | awk '{ print $1 "," $1 % 3 }'; } > u.csv
    local pipeline="tv-read t.csv | tv-join --full --by k u.csv | tv-sort w:desc | tv-write"
    tv-plan --run --on slurm --shards 3 --small 1 "$pipeline" | cmp - <(bash -c "$pipeline")
    squeue -h -r -t all -o '%F %T' | sort | uniq -c | awk '{ print $1, $3 }' | uniq -c | xargs | gives '4 3 COMPLETED'
}

@test "names stay names" {
    awkward_names
    tv-plan --run --on slurm --shards 2 "$(awkward_pipeline)" | gives k,x a,4.0 b,2.5
    [[ ! -e oops ]]
}

@test "a wrong guess or an error ends the rounds that wait for it" {
    { echo k,x; seq -f '1,%.0f' 30000; echo 2,0.5; } > t.csv
    local pipeline="tv-group -i t.csv --by k 's=sum(x)' --to csv"
    tv-plan --run --on slurm --shards 2 --small 1 "$pipeline" | gives k,s 1,450015000.0 2,0.5
    [[ -z $(squeue -h) ]]
}

has_jobs() {
    [[ -n $(squeue -h) ]]
}

@test "a cancelled job is tried again" {
    printf 'x\n2\n1\n' > t.csv
    scontrol update PartitionName=all State=DOWN
    tv-plan --run --on slurm --shards 2 'tv-sort x -i t.csv -o out.csv' 3>&- &
    eventually has_jobs
    scancel "$(squeue -h -o %F)_1"
    scontrol update PartitionName=all State=UP
    wait $!
    gives x 1 2 < out.csv
}

@test "what sbatch refuses is reported" {
    printf 'x\n2\n1\n' > t.csv
    SBATCH_PARTITION=none fails 2 'sbatch failed: .*partition' "tv-plan --run --on slurm 'tv-sort x -i t.csv'"
}
