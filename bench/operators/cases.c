#include "cases.h"

#define INT_FILTER "tv-filter 'id >= 50000'"
#define FLOAT_FILTER "tv-filter 'value >= 50'"
#define TEXT_FILTER "tv-filter 'region == \"region_1\"'"
#define COUNT "tv-group --by category"
#define THREE " 'n=n()' 'total=sum(value)' 'mean=mean(value)'"
#define JOIN "tv-join --by category right"
#define SELECTION .selection_is_enough = true
#define SHUFFLED .shape.shuffled = true

const struct operator_case cases[] = {
    {"filter int", INT_FILTER, 50000, SELECTION},
    {"filter int, materialised", INT_FILTER, .n_expected = 50000},
    {"filter float", FLOAT_FILTER, 50000, SELECTION},
    {"filter float, materialised", FLOAT_FILTER, .n_expected = 50000},
    {"filter text", TEXT_FILTER, 25000, SELECTION},
    {"filter text, materialised", TEXT_FILTER, .n_expected = 25000},
    {"filter int, 1M rows", "tv-filter 'id >= 500000'", 500000, .shape.n_rows = 1000000, SELECTION},
    {"filter int, 1M rows, materialised", "tv-filter 'id >= 500000'", 500000, .shape.n_rows = 1000000},
    {"filter int, int", INT_FILTER " | tv-filter 'id < 75000'", 25000, SELECTION},
    {"filter int, text", INT_FILTER " | " TEXT_FILTER, 12500, SELECTION},
    {"filter text, text", TEXT_FILTER " | tv-filter 'category == \"cat_5\"'", 1000, SELECTION},

    {"group 4, count", "tv-group --by region", .n_expected = 4},
    {"group 4, five aggregates", "tv-group --by region" THREE " 'low=min(value)' 'high=max(value)'",
     .n_expected = 4},
    {"group 100, three aggregates", COUNT THREE, .n_expected = 100},
    {"group 10,000, count", COUNT, 10000, .shape.n_categories = 10000},
    {"group 10,000, three aggregates", COUNT THREE, 10000, .shape.n_categories = 10000},

    {"sort float", "tv-sort value", .n_expected = 100000},
    {"sort int", "tv-sort id", .n_expected = 100000},
    {"sort text", "tv-sort category", .n_expected = 100000},
    {"sort two keys", "tv-sort region value:desc", .n_expected = 100000},
    {"sort float, shuffled", "tv-sort value", 100000, SHUFFLED},
    {"sort int, shuffled", "tv-sort id", 100000, SHUFFLED},
    {"sort text, shuffled", "tv-sort category", 100000, SHUFFLED},
    {"sort two keys, shuffled", "tv-sort region value:desc", 100000, SHUFFLED},

    {"join to 100", JOIN, 100000, .n_right = 100},
    {"join to 1,000", JOIN, 100000, .n_right = 1000},
    {"join left", JOIN " --left", 100000, .n_right = 50},

    {"filter, group, sort", INT_FILTER " | " COUNT THREE " | tv-sort total:desc", .n_expected = 100},
    {"filter, mutate, group", INT_FILTER " | tv-mutate 'value=value * 2' | " COUNT THREE, .n_expected = 100},
    {"join, filter, group", JOIN " | tv-filter 'id.x >= 50000' | " COUNT " 'total=sum(value.x * value.y)'",
     100, .n_right = 100},

    {"filter, 10K rows", TEXT_FILTER, 2500, .shape.n_rows = 10000},
    {"filter, 1M rows", TEXT_FILTER, 250000, .shape.n_rows = 1000000},
    {"group, 10K rows", COUNT THREE, 100, .shape.n_rows = 10000},
    {"group, 1M rows", COUNT THREE, 100, .shape.n_rows = 1000000},
    {"filter, 3 columns", INT_FILTER, 50000, .shape.n_columns = 3, SELECTION},
    {"filter, 21 columns", INT_FILTER, 50000, .shape.n_columns = 21, SELECTION},
    {"filter, 101 columns", INT_FILTER, 50000, .shape.n_columns = 101, SELECTION},
    {"group 1,000, count", COUNT, 1000, .shape.n_categories = 1000},
    {"group 50,000, count", COUNT, 50000, .shape.n_categories = 50000},

    {"group 100, plain text", COUNT THREE, 100, .shape.plain = true},
    {"join to 100, plain text", JOIN, 100000, .shape.plain = true, .n_right = 100},
    {"sort text, plain text", "tv-sort category", 100000, .shape.plain = true},
    {"second filter on 1% of rows", "tv-filter 'id < 1000' | " TEXT_FILTER, 250, SHUFFLED, SELECTION},
    {"second filter on 50% of rows", "tv-filter 'id < 50000' | " TEXT_FILTER, 12500, SHUFFLED, SELECTION},
    {"second filter on 99% of rows", "tv-filter 'id < 99000' | " TEXT_FILTER, 24750, SHUFFLED, SELECTION},
};

const size_t n_cases = TV_COUNT(cases);
