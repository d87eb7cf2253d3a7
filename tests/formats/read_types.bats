#!/usr/bin/env bats
# The types and spellings that text is given.

load ../helper

# column VALUE...: writes the values as the column v of t.csv, beside a row number.
column() {
    { echo i,v; printf '"%s"\n' "$@" | sed 's/^""$//' | nl -b a -s , -w 1; } > t.csv
}

# is TYPE VALUE...: the values have this type, which is given without any layout.
is() {
    column "${@:2}"
    tv-read t.csv --columns v | declared_type | sed -E 's/^(date|time|bool|float):.*/\1/; s/:[0-9]+-/:/' | gives "$1"
}

# The type of the input's one column, as --type takes it.
declared_type() {
    tv-audit schema | tv-select --drop name,nullable,origin --to tsv | tail -n 1 | tr '\t' :
}

# shows [OPTION...]: the values as they are written back, on one line.
shows() {
    tv-read t.csv "$@" --columns v --to tsv | tail -n +2 | paste -s -d '|'
}

# keeps TYPE VALUE...: as `is`, and the values are written back as they came.
keeps() {
    is "$@" && shows | gives "$(IFS='|' && echo "${*:2}")"
}

@test "numbers take the narrowest type that holds them all, and keep their spelling" {
    keeps int 0 1 -9223372036854775808 9223372036854775807
    keeps dec:2 2.50 -0.10 3.00
    keeps dec:4 2 2.5 0.0625
    keeps dec:2 12345678901234567890123.45 1.00
    keeps dec:8 0.12345678 2 -3.5
    keeps float 0.123456789 2 -3.5
    keeps float 1.5000000000 2.2500000000
    keeps float 0.30000000000000004 1e-05 7.0
    keeps float 12 0.5 1e-04
    keeps float 1e3 NaN -Inf 2.5E-1 nan 0.00001
}

@test "long decimals make a dec where a float would give back other digits" {
    keeps dec:18 1.123456789012345678 2.000000000000000001
    tv-group -i t.csv 's=sum(v)' --to csv | gives s 3.123456789012345679
    keeps dec:17 0.10000000000000001 0.5
    keeps dec:9 0.123456789 9007199254740993
    keeps float 0.10000000000000001 1e-07
    keeps str 0.1234567890123456789012345678901234567891
    echo '{"v":1234567890.123456789}' | tv-write -o t.parquet
    tv-write -i t.parquet | gives v 1234567890.123456789
}

@test "what a number would damage stays text" {
    for value in 007 +4915112345 12345678901234567890 0x2F 1e400 4E2 1.2.3; do
        keeps str 1 "$value"
    done
    keeps str 1e-3 9007199254740993
    keeps str 192.168.100.200 10.100.100.100
}

@test "marks that the values settle" {
    is dec:2 1,25 1.234,50 7
    tv-group -i t.csv 's=sum(v)' --to csv | gives s 1242.75
    is dec:1 1,234.5 "1'000" '2 000'
    shows | gives '1234.5|1000|2000'
    is int 1,234,567 1,234
    keeps str 1,234 5,678
    fails 2 '"1,234" on line 2.*--decimal' "tv-group -i t.csv 's=sum(v)' --to csv"
    shows --decimal . | gives '1234|5678'
    shows --decimal , | gives '1.234|5.678'
}

@test "dates and times" {
    keeps date 2024-02-29 1999-12-31
    keeps date 03/05/2022 28/04/2022
    tv-mutate -i t.csv 'v=month(v)' --to csv | gives i,v 1,5 2,4
    keeps date 4/28/2022 12/1/2022
    keeps date 'Apr 28, 2022' 'May 3, 2022'
    keeps time 2024-03-01T09:30:00Z 2024-03-01T09:30:00.25Z
    keeps time '2024-03-01 09:30:00.120+02:00' '2024-03-01 23:30:00.125+02:00'
    keeps time '4/28/2022 9:05 PM' '5/1/2022 12:00 AM'
    keeps str 2023-02-28 2023-02-29
    keeps str 24/01/15 23/11/02
    keeps date 12/31/99 01/15/24
    keeps str 03/04/2022 05/06/2022
    fails 2 'which part is the day.*%d/%m/%Y' "tv-mutate -i t.csv 'm=month(v)' --to csv"
    tv-mutate -i t.csv --type 'v=date:%m/%d/%Y' 'v=month(v)' --to csv | gives i,v 1,3 2,5
}

@test "bools, nulls and the words for null" {
    keeps bool TRUE FALSE
    keeps bool True '' False
    is null '' ''
    is int 1 NA N/A '#N/A' NULL null '\N' n/a Null na
    tv-group -i t.csv 'n=count(v)' --to csv | gives n 1
    keeps str NA DE
    column 1 - -999
    tv-group -i t.csv --null - --null -999 's=sum(v)' --to csv | gives s 1
    printf 'i,v\n1,""\n2,\n3,x\n' | tv-filter 'is_null(v)' --to csv | gives i,v 2,
}

@test "near misses are quoted with their line" {
    sum="tv-read t.csv | tv-group 's=sum(v)' --to csv"
    column 1 2 '#DIV/0!' 4 n/a
    fails 2 '"#DIV/0!" on line 4 of t.csv is not a number' "$sum"
    column kg 1 2 3
    fails 2 '"kg" on line 2 of t.csv.*--skip-after-header 1' "$sum"
}

