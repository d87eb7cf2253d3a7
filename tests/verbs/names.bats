#!/usr/bin/env bats
# What a name in an expression means, and the slips that are refused.
# shellcheck disable=SC2016
load ../helper

# every_way PIPELINE LINE...: it gives these lines piped, planned, as the plan's own commands, and in shards.
every_way() {
    bash -o pipefail -c "$1 --to csv" | gives "${@:2}"
    tv-plan -c "$1 --to csv" | gives "${@:2}"
    bash -o pipefail -c "$(tv-plan "$1 --to csv")" | gives "${@:2}"
    rm -rf work
    tv-plan --on parallel --work-dir work --shards 2 --small 1 "$1 --to csv" | sh | gives "${@:2}"
}

@test "a name that the input lacks may be one made earlier in the call" {
    printf '%s\n' k,x a,1 b,5 a,3 > t.csv
    every_way "tv-mutate a=x+1 'x=a*2' b=A+x c=b -i t.csv" k,x,a,b,c a,4,2,3,3 b,12,6,11,11 a,8,4,7,7
    every_way "tv-mutate a=x+1 u=x/0 'b=a*2' -i t.csv | tv-filter 'b > 4' | tv-select b" b 12 8
    every_way "tv-mutate --by k 's=sum(x)' 'd=s-x' 'm=max(d)' 'l=lag(d)' -i t.csv | tv-select m,l" m,l 3, 0, 3,3
    every_way "tv-select a=x,b=a -i t.csv | tv-filter 'b > 3'" a,b 5,5
    fails 2 'no column "a"' 'tv-mutate b=a a=1 c=a -i t.csv'
    fails 2 'no column "a"' 'tv-mutate x=a a=1 c=a -i t.csv'
}

@test "a group's result may read earlier results and computed keys" {
    printf '%s\n' k,x a,1 b,5 a,3 > t.csv
    local results="'s=sum(x)' 'n=n()' 'm=s/n' 'x=max(x)' 'y=min(x)'"
    every_way "tv-group --by k $results -i t.csv | tv-select k,m,y" k,m,y a,2.0,1 b,5.0,5
    every_way "tv-group --partial --by k $results -i t.csv | tv-group --merge --by k $results" \
        k,s,n,m,x,y a,4,2,2.0,3,1 b,5,1,5.0,5,5
    every_way "tv-group --by k 'm=min(x)' 'h=m*2' 'd=sum(x - h)' -i t.csv | tv-select d" d 0 -5
    every_way "tv-group --by 'j=k,r=x%2,t=r*10' 'l=str_c(j, t)' 's=sum(x + t)' -i t.csv" j,r,t,l,s a,1,10,a10,24 b,1,10,b10,15
    fails 2 'one for each group already' "tv-group --by k 's=sum(x)' 'all=sum(s)' -i t.csv"
    fails 2 'in shards' "tv-group --partial 'm=min(x)' 'd=sum(x - m)' -i t.csv"
    fails 2 'a value for each row' "tv-group 'x=sum(x)' 'y=x * 2' -i t.csv"
}

@test "a long chain of names computes each once" {
    local i steps=(a0=x) sums=('a0=sum(x)')
    for i in {1..1000}; do steps+=("a$i=(a$((i - 1)) + a$((i - 1))) // 2 + 1"); done
    sums+=("${steps[@]:1}")
    printf 'x\n5\n' > t.csv
    every_way "tv-mutate ${steps[*]@Q} -i t.csv | tv-select a1000" a1000 1005
    every_way "tv-group ${sums[*]@Q} -i t.csv | tv-select a1000" a1000 1005
}

@test "why follows a window through a name made earlier" {
    printf '%s\n' x 1 2 3 4 5 > t.csv
    tv-audit why 5 "tv-mutate 'a=lag(x)' 'b=lag(a)' -i t.csv" --to csv | tail -n +2 | gives t.csv,3 t.csv,4 t.csv,5
}

@test "a column wins over a constant of its name, wherever a plan moves the expression" {
    printf '%s\n' x,pi,Inf,TRUE,nan 1,2,7,no,0 3,1,0,no,0 > t.csv
    every_way "tv-mutate 'a=pi * Inf' 'b=TRUE' 'c=true' 'e=NaN' -i t.csv | tv-select a:e" a,b,c,e 14,no,true,NaN 0,no,true,NaN
    every_way "tv-group 's=sum(pi)' -i t.csv" s 3
    tv-read t.csv -o t.parquet
    every_way "tv-filter 'x > pi' -i t.parquet | tv-select x" x 3
    every_way "tv-select x,Inf -i t.csv | tv-filter 'x < pi' | tv-select x" x 1 3
    every_way "tv-rename p=pi,pi=x -i t.csv | tv-filter 'pi > 2' | tv-select p" p 1
    every_way "tv-select x -i t.csv | tv-mutate pi=3 'y=pi*x'" x,pi,y 1,3,3 3,3,9
    local query='select pi, round(pi(), 2) as c, true as b from stdin where x > pi'
    tv-sql "$query" -i t.csv --to csv | gives pi,c,b 1,3.14,true
    bash -c "$(tv-sql --pipeline "$query" -i t.csv --to csv)" | gives pi,c,b 1,3.14,true
    bash -c "$(tv-sql --pipeline 'select x as "null", null as n from stdin' -i t.csv --to csv)" | gives null,n 1, 3,
}

wide() {
    printf '%s\n' 'First Name,2023,2024,1,name,role,ssn,day,2025-01-01' Ann,4,5,6,x,name,123,2025-02-01,7 > t.csv
}

