#!/usr/bin/env bats
# Random pipelines give the same bytes however they run. For more: tests/pipelines/compare.py --count 20000

load ../helper

@test "written, printed, fused and sharded runs agree" {
    "$ROOT/tests/pipelines/compare.py" --count 150 --sharded 0.15
}

@test "a rule that is unsound is caught" {
    run "$ROOT/tests/pipelines/compare.py" --first 165 --count 30 --sharded 0 --planner "$TV_BUILD/unsound/tv-plan"
    [[ $status -eq 1 && $output == *': status 0, other bytes'*--top* ]]
}
