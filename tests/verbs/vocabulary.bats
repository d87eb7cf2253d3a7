#!/usr/bin/env bats
# What R has no answer for in selectors, completing, separating, totals, updates and the clock. For the rest see
# tidyverse.bats.
load ../helper

shops() {
    printf '%s\n' shop,q,units Ulm,Q2,2 Hof,Q1,5 Ulm,Q1,5 Hof,Q3,1 > s.csv
}

names() {
    "$@" --to csv | sed -n 1p
}

rows() {
    tv-write --no-header | paste -sd' '
}

@test "a column that is named like a selector wins" {
    printf '%s\n' '!a,a,at(2),is(int)' x,1,y,z > t.csv
    names tv-select '!a,at(2),is(int)' -i t.csv | gives '!a,at(2),is(int)'
    names tv-select 'is(number),at(1)' -i t.csv | gives 'a,!a'
}

@test "types are those of the whole input, piped and planned" {
    (echo a,b,c && seq 20000 | sed 's/.*/&,&,1.5/' && echo 1,x,2.25) > t.csv
    names tv-select 'is(number)' -i t.csv | gives a,c
    tv-group --across 'is(number)' '{col}=max({col})' -i t.csv | rows | gives 20000,2.25
    tv-plan --run "tv-read t.csv | tv-mutate 'd=a + 1' | tv-relocate 'is(int)' | tv-head -n 1" | rows | gives 1,2,1,1.5
    tv-mutate 's=row_sum(cols("is(number)"))' -i t.csv | tv-sort 'is(int):desc' --top 1 | rows |
        gives 20000,20000,1.5,20001.50
}

@test "a list that cannot be meant is refused" {
    shops
    fails 2 'write !\(a,b\)' "tv-select '!shop,q' -i s.csv"
    fails 2 'no column matches "is\(date\)"' "tv-select 'is(date)' -i s.csv"
    fails 2 'no type "numeric"' "tv-select 'is(numeric)' -i s.csv"
    fails 2 'no column at\(4\)' "tv-select 'at(4)' -i s.csv"
    fails 2 'leaves no column' "tv-select '!*' -i s.csv"
    fails 2 'the pattern "\("' "tv-select 'matches(\"(\")' -i s.csv"
    fails 2 'types that are yet to be read' "tv-read --type 'is(int)=str' s.csv"
    fails 2 'cols.*cannot stand here' "tv-mutate 'a=cols(\"q*\")' -i s.csv"
    tv-read --type '!shop,!q=str' s.csv | names tv-select 'is(str)' | gives shop,q,units
}

@test "computed names must be names, and differ" {
    shops
    fails 2 'gives "q" no name' "tv-rename --with 'str_extract(name, \"s\")' -i s.csv"
    fails 2 'duplicate-column' "tv-rename --with '\"x\"' -i s.csv"
    printf '%s\n' 'A b,a-b,a_b_2,日本 語' 1,2,3,4 | names tv-rename --clean | gives a_b,a_b_3,a_b_2,日本_語
}

@test "tv-complete keeps first occurrence, and steps by months from the least value" {
    shops
    tv-complete shop,q --fill units=0 -i s.csv | rows | gives 'Ulm,Q2,2 Ulm,Q1,5 Ulm,Q3,0 Hof,Q2,0 Hof,Q1,5 Hof,Q3,1'
    printf '%s\n' d,s,n 2024-04-30,x,1 2024-01-31,y,2 | tv-complete d --step month --fill 's=a b,n=0' | rows |
        gives '2024-01-31,y,2 2024-02-29,a b,0 2024-03-31,a b,0 2024-04-30,x,1'
    fails 2 '"2" in "units" is no whole number of steps' 'tv-complete units --step 2 -i s.csv -o o.csv'
    fails 2 'finer than' 'tv-complete units --step 0.5 -i s.csv'
    fails 2 'above 0' 'tv-complete units --step 0 -i s.csv'
    fails 2 '"q" is str' 'tv-complete q --step 1 -i s.csv'
}

@test "tv-separate names the first value with another number of pieces" {
    printf '%s\n' s,x a-b,1 c,2 d-e-f,3 > t.csv
    fails 2 'row 2.*"c" in s has fewer than 2 pieces' 'tv-separate s --into a,b --delim - -i t.csv -o o.csv'
    fails 2 '"d-e-f" in s has more' 'tv-separate s --into a,b --delim - --too-few end -i t.csv -o o.csv'
    fails 2 '"c" does not match' "tv-separate s --into a --pattern '-(.)' -i t.csv -o o.csv"
    fails 2 'duplicate-column' 'tv-separate s --into a,x --delim - -i t.csv'
}

@test "a total is told from a group" {
    shops
    tv-group --by units --totals --totals-label all 'k=units' 'm=max(units)' -i s.csv | rows |
        gives '2,2,2 5,5,5 1,1,1 all,,5'
    fails 2 '"shop" has the value "Ulm"' 'tv-group --by shop --totals --totals-label Ulm -i s.csv -o o.csv'
}

@test "totals from the groups' states are those from the rows" {
    awk 'BEGIN { print "a,b,x,f,s"; for (i = 1; i <= 600; i++)
        print i % 7 "," (i % 11 ? "k" i % 5 : "") "," (i % 9 ? i * 37 % 101 / 4 : "") "," i "e" i % 20 ",w" i * i % 13 }' > t.csv
    set -- --by 'b,k=a % 3,a' --totals 'n=n()' 'p=sum(f) / count(x)' 'q=sd(x) + k' 'r=median(x * a)' 't=n_distinct(s)' \
        'u=max(s)' 'v=cor(x, f)' 'w=n + 1'
    for n_rows in 0 600; do
        tv-head -n $n_rows -i t.csv | TV_DEMAND=off tv-group "$@" 'z=first(x)' | tv-select '!z' --to csv > expected
        tv-head -n $n_rows -i t.csv | TV_BATCH_ROWS=7 TV_MEMORY=1K tv-group "$@" --to csv | cmp - expected
    done
}

