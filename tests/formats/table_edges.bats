#!/usr/bin/env bats
# What lies above and below a table, nulls as other programs write them, quotes, and several files.
# shellcheck disable=SC2016 # a $ in single quotes is a currency sign

load ../helper

# rows TEXT [OPTION...]: the rows of the text on one line, the same from a file, a pipe and small batches.
rows() {
    printf '%b' "$1" > in.txt
    tv-read in.txt "${@:2}" --to csv 2> notes > file.csv
    tv-read -q "${@:2}" --to csv < <(cat in.txt) | cmp - file.csv
    TV_BATCH_ROWS=1 tv-read -q --infer 100 "${@:2}" --to csv < <(cat in.txt) | cmp - file.csv
    paste -s -d ' ' file.csv
}

refuses() {
    printf '%b' "$2" > in.txt
    fails 2 "$1" "tv-read in.txt ${*:3} -o out.csv"
}

@test "a title has fewer filled fields than the header, and is no table itself" {
    rows 'name,age\nann,unknown\n\nbob,withheld\ncid,7\n' | gives 'name,age ann,unknown bob,withheld cid,7'
    rows 'Account,4711\nPeriod,2024\n\nk,v,w\na,1,2\nb,2,3\nc,3,4\n' | gives 'k,v,w a,1,2 b,2,3 c,3,4'
    refuses 'line 1: this may be the header.*--skip 3' 'a,b\n1,2\n\nk,v,w\na,1,2\nb,2,3\nc,3,4\n'
}

@test "a first line of numbers or dates is a header only if that is shown" {
    refuses 'line 1.*--no-header.*--header' '5.1,3.5\n4.9,3.0\n'
    refuses '--no-header' '2024-01-01,NA,3\n2024-01-02,1,4\n'
    refuses '--no-header' '1\n2\n3\n'
    refuses 'exclude each other' 'a\n' --header --no-header
    rows '2023,2024\n1,2\n' --header | gives '"2023","2024" 1,2'
    rows '"2023","2024"\n1,2\n' | gives '"2023","2024" 1,2'
    rows ',0,1\n0,1.5,2.5\n' | gives 'X1,0,1 0,1.5,2.5'
    rows '2023,2024\nup,down\n' | gives '"2023","2024" up,down'
}

@test "a last row of totals is skipped if its numbers are the sums" {
    rows 'k,n,paid\na,2,10.50\nb,3,4.25\nTotal,5,14.75\n' | gives 'k,n,paid a,2,10.50 b,3,4.25'
    grep '"Total,5,14.75".*--skip-footer 0' notes
    rows 'n;k\r\n1.000,5;a\r\n2;b\r\n;\r\n1.002,5;GESAMT:\r\n;\r\n' | gives 'n,k 1000.5,a 2,b'
    rows 'k,share,price\na,33.3,$1\nb,33.3,$2\nc,33.3,$6\n\nGrand total,100.0,$3\n\nAs of March\n' |
        gives 'k,share,price a,33.3,$1 b,33.3,$2 c,33.3,$6'
    rows 'firm,n\nShell,2\nEni,3\nTotal,4\n' | gives 'firm,n Shell,2 Eni,3 Total,4'
    [[ ! -s notes ]]
    rows 'firm,n,m\nShell,2,1\nEni,3,1\nTotal,5,7\n' | gives 'firm,n,m Shell,2,1 Eni,3,1 Total,5,7'
    rows 'k,n\na,2\nTotal,2\n' --skip-footer 0 | gives 'k,n a,2 Total,2'
}

@test "totals are found whichever columns are read, and in however many files" {
    { echo k,n,m; seq -f 'a,%g,1' 30000; echo Total,450015000,30000; } > t.csv
    tv-group -q --by k -i t.csv --to csv | gives k,n a,30000
    tv-read -q t.csv t.csv | tv-group 's=sum(m)' --to csv | gives s 60000
    tv-head -q -n 40000 -i t.csv | tv-group --to csv | gives n 30000
    gzip < t.csv | tv-group -q --to csv | gives n 30000
    fails 2 'may be totals.*--skip-footer 1' 'cat t.csv | tv-group --infer 10 -o out.csv'
    tv-group --infer 10 --skip-footer 1 --to csv < <(cat t.csv) | gives n 30000
}

