#!/usr/bin/env bats
# Lists and nested objects: their type, their formats, their functions and tv-unnest.
# shellcheck disable=SC2016 # a $ in single quotes is a currency sign

load ../helper

orders() {
    printf '%s\n' '{"id":1,"user":{"name":"ann"},"tags":["a","b"],"items":[{"sku":"p","qty":2},{"sku":"q","qty":1}]}' \
        '{"id":2,"user":{"name":"bob"},"tags":[],"items":[{"sku":"p","qty":5}]}' \
        '{"id":3,"user":null,"tags":null,"items":[]}' > o.ndjson
}

# Prints the type of the one column of these records.
type_of() {
    printf '%s\n' "$@" | tv-audit schema | tv-select --drop name,nullable,origin --to tsv | tail -n +2 | tr '\t' ' '
}

@test "random nested records go round every format" {
    python3 "$ROOT/tests/models/lists_model.py" trips 1 10
}

@test "functions, sorts and tv-unnest give what Python does" {
    python3 "$ROOT/tests/models/lists_model.py" functions 1 6
}

@test "all arrays of a key decide the type of their items" {
    type_of '{"x":[]}' '{"x":[1,null]}' '{"x":[2.5]}' | gives 'list dec'
    type_of '{"x":[{"a":["2024-01-31"]}]}' '{"x":[{"b":true,"c":1},{"c":"one"}]}' | gives 'list {a: list<date>, b: bool, c: str}'
    type_of '{"x":[1.5,"NaN"]}' | gives 'list float'
    type_of '{"x":[1,"a"]}' | gives str
    type_of '{"x":[1]}' '{"x":2}' | gives str
    type_of "{\"x\":[{$(seq -s, -f '"k%g":1' 1001)}]}" | gives str
    echo '{"x":[1, "a b"],"y":[1E2, 2.50]}' | tv-read --to ndjson | gives '{"x":"[1,\"a b\"]","y":[1E2,2.50]}'
    echo '{"x":[1]}' | tv-read --type x=str --to ndjson | gives '{"x":"[1]"}'
    orders
    tv-read o.ndjson | tv-select 'is(list)' | tv-head -n 0 --to csv | gives tags,items
    tv-audit schema -i o.ndjson -o schema.csv
    tv-read --schema schema.csv o.ndjson --to ndjson | cmp - o.ndjson
}

@test "nesting has a limit" {
    nest() { printf '{"x":%s1%s}\n' "$(printf '[%.0s' $(seq "$1"))" "$(printf ']%.0s' $(seq "$1"))"; }
    nest 64 > t.ndjson
    tv-read t.ndjson --to parquet | tv-read --to arrow | tv-read | tv-write --to ndjson | cmp - t.ndjson
    fails 2 'nested more than 64 deep' "tv-mutate 'x=list_of(x)' -i t.ndjson -o t.csv"
    type_of "$(nest 65)" | gives str
    nest 100000 > t.ndjson
    fails 2 'line 1: values nest more than 128 deep' 'tv-read t.ndjson -o t.csv'
}

@test "a later item that does not fit the first rows is an error" {
    printf '%s\n' '{"x":[{"a":1}]}' '{"x":[{"a":2.5}]}' > a.ndjson
    printf '%s\n' '{"x":[{"a":1}]}' '{"x":[{"b":2}]}' > b.ndjson
    fails 2 'row 2 of a.ndjson: column "x": in a list, "2.5" does not fit' 'tv-unnest x --infer 1 -i a.ndjson -o t.csv'
    fails 2 "has a key that the list's type lacks" 'tv-read --infer 1 b.ndjson -o t.parquet'
}

