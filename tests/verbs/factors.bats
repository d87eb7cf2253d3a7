#!/usr/bin/env bats
# Factors as a type. tidyverse.bats holds their functions against forcats.
load ../helper

sizes() {
    printf 's,n\nhi,1\nlo,2\n,3\nmid,4\nlo,5\n' | tv-mutate "s=$1"
}

@test "a value outside frozen levels is an error, a null or Other" {
    printf 's\nhi\nhuge\n' > t.csv
    fails 2 'row 2 of t.csv.*"huge".*not one of the levels' "tv-mutate 'f=factor(s, \"lo\", \"hi\")' -i t.csv -o out.csv"
    tv-mutate 'a=try_factor(s, "lo", "hi")' 'b=fct_other(s, "lo", "hi")' -i t.csv | tv-mutate 'i=int(a)' 'j=int(b)' --to csv |
        gives s,a,b,i,j hi,hi,hi,2,2 huge,,Other,,3
    fails 2 'states the level "a" twice' "tv-mutate 'f=factor(s, \"a\", \"a\")' -i t.csv -o out.csv"
}

@test "a value in a row that was filtered out is no error and no level" {
    printf 's\nhuge\nhi\n' | tv-filter 's != "huge"' | tv-mutate 'a=int(factor(s, "lo", "hi"))' 'b=int(factor(s))' --to csv |
        gives s,a,b hi,2,1
}

@test "sorts, comparisons and extremes go by level" {
    sizes 'factor(s, "lo", "mid", "hi")' > t.tv
    tv-sort s:desc -i t.tv --to csv | gives s,n hi,1 mid,4 lo,2 lo,5 ,3
    tv-filter 's >= "mid"' -i t.tv --to csv | gives s,n hi,1 mid,4
    tv-group 'a=min(s)' 'b=max(s)' 'c=n_distinct(s)' -i t.tv --to csv | gives a,b,c lo,hi,3
    tv-mutate 'r=min_rank(s)' 'm=cummin(s)' -i t.tv --to csv | gives s,n,r,m hi,1,4,hi lo,2,1,lo ,3,,lo mid,4,3,lo lo,5,1,lo
}

@test "a factor stays one through groups, pivots and the functions that choose a value" {
    sizes 'factor(s, "lo", "mid", "hi")' > t.tv
    tv-group --by s -i t.tv | tv-sort s --to csv | gives s,n lo,2 mid,1 hi,1 ,1
    tv-mutate 'a=lag(s, 1, "mid")' 'b=fill_down(s)' 'c=if_else(n > 2, s, "hi")' 'd=coalesce(s, "lo")' 'e=first(s)' -i t.tv |
        tv-longer s,a:e | tv-wider | tv-describe | tv-select type | tv-write --no-header | paste -sd, |
        gives int,factor,factor,factor,factor,factor,factor
}

@test "factors with different levels join and stack by their labels" {
    sizes 'factor(s, "lo", "mid", "hi")' > left.tv
    printf 's,m\ntop,9\nlo,8\nhi,7\n' | tv-mutate 's=factor(s)' > right.tv
    tv-join --full --by s right.tv -i left.tv --to csv | gives s,n,m hi,1,7 lo,2,8 ,3, mid,4, lo,5,8 top,,9
    tv-join --left --by s right.tv -i left.tv | tv-sort s --to csv | gives s,n,m lo,2,8 lo,5,8 mid,4, hi,1,7 ,3,
    tv-read left.tv right.tv | tv-group --by s | tv-sort s --to csv | gives s,n hi,2 lo,3 mid,1 top,1 ,1
}

@test "more than 65,535 levels pass through pipes, sorts, groups and joins" {
    { echo s; seq -f 'level number %g' 70000; } > t.csv
    tv-mutate 's=fct_rev(factor(s))' -i t.csv -o down.tv
    for memory in 1G 256K; do
        export TV_MEMORY=$memory
        tv-sort s -i down.tv | tv-write --no-header | cmp - <(seq -f 'level number %g' 70000 -1 1)
        tv-group --by s -i down.tv | tv-group 'n=n()' 'top=max(int(s))' --to csv | gives n,top 70000,70000
    done
    unset TV_MEMORY
    tv-mutate 'up=int(factor(s))' 's=factor(s)' -q -i t.csv | tv-join --by s <(tv-mutate 'down=int(s)' -i down.tv) |
        tv-group 'n=n()' 'ok=all(up + down == 70001)' --to csv | gives n,ok 70000,true
}

@test "levels are those of the whole column, also under --by" {
    printf 'g,s\n1,b\n2,a\n2,b\n' | tv-mutate --by g 'i=int(factor(s))' --to csv | gives g,s,i 1,b,1 2,a,2 2,b,1
}

@test "a level that does not exist gets a note" {
    sizes 'fct_relevel(s, "big")' 2> note > /dev/null
    grep -F 'fct_relevel found no level "big"' note
}
