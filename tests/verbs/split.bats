#!/usr/bin/env bats
# tv-split.

load ../helper

files() {
    find "$1" -type f | LC_ALL=C sort
}

@test "each key's rows go to its file, in order, at any batch size and memory limit" {
    seq 5000 | awk 'BEGIN { print "i,k" } { print $1 "," $1 * $1 % 11 }' > t.csv
    TV_BATCH_ROWS=61 tv-split --by k --memory 32K 'out/k={k}/rows.csv' -i t.csv
    files out | gives out/k={0,1,3,4,5,9}/rows.csv
    for k in 0 1 3 4 5 9; do
        awk -F, -v k=$k 'NR == 1 || $2 == k { print $1 }' t.csv | diff - "out/k=$k/rows.csv"
    done
}

@test "a part has the bytes that -o gives, in every format" {
    { echo i; seq 2500; } > t.csv
    for extension in csv.gz json md html parquet arrow; do
        TV_BATCH_ROWS=300 tv-split --rows 1000 "$extension/{part}.$extension" -i t.csv
        files $extension | gives "$extension"/{1,2,3}."$extension"
        tv-slice 1001:2000 -i t.csv -o "whole.$extension"
        cmp "whole.$extension" "$extension/2.$extension"
    done
    tv-split --rows 2499 '{part}.tv' -i t.csv
    tv-write -i 2.tv | gives i 2500
}

@test "a computed key names the file, and adds no column" {
    tv-split --by 'm=month(day),region' '{m}-{region}.csv' -i "$DATA/examples/sales.csv"
    gives day,product,region,units 2024-04-01,Gizmo,East,5 < 4-East.csv
}

@test "a key never leaves its folder, and no two keys look alike" {
    printf '%s\n' k,v ..,1 ../up,2 /etc,3 '"",4' ,5 %null,6 '"a' 'b",7' -rf,8 'São Paulo,9' |
        tv-split --by k --to csv 'out/{k}'
    files . | gives ./out/{%25null,%2Drf,%2E.,%2E.%2Fup,%2Fetc,%empty,%null,'São Paulo',a%0Ab}
}

@test "many files need few descriptors" {
    { echo i; seq 500; } | (ulimit -n 32; tv-split --by i 'out/{i}.csv')
    [[ $(files out | wc -l) -eq 500 ]]
}

@test "a failure leaves the old files, and no new file or folder" {
    mkdir out
    echo old > out/1.csv
    { echo i; seq 999; echo 1,2; } > bad.csv
    fails 2 'line 1001' "TV_BATCH_ROWS=9 tv-split --infer 5 --rows 10 'out/{part}.csv' -i bad.csv"
    printf 'a,b\nx,yz\nxy,z\n' > clash.csv
    fails 2 'share the file "out/new/xyz.csv"' "tv-split --by a,b 'out/new/{a}{b}.csv' -i clash.csv"
    find out | gives out out/1.csv
    gives old < out/1.csv
}

@test "a type that only the last row settles holds in the first file" {
    { echo x; seq 200000; echo text; } > t.csv
    tv-split --rows 150000 '{part}.json' -i t.csv
    sed -n 2p 1.json | gives '{"x":"1"},'
}

@test "a table without rows makes no file, and says so" {
    echo k | tv-split --by k 'out/{k}.csv' 2>&1 | gives 'tv-split: note: the table has no rows, so no file was written'
    [[ ! -e out ]]
}

@test "mistakes are named" {
    printf 'a,b\n1,2\n' > t.csv
    fails 2 'has no \{b\}' "tv-split --by a,b '{a}.csv' -i t.csv"
    fails 2 '\{b\} in the template is not a key' "tv-split --by a '{b}.csv' -i t.csv"
    fails 2 'never closed' "tv-split --by a '{a.csv' -i t.csv"
    fails 2 'does not show a format' "tv-split --by a '{a}' -i t.csv"
    fails 2 'either --by' "tv-split '{a}.csv' -i t.csv"
    fails 2 'at least 1' "tv-split --rows 0 '{part}.csv' -i t.csv"
}

rows() {
    echo i
    seq "$1"
}

