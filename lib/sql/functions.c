/* SQL's functions, where their name or meaning is not the engine's. Any other is the engine's own. */
#include "base/suggest.h"
#include "expr/function.h"
#include "sql/binder.h"

#include <strings.h>

/* For a form of two arguments that serves any number of them. */
#define FOLDS TV_ANY_NUMBER

struct meaning {
    const char *names; /* with commas between them; a name with a space is one that the parser makes */
    size_t n_args;
    const char *form; /* NULL for a function of layouts.c */
};

/* Where a substring starts, for a position that may count from the end. */
#define START "if_else(b < 0, str_length(a) + b + 1, b)"
#define LITERALLY(text) "str_c('\\Q', str_replace_all(" text ", '\\\\E', '\\\\E\\\\\\\\E\\\\Q'), '\\E')"
#define POSITION(text, part) \
    "str_length(str_extract(" text ", str_c('(?s)^.*?(?=', " LITERALLY(part) ", ')'))) + 1"
#define FIND(text, part) "if_else(str_detect(" text ", " LITERALLY(part) "), " POSITION(text, part) ", 0)"
#define RUN_OF_B "'[', " LITERALLY("b") ", '\\x{10ffff}]+'"
/* Only NaN differs from itself. */
#define SAME "a == b || b != b && a != a"
#define POSITIVE(x) "require(" x ", !(" x " <= 0))"
#define WHOLE_B "require(b, b == floor(b))"
#define RE2_B "pattern_sql(b)"
#define RE2_C "require(c, str_detect(c, '^(?:[^\\\\]|\\\\[0-9\\\\])*\\z'))"
/* The pattern b with the options of a regexp function: any of c, i and s, and of `more`. */
#define WITH_OPTIONS(given, more)                                                   \
    "str_c(if_else(str_detect(require(" given ", str_detect(" given ", '^[cis" more \
    "]*$')), 'i[^c]*$'), '(?i)', ''), "                                             \
    "if_else(str_detect(" given ", 's'), '(?s)', ''), " RE2_B ")"
#define SPACE "\\p{Zs}"
/* RE2's replacements are the engine's. In a plain one, a backslash stands for itself. */
#define PLAIN_C "str_replace_all(c, '\\\\', '\\\\\\\\')"

