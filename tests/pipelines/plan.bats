#!/usr/bin/env bats
# tv-plan on one pipeline: the rules, the printed form, --explain, --profile and errors.

load ../helper

tables() {
    printf 'k,x,s\na,1,7\nb,5,?\na,3,8\nc,9,2\n' > t.csv
    printf 'k,w\na,10\nc,30\n' > u.csv
}

# becomes WRITTEN PRINTED: tv-plan prints the one as the other, and all three forms give the same bytes.
becomes() {
    tv-plan "$1" | gives "$2"
    bash -c "$1 | tv-write" > written
    bash -c "$2 | tv-write" | cmp - written
    tv-plan --run "$1 | tv-write" | cmp - written
}

# stays PIPELINE RULE REASON: --explain says why the rule is blocked, and a run gives the pipeline's bytes.
stays() {
    tv-plan --explain "$1" | grep "^  blocked $2: .*$3"
    tv-plan --run "$1 | tv-write" | cmp - <(bash -c "$1 | tv-write")
}

@test "filters merge, and move past sorts, renames and mutates into the reader" {
    tables
    becomes "tv-read t.csv | tv-filter 'x > 1' | tv-filter 'x < 9'" "tv-read t.csv --where 'x > 1 && x < 9'"
    becomes "tv-read t.csv | tv-rename y=x | tv-sort y | tv-filter 'y > 1'" \
        "tv-read t.csv --where 'x > 1' | tv-rename y=x | tv-sort y"
    becomes "tv-read t.csv | tv-mutate 'y=x / 2' | tv-filter 'y > 1 && x < 9'" \
        "tv-read t.csv --where 'x < 9' | tv-mutate 'y=x / 2' | tv-filter 'y > 1'"
}

@test "a filter goes into the safe side of a join, and sh gets no <(...)" {
    tables
    becomes "tv-read t.csv | tv-join --by k u.csv | tv-filter 'x > 1 && w > 10'" \
        "tv-read t.csv --where 'x > 1' | tv-join u.csv --by k | tv-filter 'w > 10'"
    becomes "tv-read t.csv | tv-join --by k <(tv-read u.csv) | tv-filter 'w > 10'" \
        "tv-read t.csv | tv-join <(tv-read u.csv --where 'w > 10') --by k"
    printf 'a,b,c\n1,1,5\n3,3,0\n' > v.csv
    becomes "tv-read t.csv | tv-join --by x=a,x=b <(tv-read v.csv) | tv-filter 'b > 2'" \
        "tv-read t.csv | tv-join <(tv-read v.csv --where 'b > 2') --by x=a,x=b"
}

@test "a filter stays behind whatever would see other rows" {
    tables
    local step
    for step in 'tv-head -n 2' 'tv-sample -n 2' 'tv-distinct k' 'tv-group --by x' 'tv-tail -n 1'; do
        stays "tv-read t.csv | $step | tv-filter 'x > 1'" filter-into-reader 'would see other rows'
    done
    stays "tv-read t.csv | tv-mutate 'c=cumsum(x)' | tv-filter 'x > 1'" filter-past-columns 'across rows'
    stays "tv-read t.csv | tv-sort --top 2 x | tv-filter 'x > 1'" filter-past-sort 'other rows'
    stays "tv-read t.csv | tv-join --left u.csv -q | tv-filter 'is_null(w)'" filter-into-join 'rows decide'
    stays "tv-read t.csv | tv-join u.csv -q | tv-filter 'int(s) > 5'" filter-into-join 'can fail'
}

@test "a key that can fail meets no row that a join drops" {
    tables
    tv-sql --to csv "SELECT t.x FROM 't.csv' t JOIN 'u.csv' u ON t.k = u.k
        WHERE CAST(t.s AS int) IN (SELECT x + 4 FROM 't.csv')" | gives x 1
}

@test "a wide table's long lists are bound, and its filter moves as one" {
    awk 'BEGIN { for (r = 0; r < 3; r++) for (c = 1; c <= 20000; c++)
        printf "%s%s", r == 0 ? "c" c : r == 1 && c == 9 ? "" : c + r, c < 20000 ? "," : "\n" }' > w.csv
    tv-select -i w.csv "$(seq -f 'C%g' -s , 15000 -1 1)" | tv-slice 2: | tv-write --no-header |
        gives "$(seq -s , 15002 -1 3)"
    local pipeline="tv-read w.csv | tv-sort c1 | tv-filter --complete '*' | tv-select c9"
    tv-plan --run --memory 200M "$pipeline --to csv" | gives c9 11
    tv-plan --explain "$pipeline" | grep -c '^  filter' | gives 2
    pipeline="tv-read w.csv | tv-sort c1 | tv-mutate --across 'c*' '{col}={col}+1' | tv-filter 'true'"
    tv-plan "$pipeline" | gives "$pipeline"
}

