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

@test "a title or a bank's preamble is skipped above a table of words too" {
    rows 'Staff list\nName,City,Team\nann,Ulm,x\nbob,Hof,y\n' | gives 'Name,City,Team ann,Ulm,x bob,Hof,y'
    grep 'header is on line 2' notes
    rows 'Staff list,,\nName,City,Team\nann,Ulm,x\n' | gives 'Name,City,Team ann,Ulm,x'
    rows '"Konto:";"Giro";\n\n"Von:";"01.01.2024";\n"Bis:";"31.01.2024";\n\n"Tag";"Text";"Betrag";\n"25.01.2024";"Miete";"-1,50";\n' |
        gives 'Tag,Text,Betrag,X4 25.01.2024,Miete,-1.50,'
    rows 'Konto;Giro;;\nInhaber;Ann;;\n;;;\nTag;Text;Ort;Betrag\n25.01.2024;Miete;Ulm;-1,50\n' |
        gives 'Tag,Text,Ort,Betrag 25.01.2024,Miete,Ulm,-1.50'
    refuses 'line 2' 'Full name\nDoe, Jane\nRoe, Dick\n'
    refuses 'line 2' 'a,b\nx,y,z\np,q,r\n'
}

@test "a first line of numbers or dates is a header only if that is shown" {
    refuses 'line 1.*--no-header.*--header' '5.1,3.5\n4.9,3.0\n'
    refuses '--no-header' '2024-01-01,NA,3\n2024-01-02,1,4\n'
    refuses '--no-header' '1\n2\n3\n'
    for values in 09:30 '$5.00' 12% true; do
        refuses '--no-header' "2024-01-01,$values,5\n2024-01-02,$values,6\n"
    done
    rows '09:00,10:00\n1,2\n' | gives '"09:00","10:00" 1,2'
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
    rows 'k,n\na,2\nTotal,2\n' --skip-footer 0 | gives 'k,n a,2 Total,2'
}

@test "a last row is kept unless its label is a total's, and it looks like one" {
    for text in 'id,title\n1,Alien\n2,Heat\n3,Total Recall' 'id,title\n1,Alien\n2,Heat\n3,Total' \
        'order,product,qty\n1001,Crest,1\n1001,Colgate Total,1' 'item,price\nrice,1.50\ntea,2.00\nDim sum,3.50' \
        'year,company,country\n2024,Shell,NL\n2024,Total SA,FR' 'firm,land,n\nShell,NL,2\nEni,IT,3\nTotal,FR,5' \
        'band,n\nABBA,1\nBlur,2\nSum 41,3' 'band,n\nABBA,1\nBlur,2\nAll Saints,3'; do
        rows "$text\n" | gives "${text//\\n/ }"
        [[ ! -s notes ]]
    done
    for label in 'Total 2024' 'Total (EUR)' 'Total for March' 'All shops' 'Total: account' 'Sum of paid' Итого; do
        rows "shop,paid\nUlm,1\nHof,2\n$label,3\n" | gives 'shop,paid Ulm,1 Hof,2'
    done
}

@test "beside its sums a row of totals may have a ratio or a balance, and one in doubt is refused" {
    rows 'k,clicks,seen,ctr\nA,10,100,10.00%\nB,30,200,15.00%\nTotal,40,300,13.33%\n' |
        gives 'k,clicks,seen,ctr A,10,100,10.00% B,30,200,15.00%'
    rows 'k,text,out,in,left\na,x,10.00,,90.00\nb,y,20.00,5.00,75.00\nTotal,,30.00,5.00,75.00\n' |
        gives 'k,text,out,in,left a,x,10.00,,90.00 b,y,20.00,5.00,75.00'
    rows 'k,n,mean\na,1,10.00\nb,5,40.60\nAll,6,35.50\n' | gives 'k,n,mean a,1,10.00 b,5,40.60'
    rows 'no,k,unit,n\n-,a,EUR,"1,000.5"\n-,b,EUR,2\n-,Total,EUR,"1,002.5"\n' | gives 'no,k,unit,n -,a,EUR,1000.5 -,b,EUR,2'
    for text in 'k,n,m\na,2,1\nb,3,1\nTotal,5,7' 'k,flag,n\na,0,20\nb,1,40\nTotal,1,30' \
        'k,n,paid\na,2,10.50\nb,3,4.25\nWest total,5,14.75'; do
        refuses 'may be a row or the totals.*--skip-footer 1.*--skip-footer 0' "$text\n"
    done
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
    refuses 'lines 2 to 4.*--quote none' 'title\ttext\n"Heat"\t"so it goes\nAlien\tplain\nJaws\t12"\n'
    printf 'k,v\n1,"a\nb\tc"\n' > lines.csv
    fails 2 'several rows of TSV.*write CSV' 'tv-read lines.csv -o out.tsv'
    refuses 'cannot be a quote' 'a\n' --quote x
}

@test "stacked files match names in any letter case, and are each read their own way" {
    printf 'id,Amount,d\n1,1.234,03/04/2024\n2,2.500,03/25/2024\n' > us.csv
    printf 'ID;amount;d\n3;1,5;03/04/2024\n4;1.000,25;25/04/2024\n' > eu.csv
    tv-read us.csv eu.csv --to csv |
        gives id,Amount,d 1,1.234,2024-03-04 2,2.500,2024-03-25 3,1.5,2024-04-03 4,1000.25,2024-04-25
    printf 'd\n01/02/2024\n' > open.csv
    tv-read eu.csv open.csv | tv-group 'm=min(month(d))' --to csv | gives m 2
    fails 2 'line 2 of open.csv.*--type' "tv-read us.csv open.csv eu.csv | tv-sort d -o out.csv"
    lacks --null fails.err
    printf 'a,A\n1,2\n' > both.csv
    printf 'A\n3\n' | tv-read - both.csv --to csv | gives A,a 3, 2,1
    echo '{"d":"03/25/2024"}' > us.json
    echo '{"D":"25/04/2024"}' > eu.json
    tv-read us.json eu.json --to csv | gives d 2024-03-25 2024-04-25
}

@test "a file that settles no decimal mark takes that of its siblings with the same separator" {
    printf 'k;v\na;1.234,50\n' > de.csv
    printf 'k;v\nb;1.500\n' > points.csv
    printf 'k;v\nb;1,500\nc;2\n' > commas.csv
    printf 'k,v\nd,0.25\n' > us.csv
    sum() { tv-read "$@" | tv-group 's=sum(v)' | tv-write --no-header; }
    sum de.csv points.csv | gives 2734.50
    sum points.csv us.csv de.csv | gives 2734.75
    sum commas.csv de.csv | gives 1238.000
    printf 'k,v\nb,"1,500"\n' > open.csv
    tv-read de.csv open.csv --to csv | gives k,v 'a,"1.234,50"' 'b,"1,500"'
    fails 2 '"1,500" on line 2 of open.csv.*--decimal' "tv-read de.csv open.csv | tv-group 's=sum(v)'"
    fails 2 '"1,500" on line 2 of commas.csv.*--decimal' "tv-read us.csv commas.csv | tv-sort v"
    printf 'k;v\ne;0.5\n' > ch.csv
    fails 2 '"1.500" on line 2 of points.csv.*--decimal' "tv-read de.csv ch.csv points.csv | tv-group 's=sum(v)'"
}
