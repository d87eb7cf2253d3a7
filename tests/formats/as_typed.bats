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
        'tv-join --by v right.csv' 'tv-wider --names-from v --values-from i' "tv-sql 'select v from stdin group by v'" \
        "tv-group 'n=n_distinct(v)'" "tv-sql 'select count(distinct v) from stdin'"; do
        fails 2 '"3.10?" and "3.10?".*--type' "$command -i t.csv -o out.csv"
    done
    every_way 'tv-group --by v --type v=str' '3.9|3.10|3.1'
    tv-group --by v --type v=dec -i t.csv --to csv | gives v,n 3.90,1 3.10,2
    column 3.9 3.10 3.9
    every_way 'tv-group --by v' '3.9|3.10'
    every_way 'tv-join --by v right.csv' 3.10
    every_way "tv-group 'v=n_distinct(v)'" 2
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

@test "codes and amounts stay as typed beside numbers, and two units do not add up" {
    printf 'v\n"101,102,103"\n"204,205"\n' > ids.csv
    printf 'v\n7\n' | tv-bind ids.csv | values | gives '7|101,102,103|204,205'
    printf 'a,b,c\n$1.50,2,€3\n' > wide.csv
    tv-longer a,b --values-to v -i wide.csv | values | gives '$1.50|2'
    tv-longer b,a --values-to v -i wide.csv | tv-group 'v=sum(v)' | values | gives 3.50
    fails 2 'different units' "tv-read wide.csv | tv-longer a:c | tv-group 's=sum(value)'"
    printf 'v\n$1\n' | tv-write -o dollars.parquet
    fails 2 'different units' "printf 'v\n€2\n' | tv-bind dollars.parquet | tv-group 's=sum(v)'"
    column '22 123 456' '91 234 567'
    every_way 'tv-sort v:desc' '91 234 567|22 123 456'
}

@test "an outer join and a diff show keys and values as they were typed" {
    printf 'v,t\n3.1,2024-03-01T23:30:00-05:00\n3.9,2024-03-02T01:00:00+01:00\n' > old.csv
    printf 'v,t\n3.10,2024-03-01T23:45:00-05:00\n3.11,2024-03-02T00:00:00Z\n' > new.csv
    tv-join --full --by v new.csv -i old.csv | values | gives '3.1|3.9|3.11'
    tv-join --right --by v new.csv -i old.csv | values | gives '3.1|3.11'
    { tv-diff --by v old.csv new.csv --to csv || true; } | gives v,change,column,old,new \
        3.1,changed,t,2024-03-01T23:30:00-05:00,2024-03-01T23:45:00-05:00 3.9,removed,,, 3.11,added,,,
    printf 'k,v\na,3.9\nb,3.10\n' > old.csv
    printf 'k,v\na,4\nb,3.1\n' > new.csv
    { tv-diff --by k old.csv new.csv --to csv || true; } | gives k,change,column,old,new a,changed,v,3.9,4
}

@test "numbers with two readings are no numbers, and have no order" {
    for text in 'k;v\nx;1.200 €\ny;3.500 €' 'k,v\nx,€1.200\ny,€3.500' 'k;v\na;1.200\nb;950' 'k,v\na,"1,200"\nb,950'; do
        printf '%b\n' "$text" > t.csv
        for command in "tv-group 's=sum(v)'" "tv-group 'm=max(v)'" 'tv-sort v' "tv-filter 'v > 1000'"; do
            fails 2 '1[.,]200.*thousands mark.*--decimal' "$command -i t.csv"
        done
    done
    column '$3.499' '$1.200'
    every_way "tv-group 'v=sum(v)'" 4.699
}

