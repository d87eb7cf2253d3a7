#!/usr/bin/env bats
# tv-audit why and why-not.
load ../helper

tables() {
    printf '%s\n' k,x a,1 b,5 a,3 b, c,9 > t.csv
    printf '%s\n' k,w c,30 a,10 > u.csv
}

why() {
    tv-audit why "$@" | tv-write --no-header
}

reason() {
    tv-audit why-not "$@" | tv-select stage,reason | tv-write --no-header --to tsv | tr '\t' ' '
}

@test "on random pipelines, why and why-not agree with a plain model" {
    python3 "$ROOT/tests/models/lineage_model.py" traces 0 50
}

@test "why goes through pivots, describe, diff and tables side by side" {
    tables
    why 4 "tv-read u.csv | tv-mutate 'v=w + 1' | tv-longer w,v" | gives u.csv,2
    why 2 "tv-read t.csv | tv-mutate 'n=\"all\"' | tv-wider --names-from n --values-from x --agg sum" |
        gives t.csv,2 t.csv,4
    why 1 'tv-read u.csv | tv-describe' | gives u.csv,1 u.csv,2
    why 2 'tv-read t.csv | tv-tail -n 2 | tv-bind --beside <(tv-select w -i u.csv)' | gives t.csv,5 u.csv,2
    printf '%s\n' k,w a,10.5 c,30 > v.csv
    why 1 'tv-diff --by k u.csv v.csv' | gives u.csv,2 v.csv,1
}

@test "why goes through a join's side, as-of and cross joins, and computed keys" {
    tables
    why 1 'tv-read u.csv | tv-join --by k <(tv-group --by k -i t.csv) | tv-sort k' | gives u.csv,2 t.csv,1 t.csv,3
    why 2 'tv-read u.csv | tv-join --asof w=x <(tv-filter "x < 9" -i t.csv)' | gives u.csv,2 t.csv,2
    why 4 'tv-read t.csv | tv-join --cross u.csv' | gives t.csv,2 u.csv,2
    why 2 "tv-group --by 'big=x > 4' -i t.csv" | gives t.csv,2 t.csv,5
    why 1 "tv-filter 'x > 99' -i t.csv | tv-group" --to tv | diff - /dev/null
}

@test "the rows of a stored stream are its own, also where zone maps would skip some" {
    tables
    TV_BATCH_ROWS=1 tv-sort x -i t.csv -o t.tv
    why 1 "tv-read t.tv | tv-filter 'x > 5'" | gives t.tv,4
}

@test "--show gives the values, and keeps apart columns whose types clash" {
    tables
    printf '%s\n' k,x,row a,one,first > v.csv
    tv-audit why 1 'tv-read t.csv | tv-join --by k v.csv' --show --to csv |
        gives 'source,row,k,x,x (v.csv),row (v.csv)' t.csv,1,a,1,, v.csv,1,a,,one,first
}

@test "why-not names the stage, the reason and the values" {
    tables
    tv-audit why-not ./t.csv:4 "tv-read t.csv | tv-mutate 'y=x * 2' | tv-filter 'y > 2'" --to csv |
        gives outcome,output_row,stage,command,reason,values \
            "dropped,,3,tv-filter 'y > 2',the condition is null,\"y=null, k=\"\"b\"\", x=null\""
    reason t.csv:1 "tv-filter 'x > 2' -i t.csv" | gives '1 the condition is false'
    reason t.csv:2 'tv-read t.csv | tv-join --by k u.csv' | gives '2 no right row matches it'
    reason t.csv:1 'tv-read t.csv | tv-join --anti --by k u.csv' | gives '2 a right row matches it'
    reason t.csv:4 'tv-read t.csv | tv-distinct k' | gives '2 it is a duplicate of t.csv:2'
    reason t.csv:2 'tv-read t.csv | tv-distinct --keep last k' | gives '2 it is a duplicate of t.csv:4'
    TV_BATCH_ROWS=1 reason t.csv:5 'tv-read t.csv | tv-group --by k | tv-head -n 1' |
        gives '3 it is row 3, past the first 1'
    reason t.csv:5 'tv-head -n 2 -i t.csv' | gives '1 it is past the first 2, and was not read'
}

@test "a trace spills what it must remember" {
    awk 'BEGIN { print "k,x"; for (i = 1; i <= 200000; i++) print i % 50000 "," i }' > t.csv
    query="tv-read t.csv | tv-group --by k 's=sum(x)' | tv-sort s:desc"
    why 1 "$query" --memory 4M | gives t.csv,50000 t.csv,100000 t.csv,150000 t.csv,200000
    fails 2 'no-such-folder' "TMPDIR=no-such-folder tv-audit why 1 'tv-group --by \"one=1\" -i t.csv' --memory 2M"
}

@test "a trace writes none of the pipeline's outputs and runs no other program" {
    tables
    why 1 'tv-read t.csv -o a.csv' | gives t.csv,1
    why 1 'tv-write < t.csv > b.csv' | gives t.csv,1
    why 1 "tv-split --by k '{k}.csv' -i t.csv" | gives t.csv,1
    fails 2 'touch.* is not a tv' "tv-audit why 1 'tv-read t.csv | touch c.csv'"
    fails 2 'only a shell' "tv-audit why 1 'tv-read \$(touch c.csv)'"
    [[ ! -e a.csv && ! -e b.csv && ! -e c.csv ]]
}

@test "rows out of range and inputs that cannot be read twice are errors" {
    tables
    mkfifo fifo
    fails 2 'row 6 is out of range: the result has 5 rows' "tv-audit why 6 'tv-read t.csv'"
    fails 2 'rows count from 1' "tv-audit why 0 'tv-read t.csv'"
    fails 2 'not a row number' "tv-audit why x 'tv-read t.csv'"
    fails 2 'row 6 is out of range: t.csv has 5 rows' "tv-audit why-not t.csv:6 'tv-read t.csv u.csv'"
    fails 2 'does not read u.csv' "tv-audit why-not u.csv:1 'tv-read t.csv'"
    fails 2 'standard input cannot be read twice' "tv-audit why 1 'tv-sort k' < t.csv"
    fails 2 'fifo cannot be read twice' "tv-audit why 1 'tv-read fifo'"
    fails 2 'stage 2 \(tv-sort\): no column "z"' "tv-audit why 1 'tv-read t.csv | tv-sort z'"
}
