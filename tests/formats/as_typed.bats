#!/usr/bin/env bats
# Values are written as they were typed, use decides what a column leaves open, and bytes order no numbers.
# shellcheck disable=SC2016 # a $ in single quotes is a currency sign

load ../helper

# column VALUE...: writes the values as the column v of t.csv, beside a row number.
column() {
    { echo i,v; printf '"%s"\n' "$@" | sed 's/^""$//' | nl -b a -s , -w 1; } > t.csv
}

# values: the column v of the input, on one line.
values() {
    tv-select v --to tsv | tail -n +2 | paste -s -d '|'
}

# every_way COMMAND EXPECTED: COMMAND on t.csv gives these values of v: reading it, piped, planned, and from files.
every_way() {
    bash -c "$1 -i t.csv" | values | gives "$2"
    tv-read t.csv | bash -c "$1" | values | gives "$2"
    tv-plan --run "tv-read t.csv | $1" | values | gives "$2"
    tv-read t.csv -o t.tv
    bash -c "$1 -i t.tv" | values | gives "$2"
}

@test "numbers, times and bools with no one spelling are written as typed, and are their values in any use" {
    column 3.9 3.10 .5 -0.00 '' 3
    every_way 'tv-sort v' '-0.00|.5|3|3.10|3.9|'
    every_way "tv-filter 'v > 3'" '3.9|3.10'
    every_way "tv-group 'v=sum(v)'" 10.50
    every_way "tv-mutate 'v=lag(v)'" '|3.9|3.10|.5|-0.00|'
    every_way "tv-mutate 'v=str_c(\"v\", v)'" 'v3.9|v3.10|v.5|v-0.00||v3'
    tv-audit schema -i t.csv | tv-select type --to csv | gives type int dec
    tv-select v -i t.csv --to ndjson | tr -d '{}"v:' | paste -s | gives $'3.9\t3.10\t0.5\t-0.00\tnull\t3'
    tv-read t.csv -o t.parquet
    tv-group -i t.parquet 'v=sum(v)' | values | gives 10.50

    column 2024-03-01T23:30:00-05:00 2024-03-02T01:00:00+01:00 2024-03-02T00:00:00Z
    every_way 'tv-sort v' '2024-03-02T01:00:00+01:00|2024-03-02T00:00:00Z|2024-03-01T23:30:00-05:00'
    every_way 'tv-group --by v' '2024-03-01T23:30:00-05:00|2024-03-02T01:00:00+01:00'
    column 4/28/2022 04/03/2022 12/1/2021
    every_way 'tv-sort v' '12/1/2021|04/03/2022|4/28/2022'
    column '28 APR 2022' '3 march 2022'
    every_way "tv-filter 'month(v) == 3'" '3 march 2022'
    column TRUE false True
    every_way 'tv-filter v' 'TRUE|True'
    every_way "tv-group 'v=sum(v)'" 2
    tv-select v -i t.csv --to ndjson | gives '{"v":true}' '{"v":false}' '{"v":true}'
}

@test "a number spelled two ways in a key is an error that names both" {
    column 3.9 3.10 3.1
    echo v,w$'\n'3.1,x > right.csv
    for command in 'tv-group --by v' 'tv-distinct v' 'tv-head --by v -n 1' "tv-mutate --by v 'n=n()'" \
        'tv-join --by v right.csv' 'tv-wider --names-from v --values-from i' "tv-sql 'select v from stdin group by v'"; do
        fails 2 '"3.10" and "3.1".*--type' "$command -i t.csv -o out.csv"
    done
    every_way 'tv-group --by v --type v=str' '3.9|3.10|3.1'
    tv-group --by v --type v=dec -i t.csv --to csv | gives v,n 3.90,1 3.10,2
    column 3.9 3.10 3.9
    every_way 'tv-group --by v' '3.9|3.10'
    every_way 'tv-join --by v right.csv' 3.10
    tv-split --by v '{v}.parquet' -i t.csv
    tv-group -i 3.9.parquet 'v=sum(v)' | values | gives 7.80
}

@test "columns that meet in one keep each value's spelling" {
    printf 'a,b,c\n1,2.50,0.5\n' > wide.csv
    tv-longer a:c --values-to v -i wide.csv | values | gives '1|2.50|0.5'
    tv-longer a:c --values-to v -i wide.csv | tv-group 'v=sum(v)' | values | gives 4.00
    printf 'v\n2.5\n' > a.csv
    printf 'V\n2.50\n1.25\n' > b.csv
    tv-bind -i a.csv b.csv | values | gives '2.5|2.50|1.25'
    tv-bind -i a.csv b.csv | tv-group --by v --to csv | gives v,n 2.5,2 1.25,1
}

@test "numbers that may be codes or lists are text, until a use takes them as numbers" {
    # open SORTED SUM VALUE...
    open() {
        column "${@:3}"
        tv-audit schema -i t.csv | tv-select type --to csv | gives type int str
        every_way 'tv-sort v' "$1"
        every_way "tv-group 'v=sum(v)'" "$2"
        tv-read t.csv -o t.parquet
        tv-sort v -i t.parquet | values | gives "$1"
        tv-sql 'select sum(v) as v from "t.parquet"' | values | gives "$2"
    }
    open '3,25|10,5' 13.75 10,5 3,25
    open '204,205|101,102,103' 101306308 101,102,103 204,205
    open '95|110 001' 110096 '110 001' 95
    open '7e2|12e3' 12700.0 12e3 7e2
    open '($2.00)|$9.50|$1,200.00|' 1207.50 '$1,200.00' '$9.50' N/A '($2.00)'
    open '950,00 €|1.234,50 €' 2184.50 '1.234,50 €' '950,00 €'
    every_way "tv-filter 'v > 1000'" '1.234,50 €'
    every_way "tv-filter 'v == \"950,00 €\" || v == 3'" '950,00 €'
    every_way "tv-filter 'v in (950, 7)'" '950,00 €'
    every_way "tv-filter 'v < \"1.000,00 €\"'" '950,00 €'
    every_way "tv-mutate 'v=v * 2'" '2469.00|1900.00'
    every_way "tv-mutate 'v=min_rank(v)'" '2|1'
    every_way "tv-group 'v=max(str_trim(v))'" 1234.50
    every_way "tv-mutate 'v=str_length(v)'" '10|8'
    printf '{"v":"10"}\n{"v":"9"}\n' | tv-sort v --to ndjson | gives '{"v":"9"}' '{"v":"10"}'
}

