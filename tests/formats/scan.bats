#!/usr/bin/env bats
# What a scan of Parquet leaves unread, and that the rows are the same for it.

load ../helper

FILES=$DATA/columnar

# Three row groups. t is too varied for a dictionary, and `at` rises.
log() {
    seq 270000 | awk 'BEGIN { print "at,k,x,t" } { r = $1 * 7919 % 270001
        print int($1 / 3) "," (r % 11 ? "k" r % 7 : "") "," (r % 5 ? r % 1000 : "") ",page é number " r }' > t.csv
    tv-write -i t.csv -o t.parquet
}

profile() {
    tv-plan --run --profile "$1 -o out.csv" 2>&1
}

@test "filters and top rows give from Parquet what awk and sort do" {
    log
    tail -n +2 t.csv > rows
    for rows in 1000 8192; do
        export TV_BATCH_ROWS=$rows
        tv-filter -i t.parquet 'x > 990 && k != "k1" && str_detect(t, "r 1.*7$")' --to csv | tail -n +2 |
            cmp - <(awk -F, '$3 > 990 && $2 != "" && $2 != "k1" && $4 ~ /r 1.*7$/' rows)
        tv-sql "select * from 't.parquet' where t like '%999%' order by at desc limit 7" --to csv | tail -n +2 |
            cmp - <(grep 'r .*999' rows | sort -s -t, -k1,1nr | sed 7q)
        tv-sql "select * from 't.parquet' where x is not null order by x, at desc limit 300" --to csv |
            tail -n +2 | cmp - <(awk -F, '$3 == "0" || $3 == "1" || $3 == "2"' rows | sort -s -t, -k3,3n -k1,1nr | sed 300q)
    done
    profile 'tv-read t.parquet | tv-sort at:desc | tv-head -n 2' > report
    gives at,k,x,t "$(sed -n '$p' rows)" "$(sed -n 269997p rows)" < out.csv
    grep -q '1 batches read, 2 batches skipped' report
    grep -q 'fetch 3 more columns' report
}

@test "a filter counts the same nulls from Parquet as from text" {
    printf 'a,b\n,1\n,2\n,\n1,\n2,\n1,1\n' > t.csv
    tv-write -i t.csv -o t.parquet
    for condition in 'a % 2 == 1 && b % 2 == 1' 'a in (1, 3) && b in (1, 3)'; do
        diff <(tv-filter -i t.csv "$condition" | tv-audit --to csv | grep -o '[0-9]* [a-z ]*null.*') \
            <(tv-filter -i t.parquet "$condition" | tv-audit --to csv | grep -o '[0-9]* [a-z ]*null.*' || echo none)
    done
}

@test "a value that does not fit is an error only in a row that is kept" {
    tv-sql "select day from '$FILES/unreadable.parquet' where last like '%y%' and year(day) > 0" --to csv | gives day 2024-01-31
    fails 2 'row 2, column "day"' "tv-sql \"select day from '$FILES/unreadable.parquet' where id % 2 = 0\" -o out.csv"
}

@test "page indexes and Bloom filters rule rows out" {
    profile "tv-read $FILES/indexed.parquet | tv-filter 'id >= 349 && id < 351'" > report
    gives id,even,word 349,26,w116 350,0,w116 < out.csv
    grep -q '^ *100 rows out' report
    grep -q 'page indexes' report
    # The dictionary of `word` gives out within these rows.
    tv-filter -i "$FILES/indexed.parquet" 'id % 7 == 0' | tv-select word --to csv |
        cmp - <(echo word && seq 0 7 599 | awk '{ print "w" int($1 / 3) }')

    for value in $(seq 0 2 98); do
        tv-sql "select count(*) as n from '$FILES/bloom.parquet' where even = $value and word = 'w$value'" --to csv |
            gives n 12
    done
    profile "tv-read $FILES/bloom.parquet | tv-filter 'even == 51'" | grep 'Bloom filters'
    profile "tv-read $FILES/bloom.parquet | tv-filter 'word == \"w51\"'" | grep 'Bloom filters'
}

@test "ordered categories of pandas and the old calendar of Spark are honoured" {
    tv-sort size -i "$FILES/ordered.parquet" --to ndjson | gives '{"size":"S"}' '{"size":"L"}' '{"size":null}'
    tv-write -i "$FILES/spark-2.parquet" | gives day,at 0001-01-01,0001-01-01T00:00:01 \
        1000-01-01,1000-01-01T00:00:01 1582-10-04,1582-10-04T00:00:01 1582-10-15,1582-10-15T00:00:01
    tv-filter -i "$FILES/spark-2.parquet" 'day == date("1000-01-01")' | tv-group --to csv | gives n 1
    tv-select day -i "$FILES/spark-3.parquet" --to csv | gives day 0000-12-30 1000-01-06 1582-10-14 1582-10-15
}

@test "large tables of several threads make each group once, in order" {
    seq 240000 | awk 'BEGIN { print "k,v" } { print "a rather long key " $1 * $1 % 200003 "," $1 }' > t.csv
    awk -F, 'NR > 1 { if (!n[$1]++) { keys[++m] = $1; first[$1] = $2 } sum[$1] += $2 }
        END { print "k,n,s,f"; for (i = 1; i <= m; i++) { k = keys[i]; print k "," n[k] "," sum[k] "," first[k] } }' \
        t.csv > expected
    for threads in 2 4; do
        tv-group -j "$threads" -i t.csv --by k 'n=n()' 's=sum(v)' 'f=first(v)' --to csv | cmp - expected
    done
}

@test "many sums of one column plus a constant" {
    sums=('a=sum(x + 1)' 'b=sum(x + 2)' 'c=sum(x + 30)' 'd=sum(x + 0)')
    printf 'k,x\n1,5\n1,\n1,-7\n2,\n' | tv-group --by k "${sums[@]}" --to csv | gives k,a,b,c,d 1,0,2,58,-2 2,,,,
    printf 'x\n9223372036854775800\n-9000\n' > t.csv
    fails 2 overflow "tv-group -i t.csv ${sums[*]@Q} -o out.csv"
}

@test "the top rows of Parquet are found in shards too" {
    tv-plan --on parallel --shards 2 --work-dir work \
        "tv-read $FILES/indexed.parquet | tv-sort --top 2 even:desc id -o out.csv" > jobs.sh
    sh jobs.sh
    gives id,even,word 27,98,w9 77,98,w25 < out.csv
}
