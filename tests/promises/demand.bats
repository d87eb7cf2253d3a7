#!/usr/bin/env bats
# Neighbouring tools tell each other what they need. handshake.bats has how they meet.

load ../helper

# The column junk is not UTF-8, so a run that parses it fails.
junk() {
    printf 'k,junk,v\na,caf\351,1\nb,x,2\na,y,3\n' > t.csv
}

# Only the last v is a decimal, so a guess from the first rows is wrong.
misleading() {
    awk 'BEGIN { print "id,v"; for (i = 1; i < 200000; i++) print i ",1"; print "200000,0.5" }' > t.csv
}

# asking HOW WORD...: the table that tv-read sends for this demand. The names that it sent go to the file names.
asking() {
    tv-read u.csv | { python3 "$ROOT/tests/promises/demand.py" "$@" 2> names; true; } | tv-write
}

# damaged FILE: a table of 3,000 rows whose second batch of 1,000 cannot be read.
damaged() {
    awk 'BEGIN { print "n,s"; for (i = 1; i <= 3000; i++) print i ",text" i }' | TV_BATCH_ROWS=1000 tv-read -o whole.tv
    sed 's/text1500/TEXT1500/' whole.tv > "$1"
}

@test "a column that no later stage needs is not parsed, however many stages lie between" {
    junk
    tv-read t.csv | tv-filter 'v > 0' | tv-rename key=k | tv-mutate 'w=v * 2' | tv-sort w:desc | tv-select key --to csv |
        gives key a b a
    tv-read t.csv | tv-group --to csv | gives n 3
    tv-read t.csv | tv-sql 'select sum(v) as s from stdin' --to csv | gives s 6
    tv-read t.csv | tv-plan -c 'tv-filter "v > 2" | tv-sort v' | tv-select k --to csv | gives k a
    printf 'k\nb\n' | tv-join --by k <(tv-read t.csv | tv-filter 'v > 1') | tv-select v --to csv | gives v 2
    tv-read t.csv | { sleep 0.3; tv-select v --to csv; } | gives v 1 2 3
    fails 2 'not UTF-8' 'tv-read t.csv | tv-filter "v > 1" | tv-write'
    fails 2 'not UTF-8' 'tv-read t.csv | cat | tv-select k --to csv 2> /dev/null'
    TV_DEMAND=off fails 2 'not UTF-8' 'tv-read t.csv | tv-select k --to csv'
    TV_DEMAND=no fails 2 'TV_DEMAND needs' 'tv-read t.csv'
}

@test "tests, limits and top rows reach the reader, which skips what they rule out" {
    damaged t.tv
    fails 2 'damaged' 'tv-read t.tv | tv-sort s | tv-write'
    tv-read t.tv | tv-rename m=n | tv-sort s | tv-filter --arg least=2998 'm > @least' --to csv |
        gives m,s 2999,text2999 3000,text3000
    tv-read t.tv | tv-select s | tv-head -n 2 --to csv | gives s text1 text2
    printf 'n\n7\n2500\n' | tv-join --by n <(tv-read t.tv | tv-mutate m=n) | tv-filter 'm > 2000' --to csv |
        gives n,s,m 2500,text2500,2500
    awk 'BEGIN { print "k,v"; for (i = 1; i <= 900000; i++) print i % 2 "," i }' > many.csv
    # A whole sort would have to spill.
    export TV_THREADS=1 TV_MEMORY=8M TMPDIR=/nowhere
    tv-read many.csv | tv-sort v:desc | tv-select v | tv-head -n 1 --to csv | gives v 900000
    tv-read many.csv | tv-sort v:desc | tv-head -n 1 --by k --to csv | gives k,v 0,900000 1,899999
    TV_DEMAND=off fails 2 nowhere 'tv-read many.csv | tv-sort v:desc | tv-head -n 1 --to csv'
}

@test "the stages count every row wherever their history can be seen" {
    damaged t.tv
    tv-read whole.tv | tv-filter 'n > 2998' -o out.tv
    tv-audit -i out.tv --to csv > stored
    tv-read whole.tv | tv-filter 'n > 2998' | tv-audit --to csv > piped
    grep -c ',3000,2,' stored piped | gives stored:1 piped:1
}

@test "an error is that of the tool whose step it is, and no limit hides it" {
    printf 's,n\n1,1\nx,2\n3,3\n' > t.csv
    fails 2 '^tv-filter: row 2 of t.csv' "tv-read t.csv | tv-filter 'int(s) > 1' | tv-head -n 1 --to csv"
    fails 2 '^tv-filter: row 2 of t.csv' "tv-read t.csv | tv-filter 'int(s) > 1' | tv-filter 'n > 2' -o out.csv"
    fails 2 '^tv-filter: .*not bool' 'tv-read t.csv | tv-select n | tv-filter n | tv-head -n 1 --to csv'
    printf 'd\n10\n9\n8\n7\nTBD\n' > t.csv
    fails 2 '^tv-sort: .*TBD' 'tv-read t.csv | tv-sort d | tv-head -n 1 --to csv'
}