@test "marks that the file proves are dropped" {
    column 1,234,567 12
    every_way 'tv-sort v' '12|1234567'
    column 1.234,50 7,25
    every_way 'tv-sort v' '7.25|1234.50'
    printf 'i;v\n1;1,25\n2;0,5\n3;2,50\n' > t.csv
    every_way 'tv-sort v' '0.5|1.25|2.50'
}

@test "times of day and percentages are ordered by value, and are no use in arithmetic" {
    column 10:15 9:30 23:05:10
    every_way 'tv-sort v' '9:30|10:15|23:05:10'
    every_way "tv-filter 'v >= \"9:45\"'" '10:15|23:05:10'
    column '1:00 PM' '11:00 AM' '12:05 AM'
    every_way 'tv-sort v' '12:05 AM|11:00 AM|1:00 PM'
    every_way "tv-group 'v=max(v)'" '1:00 PM'
    fails 2 'not written like' "tv-filter 'v > \"noon\"' -i t.csv"
    column 10% 9.5%
    every_way 'tv-sort v' '9.5%|10%'
    fails 2 'percentage.*parse_number' "tv-mutate 'x=100 * v' -i t.csv"
    fails 2 'percentage.*parse_number' "tv-filter 'v > 0.1' -i t.csv"
    column '$5' '€10'
    fails 2 'another unit' "tv-group 's=sum(v)' -i t.csv"
}

@test "bytes do not order text that is mostly numbers or dates" {
    column 25/03/2024 02/11/2024 TBD 14/01/2025
    for command in 'tv-sort v' 'tv-sort --top 1 v:desc' "tv-filter 'v < \"2024-06-01\"'" "tv-group 'm=min(v)'" \
        "tv-mutate 'r=rank(v)'" "tv-mutate 'm=cummax(v)'" "tv-mutate 'f=fct_sort(v)'" 'tv-join --asof v t.csv' \
        "tv-sort 'coalesce(str_trim(v), \"x\")'" "tv-sql 'select * from stdin order by v'"; do
        fails 2 '"TBD" on line 4.*--null.*str\(x\)' "tv-read t.csv | $command -o out.csv"
    done
    for format in parquet arrow tv; do
        tv-filter 'i != 3' -i t.csv -o "t.$format"
        fails 2 '--null.*str\(x\)' "tv-sort v -i t.$format -o out.csv"
        ! grep -aq TBD "t.$format" || false
    done
    every_way 'tv-sort --null TBD v' '25/03/2024|02/11/2024|14/01/2025|'
    every_way "tv-sort 'str(v)'" '02/11/2024|14/01/2025|25/03/2024|TBD'
    tv-describe -q -i t.csv | tv-select column,min --to csv | gives column,min i,1 v,
}

@test "bytes do order text where they agree, or where few values are numbers" {
    column 2024-03-25 TBD 2023-11-02
    every_way 'tv-sort v' '2023-11-02|2024-03-25|TBD'
    column 10115 00420 80331
    every_way 'tv-sort v' '00420|10115|80331'
    every_way "tv-filter --arg zip=10000 'v > @zip'" '10115|80331'
    fails 2 'str\(x\)' "tv-filter --arg zip=9000 'v > @zip' -i t.csv"
    column 12 007
    every_way 'tv-sort v' '007|12'
    column Up 300 Jaws 42 Alien
    every_way 'tv-sort v' '300|42|Alien|Jaws|Up'
    column +4915112345678 +14155550123
    every_way 'tv-sort v' '+14155550123|+4915112345678'
}

@test "the whole input decides whether bytes may order a column" {
    { echo v; echo none; seq 10000 39999; } > t.csv
    tv-sort v -i t.csv --top 1 | values | gives 10000
    echo 7 >> t.csv
    fails 2 '"none" on line 2' 'tv-sort v -i t.csv -o out.csv'
    { echo v; seq 30000; echo none; } > t.csv
    fails 2 '"none" on line 30002' 'tv-sort v -i t.csv -o out.csv'
    { echo v; seq 9000; seq -f 'word %g' 20000; } > t.csv
    tv-sort v -i t.csv --top 2 | values | gives '1|10'
}

@test "a 32-bit float prints, and meets a literal, as its shortest decimal" {
    file=$DATA/columnar/types-delta.parquet
    every() {
        tv-filter "$1" -i "$file" | tv-select v=f32 | values | gives "$2"
        tv-read "$file" -o copy.arrow
        tv-read copy.arrow | tv-filter "$1" | tv-select v=f32 | values | gives "$2"
    }
    every 'f32 == 142857.3' 142857.3
    every 'f32 in (142857.3, 1)' 142857.3
    every 'f32 >= 142857.3 && f32 <= 142857.3' 142857.3
    every 'f32 > 142857.299 && f32 < 142857.301' 142857.3
    every 'f32 == 142857.296875' ''
}

@test "any table keeps its spellings through a filter, and what is written reads back" {
    python3 "$ROOT/tests/models/round_trip.py" 1 40
}