@test "objects go back out nested, and a name with a dot stays flat" {
    orders
    tv-read o.ndjson --to parquet | tv-read --to arrow | tv-read | tv-write --to ndjson | cmp - o.ndjson
    tv-mutate 'user.name=str_to_upper(user.name)' 'a.b=id' -i o.ndjson | tv-select a.b,user.name | tv-head -n 1 --to parquet |
        tv-read --to ndjson | gives '{"a.b":1,"user":{"name":"ANN"}}'
    fails 2 'no column "user".*chooses all members' 'tv-select user -i o.ndjson'
    tv-select who=user.name -i o.ndjson | tv-head -n 1 --to ndjson | gives '{"who":"ann"}'
    echo '{"a":{"b.c":null},"z":1} {"a":{"d":2}}' | tv-read --to ndjson |
        gives '{"a":{"b.c":null,"d":null},"z":1}' '{"a":{"b.c":null,"d":2},"z":null}'
    echo '{"a":1} {"a":{"b":2}}' | tv-read --to ndjson | gives '{"a":1,"a.b":null}' '{"a":null,"a.b":2}'
}

@test "maps, fixed lists and binary values are read from other writers" {
    for file in "$DATA"/columnar/nested.{parquet,arrow}; do
        tv-read "$file" --to arrow | tv-read --to parquet | tv-filter 'id in (3, 38)' --to ndjson | gives \
            '{"id":3,"pairs":null,"items":[{"n":0,"b":"g\\xC8"},{"n":3,"b":"g\\xC8"},null],"point":[3.0,0.1]}' \
            '{"id":38,"pairs":null,"items":[{"n":0,"b":"\\x8A\\xC8"},{"n":38,"b":"\\x8A\\xC8"},null],"point":[38.0,0.1]}'
        TV_BATCH_ROWS=3 tv-plan --run "tv-read '$file' | tv-filter 'id == 35' | tv-unnest pairs | tv-select 'pairs.*' --to csv" |
            gives pairs.key,pairs.value k0, k1,1
    done
}

@test "tv-unnest takes one list" {
    orders
    tv-unnest items -i o.ndjson | tv-group --by items.sku 'qty=sum(items.qty)' --to csv | gives items.sku,qty p,7 q,1
    tv-read o.ndjson | tv-unnest --keep-empty tags | tv-select id,tags --to csv | gives id,tags 1,a 1,b 2, 3,
    tv-read o.ndjson --to csv | tv-unnest tags | tv-select tags --to csv | gives tags a b
    fails 2 '"id" is int, but must be a list' 'tv-unnest id -i o.ndjson -o t.csv'
    fails 2 'row 1 of o.ndjson: column "user.name": "ann" is not a list' 'tv-unnest user.name -i o.ndjson -o t.csv'
    fails 2 'names 2 columns' 'tv-unnest tags,items -i o.ndjson -o t.csv'
    fails 2 'duplicate-column' "tv-rename items.sku=id -i o.ndjson | tv-unnest items -o t.csv"
}

@test "lists pass through joins, pivots, spilling and shards" {
    orders
    tv-select id,items -i o.ndjson -o items.tv
    tv-select id -i o.ndjson | tv-join --by id items.tv | tv-mutate 'q=list_sum(list_pluck(items, "qty"))' |
        tv-select id,q --to csv | gives id,q 1,3 2,5 3,
    echo '{"a":[1],"b":[2.5]}' | tv-longer a,b | tv-unnest value | tv-group 's=sum(value)' --to csv | gives s 3.5
    tv-mutate 'n=list_length(coalesce(tags, "[]"))' 't=coalesce(tags, "[]")' -i o.ndjson | tv-select n,t | tv-tail -n 1 --to ndjson |
        gives '{"n":0,"t":[]}'
    seq 60000 | sed 's/.*\(..\)/&,\1/;t;s/.*/&,&/' | tv-read --no-header --type X2=int -o t.parquet
    tv-group --memory 1M --by X2 'l=list(X1)' -i t.parquet -o l.parquet
    tv-sort --memory 1M l:desc -i l.parquet | tv-unnest l | tv-group 's=sum(l)' 'f=first(l)' --to csv | gives s,f 1800030000,100
    tv-plan --run --on parallel --shards 2 "tv-read l.parquet l.parquet | tv-unnest l | tv-group 's=sum(l)' --to csv" |
        gives s 3600060000
}

