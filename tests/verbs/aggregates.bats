#!/usr/bin/env bats
# Aggregates and windows: exactness, shards, spilling and errors. tidyverse.bats holds them against R.
load ../helper

model() {
    python3 "$ROOT/tests/models/fractions_model.py" "$@"
}

@test "aggregates are the exact result, rounded once" { model group 0 40; }
@test "--partial and --merge give the exact result for any shards" { model shards 100 16; }
@test "running and rolling functions are the exact result, rounded once" { model window 0 30; }

# x is a permutation of 0 to 39,999, and `hot` is 0 in nine rows of ten.
make_table() {
    awk 'BEGIN {
        print "i,hot,x,text"
        for (i = 1; i <= 40000; i++)
            printf "%d,%d,%d,a text too long to lie inline %d\n", i, i % 10 ? 0 : i, i * 7919 % 40000, i * 7919 % 40000 / 2
    }' > t.csv
}

@test "one group that outgrows memory finishes" {
    make_table
    for memory in 1G 64K; do
        tv-group -j 3 --memory $memory -i t.csv 'm=median(x)' 'q=quantile(x / 4, 0.1)' 'i=iqr(dec(x, 20))' \
            'd=n_distinct(x)' 't=n_distinct(text)' 'hi=max(text)' --to csv |
            gives m,q,i,d,t,hi '19999.5,999.975,19999.5,40000,20000,a text too long to lie inline 9999'
        tv-group -j 3 --memory $memory -i t.csv 'all=str_flatten(text, "/")' | tv-write --no-header |
            cmp - <(tail -n +2 t.csv | cut -d, -f4 | paste -sd/)
    done
}

@test "sums stay exact in groups of many rows, and where a late value is far from the others" {
    awk 'BEGIN {
        print "k,n,f"
        for (i = 1; i <= 200000; i++) printf "%d,%.0f,%s\n", i % 2, i * 65536, i == 150000 ? "1e-60" : i % 4 < 2 ? "1e-1" : "-1e-1"
        print "0,4611686018427387904,1e-1"
    }' > t.csv
    for threads in 1 3; do
        tv-group -j $threads --by k 'n=sum(n)' 'f=sum(f)' 'c=count(f)' -i t.csv --to csv |
            gives k,n,f,c "1,$((100000 ** 2 * 65536)),0.0,100000" "0,$((100000 * 100001 * 65536 + 2 ** 62)),1e-60,100001"
    done
}

@test "held values, text states and windows give the same bytes when they spill" {
    make_table
    work() {
        tv-group --by hot -i t.csv 'm=median(x)' 'd=n_distinct(text)' 'lo=min(text)' 'z=last(text)' \
            'all=str_flatten(x, " ")' --to csv
        tv-mutate --by hot -i t.csv 'r=rank(text)' 'p=percent_rank(x)' 'l=lead(text, 2)' 'w=roll_sd(x, 300)' \
            'lo=roll_min(text, 9)' 'c=x - median(x)' --to csv
    }
    TV_THREADS=1 work > expected
    TV_THREADS=3 TV_BATCH_ROWS=500 TV_MEMORY=256K work | cmp - expected
}

@test "shards of text, bools and factors merge to the bytes of one run" {
    exprs=('a=str_flatten(s, "+")' 'b=n_distinct(s)' 'c=min(day)' 'd=last(s)' 'e=all(ok)' 'f=max(d) - mean(d)'
        'h=max(factor(g, "none", "solo", "é", "b", "a"))' 'j=sum(d)')
    tv-read "$DATA/tidyverse/table.csv" -o t.tv
    for shard in 'i < 4' 'i < 0' 'between(i, 4, 14)' 'i > 14'; do
        n=$((n + 1))
        tv-filter "$shard" -i t.tv | tv-group --partial --by 'odd=i % 2,g' "${exprs[@]}" -o "shard$n.tv"
    done
    tv-read shard?.tv | tv-group --merge --by 'odd=i % 2,g' "${exprs[@]}" --to csv |
        diff - <(tv-group --by 'odd=i % 2,g' "${exprs[@]}" -i t.tv --to csv)
}

@test "partial states depend on the rows alone" {
    make_table
    states() {
        tv-group --partial --by 'k=i % 7' -i t.csv 'a=sum(x / 3)' 'b=sd(x / 3)' 'c=cov(i, x)' 'd=cor(i, x)' \
            'e=median(x)' 'f=n_distinct(text)' | tv-audit digest --to csv
    }
    TV_THREADS=1 states > expected
    TV_THREADS=3 TV_BATCH_ROWS=100 states | cmp - expected
    TV_THREADS=3 TV_BATCH_ROWS=999 TV_MEMORY=256K states | cmp - expected
}

@test "--merge refuses states that do not go together" {
    printf 'x\n1\n' | tv-group --partial 's=sum(x)' -o int.tv
    printf 'x\n1.5\n' | tv-group --partial 's=sum(x)' -o dec.tv
    fails 2 'different types.*--schema' "tv-read int.tv dec.tv | tv-group --merge 's=sum(x)' --to csv"
    fails 2 'no column "mean\(x\)" to merge' "tv-group --merge 's=mean(x)' -i int.tv --to csv"
    fails 2 'cannot be computed in shards' "printf 'x\n1\n' | tv-group --partial 's=sum(x - mean(x))' -o out.tv"
}

