#!/usr/bin/env bats
# The memory limit on tables of awkward shapes. extra/slow/memory.bats has every job at full size.

load ../helper

# shapes PEAK ARG...: a sanitizer's own memory would hide ours, so there only the bytes are compared.
shapes() {
    local peak=$1
    if grep -qa '__[at]san_init' "$TV_BUILD/bin/tv-sort"; then peak=0; fi
    python3 "$BATS_TEST_DIRNAME/shapes.py" --peak "$peak" "${@:2}"
}

@test "long cells stay near the limit" {
    shapes 52 --memory 4 --scale 0.15 long-cells '^(sort|parquet|distinct|join|diff|sort by text|count distinct|wider)$'
}

@test "rare long cells stay near the limit" {
    shapes 52 --memory 4 --scale 0.1 rare-long-cells '^(sort by text|arrow back)$'
}

@test "keys of their own cost little in Parquet, and come back" {
    shapes 52 --memory 4 --scale 0.25 own-keys '^parquet$'
    tv-read a.ndjson -o a.parquet
    cmp <(tv-read a.ndjson --to csv) <(tv-read a.parquet --to csv)
}

@test "windows over many columns give the same bytes in halves" {
    shapes 52 --memory 1 --scale 0.02 many-columns '^(across.*|describe)$'
    tv-plan --run --profile --memory 1M \
        "tv-mutate --across 'c*' '{col}=min_rank({col})' -i a.csv -o out.csv" 2>&1 | grep 'windows in halves'
}

@test "more files than descriptors can be stacked" {
    shapes 52 --memory 1 --scale 0.1 many-files '^(read own|bind own|zipped)$'
}

@test "keys that are too long for fences still sort stably" {
    awk 'BEGIN { print "t,n"; for (i = 0; i < 3000; i++) printf "k%0900d,%d\n", i * 7 % 101, i }' > t.csv
    tv-sort t --memory 256K -i t.csv --to csv | tail -n +2 | cmp - <(tail -n +2 t.csv | LC_ALL=C sort -s -t, -k1,1)
}

@test "a row group ends with the row that reaches 8 MiB of text, under any setting" {
    awk 'BEGIN { print "t"; for (i = 0; i < 300; i++) printf "x%d%*sx\n", i % 10, 65533, "" }' > t.csv
    tv-read t.csv -o a.parquet
    tv-audit batches -i a.parquet | tv-select rows --to csv | gives rows 128 128 44
    TV_BATCH_ROWS=7 tv-read t.csv --memory 1M -j 3 -o b.parquet
    cmp a.parquet b.parquet
}