static const struct meaning scalars[] = {
    {"is same", 2, "coalesce(" SAME ", is_null(a) && is_null(b))"},
    {"is in list", 2, "list_contains(b, a)"},
    /* Unlike IN, it is null where a null item leaves the answer open. */
    {"is any item", 2,
     "coalesce(list_length(b), 0) > 0 && "
     "(list_contains(b, a) || case_when(!is_null(list_get(list_sort(b), -1)), false))"},
    {"is like", 2, "str_like(a, b, '')"},
    {"is like", 3, "str_like(a, b, c)"},
    {"is ilike", 2, "str_like(lower_sql(a), lower_sql(b), '')"},
    {"is ilike", 3, "str_like(lower_sql(a), lower_sql(b), lower_sql(c))"},
    {"as int", 1, "int(dec(int_digits_sql(a), 0))"},
    {"as try_int", 1, "try_int(try_dec(int_digits_sql(a), 0))"},
    {"as dec", 2, "dec(digits_sql(a), b)"},
    {"as try_dec", 2, "try_dec(digits_sql(a), b)"},
    {"as float", 1, "float(digits_sql(a))"},
    {"as try_float", 1, "try_float(digits_sql(a))"},
    {"as str,as try_str", 1, "str_sql(a)"},
    {"as date", 1, "date_sql(a)"},
    {"as try_date", 1, "try_date_sql(a)"},
    {"ifnull,nvl", 2, "coalesce(a, b)"},
    {"nullif", 2, "case_when(" SAME ", null, a)"},
    {"if,iif", 3, "case_when(a, b, c)"},
    {"greatest", FOLDS, "coalesce(pmax(a, b), a, b)"},
    {"least", FOLDS, "coalesce(pmin_sql(a, b), a, b)"},

    {"round", 2, "round_sql(a, b)"},
    {"ceiling", 1, "ceil(a)"},
    {"trunc", 1, "if_else(a < 0, ceil(a), floor(a))"},
    {"sign", 1, "case_when(is_nan(a), 0, sign(a))"},
    {"sqrt", 1, "sqrt(require(a, !(a < 0)))"},
    {"ln", 1, "log(" POSITIVE("a") ")"},
    {"log,log10", 1, "log10(" POSITIVE("a") ")"},
    {"log2", 1, "log2(" POSITIVE("a") ")"},
    {"log", 2, "log(" POSITIVE("b") ", require(a, !(a <= 0) && a != 1))"},
    {"asin", 1, "asin(require(a, !(abs(a) > 1)))"},
    {"acos", 1, "acos(require(a, !(abs(a) > 1)))"},
    {"power,pow", 2, "a ^ b"},
    {"mod", 2, "remainder(a, b)"},
    {"pi", 0, "3.141592653589793e0"},
    {"isnan", 1, "is_nan(a)"},
    {"isinf", 1, "abs(float(a)) == Inf"},
    {"isfinite", 1, "abs(float(a)) < Inf"},
    {"degrees", 1, "a * (180 / 3.141592653589793e0)"},
    {"radians", 1, "a * (3.141592653589793e0 / 180)"},
    {"cot", 1, "1 / tan(a)"},
    {"even", 1, "sign(a) * 2 * ceil(abs(float(a)) / 2)"},
    {"trunc", 2,
     "if_else(abs(round(a, b)) > abs(a), round(a, b) - sign(a) * dec(10 ^ -b, pmax(b, 0)), round(a, b))"},
    {"octet_length", 1, "strlen(a)"},
    {"bit_length", 1, "8 * strlen(a)"},
    {"reverse", 1, "str_reverse(a)"},
    {"repeat", 2, "str_dup(a, b)"},
    {"ascii", 1, "pmax(unicode(a), 0)"},
    {"ord", 1, "unicode(a)"},
    {"editdist3", 2, "levenshtein(a, b)"},
    {"printf", 2, "format(b, a)"},
    {"regexp_escape", 1, "str_escape(a)"},

    {"length,len", 1, "length_sql(a)"},
    {"char_length,character_length", 1, "str_length(a)"},
    {"array_length", 1, "list_length(a)"},
    {"array_length", 2, "require(list_length(a), b == 1)"},
    {"list_extract,list_element,array_extract", 2, "list_get(a, b)"},
    {"list_has,array_contains,array_has", 2, "list_contains(a, b)"},
    {"list_indexof,array_position", 2, "list_position(a, b)"},
    {"list_avg", 1, "list_mean(a)"},
    {"array_to_string", 2, "list_join(a, b)"},
    {"array_slice", 3, "list_slice(a, b, c)"},
    {"list_cat,array_concat,array_cat", 2, "list_concat(a, b)"},
    {"flatten", 1, "list_flatten(a)"},
    {"string_split,str_split,string_to_array,split", 2, "str_split(a, " LITERALLY("b") ")"},
    {"regexp_split_to_array,string_split_regex", 2, "str_split(a, " RE2_B ")"},
    {"upper,ucase", 1, "upper_sql(a)"},
    {"lower,lcase", 1, "lower_sql(a)"},
    {"concat", FOLDS, "str_c(coalesce(str_sql(a), ''), coalesce(str_sql(b), ''))"},
    {"substr,substring", 2, "str_sub(a, b)"},
    {"substr,substring", 3,
     "str_sub(a, pmax(" START " + pmin(c, 0), 1), pmax(" START " + pmax(c, 0) - 1, 0))"},
    {"left", 2, "str_sub(a, 1, if_else(b < 0, b - 1, b))"},
    {"right", 2, "str_sub(a, if_else(b < 0, 1 - b, -b), if_else(b == 0, 0, -1))"},
    {"trim", 1, "str_replace_all(a, '^" SPACE "+|(?<!" SPACE ")" SPACE "+\\z', '')"},
    {"ltrim", 1, "str_replace(a, '^" SPACE "+', '')"},
    {"rtrim", 1, "str_replace(a, '(?<!" SPACE ")" SPACE "+\\z', '')"},
    {"trim", 2, "str_replace_all(a, str_c('^', " RUN_OF_B ", '|', " RUN_OF_B ", '+(*SKIP)\\z'), '')"},
    {"ltrim", 2, "str_replace(a, str_c('^', " RUN_OF_B "), '')"},
    {"rtrim", 2, "str_replace(a, str_c(" RUN_OF_B ", '+(*SKIP)\\z'), '')"},
    {"lpad", 3, "str_sub(str_pad_sql(a, b, 'left', c), 1, pmax(b, 0))"},
    {"rpad", 3, "str_sub(str_pad_sql(a, b, 'right', c), 1, pmax(b, 0))"},
    {"replace", 3, "if_else(b == '' && !is_null(c), a, str_replace_all(a, " LITERALLY("b") ", " PLAIN_C "))"},
    {"contains", 2, "str_detect(a, " LITERALLY("b") ")"},
    {"starts_with,prefix", 2, "str_sub(a, 1, str_length(b)) == b"},
    {"ends_with,suffix", 2, "str_ends(a, " LITERALLY("b") ")"},
    {"instr,strpos", 2, FIND("a", "b")},
    {"position", 2, FIND("b", "a")},
    {"split_part", 3,
     "case_when(is_null(str_c(a, b, c)), null, c == 0, '', b == '', str_sub(a, c, c), "
     "coalesce(str_split_i(a, " LITERALLY("b") ", c), ''))"},
    {"regexp_matches,regexp_like", 2, "str_detect(a, " RE2_B ")"},
    {"regexp_replace", 3, "str_replace(a, " RE2_B ", " RE2_C ")"},
    {"regexp_matches,regexp_like", 3, "str_detect(a, " WITH_OPTIONS("c", "") ")"},
    {"regexp_full_match", 2, "str_detect(a, str_c('^(?:', " RE2_B ", ')\\z'))"},
    {"regexp_replace", 4,
     "if_else(str_detect(d, 'g'), str_replace_all(a, " WITH_OPTIONS(
         "d", "g") ", " RE2_C "), str_replace(a, " WITH_OPTIONS("d", "g") ", " RE2_C "))"},
    {"regexp_extract", 2, "if_else(str_detect(a, " RE2_B "), str_extract(a, " RE2_B "), '')"},
    {"regexp_extract", 3,
     "if_else(str_detect(a, " RE2_B "), coalesce(str_extract(a, " RE2_B ", c), ''), '')"},

    {"dayofmonth", 1, "day(a)"},
    {"dayofweek,weekday", 1, "wday(a) - 1"},
    {"isodow", 1, "(wday(a) + 5) % 7 + 1"},
    {"dayofyear", 1, "yday(a)"},
    {"second", 1, "int(second(a))"},
    {"epoch", 1, "float(time(a))"},
    {"week,weekofyear", 1, "isoweek(a)"},
    {"yearweek", 1, "isoyear(a) * 100 + isoweek(a)"},
    {"decade", 1, "year(a) // 10"},
    {"century", 1, "(year(a) + 99) // 100"},
    {"millisecond", 1, "int(second(a) * 1000)"},
    {"microsecond", 1, "int(second(a) * 1000000)"},
    {"dayname", 1, "format_time(a, '%A')"},
    {"monthname", 1, "format_time(a, '%B')"},
    {"last_day", 1, "make_date(year(a), month(a), days_in_month(a))"},
    {"epoch_ms", 1, "epoch_sql(a, 3)"},
    {"epoch_us,make_timestamp", 1, "epoch_sql(a, 6)"},
    {"to_timestamp", 1, "time(a)"},
    {"make_date", 1, "date(a)"},
    {"current_date", 0, "today()"},
    {"now,current_timestamp,get_current_timestamp,localtimestamp", 0, "with_tz(now(), 'UTC')"},
    {"try_strptime", 2, NULL},
    {"make_timestamp", 6, "make_time(a, b, c, d, e, f)"},
    {"strftime", 2, NULL},
    {"strptime", 2, NULL},
};

