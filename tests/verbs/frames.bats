#!/usr/bin/env bats
# Frames, and the clauses of SQL's aggregates. Written answers are DuckDB's.
load ../helper

tables() {
    printf '%s\n' id,g,x,day 1,a,10,2024-01-30 2,a,,2024-01-31 3,a,30,2024-02-29 4,b,20,2024-03-01 \
        5,b,20,2024-03-31 6,b,,2024-04-01 > t.csv
}

sql() {
    tables
    tv-sql -t t=t.csv "$1" | tv-write --no-header | paste -sd' '
}

@test "made-up frames and aggregates agree with a plain model" {
    python3 "$ROOT/tests/models/frames_model.py" 1 120
}

@test "a named window may build on another, and serves ORDER BY" {
    sql 'select sum(x) over b, sum(x) over (a order by id desc) from t
        window a as (partition by g), b as (a order by id rows 1 preceding)' |
        gives '10,40 10,30 30,30 20,40 40,20 20,'
    sql 'select id from t window w as (order by id rows 1 preceding) order by count(x) over w, id' |
        gives '1 2 3 6 4 5'
    fails 2 'no window "v"' "tv-sql -t t=t.csv 'select sum(x) over v from t window w as ()'"
    fails 2 'no window "w"' "tv-sql -t t=t.csv 'select (select sum(x) over w from t) from t window w as ()'"
    fails 2 'has its ORDER BY already' \
        "tv-sql -t t=t.csv 'select sum(x) over (w order by x) from t window w as (order by id)'"
}

@test "lag and lead skip nulls when asked to" {
    sql 'select lag(x ignore nulls) over w, lead(x, 2, 0 ignore nulls) over w from t window w as (order by id)' |
        gives ',20 10,20 10,20 30,0 20,0 20,0'
}

@test "the rarer aggregates and WITHIN GROUP" {
    sql 'select count_if(x > 10), product(distinct x), mad(x) filter (id > 1), covar_pop(x, id), regr_slope(x, id),
        regr_count(x, id), max_by(id, x), mode() within group (order by g desc),
        percentile_cont(0.25) within group (order by x desc), median(day) from t' |
        gives '3,6000.0,0.0,5.0,2.2857142857142856,4,3,b,22.5,2024-02-29T12:00:00'
}

@test "what a frame cannot do is refused by name" {
    tables
    while IFS='|' read -r pattern call; do
        fails 2 "$pattern" "tv-sql -t t=t.csv 'select $call from t'"
    done <<'END'
computed for each row is not supported|sum(x) over (order by id rows id preceding)
product over a moving frame is not supported|product(x) over (order by id)
distinct pairs is not supported|corr(distinct x, id) over (order by id)
needs exactly one key|sum(x) over (order by id, x range 1 preceding)
needs dates or times|sum(x) over (order by id range interval 1 day preceding)
must be a whole number|sum(x) over (order by id rows 1.5 preceding)
FILTER is not supported|abs(x) filter (where id > 1)
IGNORE NULLS is not supported|sum(x ignore nulls) over ()
END
    fails 2 'needs an aggregate first' "tv-mutate -i t.csv 'y=over_rows(x, -1, 0)'"
    fails 2 'id is no order for first' "tv-group -i t.csv 'y=first(x, id)'"
}

@test "a large value leaves no trace in a sum, and the first overflow in row order is reported" {
    printf '%s\n' x 1e300 1e0 Inf 2e0 3e0 | tv-mutate 's=over_rows(sum(x), 0, 1)' | tv-select s |
        tv-write --no-header | gives 1e+300 Inf Inf 5.0 3.0
    printf '%s\n' k,x 4,9223372036854775807 3,1 2,9223372036854775807 1,1 > t.csv
    for memory in 1G 1K; do
        TV_MEMORY=$memory fails 2 'row 1.*overflow' "tv-mutate -i t.csv 's=over_rows(sum(x), -1, 0, k)' -o o.csv"
    done
}

@test "wide frames take no longer, and spill to the same bytes" {
    (echo k && seq 60000) > t.csv
    for memory in 1G 2M; do
        TV_MEMORY=$memory tv-mutate -i t.csv 'a=over_rows(min(k), 1, Inf)' 'b=over_range(sum(k), -30000, 30000, k)' \
            'c=over_rows(median(k), -4000, 0, desc(k))' |
            tv-assert 'k == 60000 || a == k + 1' 'c == (k + pmin(k + 4000, 60000)) / 2' \
                '2 * b == (pmax(k - 30000, 1) + pmin(k + 30000, 60000)) * (pmin(k, 30001) + pmin(60000 - k, 30000))' \
                -o o.tv
    done
}

@test "why gives the rows of a frame" {
    tables
    why() {
        tv-audit why "$1" "tv-sql -t t=t.csv 'select sum(x) over ($2) from t'" | tv-select row |
            tv-write --no-header | paste -sd' '
    }
    why 3 'order by id desc rows between 1 preceding and 2 following' | gives '1 2 3 4'
    why 4 'partition by g order by x groups between 1 following and 1 following' | gives '4 6'
    why 4 'order by day range interval 2 day preceding' | gives '3 4'
    tv-audit why-not t.csv:1 "tv-mutate -i t.csv 's=over_rows(sum(x), -1, 0, desc(id))' | tv-filter 'id == 2'" |
        grep -q filter
}

@test "the printed commands give the same frames" {
    tables
    query="select count(distinct x) filter (id > 1) over (order by day desc nulls first range between
        interval 1 month preceding and current row exclude current row) n from 't.csv'"
    bash -c "$(tv-sql --pipeline "$query")" | tv-write --no-header | paste -sd' ' | gives '1 1 1 1 0 0'
}

@test "a function that no frame takes is refused by its name" {
    printf '%s\n' x 1 > t.csv
    fails 2 'skewness is not supported over a frame' "tv-mutate 'y=over_rows(skewness(x), -2, 0)' -i t.csv"
    fails 2 'kurtosis is not supported over a frame' "tv-mutate 'y=over_range(kurtosis(x), -2, 0, x)' -i t.csv"
    fails 2 'needs an aggregate first, not cume_dist' "tv-mutate 'y=over_rows(cume_dist(x), -2, 0)' -i t.csv"
}
