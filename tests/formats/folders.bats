#!/usr/bin/env bats
# Folders and globs as one table, with Hive keys.

load ../helper

# part PATH LINE...: writes these lines of CSV to a file of any format.
part() {
    mkdir -p "$(dirname "$1")"
    printf '%s\n' "${@:2}" | tv-write -o "$1"
}

lake() {
    part lake/year=2023/shop=007/p.parquet v 1 2
    part lake/year=2024/shop=a%2Fb%zz/p.parquet v,late 4.5,x
    part lake/year=2024/shop=__HIVE_DEFAULT_PARTITION__/p.parquet v 8
    part lake/_temporary/year=2025/p.parquet v 100
    touch lake/_SUCCESS lake/year=2023/.p.crc lake/year=2023/shop=007/p.parquet.crc
}

# files_of PIPELINE: what its profile says of files.
files_of() {
    tv-plan --run --profile "$1 -o /dev/null" 2>&1 | grep -o '[0-9]* files read, [0-9]* files skipped'
}

@test "a folder, a glob and a list of files are one table with the same keys" {
    lake
    for operand in lake lake/ 'lake/**' 'lake/**/*.parquet' 'lake/y*'; do
        tv-read "$operand" --to csv |
            gives v,late,year,shop 1,,2023,007 2,,2023,007 8,,2024, 4.5,x,2024,a/b%zz
    done
    tv-read lake/_SUCCESS lake/year* --columns year,v --to csv | gives year,v 2023,1 2023,2 2024,8 2024,4.5
    tv-read lake/year=2023/shop=007/p.parquet --to csv | gives v 1 2
    tv-sql "select year + 1 as y, count(*) as n from 'lake' group by 1" --to csv | gives y,n 2024,2 2025,2
    tv-audit schema -i lake | tv-select name --to csv | gives name v late year shop
    tv-audit rows -i 'lake/*2023' | tv-select source,row --to csv | gives source,row lake/year=2023/shop=007/p.parquet,{1,2}
    printf 'year\n2023\n' | tv-join --by year lake | tv-select v --to csv | gives v 1 2
    tv-plan 'tv-read lake | tv-select v | tv-filter "v > 1"' | grep '^tv-read lake '
}

@test "keys are typed as CSV is, and by --type and --null" {
    part t/day=2024-01-31/m=01/ok=true/p.csv v 1
    part t/day=none/m=12/ok=NULL/p.csv v 2
    part t/p.csv v 3
    tv-read t --null none --to ndjson |
        gives '{"v":1,"day":"2024-01-31","m":"01","ok":true}' '{"v":2,"day":null,"m":"12","ok":null}' \
            '{"v":3,"day":null,"m":null,"ok":null}'
    tv-read t --null none --type m=int | tv-mutate 'd=day(day) + m' | tv-select d --to ndjson |
        gives '{"d":32}' '{"d":null}' '{"d":null}'
    fails 2 't/day=none/m=12/ok=NULL/p.csv, key "day"' 'tv-read t --type day=date'
    part u/k=%FF/p.csv v 1
    fails 2 'UTF-8' 'tv-read u'
}

@test "a file's own column wins over its folder, which stands in where it is missing" {
    part t/k=1/p.parquet k,v 1.5,a
    part t/k=2/p.parquet v b
    tv-read t | tv-filter 'k > 1' | tv-select v --to csv | gives v a b
    tv-filter -i t 'k != 1' | tv-select v --to csv | gives v a b
}

@test "any test on keys skips files" {
    for year in 1999 2023 2024; do
        for month in 01 02; do part "t/year=$year/month=$month/p.parquet" v,s 1,a 2,b; done
    done
    files_of "tv-read t | tv-filter 'year // 10 == 202 && int(v) > 0'" | gives '4 files read, 2 files skipped'
    files_of "tv-read t | tv-filter '(year == 1999 && s != \"\") || str_ends(month, \"2\")'" |
        gives '4 files read, 2 files skipped'
    files_of "tv-read t | tv-filter 'year == 1999 || v > 1'" | gives '6 files read, 0 files skipped'
    files_of "tv-read t --type month=int | tv-filter 'month == 2'" | gives '3 files read, 3 files skipped'
    files_of "tv-read t --source-column f | tv-filter 'str_detect(f, \"99/.*01\")'" |
        gives '1 files read, 5 files skipped'
    tv-filter -i t 'year == 0' --to csv | gives v,s,year,month

    # The files hold the key too.
    for k in 11 22; do part "own/k=$k/p.parquet" k,v "$k,1"; done
    files_of "tv-read own | tv-filter 'k % 2 == 0'" | gives '1 files read, 1 files skipped'
}

