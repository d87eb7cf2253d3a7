#!/usr/bin/env bats
# The builds of `make test-portable` give the same bytes: gcc and clang on x86-64, and gcc on aarch64 (NEON).

load ../../helper

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    mkdir emulated
    for tool in "$TV_BUILD"/aarch64/bin/*; do
        printf '#!/bin/bash\nexec qemu-aarch64 %q "$@"\n' "$tool" > "emulated/${tool##*/}"
    done
    chmod +x emulated/*
    local columns=('key,zipf,key,500,1,a long key ,4,3' 'n,uniform,n,1000,0,,0,3' 'x,float,x,100,0,,0,3'
        'price,decimal,price,100,0,,0,0')
    "$TV_BUILD/bench/generate" 1 20000 plain "${columns[@]}" > plain.csv
    "$TV_BUILD/bench/generate" 2 20000 quoted "${columns[@]}" > quoted.csv
    { echo x && printf '%s\n' 0.0 -0.0 NaN Inf -Inf 5e-324 1.7976931348623157e+308 -1e+19 9.3e+18 0.5 -2.5; } > edges.csv
    cp "$ROOT/tests/fuzz/seeds/table.csv" types.csv
}

# alike PIPELINE...
alike() {
    cd "$BATS_FILE_TMPDIR" || return
    for pipeline; do
        echo "$pipeline"
        bash -o pipefail -c "$pipeline" > gcc.out
        [[ -s gcc.out ]]
        for bin in "$TV_BUILD/clang/bin" "$PWD/emulated"; do
            PATH=$bin:$PATH bash -o pipefail -c "$pipeline" | cmp - gcc.out
        done
    done
}

@test "every format is read and written alike" {
    for file in plain.csv quoted.csv types.csv; do
        for format in csv ndjson parquet arrow; do
            alike "tv-read $file --to $format" "tv-read $file --to $format | tv-write"
        done
        alike "tv-read $file | tv-audit digest --to csv" "tv-read $file --to table"
    done
    # A stream that one CPU family wrote is read by the other.
    emulated/tv-read plain.csv | tv-write | cmp - <(tv-read plain.csv --to csv)
}

@test "float functions give the same bits" {
    local calls=() i=0
    for call in {sqrt,exp,log,log2,log10,sin,cos,tan,atan,abs,sign,floor,ceil,try_int,str}'(x)' {asin,acos}'(x/100)' \
        'x^2' 'x^0.3' '1.7^x' 'atan2(x,-x)' 'x*x+x' 'x/x' 'x-x' 'x%0.7' 'x//0.7' 'round(x,3)' {pmin,pmax}'(x,-x)'; do
        calls+=("r$((++i))=$call")
    done
    for file in plain.csv edges.csv; do
        alike "tv-mutate -i $file ${calls[*]@Q} --to "{csv,parquet,arrow}
    done
}

@test "aggregates and windows give the same bits" {
    local calls=() i=0
    for call in {sum,mean,var,sd,min,max,median,iqr,n_distinct}'(x)' 'quantile(x,0.123)' {cov,cor}'(x,x*x)'; do
        calls+=("a$((++i))=$call")
    done
    alike "tv-group -i plain.csv --by key ${calls[*]@Q} --to arrow" "tv-group -i edges.csv ${calls[*]@Q} --to arrow"
    for call in {cumsum,cumprod,cummean,cummin,rank,percent_rank}'(x)' roll_{sum,mean,sd,max}'(x,7)'; do
        calls+=("w$((++i))=$call")
    done
    alike "tv-mutate -i plain.csv --by key ${calls[*]@Q} --to arrow" "tv-mutate -i edges.csv ${calls[*]@Q} --to arrow"
}

@test "sampling, sorting, joining and plotting agree" {
    alike 'tv-sample -i plain.csv --to csv '{'-n 100 --seed 7','--fraction 0.1','-n 2 --by key'} \
        'tv-sort -i plain.csv key x:desc --memory 64K --to csv' 'tv-sort -i edges.csv x --to csv' \
        'tv-sort -i types.csv name --to csv' "tv-filter -i plain.csv 'x > 50 && n < 500' --to csv" \
        'tv-join -i plain.csv --full --by key,n quoted.csv --to csv' 'tv-distinct -i quoted.csv key --to csv' \
        'tv-describe -i plain.csv --to csv' 'tv-plot -i plain.csv hist x -o plot.svg && cat plot.svg'
}
