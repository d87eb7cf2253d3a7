#!/usr/bin/env bats
# Reading delimited text: its shapes, its faults, and several files at once.

load ../helper

# reads TEXT [OPTION...]: the table that printf makes of TEXT, as CSV. It is the same from a pipe and a file, in
# the smallest pieces and without SIMD. Notes go to the file `notes`.
reads() {
    # shellcheck disable=SC2059
    printf "$1" > in.txt
    shift
    tv-read in.txt "$@" --to csv > out.csv 2> notes || { cat notes >&2; return 1; }
    TV_BATCH_ROWS=1 TV_SIMD=scalar tv-read -q -j 3 "$@" --to csv < <(cat in.txt) | diff out.csv - >&2 || return
    cat out.csv
}

# refuses PATTERN TEXT [OPTION...]
refuses() {
    # shellcheck disable=SC2059
    printf "$2" > in.txt
    fails 2 "$1" "tv-read in.txt ${*:3} -o out.csv" && fails 2 "$1" "TV_BATCH_ROWS=1 tv-read -j 3 in.txt ${*:3} -o out.csv"
}

@test "a byte order mark, any line ends and no final one" {
    for text in '\357\273\277"k","v"\r\n"a",1\r\nb,2\r\n' 'k,v\ra,1\rb,2\r' 'k,v\na,1\r\nb,2' 'k,v\r\r\na,1\r\r\nb,2\r\r\n'; do
        reads "$text" | gives k,v a,1 b,2
    done
}

@test "the separator is found, or named by sep= or --sep" {
    for text in 'k;v\na,b;1\n' 'k\tv\na,b\t1\n' 'k|v\na,b|1\n' 'sep=;\nk;v\na,b;1\n' '"sep=|"\r\nk|v\r\na,b|1\r\n'; do
        reads "$text" | gives k,v '"a,b",1'
    done
    reads 'k:v\na;b:1\n' --sep : | gives k,v 'a;b,1'
    reads 'tags,n\na;b;c,1\nd;e;f,2\n' | gives tags,n 'a;b;c,1' 'd;e;f,2'
    reads 'tags\na;b\nc\nd\n' | gives tags '"a;b"' c d
    reads 'price\n1,25\n2,50\n' | tv-group 's=sum(price)' --to csv | gives s 3.75
    grep 'commas are read as part of the numbers' notes
    refuses 'line 4: "3,4" has 2 fields' 'n\n1\n2\n3,4\n'
    refuses 'sep tab' 'a\n' --sep t
}

@test "spaces around names, numbers and quoted fields go, and those of text stay" {
    reads ' k ,v,t\n "a" , 1 , x \n' | gives 'k,v,t' 'a,1," x "'
    reads 'k, v, t\na, 1, x y\nb, 2, "p, q"\n' | gives k,v,t 'a,1,x y' 'b,2,"p, q"'
}

@test "quotes" {
    reads 'k,t\n1,"a ""b"", c"\n2,3" nail\n3,"up\r\ndown"\n' | gives k,t '1,"a ""b"", c"' '2,"3"" nail"' $'3,"up\r' 'down"'
    refuses 'in.txt, line 3, field 2: "x" follows a closing quote' 'k,t\n1,a\n2,"b"x\n'
    refuses 'line 2, field 2: a quote is never closed' 'k,t\n1,"a\n2,b\n'
    refuses 'line 4.*starts on line 2' 'k,t\n1,"oops\n2,x\n3,"y"\n'
}

@test "blank lines are skipped, but are nulls in one column" {
    reads '\nk,v\n\na,1\n  \nb,2\n\n\n' | gives k,v a,1 b,2
    reads 'v\n7\n\n9\n' | tv-group 'rows=n()' 'values=count(v)' --to csv | gives rows,values 3,2
    reads 'k,v\na,1\n,\n,\n' | gives k,v a,1
    grep 'bare separators' notes
}

@test "a title is skipped with a note where something shows it, and else the error names --skip" {
    for title in 'Stock, March\n\n' 'Stock\n' 'Stock,\n,\n' 'Stock\nMarch\n'; do
        reads "${title}k,v\na,1\nb,2\n" | gives k,v a,1 b,2
        grep 'title above it is skipped' notes
    done
    refuses '--skip' 'Stock\nk,v\na,b\nc,d\n'
    reads 'Stock\nk,v\na,b\n' --skip 1 | gives k,v a,b
    refuses 'no header after the lines of --skip' 'k\n' --skip 5
}

