#!/usr/bin/env bats
# GNU parallel, on this machine and through an sshd on loopback.

load helper

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    ssh-keygen -q -t ed25519 -N '' -f host
    ssh-keygen -q -t ed25519 -N '' -f user
    local port
    port=$(free_port)
    printf '%s\n' "ListenAddress 127.0.0.1:$port" "HostKey $PWD/host" "AuthorizedKeysFile $PWD/user.pub" \
        'PidFile none' 'StrictModes no' 'UsePAM no' 'AuthenticationMethods publickey' > sshd_config
    echo "[127.0.0.1]:$port $(< host.pub)" > known_hosts
    printf '%s\n' 'HostName 127.0.0.1' "Port $port" "IdentityFile $PWD/user" 'IdentitiesOnly yes' \
        "UserKnownHostsFile $PWD/known_hosts" 'BatchMode yes' > ssh_config
    ((EUID != 0)) || mkdir -p /run/sshd
    daemon /usr/sbin/sshd -D -e -f "$PWD/sshd_config"
    export PARALLEL_SSH="ssh -F $PWD/ssh_config" PARALLEL_HOME=$PWD
    eventually ssh -F ssh_config node true
}

teardown_file() {
    stop_daemons
}

numbers() {
    { echo k,x; seq "$1" | awk '{ print $1 % 7 "," $1 }'; } > t.csv
}

@test "random pipelines give a local run's bytes" {
    "$ROOT/tests/pipelines/compare.py" --first 1000 --count 30 --sharded 1 --on parallel
}

@test "the race's cases give a local run's bytes at 1, 3 and 16 shards" {
    PYTHONPATH=$ROOT/bench python3 "$BATS_TEST_DIRNAME/race.py" "$TV_BUILD"
}

@test "types are guessed in one round, and surveyed when the last row proves the guess wrong" {
    numbers 30000
    local run=(tv-plan --run --profile --on parallel --shards 3 "tv-group -i t.csv 's=sum(x)' --to csv")
    "${run[@]}" 2> profile | gives s 450015000
    grep -c ^round profile | gives 1
    echo 1,0.25 >> t.csv
    "${run[@]}" 2> profile | gives s 450015000.25
    grep -c ^round profile | gives 2
    [[ -z $(find . -name '.tv-work*') ]]
}

@test "a quoted field that no cut can see the end of is read whole" {
    { printf 'a,b\n1,"'; seq -f '%.0f,x' 20000; printf '"\n2,y\n'; } > t.csv
    tv-plan --run --on parallel --shards 3 "tv-group -i t.csv 's=sum(a)' --to csv" | gives s 3
}

@test "a job's error is reported once, its notes too, and the output is left alone" {
    numbers 30000
    echo 1,2,3 >> t.csv
    echo old > out.csv
    fails 2 'stage 1 \(tv-read\): t.csv, line 30002' \
        "tv-plan --run --on parallel --shards 3 'tv-read t.csv | tv-sort x -o out.csv'"
    gives old < out.csv
    tv-plan --run --on parallel --shards 3 'tv-read --ragged t.csv | tv-sort x -o out.csv' 2>&1 |
        grep -c 'note: .*--ragged drops' | gives 1
}

@test "a rerun skips finished jobs whose inputs are unchanged" {
    numbers 100
    printf 'k,w\n1,10\n' > u.csv
    local run=(tv-plan --run --profile --on parallel --shards 2 --small 1 --work-dir work
        "tv-join --by k u.csv -i t.csv | tv-group 's=sum(w)' --to csv")
    "${run[@]}" 2> /dev/null | gives s 150
    "${run[@]}" 2> profile | gives s 150
    grep ^round profile | cut -d ' ' -f 3 | gives 0 0 0 0
    printf 'k,w\n1,20\n' > u.csv
    "${run[@]}" 2> profile | gives s 300
    grep ^round profile | cut -d ' ' -f 3 | gives 0 2 2 2
}

# Puts a sh on PATH under which the second shard's job is killed once it has begun to write, so many times.
killing_shell() {
    mkdir bin
    cat > bin/sh <<END
#!/bin/bash
[[ \$3 == 1 && \$(grep -c . "$PWD/kills") -lt $1 ]] || exec /bin/sh "\$@"
TV_BATCH_ROWS=1 /bin/sh "\$@" &
until [[ -n \$(find "$PWD/work" -path "*/round-*/.*" -size +0 -newer "$PWD/kills") ]] &&
    ls -l /proc/\$!/fd | grep -q /round-; do sleep 0.01; done
kill -KILL \$!
wait \$! 2> /dev/null || echo killed >> "$PWD/kills"
END
    chmod +x bin/sh
    touch kills
}

@test "a job that is killed half way is tried again" {
    numbers 600000
    local pipeline="tv-filter 'k > 0' -i t.csv --to csv"
    killing_shell 1
    PATH=$PWD/bin:$PATH tv-plan --run --on parallel --shards 2 --work-dir work "$pipeline" > got
    gives killed < kills
    bash -c "$pipeline" | cmp - got
}

@test "a job that is lost every time fails the run, and a rerun finishes it" {
    numbers 600000
    local pipeline="tv-filter 'k > 0' -i t.csv --to csv"
    local command="tv-plan --run --profile --on parallel --shards 2 --work-dir work \"$pipeline\""
    killing_shell 3
    PATH=$PWD/bin:$PATH fails 2 'job 2 of round 1 was lost 3 times' "$command"
    [[ -z $(find work -name 1.tv) ]]
    bash -c "$command" 2> profile | cmp - <(bash -c "$pipeline")
    grep -q '^round 1: 1 of 2 jobs run' profile
}

@test "names stay names, here and over ssh" {
    awkward_names
    tv-plan --run --on parallel --shards 3 "$(awkward_pipeline)" | gives k,x a,4.0 b,2.5
    local n_logins
    n_logins=$(grep -c Accepted "$BATS_FILE_TMPDIR/daemons.log")
    tv-plan --run --on parallel --hosts 2/node --shards 2 --work-dir "w \$0 {}" "$(awkward_pipeline)" | gives k,x a,4.0 b,2.5
    (($(grep -c Accepted "$BATS_FILE_TMPDIR/daemons.log") >= n_logins + 4))
    [[ ! -e oops ]]
}

@test "a script's pipelines go to the cluster once the shell has expanded them" {
    numbers 10
    # shellcheck disable=SC2016
    tv-plan --on parallel --shards 2 --profile -c 'f=t.csv; tv-group -i $f "s=sum(x)" --to csv' 2> profile | gives s 55
    grep -q '^round 1: 2 of 2' profile
}

@test "an input that is rewritten between two jobs is an error, and never a mix" {
    numbers 1000
    mkdir bin
    cat > bin/sh <<'END'
#!/bin/bash
[[ $3 != 1 ]] || { sed 's/^1,/2,/' t.csv > new.csv && cat new.csv > t.csv; }
exec /bin/sh "$@"
END
    chmod +x bin/sh
    PATH=$PWD/bin:$PATH fails 2 'changed' "tv-plan --run --on parallel --shards 2 'tv-group --by k -i t.csv --to csv'"
}