# without_attributes COMMAND...: as on a file system that has no extended attributes.
without_attributes() {
    ASAN_OPTIONS=detect_leaks=0 strace -f -qq -o /dev/null -e trace=setxattr -e inject=setxattr:error=EOPNOTSUPP "$@"
}

@test "a run removes the earlier run's parts and their folders, and nothing else" {
    for wrapper in env without_attributes; do
        rm -rf out
        printf '%s\n' k,v a,1 b,2 c,3 | $wrapper tv-split --by k 'out/{k}/rows.csv'
        mkdir out/mine
        printf '%s\n' k,v mine,9 | tee out/mine/rows.csv > out/c/notes.txt
        printf '%s\n' k,v a,4 d,5 | $wrapper tv-split --by k 'out/{k}/rows.csv'
        find out ! -name '.*' | LC_ALL=C sort | gives out out/{a,a/rows.csv,c,c/notes.txt,d,d/rows.csv,mine,mine/rows.csv}
        echo k,v | $wrapper tv-split -q --by k 'out/{k}/rows.csv'
        files out | gives out/c/notes.txt out/mine/rows.csv
    done
}

@test "the parts of another template in the same folder stay" {
    rows 4 | tv-split --rows 2 'old-{part}.csv'
    rows 4 | tv-split --rows 1 '{part}.csv'
    rows 4 | tv-split --rows 4 '{part}.csv'
    files . | gives ./{1,old-1,old-2}.csv
}

@test "an old part that was changed since is neither removed nor left beside the new ones" {
    rows 3 | tv-split --rows 1 'out/{part}.csv'
    echo 4 >> out/3.csv
    fails 2 '"out/3.csv" would stay.*changed' "printf 'i\n7\n' | tv-split --rows 1 'out/{part}.csv'"
    cat out/* | gives i 1 i 2 i 3 4
}

@test "parts that have no record are refused, and other files that match are left alone" {
    mkdir by part
    printf '%s\n' day,v 2024-01-05,1 | tee t.csv by/1.csv > by/input.csv
    echo mine | tee by/3.csv > part/3.csv
    fails 2 '"by/1.csv" would stay.*no record' "sed s/01-/02-/ t.csv | tv-split --by 'm=month(day)' 'by/{m}.csv'"
    rm by/1.csv
    sed s/01-/02-/ t.csv | tv-split --by 'm=month(day)' 'by/{m}.csv'
    rows 1 | tee part/1.csv > part/2.csv
    fails 2 '"part/2.csv" would stay' "printf 'i\n7\n' | tv-split --rows 1 'part/{part}.csv'"
    rows 2 | tv-split --rows 1 'part/{part}.csv'
    printf '%s\n' by/* part/* | gives by/{2,3,input}.csv part/{1,2,3}.csv
}

@test "no input is overwritten or removed, however it is read" {
    printf '%s\n' k,v all,1 b,2 | tee kept > all.csv
    printf '%s\n' k,w all,1 > keys.txt
    ln -s all.csv link.txt
    split="tv-split --by k '{k}.csv'"
    for command in "$split -i link.txt" "$split < all.csv" "tv-plan --run \"tv-read all.csv | $split\"" \
        "tv-read all.csv | tv-head -n 1 | $split" "tv-join -i keys.txt --by k <(tv-read all.csv) | $split"; do
        fails 2 '"all.csv" is an input' "$command"
    done
    cmp all.csv kept
    [[ ! -e b.csv ]]
    rows 2 | tv-split --rows 1 'out/{part}.csv'
    fails 2 '"out/2.csv" is an input' "tv-split --rows 1 'out/{part}.csv' -i out/2.csv"
    tv-read out/*.csv -o all.tv
    tv-read all.tv | tv-split --rows 2 'out/{part}.csv'
    files out | gives out/1.csv
}

@test "two names that the file system takes for one are refused" {
    mkdir -p out/a
    ln -s a out/A
    fails 2 'two keys would share' "printf 'k\na\nA\n' | tv-split --by k 'out/{k}/rows.csv'"
    [[ -z $(files out) ]]
}
