#!/usr/bin/env bats
# tv-longer, tv-wider and tv-describe. tidyverse.bats holds them against R.
load ../helper

# 6,000 ids with 5 names each, in scattered order, and every seventh cell left out.
make_cells() {
    awk 'BEGIN {
        print "id,name,value"
        for (i = 0; i < 30000; i++) {
            cell = i * 7919 % 30000
            if (cell % 7) printf "the id of row number %d,c%d,%s\n", cell / 5, cell % 5, cell % 11 ? "a value that is long " cell : ""
        }
    }' > cells.csv
}

pivot_in_awk() {
    awk -F, 'NR > 1 {
        if (!($1 in row)) ids[row[$1] = ++n] = $1
        if (!($2 in column)) names[column[$2] = ++m] = $2
        cells[$1, $2] = $3
    }
    END {
        for (i = 0; i <= n; i++) {
            line = i ? ids[i] : "id"
            for (j = 1; j <= m; j++) line = line "," (!i ? names[j] : (ids[i], names[j]) in cells ? cells[ids[i], names[j]] : "-")
            print line
        }
    }' cells.csv
}

@test "tv-wider gives the same table in memory, after outgrowing it, and on disk" {
    make_cells
    pivot_in_awk > expected
    for memory in 1G 1M 256K; do
        TV_BATCH_ROWS=700 tv-wider -j 3 --memory $memory --fill - -i cells.csv --to csv | cmp - expected
        tv-wider -j 3 --memory $memory --fill - --agg last -i cells.csv --to csv | cmp - expected
    done
}

@test "tv-longer undoes tv-wider, at any batch size" {
    make_cells
    tv-wider --fill - -i cells.csv -o wide.tv
    for rows in 3 8192; do
        TV_BATCH_ROWS=$rows tv-longer 'c*' -j 3 -i wide.tv | tv-filter 'coalesce(value, "") != "-"' | tv-write | sort |
            cmp - <(sort cells.csv)
    done
}

@test "the first repeated cell is named, at any memory limit" {
    make_cells
    printf 'the id of row number %d,c1,again\n' 5999 0 >> cells.csv
    for memory in 1G 1M 256K; do
        fails 2 'column "c1" has more than one value where id="the id of row number 5999".*--agg' \
            "TV_BATCH_ROWS=700 tv-wider -j 3 --memory $memory -i cells.csv -o out.csv"
    done
}

@test "10,000 new columns work, and one more is refused before the input ends" {
    { echo name,value; seq -f c%g,1 10000; } | tv-wider --to csv | cmp - <(seq -s, -f c%g 10000; yes 1 | head -10000 | paste -sd,)
    for options in '' '--agg sum'; do
        fails 2 '"name" would give more than 10000 columns \[capacity-exceeded\]' \
            "{ echo name,value; seq -f c%.0f,1 inf; } 2> /dev/null | tv-wider --infer 10 $options -o out.csv"
    done
}

@test "--fill takes the values' type, or widens it" {
    fill() { printf 'id,name,value\n1,a,%s\n2,b,%s\n' "$1" "$1" | tv-wider --fill "$2" --to csv; }
    fill 3 0.5 | gives id,a,b 1,3.0,0.5 2,0.5,3.0
    fill 2.50 0 | gives id,a,b 1,2.50,0.00 2,0.00,2.50
    fill x 007 | gives id,a,b 1,x,007 2,007,x
    fill 2024-01-31 1999-12-31 | gives id,a,b 1,2024-01-31,1999-12-31 2,1999-12-31,2024-01-31
    fill '' 0 | gives id,a,b 1,,0 2,0,
    fails 2 '--fill "none" does not fit values of type int' "printf 'name,value\na,1\n' | tv-wider --fill none -o out.csv"
}

@test "a column without values pivots both ways" {
    printf 'id,a,b\n1,,\n2,,\n' > t.csv
    for memory in 1G 1K; do
        tv-longer a,b -i t.csv | tv-wider --memory $memory --to csv | cmp - t.csv
    done
    tv-longer a --split ';' -i t.csv --to csv | cmp - t.csv
}

@test "--split takes plain text of any length, and any type as it prints" {
    printf 'a,b\n1.50,x.*y.*.*\n' > t.csv
    TV_BATCH_ROWS=2 tv-longer b --split '.*' -i t.csv --to csv | gives a,b 1.50,x 1.50,y '1.50,""' '1.50,""'
    tv-longer a --split . -i t.csv | tv-select a --to csv | gives a 1 50
}

