#!/usr/bin/env bats
# The text writers.

load ../helper

@test "numbers print as Python prints them, with and without SIMD" {
    python3 "$ROOT/tests/models/text_model.py" numbers 1
    TV_SIMD=scalar TV_BATCH_ROWS=131 python3 "$ROOT/tests/models/text_model.py" numbers 2
}

@test "dates and times keep their layouts" {
    python3 "$ROOT/tests/models/text_model.py" moments 1
}

@test "any text survives CSV, TSV, JSON and HTML, as Python reads them" {
    python3 "$ROOT/tests/models/text_model.py" text 1
}

@test "null, empty text and the word for null stay apart" {
    echo '[{"s":null,"n":1},{"s":"","n":null},{"s":"NA","n":2}]' > t.json
    tv-write -i t.json | gives s,n ,1 '"",' NA,2
    tv-write -i t.json --null NA --no-header | gives NA,1 '"",NA' '"NA",2'
    fails 2 'holds the separator' 'tv-write -i t.json --null a,b'
}

@test "--spreadsheet adds a BOM and defuses formulas, but not numbers" {
    echo '[{"=h":"=1+1","n":-1},{"=h":" @x","n":2},{"=h":"-a,b","n":3},{"=h":"a;+b","n":4}]' | tv-write --spreadsheet |
        gives $'\xef\xbb\xbf'"'=h,n" "'=1+1,-1" "\"' @x\",2" "\"'-a,b\",3" '"a;+b",4'
}

@test "JSON has strings for what it lacks, and a table without rows is an empty array" {
    printf 'f,b,d\nNaN,TRUE,2024-03-01\n-Inf,FALSE,\n' | tv-write --to json |
        gives '[' '{"f":"NaN","b":true,"d":"2024-03-01"},' '{"f":"-Inf","b":false,"d":null}' ']'
    echo a | tv-write --to json | gives '[' ']'
}

@test "Markdown keeps text from becoming markup" {
    printf %s '[{"unit_price":1,"s":"<b>a|b</b> *x*\n[l](u) _e_"}]' | tv-write --to markdown |
        gives '| unit_price | s |' '| ---: | --- |' '| 1 | &lt;b&gt;a\|b&lt;/b&gt; \*x\*<br>\[l\](u) \_e\_ |'
}

@test "compressed output unpacks to the plain bytes, and is the same at any setting" {
    { echo i; seq 300000; } > t.csv
    for extension in gz zst; do
        tv-write -j 1 -i t.csv -o "one.csv.$extension"
        TV_BATCH_ROWS=777 tv-write -j 3 -i t.csv -o "three.csv.$extension"
        cmp {one,three}".csv.$extension"
    done
    gzip -dc one.csv.gz | cmp - t.csv
    zstd -dc one.csv.zst | cmp - t.csv
}

@test "--max-rows ends a text file early" {
    printf 'i\n1\n2\n3\n' | tv-write --max-rows 2 | gives i 1 2
}

@test "an option that the format would ignore is refused" {
    printf 'i\n1\n' > t.csv
    fails 2 'sep has no meaning for writing json' "tv-write -i t.csv --sep ';' --to json"
    fails 2 'null has no meaning' 'tv-write -i t.csv --null -99 -o t.parquet'
    fails 2 'no-header has no meaning' 'tv-write -i t.csv --no-header --to tv'
    fails 2 'spreadsheet has no meaning' 'tv-write -i t.csv --spreadsheet --to html'
}
