#!/usr/bin/env bats
# Text that is nearly CSV.
load ../helper

@test "a separator at the end of each row starts no field" {
    printf '%s\n' k,v a,1, b,, c,3 | tv-write | gives k,v a,1 b, c,3
    printf '%s\n' '1|a|' '2|b|' | tv-write --names n,k | gives n,k 1,a 2,b
    fails 2 'line 102.*3 fields, not 2' '{ echo k,v; yes a,1, | head -n 100; echo a,1,2; } | tv-write'
}

@test "R's row names are a column, where something shows that they are" {
    printf '%s\n' '"mpg","cyl"' '"Fiat",32.4,4' '"Ford",15.8,8' | tv-write -q | gives X1,mpg,cyl Fiat,32.4,4 Ford,15.8,8
    printf 'a\tb\ng1\t1\t2\ng2\t3\t4\n' | tv-write -q | gives X1,a,b g1,1,2 g2,3,4
    printf '%s\n' '"x"' '"1" 5' '"2" 6' | tv-read -q --sep ' ' --to csv | gives X1,x 1,5 2,6
    fails 2 '3 fields, not 2' "printf '%s\n' name,age Doe,Jane,5 Roe,Ann,6 | tv-write"
    fails 2 '3 fields, not 2' "printf 'a\tb\ng\t1\t2\ng\t3\t4\n' | tv-write"
}

@test "3., .5 and exponents past a float's range are numbers, and are written as typed" {
    printf '%s\n' x,p 3.,5e-1029 .5,-1.5E+999 12,0.25 > a.csv
    tv-write -i a.csv | cmp - a.csv
    tv-group -i a.csv 'x=sum(x)' 'zero=sum(p == 0)' 'least=min(p + 0)' --to csv | gives x,zero,least 15.5,1,-Inf
    printf '%s\n' code 12e999 13e5 | tv-write --to ndjson | gives '{"code":"12e999"}' '{"code":"13e5"}'
}

@test "any number of ## lines above the header are skipped" {
    { seq -f '##INFO=<ID=%g,Number=1,Description="a, b">' 30000; printf '#CHROM\tPOS\nx\t1\n'; } > a.vcf
    tv-write -i a.vcf 2> note | gives '#CHROM,POS' x,1
    grep -q '30000 lines' note
    printf '%s\n' '##a,b' '##c,1' | tv-read --skip 0 | tv-write | tv-write | gives '"##a",b' '##c,1'
}

@test "--escape reads what Python writes with one, at any size of piece" {
    python3 - <<'END'
import csv, random
rng = random.Random(1)
rows = [["a", "b"]] + [["t" + "".join(rng.choices('x,"\\\n', k=rng.randrange(4))) + "z" for _ in "ab"] for _ in range(400)]
for name, quoting in ("quoted", csv.QUOTE_ALL), ("bare", csv.QUOTE_NONE):
    csv.writer(open(name, "w"), quoting=quoting, doublequote=False, escapechar="\\").writerows(rows)
csv.writer(open("plain", "w"), lineterminator="\n").writerows(rows)
END
    for file in quoted bare; do
        for rows in 2 8192; do TV_BATCH_ROWS=$rows tv-write --escape "\\" -i "$file" | cmp - plain; done
    done
    printf '%s\n' 'path,n' 'C:\temp,\N' '\"a,1' | tv-write --escape "\\" | gives path,n 'C:\temp,' '"""a",1'
    fails 2 'cannot be an escape' 'tv-read plain --escape ab'
}

@test "--names names a file without a header, or with --header replaces one" {
    printf '%s\n' 1,2 3,4 > a.csv
    # shellcheck disable=SC2016
    tv-select b -i a.csv --names '`a,z`,b' --type b=str --to ndjson | gives '{"b":"2"}' '{"b":"4"}'
    tv-read a.csv --names x,y --header --to csv | gives x,y 3,4
    tv-sql 'select y from stdin' -i a.csv --names x,y --to csv | gives y 2 4
    fails 2 'has 2 columns, and --names gives 3' 'tv-read a.csv --names x,y,z'
    fails 2 'duplicate-column' 'tv-read a.csv --names x,x'
}

@test "--decimal on output changes numbers alone" {
    printf '%s\n' d,f,v,s 1.50,1.5e-7,3.9,a.b 2.00,NaN,3.10,1.5 > a.csv
    tv-write -i a.csv --sep ';' --decimal , | gives 'd;f;v;s' '1,50;1,5e-7;3,9;a.b' '2,00;NaN;3,10;1.5'
    tv-select d -i a.csv | tv-write --decimal , | gives d '"1,50"' '"2,00"'
    fails 2 '--decimal has no meaning' 'tv-write -i a.csv --decimal , --to json'
}
