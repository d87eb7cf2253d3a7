#!/usr/bin/env bats
# The table for reading, and the line of progress.

load helper

on_terminal() {
    NO_COLOR=1 python3 "$ROOT/tests/terminal.py" "$@"
}

@test "decimals line up, wide characters count double, and nothing controls the terminal" {
    echo '[{"s":"東京","x":1.5},{"s":"👩‍👩‍👧","x":-20},{"s":"\u001b[m","x":null},{"s":"","x":0.25}]' > t.json
    on_terminal 80 24 'tv-read t.json' |
        gives 's            x' 'str        dec' '──────  ──────' '東京      1.5' '👩‍👩‍👧      -20' '\x1b[m    null' '""        0.25'
}

@test "the table fits the window, and counts what it leaves out" {
    { echo first,second,third,fourth; seq 1000 | sed 's/.*/&,some longer text &,&,more text/'; } > t.csv
    on_terminal 30 16 'tv-read t.csv' > shown
    [[ $(LC_ALL=C.UTF-8 wc -L < shown) -le 30 && $(wc -l < shown) -lt 16 ]]
    grep -q '^# 991 more rows' shown
    grep -q '^# .* more column' shown
}

@test "colour comes only on a terminal, and NO_COLOR turns it off" {
    printf 'a\n1\n' > t.csv
    NO_COLOR='' python3 "$ROOT/tests/terminal.py" 80 24 'tv-read t.csv' | grep $'\e\\['
    [[ $(on_terminal 80 24 'tv-read t.csv') != *$'\e'* ]]
    NO_COLOR='' tv-write --to table -i t.csv | gives '  a' int --- '  1'
}

@test "a slow pipeline shows one stage's progress and erases it, unless it is quiet" {
    slow='{ echo i; for _ in 1 2 3 4 5 6; do seq 99999; sleep 0.5; done; } | tv-read --infer 9 QUIET | tv-group QUIET -o n.csv'
    on_terminal 80 24 "${slow//QUIET/-q}" > quiet &
    on_terminal 80 24 "${slow//QUIET/}" > shown
    wait $!
    [[ ! -s quiet && $(< shown) == *'B read, '*'B/s'*$'\e[K' ]]
    [[ $(grep -o 'tv-[a-z]*' shown | sort -u | wc -l) -eq 1 ]]
}
