#!/usr/bin/env bats
# Chains of receipts: verify, why, why-not and graph from a file back to its sources.
load ../helper

project() {
    mkdir -p project/in
    cd project || return
    printf '%s\n' k,x a,1 b,5 > in/jan.csv
    printf '%s\n' k,x a,3 c,-2 > in/feb.csv
    export TV_RECEIPTS=receipts
}

# build: two recipes, where a is 4 and b is 5.
build() {
    tv-plan -c "tv-read in/*.csv | tv-filter 'x > 0' -o clean.parquet"
    tv-plan -c "tv-group --by k 's=sum(x)' -i clean.parquet | tv-sort k -o report.csv 2>> log"
}

# differences FILE: verify exits with 1; prints the checks that failed.
differences() {
    local status=0
    tv-audit verify "$1" -q -o "$BATS_TEST_TMPDIR/checks.tv" || status=$?
    tv-filter '!same' -i "$BATS_TEST_TMPDIR/checks.tv" | tv-select part,name,how | tv-write --no-header
    ((status == 1))
}

holds() {
    tv-audit verify "$@" > /dev/null
}

why() {
    tv-audit why "$1" | tv-write --no-header
}

@test "on random pipelines cut into recipes, why and why-not agree with a model" {
    python3 "$ROOT/tests/models/lineage_model.py" chains 0 25
}

@test "every verb and form of SQL gives a row again from the rows that why names" {
    python3 "$ROOT/tests/models/lineage_replay.py" 0 60
}

@test "verify names every file that has changed, and says what it ran again" {
    project && build
    tv-audit verify report.csv | tv-distinct part,how | tv-select part,how | tv-write --no-header |
        gives file,hash input,hash stage,rerun output,rerun
    tv-audit verify --hashes report.csv | tv-distinct how | tv-select how --to csv | gives how hash
    echo d,1 >> in/jan.csv
    sed -i s/4/9/ report.csv
    printf '%s\n' k,x > in/mar.csv
    differences report.csv | gives file,report.csv,hash input,in/jan.csv,hash input,in/mar.csv,listing
    build && rm clean.parquet
    differences report.csv | gives input,clean.parquet,hash file,clean.parquet,hash
    fails 1 'no longer verifies: "clean.parquet"' 'tv-audit why report.csv:1'
    fails 1 'no longer verifies' 'tv-audit why-not in/jan.csv:1 report.csv'
}

@test "an output that is edited together with its receipt is caught by the run" {
    project
    for name in out.csv out.tv out.csv.gz out.xlsx; do
        tv-plan -c "tv-sort x -i in/jan.csv -o $name"
        TV_BATCH_ROWS=1 holds "$name"
        TV_RECEIPTS='' tv-sort x:desc -i in/jan.csv -o "$name"
        python3 -c "
import hashlib, json
r = json.load(open('receipts/$name.json'))
data = open('$name', 'rb').read()
r['outputs'][0].update(bytes=len(data), sha256=hashlib.sha256(data).hexdigest())
json.dump(r, open('receipts/$name.json', 'w'))"
        holds --hashes "$name"
        differences "$name" | gives "output,$name,rerun"
    done
}

@test "a file that arrives or leaves is seen in every kind of glob and folder" {
    project
    # shellcheck disable=SC2016
    for read in 'tv-read in' "tv-read 'in/*.csv'" 'd=in; tv-read "$d"/*.csv' 'tv-bind -i in/jan.csv <(tv-read in/*.csv)' \
        "tv-sql \"from 'in/*.csv'\""; do
        tv-plan -c "$read -o all.csv"
        holds all.csv
        cp in/jan.csv in/mar.csv
        differences all.csv | gives input,in/mar.csv,listing
        mv in away
        differences all.csv | sort | gives input,in/{feb,jan}.csv,hash
        mv away in && rm in/mar.csv
    done
    (cd in && tv-plan -c 'tv-read *.csv -o all.csv' && holds all.csv)
}

@test "a project that is moved still verifies, though its recipes named absolute paths" {
    project
    tv-plan -c "tv-read $PWD/in/*.csv | tv-write > $PWD/a.csv; tv-sql --table t=$PWD/a.csv 'from t' -o $PWD/b.csv"
    tv-plan -c 'cd in && tv-head -n 1 -i ../b.csv -o c.csv'
    cd .. && mv project 'moved away' && cd 'moved away'
    holds in/c.csv
    why in/c.csv:1 | gives in/feb.csv,1
}