/* A substring at written positions from 1 up needs no care for the others. */
static const struct meaning plain_substring = {"substr,substring", 3, "str_sub(a, b, b + c - 1)"};

#define VAR_POP(x) "if_else(count(" x ") == 1, 0.0, var(" x ") * (count(" x ") - 1) / count(" x "))"
#define PAIRED(x, y) "case_when(!is_null(" y "), " x ")"
#define N_PAIRS "count(" PAIRED("a", "b") ")"

static const struct meaning aggregates[] = {
    {"count,count_star", 0, "n()"},
    {"count_if,countif", 1, "sum(a)"},
    {"approx_count_distinct", 1, "n_distinct(a)"},
    {"fsum,kahan_sum,sumkahan", 1, "sum(float(a))"},
    {"product", 1, "last(cumprod(a))"},
    {"geomean,geometric_mean", 1, "exp(mean(log(" POSITIVE("a") ")))"},
    {"weighted_avg,wavg", 2, "weighted_mean(a, b)"},
    {"mad", 1, "quantile_cont(abs(a - quantile_cont(a, 0.5)), 0.5)"},
    {"sem", 1, "sqrt(" VAR_POP("a") " / count(a))"},
    {"covar_pop", 2, "if_else(" N_PAIRS " == 1, 0.0, cov(a, b) * (" N_PAIRS " - 1) / " N_PAIRS ")"},
    {"regr_count", 2, N_PAIRS},
    {"regr_avgx", 2, "mean(" PAIRED("b", "a") ")"},
    {"regr_avgy", 2, "mean(" PAIRED("a", "b") ")"},
    {"regr_slope", 2, "coalesce(slope(a, b), if_else(" N_PAIRS " > 0, NaN, null))"},
    {"regr_intercept", 2, "intercept(a, b)"},
    {"regr_r2", 2, "coalesce(cor(a, b) ^ 2, if_else(is_null(slope(a, b)), null, 1e0))"},
    {"min_by,argmin", 2, "arg_min(a, b)"},
    {"max_by,argmax", 2, "arg_max(a, b)"},
    {"approx_quantile", 2, "quantile_disc(a, b)"},
    {"percentile_cont asc", 2, "quantile_cont(a, b)"},
    {"percentile_cont desc", 2, "quantile_cont(a, 1 - b)"},
    {"percentile_disc asc", 2, "quantile_disc(a, b)"},
    {"percentile_disc desc", 2, "-quantile_disc(-a, b)"},
    {"avg,favg", 1, "mean(a)"},
    {"stddev,stddev_samp", 1, "sd(a)"},
    {"variance,var_samp", 1, "var(a)"},
    {"var_pop", 1, VAR_POP("a")},
    {"stddev_pop", 1, "sqrt(" VAR_POP("a") ")"},
    {"covar_samp", 2, "cov(a, b)"},
    {"corr", 2, "coalesce(cor(a, b), if_else(any(!is_null(a) && !is_null(b)), NaN, null))"},
    {"min", 1, "min_sql(a)"},
    {"median", 1, "quantile_cont(a, 0.5)"},
    {"quantile", 2, "quantile_disc(a, b)"},
    {"bool_and,every", 1, "all(a)"},
    {"bool_or", 1, "any(a)"},
    {"any_value", 1, "first(a)"},
    {"first,arbitrary", 1, "if_else(first(is_null(a)), null, first(a))"},
    {"last", 1, "if_else(last(is_null(a)), null, last(a))"},
    {"list,array_agg", 1, "list_flatten(list(list_of(a)))"}, /* it keeps nulls */
    {"string_agg,group_concat,listagg", 1, "str_flatten(str_sql(a), ',')"},
    {"string_agg,group_concat,listagg", 2, "str_flatten(str_sql(a), b)"},
};

