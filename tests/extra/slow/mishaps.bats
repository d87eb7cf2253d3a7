#!/usr/bin/env bats
# Many pipelines at once, with stages that start late or are killed.

load ../../helper

@test "a thousand runs give the table or fail, and none hangs" {
    "$ROOT/tests/pipelines/mishaps.py" --count 1000
}
