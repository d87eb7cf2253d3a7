#!/usr/bin/env bats
# Parquet and Arrow IPC. tests/extra/peers/fixtures.py wrote the files; tests/unit/damage.c cuts and corrupts them.

load ../helper

FILES=$DATA/columnar

many_rows() {
    seq 140000 | awk 'BEGIN { print "i,k,x,t" }
        { print $1 ",k" $1 % 7 "," ($1 % 5 ? $1 % 1000 ".25" : "") ",a rather long text " $1 * 7 }'
}

@test "files from pyarrow, Polars and DuckDB give their values" {
    for file in "$FILES"/types-*; do
        echo "$file"
        tv-write -i "$file" | diff "$FILES/types.csv" -
        TV_BATCH_ROWS=3 TV_SIMD=scalar tv-write -i "$file" | diff "$FILES/types.csv" -
    done
}

@test "a pipe or a compressed file is read like a plain one" {
    for file in types-pages.parquet types-plain.arrow types-views.arrows; do
        gzip < "$FILES/$file" | tv-write | diff "$FILES/types.csv" -
    done
}

@test "types, nulls and values survive each format" {
    tv-audit schema -i "$FILES/types-plain.arrow" | tv-select name,type,nullable --to csv > schema.csv
    grep -q '^level,factor,' schema.csv
    for format in parquet arrow arrows; do
        tv-read "$FILES/types-plain.arrow" -o "t.$format"
        tv-write -i "t.$format" | diff "$FILES/types.csv" -
        tv-audit schema -i "t.$format" | tv-select name,type,nullable --to csv | diff schema.csv -
    done
}

@test "a factor keeps its order and its unused levels" {
    for format in parquet arrow; do
        printf 'f\nhi\n\nlo\n' | tv-mutate 'f=factor(f, "lo", "unused", "hi")' -o "t.$format"
        tv-sort f -i "t.$format" | tv-mutate 'i=int(f)' n=1 --to csv | gives f,i,n lo,1,1 hi,3,1 ,,1
    done
}

@test "a column keeps its spelling" {
    rows=('price,day,ok,at,none' '2,29/02/2024,TRUE,2024-02-29 10:00:00.5,' '2.5,,FALSE,,')
    for format in parquet arrow; do
        printf '%s\n' "${rows[@]}" | tv-write -o "t.$format"
        tv-write -i "t.$format" | gives "${rows[@]}"
    done
}

@test "a table without rows keeps its columns" {
    for format in parquet arrow arrows; do
        tv-filter false -i "$FILES/types-plain.arrow" -o "t.$format"
        tv-write -i "t.$format" | gives "$(head -n 1 "$FILES/types.csv")"
    done
}

@test "the bytes are the same at any thread count and batch size, from any format" {
    many_rows > t.csv
    for format in parquet arrow; do
        tv-read -j 1 t.csv -o "one.$format"
        TV_BATCH_ROWS=999 tv-read -j 5 t.csv | tv-read -j 3 --to "$format" | cmp "one.$format" -
        TV_SIMD=scalar tv-read -j 4 "one.$format" --to "$format" | cmp "one.$format" -
        tv-write -j 3 -i "one.$format" | cmp t.csv -
    done
}

@test "20,000 columns go through each format" {
    { seq -s , -f 'c%g' 20000 && seq -s , 20000; } > t.csv
    for format in parquet arrow; do
        tv-read t.csv --to "$format" | tv-write | cmp t.csv -
    done
}

@test "row groups are skipped by their statistics, and unneeded columns are not read" {
    fails 2 'row group 1, column "id".*checksum' "tv-write -i '$FILES/groups.parquet'"
    tv-filter 'id > 38' -i "$FILES/groups.parquet" --to csv | gives id,name 39,n39 40,n40
    tv-read "$FILES/groups.parquet" --where 'name == "n11"' --to csv | gives id,name 11,n11
    tv-group 'last=max(name)' -i "$FILES/groups.parquet" --to csv | gives last n40
    fails 2 checksum "tv-filter 'id >= 10' -i '$FILES/groups.parquet' --to csv"
}

