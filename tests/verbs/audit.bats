#!/usr/bin/env bats
# The reports of tv-audit on one table, tv-assert and tv-diff.
load ../helper

tables() {
    printf '%s\n' k,x a,1 b,5 a,3 b, c,9 > t.csv
    printf '%s\n' k,w a,10 a,11 a,12 d,40 > u.csv
}

@test "the summary tells each stage's story, and where each column came from" {
    tables
    tv-read t.csv | tv-filter 'x > 1' | tv-join --left --by k u.csv | tv-mutate 'y=x * 2' | tv-audit |
        tv-select --drop part --to csv | gives name,type,rows_in,rows_out,detail \
        'tv-read t.csv,,5,5,' \
        "tv-filter 'x > 1',,5,3,1 row dropped for a null condition" \
        'tv-join --left --by k u.csv,,3,5,4 right rows; 2 left rows unmatched; 1 right row unmatched; fan-out up to 3' \
        "tv-mutate 'y=x * 2',,5,5," carried,,,5, selected,,,5, 'k,str,,,from t.csv' \
        'x,int,,,from t.csv; may be null' 'w,int,,,from u.csv; may be null' 'y,int,,,from x * 2; may be null'
}

@test "--tee passes the table on and reports on standard error" {
    tables
    tv-read t.csv | tv-filter 'x > 4' | tv-audit --tee 2> report | tv-write | gives k,x b,5 c,9
    grep -E "tv-filter 'x > 4' +5 +2" report
}

@test "rows and groups give origins, which survive a sort and a file" {
    tables
    tv-read t.csv | tv-filter 'x > 1' | tv-audit rows --dropped --to csv | gives source,row t.csv,1 t.csv,4
    tv-read t.csv | tv-filter 'x > 1' | tv-sort x:desc -o s.tv
    tv-audit rows -i s.tv --to csv | gives source,row t.csv,5 t.csv,2 t.csv,3
    tv-audit groups --by k -i t.csv --to csv | gives k,n,rows 'a,2,"1,3"' 'b,2,"2,4"' c,1,5
    tv-read t.csv u.csv | tv-filter 'k > "b"' | tv-audit groups --by k --to csv |
        gives k,n,rows c,1,t.csv:5 d,1,u.csv:4
}

@test "a schema is read back by --schema" {
    printf '%s\n' id,day,price,at 007,31/01/2024,2.50,2024-01-31T10:00:00Z ,01/02/2024,1.25, > t.csv
    tv-audit schema -i t.csv -o schema.csv
    tv-select name,nullable,origin -i schema.csv --to csv |
        gives name,nullable,origin id,true,t.csv day,false,t.csv price,false,t.csv at,true,t.csv
    printf '%s\n' id,day,price,at 12,03/04/2024,3,2024-01-31T10:00:00Z > next.csv
    tv-read --schema schema.csv next.csv | tv-mutate 'id=str_length(id)' 'day=month(day)' --to csv |
        gives id,day,price,at 2,4,3.00,2024-01-31T10:00:00Z
}

@test "batches shows selections and zone maps, and Parquet's row groups" {
    tables
    tv-read t.csv | tv-filter 'x > 1' | tv-audit batches | tv-select rows:column,nulls,min,max --to csv |
        gives rows,selected,selection,column,nulls,min,max 5,3,bitmap,k,0,a,c 5,3,bitmap,x,1,3,9
    printf 'v\nSECRET\nann\n' | tv-filter 'v == "ann"' | tv-audit batches | tv-select min,max --to csv |
        gives min,max ann,ann
    tv-read t.csv -o t.parquet
    tv-audit batches -i t.parquet | tv-select column,rows,nulls,min,max --to csv |
        gives column,rows,nulls,min,max k,5,0,a,c x,5,1,1,9
}

