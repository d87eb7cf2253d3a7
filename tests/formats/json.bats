#!/usr/bin/env bats
# Reading JSON and NDJSON.

load ../helper

# records N: so many lines of one shape.
records() {
    seq "$1" | sed 's/.*/{"i":&,"s":"v&"}/'
}

@test "records of one shape and of many read as Python reads them" {
    python3 "$ROOT/tests/models/text_model.py" json 1
}

@test "a damaged record among like ones is refused just where Python refuses it" {
    python3 "$ROOT/tests/models/text_model.py" damage 1
}

@test "objects flatten, arrays stay text, and a missing key is null" {
    printf '%s\n' '{"a": {"b": 1, "c": {}}, "l": [1, {"x": "y z"}]}' '{"a": null, "z": true}' | tv-write |
        gives a.b,a.c,l,z '1,,"[1,{""x"":""y z""}]",' ,,,true
}

@test "strings stay text, but for dates, and mixed kinds give text" {
    printf '%s\n' '{"n":"1","d":"2024-03-01","m":1,"f":4E2,"w":"NA"}' '{"n":"2","d":null,"m":true,"f":NaN,"w":""}' > t.json
    tv-audit schema -i t.json | tv-select name,type --to csv | gives name,type n,str d,date m,str f,float w,str
    tv-write -i t.json | gives n,d,m,f,w 1,2024-03-01,1,4e2,NA '2,,true,NaN,""'
    tv-group --type n=int 's=sum(n)' -i t.json --to csv | gives s 3
}

@test "the last record can add a column and change a type" {
    { records 40000; echo '{"i":0.5,"late":1}'; } > t.ndjson
    tv-tail -n 2 -i t.ndjson --to csv | gives i,s,late 40000,v40000, 0.5,,1
    fails 2 'line 40001: .*"i".*bad-input|line 40001: .*"late"' 'tv-group "t=sum(i)" --infer 10 -i t.ndjson'
}

@test "escapes resolve in keys and in values" {
    for _ in 1 2 3 4; do printf '%s\n' '{"\u00e9\/":"\ud83d\ude00\t"}'; done | tv-distinct --to ndjson | gives '{"é/":"😀\t"}'
    fails 2 'surrogate' "echo '{\"a\":\"\\ud83d\"}' | tv-write"
}

@test "an array, pages of arrays, a BOM and gzip all give the same rows" {
    printf '[{"a":1},\n {"a":2}]' | tv-write | gives a 1 2
    printf '\xef\xbb\xbf[{"a":1}]\n[]\n[{"a":2}]\n' | tv-write | gives a 1 2
    printf '{"a":1}\r\n\r\n{"a":2}' | gzip | tv-write | gives a 1 2
}

@test "a file cut at any byte is an error" {
    printf '[{"a":-1.5e3,"b":"\\u00e9é"},\n{"a":null,"b":[true]}]' > whole.json
    for n in $(seq $(($(wc -c < whole.json) - 1))); do
        head -c "$n" whole.json > cut.json
        fails 2 'cut.json, line [12]: ' 'tv-write -i cut.json'
    done
}

@test "the first fault is reported with its line, on any number of threads" {
    { records 50000; echo '{"i":1,"s":oops}'; records 50000; echo '{'; } > t.ndjson
    for threads in 1 4; do
        fails 2 't.ndjson, line 50001: expected a value at "oops}"' "tv-select i -j $threads -i t.ndjson"
    done
}

@test "rows know their lines" {
    records 99 | sed 's/"v70"/"v"/; s/,/,\n/; s/"v\([0-9]\)/"\1/' > t.json
    fails 2 'line 139: column "s"' 'tv-group --type s=int "t=sum(s)" -i t.json'
}

@test "what is no table is refused" {
    fails 2 'comes twice' "echo '{\"a\":{\"b\":1},\"a.b\":2}' | tv-write"
    echo '[1,2]' > n.json
    fails 2 'expected an object' 'tv-write -i n.json'
    printf '{"a":"\xe9"}' > latin.json
    fails 2 'not UTF-8.*--encoding' 'tv-write -i latin.json'
    tv-read --encoding latin1 latin.json --to csv | gives a é
}

@test "nesting, names and keys have limits" {
    nested() { python3 -c "print('{\"a\":' * $1 + '1' + '}' * $1)"; }
    nested 128 | tv-write --no-header | gives 1
    nested 129 > deep.json
    fails 2 'nest more than 128.*capacity-exceeded' 'tv-write -i deep.json'
    printf '{"%01025d":1}' 0 > long.json
    fails 2 'more than 1024 bytes.*capacity-exceeded' 'tv-write -i long.json'
    seq 100001 | sed 's/.*/{"k&":1}/' > wide.json
    fails 2 'capacity-exceeded' 'tv-write -i wide.json'
}

@test "an object that is null throughout one of several files adds no column" {
    echo '{"id":1,"s":null}' > a.json
    echo '{"id":2,"s":{"t":null}}' > b.json
    echo '{"id":3,"s":{"t":{"l":[4],"n":5}}}' > c.json
    for name in a b c; do tv-read $name.json -o $name.parquet; done
    for type in json parquet; do
        tv-read {a,b,c}.$type --to csv | gives id,s.t.l,s.t.n 1,, 2,, '3,[4],5'
        tv-read {c,a}.$type --to ndjson | gives '{"id":3,"s":{"t":{"l":[4],"n":5}}}' '{"id":1,"s":null}'
        tv-read {a,c}.$type | tv-select s.t.l --to ndjson | gives '{"s":null}' '{"s":{"t":{"l":[4]}}}'
    done
    echo '{"id":4,"s":null,"s.t":6}' > flat.json
    tv-read flat.json b.json --to csv | gives id,s,s.t 4,,6 2,,
}

@test "tv-bind and tv-diff take an object that is null throughout one table for its members" {
    echo '{"k":1,"u":null}' > null.json
    echo '{"k":1,"u":{"a":5,"b":null}}' > full.json
    echo '{"k":1,"u":7}' > value.json
    tv-bind -i null.json full.json --to csv | gives k,u.a,u.b 1,, 1,5,
    tv-read null.json | tv-bind full.json | tv-select u.a --to ndjson | gives '{"u":null}' '{"u":{"a":5}}'
    tv-plan --run 'tv-read full.json | tv-bind null.json | tv-select k,u.a --to csv' | gives k,u.a 1,5 1,
    tv-bind -i value.json full.json --to csv | gives k,u,u.a,u.b 1,7,, 1,,5,
    { tv-diff --by k null.json full.json --to csv || (($? == 1)); } | gives k,change,column,old,new 1,changed,u.a,,5
    { tv-diff --by k full.json null.json --to csv || (($? == 1)); } | gives k,change,column,old,new 1,changed,u.a,5,
}
