#!/usr/bin/env bats
# tv-plot.

load ../helper

# The text of an SVG picture, as an XML parser sees it.
labels() {
    python3 -c 'import sys, xml.etree.ElementTree as x; print(*x.parse(sys.stdin).getroot().itertext(), sep="\n")'
}

@test "a histogram counts each value in its bin" {
    { echo x; seq 0 0.5 29.5; echo 3; } | tv-plot hist x --bins 3 | sed -E 's/^ *//; s/ [|│].* / /' | tail -n +2 |
        gives '[0, 10) 21' '[10, 20) 20' '[20, 30) 20'
}

@test "a bar is the sum of its rows, and as long" {
    printf 'k,v\na,1.25\nb,5\na,1.25\n' | tv-plot bar k v > plot
    sed -E 's/ [|│].* / /' plot | tail -n +2 | gives 'a 2.50' 'b 5.00'
    awk '{ n[NR] = gsub(/█/, "") } END { exit !(n[2] > 9 && (n[3] - 2 * n[2]) ^ 2 <= 1) }' plot
}

@test "labels stay text in SVG" {
    echo '[{"<x>":1,"y&":2,"g":"</text><script>\u0001"},{"<x>":2,"y&":3,"g":"]]>"}]' > t.json
    for kind in bar line scatter; do
        tv-plot $kind '<x>' 'y&' --by g --title '"T" <&>' -i t.json -o p.svg
        labels < p.svg > text
        for label in '<x>' 'y&' '</text><script>\x01' ']]>' '"T" <&>'; do grep -qxF "$label" text; done
    done
}

@test "odd data gives a picture" {
    for rows in '' '1,1' '0,0\n0,0' '1e308,-1.7e308\n-1e308,1.7e308' '1e-320,5e-324\n2e-320,0' \
        '9007199254740992,1\n9007199254740993,1' '1,\nNaN,2' '0001-01-01,1\n9999-12-31,-1'; do
        printf 'x,y\n%b\n' "$rows" > t.csv
        for plot in 'hist x' 'bar x y' 'line x y' 'scatter x y'; do
            echo "$plot of $rows"
            read -ra words <<< "$plot"
            tv-plot "${words[@]}" -i t.csv --to svg | grep -v '^<?xml' >> pictures
            [[ $(tv-plot "${words[@]}" -i t.csv | wc -L) -le 80 ]]
        done
    done
    [[ $({ echo '<all>'; cat pictures; echo '</all>'; } | labels | grep -cx x) -ge 32 ]]
    [[ $(grep -ciE '[" ML]-?(nan|inf)[" ,]' pictures) -eq 0 ]]
}

@test "rows that cannot be drawn are counted in a note" {
    printf 'x,y\n1,1\n2,\n3,Inf\n' | tv-plot scatter x y 2>&1 > /dev/null |
        gives 'tv-plot: note: left out 2 of 3 rows for a null, NaN or infinity'
}

@test "many points make a small picture, the same at any setting" {
    { echo i; seq 300000; } > t.csv
    for kind in line scatter; do
        tv-plot $kind i 'sin(i / 9999)' -j 1 -i t.csv -o one.svg
        TV_BATCH_ROWS=999 tv-plot $kind i 'sin(i / 9999)' -j 3 --memory 64K -i t.csv -o three.svg
        cmp one.svg three.svg
        [[ $(wc -c < one.svg) -lt 100000 ]]
    done
}

@test "mistakes are named" {
    cp "$DATA/examples/sales.csv" .
    fails 2 'no kind of plot is called "pie"' 'tv-plot pie units -i sales.csv'
    fails 2 'columns for X and Y' 'tv-plot line day -i sales.csv'
    fails 2 '"region" is str.*type-mismatch' 'tv-plot hist region -i sales.csv'
    fails 2 'does not show a format' 'tv-plot hist units -i sales.csv -o p.png'
    fails 2 'more than the 8 values' '{ echo i; seq 9; } | tv-plot scatter i i --by i'
}
