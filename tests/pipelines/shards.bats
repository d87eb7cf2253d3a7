#!/usr/bin/env bats
# How a plan is cut into jobs, which sh runs here. tests/extra/cluster has GNU parallel and Slurm run them.
# shellcheck disable=SC2016 # a $ in single quotes is a currency sign

load ../helper

# in_shards PIPELINE OPTION...
in_shards() {
    rm -rf work
    tv-plan --on parallel --work-dir work "${@:2}" "$1" > jobs.sh
    sh jobs.sh
}

same_in_shards() {
    bash -c "$1" > expected
    local n
    for n in 2 7; do
        in_shards "$1" --shards $n --small 1 | cmp - expected
    done
}

@test "types are settled over all shards, and sums stay exact" {
    printf '%s\n' id,f,day 1,1e16,01/02/2024 2,1,02/02/2024 3,1,03/02/2024 007,-1e16,25/02/2024 > t.csv
    in_shards "tv-group -i t.csv 'a=min(str(id))' 'b=sum(f)' 'c=first(month(day))' --to csv" --shards 4 |
        gives a,b,c 007,2.0,2
}

@test "what the whole file shows holds in every shard" {
    printf '%s\n' k,sex,v,p,t a,male,3.9,'$5',2024-01-01T01:00:00+01:00 b,NA,3.10,'$10',2024-01-01T00:00:00Z \
        c,female,NA,'$5.00',2024-01-02T00:00:00Z d,male,3.9,'$7',2024-01-01T00:00:00Z Total,,10.9,'$27', '' Source > t.csv
    printf 'p,w\n5,x\n7,y\n' > prices.csv
    in_shards "tv-group -q -i t.csv 'n=n()' 'sexes=count(sex)' 's=sum(v)' 'm=max(p)' --to csv" --shards 5 |
        gives n,sexes,s,m 4,3,10.90,10.00
    for rest in 'tv-group --by v' 'tv-group --by t' 'tv-sort p' 'tv-join --by p prices.csv' 'tv-distinct t'; do
        same_in_shards "tv-read -q t.csv | $rest --to csv"
    done
    printf '%s\n' v 3.1 4 5 6 3.10 > t.csv
    run in_shards 'tv-group --by v -i t.csv --to csv' --shards 4
    [[ $status != 0 && $output == *'"3.1" and "3.10"'* ]]
}

@test "every row is in one shard, whatever the lines look like" {
    printf 'a,b\r\n1,"x\r\n2,y"\r\n\r\n3,"""\n\n"""\r\n4,z' > quoted.csv
    printf 'a\n1\n\n\n2\n\n3\n\n' > blank.csv
    printf '\xef\xbb\xbfTitle\n\na;b\n1;2,5\n# "no\n2;3,25\n3;4\n' > saved.csv
    printf 'a,b\r1,2\r3,4\r' > returns.csv
    local source
    for source in quoted.csv blank.csv 'saved.csv -q --comment "#"' returns.csv 'quoted.csv quoted.csv --source-column f'; do
        same_in_shards "tv-read $source | tv-mutate 'c=a + 1' --to csv"
    done
}

@test "a cut is moved out of a quoted field" {
    { echo a,b; for i in {1..50}; do printf '%d,"one\ntwo\nthree"\n' "$i"; done; } > t.csv
    in_shards "tv-group -i t.csv 'total=sum(a)' --to csv" --shards 9 2>&1 | gives total 1275
}

@test "Parquet is divided by row groups" {
    { echo x; seq 300000; } | tv-read -o t.parquet
    in_shards "tv-group -i t.parquet 'total=sum(x)' --to csv" --shards 2 | gives total 45000150000
    local part
    for part in work/round-1-*/{0,1}.tv; do
        tv-group --merge 'total=sum(x)' -i "$part" | tv-assert 'total > 0' > /dev/null
    done
}

@test "keys of different types meet in one partition" {
    { echo k; seq 20; } > ints.csv
    { echo k,w; seq -f '%.0f.0,1' 20; } > decs.csv
    { echo k,w; seq -f '%.0fe+0,1' 20; } > floats.csv
    { echo k; seq -f '2024-01-%02.0f' 20; } > dates.csv
    { echo k,w; seq -f '2024-01-%02.0f 00:00:00.000,1' 20; } > times.csv
    local pair
    for pair in ints:decs ints:floats dates:times; do
        in_shards "tv-join --by k -i ${pair%:*}.csv ${pair#*:}.csv | tv-group --to csv" --shards 5 --small 1 | gives n 20
    done
}

@test "a head spares the rows after it their errors" {
    printf 's\n1\n2\n3\nfour\n' > t.csv
    same_in_shards "tv-read t.csv | tv-mutate 'n=int(s)' | tv-head -n 1 --to csv"
}

@test "an error names the line and row in the whole file" {
    { echo a,s; seq -f '%.0f,1' 98; echo 99,x; } > t.csv
    run in_shards "tv-read t.csv | tv-filter 's > 0' -o out.csv" --shards 4
    [[ ${lines[0]}${lines[1]} == *'stage 2 (tv-filter)'*'line 100 of t.csv'* ]]
    run in_shards "tv-read t.csv | tv-mutate 'n=int(s)' -o out.csv" --shards 4
    [[ $status -eq 2 && ${lines[0]} == *'row 99 of t.csv'* && ! -e out.csv ]]
}

@test "--explain shows the rounds, and what runs on one node" {
    printf 'k,x\na,1\n' | tee t.csv > u.csv
    local pipeline="tv-read t.csv | tv-join --by k u.csv | tv-mutate 'r=row_number()'"
    tv-plan --explain --on slurm --shards 3 "$pipeline" | sed -n '/^round 1/,$p' | gives \
        'round 1, jobs: 3, writing one file each' '  read t.csv, one share' '      read u.csv' \
        '  join (inner) on k = k' 'on one node:' '  read from round 1' '  window r=row_number()' \
        'stage 3 (tv-mutate) runs on one node: it works across rows'
    tv-plan --explain --on slurm --small 1 "$pipeline" | grep -c 'by a hash of their keys' | gives 2
    tv-plan --run --on slurm 'tv-sort x | tv-write' < t.csv 2>&1 |
        gives k,x a,1 'tv-plan: note: this runs on one node: jobs can read only regular files'
    [[ -z $(find . -name '.tv-work*') ]]
}

@test "wrong options are refused" {
    printf 'x\n1\n' > t.csv
    fails 2 'parallel or slurm' "tv-plan --run --on spark 'tv-read t.csv'"
    fails 2 'need --on' "tv-plan --run --shards 2 'tv-read t.csv'"
    fails 2 'from 1 to 512' "tv-plan --run --on slurm --shards 0 'tv-read t.csv'"
    fails 2 'needs --on parallel' "tv-plan --run --on slurm --hosts a 'tv-read t.csv'"
    fails 2 'no job "1.9.0"' "tv-plan --job 1.9.0 'tv-sort x -i t.csv'"
    fails 2 'cannot run parallel' "PATH=/nowhere $TV_BUILD/bin/tv-plan --run --on parallel 'tv-sort x -i t.csv'"
}
