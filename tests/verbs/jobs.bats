#!/usr/bin/env bats
# Three whole jobs on files as people save them. The expected values follow from the data by arithmetic.
# shellcheck disable=SC2016

load ../helper

books() {
    unset MAKEFLAGS MAKELEVEL MFLAGS
    printf '%s\r\n' '"Account","12-3456"' '' Date,Reference,Description,Debit,Credit,Balance \
        '01/03/2024,000101,"ACME, Inc",,"1,200.00","6,200.00"' '04/03/2024,000102,Rent,850.00,,"5,350.00"' \
        '15/03/2024,000103,Paper,45.90,,"5,304.10"' '28/03/2024,,Fee,4.50,,"5,299.60"' > bank.csv
    printf '%s\n' ref,amount 101,1200 102,-850 103,-49.5 104,-120 > ledger.csv
    cat > Makefile <<'END'
SHELL := tv-plan
.RECIPEPREFIX := >
.DELETE_ON_ERROR:
export TV_RECEIPTS := receipts
open.csv: paid.csv ledger.csv
>tv-join --full --expect 1:1 --by ref ledger.csv -i paid.csv | \
>    tv-mutate 'gap=coalesce(amount.x, 0) - coalesce(amount.y, 0)' | tv-filter 'gap != 0' | \
>    tv-select ref,gap -o $@
paid.csv: bank.csv
>tv-mutate 'ref=int(Reference)' 'amount=coalesce(Credit, 0) - coalesce(Debit, 0)' < $< | \
>    tv-assert 'Balance == lag(Balance, 1, 5000) + amount' | tv-select ref,amount --to csv > $@
agreed.csv: paid.csv ledger.csv
>tv-diff --by ref $^ -o $@
END
}