@test "a pivot that cannot be made says why" {
    printf 'id,name,value\n1,id,2\n' > t.csv
    fails 2 '"id" is int and "name" is str.*type-mismatch' 'tv-longer id:value -i t.csv -o out.csv'
    fails 2 '"name".*duplicate-column.*--names-to' 'tv-longer id,value -i t.csv -o out.csv'
    fails 2 '--split takes one column' "tv-longer id,name --split ';' -i t.csv -o out.csv"
    fails 2 '--split is empty' "tv-longer name --split '' -i t.csv -o out.csv"
    fails 2 '"id".*duplicate-column' 'tv-wider -i t.csv -o out.csv'
    fails 2 '--agg "lag" is not an aggregate' 'tv-wider --agg lag -i t.csv -o out.csv'
    fails 2 'no column "nam".*did you mean "name"' 'tv-wider --names-from nam -i t.csv -o out.csv'
    fails 2 'holds "", which cannot name a column' "printf 'name,value\n\"\",1\nb,2\n' | tv-wider -o out.csv"
}

@test "planned pivots give the bytes of piped ones, and are printed as commands that do" {
    cp "$DATA/examples/sales.csv" .
    for pipeline in \
        "tv-read sales.csv | tv-longer product,region --names-to 'the kind' | tv-filter 'units > 17' | tv-select value,units" \
        "tv-read sales.csv | tv-longer day --split - | tv-group --by region" \
        "tv-wider --by product --names-from region --values-from units --agg max --fill -1 -i sales.csv | tv-sort East" \
        "tv-read sales.csv | tv-describe units,day | tv-select column,max"; do
        bash -c "$pipeline --to csv" > expected
        tv-plan --run "$pipeline --to csv" | cmp - expected
        bash -c "$(tv-plan "$pipeline --to csv")" | cmp - expected
    done
}

@test "tv-audit why follows rows through pivots" {
    printf 'id,a,b\n1,2,3\n4,5,6\n' > wide.csv
    printf 'id,name,value\n1,a,2\n4,a,5\n1,b,3\n' > long.csv
    tv-audit why 3 'tv-read wide.csv | tv-longer a,b' --to csv | gives source,row wide.csv,2
    tv-audit why 1 'tv-read long.csv | tv-wider' --to csv | gives source,row long.csv,1 long.csv,3
}

@test "tv-describe covers a wide table, in memory and on disk" {
    for row in 0 1 2 3; do seq -s, $((row * 100)) $((row * 100 + 69)); done > t.csv
    for memory in 1G 1K; do
        tv-describe --header --memory $memory -i t.csv | tv-write --no-header |
            cmp - <(awk 'BEGIN { for (c = 0; c < 70; c++)
                printf "%d,int,0,3,%d,%.1f,%.1f,%.1f,%d,%.1f,100.0,%d\n", c, c + 100, c + 150, c + 200, c + 250, c + 300, c + 200, c + 100 }')
    done
}

@test "numbers that a verb cuts out of text are not ordered by their bytes" {
    printf '%s\n' k,x,j 'a,n-1,[1]' 'b,n-10,[10]' 'c,n-2,[2]' > t.csv
    local cut use
    for cut in 'tv-separate x --into ,n --delim -' 'tv-separate x --into n --pattern "([0-9]+)"' \
        'tv-rename n=x | tv-longer n --split - | tv-filter "n != \"n\""' 'tv-rename n=j | tv-unnest n' \
        'tv-mutate "n=str_split(str_sub(x, 3, 9), \";\")" | tv-unnest n'; do
        for use in 'tv-sort n' 'tv-sort n | tv-head -n 1' 'tv-group "m=max(n)"' 'tv-mutate "r=min_rank(n)"' \
            'tv-write --to parquet | tv-sort n'; do
            fails 2 'cannot be put in order.*cut out.*str\(x\)' "tv-read t.csv | $cut | $use --to csv"
        done
        bash -c "tv-read t.csv | $cut" > cut.tv
        tv-sort 'int(n)' -i cut.tv | tv-select n --to csv | gives n 1 2 10
        tv-sort 'str(n)' -i cut.tv | tv-select n --to csv | gives n 1 10 2
    done
    # Bytes are right for words and for numbers of one width, and they are what SQL means.
    printf '%s\n' x b-10 a-02 c-01 | tv-separate x --into w,n --delim - > cut.tv
    tv-sort w -i cut.tv --to csv | gives w,n a,02 b,10 c,01
    tv-sort n -i cut.tv --to csv | gives w,n c,01 a,02 b,10
    tv-sql --to csv "SELECT unnest(string_split('2;10;1', ';')) AS n ORDER BY n" | gives n 1 10 2
}