@test "a test on keys that fails is reported, and skipped rows are counted" {
    part t/k=1/p.csv v 1 2 3
    part t/k=x/p.csv v 4
    fails 2 '"x"' "tv-filter -i t 'int(k) == 1' -o out.csv"
    tv-filter -i t 'k == "x"' | tv-audit | grep '3 rows skipped unread'
}

@test "what a folder cannot be read as is refused" {
    mkdir empty
    fails 2 'holds no data files' 'tv-read empty'
    fails 2 'no file matches' "tv-read 'empty/*.csv'"
    part mixed/a.parquet v 1
    echo notes > mixed/README
    fails 2 'several kinds' 'tv-read mixed'
    part delta/a.parquet v 1
    mkdir delta/_delta_log
    fails 2 'Delta Lake' 'tv-read delta'
    part loop/a/p.csv v 1
    ln -s .. loop/a/up
    fails 2 'link to a folder that holds it' 'tv-read loop'
}

@test "more files than descriptors are written and read" {
    ulimit -n 48
    { echo k && seq 300; } | tv-mutate 'v=k * 2' | tv-split -j 3 --by k 'out/k={k}/p.parquet'
    tv-group -j 3 -i out 'a=sum(k)' 'b=sum(v)' --to csv | gives a,b 45150,90300
}

@test "tv-split writes Hive folders that read back as the table" {
    printf 'k,d,v\n"",31/01/2024,1\nNULL,31/01/2024,2\n,31/01/2024,3\n../a=%%41,31/01/2024,4\n' > t.csv
    tv-split -i t.csv --type k=str --by k,d 'out/k={k}/d={d}/p.csv'
    find out -type f | LC_ALL=C sort | gives out/k=%4EULL/d=2024-01-31/p.csv \
        out/k=..%2Fa%3D%2541/d=2024-01-31/p.csv out/k=/d=2024-01-31/p.csv \
        out/k=__HIVE_DEFAULT_PARTITION__/d=2024-01-31/p.csv
    gives v 1 < out/k=/d=2024-01-31/p.csv
    tv-read out | tv-sort v | tv-select k --to csv | gives k '""' NULL '' '../a=%41'
    tv-select -i t.csv v | tv-split --by v 'keys/v={v}/p.csv'
    gives v 4 < keys/v=4/p.csv
}

@test "all parts give a dec one precision" {
    printf 'k,x\n1,1.5\n2,123456789012345678901.5\n' > t.csv
    tv-split -i t.csv --by k 'by/k={k}/p.parquet'
    tv-select -i t.csv x | tv-split --rows 1 'rows/{part}.parquet'
    # In the footer, the scale 1 and the precision 38 as zigzag numbers.
    for file in by/*/p.parquet rows/*.parquet; do LC_ALL=C grep -qaP '\x15\x02\x15\x4c' "$file"; done
}

@test "--compression is applied or refused" {
    { echo s && seq -f 'some repeated text %g' 3000; } > t.csv
    tv-write -i t.csv --compression none -o none.parquet
    tv-write -i t.csv -o none.arrow
    for file in snappy.parquet zstd.parquet gzip.parquet lz4.parquet zstd.arrow lz4.arrow; do
        tv-plan --run "tv-read t.csv | tv-write --compression ${file%.*} -o $file"
        (($(wc -c < "$file") < $(wc -c < "none.${file#*.}")))
        tv-write -i "$file" | cmp - t.csv
    done
    tv-split -i t.csv --rows 3000 --compression zstd 'out/{part}.parquet'
    cmp out/1.parquet zstd.parquet
    fails 2 'give none, zstd or lz4' 'tv-write -i t.csv --compression snappy -o t.arrow'
    fails 2 'end its name in .gz' 'tv-write -i t.csv --compression zstd -o out.csv'
}
