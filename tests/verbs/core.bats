#!/usr/bin/env bats
# The command lines of the core verbs.
load ../helper

table() {
    printf '%s\n' "${@:2}" > "$1"
}

@test "a filter drops rows whose condition is false or null" {
    table t.csv x,y 1,a ,b 3,c 4,
    tv-filter 'x > 1' -i t.csv --to csv | gives x,y 3,c 4,
    tv-filter --complete x,y -i t.csv --to csv | gives x,y 1,a 3,c
    fails 2 predicate-not-bool "tv-filter 'x + 1' -i t.csv"
}

@test "a later condition raises no error in a row that an earlier one rejected" {
    table t.csv s 7 none 12
    tv-filter 's != "none"' 'int(s) > 8' -i t.csv --to csv | gives s 12
    tv-filter 's != "none"' -i t.csv | tv-mutate 'n=int(s) * 2' --to csv | gives s,n 7,14 12,24
}

@test "an --arg value is never code" {
    table t.csv s a 'a" || true || "'
    tv-filter --arg 'v=b" || true || "' 's == @v' -i t.csv --to csv | gives s
}

@test "columns are chosen by name, range, glob and letter case" {
    table t.csv 'id,unit price,v1,v2,"a,b"' 1,2,3,4,5
    tv-select 'v*,ID' -i t.csv --to csv | gives v1,v2,id 3,4,1
    tv-select --drop 'unit price:v2' -i t.csv --to csv | gives 'id,"a,b"' 1,5
    tv-select "\`a,b\`" -i t.csv --to csv | gives '"a,b"' 5
    fails 2 'column-not-found.*did you mean "v1"' 'tv-select v11 -i t.csv'
}

@test "in a mutate, a name of the input means its column" {
    table t.csv a,b 1,2
    tv-mutate a=b b=a -i t.csv --to csv 2> note | gives a,b 2,1
    grep -q note: note
}

@test "a group without keys has one row, and one with keys none, for an empty input" {
    table t.csv k,x
    tv-group 'n=n()' 's=sum(x)' -i t.csv --to csv | gives n,s 0,
    tv-group --by k -i t.csv --to csv | gives k,n
}

@test "as keys, NaNs are equal, zeros are equal, and null is apart" {
    table t.csv x,i NaN,1 0.0,2 ,3 -0.0,4 NaN,5 Inf,6
    tv-group --by x -i t.csv | tv-select n --to csv | gives n 2 2 1 1
    tv-sort x -i t.csv | tv-select i --to csv | gives i 2 4 6 1 5 3
    tv-sort x:desc -i t.csv | tv-select i --to csv | gives i 1 5 6 2 4 3
}

@test "a sort key may be an expression, and a minus sign gets a hint" {
    table t.csv x -3 1 -2
    tv-sort 'abs(x):desc' -i t.csv --to csv | gives x -3 -2 1
    fails 2 'x:desc' 'tv-sort -x -i t.csv'
}

@test "natural and cross joins, suffixes and the side column" {
    table l.csv k,v 1,a 2,b
    table r.csv k,v 2,b 3,c
    tv-join r.csv -i l.csv --to csv 2> note | gives k,v 2,b
    grep -q 'joining by k,v' note
    tv-join --cross --suffix _l,_r r.csv -i l.csv --to csv | gives k_l,v_l,k_r,v_r 1,a,2,b 1,a,3,c 2,b,2,b 2,b,3,c
    tv-join --full --by k --side-column side r.csv -i l.csv --to csv |
        gives k,v.x,v.y,side 1,a,,left 2,b,b,both 3,,c,right
}

@test "--expect names the key that repeats, and null keys do not count" {
    table l.csv k,v a,1 ,2 ,3
    table r.csv k,w a,1 b,2 b,3
    tv-join --expect 1:m --by k r.csv -i l.csv --to csv | gives k,v,w a,1,1
    fails 2 'k="b" repeats on the right' 'tv-join --expect m:1 --by k r.csv -i l.csv -o out.csv'
    fails 2 'k=null repeats on the left' 'tv-join --expect 1:m --match-nulls --by k r.csv -i l.csv -o out.csv'
}

@test "join keys of different number types meet exactly, and text meets no number" {
    table l.csv k 2 9007199254740992 9007199254740993
    table floats.csv k,w 2e0,a 9007199254740992e0,b
    table decimals.csv k,w 2.00,a 2.50,b
    table words.csv k,w two,a
    tv-join --left --by k floats.csv -i l.csv --to csv | gives k,w 2,a 9007199254740992,b 9007199254740993,
    tv-join --by k decimals.csv -i l.csv --to csv | gives k,w 2,a
    fails 2 'int on the left and str on the right.*type-mismatch' 'tv-join --by k words.csv -i l.csv'
}

@test "a failure anywhere is one message, the last stage's status, and the old file" {
    table t.csv x 1
    echo old > out.csv
    fails 2 '^tv-read: .*absent.csv' 'tv-read absent.csv | tv-sort x | tv-head | tv-write -o out.csv'
    fails 2 '^tv-sort: ' 'tv-read t.csv | tv-sort --nonsense | tv-head | tv-write -o out.csv'
    gives old < out.csv
}

@test "a closed pipe stops earlier stages silently" {
    { echo x; seq 400000; } > t.csv
    { tv-read t.csv | tv-mutate y=x*x | tv-head -n 1 --to csv; } 2>&1 | gives x,y 1,1
}

@test "an option that cannot apply is refused" {
    table t.csv g,k a,1
    local command
    for command in 'tv-join --semi --suffix a,b t.csv' 'tv-join --cross --match-nulls t.csv' 'tv-join --suffix a,b,c t.csv' \
        'tv-assert --by g --unique k' 'tv-filter --by g --complete k' 'tv-select --drop x=k' 'tv-sql "select 1"'; do
        fails 2 usage "$command -i t.csv"
    done
}

@test "tv-bind matches names in another letter case, unless a table has both" {
    table a.csv id,Amount 1,5
    table b.csv amount,ID 7,2
    table c.csv amount,Amount 8,9
    tv-bind b.csv c.csv -i a.csv --to csv | gives id,Amount,amount 1,5, 2,7, ,9,8
    tv-plan -c 'tv-bind b.csv -i a.csv | tv-group "s=sum(amount)" --to csv' | gives s 12
}
