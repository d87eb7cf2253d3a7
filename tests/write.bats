#!/usr/bin/env bats
# The text writers.

load helper

@test "numbers print as Python prints them, with and without SIMD" {
    python3 "$ROOT/tests/text_model.py" numbers 1
    TV_SIMD=scalar TV_BATCH_ROWS=131 python3 "$ROOT/tests/text_model.py" numbers 2
}

@test "any text survives CSV, TSV, JSON and HTML, as Python reads them" {
    python3 "$ROOT/tests/text_model.py" text 1
}