@test "a list is its JSON to text functions, and has no order of bytes" {
    orders
    tv-filter 'str_detect(tags, "b")' -i o.ndjson | tv-select id,tags --to csv | gives id,tags '1,"[""a"",""b""]"'
    tv-mutate 't=str(tags)' -i o.ndjson | tv-select t | tv-head -n 1 --to ndjson | gives '{"t":"[\"a\",\"b\"]"}'
    tv-mutate 'l=str_split("a, b,", ", ?")' -i o.ndjson | tv-select l | tv-head -n 1 --to ndjson | gives '{"l":["a","b",""]}'
    tv-describe -i o.ndjson | tv-filter 'type == "list"' | tv-select column --to csv | gives column tags items
    fails 2 'only a sort can put in order' "tv-group 'm=max(items)' -i o.ndjson -o t.csv"
    fails 2 'tags is list, but must be a number.*tv-unnest' "tv-mutate 'm=abs(tags)' -i o.ndjson -o t.csv"
    fails 2 'a key of the items.*sku: str' "tv-mutate 'm=list_pluck(items, \"no\")' -i o.ndjson -o t.csv"
}

@test "SQL unnests, and counts items" {
    orders
    tv-sql "SELECT id, length(tags) AS n, unnest(tags) AS tag FROM 'o.ndjson'" --to csv | gives id,n,tag 1,2,a 1,2,b
    tv-sql "SELECT i.sku, sum(i.qty) AS q FROM 'o.ndjson', unnest(items) AS u(i) GROUP BY 1" --to csv | gives i.sku,q p,7 q,1
    tv-sql "SELECT id, t FROM 'o.ndjson' LEFT JOIN unnest(tags) AS u(t) ON true" --to csv | gives id,t 1,a 1,b 2, 3,
    tv-sql "SELECT list(tags[1] ORDER BY id DESC) AS l FROM 'o.ndjson'" --to ndjson | gives '{"l":[null,null,"a"]}'
    fails 2 'unnest is not supported beside another' "tv-sql \"SELECT unnest(tags), unnest(items) FROM 'o.ndjson'\""
    fails 2 'unnest is not supported in WHERE' "tv-sql \"SELECT id FROM 'o.ndjson' WHERE unnest(tags) = 'a'\""
}

@test "SQL slices, joins and searches lists as DuckDB does" {
    answer() { tv-sql "SELECT $1" --to tsv | tail -n +2 | tr '\t' ' '; }
    answer '[1,2,3][2:], [1,2,3][:2], [1,2,3][-2:-1], [1,2,3][3:2], [1] || [2] || [3], array_length([4], 1)' |
        gives '[2,3] [1,2] [2,3] [] [1,2,3] 1'
    answer '1 IN [1,null], 2 IN [1,null], 2 NOT IN [1,null], (2 = ANY ([1,null])) IS NULL, 2 <> ALL ([1])' |
        gives 'true false true true true'
    orders
    answer "'a' = ANY (tags), coalesce(length(tags || ['z']), -1), tags || '' IS NULL FROM 'o.ndjson'" |
        gives 'true 3 false' 'false 1 false' 'false -1 true'
    echo '{"a":{"b":{"c":1}},"l":[{"o":{"n":2}}]}' > t.ndjson
    answer "a.b.c + t.a.b.c + i.o.n + u.i.o.n FROM 't.ndjson' t, unnest(t.l) u(i)" | gives 6
}

@test "tv-audit sees through lists" {
    orders
    tv-audit why 3 'tv-read o.ndjson | tv-unnest items' --to csv | gives source,row o.ndjson,2
    tv-audit why 1 "tv-unnest items -i o.ndjson | tv-group --by items.sku 'l=list(id)'" --to csv |
        gives source,row o.ndjson,1 o.ndjson,2
    tv-audit why-not o.ndjson:3 'tv-read o.ndjson | tv-unnest items' --to csv | grep 'its list is null or empty'
}