@test "bare separators and notes below the table are skipped" {
    rows 'k,v\na,1\n,\nb,2\n,\n,\n\nSource: ours\n(c) 2024\n' | gives 'k,v a,1 , b,2'
    grep '"Source: ours"' notes
    rows 'k,v,w\na,1,2\n,,\nSource: our ledger,,\n' | gives 'k,v,w a,1,2'
    rows 'k,v\na,1\n\nb,\n' | gives 'k,v a,1 b,'
    rows 'k,v\n1,"up\n\ndown"\n' | gives 'k,v 1,"up  down"'
    refuses 'line 3.*--skip-footer' 'k,v\na,1\nSource: ours\n'
    refuses 'line 4' 'k,v\n1,1\n\n2\n'
    { printf 'k,v\na,1\n'; printf ',\n%.0s' {1..50000}; } | tv-write -q | gives k,v a,1
}

@test "--skip-footer counts rows" {
    rows 'k,v\na,1\nb,2\nc,"x\ny"\n\n3" nails\n' --skip-footer 2 | gives 'k,v a,1 b,2'
    rows 'k,v\na,1\n' --skip-footer 5 | gives k,v
    rows 'k,v\na,1\n,\n,\n' --skip-footer 1 | gives 'k,v a,1 ,'
}

@test "NA among text is null where the file shows it" {
    rows '"name","cc"\n"ann","NA"\nNA,"DE"\n' | gives 'name,cc ann,NA ,DE'
    rows 'sex,zone,kg\nmale,NA,70\nNA,EMEA,NA\n' | gives 'sex,zone,kg male,NA,70 ,EMEA,'
    rows 'sex,kg\nmale,1\nNA,2\n' | gives 'sex,kg male,1 NA,2'
    rows 'name\n"a, b"\nNA\n' | gives 'name "a, b" NA'
    rows 'name,n\n"3" ,1\n"x" ,2\nNA,3\n' | gives 'name,n 3,1 x,2 ,3'
    { echo sex,kg; printf 'male,70\n%.0s' {1..150000}; printf 'NA,70\nmale,NA\n'; } > t.csv
    tv-group 'n=count(sex)' -i t.csv --to csv | gives n 150001
    tv-read t.csv | tv-group 'n=count(sex)' --to csv | gives n 150001
}

@test "an empty text is null where all fields have quotes" {
    printf '"k","a","b"\n"x","","1.5"\n' | tv-longer a:b | tv-group 's=sum(value)' --to csv | gives s 1.5
    printf 'k,a\nx,""\n' | tv-write --to ndjson | gives '{"k":"x","a":""}'
}

@test "a quote never swallows rows of TSV" {
    text='k\tsays\n1\t"so it goes\n2\tplain\n3\tthe end"\n'
    refuses 'lines 2 to 4.*--quote none' "$text"
    rows "$text" --quote none | gives 'k,says 1,"""so it goes" 2,plain 3,"the end"""'
    rows "$text" --quote '"' | gives $'k,says 1,"so it goes 2\tplain 3\tthe end"'
    rows 'k\tsays\n1\t"up\ndown"\n' | gives 'k,says 1,"up down"'
    rows "k,v\n'a,b',\"\n'it''s',''\n" --quote "'" | gives 'k,v "a,b","""" it'\''s,""'
    refuses 'cannot be a quote' 'a\n' --quote x
}

@test "stacked files match names in any letter case, and are each read their own way" {
    printf 'id,Amount,d\n1,1.234,03/04/2024\n2,2.500,03/25/2024\n' > us.csv
    printf 'ID;amount;d\n3;1,5;03/04/2024\n4;1.000,25;25/04/2024\n' > eu.csv
    tv-read us.csv eu.csv --to csv |
        gives id,Amount,d 1,1.234,2024-03-04 2,2.500,2024-03-25 3,1.5,2024-04-03 4,1000.25,2024-04-25
    printf 'd\n01/02/2024\n' > open.csv
    tv-read eu.csv open.csv | tv-group 'm=min(month(d))' --to csv | gives m 2
    fails 2 '--type|--null' "tv-read us.csv eu.csv open.csv | tv-mutate 'm=month(d)' -o out.csv"
    printf 'a,A\n1,2\n' > both.csv
    printf 'A\n3\n' | tv-read - both.csv --to csv | gives A,a 3, 2,1
    echo '{"d":"03/25/2024"}' > us.json
    echo '{"D":"25/04/2024"}' > eu.json
    tv-read us.json eu.json --to csv | gives d 2024-03-25 2024-04-25
}
