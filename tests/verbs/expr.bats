#!/usr/bin/env bats
# The expression language. Expected values are R's, in data/scalars, or follow from arithmetic.
# shellcheck disable=SC2016

load ../helper

# values EXPR...: each one's value for a table of one row, a line each.
values() {
    local expr
    for expr; do printf 'i,d,s,day\n7,19.99,abc,2024-01-31\n' | tv-mutate "v=$expr" | tv-select v |
        tv-write --no-header --null NULL; done
}

refuses() {
    printf 'i,d,s,day\n7,19.99,abc,2024-01-31\n' > one.csv
    EXPR=$2 fails 2 "$1" 'tv-mutate "v=$EXPR" -i one.csv -o out.csv'
}

@test "every scalar function gives R's answers" {
    python3 "$ROOT/tests/models/scalars.py" whole
}

@test "the answers are the same on dictionaries, with and without SIMD" {
    python3 "$ROOT/tests/models/scalars.py" repeated
    TV_SIMD=scalar TV_BATCH_ROWS=50 TV_THREADS=3 python3 "$ROOT/tests/models/scalars.py" repeated
}

@test "the answers and types are the same for one row and for none" {
    python3 "$ROOT/tests/models/scalars.py" single
    python3 "$ROOT/tests/models/scalars.py" empty
}

@test "decs are exact, and keep or add their scales" {
    values 'd + 0.01' 'd * 1.19' 'd * 3' 'round(d, 1)' 'round(d, 4)' 'd % 0.5' 'd // 0.5' 'floor(-d)' \
        'dec(1, 7) * dec(1, 6)' '0.1 + 0.2' 'dec(0.1, 1) + 0.2' '99999999999999999999 + 1' |
        gives 20.00 23.7881 59.97 20.0 19.9900 0.49 39.00 -20 1.0000000000000 0.3 0.3 100000000000000000000
}

@test "expressions of decs agree with exact fractions, in verbs and in SQL" {
    python3 "$ROOT/tests/models/decimals_model.py" 1 6
}

@test "a decimal literal is exact, and beside a float is the nearest float" {
    values '0.06 + 0.01' '3 * 0.1 == 0.3' 'round(2.50 * (1 + 0.19), 2)' 'i * 0.50' '1e-1 + 0.2' '1e-1 == 0.1' \
        'coalesce(1e0, 0.12345678901234567890)' 'dec(1, 12) * dec(2, 13)' |
        gives 0.07 true 2.98 3.50 0.30000000000000004 true 1.0 2.0
    printf 'x\n0.1\n' | tv-filter --arg a=0.3 --arg b=0.2 'x == @a - @b' --to csv | gives x 0.1
}

@test "a literal power of ten moves the point, and the result prints as short as a float" {
    values '19 / 100' '500 / 100.0' 'i / 0.01' 'd / -10' 'i / 1' 'i / 10 + 0.1 == 0.8' 'i / 1e1 + 0.1 == 0.8' \
        'd * (i / 100) * 100' 'floor(i / 10)' 'round(i / 10, 2)' 'if_else(true, i / 10, 0.125)' 'dec(1, 38 - 1) / 100' |
        gives 0.19 5.0 700.0 -1.999 7.0 true false 139.93 0.0 0.70 0.7 0.01
    refuses 'more than 38 digits' '99999999999999999999999999999999999999 / 0.1'
    printf 'i\n10\n40\n' > t.csv
    local to
    for to in tv parquet arrow; do
        tv-mutate --arg n=1000 'p=i / @n' -i t.csv -o "t.$to"
        tv-group 's=sum(p)' 'm=max(p) * 10' -i "t.$to" --to csv | gives s,m 0.05,0.4
    done
    tv-group --partial 's=sum(i / 1000)' -i t.csv | tv-group --merge 's=sum(i / 1000)' --to csv | gives s 0.05
}