/* What is done with a unit of time: to take it from b, to cut b down to it, to count it from b to c, to add b
 * of it to a, and to count whole ones from b to c. */
enum unit_use { PART, TRUNCATE, DIFFERENCE, ADD, WHOLE_UNITS, N_UNIT_USES };

#define WHOLE(seconds) ("quotient(int(time(c) - time(b)), " seconds ")")
#define MONDAY(x) ("add_days(floor_date(add_days(" x ", -1), 'week'), 1)")
#define CLOCK_UNIT(name, part, count, seconds)                                                            \
    {                                                                                                     \
        name,                                                                                             \
        {                                                                                                 \
            part, "floor_date(b, '" name "')",                                                            \
                "int((floor_date(time(c), '" name "') - floor_date(time(b), '" name "')) / " seconds ")", \
                "time(a) + " count " * " seconds, WHOLE(seconds)                                          \
        }                                                                                                 \
    }

static const struct unit {
    const char *name;
    const char *forms[N_UNIT_USES];
} units[] = {
    {"year",
     {"year(b)", "floor_date(b, 'year')", "year(c) - year(b)", "add_months(a, b * 12)",
      "quotient(months_between(b, c), 12)"}},
    {"quarter",
     {"quarter(b)", "floor_date(b, 'quarter')", "(year(c) - year(b)) * 4 + quarter(c) - quarter(b)",
      "add_months(a, b * 3)", "quotient(months_between(b, c), 3)"}},
    {"month",
     {"month(b)", "floor_date(b, 'month')", "(year(c) - year(b)) * 12 + month(c) - month(b)",
      "add_months(a, b)", "months_between(b, c)"}},
    {"week",
     {"isoweek(b)", MONDAY("b"), "quotient(date(c) - date(b), 7)", "add_days(a, b * 7)", WHOLE("604800")}},
    {"day", {"day(b)", "floor_date(b, 'day')", "date(c) - date(b)", "add_days(a, b)", WHOLE("86400")}},
    CLOCK_UNIT("hour", "hour(b)", WHOLE_B, "3600"),
    CLOCK_UNIT("minute", "minute(b)", WHOLE_B, "60"),
    CLOCK_UNIT("second", "int(second(b))", "b", "1"),
    {"dow", {"wday(b) - 1"}},
    {"dayofweek", {"wday(b) - 1"}},
    {"isodow", {"(wday(b) + 5) % 7 + 1"}},
    {"doy", {"yday(b)"}},
    {"dayofyear", {"yday(b)"}},
    {"epoch", {"float(time(b))"}},
    {"isoyear", {"isoyear(b)"}},
    {"decade",
     {"year(b) // 10", "floor_date(b, '10 years')", "year(c) // 10 - year(b) // 10",
      "add_months(a, b * 120)"}},
    {"century", {"(year(b) + 99) // 100"}},
    {"millisecond",
     {"int(second(b) * 1000)", "time_bucket('millisecond', b)", "epoch_sql(c, 3) - epoch_sql(b, 3)",
      "time(a) + b / 1000"}},
    {"microsecond",
     {"int(second(b) * 1000000)", "time_bucket('microsecond', b)", "epoch_sql(c, 6) - epoch_sql(b, 6)",
      "time(a) + b / 1000000"}},
};

