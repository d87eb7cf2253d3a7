#!/usr/bin/env bats
# tv-rename, tv-relocate, tv-distinct, tv-tail, tv-slice, tv-sample and tv-bind.

load ../helper

# answers RUNNER...: runs each command of answers.txt, and compares with what dplyr gave.
answers() {
    cd "$DATA/rows" || return
    grep '^\$ ' answers.txt | while read -r _ command; do
        echo "\$ $command"
        "$@" "$command | tv-write" < /dev/null
    done | diff -u answers.txt -
}

numbers() {
    echo i
    seq "$1"
}

@test "the verbs agree with dplyr" {
    answers bash -c
}

@test "they agree with dplyr when planned, in tiny batches, with no memory to spare" {
    TV_BATCH_ROWS=3 TV_THREADS=3 TV_MEMORY=1K answers tv-plan --run
}

@test "a printed plan gives the rows of the pipeline" {
    cp "$DATA"/rows/*.csv .
    for steps in 'tv-relocate k --after flag | tv-tail -n 2 --by g' 'tv-sort k:desc | tv-distinct g' \
        'tv-sample --fraction 0.50 --seed 3 --by g --rest' 'tv-sample -n 9 | tv-slice 2:8' \
        'tv-distinct --keep none g,k | tv-bind other.csv' 'tv-tail -n 2 | tv-select g | tv-bind --beside other.csv'; do
        pipeline="tv-read many.csv | tv-filter 'id > 1' | $steps | tv-filter 'id != 24' | tv-select k,id | tv-write"
        bash -c "$pipeline" > piped.csv
        [[ $(wc -l < piped.csv) -gt 1 ]]
        bash -c "$(tv-plan "$pipeline")" | diff piped.csv -
        tv-plan --run "$pipeline" | diff piped.csv -
    done
}

@test "tv-sample draws the rows that its manual describes" {
    numbers 3000 > i.csv
    for draw in '-n 0' '-n 7' '-n 4000' '-n 2999 --rest' '-n 0 --rest' '--fraction 0.29' '--fraction .001' \
        '--fraction 1' '--fraction 0.8 --rest'; do
        read -ra options <<< "$draw"
        tv-sample "${options[@]}" -i i.csv --to csv |
            diff - <(python3 "$ROOT/tests/models/sample_model.py" 3000 1 0 "${options[@]}")
        TV_BATCH_ROWS=97 tv-sample "${options[@]}" --seed 9007199254740993 --by 'g=i % 7' --memory 1K -i i.csv --to csv |
            diff - <(python3 "$ROOT/tests/models/sample_model.py" 3000 7 9007199254740993 "${options[@]}")
    done
}

@test "a sample counts the rows that reach it, and is not misled by a column's name" {
    { echo lot; seq 0 50; } | tv-filter 'lot > 0' | tv-sample --fraction 0.2 | tv-rename i=lot --to csv |
        diff - <(python3 "$ROOT/tests/models/sample_model.py" 50 1 0 --fraction 0.2)
}

@test "a tail longer than the memory limit spills" {
    numbers 50000 > i.csv
    for n in 1 999 20001; do
        TV_BATCH_ROWS=500 tv-tail -n $n --memory 64K -i i.csv --to csv | diff - <(echo i; tail -n $n i.csv)
    done
}

@test "a short tail needs no disk, however long the input" {
    numbers 400000 | tv-read -o i.tv
    TMPDIR=/nonexistent tv-tail -n 2 --memory 1M -i i.tv --to csv | gives i 399999 400000
}

@test "as keys, NaN equals NaN and the zeros are equal" {
    printf 'x\n-0e0\nNaN\n0e0\nNaN\n' | tv-distinct --to csv | gives x -0e0 NaN
}

@test "rows keep their origins" {
    numbers 9 > i.csv
    for verb in 'tv-tail -n 2' 'tv-slice 8:' 'tv-tail -n 1 --by g=i%2' 'tv-sample -n 9 | tv-slice 8:' \
        'tv-bind --beside <(tv-rename j=i -i i.csv) | tv-relocate j | tv-distinct j | tv-tail -n 2'; do
        bash -c "tv-read i.csv | $verb" | tv-audit rows --to csv | gives source,row i.csv,8 i.csv,9
    done
}

@test "tv-bind widens numbers, and refuses text beside them" {
    printf 'x\n1.5\n' > dec.csv
    printf 'x\nabc\n' > text.csv
    printf 'x\n2\n' | tv-bind dec.csv | tv-group 's=sum(x)' --to csv | gives s 3.5
    fails 2 '"x" is str in table 2 and dec before it.*type-mismatch' 'tv-bind text.csv -i dec.csv'
}

@test "mistakes are named" {
    cp "$DATA"/rows/*.csv .
    fails 2 'the new name comes first: n=id' 'tv-rename id=n -i many.csv'
    fails 2 'duplicate-column' 'tv-rename g=id -i many.csv'
    fails 2 'not of the form NEW=OLD' 'tv-rename g -i many.csv'
    fails 2 'no column "z"' 'tv-relocate g --after z -i many.csv'
    fails 2 'not both' 'tv-relocate g --after k --before k -i many.csv'
    fails 2 'first, last or none' 'tv-distinct --keep all -i many.csv'
    fails 2 'rows count from 1' 'tv-slice 0:2 -i many.csv'
    fails 2 'ends before it starts' 'tv-slice 3:2 -i many.csv'
    fails 2 'not a range' 'tv-slice 2:-1 -i many.csv'
    fails 2 'either -n N or --fraction' 'tv-sample -i many.csv'
    fails 2 'from 0 to 1' 'tv-sample --fraction 1.5 -i many.csv'
    fails 2 'has 24 rows, but file 1 has 1 .length-mismatch' 'tv-bind --beside <(tv-select n=id -i one.csv) -i many.csv'
    fails 2 '"id".*duplicate-column' 'tv-bind --beside many.csv -i many.csv'
    fails 2 'only one of the tables' 'tv-bind - < many.csv'
}

@test "counts with a sign mean what they do to head and tail" {
    numbers 5 > i.csv
    for n in 0 1 2 5 9; do
        for ends in "head -n -$n" "tail -n +$n" "tail -n -$n"; do
            pipeline="tv-read i.csv | tv-$ends | tv-write --no-header"
            bash -c "$ends" < <(seq 5) > expected
            bash -c "$pipeline" | diff expected -
            bash -c "$(tv-plan "$pipeline")" | diff expected -
        done
    done
    tv-head -n -1 --by 'odd=i % 2' -i i.csv --to csv | gives i 1 2 3
    tv-tail -n +2 --by 'odd=i % 2' -i i.csv --to csv | gives i 3 4 5
    fails 2 'takes a count' 'tv-head -n few -i i.csv'
}

@test "the columns of --by are keys of tv-distinct" {
    printf '%s\n' g,v a,1 a,1 a,2 b,1 > t.csv
    tv-distinct --by g -i t.csv --to csv | gives g,v a,1 b,1
    tv-distinct --by g v -i t.csv --to csv | gives g,v a,1 a,2 b,1
}