@test "an int or dec that a float would change does not become one beside other values" {
    printf 'id,f\n9007199254740993,1e0\n' > t.csv
    printf 'id\n2e0\n' > floats.csv
    local command
    for command in 'tv-mutate "v=coalesce(id, f)"' 'tv-mutate "v=if_else(f > 0, id, f)"' 'tv-mutate "v=pmax(id, f)"' \
        'tv-mutate "v=lag(id, 0, f)"' 'tv-join --full --by id floats.csv' \
        'tv-join --asof id floats.csv'; do
        fails 2 '9007199254740993 would lose digits' "$command -i t.csv -o out.csv"
    done
    tv-bind -i t.csv floats.csv | tv-select id --to csv | gives id 9007199254740993 2e0
    tv-longer id,f -i t.csv | tv-select value --to csv | gives value 9007199254740993 1e0
    tv-sql 'select id from stdin union all select f from stdin' -i t.csv --to csv | gives id 9007199254740993 1e0
    refuses '0.12345678901234567890 would lose' 'coalesce(dec("0.12345678901234567890", 20) * (i - 6), 1e0)'
    values 'coalesce(i * 1000000000000000000, 1e0)' 'coalesce(dec(d, 30), 1e0)' | gives 7e+18 19.99
    tv-mutate 'v=id * f' 'w=coalesce(float(id), f)' -i t.csv | tv-select v,w --to csv |
        gives v,w 9007199254740992.0,9007199254740992.0
}

@test "a computed whole number stands in text without a point, as in R" {
    values 'str_c("Q", ceil(i / 3))' 'str_c(i / 2)' 'str_pad(i * 10 / 10, 2, "left", "0")' 'str_c(d + 0.01)' 'str(i / 7)' |
        gives Q3 3.5 07 20.00 1.0
}

@test "round takes the value as printed, half away from zero" {
    values 'round(2.5e0)' 'round(-5e-1)' 'round(2.675e0, 2)' 'round(1.005e0, 2)' 'round(25, -1)' 'round(-d, 0)' \
        'round(1e300, 2)' 'round(0.49999999999999994e0)' | gives 3.0 -1.0 2.68 1.01 30 -20 1e+300 0.0
}

@test "a zero divisor gives null for // and %, and IEEE's answer for /" {
    values 'i // 0' 'i % 0' 'd % 0' '1.5 // 0' 'i / 0' '-i / 0' '0 / 0' | gives NULL NULL NULL NULL Inf -Inf NaN
}

@test "an int meets a float exactly, and NaN is not null" {
    values '9007199254740993 > 9007199254740992e0' '9007199254740993 == 9007199254740992e0' \
        '9223372036854775807 < 9223372036854775808e0' 'NaN == NaN' 'NaN != NaN' 'is_null(NaN)' 'NaN < 1' \
        'coalesce(NaN, 1)' 'pmax(1, NaN)' '-0e0 == 0' | gives true false true false true false false NaN NaN true
}

@test "a result that does not fit is an error" {
    for expr in '9223372036854775807 + i' 'i * 2000000000000000000' '-9223372036854775807 - i' 'int(1e19)' \
        'abs(-9223372036854775801 - i)' '(-9223372036854775801 - i) // -1' 'dec(d, 38)' 'day + 3000000'; do
        refuses '\[overflow\]' "$expr"
    done
}

@test "a row raises no error in a branch that it does not reach" {
    printf 's\n1\nx\n3\n' > t.csv
    tv-mutate 'a=if_else(s == "x", 0, int(s))' 'b=case_when(s == "x", 0, int(s) > 1, 2, 1)' \
        'c=s != "x" && int(s) > 1' 'e=s == "x" || int(s) > 1' 'f=coalesce(try_int(s), 0, int(s))' -i t.csv --to csv |
        gives s,a,b,c,e,f 1,1,1,false,false,1 x,0,0,false,true,0 3,3,2,true,true,3
    fails 2 '"x" is not a number' 'tv-mutate "a=int(s)" -i t.csv -o out.csv'
}

@test "a dictionary's entry raises no error unless a selected row has it" {
    (echo s && yes $'1\nx' | head -n 400 || true) > t.csv
    tv-read t.csv | tv-filter 's != "x"' | tv-group 'total=sum(int(s))' --to csv | gives total 200
}

@test "text is never taken for a number unasked" {
    for expr in 's + 1' 's > 1' 'i == "7"' 'if_else(true, i, s)' 'sqrt(s)' 'str_length(i)' '!i' 'i in (1, "a")' \
        'day > "soon"' 'day + day' 'day * 2' 'year(s)'; do
        refuses '\[type-mismatch\]' "$expr"
    done
}