static const struct {
    const char *names;
    size_t n_args;
    enum unit_use use;
} unit_functions[] = {{"date_part,datepart", 2, PART},
                      {"date_trunc,datetrunc", 2, TRUNCATE},
                      {"date_diff,datediff", 3, DIFFERENCE},
                      {"date_sub,datesub", 3, WHOLE_UNITS}};

static bool is_among(const char *names, const char *name)
{
    const size_t n_bytes = strlen(name);
    for (const char *at = names; (at = strstr(at, name)); at++)
        if ((at == names || at[-1] == ',') && (at[n_bytes] == ',' || !at[n_bytes])) return true;
    return false;
}

/* The meaning for so many arguments, else any of this name, else NULL. */
static const struct meaning *find_meaning(const struct meaning *meanings, size_t count, const char *name,
                                          size_t n_args)
{
    const struct meaning *namesake = NULL;
    for (const struct meaning *meaning = meanings; meaning < meanings + count; meaning++) {
        if (!is_among(meaning->names, name)) continue;
        if (meaning->n_args == n_args) return meaning;
        namesake = meaning;
    }
    return namesake;
}

bool tv_sql_is_aggregate(const char *name)
{
    const struct tv_function *const own = tv_function_named(name, 1);
    return (own && own->kind == TV_AGGREGATE) || find_meaning(aggregates, TV_COUNT(aggregates), name, 1);
}

