#!/usr/bin/env bats
# Inputs that change while they are read, compressed ones that are cut, and globs.

load ../helper

# version DIGIT N: a table whose rows all have the same width, and this digit in the middle ones.
version() {
    awk -v d="$1" -v n="$2" 'BEGIN { print "i,v"; for (i = 1; i <= n; i++) print 1000000 + i "," (i > 2000 && i < 148000 ? d : 0) }'
}

# meanwhile FILE COMMAND: runs the command when a tool has read a little of the file, and waits on a full pipe.
meanwhile() {
    echo "set -o pipefail; tv-read -j 1 $1 --to csv | { read -r line; echo \$line; $2; cat; } > seen"
}

@test "a file that is rewritten while it is read is an error, in any format" {
    version 1 150000 > old.csv
    version 2 150000 > same.csv
    version 2 160000 > longer.csv
    for format in csv ndjson tv arrow parquet; do
        tv-read old.csv -o "in.$format"
        tv-read longer.csv -o "new.$format"
        fails 2 "\"in.$format\" was changed" "$(meanwhile "in.$format" "cat new.$format > in.$format")"
    done
    cp old.csv in.csv
    fails 2 'was changed' "$(meanwhile in.csv 'printf 3 | dd of=in.csv bs=1 seek=1400012 conv=notrunc status=none')"
    touch -r in.csv same.csv
    fails 2 'was changed' "$(meanwhile in.csv 'cp -p same.csv in.csv')"
}

@test "rows appended meanwhile are not read, and a file that is renamed or replaced is read to its end" {
    version 1 150000 > old.csv
    for change in 'echo 7,7 >> in.csv' 'mv in.csv rotated.csv' 'echo x > new; mv new in.csv' 'chmod 600 in.csv'; do
        cp old.csv in.csv
        bash -c "$(meanwhile in.csv "$change")"
        cmp seen old.csv
    done
}

# block TEXT: a BGZF block as the SAM specification has it, with another subfield before BC.
block() {
    python3 -c 'import struct, sys, zlib
data = sys.argv[1].encode()
packed = zlib.compress(data)[2:-4]
extra = b"XY\1\0z" + b"BC\2\0" + struct.pack("<H", len(packed) + 30)
sys.stdout.buffer.write(b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x0b\0" + extra + packed + struct.pack("<II", zlib.crc32(data), len(data)))' "$1"
}

@test "a bgzip file needs its end marker" {
    block $'i\n1\n' > first
    block $'2\n' > second
    printf '\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0\x1b\0\x03\0\0\0\0\0\0\0\0\0' > marker
    cat first marker second marker | tv-write | gives i 1 2
    cp first cut.csv.gz
    fails 2 '"cut.csv.gz" ends without the end marker.*truncated' 'tv-write -i cut.csv.gz'
    fails 2 'end marker' 'cat first marker second | tv-write'
    { echo i | gzip; echo 1 | gzip; } | tv-write | gives i 1
}

# matches GLOB: the files that it names, in order.
matches() {
    tv-sql "select path from '$1'" | tv-write --no-header
}

@test "** crosses folders as it does in bash, but follows no link" {
    mkdir -p l/a/b l/a-z l/.hidden l/folder.csv
    for file in l/{0,a/1,a/b/2,a-z/3,.hidden/4,folder.csv/5}.csv; do printf 'path\n%s\n' "$file" > "$file"; done
    ln -s .. l/a/b/loop
    all=(l/{0,a-z/3,a/1,a/b/2,folder.csv/5}.csv)
    for glob in 'l/**/*.csv' '**/*.csv' 'l/**' 'l/**.csv' 'l/**/**/?.csv'; do
        matches "$glob" | gives "${all[@]}"
    done
    matches "$PWD/l/**/b/*.csv" | gives l/a/b/2.csv
    matches 'l/*/[13].csv' | gives l/a-z/3.csv l/a/1.csv
    fails 2 'no file matches' "tv-sql \"select * from 'l/**/*.tsv'\""
}
