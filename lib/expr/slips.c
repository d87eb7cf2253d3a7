#include "expr/slips.h"

#include "expr/function.h"
#include "expr/grammar.h"
#include "value/caret.h"

/* Within arithmetic, a shorter number is too common to be taken for a name. */
enum { LEAST_NAME_DIGITS = 4 };

static tv_status check_literal(const struct tv_slip_check *check, const struct tv_expr *value,
                               struct tv_error *err)
{
    const bool is_text = value->kind == TV_EXPR_TEXT;
    const char *const name =
        is_text || value->kind == TV_EXPR_NUMBER ? check->find_column(check->scope, value) : NULL;
    if (!name) return TV_OK;
    tv_fail(err, TV_ERR_SYNTAX, "%s is %s here, and not the column of that name",
            is_text ? tv_quote_text(value->text).text : value->text, is_text ? "text" : "a number");
    return tv_hint(err, "write %c%.200s%c for the column, or pass the constant by --arg", check->name_quote,
                   name, check->name_quote);
}

static bool is_long_number(const struct tv_expr *value)
{
    return value->kind == TV_EXPR_NUMBER && strlen(value->text) >= LEAST_NAME_DIGITS;
}

/* For a tree that reads no column, where one is to be expected. */
static tv_status check_numbers(const struct tv_slip_check *check, const struct tv_expr *value,
                               struct tv_error *err)
{
    if (is_long_number(value)) return check_literal(check, value, err);
    if (value->kind != TV_EXPR_CALL || !(value->function->traits & (TV_ARITHMETIC | TV_OF_AMOUNT)))
        return TV_OK;
    for (size_t i = 0; i < value->n_args; i++)
        TV_TRY(check_numbers(check, value->args[i], err));
    return TV_OK;
}

static bool are_constant(const struct tv_expr *const *args, size_t n_args)
{
    for (size_t i = 0; i < n_args; i++)
        if (!tv_expr_is_constant(args[i])) return false;
    return true;
}

static tv_status check_comparison(const struct tv_slip_check *check, const struct tv_expr *const *args,
                                  size_t n_args, struct tv_error *err)
{
    if (n_args == 2 && args[0]->kind == TV_EXPR_NUMBER && tv_expr_equal(args[0], args[1]))
        return TV_OK; /* SQL's 1 = 1 */
    /* What an @argument is compared with is a value, as in @mode == "units". */
    if (args[0]->kind == TV_EXPR_ARGUMENT) return TV_OK;
    TV_TRY(tv_check_varying(check, args[0], err));
    return n_args == 2 && args[1]->kind == TV_EXPR_TEXT ? check_literal(check, args[1], err) : TV_OK;
}

static bool is_number_for_column(const struct tv_slip_check *check, const struct tv_expr *value)
{
    return is_long_number(value) && check->find_column(check->scope, value);
}

tv_status tv_check_scalar_call(const struct tv_slip_check *check, unsigned traits,
                               const struct tv_expr *const *args, size_t n_args, struct tv_error *err)
{
    if (n_args == 0) return TV_OK;
    if (traits & TV_TESTS_NULL) return check_literal(check, args[0], err);
    if (!are_constant(args, n_args)) return TV_OK;
    if (traits & TV_COMPARES) return check_comparison(check, args, n_args, err);
    if (traits & TV_ARITHMETIC && is_number_for_column(check, args[0]) &&
        is_number_for_column(check, args[1]))
        return check_literal(check, args[0], err);
    /* A wide table may have a column for each date, and date("2024-03-31") is still that date. */
    const bool makes_constant = traits & TV_PRINTS || tv_bare_date_span(args[0]->text) > 0;
    for (size_t i = 0; !makes_constant && i < (traits & TV_JOINS_TEXT ? n_args : 1); i++)
        if (args[i]->kind == TV_EXPR_TEXT) TV_TRY(check_literal(check, args[i], err));
    return TV_OK;
}

tv_status tv_check_varying(const struct tv_slip_check *check, const struct tv_expr *value,
                           struct tv_error *err)
{
    TV_TRY(check_literal(check, value, err));
    return tv_check_result(check, value, err);
}

tv_status tv_check_result(const struct tv_slip_check *check, const struct tv_expr *value,
                          struct tv_error *err)
{
    return value->kind == TV_EXPR_CALL && tv_expr_is_constant(value) ? check_numbers(check, value, err)
                                                                     : TV_OK;
}

size_t tv_bare_date_span(const char *text)
{
    enum { N_PARTS = 3, YEAR_DIGITS = 4, LAST_MONTH = 12, LAST_DAY = 31 };
    int values[N_PARTS] = {0};
    size_t lengths[N_PARTS] = {0}, n_parts = 0;
    const char *at = text;
    const char mark = text[strspn(text, "0123456789")];
    for (bool more = mark == '-' || mark == '/'; more; n_parts++) {
        for (at += n_parts > 0; tv_is_digit(*at) && lengths[n_parts] <= YEAR_DIGITS; at++, lengths[n_parts]++)
            values[n_parts] = 10 * values[n_parts] + (*at - '0');
        more = n_parts + 1 < N_PARTS && *at == mark && tv_is_digit(at[1]);
    }
    if (n_parts < 2 || *at == '.' || tv_is_digit(*at)) return 0;
    const bool year_leads = lengths[0] == YEAR_DIGITS;
    const size_t year = year_leads ? 0 : 2, first = year_leads, second = first + 1;
    if (lengths[year] != YEAR_DIGITS || values[year] < 1500 || values[year] > 2999) return 0;
    /* Of a year and a month alone, only the zero tells. */
    if (n_parts == 2) return lengths[1] == 2 && values[1] >= 1 && values[1] <= 9 ? (size_t)(at - text) : 0;
    const bool is_padded = lengths[first] == 2 && lengths[second] == 2;
    const int month = year_leads ? values[first] : TV_MIN(values[first], values[second]),
              day = year_leads ? values[second] : TV_MAX(values[first], values[second]);
    const bool is_date = month >= 1 && month <= LAST_MONTH && day >= 1 && day <= LAST_DAY;
    return is_date && (is_padded || mark == '-') ? (size_t)(at - text) : 0;
}

tv_status tv_fail_bare_date(const char *text, const char *at, bool is_sql, struct tv_error *err)
{
    static const char example[] = "2025-01-31";
    const int n_bytes = (int)tv_bare_date_span(at), n_iso_bytes = (int)strlen(example);
    const char *const iso = n_bytes == n_iso_bytes && at[strlen("2025")] == '-' ? at : example;
    const char name_quote = is_sql ? '"' : '`', text_quote = is_sql ? '\'' : '"';
    tv_fail(err, TV_ERR_SYNTAX, "%.*s without quotes is arithmetic, and not a date", n_bytes, at);
    tv_hint(err, "write %c%.*s%c for a date, %c%.*s%c for a column, or spaces around the signs", text_quote,
            n_iso_bytes, iso, text_quote, name_quote, n_bytes, at, name_quote);
    return tv_hint_point(err, text, (size_t)(at - text));
}