@test "a wrong guess at a type starts the later stages again" {
    misleading
    tv-read t.csv | tv-filter 'id > 0' | tv-mutate 'w=v * 2' | tv-group 's=sum(w)' --to csv | gives s 399999.0
    tv-read t.csv | tv-select id,v -o out.csv
    cmp t.csv out.csv
    printf 'id,w\n200000,7\n' > u.csv
    tv-read t.csv | tv-join --by id u.csv -o out.csv
    gives id,v,w 200000,0.5,7 < out.csv
    tv-read u.csv | tv-join --by id t.csv -o out.csv
    gives id,w,v 200000,7,0.5 < out.csv
    tv-read u.csv | tv-join --by id <(tv-read t.csv) -o out.csv
    gives id,w,v 200000,7,0.5 < out.csv
    # With the guessed type, this would be a mismatch.
    echo 200001,x >> t.csv
    tv-read t.csv | tv-filter 'v == "x"' | tv-select id -o out.csv
    gives id 200001 < out.csv
    fails 2 'row 150000 of t.csv' "tv-read t.csv | tv-mutate 'n=if_else(id == 150000, id, 0) * 99999999999999999' | tv-group 's=max(n)'"
}

@test "pages that were lent to a pipe arrive as they were written" {
    awk 'BEGIN { print "n,s"; for (i = 1; i <= 400000; i++) print i ",a rather long text " i }' > t.csv
    tv-read t.csv | tv-filter 'n > 0' | tv-write | { sleep 0.1; cmp - t.csv; }
}

@test "a demand is taken only from the pipe's reader, and only as far as it is understood" {
    printf 'k,v\na,1\nb,2\nc,3\n' > u.csv
    asking itself no-history 'columns 01' 'arg a1=1' 'where c2 > @a1' 'desc c2' 'limit 1' | gives k,v ,3
    gives 'k v' < names
    asking stranger no-history 'columns 01' 'limit 1' | cmp - u.csv
    gives '' < names
    asking itself 'where c2 > 1' | cmp - u.csv
    asking huge no-history 'limit 1' | cmp - u.csv
    for word in 'where system("touch ran")' 'where sum(c2) > 9' 'where c3 > 1' 'asc c9' 'columns 1' unknown; do
        asking itself no-history "$word" 'limit 1' | cmp - u.csv
    done
    asking silent | cmp - u.csv
}

@test "a socket gets the whole table, and a FIFO passes a demand on" {
    junk
    mkfifo rows
    tv-read t.csv > rows 3>&- &
    tv-select v -i rows --to csv | gives v 1 2 3
    python3 - << 'END' | gives v 1 2
import socket, subprocess
ends = socket.socketpair()
subprocess.run(["tv-read"], input=b"k,v\na,1\nb,2\n", stdout=ends[0], check=True)
ends[0].close()
subprocess.run(["tv-select", "v", "--to", "csv"], stdin=ends[1], check=True)
END
}

@test "another program gets no bytes from a tool that fails before its rows" {
    junk
    tv-read t.csv 2> /dev/null | wc -c > count || true
    gives 0 < count
}

@test "a failure or a kill reaches the last stage through text" {
    { echo s; seq 300000; echo x; } > t.csv
    for format in csv ndjson; do
        fails 2 '^tv-mutate: row 300001' "tv-mutate -i t.csv --type s=str 'n=int(s)' --to $format | tv-group -o n.csv"
    done
    fails 2 'cut short' '{ echo s; yes 1; } | timeout 0.3 tv-read --infer 1 --to csv | tv-group --infer 1 -o n.csv'
    fails 2 'did not finish' "tv-mutate -i t.csv --type s=str 'n=int(s)' --to csv -o /dev/fd/4 4>&1 > /dev/null 2>&1 |
        tv-group -o n.csv"
    [[ ! -e n.csv ]]
    { tv-read missing.csv --to csv 2> /dev/null || printf 's\n1\n'; } | tv-group --to csv | gives n 1
    { tv-head -i t.csv -n 2 --to csv; tv-head -i t.csv -n 1 | tv-write --no-header; } | tv-group --to csv | gives n 3
}

@test "stages that start late or are killed give the table or fail" {
    "$ROOT/tests/pipelines/mishaps.py" --count 60
}

@test "demand passes through tv-unnest, and lists cross the pipe as arrays" {
    awk 'BEGIN {
        for (i = 1; i <= 3000; i++) {
            printf "{\"id\":%d,\"l\":%s", i, i % 7 ? "[" : "null"
            for (k = 0; i % 7 && k < i % 4; k++)
                printf "%s%s", k ? "," : "", (i + k) % 11 ? "{\"s\":\"text of item " i "\",\"n\":[" k ",null]}" : "null"
            print i % 7 ? "]}" : "}"
        }
    }' > t.ndjson
    tv-read t.ndjson -o t.parquet
    tv-read t.parquet | python3 "$ROOT/tests/promises/demand.py" itself no-history > sent.tv
    lacks '"n":' sent.tv
    tv-read t.parquet | tv-unnest l | python3 "$ROOT/tests/promises/demand.py" itself no-history 2> names > /dev/null
    gives 'id l.s l.n' < names

    export TV_BATCH_ROWS=500
    tv-read t.parquet | tv-write --to ndjson | cmp - t.ndjson
    tv-read t.parquet | tv-filter 'id % 10 == 3' | tv-sort id --to ndjson | cmp - <(grep '^{"id":[0-9]*3,' t.ndjson)
    tv-read t.parquet | tv-mutate 'k=list_length(l)' | tv-unnest l | tv-group 's=sum(list_sum(l.n))' --to csv |
        gives s "$(grep -o '\[[12],' t.ndjson | tr -d '[,' | awk '{ s += $1 } END { print s }')"
    tv-read --keep-hidden sent.tv -o kept.tv
    grep -qaF '"n":' kept.tv
    tv-read kept.tv --to ndjson | cmp - t.ndjson
}