@test "bounds follow each type's own order, and never hide a row" {
    passing() {
        tv-filter "$1" -i "$FILES/bounds.parquet" | tv-select id --to csv | gives id "${@:2}"
    }
    passing 'u32 > 3' 2
    passing 'u64 > 3' 2
    passing 'dec < 0' 1
    passing 'dec == 1.28' 2 4
    passing 'zero >= 0' 1 2 3 4
    passing 'zero <= 0' 1 2 3 4
    passing 'nan != 1' 1 3 4
    passing 'text > "z"' 2
    passing 'text < "a"' 3
    passing 'gaps > 0' 3
    passing 'is_null(gaps)' 1 2 4
    tv-filter 'dec > 1' -i "$FILES/bounds-old.parquet" --to csv | gives dec 1.44
}

@test "written bounds hold both zeros, and no NaN" {
    tv-filter 'id > 2' -i "$FILES/bounds.parquet" | tv-select zero,nan,gaps -o t.parquet
    tv-audit batches -i t.parquet | tv-select column,nulls,min,max --to csv |
        gives column,nulls,min,max zero,0,-0.0,0.0 nan,0,, gaps,1,5,5
}

@test "an Arrow dictionary may grow, and in a stream be replaced" {
    tv-write --null - -i "$FILES/deltas.arrows" | gives word b a c - d
    tv-write --null - -i "$FILES/deltas.arrow" | gives word b a c -
    # Clears the flag that makes the second dictionary a delta.
    LC_ALL=C sed 's/\x00\x00\x00\x01\x10\x00/\x00\x00\x00\x00\x10\x00/' "$FILES/deltas.arrow" > t.arrow
    fails 2 'a dictionary is given twice' 'tv-write -i t.arrow'
}

@test "Arrow metadata of an incompatible version is refused" {
    LC_ALL=C sed 's/\x00\x01\x04\x00/\x00\x01\x02\x00/' "$FILES/deltas.arrows" > t.arrows
    fails 2 'metadata of version 3 .*\[unsupported\]' 'tv-write -i t.arrows'
}

@test "tv-audit batches shows the row groups" {
    tv-audit batches -i "$FILES/groups.parquet" | tv-filter 'column == "id"' |
        tv-select batch,rows,min,max --to csv | gives batch,rows,min,max 1,10,1,10 2,10,11,20 3,10,21,30 4,10,31,40
}

@test "a column that cannot be read is an error only if it is needed" {
    for file in "$FILES"/awkward.*; do
        tv-select id,last -i "$file" --to csv | gives id,last 1,y 2,z
        tv-select tags,blob -i "$file" --to ndjson | gives '{"tags":["a"],"blob":"ok"}' '{"tags":[],"blob":"\\xFF"}'
    done
    for file in "$FILES"/unreadable.*; do
        tv-select id -i "$file" --to csv | gives id 1 2
        fails 2 'column "span" has type interval.*\[unsupported\].*--columns' "tv-write -i '$file'"
        fails 2 'column "spans" has type list of interval' "tv-select spans -i '$file' -o t.csv"
        fails 2 'row 2, column "days": the value lies outside the years' "tv-select days -i '$file' -o t.csv"
    done
}

@test "what is past a limit is refused by name" {
    fails 2 'nested more than 64 deep' "tv-write -i '$FILES/deep.parquet'"
    printf 'PAR1\377\377\377\177PAR1' > t.parquet
    fails 2 't.parquet: .*claims more bytes than the file has' 'tv-write -i t.parquet'
}

@test "Brotli is read" {
    tv-write -i "$FILES/brotli.parquet" | gives id 1 2
}

@test "an Arrow stream may end without its marker, unless it is ours" {
    head -c -8 "$FILES/types-views.arrows" | tv-write | cmp - <(tv-write -i "$FILES/types-views.arrows")
    printf 'a\n1\n' | tv-write --to arrows | head -c -8 > ours.arrows
    fails 2 'cut short' 'tv-write -i ours.arrows'
}

@test "a cut file is an error that says so" {
    for file in types-pages.parquet types-plain.arrow types-views.arrows; do
        head -c -9 "$FILES/$file" > "$file"
        fails 2 "$file: the file is cut short.*\\[truncated\\]" "tv-write -i $file"
    done
}