@test "the digest is the same in every typed format, and differs with a name, a type, a value or the order" {
    printf '%s\n' k,x,d,t a,1,2.50,2024-01-31T10:00:00.5Z b,,1.25, > t.csv
    digest() { tv-audit digest "$@" | tv-write --no-header; }
    for format in tv parquet arrow; do
        tv-read t.csv -o "t.$format"
        digest -i "t.$format" | gives "$(digest -i t.csv)"
    done
    for change in tv-read 'tv-rename K=k' 'tv-mutate x=float(x)' 'tv-mutate x=coalesce(x,0)' 'tv-sort k:desc'; do
        $change -i t.csv | digest
    done | sort -u | wc -l | gives 5
}

@test "tv-audit refuses words and options that are not its report's" {
    tables
    fails 2 'write -i t.csv' 'tv-audit t.csv'
    fails 2 'did you mean "digest"' 'tv-audit digets'
    fails 2 'groups needs --by' 'tv-audit groups -i t.csv'
    fails 2 'only for rows' 'tv-audit --dropped -i t.csv'
}

@test "tv-assert passes a good table on, also one that it had to spill" {
    seq 0 300000 | sed 1s/0/id/ > t.csv
    tv-assert --unique id --complete id 'id > 0' 'max(id) == n()' -i t.csv --memory 4M --to csv | cmp - t.csv
    fails 2 no-such-folder "TMPDIR=no-such-folder tv-assert 'id > 0' -i t.csv --memory 2M"
}

@test "tv-assert shows the first rows that fail, and lets no row through" {
    tables
    echo old > out.csv
    fails 1 'x < 9 is not true in 2 of 5 rows.*row 4: x=null.*row 5: x=9' \
        "tv-read t.csv | tv-assert 'x < 9' | tv-head -n 1 | tv-write -o out.csv"
    gives old < out.csv
    fails 1 'k is not unique in 4 of 5 rows' 'tv-assert --unique k -i t.csv'
    fails 1 'k,x has a null in 1 of 5 rows' 'tv-assert --complete k,x -i t.csv'
    fails 1 'in 1 of 5 rows.*row 5' "tv-assert --by k 'n() == 2' -i t.csv"
    fails 2 predicate-not-bool 'tv-assert x -i t.csv'
}

@test "tv-diff lists columns, cells and rows, and compares values and not their spelling" {
    printf '%s\n' id,price,note,gone 1,2.50,a,x 2,3.00,,x ,4.00,n,x 4,5.00,d,x > old.csv
    printf '%s\n' note,price,id n,4, b,3.5,2 a,2.5,1 e,6,5 > new.csv
    status=0
    tv-diff --by id old.csv new.csv -o changes.csv || status=$?
    ((status == 1))
    gives id,change,column,old,new ,removed,gone,, 2,changed,price,3.00,3.5 2,changed,note,,b 4,removed,,, \
        5,added,,, < changes.csv
    bash -c 'tv-diff --by id old.csv new.csv | tv-group --to csv' | gives n 5
    tv-sort id:desc -i new.csv | tv-diff --by id new.csv - --to csv | gives id,change,column,old,new
}

@test "tv-diff refuses keys that repeat or do not meet" {
    tables
    printf '%s\n' k 1 > n.csv
    printf '%s\n' k z > z.csv
    fails 2 'k="a" repeats in the old table' 'tv-diff --by k t.csv z.csv -o d.csv'
    fails 2 type-mismatch 'tv-diff --by k n.csv z.csv'
    fails 2 'in the new table: no column "x"' 'tv-diff --by x t.csv u.csv'
}

@test "rows --dropped lists the rows that a stage has shed too, or says that it cannot" {
    { echo i; seq 100000; } > i.csv
    tv-read i.csv | tv-filter 'i == 5' | tv-sort i | tv-audit rows --dropped | tv-select row --to csv |
        cmp - <(echo row; seq 100000 | sed 5d)
    tv-filter 'i == 5' -i i.csv -o five.tv
    tv-audit rows --dropped -i five.tv -o rows.csv 2>&1 | grep -e --keep-hidden
    tv-read i.csv | tv-filter --keep-hidden 'i == 5' | tv-audit rows --dropped 2> notes | tv-group --to csv | gives n 99999
    [[ ! -s notes ]]
}