@test "a step with hundreds of inputs keeps them all through binding and pruning" {
    local i
    for i in {1..900}; do printf 'x\n%s\n' "$i" > "$i.csv"; done
    tv-plan --run "tv-bind -i 1.csv $(seq -f %g.csv -s ' ' 2 900) | tv-group 's=sum(x)' --to csv" | gives s 405450
}

@test "sorts merge, become top-k, or go" {
    tables
    becomes 'tv-read t.csv | tv-sort x:desc | tv-head -n 2' 'tv-read t.csv | tv-sort x:desc --top 2'
    becomes 'tv-read t.csv | tv-sort x | tv-head -n 1 --by k' 'tv-read t.csv | tv-sort x --top 1 --by k'
    becomes 'tv-read t.csv | tv-sort x:desc | tv-sort k' 'tv-read t.csv | tv-sort k x:desc'
    becomes "tv-read t.csv | tv-sort s | tv-group 't=sum(x)'" "tv-read t.csv --columns x | tv-group 't=sum(x)'"
    stays "tv-read t.csv | tv-sort s | tv-group 't=first(x)'" drop-sort 'can show'
    stays 'tv-read t.csv | tv-sort s | tv-group --by k' drop-sort 'can show'
}

@test "unused columns are neither computed nor parsed" {
    tables
    becomes "tv-read t.csv | tv-mutate 'y=x + 1' 'z=x / 2' | tv-select k,z" \
        "tv-read t.csv --columns k,x | tv-mutate 'z=x / 2' | tv-select k,z"
    becomes 'tv-read t.csv | tv-select k,x,s' 'tv-read t.csv'
    printf 'a,b\n1,\xff\n' > bad.csv
    tv-plan --run "tv-read bad.csv | tv-mutate 'c=int(b)' | tv-select a | tv-write" | gives a 1
}

@test "the printed form keeps settings, redirections and other commands" {
    tables
    tv-plan 'tv-sort x -j 1 < t.csv | tv-head -n 1 --to csv > "o ut" && echo  done' |
        gives "< t.csv tv-sort x --top 1 -j 1 --to csv > 'o ut' && echo  done"
    tv-plan 'cat t.csv | tv-sort x | tv-head -n 1 | tv-write | wc  -l' |
        gives 'cat t.csv | tv-sort x --top 1 | tv-write | wc  -l'
}

@test "planning runs nothing, writes nothing and takes no input" {
    tables
    # shellcheck disable=SC2016
    local text='touch a; tv-read "$(touch b)" | tv-sort x -o c.csv; tv-sort x | tv-head > d'
    echo unread | { tv-plan "$text" > /dev/null && tv-plan --explain "$text" > /dev/null && cat; } | gives unread
    printf '%s\n' * | gives t.csv u.csv
}

@test "--explain shows both plans and each rule" {
    tables
    tv-plan --explain "tv-read t.csv | tv-sort x | tv-filter 'x > 1' | tv-select k" | tail -n +2 | gives \
        before: '  read t.csv' '  sort x' '  filter x > 1' '  select k' \
        after: '  read t.csv, 2 of 3 columns: k, x' '  filter x > 1' '  sort x' '  select k' \
        rules: '  fired   filter-past-sort: filter x > 1: moved before the sort' \
        '  blocked filter-into-reader: filter x > 1: its input has no statistics to skip rows by' \
        '  fired   prune-columns: read t.csv: parses only the columns that are used'
}

@test "--explain says which tests and limit a scan accepted, as --profile then shows" {
    { echo n,s; seq -f '%.0f,x' 3000; } | TV_BATCH_ROWS=1000 tv-read -o n.tv
    local text="tv-read n.tv | tv-filter 'n > 2500' 'n != str_length(s)' | tv-group --to csv"
    tv-plan --explain "$text" | grep -e '-into-reader' -e skipping | gives '  read n.tv, skipping by n > 2500' \
        '  fired   filter-into-reader: filter n > 2500: the reader skips what fails it' \
        '  blocked filter-into-reader: filter n != str_length(s): statistics cannot answer it'
    tv-plan --run --profile "$text" 2>&1 | grep '2 batches skipped'
    tv-plan --explain 'tv-read n.tv | tv-slice 3:5' | grep '^  read n.tv, at most 5 rows$'
}

@test "a run, with its sides, is one process" {
    tables
    PATH=/nowhere "$TV_BUILD/bin/tv-plan" --run \
        "tv-read t.csv | tv-join --by k <(tv-read u.csv | tv-filter 'w > 10') | tv-write" | gives k,x,s,w c,9,2,30
}

@test "text between stages is read again, as a pipe would have it" {
    printf 'x\n10\n9\nten\n' > m.csv
    tv-plan --run 'tv-read m.csv | tv-head -n 2 | tv-write | tv-sort x | tv-write' | gives x 9 10
    tv-plan --run 'tv-read m.csv | tv-head -n 2 --to csv | tv-sort x | tv-write' | gives x 9 10
    tv-plan --run 'tv-read m.csv | tv-head -n 2 | tv-sort "str(x)" | tv-write' | gives x 10 9
}