@test "names" {
    reads 'a,,a,a_2\n1,2,3,4\n' | gives a,X2,a_3,a_2 1,2,3,4
    grep 'empty or repeated names' notes
    reads 'a,1\nb,2\n' --no-header | gives X1,X2 a,1 b,2
    reads 'k,v\n' | gives k,v
    reads '"unit\nprice","a ""b"""\n1,2\n' | gives '"unit' 'price","a ""b"""' 1,2
}

@test "--comment, --skip-after-header, --rows, --columns and --where" {
    reads '# made by "hand\nk,v\na,1\n# b,2\nc#,3\n' --comment '#' | gives k,v a,1 'c#,3'
    reads 'k,v\n,kg\na,1\n' --skip-after-header 1 --where 'v > 0' | gives k,v a,1
    reads 'k,v\na,1\nb,2\nc,x,y\n' --rows 2 --where 'v > 1' --columns v | gives v 2
    reads 'k,v\na,1\n' --rows 0 | gives k,v
}

@test "rows of the wrong length" {
    refuses 'in.txt, line 4: "4,5" has 2 fields, not 3.*--ragged' 'a,b,c\n1,2,"x\ny"\n4,5\n6,7,8\n6,7,8\n'
    refuses 'line 3: .* has 3 fields, not 2' 'a,b\n1,2\n3,4,5\n6,7\n'
    reads 'a,b\n1\n2,3,4\n5,6\n' --ragged | gives a,b 1, 2,3 5,6
    grep 'drops the rest' notes
}

@test "text that is not UTF-8" {
    refuses 'in.txt, line 3, column "item".*--encoding' 'n,item\n1,tea\n2,caf\351\n'
    reads 'n,item\n2,caf\351\n' --encoding latin1 | gives n,item 2,café
    refuses 'UTF-16.*--encoding' '\377\376a\0\n\0'
    refuses '--encoding' 'a\0,\0b\0\n\0'
    reads '\377\376a\0\n\0\351\0\n\0' --encoding utf-16 | gives a é
}

@test "other kinds of file are named, with the way out" {
    refuses 'zip archive or workbook that is damaged' 'PK\3\4\24\0'
    refuses 'SQLite.*sqlite3' 'SQLite format 3\0'
    refuses 'lz4 -dc' '\4\42\115\30'
    refuses 'web page' '<!DOCTYPE html>\n<p>Not found\n'
    refuses 'in.txt is empty' ''
    reads 'PAR1,TidyView\n1,2\n' | gives PAR1,TidyView 1,2
    reads '[m],[kg]\n1,2\n' | gives '[m],[kg]' 1,2
    reads ' [ {"a": 1} ]' | gives a 1
    reads '{"a"}\n1\n' --from csv | gives '"{""a""}"' 1
    refuses 'no format "xls".*csv, tsv' 'a\n' --from xls
}

@test "gzip and zstd, in several members, and never cut short" {
    { echo n; seq 30000; } > whole.csv
    for pack in gzip zstd; do
        { head -n 100 whole.csv | $pack; tail -n +101 whole.csv | $pack; } > packed
        tv-read packed --to csv | cmp - whole.csv
        size=$(stat -c %s packed)
        for n in 5 $((size / 2)) $((size - 1)); do
            fails 2 truncated "head -c $n packed | tv-group 'n=n()' --to csv"
        done
    done
}

@test "several files are typed together and stacked by name" {
    printf 'zip,v,d\n12345,1,01/02/2024\n' > a.csv
    printf 'v;zip;note;d\n2.5;00420;hi;28/02/2024\n' | gzip > b.csv.gz
    tv-read a.csv b.csv.gz --source-column file | tv-mutate 'd=month(d)' 'n=str_length(zip)' --to csv |
        gives zip,v,d,note,file,n 12345,1,2,,a.csv,5 00420,2.5,2,hi,b.csv.gz,5
    tv-read a.csv --columns v -o c.parquet
    echo '{"v": 0.25}' | tv-read c.parquet - b.csv.gz | tv-group 's=sum(v)' --to csv | gives s 3.75
    tv-read a.csv b.csv.gz --type note=factor | tv-mutate 'note=int(note)' | tv-select note,v --to csv | gives note,v ,1 1,2.5
    printf 'v\nnone\n' > d.csv
    fails 2 '"none" on line 2 of d.csv' "tv-read a.csv d.csv | tv-group 's=sum(v)' --to csv"
    fails 2 '"v" is str in d.csv, but int' 'tv-read c.parquet d.csv --to csv'
    fails 2 'duplicate-column' 'tv-read a.csv --source-column v --to csv'
    fails 2 'no column "nope"' 'tv-read a.csv d.csv --type nope=str --to csv'
    tv-read a.csv d.csv --rows 1 --where 'v == 1' --columns v --to csv | gives v 1
}