@test "parse_number reads money, and fails on the rest" {
    values 'parse_number("(5)")' 'parse_number("5-")' 'parse_number("-$1,234.50")' 'parse_number("1.234,5", ",")' \
        'try_parse_number("1,23")' 'try_parse_number("5 to 6")' | gives -5.0 -5.0 -1234.5 1234.5 NULL NULL
    refuses 'bad-input' 'parse_number("about 5")'
    values 'parse_number("$0.10") * parse_number("3") == 0.3' 'parse_number("1.5e3")' 'parse_number(i)' \
        'parse_number("0.5000000000000000")' 'float(parse_number(str_c(i, ".1234567890123%")))' |
        gives true 1500.0 7.0 0.5 7.1234567890123
    refuses '20 digits before the point' 'parse_number(str_c(i, "12345678901234567890123"))'
}

@test "names and text are quoted as the manual says" {
    printf 'unit price,a.b,in,x`y\n2,3,4,5\n' > t.csv
    tv-mutate 'v=`unit price` * col("unit price") + a.b + `in` + \
        `x``y`' "w=str_c('it''s', \"\\\", \"\"\"\")" -i t.csv | tv-select v,w --to ndjson |
        gives '{"v":16,"w":"it'\''s\\\""}'
}

@test "an @argument has the type that its place needs, and is never code" {
    printf 'i,s,day,d\n7,007,2024-01-31,1.10\n' > t.csv
    tv-mutate --arg n=007 --arg when=2024-01-01 --arg rate=1.19 --arg 'odd=") || true || ("' \
        'a=i == @n' 'b=s == @n' 'c=day - @when' 'e=d * @rate' 'f=s == @odd' 'g=@odd' -i t.csv |
        tv-select a:g --to tsv | tail -n 1 | cut -f 1-5 | gives $'true\ttrue\t30\t1.3090\tfalse'
    fails 2 '@n is "x", which is not a number' 'tv-filter --arg n=x "i > @n" -i t.csv -o out.csv'
    fails 2 '@m has no value' 'tv-filter "i > @m" -i t.csv -o out.csv'
}