@test "--records finds the rows in a document" {
    printf '%s\n' '{"note":"\"rows\":[{","data":{"n":[1],"rows":[{"a":1},' '{"a":2}]},"rows":[{"a":0}]}' \
        '{"data":{"rows":null}} {"data.rows":[{"a":3}]} {"d\u0061ta":[{"rows":[{"a":4}]}]}' > t.json
    tv-read --records data.rows t.json --to csv | gives a 1 2 3 4
    tv-read --records '.data[].rows[]' t.json --to csv | gives a 1 2 4
    tv-plan --run 'tv-read --records .rows t.json | tv-select a --to csv' | gives a 0
    fails 2 'line 1: "note" is not an array' 'tv-read --records note t.json -o t.csv'
    fails 2 'without a key "data.row"' 'tv-read --records data.row t.json -o t.csv'
    fails 2 'line 1: expected an object' 'tv-read --records data.n t.json -o t.csv'
    fails 2 'truncated' 'head -c 72 t.json | tv-read --records data.rows -o t.csv'
    fails 2 'does not apply' "tv-read --records a '$DATA/examples/sales.csv' -o t.csv"
}

@test "lists beside a fill that is not the empty list are text" {
    echo '{"id":1,"k":"a","v":[1]} {"id":2,"k":"b","v":[2]}' > t.json
    tv-wider --names-from k --values-from v --fill '[]' -i t.json --to ndjson |
        gives '{"id":1,"a":[1],"b":[]}' '{"id":2,"a":[],"b":[2]}'
    tv-wider --names-from k --values-from v --fill none -i t.json --to ndjson |
        gives '{"id":1,"a":"[1]","b":"none"}' '{"id":2,"a":"none","b":"[2]"}'
}

@test "the whole numbers of --live are counts, and short items of a list" {
    printf 'n\n2\n1\n' > t.csv
    tv-read --live t.csv | tv-longer n --uncount --to csv | gives n 1 2 1
    tv-read --live t.csv | tv-mutate 'n=list_of(n, 7)' --to ndjson | gives '{"n":[2,7]}' '{"n":[1,7]}'
    echo 1.5 >> t.csv
    fails 2 'is not an int' 'tv-read --live t.csv | tv-longer n --uncount -o out.csv'
}

@test "bytes do not order the amounts, times of day or numbers in a list" {
    printf 'g,cost,at,when\na,$12.50,10:15,25/03/2024\na,$5.00,9:30,02/11/2024\nb,$9.00,9:45,TBD\n' > t.csv
    tv-group 'cost=list(cost)' 'at=list(at)' -i t.csv | tv-mutate 'cost=list_sort(cost)' 'at=list_sort(at)' --to ndjson |
        gives '{"cost":["$5.00","$9.00","$12.50"],"at":["9:30","9:45","10:15"]}'
    tv-group --by g 'cost=list(cost)' -i t.csv | tv-sort cost | tv-select g --to csv | gives g b a
    fails 2 'cannot be put in order' "tv-group 'w=list_sort(list(when))' -i t.csv"
    printf 'x\n"[""b"",""a""]"\n"[3,2]"\n' > t.csv
    tv-mutate 'x=list_min(x)' -i t.csv --to csv | gives x a 2
    echo '"[3,10]"' >> t.csv
    for name in min max sort; do
        fails 2 'row 3.*ordered by their bytes' "tv-mutate 'x=list_$name(x)' -i t.csv -o out.csv"
    done
}

@test "an update gives lists the type that holds the items of both sides" {
    echo '{"id":1,"l":[1],"o":[{"a":1}]} {"id":2,"l":[2],"o":[{"a":2}]}' > t.json
    echo '{"id":2,"l":[2.5],"o":[{"b":"x"}]}' > new.json
    tv-join --upsert --by id new.json -i t.json --to ndjson |
        gives '{"id":1,"l":[1],"o":[{"a":1}]}' '{"id":2,"l":[2.5],"o":[{"b":"x"}]}'
}

@test "tv-diff compares lists by their values" {
    printf '%s\n' '{"k":1,"l":[{"b":1},{"a":2}],"n":[1.5,2]}' '{"k":2,"l":null,"n":[]}' > t.json
    tv-read t.json -o t.parquet
    tv-diff --by k t.json t.parquet --to csv | gives k,change,column,old,new
    printf '%s\n' '{"k":1,"l":[{"a":null,"b":1},{"a":2}],"n":[1.50,2.0]}' '{"k":2,"l":[],"n":[null]}' > u.json
    { tv-diff --by k t.json u.json || (($? == 1)); } | tv-select k,column --to csv | gives k,column 2,l 2,n
}
