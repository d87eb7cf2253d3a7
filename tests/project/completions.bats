#!/usr/bin/env bats
# The completions, tried with the Tab key in each shell that is installed.

load ../helper

# completes SHELL CLOSING: CLOSING is typed to end a quoted word, where the shell does not end it itself.
completes() {
    command -v "$1" > /dev/null || skip "$1 is not installed"
    # shellcheck disable=SC2016
    printf '%s\n' 'region,revenue,unit price,x$(touch ran)' West,1,2,3 > table.csv
    local lines=(
        'tv-sort --inp\t table.csv'
        'tv-sort -i tab\t'
        'tv-sort --to parq\t'
        'tv-distinct --keep la\t'
        'tv-sort -i table.csv rev\t'
        'tv-join table.csv --by region,un\t'
        'tv-sort -i table.csv x\t'
        "tv-filter -i table.csv '1 + rev\\t$2"
        "tv-filter 'str_det\\t$2"
    )
    # LeakSanitizer can hang while it stops a process that belongs to an interactive shell.
    ASAN_OPTIONS=detect_leaks=0 \
        python3 "$ROOT/tests/project/complete.py" "$1" "$TV_BUILD/completions" "${lines[@]@E}" > typed
    # shellcheck disable=SC2016
    gives '<--input><table.csv>' '<-i><table.csv>' '<--to><parquet>' '<--keep><last>' '<-i><table.csv><revenue>' \
        '<table.csv><--by><region,unit price>' '<-i><table.csv><x$(touch ran)>' '<-i><table.csv><1 + revenue>' '<str_detect(>' < typed
    [[ ! -e ran ]]
}

@test "bash completes options, files, choices, columns and functions" {
    completes bash ''
}

@test "zsh completes options, files, choices, columns and functions" {
    completes zsh "'"
}

@test "fish completes options, files, choices, columns and functions" {
    completes fish ''
}