@test "a sum may pass beyond 64 bits on its way, but not end there" {
    printf 'x\n9223372036854775807\n1\n-2\n' > t.csv
    tv-group 's=sum(x)' -i t.csv --to csv | gives s 9223372036854775806
    fails 2 'sum\(abs\(x\)\) does not fit.*overflow' "tv-group 's=sum(abs(x))' -i t.csv -o out.csv"
    fails 2 'row 2 .*cumsum\(x\) does not fit.*overflow' "tv-mutate 's=cumsum(x)' -i t.csv -o out.csv"
}

@test "of several windows and groups that overflow, the first row is reported under any setting" {
    big=9223372036854775807
    { echo k,x,y; seq -f %g,1,1 40000; echo "2,1,$big"; seq -f "%g,$big,1" 40000; } > t.csv
    for settings in '-j 1' '-j 7' '-j 3 --memory 1M'; do
        fails 2 'row 40001 .*cumsum\(y\) does not fit' \
            "tv-mutate $settings --by k 'a=cumsum(x)' 'b=cumsum(y)' -i t.csv -o out.csv"
    done
}

@test "the ends of the range of ints are values like others" {
    printf 'k,x\na,-9223372036854775808\nb,\nc,9223372036854775807\na,\n' > t.csv
    for memory in 1G 1K; do
        TV_BATCH_ROWS=1 tv-group --memory $memory --by k 'lo=min(x)' 'hi=max(x)' -i t.csv --to csv |
            gives k,lo,hi a,-9223372036854775808,-9223372036854775808 b,, c,9223372036854775807,9223372036854775807
    done
}

@test "a variance stays exact when sums of squares pass 64 bits" {
    # Half the values lie 4,000,000 above the mean and half as far below, but for the one at the mean.
    awk 'BEGIN { print "x\n0"; for (i = 0; i < 400000; i++) print "4000000\n-4000000" }' |
        tv-group -j 1 'sd=sd(x)' 'f=sd(x / 4)' 'cov=cov(x, -x)' 'cor=cor(x, 1 - x)' --to csv |
        gives sd,f,cov,cor 4000000.0,1000000.0,-16000000000000.0,-1.0
}

@test "a width or an offset may exceed the table" {
    printf 'x\n1\n2\n' | tv-mutate 'a=roll_sum(x, 9000000000000)' 'b=lag(x, 9000000000000, 0.5)' --to csv |
        gives x,a,b 1,1,0.5 2,3,0.5
}

@test "ordering text that is nearly numbers is refused, and tv-describe gives a note" {
    printf 'x\n9\n10\n11\n#DIV/0!\n' > t.csv
    for command in "tv-group 'y=max(x)'" "tv-mutate 'y=rank(x)'" "tv-mutate 'y=cummin(x)'"; do
        fails 2 '"#DIV/0!" on line 5.*--null' "$command -i t.csv -o out.csv"
    done
    tv-describe -i t.csv -o out.csv 2>&1 | grep '"x" .* text, because "#DIV/0!" on line 5'
}

@test "a wrong argument is named" {
    printf 'x,s\n1,a\n' > t.csv
    fails 2 'mean needs a number, but "s" is str' "tv-group 'y=mean(s)' -i t.csv -o out.csv"
    fails 2 'any needs a bool, but "x" is int' "tv-group 'y=any(x)' -i t.csv -o out.csv"
    fails 2 'argument 2 of quantile .* from 0 to 1, not "1.5"' "tv-group 'y=quantile(x, 1.5)' -i t.csv -o out.csv"
    fails 2 'argument 2 of roll_sum .* at least 1, not "0"' "tv-mutate 'y=roll_sum(x, 0)' -i t.csv -o out.csv"
    fails 2 'argument 2 of lag must be a constant' "tv-mutate 'y=lag(x, x)' -i t.csv -o out.csv"
    fails 2 '"x" has a value for each row.*length-mismatch' "tv-group 'y=x + n()' -i t.csv -o out.csv"
}

@test "keys that come in runs are grouped and joined as any others" {
    awk 'BEGIN { print "k,s"; for (i = 0; i < 30000; i++) for (j = 0; j <= i % 5; j++)
        printf "%.0f,a key too long to be inline %d\n", i % 20000 * 1000003, i % 9000 }' > runs.csv
    for by in 1,k 2,s; do
        awk -F, -v f="${by%,*}" 'NR > 1 { if (!n[$f]++) key[++count] = $f }
            END { for (i = 1; i <= count; i++) print key[i] "," n[key[i]] }' runs.csv > expected
        tv-group --by "${by#*,}" -i runs.csv | tv-write --no-header | cmp - expected
    done
    tv-join --semi --by k,s <(tv-filter 'k < 10000030000' -i runs.csv) -i runs.csv | tv-group --to csv | gives n 60000
}
