#!/usr/bin/env bats
# Workbooks, in and out.
load ../helper

model() {
    python3 "$ROOT/tests/models/workbooks.py" "$@"
}

# sheet FILE ROW...: a row is its cells with commas between them. A cell is empty, 'text, =XML after <c, or a number.
sheet() {
    local file=$1 xml='' row cells cell
    for row in "${@:2}"; do
        IFS=, read -ra cells <<< "$row"
        xml+='<row>'
        for cell in "${cells[@]}"; do
            case $cell in
            '') xml+='<c/>' ;;
            \'*) xml+="<c t=\"inlineStr\"><is><t>${cell:1}</t></is></c>" ;;
            =*) xml+="<c${cell:1}</c>" ;;
            *) xml+="<c><v>$cell</v></c>" ;;
            esac
        done
        xml+='</row>'
    done
    model make "$file" "<sheetData>$xml</sheetData>"
}

two_sheets() {
    printf '%s\n' k,v East,1 West,2.5 East,3 | tv-split --by k 'book.xlsx#{k}'
}

@test "cells of every kind are read as the standard says" { model read 0 60; }
@test "cells are written with their types, and read back as the same rows" { model write 0 25; }

@test "titles, totals, nulls and types follow the rules for text" {
    sheet a.xlsx "'Stock report" '' "'item,'zip,'n,'paid" "'p,'10115,1,0.7999999999999999" "'q,'80331,'NA,1.25" \
        "'Total,,1,2.05" '' ',,,'
    tv-read -q a.xlsx --to ndjson | gives '{"item":"p","zip":"10115","n":1,"paid":0.8}' \
        '{"item":"q","zip":"80331","n":null,"paid":1.25}'
    tv-group -q -i a.xlsx 'paid=sum(paid) * 3' 'zip=sum(zip)' --to csv | gives paid,zip 6.15,90446
    tv-read a.xlsx --range B3:C4 --to csv | gives zip,n 10115,1
    tv-read a.xlsx --range C4:D5 --names a,b --decimal , --to csv | gives a,b 1,0.8 ,1.25
    tv-read -q - --to csv < <(cat a.xlsx) | gives item,zip,n,paid p,10115,1,0.8 q,80331,,1.25
    fails 2 'no range of cells' 'tv-read a.xlsx --range C4:A1'
    fails 2 'no cells in that --range' 'tv-read a.xlsx --range X1:Y2'
    fails 2 '--sep does not apply to a.xlsx, which is a workbook' "tv-read -q a.xlsx --sep ';'"
    fails 2 '--sheet does not apply' "echo a | tv-read --sheet 1"
}

@test "a title beside the table adds no column, and totals may hold formulas without values" {
    sheet a.xlsx "'Report" '' ",'k,'n,'ratio" ",'a,1,0.5" ",'b,2,0.25" ",'Total,3,= t=\"e\"><v>#DIV/0!</v>"
    tv-write -q -i a.xlsx | gives k,n,ratio a,1,0.5 b,2,0.25
    sheet b.xlsx "'k,'n" "'a,1" "'b,2" "'Total,=><f>SUM(B2:B3)</f>"
    fails 2 'a row or the totals' 'tv-group -i b.xlsx'
    tv-group -i b.xlsx --skip-footer 1 --to csv | gives n 2
}

@test "one number is one key, whatever its cells' formats" {
    sheet a.xlsx "'price" '= s="4"><v>2.5</v>' 2.5 3
    tv-group --by price -i a.xlsx | tv-select n --to csv | gives n 2 1
}

@test "a glob passes over blank sheets" {
    sheet a.xlsx "'k" 1
    sheet b.xlsx ,
    tv-read '*.xlsx#*' --to csv | gives k 1
}

@test "the first months of 1900 allow for Excel's false leap day" {
    sheet a.xlsx "'d" '= s="1"><v>1</v>' '= s="1"><v>59</v>' '= s="1"><v>61</v>' '= s="1"><v>2958465</v>'
    tv-write -i a.xlsx | gives d 1900-01-01 1900-02-28 1900-03-01 9999-12-31
}

@test "a cell without a value is an error that names it, only where it is needed" {
    sheet a.xlsx "'k,'ratio,'sum" "'a,2,3" "'b,= t=\"e\"><v>#DIV/0!</v>,=><f>B2</f><v/>"
    tv-select k -i a.xlsx --to csv | gives k a b
    fails 2 'a.xlsx, cell B3: it holds the error #DIV/0!' 'tv-select ratio -i a.xlsx --to csv'
    fails 2 'cell C3: the formula has no stored value' 'tv-select sum -i a.xlsx --to csv'
    tv-select ratio --null '#DIV/0!' -i a.xlsx --to csv | gives ratio 2 ''
}

