#!/usr/bin/env bats
# Zip archives, xz and bzip2, against Python's own modules.
load ../helper

table() {
    { echo k,v; seq -f 'key,%g' "$1"; } > a.csv
}

@test "xz and bzip2 are written alike on any threads, and read also when concatenated" {
    table 60000
    for pair in xz:lzma bz2:bz2; do
        local file=a.csv.${pair%:*} module=${pair#*:}
        tv-write -j 3 -i a.csv -o "$file"
        TV_BATCH_ROWS=77 tv-write -j 1 -i a.csv -o "again.$file"
        cmp "$file" "again.$file"
        python3 -c "import sys, $module; sys.stdout.buffer.write($module.open('$file').read())" | cmp - a.csv
        python3 -c "import sys, $module; sys.stdout.buffer.write($module.compress(b'last,1\n'))" > second
        cat "$file" second | tv-group --to csv | gives n 60001
        fails 2 'ends in the middle' "head -c -5 $file | tv-group"
        fails 2 'damaged' "{ head -c 100 $file; tail -c +102 $file; cat second; } | tv-group"
    done
}

@test "a zip is written with one member, named after it" {
    table 60000
    for pair in b.csv.zip:b.csv c.zip:c.csv 'd.zip#x/y.csv:x/y.csv'; do
        tv-write -i a.csv -o "${pair%:*}"
        python3 -m zipfile -e "${pair%%[#:]*}" out
        cmp "out/${pair#*:}" a.csv
    done
    tv-write -j 1 -i a.csv -o 'e.zip#b.csv'
    cmp e.zip b.csv.zip
    fails 2 'lose "b.csv"' "tv-write -i a.csv -o 'e.zip#other.csv'"
    fails 2 'no plain name' "tv-write -i a.csv -o 'f.zip#../up.csv'"
}

@test "members are chosen by name or glob, in any format" {
    table 2
    mkdir in __MACOSX
    printf 'k,v\ncaf\351,5\n' > in/b.csv
    echo junk > __MACOSX/a.csv
    for format in parquet xlsx csv.gz; do tv-read a.csv -o "t.$format"; done
    python3 -m zipfile -c one.zip a.csv __MACOSX
    python3 -m zipfile -c all.zip a.csv in __MACOSX t.parquet t.xlsx t.csv.gz
    for path in one.zip all.zip#{a.csv,t.parquet,t.xlsx,t.csv.gz}; do tv-write -i "$path" | cmp - a.csv; done
    tv-write < <(cat one.zip) | cmp - a.csv
    tv-read 'all.zip#*.csv' --encoding latin1 --to csv | gives k,v key,1 key,2 café,5
    tv-audit why 1 "tv-filter 'v == 2' -i 'all.zip#a.csv'" --to csv | gives source,row all.zip#a.csv,2
    fails 2 'holds "a.csv", "in/b.csv".*FILE.zip#NAME' 'tv-read all.zip'
    fails 2 'no such member.*did you mean "a.csv"' "tv-read 'all.zip#a.cvs'"
    fails 2 'no such member' "tv-read 'all.zip#*.json'"
}

@test "zip64 records and a comment are read" {
    table 300
    python3 -c 'import zipfile
zipfile.ZIP64_LIMIT = zipfile.ZIP_FILECOUNT_LIMIT = 1
with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
    archive.comment = b"packed today"
    archive.write("a.csv", "first.csv")
    archive.write("a.csv", "second.csv")'
    tv-write -i 'a.zip#second.csv' | cmp - a.csv
}

@test "a damaged zip is never a short table" {
    table 300
    python3 -c 'import zipfile; zipfile.ZipFile("a.zip", "w").write("a.csv")'
    fails 2 'is damaged' 'sed s/key,200/key,201/ a.zip | tv-group'
    fails 2 'cut short' 'head -c -30 a.zip | tv-group'
}