@test "a currency may be written in letters" {
    for form in 'CHF %s' '%s EUR' 'USD%s' 'Rs. %s' 'R$ %s' '%s kr' '%s zł'; do
        # shellcheck disable=SC2059 # the form is the format
        column "$(printf "$form" 100.00)" "$(printf "$form" 9.50)"
        tv-group -i t.csv 'v=max(v)' | values | gives 100.00
        tv-group -i t.csv 'v=sum(parse_number(str(v)))' | values | gives 109.5
    done
    column 'EUR 100' 'USD 9'
    fails 2 'another unit' 'tv-sort v -i t.csv'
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

@test "bytes do not order dates of other forms, nor numbers among placeholders" {
    while IFS='|' read -r -a texts; do
        column "${texts[@]}"
        fails 2 'cannot be put in order.*str\(x\)' "tv-group 'm=max(v)' -i t.csv"
    done <<'END'
05jan2024|01feb2024
10/Oct/2023:13:55:36 -0700|09/Nov/2023:13:55:36 -0700
25MAR2024:10:00:00|01APR2024:10:00:00
25-MAR-24 10.00.00.000000 AM|01-APR-24 10.00.00.000000 AM
25.03.2024, 10:00|01.04.2024, 10:00
3/25/24, 10:00 AM|10/1/24, 9:00 AM
Monday, March 25, 2024|Friday, April 5, 2024
Mon, 25 Mar 2024 10:00:00 GMT|Fri, 05 Apr 2024 10:00:00 GMT
Mon Mar 25 10:00:00 2024|Fri Apr  5 10:00:00 2024
12/2023|01/2024
Mar 2024|Apr 2024
Q4 2023|Q1 2024
25. März 2024|1. Mai 2024
100|9|25|.|.|.|.|.
10|20|<5
END
    column '2024-03-25 10:00:00,123' '2023-11-02 10:00:00,456' '2024-01' '10.10.10.5' '12 Main St' Monday
    tv-sort v -i t.csv -o out.csv
}

@test "text that is made from such a column, or from names, has no order of bytes either" {
    column 9 20 100 '<5'
    for text in 'str_replace(v, "<", "")' 'str_to_upper(v)' 'str_to_lower(v)' 'str_extract(v, "[0-9]+")'; do
        fails 2 'made from text.*int\(\)' "tv-mutate 'v=$text' -i t.csv | tv-group 'm=max(v)'"
    done
    every_way "tv-group 'v=max(int(str_replace(v, \"<\", \"\")))'" 100
    column 9 20 '100;5'
    fails 2 'made from text' "tv-longer v --split ';' -i t.csv | tv-sort v"
    fails 2 'names of columns' "printf 'id,1/15/20,2/1/20,10/1/20\na,1,2,3\n' | tv-longer 1/15/20:10/1/20 | tv-sort name"
    printf 'id,9,10\na,1,2\n' | tv-longer 9:10 | tv-group 'v=max(name)' | values | gives 10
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
    { echo v; seq -f 'word %g' 9000; seq 30000; } > t.csv
    fails 2 '"word 1" on line 2' "tv-filter 'v != \"none\"' -i t.csv | tv-group 'm=max(v)'"
    { echo v; seq -f 'word %g' 2000; seq 3000; } > short.csv
    fails 2 '"word 1" on line 2' 'tv-sort v -i short.csv'
    head -n 9001 t.csv > words.csv
    { echo v; seq 30000; } > numbers.csv
    fails 2 '"word 1" on line 2' "tv-read words.csv numbers.csv | tv-group 'm=max(v)'"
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
    for test in 'abs(f32) == 142857.3' 'coalesce(f32, 0) == 142857.3' '-f32 == -142857.3' 'pmax(f32, 1) == 142857.3' \
        'try_dec(f32, 3) == 142857.3' '!is_null(cut(f32, 142857.299, 142857.3))'; do
        every "true && $test" 142857.3
    done
    tv-filter 'f32 == 142857.3' -i "$file" | tv-select v=f32 -o single.parquet
    printf 'v\n142857.3\n' > t.csv
    tv-bind t.csv -i single.parquet | values | gives '142857.3|142857.3'
    tv-read single.parquet t.csv | values | gives '142857.3|142857.3'
    tv-join --semi --by v t.csv -i single.parquet | values | gives 142857.3
    tv-mutate 'v=lag(v, 0)' -i single.parquet | tv-filter 'v == 142857.3' | values | gives 142857.3
}

@test "any table keeps its spellings through a filter, and what is written reads back" {
    python3 "$ROOT/tests/models/round_trip.py" 1 40
}

@test "money arithmetic on parse_number is exact, whether or not the reader knows the scale" {
    printf 'a,p,yen,long\n$2.50,19%%,"¥2,500,000,000,000",33.333333333333336%%\n' > t.csv
    tv-mutate --across a:long '{col}=str({col})' -i t.csv -o plain.tv
    for file in t.csv plain.tv; do
        tv-mutate --across a:long '{col}=try_parse_number({col})' -i "$file" -o parsed.parquet
        for way in "tv-read parsed.parquet" "tv-mutate --across a:long '{col}=parse_number({col})' -i $file"; do
            bash -c "$way" | tv-group 'x=sum(round(a * (1 + p / 100), 2))' 'y=sum(yen * p)' 'long=max(long)' \
                'z=sum(a * (p / 100) * (1 - p / 100) * a)' --to csv |
                gives x,y,long,z 2.98,47500000000000.0,33.333333333333336,0.961875
        done
    done
    printf 'v\n1e30\n1.5 kg\n1.2345678901234567e-05\n' > t.csv
    every_way "tv-mutate 'v=try_parse_number(v)'" '||0.000012345678901235'
    fails 2 '1e30.*float\(parse_number' "tv-mutate 'v=parse_number(v)' -i t.csv"
    every_way "tv-group 'v=max(parse_number(\"1e30\"))'" 1e+30
}

@test "a key that is held as typed is still its column, to tv-diff and in Hive folders" {
    printf 'k,v\n3.9,a\n3.10,b\n' > t.csv
    printf 'k,v\n3.90,a\n3.10,b\n' > fixed.csv
    tv-diff --by k t.csv fixed.csv --to csv | gives k,change,column,old,new
    tv-diff --by k fixed.csv t.csv --to csv | gives k,change,column,old,new
    tv-split --by k 'lake/k={k}/part.csv' -i t.csv
    gives v a < lake/k=3.9/part.csv
    tv-read lake --to csv | gives v,k b,3.10 a,3.9
}

@test "the fill of tv-complete leaves the other values as typed" {
    printf 'k,v\n1,3.9\n2,3.10\n4,4\n' > t.csv
    every_way 'tv-complete k --step 1 --fill v=0' '3.9|3.10|0|4'
    tv-complete k --step 1 --fill v=1 -i t.csv | tv-group 'v=sum(v)' | values | gives 12.00
    fails 2 'the fill "none" does not fit v, which is dec' 'tv-complete k --fill v=none -i t.csv'
    printf 'k,v\n1,1.5\n3,2.25\n4,3\n' > t.csv
    every_way 'tv-complete k --step 1 --fill v=0' '1.5|0|2.25|3'
    printf 'k,v\n1,7\n3,8\n' > t.csv
    every_way 'tv-complete k --step 1 --fill v=0.5' '7|0.5|8'
    printf 'k,v\n1,$5.00\n3,$12.50\n' > t.csv
    every_way 'tv-complete k --step 1 --fill v=0' '$5.00|0|$12.50'
    printf 'k,v\n1,31.01.2024\n3,13.02.2024\n' > t.csv
    every_way 'tv-complete k --step 1 --fill v=2024-03-20' '31.01.2024|20.03.2024|13.02.2024'
}

@test "a layout is given up where it would hide part of a new value" {
    printf 'k,n,v\n1,a,2024-01-01 10:00\n3,b,2024-01-01 10:01\n' > t.csv
    local first=2024-01-01T10:00:00 half=2024-01-01T10:00:30 last=2024-01-01T10:01:00
    every_way "tv-complete v --step '30 seconds'" "$first|$half|$last"
    every_way "tv-complete v --step '1 minute'" '2024-01-01 10:00|2024-01-01 10:01'
    every_way "tv-complete k --step 1 --fill v=$half" "$first|$half|$last"
    every_way "tv-complete k --step 1 --fill v=$last" '2024-01-01 10:00|2024-01-01 10:01|2024-01-01 10:01'
    every_way "tv-group 'v=mean(v)'" $half
    every_way "tv-group 'v=median(v)'" $half
    every_way "tv-mutate 'v=lag(v, 1, \"$half\")'" "$half|$first"
    tv-wider --names-from n --values-from v --fill $half -i t.csv --to csv |
        gives k,a,b "1,$first,$half" "3,$half,$last"
    printf 'k,v\n1,12/31/24\n3,01/13/25\n' > t.csv
    tv-complete k --step 1 --fill v=1900-01-01 --type v=date:%m/%d/%y -i t.csv | values |
        gives '2024-12-31|1900-01-01|2025-01-13'
}
