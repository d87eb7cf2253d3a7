#!/usr/bin/env bats
# Endless input: --live, and tv-group --sorted.

load ../helper

live() {
    printf '%s\n' "$@" | tv-read --live
}

@test "each row passes every streaming verb before the next comes" {
    printf 'k,w\n1,p\n' > side.csv
    local stage pipelines=()
    for stage in "tv-filter 'x > 0'" "tv-mutate 'y=x * 2' 'c=cumsum(x)'" "tv-mutate --by g 'l=lag(x)'" 'tv-select k' \
        'tv-rename n=k' 'tv-relocate k' 'tv-distinct k' 'tv-head -n 9' 'tv-head -n 3 --by g' 'tv-slice 1:' \
        'tv-longer x' 'tv-join --left --by k side.csv' 'tv-bind side.csv' "tv-sql 'select k from stdin'" cat \
        'tv-write --to tv'; do
        pipelines+=("tv-read --live | $stage | tv-write --to ndjson")
    done
    python3 "$ROOT/tests/promises/live.py" lockstep "${pipelines[@]}" "tv-select --live k --to ndjson" \
        "tv-plan --run 'tv-read --live | tv-distinct k | tv-write --to ndjson'" \
        "$(tv-plan "tv-read --live | tv-filter 'x > 0' | tv-select k --to ndjson" < /dev/null)" \
        "TV_DEMAND=off tv-read --live | { sleep 0.3; tv-write --to ndjson; }"
}

@test "the output does not depend on how the input is timed" {
    python3 "$ROOT/tests/promises/live.py" timing 14
}

@test "a number may be followed by any exact one, and keeps its spelling" {
    live x 5 2.50 -1e-07 NA 9223372036854775807 | tv-mutate 'y=x + 1' --to csv |
        gives x,y 5,6 2.50,3.5 -1e-07,0.9999999 , 9223372036854775807,9223372036854775808
    live p,n 2.50,3 0.1,3 | tv-mutate 't=p * n' 'f=floor(p)' --to csv | gives p,n,t,f 2.50,3,7.50,2 0.1,3,0.30,0
    live t 2024-03-01T09:30:00Z 2024-03-01T09:30:00.25+01:00 | tv-mutate 'h=hour(t)' --to csv |
        gives t,h 2024-03-01T09:30:00Z,9 2024-03-01T09:30:00.25+01:00,8
    live '{"id":"12"}' '{"id":"NA"}' '{"id":"a7"}' | tv-write --to lines | gives 12 NA a7
    live d,n 2024-03-01,2 | tv-mutate 'e=d + n' --to csv | gives d,n,e 2024-03-01,2,2024-03-03
}

@test "a later misfit is an error, after the rows before it" {
    for value in 007 x 1,234 '1 234' 0.1234567890123456789; do
        fails 2 'line 3, column "a"' "printf 'a;b\n1;2\n$value;3\n' | tv-read --live | tv-write > out"
        gives a,b 1,2 < out
    done
    fails 2 'is not an int' "printf 'n\n1\n1.5\n' | tv-mutate --live 's=str_sub(\"abc\", n)' -o out.csv"
    fails 2 'spelled two ways' "printf 'v\n3.1\n3.10\n' | tv-distinct --live v -o out.csv"
    fails 2 'no value in the row that decides' "printf 'a,b\n,1\n10,2\n9,3\n' | tv-sort --live a"
}

@test "the items of lists are as wide as columns" {
    live '{"a":[1]}' '{"a":[2.50,3]}' | tv-mutate 's=list_sum(a)' | tv-unnest a --to csv | gives a,s 1,1 2.50,5.5 3,5.5
    live '{"a":[{"n":1}]}' '{"a":[{"n":0.5}]}' | tv-write --to parquet | tv-unnest a --to csv | gives a.n 1 0.5
    live '{"a":["2024-01-01T00:00:00Z"]}' '{"a":["2024-01-01T00:00:00.5Z"]}' | tv-unnest a |
        tv-filter 'a > time("2024-01-01T00:00:00Z")' --to lines | gives 2024-01-01T00:00:00.5Z
    fails 2 '1e-30' "echo '{\"a\":[1]} {\"a\":[1e-30]}' | tv-read --live | tv-mutate 's=list_sum(a)' -o out.csv"
}