tv_status tv_sql_traits(const struct tv_sql *sql, const struct tv_sql_expr *call, unsigned *out)
{
    const struct tv_function *function = tv_function_named(call->name, call->args.count);
    const struct meaning *meaning = find_meaning(scalars, TV_COUNT(scalars), call->name, call->args.count);
    if (!meaning) meaning = find_meaning(aggregates, TV_COUNT(aggregates), call->name, call->args.count);
    const struct tv_expr *form = NULL;
    if (!function && meaning && meaning->form)
        TV_TRY(tv_expr_parse(sql->arena, meaning->form, NULL, &form, sql->err));
    /* What stands around a call only mends its result. */
    for (; form && form->function; form = form->n_args > 0 ? form->args[0] : NULL) {
        function = form->function;
        if (form->n_args == 0 || !form->args[0]->function || function->traits & TV_JOINS_TEXT) break;
    }
    *out = function ? function->traits : 0;
    return TV_OK;
}

bool tv_sql_takes_unit(const char *name)
{
    for (size_t i = 0; i < TV_COUNT(unit_functions); i++)
        if (is_among(unit_functions[i].names, name)) return true;
    return false;
}

static tv_status use_unit(const struct tv_sql *sql, const char *name, enum unit_use use, const char *at,
                          const struct tv_expr *const *args, const struct tv_expr **out)
{
    for (const struct unit *unit = units; unit < units + TV_COUNT(units); unit++) {
        const size_t n_bytes = strlen(unit->name);
        if (strncasecmp(name, unit->name, n_bytes) != 0 || !unit->forms[use]) continue;
        if (!name[n_bytes] || strcasecmp(name + n_bytes, "s") == 0)
            return tv_sql_fill(sql, unit->forms[use], args, out);
    }
    tv_fail(sql->err, TV_ERR_UNSUPPORTED, "the unit %s is not supported here", tv_quote_text(name).text);
    tv_hint(sql->err, "write one of year, quarter, month, week, day, hour, minute and second");
    return tv_sql_point(sql, at);
}

tv_status tv_sql_shift(const struct tv_sql *sql, const struct tv_sql_expr *interval,
                       const struct tv_expr *const args[2], const struct tv_expr **out)
{
    return use_unit(sql, interval->name, ADD, interval->at, args, out);
}

/* By halves, because a form may name its arguments more than once. */
static tv_status fold(const struct tv_sql *sql, const char *form, const struct tv_expr *const *args,
                      size_t n_args, const struct tv_expr **out)
{
    const size_t n_first = (n_args + 1) / 2;
    const struct tv_expr *pair[] = {args[0], n_args > 1 ? args[n_first]
                                                        : tv_expr_leaf(sql->arena, TV_EXPR_NULL, "null")};
    if (n_first > 1) TV_TRY(fold(sql, form, args, n_first, &pair[0]));
    if (n_args - n_first > 1) TV_TRY(fold(sql, form, args + n_first, n_args - n_first, &pair[1]));
    return tv_sql_fill(sql, form, pair, out);
}

static tv_status fail_arity(const struct tv_sql *sql, const struct tv_sql_expr *call)
{
    tv_fail(sql->err, TV_ERR_SYNTAX, "%s does not take %zu argument%s", call->name, call->args.count,
            call->args.count == 1 ? "" : "s");
    tv_hint(sql->err, "`man tv-sql` lists the functions");
    return tv_sql_point(sql, call->at);
}

static void offer_names(struct tv_arena *arena, const struct meaning *meanings, size_t count,
                        struct tv_suggestion *suggestion)
{
    for (size_t i = 0; i < count; i++) {
        const char *const name = tv_arena_text(arena, meanings[i].names, strcspn(meanings[i].names, ","));
        if (name && !strchr(name, ' ')) tv_suggestion_offer(suggestion, name);
    }
}

