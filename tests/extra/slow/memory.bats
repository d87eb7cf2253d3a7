#!/usr/bin/env bats
# Every job of promises/shapes.py under --memory 32M.

load ../../helper

shapes() {
    python3 "$ROOT/tests/promises/shapes.py" "$@"
}

@test "12,000 cells of 30 KB" {
    shapes long-cells
}

@test "a few cells of 600 KB among short ones" {
    shapes rare-long-cells
}

@test "2,000 columns" {
    shapes --scale 0.1 many-columns
}

@test "20,000 columns, which take memory of their own" {
    shapes --peak 800 many-columns '^(?!wider)'
}

@test "8,000 lines with a key of their own" {
    shapes own-keys '^parquet'
}

@test "5,000 files, which take memory of their own" {
    shapes --peak 200 many-files
}

@test "one group of four million rows" {
    shapes one-group
}
