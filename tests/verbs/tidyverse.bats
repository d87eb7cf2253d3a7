#!/usr/bin/env bats
# Aggregates, windows, factors, pivots and tv-describe against the answers that R gave.
load ../helper

agrees_with_r() {
    python3 "$ROOT/tests/models/tidyverse.py" "$DATA/${1:-tidyverse}"
}

@test "the answers are R's" { agrees_with_r; }
@test "the answers are R's, row by row on three threads" { TV_BATCH_ROWS=1 TV_THREADS=3 agrees_with_r; }
@test "the answers are R's when everything spills" { TV_BATCH_ROWS=3 TV_MEMORY=1K agrees_with_r; }
@test "the further verbs and functions give R's answers" { agrees_with_r vocabulary; }
@test "they do so in small batches that spill" { TV_BATCH_ROWS=2 TV_THREADS=3 TV_MEMORY=1K agrees_with_r vocabulary; }