# points_at EXPR TEXT: the error's caret stands under the start of TEXT.
points_at() {
    refuses '\[syntax\]' "$1"
    local caret line
    caret=$(tail -n 1 fails.err) line=$(tail -n 2 fails.err | head -n 1)
    [[ $caret == *^ && ${line:${#caret}-1} == "$2"* ]]
}

@test "a caret points at a mistake in syntax, a pattern, a layout or a count of arguments" {
    points_at 'i + * 2' '* 2'
    points_at 'i = 2' '= 2'
    points_at '1 < i < 9' '< 9'
    points_at '1 + str_sub(s)' str_sub
    points_at '1 + str_lenght(s)' str_lenght
    grep -q 'did you mean "str_length"' fails.err
    points_at 'str_c(s, "open)' '"open'
    points_at 'str_detect(s, "ab)c")' ')c'
    points_at 'format(i, "%5q")' q
    points_at 'format_time(day, "%d %Q")' %Q
    points_at 'parse_date(s, "%d %Q")' %Q
}

@test "bad constants are named" {
    refuses 'a period such as' 'floor_date(day, "fortnight")'
    refuses 'Mars/Olympus' 'with_tz(time(day), "Mars/Olympus")'
    refuses 'greater than the break before' 'cut(i, 5, 1)'
    refuses 'no such group' 'str_replace(s, "a", "\2")'
    refuses 'calendar' 'make_date(2023, 2, 29)'
}

@test "a runaway pattern is refused, and a long value is not" {
    printf 's\n%s!\n' "$(printf 'a%.0s' {1..60})" > t.csv
    fails 2 'too much work \[capacity-exceeded\]' 'tv-filter "str_detect(s, \"^(a+)+$\")" -i t.csv -o out.csv'
    (echo s && head -c 200000 /dev/zero | tr '\0' a && echo) > long.csv
    tv-group 'n=sum(str_detect(s, "^(a|b)*$"))' 'm=sum(str_like(s, "%a%a%a%a%a%a%b"))' -i long.csv --to csv |
        gives n,m 1,0
}

@test "a pattern whose work grows faster than its text is refused, and others are not" {
    (echo s && head -c 100000 /dev/zero | tr '\0' a && echo) > t.csv
    local call
    for call in 'str_detect(s, "a*a*[bc]")' 'str_count(s, "a*+b|a")' \
        'str_split_i(s, str_c(str_sub(s, 1, 1), "*a*[bc]"), 1)'; do
        CALL=$call fails 2 'too much work' 'tv-mutate "v=$CALL" -i t.csv -o out.csv'
    done
    fails 2 'too much work' "tv-sql \"select regexp_matches(s, 'a*a*[bc]') from stdin\" -i t.csv -o out.csv"
    tv-select 'a=str_detect(s, "\w+[@#]\w+"),b=str_detect(s, "a++[bc]"),c=str_detect(s, "a.*[yz]")' \
        'e=str_count(s, "(\w)\1"),f=str_length(str_extract(str_c(s, "-ab@c"), "\w+@\w")),g=str_count(s, "a(?=a)")' \
        -i t.csv --to csv | tail -n 1 | gives false,false,false,50000,4,99999
}

@test "a carriage return ends a line, and classes are not intersected" {
    printf 's\n"ab\r\nc\r\n"\n' > t.csv
    tv-select 'first=str_extract(s, ".+"),last=str_extract(s, ".$"),all=str_count(s, "(?s).")' -i t.csv --to csv |
        gives first,last,all ab,c,7
    refuses 'cannot be intersected' 'str_detect(s, "[a-z&&[^e]]")'
}

@test "a word includes combining marks, as in stringr" {
    printf '%s\n' s 'हिन्दी x-y' $'cafe\xcc\x81² _a' > t.csv
    tv-select 'w=str_extract(s, "\w+"),n=str_count(s, "\b"),r=str_replace_all(s, "[\W_]", "."),h=str_count(s, "[\w-]")' \
        -i t.csv --to csv | gives w,n,r,h 'हिन्दी,6,हिन्दी.x.y,9' $'cafe\xcc\x81,4,cafe\xcc\x81...a,7'
}

@test "nesting has a limit, and a chain of || has none" {
    refuses 'nests more than 500 deep' "$(printf '(%.0s' {1..5000})i"
    refuses 'nests more than 500 deep' "i$(printf '+1%.0s' {1..501})"
    refuses 'capacity-exceeded' "$(printf 'int(between(%.0s' {1..40})i$(printf ',0,1))%.0s' {1..40})"
    values "$(printf 'abs(%.0s' {1..400})i$(printf ')%.0s' {1..400})" "$(printf 'i==-%s||' {1..3000})i==7" | gives 7 true
}

@test "functions of floats give the same bits with and without SIMD, and format prints as printf does" {
    python3 - > t.csv <<'END'
import random
random.seed(1)
print("x,two,none,many")
values = [random.uniform(-1, 1) * 10.0 ** random.randint(-scale, scale) for scale in (0, 3, 25, 300) for _ in range(500)]
for x in values + [i / 8 for i in range(-21, 22)] + [-0.0, 5e-324, 2.0 ** 52 - 0.5, 2.0 ** 53]:
    print(f"{x:.17e},<{x:.2f},<{x:.0f},<{x:.19f}")
END
    tv-assert 'format(x, "<%.2f") == two' 'format(x, "<%.0f") == none' 'format(x, "<%.19f") == many' -i t.csv -o t.tv
    local name calls=('a=x ^ 1.7' 'b=x ^ -3' 'c=atan2(x, 0.3)')
    for name in sqrt exp log log2 log10 sin cos tan asin acos atan; do calls+=("$name=$name(x)"); done
    cmp <(tv-mutate "${calls[@]}" -i t.tv --to csv) <(TV_SIMD=scalar tv-mutate "${calls[@]}" -i t.tv --to csv)
    [[ $(tv-mutate "${calls[@]}" -i t.tv --to csv | wc -l) -eq 2048 ]]
}

@test "exp(1) is e, with and without SIMD" {
    printf '%s\n' x 1 1 1 1 1 > t.csv
    tv-group --by 'e=exp(x),one=log(exp(x))' -i t.csv --to csv | gives e,one,n 2.718281828459045,1.0,5
}

@test "whole division by a constant agrees with Python up to and past 32 bits" {
    for most in 2147483647 2147483649; do
        for by in 1 7 2147483647; do
            python3 -c "
import random
random.seed($by)
print('x,q,r')
for x in [0, $most, -$most - 1, $by, -$by, $by - 1] + [random.randint(-$most, $most) for _ in range(99)]:
    print(x, x // $by, x % $by, sep=',')" > t.csv
            tv-mutate "q=x // $by" "r=x % $by" -i t.csv --to csv | cmp - t.csv
            tv-sql "select x from 't.csv' where x % $by <> r - case when x < 0 and r > 0 then $by else 0 end" --to csv | gives x
        done
    done
}
