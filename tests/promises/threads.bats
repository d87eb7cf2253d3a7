#!/usr/bin/env bats
# No setting changes a result. This file also runs under TSan.
load ../helper

model() {
    python3 "$ROOT/tests/models/relational.py" "$@"
}

@test "tv-sort agrees with a plain model, in memory and spilled" { model sort 0 60; }
@test "tv-head --by agrees with a plain model, in memory and spilled" { model head 0 40; }
@test "tv-group agrees with a plain model, in memory and spilled" { model group 0 60; }
@test "tv-join agrees with a plain model, in memory and spilled" { model join 0 120; }
@test "joins on conditions agree with nested loops, in memory and spilled" {
    python3 "$ROOT/tests/models/range_joins.py" 0 100
}

@test "a sort stays stable on either side of the number of runs that one merge takes" {
    for n_runs in 64 65 66 127 128 129; do
        { echo key,id; seq $((n_runs * 100)) | awk '{ print $1 * 7 % 13 "," $1 }'; } > t.csv
        TV_BATCH_ROWS=100 tv-read t.csv -o t.tv
        TV_MEMORY=1K tv-sort key -i t.tv --to csv | tail -n +2 | cmp - <(tail -n +2 t.csv | sort -s -n -t, -k1,1)
    done
}

make_table() {
    awk -v n="$1" 'BEGIN {
        print "id,key,word,x"
        for (i = 1; i <= n; i++) printf "%d,%d,\"w%d, \"\"q\"\"\",%.6f\n", i, i * 7919 % (n / 3), i * 31 % 97, i * 104729 % 1000003 / 7
    }' > t.csv
}

digest() {
    {
        tv-read t.csv | tv-filter 'x > 100' | tv-mutate --by word 'r=rank(x)' 'c=cumsum(x)' | tv-sort key x:desc | tv-write
        tv-group --by key,word 's=sum(x)' 'v=var(x)' 'm=median(x)' 'f=first(id)' -i t.csv --to csv
        tv-join --full --by id=key t.csv -i t.csv --to csv
    } | cksum
}

@test "threads, batch size, instruction set and memory leave the bytes of a large table alone" {
    make_table 60000
    expected=$(TV_THREADS=1 digest)
    TV_THREADS=2 TV_SIMD=scalar digest | gives "$expected"
    TV_THREADS=7 TV_BATCH_ROWS=333 digest | gives "$expected"
    TV_THREADS=7 TV_MEMORY=1M digest | gives "$expected"
}

@test "every batch size from 1 up gives the same bytes" {
    make_table 30
    expected=$(digest)
    for rows in 1 2 3 4 5 29 30; do TV_THREADS=3 TV_BATCH_ROWS=$rows digest | gives "$expected"; done
}

@test "of several bad rows the first is reported, at any thread count" {
    make_table 60000
    for threads in 1 2 7; do
        fails 2 'row 30000 of t.csv.*overflow' \
            "TV_BATCH_ROWS=500 tv-mutate -j $threads 'y=id + (9223372036854775807 - 29999)' -i t.csv -o out.csv"
    done
}

@test "of several groups that overflow the first is named, spilled or not" {
    { echo k,x; seq -f %g,1 5000; seq -f %g,9223372036854775807 4000 -1 700; } > t.csv
    for memory in 1G 64K; do
        fails 2 'group k=700: .*overflow' "TV_BATCH_ROWS=100 tv-group -j 7 --memory $memory --by k 's=sum(x)' -i t.csv -o out.csv"
    done
}