static tv_status apply_own(const struct tv_sql *sql, const struct tv_sql_expr *call,
                           const struct tv_expr *const *args, const struct tv_expr **out)
{
    const struct tv_function *const own = tv_function_named(call->name, call->args.count);
    if (own && own->kind == TV_WINDOW) {
        tv_fail(sql->err, TV_ERR_UNSUPPORTED, "the function %s is not supported in SQL", call->name);
        tv_hint(sql->err, "use it in tv-mutate, or write an aggregate with OVER (ORDER BY ...)");
        return tv_sql_point(sql, call->at);
    }
    if (strcmp(call->name, "make_time") == 0 && call->args.count == 3) {
        tv_fail(sql->err, TV_ERR_UNSUPPORTED, "a time of day without a date is not supported");
        tv_hint(sql->err, "write make_timestamp(year, month, day, hour, minute, second)");
        return tv_sql_point(sql, call->at);
    }
    const tv_status status = tv_expr_call(sql->arena, call->name, args, call->args.count, out, sql->err);
    if (status != TV_ERR_SYNTAX) return status;
    struct tv_suggestion suggestion = {.typed = call->name};
    offer_names(sql->arena, scalars, TV_COUNT(scalars), &suggestion);
    offer_names(sql->arena, aggregates, TV_COUNT(aggregates), &suggestion);
    if (!own && suggestion.best) tv_hint(sql->err, "did you mean \"%s\"?", suggestion.best);
    return tv_sql_point(sql, call->at);
}

static tv_status concat_with_separator(const struct tv_sql *sql, const struct tv_sql_expr *call,
                                       const struct tv_expr *const *args, const struct tv_expr **out)
{
    if (call->args.count < 2) return fail_arity(sql, call);
    const struct tv_expr **const texts =
        tv_arena_array(sql->arena, call->args.count, sizeof(struct tv_expr *));
    TV_NEED(texts, sql->err);
    for (size_t i = 0; i < call->args.count; i++)
        TV_TRY(tv_sql_fill(sql, "str_sql(a)", &args[i], &texts[i]));
    return tv_expr_call(sql->arena, "row_flatten", texts, call->args.count, out, sql->err);
}

static bool is_position(const struct tv_expr *arg)
{
    return arg->kind == TV_EXPR_NUMBER && arg->text[0] >= '1' && arg->text[0] <= '9';
}

tv_status tv_sql_apply(const struct tv_sql *sql, const struct tv_sql_expr *call,
                       const struct tv_expr *const *args, const struct tv_expr **out)
{
    const size_t n_args = call->args.count;
    for (size_t i = 0; i < TV_COUNT(unit_functions); i++) {
        if (!is_among(unit_functions[i].names, call->name)) continue;
        if (n_args != unit_functions[i].n_args) return fail_arity(sql, call);
        const char *const unit = args[0]->kind == TV_EXPR_ARGUMENT ? args[0]->value : args[0]->text;
        return use_unit(sql, args[0]->kind == TV_EXPR_TEXT || args[0]->value ? unit : "",
                        unit_functions[i].use, call->args.at[0]->at, args, out);
    }
    if (tv_sql_prints_several(call, args)) return tv_sql_print_several(sql, call, args, out);
    if (strcmp(call->name, "concat_ws") == 0) return concat_with_separator(sql, call, args, out);
    const struct meaning *meaning = find_meaning(scalars, TV_COUNT(scalars), call->name, n_args);
    if (!meaning) meaning = find_meaning(aggregates, TV_COUNT(aggregates), call->name, n_args);
    if (n_args == plain_substring.n_args && is_among(plain_substring.names, call->name) &&
        is_position(args[1]) && is_position(args[2]))
        meaning = &plain_substring;
    if (meaning && meaning->n_args == n_args && !meaning->form)
        return tv_sql_apply_layout(sql, call, args, out);
    if (meaning && meaning->n_args == n_args) return tv_sql_fill(sql, meaning->form, args, out);
    if (meaning && meaning->n_args == FOLDS && n_args > 0) return fold(sql, meaning->form, args, n_args, out);
    if (meaning && !tv_function_named(call->name, n_args)) return fail_arity(sql, call);
    return apply_own(sql, call, args, out);
}
