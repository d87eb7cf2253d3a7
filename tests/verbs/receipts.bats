#!/usr/bin/env bats
# Receipts, and tv-audit verify.
load ../helper

receipt() {
    printf '%s\n' k,x a,1 b,5 a,3 > t.csv
    tv-plan --run --receipt r.json "${1:-tv-read t.csv | tv-filter 'x > 1' | tv-group --by k -o out.csv}"
}

member() {
    python3 -c "import json; r = json.load(open('r.json')); print($1)"
}

# differs PART NAME: verify exits with 1, and its last check is this one.
differs() {
    local status=0
    tv-audit verify r.json -q -o checks.tv || status=$?
    tv-tail -n 1 -i checks.tv | tv-select part:same | tv-write --no-header | gives "$1,$2,false"
    ((status == 1))
}

@test "on random pipelines, a receipt holds under any settings and fails for one changed cell" {
    python3 "$ROOT/tests/models/lineage_model.py" receipts 0 30
}

@test "a receipt has each input's size and hash, the counts, and the output's digest" {
    receipt "tv-read t.csv | tv-filter 'x > 1' | tv-group --by k -o out.parquet"
    member "*r['inputs'][0].values()" | gives "t.csv 16 $(sha256sum < t.csv | cut -c 1-64)"
    member "[(s['rows_in'], s['rows_out']) for s in r['stages']]" | gives '[(3, 3), (3, 2), (2, 2)]'
    member "*r['outputs'][0].values()" | gives "out.parquet $(wc -c < out.parquet) $(sha256sum < out.parquet | cut -c 1-64)"
    tv-audit digest -i out.parquet --to csv | gives digest "$(member "r['digest']")"
}

@test "verify names the first input, stage or digest that differs" {
    receipt
    sed -i 's/"rows_in": 3, "rows_out": 2/"rows_in": 3, "rows_out": 1/' r.json
    differs stage "tv-filter 'x > 1'"
    receipt
    sed -i 's/"digest": "/&0/' r.json
    differs output digest
    rm t.csv
    differs input t.csv
}

@test "verify writes no output and runs no other program" {
    receipt 'tv-write -o out.csv < t.csv'
    touch -d 2020-01-01 out.csv
    tv-audit verify r.json > /dev/null
    [[ $(date -r out.csv +%Y) == 2020 ]]
    rm out.csv
    differs file out.csv
    sed -i 's/"pipeline": "/&touch out.csv; /' r.json
    fails 2 'only a shell' 'tv-audit verify r.json'
    [[ ! -e out.csv ]]
}

@test "a stage that takes only some rows, or writes several files, has a receipt too" {
    for last in 'tv-head -n 1 --to csv' 'tv-write --max-rows 1' "tv-split --by k '{k}.csv'" 'tv-plot hist x'; do
        receipt "tv-read t.csv | $last" > /dev/null
        TV_BATCH_ROWS=1 tv-audit verify r.json > /dev/null
    done
}

@test "a run that fails, or that cannot be repeated, leaves no receipt" {
    printf '%s\n' x 1 > t.csv
    fails 1 check-failed "tv-plan --run --receipt r.json 'tv-assert \"x > 1\" -i t.csv'"
    fails 2 'cannot be read twice' "cat t.csv | tv-plan --run --receipt r.json 'tv-sort x'"
    fails 2 'pipeline itself uses' "tv-plan --run --receipt ./t.csv 'tv-read t.csv'"
    [[ ! -e r.json ]]
}

@test "a receipt survives being saved again by an editor" {
    receipt
    { printf '\357\273\277' && python3 -m json.tool --sort-keys r.json | sed 's/$/\r/'; } > saved.json
    tv-audit verify saved.json > /dev/null
}

@test "a malformed receipt is an error that says what is wrong" {
    receipt
    verify() { fails 2 "$1" "sed '$2' r.json | tv-audit verify -"; }
    verify 'line [0-9]+ is not JSON' '/^}/d'
    verify 'version 3, and this release reads versions 1 to 2' 's/receipt": 2/receipt": 3/'
    verify '"pipeline" is missing' '/"pipeline"/d'
    verify '"bytes" is missing or has the wrong kind' 's/"bytes": 16/"bytes": 1.5/'
    cp t.csv u.csv
    verify 'its inputs are not those of its pipeline' 's/"path": "t/"path": "u/'
    fails 2 '"tidyview_receipt" is missing' "echo '[]' | tv-audit verify -"
}

@test "the stream and the receipt of release 0.1.0 still open" {
    cd "$DATA/release-0.1.0"
    tv-write -i table.tv | diff table.csv -
    tv-write < <(cat table.tv) | diff table.csv -
    tv-filter 'id >= 11' -i table.tv | tv-select id --to csv | gives id 11 12
    tv-audit verify receipt.json 2>&1 > /dev/null | grep 'holds no hash of the output'
}

@test "where only the release can have changed a result, verify says so" {
    cp "$DATA"/release-0.1.0/{corrected.json,discounts.csv} .
    mv corrected.json r.json
    differs release 'changed the result'
    tv-audit verify r.json 2> notes > /dev/null || true
    grep -q 'the release changed the result.*0\.1\.0.*the inputs are the same' notes
    lacks differs notes
    echo 0.09 >> discounts.csv
    differs input discounts.csv
}

@test "so it does where this release refuses the data" {
    receipt
    sed -i "s/x > 1/int(k) > 1/" r.json
    fails 2 'is not a number' 'tv-audit verify r.json'
    sed -i 's/"release": "[^"]*"/"release": "0.1.0"/' r.json
    differs release 'changed the result'
}
