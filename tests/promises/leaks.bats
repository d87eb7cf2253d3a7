#!/usr/bin/env bats
# What was dropped is gone from every output but a pipe that one of the tools reads.

load ../helper

people() {
    printf '%s\n' name,size,keep ann,S,1 SECRET,M,0 bob,L,1 > t.csv
}

@test "a marker in a dropped row or column is in no output, for every verb and format" {
    python3 "$ROOT/tests/promises/leaks.py" 1
}

@test "stated levels stay through any number of files, and found ones keep their order" {
    people
    for format in tv parquet arrow; do
        tv-mutate 'name=fct_rev(factor(name))' 'size=fct_rev(factor(size, "S", "M", "L", "XL"))' -i t.csv -o "all.$format"
        tv-filter 'keep == 1' -i "all.$format" -o "kept.$format"
        lacks SECRET "kept.$format"
        tv-mutate 'name=int(name)' 'size=int(size)' -i "kept.$format" --to csv | gives name,size,keep 2,4,1 1,2,1
        tv-filter 'keep == 1' -i "all.$format" | tv-audit digest | tv-write | diff - <(tv-audit digest -i "kept.$format" --to csv)
    done
}

@test "--keep-hidden keeps levels and arguments, and a plain copy keeps the levels that its input has" {
    people
    tv-filter --keep-hidden --arg who=carl 'name != @who' -i t.csv | grep -ac who=carl
    tv-mutate 'name=factor(name)' -i t.csv | tv-filter 'keep == 1' --keep-hidden -o all.arrow
    tv-read all.arrow | tv-write -o copy.parquet
    grep -aq SECRET copy.parquet
    tv-read all.arrow --rows 9 -o rows.parquet
    tv-write -i all.arrow --max-rows 9 -o most.arrow
    lacks SECRET rows.parquet most.arrow
}

@test "the history keeps each command but for the values of --arg" {
    people
    tv-filter --arg who="it's (a) SECRET" --arg=n=SECRET 'name != @who && size != @n' -i t.csv -o t.tv
    tv-audit -i t.tv | tv-head -n 1 | tv-select name --to ndjson |
        gives "{\"name\":\"tv-filter --arg 'who=...' --arg=n=... 'name != @who && size != @n' -i t.csv -o t.tv\"}"
}

@test "each part of a split has only its own levels" {
    people
    for format in tv parquet arrow; do
        tv-mutate 'name=factor(name)' -i t.csv | tv-split --by keep "{keep}.$format"
        lacks SECRET "1.$format"
        lacks ann "0.$format"
        tv-select name -i "1.$format" --to csv | gives name ann bob
    done
}

@test "with levels left out, Parquet and Arrow have the same bytes at any setting, piped or planned" {
    seq 0 140000 | sed '1s/0/i/' > t.csv
    for format in parquet arrow; do
        job="tv-mutate 'f=factor(if_else(i % 7 == 0, null, i % 1000))' -i t.csv | tv-filter 'i % 1000 != 3' --to $format"
        bash -c "$job" > piped
        TV_BATCH_ROWS=999 tv-plan -j 3 --memory 8M -c "$job" | cmp - piped
        tv-write -i piped | cmp - <(bash -c "${job/$format/csv}")
    done
}

@test "the message of a failure is not in the stream" {
    printf '%s\n' s 1 SECRET > t.csv
    tv-mutate 'n=int(s)' -i t.csv 2> message | cat > copy || true
    grep -q SECRET message
    fails 2 'a run that failed' 'tv-write -i copy'
    lacks SECRET copy
}
