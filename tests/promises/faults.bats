#!/usr/bin/env bats
# Under any fault a run gives the right result, or fails with the old output intact and nothing left behind.

load ../helper

# rows N: a CSV table of N rows.
rows() {
    echo n,key
    seq "$1" | sed 's/.*\(..\)$/&,k\1/; s/^.$/&,k/'
}

sweep() {
    cp "$DATA"/examples/{sales,prices}.csv .
    for format in tv parquet arrow ndjson csv.gz; do tv-read sales.csv -o "sales.$format"; done
    rows 150 > many.csv
    TV_BATCH_ROWS=50 tv-read many.csv -o many.tv
    { echo n; seq 20000; } | tv-read -o keys.parquet
    python3 "$ROOT/tests/promises/faults.py" "$1" "${TV_FAULT_COMMANDS:-$ROOT/tests/promises/faults.txt}"
}

@test "every tool is in the list of commands" {
    for tool in "$TV_BUILD"/bin/*; do grep -q "faulty ${tool##*/} " "$ROOT/tests/promises/faults.txt"; done
}

@test "a failed allocation loses nothing" {
    sweep alloc
}

@test "a failed read loses nothing" {
    sweep read
}

@test "a failed write loses nothing" {
    sweep write
}

@test "short reads and writes change no result" {
    sweep short
}

@test "a pipe that cannot be held names TMPDIR" {
    fails 2 'temporary file in "absent".*\[io\].*TMPDIR' '{ echo n; seq 300000; } | TMPDIR=absent tv-sort n --memory 4M --to csv'
}

@test "a limit on file size is an error, and the old output stays" {
    echo old > out.csv
    fails 2 'file too large' 'ulimit -f 8; { echo n; seq 9000; } | tv-read -o out.csv'
    gives old < out.csv
    [[ -z $(find . -name '.tv-*') ]]
}

@test "under a limit on addresses, work spills and finishes" {
    (ulimit -v 300000 && tv-read --version) || skip 'a sanitizer needs more addresses'
    { echo n && seq 1000000; } > rows.csv
    (ulimit -v 300000 && tv-group -j 7 -i rows.csv --by 'k=str(n)' 'm=median(n)' -o out.tv)
    tv-group -i out.tv 'rows=n()' 'total=sum(m)' --to csv | gives rows,total 1000000,500000500000.0
}

@test "a full disk, for the output or for spilled rows, is one error" {
    rows 20000 > rows.csv
    for format in csv tv parquet arrow ndjson; do
        fails 2 'no space left.*\[io\]' "tv-read rows.csv | tv-write --to $format > /dev/full"
    done
    echo old > out.csv
    fails 2 'temporary file.*\[io\]' 'ulimit -f 8; tv-sort -i rows.csv key --memory 1K | tv-tail -n 1 -o out.csv'
    gives old < out.csv
}

@test "an input that shrinks while it is read is an error" {
    rows 200000 > rows.csv
    for format in csv ndjson tv arrow; do
        tv-read rows.csv -o "in.$format"
        # The pipe is full before the tool has read much.
        fails 2 "in.$format.*\[truncated\]" "set -o pipefail; tv-read -j 1 in.$format --to ndjson |
            { head -c 1; truncate -s 1000 in.$format; cat; } > /dev/null"
    done
}

@test "-o may name the input, follows a link, keeps the mode and writes into a FIFO" {
    printf 'x\n2\n1\n' > real.csv
    chmod 640 real.csv
    ln -s real.csv link.csv
    tv-sort x -i link.csv -o link.csv
    stat -c '%F %a' link.csv real.csv | gives 'symbolic link 777' 'regular file 640'
    gives x 1 2 < real.csv
    mkfifo pipe.csv
    tv-read real.csv -o pipe.csv 3>&- &
    gives x 1 2 < pipe.csv
    wait $!
    [[ -p pipe.csv ]]
}

# interrupt SIGNAL STAGE: signals the first or last stage of a pipeline that has begun to write its result.
interrupt() {
    echo old > out.csv
    rm -f rows
    mkfifo rows
    # A shell starts background jobs with SIGINT ignored.
    env --default-signal tv-read --infer 1 < <(echo n; exec yes 1) > rows 3>&- &
    local first=$!
    env --default-signal tv-write -o out.csv < rows 3>&- &
    local last=$! status=0
    until [[ -n $(find . -name '.tv-*' -size +0) ]]; do
        kill -0 "$last"
        sleep 0.01
    done
    if [[ $2 == first ]]; then kill "-$1" "$first"; else kill "-$1" "$last"; fi
    wait "$last" || status=$?
    wait "$first" || true
    ((status != 0))
    gives old < out.csv
}

@test "a signal to any stage leaves the old output and no temporary file" {
    for target in 'INT first' 'TERM first' 'KILL first' 'INT last' 'TERM last' 'HUP last'; do
        interrupt "${target% *}" "${target#* }"
        [[ -z $(find . -name '.tv-*') ]]
    done
    interrupt KILL last
}

@test "a damaged compressed pipe is an error, also when the run is tried again" {
    rows 50000 | gzip > rows.gz
    printf damage | dd of=rows.gz bs=1 seek=$(($(stat -c %s rows.gz) - 8)) conv=notrunc status=none
    fails 2 'gzip.*\[bad-input\]' 'cat rows.gz | tv-group -o out.csv'
}
