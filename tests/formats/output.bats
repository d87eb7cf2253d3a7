#!/usr/bin/env bats
# What -o does to the file system, and which names it takes.

load ../helper

table() {
    printf 'x,y\n1,2\n' > t.csv
}

# calls COMMAND...: its syncs and renames, in order, with the last part of what each sync is for.
calls() {
    ASAN_OPTIONS=detect_leaks=0 strace -f -qq -y -o trace -e 'trace=/sync,/rename' "$@"
    sed -En 's/^[0-9]+ +(rename)[a-z2]*\(.*/\1/p; s/\.tv-[^>]*/draft/; s/^[0-9]+ +([a-z_]+)\([0-9]+<[^>]*\/([^>]*)>.*/\1 \2/p' trace
}

@test "a file is synced before it is renamed, and its folder afterwards" {
    table
    mkdir out
    calls tv-read t.csv -o out/t.csv | gives 'fsync draft' rename 'fsync out'
    calls tv-split --rows 1 'out/{part}.csv' -i t.csv | gives 'fsync draft' rename 'fsync out'
}

@test "a large file starts for the disk while it is written, and many parts share one wait" {
    seq 0 2000000 | sed 1s/0/i/ > t.csv
    calls tv-read t.csv -o out.csv | uniq | head -n 2 | gives 'fdatasync draft' 'fsync draft'
    fails 2 'out.csv.*input/output error' \
        'ASAN_OPTIONS=detect_leaks=0 strace -f -qq -o /dev/null -e inject=fdatasync:error=EIO tv-read t.csv -o out.csv'
    mkdir out
    head -n 201 t.csv | calls tv-split --rows 1 'out/{part}.csv' | uniq -c | tr -s ' ' |
        gives ' 1 syncfs draft' ' 200 rename' ' 1 fsync out'
}

@test "a sync that fails leaves the old file" {
    table
    echo old > out.csv
    fails 2 'out.csv.*input/output error' \
        'ASAN_OPTIONS=detect_leaks=0 strace -qq -o /dev/null -e inject=fsync:error=EIO tv-read t.csv -o out.csv'
    gives old < out.csv
}

@test "a replaced file keeps its ACL, and gains none from its folder" {
    table
    touch shared.csv private.csv
    chmod 640 shared.csv private.csv
    setfacl -m u:1234:rw,g::- shared.csv || skip 'this file system has no ACLs'
    setfacl -d -m u:4321:rw .
    getfacl -n shared.csv private.csv > before
    tv-read t.csv -o shared.csv
    tv-read t.csv -o private.csv
    getfacl -n shared.csv private.csv | diff before -
}

@test "an open descriptor is written where it stands, by any of its names" {
    table
    ln -s /dev/stdout link.csv
    ln -s /proc/self/fd fds
    for name in /dev/stdout /dev/stderr /dev/fd/7 /proc/self/fd/7 /proc/thread-self/fd/1 link.csv fds/7; do
        { echo first; tv-write -i t.csv -o $name; echo last; } > log 2>&1 7>&1
        gives first x,y 1,2 last < log
    done
    printf '%s\n' 1234567 end > log
    tv-write -i t.csv -o /dev/fd/7 7<> log
    gives x,y 1,2 end < log
    tv-read t.csv -o /dev/stdout > t.tv
    tv-write -i t.tv | gives x,y 1,2
    fails 2 'bad file descriptor' 'tv-write -i t.csv -o /dev/stdin < log'
    fails 2 'bad file descriptor' 'tv-write -i t.csv -o /dev/fd/9 9>&-'
}

@test "a name that promises another format or compression is refused" {
    table
    for name in x.xlsx x.XLS x.ods x.parquet x.json x.tsv x.parquet.gz; do
        fails 2 "output is csv, but \"$name\" is named like" "tv-read t.csv --to csv -o $name"
    done
    for name in x.csv.7z x.csv.xz.zip x.csv.br x.csv.lz4 x.tar.gz x.csv.gz.gz; do
        fails 2 'named as compressed' "tv-write -i t.csv -o $name"
    done
    fails 2 'named like ndjson' 'tv-read t.csv --to json -o x.jsonl'
    fails 2 'named like tsv' "tv-write -i t.csv --sep ';' -o x.tsv"
    fails 2 'named like xlsx' "tv-split --rows 1 --to csv 'x.{part}.xlsx' -i t.csv"
    fails 2 'named like png' 'tv-plot hist x --to svg -o x.png -i t.csv'
    fails 2 'named like svg' 'tv-plot hist x --to text -o x.svg -i t.csv'
    fails 2 'named like xlsx' "tv-sql \"select * from 't.csv'\" --to csv -o x.xlsx"
    [[ -z $(find . -name 'x.*') ]]
    fails 2 'named like parquet.*use -o x.parquet' 'tv-write -i t.csv > x.parquet'
    fails 2 'compressed by .gz.*use -o x.tv.gz' 'tv-read t.csv > x.tv.gz'
}

@test "a name that is true of its content, or promises nothing, is taken" {
    table
    tv-read t.csv --to tsv -o a.txt
    tv-write -i t.csv --sep ';' -o b.csv
    tv-write -i t.csv --to csv --sep tab -o c.tsv
    tv-read t.csv --to ndjson -o d.json
    { echo title; tv-write -i t.csv --no-header; } > e.md
    cat a.txt b.csv c.tsv d.json e.md | gives x$'\t'y 1$'\t'2 'x;y' '1;2' x$'\t'y 1$'\t'2 '{"x":1,"y":2}' title 1,2
}
