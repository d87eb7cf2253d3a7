#!/usr/bin/env bats
# The fuzz targets, on their seeds and on the inputs that once broke them.

load ../helper

@test "every fuzz target passes its seeds and regressions" {
    "$ROOT/tests/fuzz/run" replay
}