@test "a date without quotes is refused" {
    wide
    local expr
    for expr in 'day > date(2025-01-01)' 'day > 2025-01-01' 'time(2025-1-31) > day' 'ssn > 31-12-2025' \
        'ssn > 12/31/2025' 'ssn > 2025/12/31' 'ssn == 2025-01'; do
        fails 2 'not a date.*"2025-01-[03]1"' "tv-filter '$expr' -i t.csv"
        fails 2 "not a date.*'2025-01-[03]1'" "tv-sql 'select 1 from stdin where $expr' -i t.csv"
    done
    tv-select 'a=2025 - 1 - 1,b=2025-13-1,c=2025-10,e=6000/10/10,2025-01-01' -i t.csv --to csv |
        gives a,b,c,e,2025-01-01 2023,2011,2015,60.0,7
}

@test "a column's name as a literal is refused where a constant makes no sense" {
    wide
    local command
    for command in 'tv-filter "\"First Name\" == \"Ann\""' 'tv-filter --arg n=Ann "\"first name\" == @n"' \
        'tv-filter "is_null(\"First Name\")"' 'tv-mutate "u=str_to_upper(\"First Name\")"' \
        'tv-group "n=n_distinct(\"First Name\")"' 'tv-group --by "k=\"First Name\""' 'tv-sort "\"First Name\""' \
        'tv-assert "str_detect(\"First Name\", \"A\")"' 'tv-join --by "name=\"First Name\"" t.csv'; do
        fails 2 '`First Name`' "$command -i t.csv"
    done
    for command in 'tv-group "s=sum(2024)"' 'tv-mutate "g=(2024-2023) / ssn"' 'tv-mutate "g=2024 * 2"' \
        'tv-filter "2024 > 3"' 'tv-mutate "p=lag(2024)"' 'tv-sort "desc(2024)"' 'tv-group "r=cor(ssn, 2024)"'; do
        fails 2 '`2024`' "$command -i t.csv"
    done
    local query
    for query in "* from stdin where 'First Name' = 'Ann'" "upper('First Name') from stdin" \
        "rank() over (partition by 'First Name') from stdin" 'sum(2024) from stdin' '2024 - 2023 from stdin'; do
        QUERY="select $query" fails 2 'write "(First Name|2024)" for' 'tv-sql "$QUERY" -i t.csv'
    done
    fails 2 'same in every row' 'tv-sort 3 -i t.csv'
}

@test "a literal that only happens to spell a column is not refused" {
    wide
    every_way "tv-filter --arg m=name 'role == \"name\"' 'ssn < 2024' '@m == \"name\"' 'day > date(\"2025-01-01\")' -i t.csv |
        tv-mutate 'a=\"name\"' 'b=2024' 'c=2024 - ssn' 'e=ssn * (1 + 1)' 'f=if_else(ssn > 1, \"name\", \"role\")' \
        'g=make_date(2024, 1, 1)' | tv-select a:g" a,b,c,e,f,g name,2024,1901,246,name,2024-01-01
    every_way "tv-select role -i t.csv | tv-filter 'str_length(\"name\") == 4'" role name
    tv-sql "select count(1) as n, max(concat('name', role)) as c, min(date_part('day', date '2025-01-01')) as d from stdin
        where 1 = 1 and contains(role, 'name')" -i t.csv --to csv | gives n,c,d 1,namename,1
}

@test "a new column may not differ from another in letter case alone" {
    wide
    local command
    for command in 'tv-mutate SSN=1' 'tv-rename SSN=name' 'tv-select ssn,SSN=name' 'tv-group --by ssn "SSN=n()"' \
        'tv-longer 2023,2024 --names-to year --values-to SSN' 'tv-join --by ssn --side-column SSN t.csv'; do
        fails 2 '"SSN" would stand beside "ssn"' "$command -i t.csv"
    done
    tv-rename SSN=ssn -i t.csv | tv-group 'ssn=sum(SSN)' | tv-select Ssn=ssn --to csv | gives Ssn 123
    printf '%s\n' a,A,Row 2,1,3 > twins.csv
    every_way 'tv-mutate A=5 -i twins.csv' a,A,Row 2,5,3
    local query='select a * 2 as "ROW", rank() over (order by "A", a) as r from stdin'
    bash -c "$(tv-sql --pipeline "$query" -i twins.csv --to csv)" | gives ROW,r 4,1
}

@test "a join key that would pair unrelated rows is refused" {
    printf '%s\n' x,lo,a\>b 7,1,1 3,2,2 > t.csv
    local key
    for key in 'x>lo' 'x>=lo' 'x!=lo' 'between(x, lo, 9)'; do
        KEY=$key fails 2 'is a condition' 'tv-join --by "$KEY" t.csv -i t.csv'
    done
    fails 2 'same in every row' 'tv-join --arg k=x --by @k t.csv -i t.csv'
    tv-join --semi --by 'a>b,(x>5)=(lo<2),abs(x)' t.csv -i t.csv | tv-select x --to csv | gives x 7 3
}

@test "a check with an aggregate is tested on a table without rows too" {
    printf 'x\n' > t.csv
    fails 1 'n\(\) > 0 is not true' "tv-assert 'n() > 0' -i t.csv"
    fails 1 check-failed "tv-assert 'x > 0 && count(x) >= 2' -i t.csv"
    every_way "tv-assert --unique x 'x > mean(x)' 'n_distinct(x) == n()' 'row_number() < 5' -i t.csv" x
    printf 'x\n1\n' > one.csv
    every_way "tv-assert 'n() > 0' -i one.csv" x 1
}
