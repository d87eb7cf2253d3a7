#!/usr/bin/env bats
# An option for reading is applied or refused, whatever the input.

load ../helper

# each_input COMMAND LINE...: COMMAND gives these lines for t.csv in each format, piped and planned.
each_input() {
    bash -c "$1 -i t.csv --to csv" | gives "${@:2}"
    for format in parquet arrow tv; do
        tv-read t.csv -o "t.$format"
        bash -c "$1 -i t.$format --to csv" | gives "${@:2}"
    done
    tv-read t.csv | bash -c "$1 --to csv" | gives "${@:2}"
    tv-plan --run "tv-read t.csv | $1 --to csv" | gives "${@:2}"
}

@test "--null applies to tables with types" {
    printf 'n,x,d,s\n5,1.5,2024-01-31,a\n-99,-99,9999-12-31,-99\n' > t.csv
    each_input "tv-group --null -99 --null 9999-12-31 'n=sum(n)' 'x=sum(x)' 'd=max(d)' 's=count(s)'" n,x,d,s 5,1.5,2024-01-31,1
    printf 'v\n9\n?\n10\n' > t.csv
    each_input "tv-group --null '?' 's=sum(v)' 'm=max(v)'" s,m 19,10
    printf 'v\n5\n-99\n' > t.csv
    tv-read t.csv -o t.parquet
    tv-filter --null -99 'is_null(v)' -i t.parquet | tv-group --to csv | gives n 1
}

@test "--type and --schema apply to tables with types" {
    printf 'n,zip,day,k\n5,007,20240131,b\n10,12,20231201,a\n' > t.csv
    each_input 'tv-sort --type n=str n' n,zip,day,k 10,12,20231201,a 5,007,20240131,b
    each_input "tv-group --type zip=int --type n=dec:2 'z=sum(zip)' 'n=sum(n)'" z,n 19,15.00
    each_input "tv-group --type day=date:%Y%m%d 'm=month(min(day))'" m 12
    each_input "tv-group --type k=factor 'k=min(k)'" k b
    printf 'name,type\nzip,dec\n' > schema.csv
    each_input "tv-group --schema schema.csv 'z=sum(zip)'" z 19
    fails 2 'row 1 of t.parquet: column "k": "b" does not fit the type int' 'tv-read t.parquet --type k=int --to csv'
    printf 'n\nx\n' > other.csv
    tv-read --type n=str t.parquet other.csv --columns n --to csv | gives n 5 10 x
}

@test "a name in --type that no input has is an error" {
    printf 'k,v\na,1\n' > a.csv
    printf 'k,w\na,007\n' > b.csv
    tv-read a.csv -o a.parquet
    for command in 'tv-read a.parquet' 'tv-read a.csv b.csv' 'tv-join b.csv -i a.csv' 'tv-bind b.csv -i a.parquet' \
        'tv-diff --by k a.csv b.csv' "tv-sql \"select * from 'a.csv'\"" 'tv-read a.csv | tv-join b.csv'; do
        fails 2 '--type: no column "nope"' "$command --type k,nope=str -o out.csv"
    done
    fails 2 'no column "nope"' "tv-plan --run 'tv-read a.csv | tv-join b.csv --type nope=str -o out.csv'"
    tv-read a.csv | tv-join -q --type w=int b.csv --to csv | gives k,v,w a,1,7
}

@test "an option for delimited text is refused for other input" {
    printf 'k\n1\n' | tv-write -o t.parquet
    echo '{"k":1}' > t.json
    for option in '--sep ,' '--skip 1' --no-header '--decimal ,' '--skip-footer 0' '--quote none' --ragged; do
        fails 2 "${option% *} does not apply to t.parquet" "tv-read $option t.parquet"
        fails 2 "${option% *} does not apply to t.json, which is JSON" "tv-sort k $option -i t.json"
    done
    fails 2 '--skip does not apply to stdin' "tv-plan --run 'tv-read t.json | tv-sort --skip 1 k'"
}

@test "--null takes one word" {
    printf 'v\n"a,b"\nc\n' > t.csv
    fails 2 'looks like a list' 'tv-read --null NA,-99 t.csv'
    tv-group --null '"a,b"' 'n=count(v)' -i t.csv --to csv | gives n 1
}

@test "every tool can be told about its input, and only about that" {
    printf 'junk\nk:v\ncaf\351:1\nend\n' > t.txt
    printf 'k,w\ncafé,2\n' > right.csv
    options=(--skip 1 --sep : --encoding latin1 --skip-footer 1 -i t.txt)
    tv-join -q "${options[@]}" right.csv --to csv | gives k,v,w café,1,2
    tv-plan --run "tv-filter 'v > 0' ${options[*]} | tv-select k --to csv" | gives k café
    tv-plan "tv-filter 'v > 0' ${options[*]} | tv-select k --to csv" | bash | gives k café
    tv-write --skip 0 --sep ';' -i right.csv | gives 'k;w' 'café;2'
}

@test "a level that --null names is gone" {
    printf 'f\nb\nSECRET\na\n' | tv-mutate 'f=factor(f)' -o found.arrow
    printf 'f\nb\nSECRET\na\n' | tv-mutate 'f=factor(f, "b", "SECRET", "a")' -o stated.arrow
    for file in found stated; do
        tv-read --null SECRET "$file.arrow" -o out.arrow
        lacks SECRET out.arrow
        tv-read --null SECRET "$file.arrow" | tv-mutate 'code=int(f)' --to csv | gives f,code b,1 , a,2
    done
}

@test "an option that takes one value is not given two" {
    printf 'v,w\n1,2\n' > t.csv
    for options in "--sep ';' --sep ," '--skip 0 --skip 1' '--type v=str --type v=int' '--type v,w=str --type V=int'; do
        fails 2 'twice, with different' "tv-read t.csv $options"
    done
    fails 2 'twice, with different' "tv-filter --arg a=1 --arg a=2 'v == @a' -i t.csv"
    tv-read t.csv --sep , --sep , --type v:w=str --type w=int --to ndjson | gives '{"v":"1","w":2}'
}

@test "a list in --schema is read as one, or refused" {
    echo '{"k":1,"l":[1,2]}' > t.json
    printf '%s\n' name,type,detail k,int, l,list,int > schema.csv
    printf '%s\n' k,l '1,"[1,2]"' > t.csv
    tv-read t.json -o list.parquet
    tv-read t.csv -o text.parquet
    echo '{"k":1,"l":"[1,2]"}' > text.json
    local file
    for file in t.json list.parquet; do
        tv-read --schema schema.csv "$file" --to ndjson | gives '{"k":1,"l":[1,2]}'
    done
    for file in t.csv text.parquet text.json 't.json t.csv'; do
        fails 2 '"l" is declared a list.*--type' "tv-read --schema schema.csv $file --to csv"
    done
    tv-read --schema schema.csv --type l=str t.csv --to csv | gives k,l '1,"[1,2]"'
}
