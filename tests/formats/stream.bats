#!/usr/bin/env bats
# The stream between tools and in files. tests/unit/stream.c cuts and damages one at every byte.
load ../helper

model() {
    python3 "$ROOT/tests/models/stream_model.py" "$@"
}

numbers() {
    awk -v n="$1" 'BEGIN { print "id,scattered,word"; for (i = 1; i <= n; i++) printf "%d,%d,w%07d\n", i, i * 7919 % 1000, i }'
}

@test "a reader written from the manual gets every type and encoding, and the manual's digest" {
    model round-trips 0 40
}

@test "the tools read what another writer made from the manual" {
    model foreign
}

@test "false lengths, codes, text and selections are refused under good checksums" {
    model lies
}

@test "a filter forwards the column bytes as they came" {
    numbers 20000 | tv-read | model tap > before
    tv-filter 'scattered < 500' < before | model tap > after
    model forwarded before after
}

@test "batches with the same values share one dictionary, so that a group works on codes" {
    awk 'BEGIN { print "a,b"; for (i = 0; i < 30000; i++) print "a" i * 7 % 83 ",b" i * 11 % 89 }' | tv-read -o t.tv
    tv-plan --run --profile -j 1 'tv-group --by a,b -i t.tv | tv-group --to csv' 2> profile | gives n 7387
    grep -q 'dictionary codes' profile
}

@test "a stream cut within its first word is not taken for text" {
    numbers 3 | tv-read -o t.tv
    for size in 1 3 8 9 63 64 65; do
        fails 2 truncated "head -c $size t.tv | tv-write"
    done
    head -c -1 t.tv > cut.tv
    fails 2 truncated 'tv-head -n 1 -i cut.tv'
}

@test "two streams in one are an error" {
    numbers 3 | tv-read -o t.tv
    fails 2 'bytes follow the end' 'cat t.tv t.tv | tv-sort id | tv-write'
}

@test "a failure after some rows reaches the last stage, with one message" {
    numbers 30000 > t.csv
    echo old > out.csv
    late="tv-read t.csv | tv-mutate 'big=if_else(id == 25000, id * 9223372036854775807, 0)'"
    fails 2 'row 25000 of t.csv.*overflow' "$late | tv-select id,big | tv-filter 'id > 0' | tv-write -o out.csv"
    gives old < out.csv
    bash -c "$late | cat > aborted.tv" 2> /dev/null
    fails 2 'written by a run that failed: overflow' 'tv-write -i aborted.tv'
}

@test "a failure before any row reaches the last stage, with one message" {
    numbers 3 > t.csv
    fails 2 usage 'tv-read --no-such-option t.csv | tv-sort id | tv-audit | tv-write'
}

@test "a stored stream holds nothing of the rows that were dropped" {
    printf '%s\n' keep,word,code 1,plain,1 0,SECRET,SECRET 1,plain,2 0,SECRET,3 1,plain,4 1,plain,5 > t.csv
    tv-read t.csv | tv-filter 'keep == 1' | model tap > piped
    grep -q SECRET piped
    tv-read piped -o named.tv
    tv-read < piped > redirected.tv
    tv-filter 'keep == 1' -i t.csv --to tv | cat > asked.tv
    tv-read t.csv | tv-head -n 1 -o head.tv
    grep -c SECRET named.tv redirected.tv asked.tv head.tv > counts || true
    gives named.tv:0 redirected.tv:0 asked.tv:0 head.tv:0 < counts
}

@test "--keep-hidden keeps the dropped rows of a file and of a mostly dead batch" {
    numbers 20000 > t.csv
    tv-filter 'id == 7' -i t.csv --keep-hidden -o t.tv
    tv-write -i t.tv | gives id,scattered,word 7,433,w0000007
    tv-audit rows --dropped -i t.tv | tv-group 'n=n()' 's=sum(row)' --to csv | gives n,s 19999,200009993
    tv-filter 'id == 7' -i t.csv --keep-hidden | tv-audit rows --dropped | tv-group --to csv | gives n 19999
}

@test "one percent of a sorted file is found by reading under three percent of it" {
    numbers 100000 | TV_BATCH_ROWS=256 tv-read -o t.tv
    for range in 'id > 40000 && id <= 41000' 'word > "w0040000" && word <= "w0041000"'; do
        tv-plan --run --profile "tv-read t.tv | tv-filter '$range' | tv-write" > found 2> profile
        numbers 41000 | sed 2,40001d | diff - found
        grep -q 'binary search' profile
        (($(grep -o '[0-9,]* bytes read' profile | tr -dc 0-9) * 100 < $(wc -c < t.tv) * 3))
    done
}

@test "zone maps skip no row that a filter keeps" {
    printf '%s\n' x 5 1 '' '' 9 9 NaN 2 -0.0 7 NaN NaN 3 '' > mixed.csv
    tv-sort x -i mixed.csv -o sorted.csv
    for table in mixed sorted; do
        TV_BATCH_ROWS=2 tv-read $table.csv -o t.tv
        for test in '== 9' '!= 9' '< 2' '<= 0' '> 7' '>= 7' '== 4'; do
            tv-filter "x $test" -i t.tv --to csv | diff - <(tv-filter "x $test" -i $table.csv --to csv)
        done
    done
}

@test "skipped rows are accounted for" {
    numbers 1000 | TV_BATCH_ROWS=100 tv-read -o t.tv
    tv-filter 'id > 950' -i t.tv | tv-audit | tv-slice 2:2 | tv-select rows_in:detail --to csv |
        grep -Ex '1000,50,[89][0-9]{2} rows skipped unread'
}
