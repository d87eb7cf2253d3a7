#!/usr/bin/env bats
# What other programs print, and output for the shell.

load ../helper

spaced() {
    printf '%s\n' "$@" | tv-read -q --sep space --to csv
}

@test "random tables in each style are read back" {
    python3 "$ROOT/tests/models/lines_model.py" 25
}

@test "--sep space: words, of which the last column takes the rest" {
    spaced 'a b c' '100 200 x  y' $'\t1\t2 \t z ' | gives a,b,c '100,200,x  y' 1,2,z
    spaced 'USER         PID %CPU    VSZ   RSS TTY      STAT COMMAND' \
        'ann         1234 12.3 12345678 812344 ?     Sl   x -a' |
        gives USER,PID,%CPU,VSZ,RSS,TTY,STAT,COMMAND 'ann,1234,12.3,12345678,812344,?,Sl,x -a'
    printf 'total 8\n-rw-r--r-- 1 ann 4096 Mar  2 my notes\n' |
        tv-read --sep space --skip 1 --names mode,n,user,size,month,day,name --columns size,name --to csv |
        gives size,name '4096,my notes'
    printf '1 a\n2 b c\n' | tv-read --sep space --no-header --to csv | gives X1,X2 1,a '2,b c'
    fails 2 'line 4: "4 5" has 2 fields, not 3' "printf 'a  b  c\n1  2  3\n\n4 5\n' | tv-read --sep space"
    printf 'a b c\n4 5\n' | tv-read --sep space --ragged --to csv | gives a,b,c 4,5,
}

@test "--sep space: names and values with spaces, and empty values" {
    spaced 'Filesystem     1K-blocks Use% Mounted on' '/dev/sda1       41152736  32% /' \
        'map auto_home          0 100% /mnt/my disk' |
        gives 'Filesystem,1K-blocks,Use%,Mounted on' /dev/sda1,41152736,32%,/ 'map auto_home,0,100%,/mnt/my disk'
    spaced 'Filesystem Size Mounted on' 'a 1 /' | gives 'Filesystem,Size,Mounted on' a,1,/
    spaced 'Proto Recv-Q Local Address   State ' 'tcp        0 0.0.0.0:22      LISTEN' 'udp        0 127.0.0.1:53          ' |
        gives 'Proto,Recv-Q,Local Address,State' tcp,0,0.0.0.0:22,LISTEN udp,0,127.0.0.1:53,
    spaced '  PID                  STARTED CMD' '    1 Thu Dec  3 00:25:01 2026 init' |
        gives PID,STARTED,CMD '1,Thu Dec  3 00:25:01 2026,init'
    spaced '        total   used' 'Mem:     2468    111' | gives X1,total,used Mem:,2468,111
    fails 2 'line 3: .* does not line up' \
        "printf 'NAME   AGE          IP\na      2 days ago   x\nmuch-too-long 3 days ago y\n' | tv-read --sep space"
}

@test "--sep space: a late value with a space is found by its place" {
    printf 'NAME   RESTARTS     AGE\na      0            1m\nb      1 (5s ago)   3m\n' |
        tv-read --sep space --infer 1 --type RESTARTS=str --to csv | gives NAME,RESTARTS,AGE a,0,1m 'b,1 (5s ago),3m'
}

@test "logfmt: values, flags and nulls" {
    printf '%s\n' 'at=info path=/a?b=c s="" e= ok' 'e=1 s="\x41\u00e9\ud83d\ude00 \"C:\Users\""' |
        tv-read --from logfmt --to ndjson |
        gives '{"at":"info","path":"/a?b=c","s":"","e":null,"ok":true}' \
            '{"at":null,"path":null,"s":"Aé😀 \"C:\\Users\"","e":1,"ok":null}'
    printf 'a=1 b=2 a=3\nc=4\n' | tv-read -q --from logfmt --names c,a --ragged --to csv | gives c,a ,1 4,
    printf 'a,b\n"x ""y""",\n"",2.50\n' | tv-write --to logfmt | tee out | gives 'a="x \"y\"" b=' 'a="" b=2.50'
    tv-read --from logfmt out --to csv | gives a,b '"x ""y""",' '"",2.50'
    fails 2 'cannot be a key' "printf 'a b\n1\n' | tv-write --to logfmt"
}

