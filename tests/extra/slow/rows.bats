#!/usr/bin/env bats
# Tables of more than 2^32 rows, as the cross join of 65,600 numbers with themselves.

load ../../helper

past_32_bits() {
    { echo n && seq 65600; } | tv-read -o n.tv
    tv-plan --run "tv-join -i n.tv --cross n.tv | $1 --to csv"
}

@test "counts and sums pass 2^32" {
    past_32_bits "tv-group 'rows=n()' 'total=sum(n.x)'" |
        gives rows,total "$((65600 * 65600)),$((65600 * 65601 * 65600 / 2))"
}

@test "a position can lie past 2^32" {
    past_32_bits "tv-slice $((65599 * 65600)):$((65599 * 65600 + 1))" | gives n.x,n.y 65599,65600 65600,1
}