@test "more files than descriptors" {
    for i in $(seq 100); do printf 'n\n%s\n' "$i" > "$i.csv"; done
    gzip -k ./*.csv
    ulimit -n 40
    tv-read ./*.csv ./*.gz | tv-group 's=sum(n)' --to csv | gives s 10100
}

@test "--infer, --schema and --rows do not wait for the end" {
    printf 'name,type\nk,int\nv,dec:2\n' > schema.csv
    for option in '--infer 3' '--schema schema.csv' '--rows 2'; do
        # shellcheck disable=SC2086
        tv-read $option < <(echo k,v; yes 1,2.50) | tv-head -n 2 --to csv | gives k,v 1,2.50 1,2.50
    done
    refuses 'in.txt, line 4, column "v": "0.5" does not fit.*--infer' 'v\n1\n2\n0.5\n' --infer 2
}

@test "a long pipe is held under TMPDIR" {
    { echo n; seq 400000; echo 0.25; } > long.csv
    tv-group --memory 4M 's=sum(n)' --to csv < <(cat long.csv) | gives s 80000200000.25
    fails 2 'nowhere' "cat long.csv | TMPDIR=nowhere tv-group --memory 4M 'n=n()' --to csv"
}

@test "the first fault is reported, with its line, wherever pieces divide the file" {
    { echo k,t; seq 40000 | sed 's/$/,a/'; printf '0,"b\n1,c"\n'; seq 40000 | sed 's/$/,a/'; echo 1; seq 40000; } > late.csv
    for threads in 1 2 7; do
        fails 2 'line 80004: "1" has 1 field' "tv-group -j $threads -i late.csv 's=sum(k)' --to csv"
        head -n 80003 late.csv > good.csv
        tv-group -j $threads -i good.csv --by t --to csv | gives t,n a,80000 '"b' '1,c",1'
    done
}

@test "repeated text reads the same when new values and nulls come late" {
    awk 'BEGIN {
        print "k,t"
        for (i = 0; i < 60000; i++) {
            n = i < 20000 ? i % 7 : i < 40000 ? i % 300 : i
            print i "," (n == 200 ? "" : n == 201 ? "\"\"" : n % 2 ? "v" n : "a rather longer value " n)
        }
    }' > keys.csv
    tv-read keys.csv --to csv | cmp - keys.csv
    tv-read keys.csv | tv-write | cmp - keys.csv
    tv-group -i keys.csv --by t | tv-group 'n=n()' --to csv | gives n 20300
}

@test "very many columns and a very long field" {
    { seq -s, -f 'c%g' 20000; seq -s, 20000; seq -s, 20000; } > wide.csv
    tv-read wide.csv | tv-write | cmp - wide.csv
    { printf 'k,t\n1,"'; head -c 3000000 /dev/zero | tr '\0' '\n'; printf '"\n2,x\n'; } > long.csv
    tv-read long.csv --to csv | cmp - long.csv
    fails 2 'more than 1000000 columns' "head -c 1000001 /dev/zero | tr '\0' , | tv-read --to csv"
}

@test "one column may hold the other separators in every row" {
    printf '%s\n' tags 'a;b' 'c;d' | tv-longer tags --split ';' --to csv 2> notes | gives tags a b c d
    grep -e --skip notes
    printf '%s\n' 'all tags' 'a|b' 'c|d' e | tv-write 2>&1 | gives 'all tags' '"a|b"' '"c|d"' e
    printf '%s\n' name 'a|x' 'b|1' 'c|2' | tv-group -q --to csv | gives n 3
    printf '%s\n' Stock 'k;n' 'a;1' 'b;2' | tv-write -q | gives k,n a,1 b,2
    printf '%s\n' 'Stock report' 'k;v' 'a;x' > t.csv
    tv-read -q t.csv --to csv | gives k,v a,x
}

@test "a title may have more lines than the table" {
    printf '%s\n' Report 'Made in March' 'By the shop' '' k,v a,1 | tv-write -q | gives k,v a,1
    printf '%s\n' Report 'Made in March' '' 'k;v' 'a;1,5' | tv-write -q | gives k,v a,1.5
    printf '%s\n' Report 'Made in March' k,v a,1 | tv-write -q | gives k,v a,1
    printf '%s\n' tags a 'b;c' 'd;e' | tv-write 2>&1 | gives tags a '"b;c"' '"d;e"'
}