@test "a bad stage is reported once, by position and name" {
    tables
    local mode
    for mode in '' --explain --run -c; do
        fails 2 '^tv-plan: stage 3 \(tv-sort\): no column "y"' \
            "tv-plan $mode 'tv-read t.csv | tv-head | tv-sort y | tv-filter true | tv-write'"
        fails 2 '^tv-plan: stage 2 \(tv-head\): unknown option --rws' "tv-plan $mode 'tv-read t.csv | tv-head --rws 1'"
    done
    fails 2 'stage 3 \(tv-filter\): .*type-mismatch' \
        "tv-plan --run 'tv-read t.csv | tv-sort x | tv-filter \"k > 1\" | tv-write'"
    fails 2 'stage 2 \(tv-join\), side stage 2 \(tv-select\): no column' \
        "tv-plan --run 'tv-read t.csv | tv-join <(tv-read u.csv | tv-select z) | tv-write'"
    fails 2 'stage 4 \(tv-sort\): no column' "tv-plan -c 'cat t.csv | tv-read | tv-write | tv-sort y | tv-write'"
    echo old > out.csv
    fails 2 'stage 2 \(tv-mutate\)' "tv-plan --run 'tv-read t.csv | tv-mutate \"y=int(s)\" | tv-sort y -o out.csv'"
    gives old < out.csv
}

@test "--profile gives rows, strategies and the key table's layout" {
    tables
    tv-plan --run --profile 'tv-read t.csv | tv-join --by k u.csv | tv-write' 2> profile > /dev/null
    grep -A 3 '^stage 2 (tv-join): join' profile > step
    grep -q '4 rows in, 3 rows out' step
    grep -Eq ' [0-9]{1,5}\.[0-9] ms, .* key collisions, .* layout [0-9a-f]{16}' step
    grep -q 'used: ' step
    tail -n 1 profile | grep -E '^ +[0-9]{1,5}\.[0-9] ms'
}

@test "--receipt and TV_RECEIPTS write receipts that verify" {
    tables
    tv-plan --run --receipt r.json 'tv-read t.csv | tv-sort x -o a.csv'
    tv-audit verify r.json > /dev/null
    # shellcheck disable=SC2016
    printf 'SHELL := tv-plan\nall: b.csv c.csv\nb.csv:\n\ttv-sort x -i t.csv -o $@\nc.csv:\n\t%s\n' \
        'tv-read u.csv | tv-write > $@' > Makefile
    TV_RECEIPTS=kept make -s
    local receipts=(kept/*)
    [[ ${#receipts[@]} -eq 2 ]]
    tv-audit verify "${receipts[0]}" > /dev/null
    tv-audit verify "${receipts[1]}" > /dev/null
    echo z,1 >> u.csv
    run tv-audit verify "${receipts[1]}" --to csv
    [[ $status -eq 1 && $output == *u.csv* ]]
    fails 2 'has several' "tv-plan --run --receipt s.json 'tv-read t.csv -o x.tv; tv-read u.csv -o y.tv'"
    TV_RECEIPTS=kept tv-plan -c 'cat t.csv | tv-sort x -o d.csv' 2>&1 | grep 'no receipt for d.csv'
}

@test "wrong calls are refused" {
    fails 2 'needs one pipeline' 'tv-plan'
    fails 2 'needs one pipeline' 'tv-plan tv-read t.csv'
    fails 2 'needs --run' 'tv-plan --profile tv-read'
    fails 2 'missing.sh' 'tv-plan -f missing.sh'
    fails 2 'limit is 500' "tv-plan --run '$(printf 'tv-head | %.0s' {1..500}) tv-head'"
}

@test "the keys of a small side filter the other, below groups too, and change no row" {
    python3 "$ROOT/tests/models/key_filters.py" 0 24
}

@test "keys pass through other joins, and an OR filters each of its tables" {
    awk 'BEGIN { print "a,b"; for (i = 1; i <= 90000; i++) print i % 300 "," i }' > facts.csv
    awk 'BEGIN { print "b,c"; for (i = 1; i <= 90000; i++) print i "," i % 2 }' > more.csv
    printf 'a,name\n1,x\n2,y\n3,z\n' > few.csv
    local query="select name, count(*) as n from 'few.csv' f, 'facts.csv' t, 'more.csv' m where f.a = t.a and t.b = m.b
        and (name = 'x' and c = 1 or name = 'y' and c = 0) group by name"
    tv-sql "$query" --to csv | gives name,n x,300 y,300
    tv-sql --explain "$query" | sed -n '/^after/,/^rules/p' > plan
    grep -A1 'read few.csv' plan | grep 'filter name == "x" || name == "y"'
    grep -A2 'read facts.csv' plan | grep 'keep a among the keys a'
    tv-sql --explain "$query" -o out.tv | lacks 'among the keys' -
}
