#!/usr/bin/env bats
# tv-sql: its answers against DuckDB's and SQLite's, its order, its plans and its refusals.
# shellcheck disable=SC2016

load ../helper

sql() {
    (cd "$DATA/sql" && tv-sql -t people=people.csv -t orders=orders.csv -t cities=cities.csv "$@")
}

# rows QUERY: the result on one line.
rows() {
    sql "$@" | tv-write --no-header | paste -sd ' '
}

# plan QUERY: the steps after rewriting, without their details.
plan() {
    tv-sql --explain "$1" | sed -n '/^after:/,/^rules:/p' | grep -E '^ +(read|filter|join|group)' |
        sed -E 's/^  //; s/, [0-9]+ of .*//; s/group .*/group/'
}

# refuses PATTERN QUERY [TEXT]: fails so, with a caret under the start of TEXT.
refuses() {
    cp "$DATA/sql/people.csv" t.csv
    QUERY=$2 fails 2 "$1" 'tv-sql -t t=t.csv --to csv "$QUERY"' || return
    local caret line
    caret=$(tail -n 1 fails.err) line=$(tail -n 2 fails.err | head -n 1)
    [[ -z ${3-} || $caret == *^ && ${line:${#caret}-1} == "$3"* ]]
}

@test "every construct gives DuckDB's answer" {
    python3 "$ROOT/tests/models/sql.py" fixed
    TV_BATCH_ROWS=2 TV_THREADS=3 python3 "$ROOT/tests/models/sql.py" fixed
}

@test "the commands of --pipeline give DuckDB's answer" {
    python3 "$ROOT/tests/models/sql.py" fixed --pipeline
}

@test "random queries over tables with nulls agree with SQLite" {
    python3 "$ROOT/tests/models/sql.py" random 1 150
    TV_BATCH_ROWS=3 TV_MEMORY=1K python3 "$ROOT/tests/models/sql.py" random 2 60
    python3 "$ROOT/tests/models/sql.py" random 3 15 --pipeline
}

@test "rows come in the order of the verbs" {
    rows 'select p.id, o.id from people p full join orders o on p.id = o.person where coalesce(p.id, 0) < 5' |
        gives '1,10 1,12 1,16 2,13 3,11 4, ,14 ,15'
    rows 'select p.id, o.id from people p full join orders o on o.amount > p.age - 25 and p.id > 4 where p.id > 4 or p.id is null' |
        gives '5,10 5,12 5,14 5,16 6,10 6,11 6,12 6,14 6,16 7,14 ,13 ,15'
    rows 'select o.id from people p, orders o where p.id = o.person' | gives '10 12 16 13 11'
    rows 'select age, count(*) from people group by age order by 2 desc' | gives '30,2 41,2 50,1 ,1 23,1'
    rows 'select id, rank() over (order by age) from people' | gives '1,2 2,4 3,6 4,7 5,2 6,1 7,4'
    rows 'select person from orders union select id from people limit 7' | gives '1 3 2 9  4 5'
    rows 'select p.id, o.id from people p, lateral (from orders where person <= p.id order by id desc limit 2) o where p.id < 3' |
        gives '1,16 1,12 2,16 2,13'
    rows 'select id from people p where exists (from people q where q.age > p.age) or id = 3' | gives '1 2 3 5 6 7'
    rows 'select member, id > 4, count(*) from people where id <> 4 group by cube (1, 2)' |
        gives 'true,false,2 false,false,1 false,true,2 true,true,1 true,,3 false,,3 ,false,3 ,true,3 ,,6'
    rows 'select distinct on (city) id from people' | gives '1 2 5 6'
    rows 'with recursive r(n) as (values (2), (1) union all select n * 10 from r where n < 100) from r' | gives '2 1 20 10 200 100'
}

@test "a column is named by its alias, its own name or its text, and never twice" {
    sql 'select ID, p.id, count( * ), max(age) as "a b", 1 id from people p group by 1 limit 0' --to csv |
        gives 'id,id_1,count( * ),a b,id_2'
    echo '{"user": {"id": 5}}' | tv-sql 'select user.id + "user.id" as n from stdin' --to csv | gives n 10
}

@test "tables come from files, globs, -i and standard input, however often each is named" {
    printf 'x\n1\n' > b.csv && printf 'x\n2\n3\n' > a.csv
    tv-sql "select x from '?.csv'" --to csv | gives x 2 3 1
    tv-sql 'select a.x from "a.csv" join stdin on a.x = stdin.x + 1' -i b.csv --to csv | gives x 2
    tv-read a.csv b.csv | tv-sql 'select x from stdin where x >= (select avg(x) from stdin)' --to csv | gives x 2 3
    tv-sql -t p=<(cat a.csv) 'select count(*) n from p a, p b, p c' --to csv | gives n 8
    fails 2 'no file matches "z\*"' "tv-sql \"select * from 'z*'\" --to csv"
    fails 2 'NAME=FILE' 'tv-sql -t a.csv "select 1" --to csv'
}

@test "an @argument is a value and never code" {
    rows --arg city=Oslo --arg n=2 --arg min=35 'select id from people where city = @city and age > @min limit @n' |
        gives '3 7'
    rows --arg "city=' or true or '" 'select count(*) from people where city = @city' | gives 0
    refuses '@x has no value' 'select @x' @x
}

@test "it fuses under tv-plan, and leaves a pipe unread where it does not" {
    cp "$DATA/sql/people.csv" .
    local query='select id from stdin where age > (select avg(age) from stdin)'
    local fused="tv-filter 'id > 2' -i people.csv | tv-sql '$query' | tv-head -n 1 --to csv"
    tv-plan --explain "$fused" | grep 'keep for another use'
    tv-plan --run "$fused" | gives id 3
    tv-plan --run "tv-filter 'id > 2' | tv-sql '$query' --to csv" < <(cat people.csv) | gives id 3 7
    tv-plan --run "tv-wider --names-from id --values-from age --by city -i people.csv |
        tv-sql 'select max(\"3\") m from stdin' --to csv" | gives m 50
}

@test "equalities become joins, filters go to their tables, and the largest table streams" {
    (echo order,price && seq 3000 | sed 's/$/,1/') > items.csv
    (echo id,buyer && seq 300 | sed 's/$/,1/') > orders.csv
    (echo key,name && seq 30 | sed 's/$/,x/') > buyers.csv
    local from="from 'buyers.csv', 'items.csv', 'orders.csv' where key = buyer and id = \"order\" and name like 'x%'"
    plan "select name, sum(price) s $from group by name order by s" | gives \
        'read items.csv' \
        '    read orders.csv' \
        '        read buyers.csv' \
        '        filter str_like(name, "x%", "")' \
        '    join (inner) on buyer = key' \
        'join (inner) on order = id' \
        'group'
    plan "select price $from" | gives \
        'read buyers.csv' \
        'filter str_like(name, "x%", "")' \
        '    read orders.csv' \
        'join (inner) on key = buyer' \
        '    read items.csv' \
        'join (inner) on id = order'
    tv-sql --explain "select price from 'items.csv'" | grep '1 of 2 columns: price'
    tv-read buyers.csv -o buyers.parquet
    tv-sql --explain "select 1 from 'buyers.csv' where key > 1" | grep 'blocked filter-into-reader'
    tv-sql --explain "select 1 from 'buyers.parquet' where key > 1" | grep 'fired   filter-into-reader'
}

@test "what is not supported is refused by name, with a caret" {
    while IFS='|' read -r name place query; do
        refuses "$name.*not supported.*\[unsupported\]" "$query" "$place"
    done <<'END'
ANTI|anti|select * from t left anti join t b using (id)
neither INNER nor LEFT|full|select * from t asof full join t b using (id)
condition of an ASOF|asof|select * from t asof join t b on t.id = b.id
columns of the left|right|select * from t right join (select t.id) on true
TABLESAMPLE|tablesample|select * from t tablesample (10)
USING SAMPLE|using|select * from t using sample 3
WITH TIES|with|select * from t order by id fetch first 1 rows with ties
COLLATE|collate|select * from t order by name collate nocase
BY NAME|by|select 1 except by name select 1
its own rounds||select (with recursive r(n) as (select t.id union select 1 where exists (from r)) select 1 from r) from t
months from day 31|'2024-01-31|from range(date '2024-01-31', date '2025-01-01', interval 1 month)
ORDER BY or LIMIT|r(n)|with recursive r(n) as (select 1 union select n from r limit 1) from r
items of a list|any|select 1 < any ([1, 2])
range|id|select * from t, range(id)
table function|glob|select * from glob('*')
option of a reader|union_by|select * from read_csv('t.csv', union_by_name = false)
INTERVAL|1 month|select born - born > interval 1 month from t
row of several values|(id, age)|select (id, age) from t
blob|blob|select cast(id as blob) from t
second statement|select 2|select 1; select 2
INSERT|insert|insert into t select 1
INTO|into|select id into u from t
END
}

@test "a mistake is pointed at" {
    refuses 'syntax' "select id frm 't.csv'" "'t.csv'"
    refuses 'did you mean "city"' 'select id, citty from t' citty
    refuses 'single quotes' 'select id from t where city = "Paris"' '"Paris"'
    refuses 'no table "u"' 'select id from u' u
    refuses 'no table "t" is in sight' 'select t.id from t a' t.id
    refuses 'duplicate-column' 'select id from t a join t b on a.id = b.id' 'id from'
    refuses '"age" is neither in GROUP BY' 'select city, age + 1 from t group by city' age
    refuses 'aggregate cannot stand in WHERE' 'select id from t where age > avg(age)' avg
    refuses 'aggregate cannot stand in an aggregate' 'select max(count(*)) from t' count
    refuses 'window cannot stand in WHERE' 'select id from t where rank() over () = 1' rank
    refuses 'needs OVER' 'select rank() from t' rank
    refuses 'position of a column' 'select id from t order by 2' 2
    refuses 'SELECT DISTINCT' 'select distinct city from t order by age' age
    refuses 'length-mismatch' 'select 1 union select 1, 2' 'select 1, 2'
    refuses 'does not take 2 arguments' 'select upper(name, 1) from t' upper
    refuses 'never closed' "select 'abc" "'abc"
    refuses 'more than one row' 'select (select id from t)'
    refuses 'at "\(select id.*more than one row' 'select (select id from t b where b.city = t.city) from t'
    refuses '"age" is neither in GROUP BY' 'select (select t.age) from t group by city' t.age
    refuses 'did you mean "city"' 'select (select t.citty) from t' t.citty
    refuses '2 columns, and 1 is wanted' 'select 1 in (select 1, 2)' '1 in'
    refuses 'not a key of GROUP BY' 'select grouping(id) from t group by city' id
    refuses 'no column "nope"' 'select * exclude (nope) from t' nope
    refuses 'this row has 2 values' 'values (1), (2, 3)' 2
    refuses 'str in row 2' "values (1), ('a')"
    refuses 'names itself' 'with recursive r as (select * from r) from r' 'r) from'
    refuses 'type-mismatch' 'select name + 1 from t'
}

@test "size and nesting have limits, which long lists are not held to" {
    refuses 'nests more than 200 deep' "select $(printf '(%.0s' {1..20000})1"
    refuses 'nests more than 200 deep' "$(printf 'select * from (%.0s' {1..5000})"
    refuses 'nests more than 500 deep' "select 1$(printf '+1%.0s' {1..5000})"
    refuses 'more than 64 tables' "select 1 from t$(printf ', t a%s' {1..64})"
    refuses 'capacity-exceeded' "select $(printf 'trunc(%.0s' {1..60})id$(printf ')%.0s' {1..60}) from t"
    refuses 'capacity-exceeded' "select $(printf 'case %.0s' {1..60})id$(printf ' when 1 then 1 when 2 then 2 end%.0s' {1..60}) from t"
    refuses 'more than 4000 steps' "with t as (select 1)$(printf ', t as (select * from t limit 1)%.0s' {1..2100}) select * from t"
    refuses 'more than 1024 sets' "select 1 from t group by cube (id$(printf ', id%.0s' {1..99}))"
    rows "select count(*) from (values (1)$(printf ', (%s)' {2..9000}))" | gives 9000
    rows "select $(printf '(select %.0s' {1..90}) id$(printf ' from cities limit 1)%.0s' {1..90}) from people limit 2" | gives '1 2'
    rows "select id from people where $(printf 'id = -%s or ' {1..3000}) id in ($(seq -s, 7 9000))" | gives 7
    rows "select count(*) from (select 1$(printf ' union all select %s' {2..300}))" | gives 300
}

@test "a WITH table is computed once, however often it is used" {
    local query
    query="with t as (select id from people)$(printf ', t as (select * from t union select id + 1 from t)%.0s' {1..60})
        select count(*), max(id) from t"
    rows "$query" | gives 67,67
    sql --explain "$query" | sed -n '/^after:/,/^rules:/p' | grep -c 'read people.csv' | gives 1
    QUERY=$query fails 2 'a table that is used again' 'tv-sql -t people="$DATA/sql/people.csv" --pipeline "$QUERY"'
}

@test "a subquery sees only the rows that it is asked for" {
    printf '%s\n' k,s 1,5 2,x 2,y > u.csv
    tv-sql "select (select s::int from 'u.csv' where k = i) as n from range(2) t(i)" --to ndjson | gives '{"n":null}' '{"n":5}'
}

@test "a value comes through a subquery as it was typed" {
    printf '%s\n' id,v,d 1,3.9,01/31/2024 2,3.10,02/01/2024 > t.csv
    tv-sql -t t=t.csv 'select (select v from t b where b.id <> t.id) v, (select d from t where id = 1) d from t' --to csv |
        gives v,d 3.10,01/31/2024 3.9,01/31/2024
}

@test "a subquery is a join, and not a run for each row" {
    seq 200000 | awk 'BEGIN { print "id,k" } { print $1 "," $1 % 50000 }' > t.csv
    tv-sql -t t=t.csv 'select sum((select id from t b where b.k = t.k order by id limit 1 offset 1) - k) as s,
        count(*) filter (where id not in (select id + 1 from t b where b.id > 9)) as n,
        count(*) filter (where (id, k) not in (select id, k from t where id > 7)) as m from t' --to csv |
        gives s,n,m 10000200000,10,7
}

@test "a recursion ends at a fixed point, at a LIMIT, or with an error" {
    rows 'with recursive r(n) as (select 0 union select (n + 7) % 1000 from r) select count(*), sum(n) from r' | gives 1000,499500
    rows 'with recursive r(n) as (select 1 union all select n * 2 from r) from r limit 3' | gives '1 2 4'
    rows 'with recursive r(n) as (select id from people limit 1) , s(n) as (from r union all select n * 1.5 from s where n < 2) from s' |
        gives '1.00 1.50 2.25'
    refuses 'still grows after 100000 rounds' 'with recursive r(n) as (select 1 union all from r) from r'
}

# behind ROW QUERY: the input rows behind a row of the result.
behind() {
    cp "$DATA"/sql/{people,orders}.csv .
    tv-audit why "$1" "tv-sql -t p=people.csv -t o=orders.csv '$2'" | tv-sort source row | tv-select 'r=str_c(str_sub(source, 1, 1), row)' |
        tv-write --no-header | paste -sd ' '
}

@test "tv-audit why follows subqueries, grouping sets and recursions" {
    behind 1 'select (select sum(amount) from o where person = p.id) from p' | gives 'o1 o3 o7 p1'
    behind 1 'select (select count(*) from o where amount > p.age - 22) from p' | gives 'o1 o5 p1'
    behind 2 'select t.id from p, lateral (from o where person = p.id order by id desc limit 1) t' | gives 'o4 p2'
    behind 2 'select city from p group by rollup (city)' | gives 'p2 p4'
    behind 5 'select city from p group by rollup (city)' | gives 'p1 p2 p3 p4 p5 p6 p7'
    local chain='with recursive r as (select id from p where id = 1 union select p.id from r join p on p.id = r.id * 2) from r'
    behind 3 "$chain" | gives 'p1 p2 p4'
    tv-audit why-not people.csv:2 "tv-sql -t p=people.csv '$chain'" | tv-select output_row --to csv | gives output_row 2 3
    tv-audit why-not people.csv:3 "tv-sql -t p=people.csv '$chain'" | tv-select reason --to csv |
        gives reason 'the condition is false' 'no left row matches it'
}

@test "a bound on row_number makes the sort keep only the top rows of each partition" {
    local query='with r as (select id, row_number() over (partition by city order by age desc) n from people)
        select id, n from r where n <= 2 and id > 1'
    sql --explain "$query" | grep 'sort age:desc, top 2 by city'
    rows "$query" | gives '2,1 3,1 4,2 5,1 6,1 7,2'
    rows 'select id from people qualify row_number() over (partition by city order by age nulls first, id) <= 1' | gives '1 4 5 6'
}

@test "a TIMESTAMP is an instant beside one" {
    printf 't\n2024-01-01T09:00:00Z\n2024-01-01T12:00:00+01:00\n' |
        tv-sql "select timestamp '2024-01-01 10:00:00' < t as late, t - timestamp '2024-01-01' as s from stdin" --to csv |
        gives late,s false,32400.0 true,39600.0
}

@test "what DuckDB refuses is an error, and no number" {
    local call
    for call in 'sqrt(-id)' 'ln(id - 1)' 'log(1, id)' 'asin(id + 1)' "date '2024-01-01' + interval (id / 2) hour" \
        "regexp_replace('a', 'a', '\\n')"; do
        refuses 'is not allowed' "select $call from t"
    done
    refuses 'must be text or a time' 'select id::date from t'
    refuses 'time of day' 'select make_time(10, 11, 12)' make_time
}

@test "// of fractions, rounding of floats and casts of 0x1F and 1_000 are DuckDB's" {
    tv-sql 'select 7.5 // 2, -7 // 2, 7.5 // 0, round(1.005e0, 2), round(1.005, 2), round(1250e0, -2)' |
        tv-write --no-header | gives 3.75,-3,,1.0,1.01,1300.0
    printf 's\n0x1F\n0b101\n1_000\n1__0\n-0x1F\n0xFFFFFFFFFFFFFFFF\n' |
        tv-sql 'select try_cast(s as bigint), try_cast(s as double), try_cast(s as decimal(9, 1)) from stdin' |
        tv-write --no-header | gives 31,, 5,, 1000,1000.0,1000.0 ,, ,, ,,
}