@test "the parts of tv-split and the sheets of a workbook are proved and traced" {
    project
    for parts in 'out/{k}.csv out/a.csv out' 'tv/k={k}/p.tv tv/k=a/p.tv tv' 'book.xlsx#{k} book.xlsx#a book.xlsx#*'; do
        read -r template part all <<< "$parts"
        tv-plan -c "tv-read in | tv-split --by k '$template'; tv-read '$all' | tv-sort x -o all.csv"
        find . -type f -printf '%p %T@ %i\n' > ../before
        TV_BATCH_ROWS=1 holds all.csv receipts/*
        find . -type f -printf '%p %T@ %i\n' | diff ../before -
        why "$part:2" | gives in/jan.csv,1
        why all.csv:4 | gives in/jan.csv,2
        tv-audit why-not in/feb.csv:2 "$part" | tv-select reason --to csv | gives reason "it went to ${template/\{k\}/c}"
    done
    why book.xlsx:1 | gives in/feb.csv,1
    echo a,7 >> out/b.csv
    holds out/a.csv
    differences out/b.csv | gives file,out/b.csv,hash
    tv-read in | tv-split --by k 'out/{k}.csv'
    differences out/a.csv | gives file,out/a.csv,listing
}

@test "a file of tee has a receipt, and the pipeline keeps its output and its status" {
    project
    tv-plan -c "tv-read in | tv-filter 'x > 1' --to csv | tee mid.csv | tv-sort x:desc --to csv | tee end.csv" |
        gives k,x b,5 a,3
    tv-audit graph end.csv --to csv | gives input,output,rows,same in/{feb,jan}.csv,mid.csv,2,true mid.csv,end.csv,2,true
    holds end.csv
    why end.csv:1 | gives in/jan.csv,2
    tv-plan -c 'tv-read none.csv 2> log | tee a.tv > b.tv; echo $?; set -o pipefail; tv-read none.csv 2>> log | tee a.tv; echo $?' |
        gives 0 2
    grep -c none.csv log | gives 2
}

@test "whatever replaces an output without a receipt removes the old one, and a failure keeps it" {
    project
    for command in 'tv-plan -c "cat in/jan.csv | tv-sort k -o report.csv"' 'tv-sort k -i in/jan.csv -o ./report.csv' \
        'tv-plan -c "tv-write -i in/jan.csv >> report.csv"' 'tv-plan -c "tv-sort k -i report.csv -o report.csv"' \
        'tv-plan -c "X=1 tv-write -i in/jan.csv > report.csv"' 'tv-plan -c "tv-write --wrong > report.csv"'; do
        build
        bash -c "$command" 2> /dev/null || true
        [[ ! -e receipts/report.csv.json ]]
    done
    build
    fails 1 check-failed "tv-plan -c 'tv-assert \"x > 9\" -i in/jan.csv -o report.csv'"
    holds report.csv
}

@test "a run that is killed at any moment leaves no receipt that disagrees with its file" {
    project
    for i in {1..40}; do
        seq "$i" 3000 | sed 1ix > t.csv
        timeout -s KILL "0.00$((i % 9 + 1))" tv-plan -c 'tv-sort x -i t.csv -o out.csv' || true
        [[ ! -e receipts/out.csv.json ]] || grep -q "$(sha256sum < out.csv | cut -c 1-64)" receipts/out.csv.json
    done
    tv-plan -c 'tv-sort x -i t.csv -o out.csv'
    holds out.csv
}

@test "a run on a cluster, and a plot, have receipts" {
    project
    tv-plan --on parallel --shards 2 -c "tv-read in/*.csv | tv-group --by k 's=sum(x)' -o sums.csv; tv-plot bar k s -i sums.csv -o sums.svg"
    holds sums.svg
    why sums.csv:1 | gives in/{feb,jan}.csv,1
    fails 2 'holds no rows' 'tv-audit why sums.svg:1'
}

@test "why-not names the recipe, and rows are not followed through a file that is read otherwise" {
    project && build
    tv-audit why-not in/feb.csv:2 report.csv | tv-select recipe,stage,reason | tv-write --no-header |
        gives 'clean.parquet,2,the condition is false'
    tv-audit why --show report.csv:2 --to csv | gives source,row,k,x in/jan.csv,2,b,5
    fails 2 'report.csv has 2 rows' 'tv-audit why report.csv:3'
    fails 2 'in/jan.csv has 2 rows' 'tv-audit why-not in/jan.csv:3 report.csv'
    fails 2 'not made from log' 'tv-audit why-not log:1 report.csv'
    fails 2 'TV_RECEIPTS is not set' 'cd in; TV_RECEIPTS= tv-audit verify jan.csv'
    tv-plan -c 'tv-read --no-header report.csv -o raw.csv'
    fails 2 'cannot be followed through report.csv' 'tv-audit why raw.csv:2'
}

@test "the pictures of a chain have its counts, and keep names as text" {
    project
    mv in/feb.csv 'in/<b> & "q\.csv'
    build
    tv-audit graph report.csv -o chain.svg
    python3 -c "
import xml.etree.ElementTree as tree
print(*sorted(text.text for text in tree.parse('chain.svg').iter() if text.text and text.text.strip()), sep='\n')" |
        gives '2 rows' '2 rows' '3 rows' clean.parquet 'in/<b> & "q\.csv' in/jan.csv report.csv
    tv-audit graph report.csv --to dot | grep -F -e 'n0 [' -e '-> n3' |
        gives '    n0 [label="in/<b> &amp; \"q\\.csv"];' '    n1 -> n3 [label="3 rows"];'
}

@test "receipts that lead in a circle are refused" {
    project
    tv-plan -c 'tv-read in/jan.csv -o a.csv; tv-read a.csv -o b.csv; tv-read b.csv -o a.csv'
    fails 1 'made from itself' 'tv-audit verify a.csv'
}

@test "a chain holds through sub-makes and changes of folder, wherever the receipts are" {
    # shellcheck disable=SC2016
    for receipts in receipts '$(CURDIR)/receipts' '$(CURDIR)/out/kept'; do
        project && mkdir sub out
        printf 'SHELL := tv-plan\nexport TV_RECEIPTS := %s\nall:\n\t%s\n\t%s\n' "$receipts" '$(MAKE) -C sub TOP=$(CURDIR)' \
            'cd out && tv-sort x:desc --to csv < b.csv > ../a.csv' > Makefile
        printf 'SHELL := tv-plan\nall:\n\t%s\n\t%s\n\t%s\n' 'tv-read $(TOP)/in/*.csv -o a.csv' \
            'tv-filter "x > 1" -i a.csv -o ../out/b.csv' 'tv-audit verify ../out/b.csv a.csv -o /dev/null' > sub/Makefile
        make -s
        cd .. && mv project moved && cd moved
        TV_RECEIPTS=${receipts/'$(CURDIR)'/$PWD}
        holds a.csv
        why a.csv:1 | gives in/jan.csv,2
        echo d,1 >> in/jan.csv
        differences a.csv | gives input,in/jan.csv,hash
        cd .. && rm -r moved
    done
}

@test "a chain holds through a file that was renamed or linked to" {
    project
    mkdir tmp && ln -s tmp link
    for steps in '-o a.csv.tmp --to csv && mv a.csv.tmp a.csv' '-o tmp/a.csv && mv tmp/a.csv .' '-o link/b.csv && ln -s tmp/b.csv a.csv'; do
        rm -rf receipts a.csv
        tv-plan -c "tv-sort x -i in/feb.csv $steps; tv-head -n 1 -i a.csv -o c.new --to tv; mv c.new c.tv"
        holds c.tv
        why c.tv:1 | gives in/feb.csv,2
        echo d,1 >> in/feb.csv
        differences c.tv | gives input,in/feb.csv,hash
    done
    # A source is not made by a run that copied it.
    tv-plan -c 'tv-read in/jan.csv -o jan.csv; tv-read in/jan.csv -o d.csv; rm jan.csv'
    holds d.csv
}

@test "a file that has lost its receipt does not pass for a source" {
    project && build
    rm receipts/clean.parquet.json
    differences report.csv | gives input,clean.parquet,listing
    fails 1 'has lost its receipt' 'tv-audit why report.csv:1'
    holds receipts/report.csv.json
}

@test "a run into a device or a descriptor verifies" {
    project
    tv-plan --run --receipt null.json 'tv-sort x -i in/jan.csv -o /dev/null'
    tv-plan -c 'tv-sort x -i in/jan.csv --to csv -o /dev/stdout > out.csv'
    holds null.json out.csv
}

@test "why-not names the sheet of a workbook that no later recipe reads" {
    project
    printf 'k,v\na,1\nb,2\n' > t.csv
    tv-plan -c "tv-split --by k 'book.xlsx#{k}' -i t.csv"
    tv-plan -c "tv-read 'book.xlsx#a' -o a.csv"
    tv-audit why-not t.csv:1 a.csv | tv-select outcome,output_row --to csv | gives outcome,output_row reached,1
    tv-audit why-not t.csv:2 a.csv | tv-select outcome,reason --to csv |
        gives outcome,reason 'dropped,it went to book.xlsx#b'
}