@test "--names and --ragged say what becomes of JSON's later keys" {
    printf '%s\n' '{"a":1,"o":{"b":2}}' '{"a":2,"e":{"code":7},"l":[1]}' > t.ndjson
    fails 2 'line 2: the key "e.code" .*not one of the columns' 'tv-read --live t.ndjson -o out.csv'
    tv-read --live --ragged t.ndjson --to csv 2> err | gives a,o.b 1,2 2,
    grep -q 'ragged drops them' err
    tv-read --live --ragged -q --names e.code,a --type e.code=int t.ndjson | tv-mutate 'n=a + e.code' --to csv |
        gives e.code,a,n ,1, 7,2,9
    tv-read --infer 1 --names a,o.b,e.code,l t.ndjson --to csv | gives a,o.b,e.code,l 1,2,, '2,,7,[1]'
    fails 2 'line 1: the key "o.b"' 'tv-read --live --names a t.ndjson -o out.csv'
    fails 2 'does not apply' 'tv-read --ragged t.ndjson -o out.csv'
}

@test "windows in live groups give what they give in a file" {
    { echo g,x; seq 3000 | awk '{ print $1 * $1 % 37 "," $1 % 11 }'; } > t.csv
    local windows=('c=cumsum(x)' 'l=lag(x, 2)' 'r=row_number()' 'm=roll_mean(x, 3)' 'n=lead(x)')
    TV_BATCH_ROWS=64 tv-mutate --live -i t.csv --by g "${windows[@]}" --to csv |
        cmp - <(tv-mutate -i t.csv --by g "${windows[@]}" --to csv)
    fails 2 'keys of a live input' "{ echo k; seq 900000; } | tv-distinct --live --memory 4M -o out.csv"
}

@test "a live table is drawn row by row, below a new header when a column grows" {
    live k,s 1,a 2,b 3,long | tv-write --to table |
        gives '  k  s' 'dec  str' '---  ---' '  1  a' '  2  b' '  k  s' 'dec  str' '---  ----' '  3  long'
}

@test "--sorted gives the groups of a plain run, at any batch size" {
    { echo a,b,x; seq 2000 | awk '{ print int($1 / 300) ",k" int($1 % 300 / 31) "," $1 % 17 }'; echo ,,1; } > t.csv
    local results=('n=n()' 's=sum(x)' 'm=median(x)' 'f=first(x)' 'l=last(x)' 'd=n_distinct(x)' 'e=max(x - mean(x))')
    tv-group -i t.csv --by a,b "${results[@]}" --to csv > want
    for rows in 1 7 8192; do
        TV_BATCH_ROWS=$rows tv-group -i t.csv --sorted --by a,b "${results[@]}" --to csv | cmp - want
    done
    pipeline="tv-read t.csv | tv-group --sorted --by 'h=a // 4' | tv-filter 'h == 0' --to csv"
    bash -c "$(tv-plan "$pipeline")" | gives h,n 0,1199
    head -n 1 t.csv | tv-group --sorted --by a --to csv | gives a,n
    live v 9 10 10.5 | tv-group --sorted --by v --to csv | gives v,n 9,1 10,1 10.5,1
}

@test "--sorted refuses a key that falls" {
    fails 2 '--sorted needs rising keys, but in row 3 k="a" follows k="b"' \
        "printf 'k\na\nb\na\n' | tv-group --sorted --by k -o out.csv"
    fails 2 'k=1 follows k=null' "printf 'k,x\n,1\n1,1\n' | tv-group --sorted --by k"
    fails 2 'spelled two ways' "printf 'k\n3.1\n3.10\n' | tv-group --sorted --by k"
    fails 2 'needs --by' "printf 'k\n1\n' | tv-group --sorted"
    fails 2 'group k=2: ' "printf 'k,x\n1,1\n2,9223372036854775807\n2,1\n3,1\n' | tv-group --sorted --by k 's=sum(x)' -o out.csv"
}

@test "--live is refused where no row can come before the end" {
    local file
    for file in t.parquet t.xlsx; do
        printf '%s\n' a 1 | tv-read -o "$file"
        fails 2 "--live does not apply to $file" "tv-read --live $file --to csv"
        fails 2 "--live does not apply to $file" "tv-filter --live 'a > 0' -i $file --to csv"
        printf '%s\n' a 1 | tv-join --live --by a "$file" --to csv | gives a 1
        printf '%s\n' a 2 | tv-bind --live "$file" --to csv | gives a 2 1
    done
}
