#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031
# Joins on conditions, and as-of joins. tests/promises/threads.bats holds both against models.
load ../helper

tables() {
    printf '%s\n' id,pay 1,10 2,30 3, 4,70 > e.csv
    printf '%s\n' band,lo,hi low,0,15 mid,15,35 any,10,60 top,90,99 > b.csv
}

# Nested loops over these would take 4e10 steps, far past the time limit of a test.
large_tables() {
    { echo x,y; seq 5 10 2000000 | awk '{ print $1 "," $1 + 6 }'; } > p.csv
    { echo lo,hi; echo -9,9999999; seq 1999990 -10 0 | awk '{ print $1 "," $1 + 9 }'; } > r.csv
}

count() {
    tv-join -i p.csv r.csv "$@" | tv-group --to csv | tail -n 1
}

@test "matches come in right order, and then unmatched right rows" {
    tables
    tv-join --full --where 'lo <= pay && pay < hi' b.csv -i e.csv | tv-select id,band --to csv |
        gives id,band 1,low 1,any 2,mid 2,any 3, 4, ,top
    tv-join --anti --where 'between(pay, lo, hi)' b.csv -i e.csv --to csv | gives id,pay 3, 4,70
    tv-join --where 'abs(pay.x - pay.y) <= @d && id.x < id.y' --arg d=20 e.csv -i e.csv --to csv |
        gives id.x,pay.x,id.y,pay.y 1,10,2,30
    fails 2 'no aggregate' "tv-join --where 'pay > mean(lo)' b.csv -i e.csv"
    fails 2 'pay is int and band is str' "tv-join --where 'pay > band' b.csv -i e.csv"
}

@test "no range lists all pairs, in memory or spilled" {
    large_tables
    for memory in 1G 4M; do
        export TV_MEMORY=$memory
        count --left --where 'between(x, lo, hi)' | gives 400000
        count --semi --where 'x > lo' | gives 200000
    done
    unset TV_MEMORY
    count --where '!(y < lo || x > hi)' | gives 599999
    count --where 'abs(x - lo) <= 5' | gives 399999
    count --anti --where 'x > hi + 100' | gives 11
    count --where 'x - 5 == lo' | gives 200000
    count --where 'str(x) >= str(lo) && str(x) <= str(lo + 9) && lo >= 1000000 && x >= 1000000' | gives 100000
    tv-sql "select count(*) n from (select * from 'p.csv', 'r.csv') where x between lo and hi" --to csv |
        gives n 400000
    tv-plan --run "tv-join --cross r.csv -i p.csv | tv-filter 'lo < x && x < hi' | tv-group --to csv" |
        gives n 400000
}

@test "a value that fails is an error only in a pair that needs it, the same at any setting" {
    { echo id,s; seq 60 | awk '{ print $1 "," ($1 % 20 ? $1 : "x" $1) }'; } > l.csv
    { echo n,t; seq 99 -1 1 | awk '{ print $1 "," ($1 % 45 ? $1 : "y" $1) }'; } > r.csv
    local join='tv-join -i l.csv r.csv --type s=str --type t=str -o out.csv'
    for memory in 1G 1K 8K; do
        export TV_MEMORY=$memory
        $join --where '!str_detect(s, "x") && int(s) >= n && int(s) <= n'
        [[ $(wc -l < out.csv) -eq 58 ]]
        fails 2 'row 20 of l.csv.*"x20"' "$join --left --where 'int(s) >= n'"
        fails 2 'row 45 of l.csv.*"y45"' "$join --where 'n <= id && int(t) > 0'"
        $join --semi --where 'n >= id && int(t) > 0'
        [[ $(wc -l < out.csv) -eq 61 ]]
        fails 2 'row 45 of l.csv.*"y90"' "$join --anti --where 'n >= id && id >= 45 && int(t) > 99'"
    done
}

@test "an OR whose branches share an equality of one side is planned" {
    tables
    tv-sql "select id, band from 'e.csv' left join 'b.csv' on lo = hi and pay < lo or lo = hi and pay > hi limit 1" \
        --to csv | gives id,band 1,
}

@test "--within counts days between dates and seconds between times" {
    printf '%s\n' t,v 2024-03-01,a 2024-03-05,b > r.csv
    printf '%s\n' t 2024-03-02 2024-03-03 2024-03-04 > days.csv
    printf '%s\n' t '2024-03-01 00:00:01.5' '2024-03-01 00:00:01.6' > times.csv
    values() { tv-join --asof t r.csv "$@" | tv-group "v=str_flatten(coalesce(v, '-'), '')" --to csv | tail -n 1; }
    values -i days.csv --within 1.9 | gives a--
    values -i days.csv --direction nearest | gives aab
    values -i days.csv --direction forward --within 2 --inner | gives bb
    values -i times.csv --within 1.5 | gives a-
    values -i <(tv-select t -i r.csv) --strict | gives -a
}

@test "options of an as-of join are applied or refused" {
    tables
    fails 2 'need --asof' 'tv-join --within 5 b.csv -i e.csv'
    fails 2 'backward, forward or nearest, not "up"' 'tv-join --asof pay=lo --direction up b.csv -i e.csv'
    fails 2 'not "5m".*seconds between times' 'tv-join --asof pay=lo --within 5m b.csv -i e.csv'
    fails 2 'not negative' 'tv-join --asof pay=lo --within=-1 b.csv -i e.csv'
    fails 2 'backward or forward' 'tv-join --asof pay=lo --strict --direction nearest b.csv -i e.csv'
    fails 2 'have no distance' 'tv-join --asof band --direction nearest b.csv -i b.csv'
    fails 2 'only one kind' 'tv-join --asof pay=lo --full b.csv -i e.csv'
}

@test "why and why-not go through both kinds" {
    tables
    rows() { tv-audit why "$@" | tv-select source,row --to csv | tail -n +2; }
    rows 4 "tv-join --where 'between(pay, lo, hi)' b.csv -i e.csv" | gives e.csv,2 b.csv,3
    rows 4 "tv-sql \"select * from 'e.csv', 'b.csv' where pay between lo and hi\"" | gives e.csv,2 b.csv,3
    rows 3 'tv-join --inner --asof pay=lo --direction nearest b.csv -i e.csv' | gives e.csv,4 b.csv,4
}