@test "the last row decides as much as the first" {
    # late USUAL LAST: a sink, which may guess the type, gives what a survey gives.
    late() {
        { echo v; yes "$1" | head -n 30000; echo "$2"; } > t.csv || true
        tv-sort -q -i t.csv --top 1 'abs(1)' --to csv > sunk.csv
        tv-read t.csv | tv-head -n 1 --to csv | cmp - sunk.csv
        tv-group -i t.csv 'v=last(v)' | declared_type
    }
    late 1 0.25 | gives dec:0-2
    late 1.5 1e9 | gives float
    late 1 007 | gives str
    late 0.123456789 9007199254740993 | gives dec:0-9
    late 0.30000000000000004 0.10000000000000001 | gives dec:17
    late 3.9 3.10 | gives dec:2
    late true maybe | gives str
    late 2024-01-01 2024-02-30 | gives str
    late 01/02/2024 01/13/2024 | gives date:%m/%d/%Y
    late 2024-01-01 '2024-01-01 10:00' | gives 'time:%Y-%m-%d %H:%M'
    late 2024-01-01T10:00:00 2024-01-01T10:00:00.5 | gives time:%Y-%m-%dT%H:%M:%S%f
}

@test "--type" {
    column 007 12
    shows --type v=int | gives '7|12'
    shows --type 'i,v=dec:1' | gives '7.0|12.0'
    column lo hi '' lo
    tv-sort -i t.csv --type v=factor v --to csv | gives i,v 1,lo 4,lo 2,hi 3,
    fails 2 't.csv, line 2, column "v": "lo" does not fit the type int' 'tv-read t.csv --type v=int --to csv'
    fails 2 'no type "integer".*bool, int' 'tv-read t.csv --type v=integer --to csv'
    fails 2 'no column "vv"' 'tv-read t.csv --type vv=int --to csv'
    fails 2 'COLS=TYPE' 'tv-read t.csv --type int --to csv'
    column 1.25
    fails 2 '"1.25" does not fit dec:1' 'tv-read t.csv --type v=dec:1 --to csv'
}

@test "--schema reads back what tv-audit schema wrote" {
    printf '%s\n' zip,d,x,f,t,b,none '00420,28/04/2022,1.50,0.123456,2024-03-01T09:30:00.123456789Z,true,' > t.csv
    tv-read t.csv | tv-audit schema -o schema.csv
    tv-read --schema schema.csv --to csv < <(cat t.csv) | cmp - t.csv
    echo '12345,,1.50,1,2024-03-01T09:30:00Z,true,' >> t.csv
    fails 2 'line 3, column "d": a null' 'tv-read t.csv --schema schema.csv -o out.csv'
    fails 2 'not a schema' 'tv-read t.csv --schema t.csv --to csv'
    printf 'name,type\nv,factor\n' > schema.csv
    printf 'v\nb\na\n' | tv-sort v --schema schema.csv --to csv | gives v b a
}

@test "a schema has plain type names, and keeps each column's spelling" {
    printf '%s\n' b,trimmed,fixed,f,d,s TRUE,2,2.50,0.500000000,31/01/2024,x FALSE,2.5,1.00,0.123456789,01/02/2024,y > t.csv
    tv-audit schema -i t.csv -o schema.csv
    tv-select type,detail -i schema.csv --to csv |
        gives type,detail bool,TRUE dec,0-1 dec,2 float,9 date,%d/%m/%Y str,
    tv-read t.csv --schema schema.csv --to csv | cmp - t.csv
    tv-select s -i t.csv | tv-audit schema --to csv | gives name,type,nullable,origin s,str,false,t.csv
    fails 2 'exceed the scale' 'tv-read t.csv --type fixed=dec:3-2 --to csv'
    fails 2 'true, True or TRUE' 'tv-read t.csv --type b=bool:yes --to csv'
}

@test "any text column quotes the value that made it text" {
    column pear apple
    fails 2 '"pear" on line 2 of t.csv is not a number' 'tv-read t.csv | tv-group "s=sum(v)" --to csv'
    tv-sort v -i t.csv --to csv 2>&1 | gives i,v 2,apple 1,pear
    column 9% 10%
    fails 2 '"9%" on line 2.*parse_number' 'tv-group "s=sum(v)" -i t.csv --to csv'
}

@test "unsettled dates and numbers name the option when they are compared or cast" {
    column 03/04/2022 05/06/2021
    for condition in 'v > "2022-01-01"' '"2022-04-03" == v' 'between(v, "01/01/2022", "01/12/2022")' 'month(date(v)) > 1'; do
        fails 2 '--type' "tv-filter '$condition' -i t.csv -o out.csv"
    done
    tv-filter 'v == "03/04/2022"' -i t.csv --to csv | gives i,v 1,03/04/2022
    column 1,234
    fails 2 '--decimal' 'tv-mutate "n=int(v)" -i t.csv -o out.csv'
}

@test "generated tables read as Python reads them" {
    python3 "$ROOT/tests/models/read_model.py" 1 6
}

@test "an 18th digit is noticed late among floats of 17" {
    awk 'BEGIN { print "x\n1.5e-05"; for (i = 1; i <= 40000; i++) printf "%.17g\n", 1 + i / 7 }' > t.csv
    tv-audit schema -i t.csv | tv-select type --to csv | gives type float
    for late in 1.00000000000000001 9007199254740993; do
        { cat t.csv; echo "$late"; tail -n 99 t.csv; } > u.csv
        tv-read u.csv -o u.parquet
        tv-read u.parquet --to csv | grep -xF "$late"
    done
}
