#!/usr/bin/env bats
# The table for reading, and the line of progress.

load ../helper

on_terminal() {
    NO_COLOR=1 python3 "$ROOT/tests/verbs/terminal.py" "$@"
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
    NO_COLOR='' python3 "$ROOT/tests/verbs/terminal.py" 80 24 'tv-read t.csv' | grep $'\e\\['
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

@test "no value or name reaches a terminal with a control or a change of direction" {
    echo '[{"n\u001b]0;x\u0007\u009b\u202e":"v\u001b[2J\u009b\u2066\u202e","x":1}]' > t.json
    name=$'`n\e]0;x\a\xc2\x9b\xe2\x80\xae`'
    export name
    # shellcheck disable=SC2016
    for command in tv-read tv-describe tv-audit 'tv-audit --tee -o /dev/null' 'tv-read -o /dev/tty' 'tv-select nope' \
        'tv-plot bar "$name" x --by "$name"' 'tv-mutate "y=int($name)"' 'tv-join t.json' 'tv-assert "is_null($name)"' \
        'tv-sql --explain "select * from stdin order by 1"' 'tv-plan --explain "tv-read t.json | tv-sort n\*"' \
        'tv-plan --run --profile "tv-read t.json | tv-group --by '\''$name'\'' -o /dev/null"'; do
        echo "$command"
        on_terminal 200 50 "$command < t.json || true" > shown
        [[ -s shown ]]
        for bytes in $'\e]' $'\e[2J' $'\a' $'\xc2\x9b' $'\xe2\x80\xae' $'\xe2\x81\xa6'; do lacks "$bytes" shown; done
    done
}