@test "an update keeps each value as it was typed, and adds no column" {
    printf '%s\n' k,v,d a,3.9,03/25/2024 b,3.10,03/26/2024 > t.csv
    printf '%s\n' K,V b,7 c,0.125 > u.csv
    tv-join --upsert --by k u.csv -i t.csv | rows | gives 'a,3.9,03/25/2024 b,7,03/26/2024 c,0.125,'
    fails 2 'adds no columns.*"d"' 'tv-join --upsert --by k t.csv -i u.csv'
    echo b,8 >> u.csv
    fails 2 'right' 'tv-join --upsert --by k u.csv -i t.csv'
}

@test "why goes through the new steps" {
    shops
    printf '%s\n' shop,q,units Hof,Q1,9 Aue,Q1,3 > u.csv
    why() {
        tv-audit why "$1" "tv-read s.csv | $2" | rows
    }
    why 3 'tv-group --by shop,q --totals' | gives 's.csv,1 s.csv,3'
    why 4 'tv-group --by shop,q --totals' | gives s.csv,2
    why 7 'tv-group --by shop,q --totals' | gives 's.csv,1 s.csv,2 s.csv,3 s.csv,4'
    why 2 'tv-complete shop,q' | gives s.csv,3
    why 3 'tv-complete shop,q' | gives ''
    why 2 'tv-sort units:desc --top 1 --ties' | gives s.csv,3
    why 2 'tv-join --upsert --by shop,q u.csv' | gives 's.csv,2 u.csv,1'
    why 5 'tv-join --upsert --by shop,q u.csv' | gives u.csv,2
    why 4 "tv-separate q --into ,n --delim Q | tv-select 'is(str)'" | gives s.csv,4
    why 1 'tv-wider --names-from q --values-from units,q' | gives 's.csv,1 s.csv,3'
}

@test "a receipt keeps the clock" {
    shops
    SOURCE_DATE_EPOCH=1709335800 tv-plan --run --receipt r.json \
        "tv-select 'a=today()' 'b=today(\"Asia/Tokyo\")' 'c=now()' -i s.csv | tv-head -n 1 -o o.csv"
    gives a,b,c 2024-03-01,2024-03-02,2024-03-01T23:30:00Z < o.csv
    tv-audit verify r.json -o checks.csv
    sed -i 's/1709335800/1709335801/' r.json
    run tv-audit verify r.json -o checks.csv
    ((status == 1))
    SOURCE_DATE_EPOCH=soon fails 2 'SOURCE_DATE_EPOCH needs' "tv-mutate 'a=today()' -i s.csv"
    tv-plan --run --receipt r.json 'tv-read s.csv -o o.csv'
    lacks clock r.json
}

@test "a pipe and all the jobs of a cluster have the clock of the first tool" {
    shops
    SOURCE_DATE_EPOCH=86400 tv-read s.csv | tv-mutate 'a=now()' | tv-filter 'a == now()' | tv-group 'n=n()' 'd=today()' |
        rows | gives 4,1970-01-02
    SOURCE_DATE_EPOCH=86400 tv-read s.csv | SOURCE_DATE_EPOCH=0 tv-filter 'day(today()) == 1' | tv-group | rows | gives 4
    for day in 1 2; do
        SOURCE_DATE_EPOCH=$((day * 86400)) tv-plan --on parallel --shards 2 --work-dir work \
            "tv-mutate 'd=today()' -i s.csv | tv-group --by d --to csv" > jobs.sh
        grep -q 'round 1' jobs.sh
        sh jobs.sh | gives d,n "1970-01-0$((day + 1)),4"
    done
}

@test "a count is an int of at least 0, and text beside numbers is asked for" {
    shops
    fails 2 'null or negative count' "tv-mutate 'units=units - 2' -i s.csv | tv-longer units --uncount -o o.csv"
    fails 2 'needs ints' 'tv-longer q --uncount -i s.csv'
    printf 'k,n\na,9000000000000\n' | tv-longer n --uncount | tv-head -n 2 | rows | gives 'a,1 a,2'
    printf 'units\nmany\n' > u.csv
    fails 2 'type-mismatch' 'tv-bind u.csv -i s.csv'
    tv-bind --as-text u.csv -i s.csv | tv-select units | rows | gives '2 5 5 1 many'
}

@test "natural order, hashes, and dates in any spelling" {
    printf '%s\n' s x10 X9 x1000000000 x999999999 x009y Øl ok éb Ea | tv-sort 'natural(s)' | rows |
        gives 'Ea éb ok Øl X9 x009y x10 x999999999 x1000000000'
    printf '%s\n' s abc | tv-select 'h=md5(s)' | rows | gives 900150983cd24fb0d6963f7d28e17f72
    printf '%s\n' s 31/2/2024 1.2.345 '1 Foo 2024' 1022024 | tv-select 'd=str(try_dmy(s))' |
        tv-filter '!is_null(d)' | rows | gives 2024-02-01
}

@test "the functions are a table, and the tidyverse's names lead to ours" {
    tv-group --functions | tv-filter 'name == "slope"' | tv-select signature,kind | rows |
        gives '"slope(y, x)",aggregate'
    shops
    fails 2 'did you mean "row_sum"' "tv-mutate 'a=rowSums(units)' -i s.csv"
    fails 2 'write tv-longer COL --uncount' "tv-mutate 'a=uncount(units)' -i s.csv"
}
