#!/usr/bin/env bats
# The benchmarks' programs.

bats_require_minimum_version 1.5.0
load ../helper

generate() {
    "$TV_BUILD/bench/generate" "$@"
}

@test "a shuffled column holds every key once, out of order" {
    for count in 1 2 7 1000 1024; do
        generate 1 "$count" plain "k,shuffled,k,$count,1,,0,0" | tail -n +2 > keys
        sort -n keys | diff - <(seq "$count")
    done
    run ! sort -nC keys
}

@test "columns of one stream draw alike, and the seed changes them" {
    columns=('a,uniform,s,50,1,,0,0' 'b,uniform,s,50,1,id,0,0')
    generate 1 2000 plain "${columns[@]}" > one
    awk -F , 'NR > 1 { seen[$1]; wrong += $2 != "id" $1 } END { print length(seen), wrong }' one | gives '50 0'
    generate 1 2000 plain "${columns[@]}" | cmp - one
    generate 2 2000 plain "${columns[@]}" > two
    run ! cmp -s one two
}

@test "the quoted style quotes every field and ends lines with CRLF" {
    generate 1 2 quoted a,rising,a,2,9,id,3,0 b,cycle,b,1,0,,0,100 | gives $'"a","b"\r' $'"id009",""\r' $'"id010",""\r'
}

@test "every operator case gives its number of rows" {
    "$TV_BUILD/bench/operators" 1 > table
    grep -q '^| 100,000 key lookups, all with one hash | [0-9]* |$' table
}

@test "the results in bench/README.md are those of results.json" {
    sed -n '/^## Results$/,$p' "$ROOT/bench/README.md" | tail -n +3 | diff - <(python3 -B "$ROOT/bench/results.py")
}