@test "reconciliation: make lists the gaps, and every output has a receipt" {
    books
    make -s
    gives ref,gap 103,3.60 ,-4.50 104,120.00 < open.csv
    tv-audit verify receipts/* | tv-filter 'part == "receipt"' | tv-select name,same --to csv |
        gives name,same receipts/open.csv.json,true receipts/paid.csv.json,true
    sed -i s/104/105/ ledger.csv
    run tv-audit verify receipts/* -o checks.csv
    [[ $status -eq 1 && $output == *'"ledger.csv" differs from receipts/open.csv.json'* ]]
    tv-filter 'part == "receipt"' -i checks.csv | tv-select same --to csv | gives same false true
}

@test "reconciliation: differences and a broken balance stop make each time" {
    books
    for _ in 1 2; do
        run make -s agreed.csv
        [[ $status -eq 2 ]]
    done
    { tv-diff --by ref paid.csv ledger.csv --to csv || true; } |
        gives ref,change,column,old,new 103,changed,amount,-45.90,-49.5 ,removed,,, 104,added,,,
    sed -i s/45.90/46.90/ bank.csv
    run make -s -B
    [[ $status -eq 2 && $output == *'row 3: '*'lag(Balance, 1, 5000)=5350.00'* && ! -e open.csv ]]
    fails 1 'sum\(amount\)=180.5' "tv-assert 'sum(amount) == 0' -i ledger.csv"
    fails 2 'in the old table: no column "ref"' 'tv-diff --by Reference=ref bank.csv ledger.csv'
}

@test "reconciliation: why and why-not explain a match and a fee" {
    books
    job="tv-read bank.csv | tv-join --by 'int(Reference)=ref' ledger.csv"
    tv-audit why 3 "$job" --to csv | gives source,row bank.csv,3 ledger.csv,3
    tv-audit why-not bank.csv:4 "$job" | tv-select stage,reason --to csv |
        gives stage,reason '2,no right row matches it'
}

@test "a receipt names the file behind <, also beside > and through a variable" {
    books
    for input in ledger.csv '"$LEDGER"'; do
        LEDGER=ledger.csv tv-plan --run --receipt r.json \
            "tv-join --by ref <(tv-select ref -i ledger.csv) < $input | tv-head -n 1 --to csv > out.csv"
        gives ref,amount 101,1200.0 < <(tv-mutate 'amount=dec(amount, 1)' -i out.csv --to csv)
        grep -q '< ledger.csv' r.json
        tv-audit verify r.json > /dev/null
    done
    tv-plan --run --receipt r.json 'tv-head -i ledger.csv --to csv > out.csv' < bank.csv
    [[ $(< r.json) != *bank* ]]
    fails 2 'cannot be read twice' 'cat ledger.csv | tv-plan --run --receipt r.json "tv-head -o out.csv"'
}

# record MINUTE MILLISECONDS STATUS [MORE]
record() {
    printf '{"ts":"2024-03-01T10:%02d:30Z","req":{"ms":%s},"status":%s%s}\n' "$1" "$2" "$3" "${4:-}"
}

logs() {
    { record 0 10 200 ',"user":7'; record 1 20 500; record 2 30 200; } > app.log.2
    { record 4 40.5 '"200"' ',"user":"u7"'; record 5 100 '"503"' ',"err":{"code":5}'; } > app.log.1
    { record 9 300 200 ',"tags":["a"]'; } > app.log.0
    gzip app.log.[12]
    : > app.log
}

@test "logs: percentiles and error rates by 5 minutes, and their plot" {
    logs
    tv-read app.log* | tv-group --by 't=floor_date(ts, "5 minutes")' 'p50=median(req.ms)' \
        'p90=quantile(req.ms, 0.9)' 'errors=mean(int(status) >= 500)' | tv-sort t -o rates.csv
    gives t,p50,p90,errors 2024-03-01T10:00:00Z,25.0,37.35,0.25 2024-03-01T10:05:00Z,200.0,280.0,0.5 < rates.csv
    tv-plot line t p90 -i rates.csv -o p90.svg
    grep -q '>p90<' p90.svg
}

@test "logs: several files read as their concatenation does" {
    logs
    zcat -f app.log* | tv-write > whole.csv
    tv-read app.log* --to csv 2> notes | diff whole.csv -
    gives 'tv-read: note: app.log is empty, and adds no rows' < notes
    tv-read -q app.log* | tv-filter 'status >= 500' | tv-select status --to csv | gives status 503 500

    tv-audit why 2 'tv-read app.log app.log.0 app.log.1.gz' --to csv | gives source,row app.log.1.gz,1

    values=(1 2.50 1e3 '"x"' '"7"' true null '[1]' '"2024-03-01"' '"03/04/2024"')
    for i in "${!values[@]}"; do
        for k in "${!values[@]}"; do
            first+=",\"c${i}_$k\":${values[i]}" second+=",\"c${i}_$k\":${values[k]}"
        done
    done
    echo "{${first#,}}" > a.json
    echo "{${second#,}}" > b.json
    tv-read a.json b.json --to json | diff <(cat a.json b.json | tv-read --to json) -
}

@test "logs: JSON beside CSV keeps each one's spelling, and is text where types do not meet" {
    printf 'id;n;ok;day\n007;1,5;1;28.04.2024\n' > a.csv
    echo '{"id":8,"n":2.25,"ok":true,"day":"2024-05-01"}' > b.json
    tv-read a.csv b.json --to ndjson | gives '{"id":"007","n":1.5,"ok":"1","day":"2024-04-28"}' \
        '{"id":"8","n":2.25,"ok":"true","day":"2024-05-01"}'
    fails 2 'it is int in a.csv, but bool in b.json' "tv-read b.json a.csv | tv-group 's=sum(ok)'"
    : > empty
    fails 2 'empty is empty' 'tv-read a.csv empty'
    fails 2 'empty is empty' 'tv-read empty empty'
}

@test "logs: a stray line, a cut line and a guessed name each get a way out" {
    { record 0 1 200; echo 'panic: oops'; } > stray.log
    { record 0 1 200; record 1 1 200 | head -c 20; } > cut.log
    fails 2 "stray.log, line 2.*grep '\^\{'" 'tv-read stray.log'
    fails 2 'cut.log, line 2.*head -n -1' 'tv-read cut.log'
    fails 2 'quantile\(x, 0.95\)' "tv-group 'p=p95(x)' -i cut.log"
    echo '{"@timestamp":1709287200123,"user-agent":"curl","took":"12 ms"}' > odd.log
    fails 2 backticks "tv-mutate 't=time(@timestamp)' -i odd.log"
    fails 2 '"user-agent".*backticks' "tv-filter 'user-agent == \"curl\"' -i odd.log"
    fails 2 backticks "tv-filter 'Jan 24 == 1' -i odd.log"
    fails 2 milliseconds "tv-mutate 't=time(col(\"@timestamp\"))' -i odd.log -o out.csv"
    fails 2 milliseconds "tv-mutate 't=hour(col(\"@timestamp\"))' -i odd.log -o out.csv"
    fails 2 parse_number "tv-group 's=sum(took)' -i odd.log"
    fails 2 'take off a unit' "tv-mutate 's=parse_number(took)' -i odd.log -o out.csv"
}

@test "logs: a tool that waits on a silent pipe stops when its reader has gone" {
    mkfifo silent
    exec 7<> silent
    for tool in tv-read 'tv-sort status' 'tv-read --infer 1 --to csv'; do
        record 0 1 200 >&7
        # shellcheck disable=SC2086
        timeout 60 $tool < silent | true
    done
}

sheet() {
    printf '%s\r\n' $'\xef\xbb\xbfUmsatz 2024;;;' ';;;' 'Filiale;Seit;Jan 24;Feb 24' \
        'Köln;01.02.2019;1.234,50 €;-12,30 €' 'Bonn;03.04.2020;700,00 €; -   € ' 'Ulm;05.06.2021;;15,25 €' \
        'Summe;;1.934,50 €;2,95 €' ';;;' ';;;' > sheet.csv
}

@test "spreadsheet: wide months become rows that add up to the sheet's totals" {
    sheet
    tv-filter 'Filiale != "Summe"' --type Seit=date:%d.%m.%Y -i sheet.csv | tv-longer '* 24' |
        tv-mutate 'month=parse_date(name, "%b %y")' 'value=dec(parse_number(value, ","), 2)' \
            'Seit=format_time(Seit, "%F")' | tv-select Filiale,Seit,month,value -o long.csv
    gives Filiale,Seit,month,value Köln,2019-02-01,2024-01-01,1234.50 Köln,2019-02-01,2024-02-01,-12.30 \
        Bonn,2020-04-03,2024-01-01,700.00 Bonn,2020-04-03,2024-02-01,0.00 Ulm,2021-06-05,2024-01-01, \
        Ulm,2021-06-05,2024-02-01,15.25 < long.csv
    tv-group --by month 'sum=sum(value)' -i long.csv --to csv | gives month,sum 2024-01-01,1934.50 2024-02-01,2.95
}

@test "spreadsheet: the totals row is skipped above empty rows, and amounts add up" {
    sheet
    run tv-read sheet.csv -o copy.csv
    [[ $output == *'ends with the totals "Summe;'* && $output == *bare* ]]
    tv-longer -q '* 24' -i sheet.csv | tv-group 's=sum(value)' --to csv | gives s 1937.45
    fails 2 'line 4.*parse_number' "tv-read --type 'Jan 24=dec' sheet.csv"
    printf '%s\n' a,b x,2 y,3 'Total 2024:,5' 'Exported today' > footer.csv
    fails 2 'line 5.*--skip-footer' 'tv-read footer.csv'
    tv-read --comment Exported footer.csv | tv-group --to csv | gives n 2
    printf 'id,x\n1,12%%\n' > one.csv
    fails 2 'line 2 of one.csv.*parse_number\(x\) / 100' "tv-group 's=sum(x)' -i one.csv"
    # shellcheck disable=SC2016
    for amount in '$5.00 5.00' '(3.50) -3.50' '4.25- -4.25' '−7 -7' '$- 0'; do
        printf 'id,x\n1,%s\n' "${amount% *}" | tv-group 's=sum(x)' --to csv | gives s "${amount#* }"
    done
}