@test "logfmt: what is no pair is refused with its line" {
    refused() {
        printf 'a=1\n%s\n' "$2" > log
        fails 2 "log, line 2: .*$1" "tv-read --from logfmt log ${3-} -o out.csv"
    }
    refused 'has no key=value' 'something went wrong'
    refused 'is not key=value' '2024-03-02 app[web.1]: a=2'
    refused 'is not key=value' '=2'
    refused 'never closed' 'a="x\"'
    refused 'after its closing quote' 'a="x"y'
    refused 'is there twice' 'a=1 a=2'
    refused 'is not UTF-8' 'a="\xff"'
    refused 'not one of the columns' 'b=1' '--infer 1'
    fails 2 'line 1: .*no key=value' "echo hello | tv-read --from logfmt"
    fails 2 'more than 10000' "seq -f 'k%g=1' 10001 | tv-read --from logfmt"
}

@test "the whole input decides keys and types, across pieces and files" {
    { seq -f 'n=%.0f' 90000; echo 'n=0.5 late=x'; } > a.log
    : > b.log
    tv-group -q --from logfmt -i '?.log' 's=sum(n)' 'k=count(late)' --to csv | gives s,k 4050045000.5,1
    tv-group --pattern '^n=(?<n>\S+)' -i a.log 's=sum(n)' --to csv | gives s 4050045000.5
    fails 2 'a.log, line 90001: .* does not match' "tv-group --pattern '^n=(?<n>\d+)$' -i a.log 's=sum(n)'"
}

@test "--pattern: groups, and lines that do not match" {
    printf '{x 1\n# note\nnone\n' > t.json
    tv-read -q --pattern '(?P<w>x) (?<n>\d)' --comment '#' --ragged t.json --to ndjson |
        gives '{"w":"x","n":1}' '{"w":null,"n":null}'
    fails 2 'no named group' "tv-read --pattern '(x)' t.json"
    fails 2 'bad pattern' "tv-read --pattern '(?<a>' t.json"
    fails 2 'line 1: .*not UTF-8' "printf 'caf\xe9\n' | tv-read --pattern '(?<a>.*)'"
    printf 'caf\xe9\n' | tv-read --pattern '(?<a>\w+)' --encoding latin1 --to lines | gives café
}

@test "--widths: with and without names" {
    printf 'id  név\n007 Éva\n1   Al\n' | tv-read --widths 4,3 --to csv | gives id,név 007,Éva 1,Al
    fails 2 'line 2: "AB" ends before' "printf 'AB12\nAB\n' | tv-read --widths a=2,b=2"
    fails 2 'line 1: "AB123" goes on' "printf 'AB123\n' | tv-read --widths a=2,b=2"
    printf 'AB123\nAB\n' | tv-read -q --widths a=2,b=2 --ragged --to csv | gives a,b AB,12 AB,
    for widths in a=0 a=x 'a=*,b=1' a=1,2 =1 ''; do
        fails 2 '--widths: ' "echo x | tv-read --widths '$widths'"
    done
}

@test "--from lines keeps each line as it is" {
    printf '<html>\n\n "a,b" \n"q\nNA\nTotal\n' > t
    tv-read --from lines t --to lines | cmp - t
    seq 4 | tv-group --from lines --names n 's=sum(n)' --to lines | gives 10
}

@test "options that would be ignored are refused" {
    echo a=1 > t
    fails 2 'exclude each other' "tv-read t --pattern '(?<a>.)' --widths 1"
    fails 2 '--sep has no meaning' "tv-read t --from lines --sep ,"
    fails 2 '--header has no meaning' "tv-read t --from logfmt --header"
    fails 2 '--quote does not apply' "tv-read t --sep space --quote none"
    fails 2 '--pattern does not apply' "tv-read t | tv-filter --pattern '(?<a>.)' true"
}

@test "tv-plan keeps the options" {
    printf 'AB12\nCD34\n' > t
    for options in "--widths k=2,n=2" "--pattern '(?<k>\D+)(?<n>.*)'"; do
        pipeline="tv-read $options t | tv-filter 'n > 20' | tv-select k --to lines"
        tv-plan --run "$pipeline" | gives CD
        bash -c "$(tv-plan "$pipeline")" | gives CD
    done
}

@test "--to lines and --to nul write one column, and refuse their terminator" {
    printf 'f\n"a, b"\n\n"c\nd"\n' > t.csv
    tv-write -i t.csv --to nul --null - | cmp - <(printf 'a, b\0-\0c\nd\0')
    fails 2 'row 3, column "f": .* holds a line feed' 'tv-read t.csv --to lines -o out'
    fails 2 'holds a NUL' "echo '{\"a\":\"\\u0000\"}' | tv-write --to nul"
    fails 2 'writes one column' "printf 'a,b\n1,2\n' | tv-write --to lines"
}