@test "sheets are chosen by name, number or glob, in every tool" {
    two_sheets
    tv-read book.xlsx --to csv 2> note | gives k,v East,1 East,3
    grep -q '"East" is read.*"West"' note
    tv-write -i 'book.xlsx#west' | gives k,v West,2.5
    tv-tail --sheet 2 -i book.xlsx --to csv | gives k,v West,2.5
    tv-read 'b*.xlsx#*' --source-column from --to csv |
        gives k,v,from East,1,book.xlsx#East East,3,book.xlsx#East West,2.5,book.xlsx#West
    tv-sql "select sum(v) s from 'book.xlsx#*'" --to csv | gives s 6.5
    fails 2 'did you mean "West"' "tv-read 'book.xlsx#Wets'"
    fails 2 'not both' "tv-read 'book.xlsx#West' --sheet East"
}

@test "why, receipts, plans and shards take sheets" {
    two_sheets
    tv-audit why 1 "tv-read 'book.xlsx#*' | tv-filter 'v > 2' | tv-sort v" --to csv | gives source,row book.xlsx#West,1
    tv-plan "tv-read book.xlsx --sheet West --range A1:B2 | tv-filter 'v > 0' | tv-write" | bash | gives k,v West,2.5
    tv-plan --on parallel --work-dir work --shards 3 --small 1 "tv-read 'book.xlsx#*' | tv-filter 'v > 1' | tv-write" > jobs.sh
    sh jobs.sh | gives k,v East,3 West,2.5
    tv-plan --run --receipt r.json "tv-read 'book.xlsx#West' | tv-write -o 'out.xlsx#Result'"
    tv-audit verify r.json
    printf '%s\n' k,v West,9 | tv-split --by k 'book.xlsx#{k}'
    run tv-audit verify r.json
    [[ $status -eq 1 ]]
}

@test "what Excel cannot hold is refused, and the old file stays" {
    two_sheets
    cp book.xlsx old
    fails 2 '1048575 rows.*capacity-exceeded' "{ echo i; yes 1 | head -n 1048576; } | tv-write -o book.xlsx"
    fails 2 '32767 characters' "printf 'k\n%032768d\n' 1 | tv-write -o book.xlsx"
    fails 2 '16384 columns' "seq -f c%g -s , 16385 | tv-write -o book.xlsx"
    fails 2 'letter case' "printf 'k\na\nA\n' | tv-split --by k 'book.xlsx#{k}'"
    fails 2 '31 characters' "printf 'k\n%032d\n' 1 | tv-split --by k 'book.xlsx#{k}'"
    fails 2 'is an input' "tv-split --by v 'book.xlsx#{v}' -i 'book.xlsx#East'"
    fails 2 'lose "East"' "echo k | tv-write -o 'book.xlsx#West'"
    fails 2 'macros' 'echo k | tv-write -o book.xlsm'
    cmp book.xlsx old
    echo k,v | tv-split --by k 'book.xlsx#{k}'
    tv-write -i book.xlsx | gives k,v
}

@test "a sheet has a frozen header, and widths that fit its last rows too" {
    { echo n,text; seq -f %g,a 20000; echo 1,twenty-two-characters.; } | tv-write -o a.xlsx
    python3 -m zipfile -e a.xlsx parts
    grep -q 'ySplit="1".*state="frozen".*<col min="2" max="2" width="24"' parts/xl/worksheets/sheet1.xml
}

@test "bombs, entities and absurd dimensions are refused" {
    head -c 40000000 /dev/zero | tr '\0' ' ' | model make bomb.xlsx -
    fails 2 'zip bomb' 'tv-read bomb.xlsx'
    model make entity.xlsx '<?xml version="1.0"?><!DOCTYPE w [<!ENTITY a "b">]><worksheet>&a;</worksheet>'
    fails 2 DOCTYPE 'tv-read entity.xlsx'
    model make claim.xlsx '<dimension ref="A1:ZZZZZ99999999999"/><sheetData/>'
    fails 2 'no place in a sheet' 'tv-read claim.xlsx'
    model make far.xlsx '<sheetData><row><c t="s"><v>0</v></c></row><row r="1048576"><c r="XFD1048576"><v>1</v></c>
        </row></sheetData>' k
    fails 2 'out of all proportion.*--range' 'tv-read far.xlsx'
    tv-read far.xlsx --range A:B --to csv | gives k
    model make lacks.xlsx '<sheetData><row><c t="s"><v>7</v></c></row></sheetData>'
    fails 2 'cell A1 names a string that the workbook lacks' 'tv-read lacks.xlsx'
}

@test "other kinds of workbook are refused by name" {
    mkdir _rels
    touch mimetype content.xml
    echo '<R><Relationship Id="a" Type="x/officeDocument" Target="xl/workbook.bin"/></R>' > _rels/.rels
    python3 -m zipfile -c a.ods mimetype content.xml
    python3 -m zipfile -c a.xlsb _rels
    fails 2 '\(.ods\)' 'tv-read a.ods'
    fails 2 '\(.xlsb\)' 'tv-read a.xlsb'
    fails 2 '\(.xls\)' "printf '\xd0\xcf\x11\xe0\xa1' | tv-read"
}
