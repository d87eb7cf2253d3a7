/* DuckDB's meanings, where the functions of the tidyverse cannot be put together to give them. */
#include "expr/scalar/sql.h"

#include "column/print.h"
#include "column/shape.h"
#include "column/text_facts.h"
#include "expr/aggregate/kinds.h"
#include "expr/scalar/cast.h"
#include "expr/scalar/form.h"
#include "expr/scalar/text.h"
#include "expr/window/kinds.h"
#include "value/regex/syntax.h"

#include <ctype.h>
#include <inttypes.h>

static tv_status check_conditions(const struct tv_call *call, struct tv_error *err)
{
    TV_EACH_ROW (call, row) {
        if (!TV_ARG(call, 1, u8, row)) {
            tv_call_fail(call, row, 1, TV_ERR_BAD_INPUT, "is not allowed", err);
            return tv_hint(err, "the function around it has no result for that value; CASE or if_else can "
                                "leave such rows out");
        }
        union tv_cell cell;
        tv_vector_get(call->args[0], row, &cell);
        TV_NEED(tv_vector_set(call->out, row, &cell), err);
    }
    return TV_OK;
}

static tv_status check_row_counts(const struct tv_call *call, struct tv_error *err)
{
    TV_EACH_ROW (call, row) {
        call->out->u8[row] = true;
        if (TV_ARG(call, 0, i64, row) <= 1) continue;
        const struct tv_span start = tv_arg_text(call, 1, row);
        tv_fail(err, TV_ERR_LENGTH_MISMATCH,
                "the subquery at %s stands for one value, but gives more than one row",
                tv_quote(start.data, start.size).text);
        err->row = tv_scope_row(call->scope, row);
        return tv_hint(err, "write IN in place of =, or give it an aggregate or LIMIT 1");
    }
    return TV_OK;
}

static tv_status bind_require(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    (void)binder, (void)err;
    call->field.type = *tv_arg_type(call, 0);
    call->field.spelling = call->args[0]->field.spelling;
    return TV_OK;
}

static tv_status print_as_sql(const struct tv_call *call, struct tv_error *err)
{
    const struct tv_field *const field = &call->bound->args[0]->field;
    const struct tv_field plain = {.type = field->type,
                                   .spelling.layout = field->type.id != TV_TIME ? NULL
                                                      : field->type.utc         ? "%F %T%f%:::z"
                                                                                : "%F %T%f"};
    TV_AUTO_BYTES struct tv_bytes text = {0};
    TV_EACH_ROW (call, row) {
        union tv_cell cell;
        tv_vector_get(call->args[0], row, &cell);
        if (field->type.id == TV_FLOAT && !isfinite(cell.f64))
            tv_bytes_add_text(&text, isnan(cell.f64) ? "nan" : &"-inf"[cell.f64 > 0]);
        else
            tv_print_cell(&text, &plain, &cell);
        TV_TRY(tv_store_text(call, row, &text, err));
    }
    return TV_OK;
}

/* Text stays as it is, and an exact number keeps its spelling. */
static tv_status bind_str(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    const enum tv_type_id id = tv_arg_type(call, 0)->id;
    const bool is_respelled = (id == TV_BOOL || id == TV_FLOAT || id == TV_DATE || id == TV_TIME) &&
                              call->args[0]->expr->kind != TV_EXPR_ARGUMENT;
    return is_respelled ? TV_OK : tv_bind_as(binder, call, "str", call->args, 1, err);
}

static tv_status bind_date(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    if (!tv_type_is_number(tv_arg_type(call, 0)))
        return tv_bind_as(binder, call, call->variant == TV_MISFIT_FAILS ? "date" : "try_date", call->args, 1,
                          err);
    tv_fail_type(call->expr, call->args[0], "text or a time", err);
    return tv_hint(err,
                   "strptime(x, '%%Y%%m%%d') reads 20240331, and add_days(DATE '1970-01-01', x) counts days");
}

static tv_status translate_patterns(const struct tv_call *call, struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes text = {0};
    TV_EACH_ROW (call, row) {
        tv_regex_translate(&text, tv_arg_text(call, 0, row), TV_REGEX_RE2);
        TV_TRY(tv_store_text(call, row, &text, err));
    }
    return TV_OK;
}

static tv_status bind_quotient(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    const struct tv_bound *args[] = {call->args[0], call->args[1]};
    if (tv_arg_type(call, 0)->id == TV_INT && tv_arg_type(call, 1)->id == TV_INT)
        return tv_bind_as(binder, call, "quotient", args, 2, err);
    const struct tv_bound *const divisor[] = {args[1], tv_bound_new_constant(binder->arena, call->expr,
                                                                             &(struct tv_type){.id = TV_INT},
                                                                             &(union tv_cell){.i64 = 0})};
    TV_NEED(divisor[1], err);
    TV_TRY(tv_bind_function(binder, call->expr, "null_if", divisor, 2, &args[1], err));
    return tv_bind_as(binder, call, "/", args, 2, err);
}

static tv_status round_in_binary(const struct tv_call *call, struct tv_error *err)
{
    (void)err;
    const int64_t n_decimals = call->bound->args[1]->cell.i64;
    const double factor = (double)tv_power_of_ten((unsigned)(n_decimals < 0 ? -n_decimals : n_decimals));
    TV_EACH_ROW (call, row) {
        const double x = TV_ARG(call, 0, f64, row);
        const double rounded = n_decimals < 0 ? round(x / factor) * factor : round(x * factor) / factor;
        call->out->f64[row] = tv_canonical(isfinite(rounded) ? rounded : x) + 0.0;
    }
    return TV_OK;
}

static tv_status bind_round(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    const int64_t n_decimals = call->args[1]->cell.i64;
    if (tv_arg_type(call, 0)->id == TV_FLOAT && n_decimals >= -TV_DEC_MAX_DIGITS &&
        n_decimals <= TV_DEC_MAX_DIGITS)
        return TV_OK;
    return tv_bind_as(binder, call, "round", call->args, 2, err);
}

static tv_status bind_literal(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    const struct tv_bound *literal = call->args[0];
    const struct tv_field other = tv_field_shown(&call->args[1]->field);
    if (tv_type_is_number(&other.type)) return tv_bind_as(binder, call, "parse_number", &literal, 1, err);
    *call = *literal;
    return TV_OK;
}

/* Rewrites 0x1F or 0b101 in decimal, if it fits an int. */
static void convert_base(struct tv_bytes *text)
{
    if (text->size < 3 || text->data[0] != '0' || !strchr("xXbB", text->data[1])) return;
    const int64_t base = (text->data[1] | ' ') == 'x' ? 16 : 2;
    int64_t value = 0;
    for (size_t i = 2; i < text->size; i++) {
        const char c = text->data[i];
        const int64_t digit = isdigit((unsigned char)c) ? c - '0' : (c | ' ') - 'a' + 10;
        if (!isxdigit((unsigned char)c) || digit >= base || value > (INT64_MAX - digit) / base) return;
        value = value * base + digit;
    }
    text->size = 0;
    tv_bytes_printf(text, "%" PRId64, value);
}

static tv_status respell_numbers(const struct tv_call *call, struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes text = {0};
    TV_EACH_ROW (call, row) {
        const struct tv_span typed = tv_arg_text(call, 0, row);
        const bool is_hex = typed.size > 2 && (typed.data[1] | ' ') == 'x';
        int (*const is_digit)(int) = is_hex ? isxdigit : isdigit;
        for (size_t i = 0; i < typed.size; i++)
            if (typed.data[i] != '_' || i == 0 || i + 1 == typed.size ||
                !is_digit((unsigned char)typed.data[i - 1]) || !is_digit((unsigned char)typed.data[i + 1]))
                tv_bytes_add_char(&text, typed.data[i]);
        if (call->bound->variant == TV_INT && !text.failed) convert_base(&text);
        TV_TRY(tv_store_text(call, row, &text, err));
    }
    return TV_OK;
}

/* Other values, and text that its reader has found to be numbers, pass as they are. */
static tv_status bind_digits(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    const struct tv_bound *const arg = call->args[0];
    if (call->variant == TV_INT && arg->field.type.id == TV_FLOAT)
        return tv_bind_as_form(binder, call, "if_else(a - floor(a) == 0.5, 2 * round(a / 2), a)", err);
    if (arg->field.type.id == TV_STR && !tv_field_has_values(&arg->field))
        call->field.text = arg->field.text;
    else
        *call = *arg;
    return TV_OK;
}

static tv_status bind_length(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    return tv_bind_as(binder, call, tv_field_list(&call->args[0]->field) ? "list_length" : "str_length",
                      call->args, 1, err);
}

static tv_status bind_epoch(const struct tv_binder *binder, struct tv_bound *call, struct tv_error *err)
{
    const int64_t scale = call->args[1]->cell.i64;
    if (scale < 0 || scale > TV_TIME_MAX_SCALE) return tv_fail_constant(call, 1, "from 0 to 9", err);
    const char *const form = tv_arena_printf(
        binder->arena,
        tv_type_is_number(tv_arg_type(call, 0))
            ? "with_tz(time(a / %" PRId64 "), 'UTC')"
            : "int(floor((dec(float(floor_date(time(a), 'minute')), 0) + second(a)) * %" PRId64 "))",
        (int64_t)tv_power_of_ten((unsigned)scale));
    TV_NEED(form, err);
    return tv_bind_as_form(binder, call, form, err);
}

static const struct tv_scalar_class epoch_class = {"aI", TV_NULL, .bind = bind_epoch};
static const struct tv_scalar_class quotient_class = {"n", TV_NULL, .bind = bind_quotient};
static const struct tv_scalar_class round_class = {"nI", TV_FLOAT, .bind = bind_round,
                                                   .kernel = round_in_binary};
static const struct tv_scalar_class length_class = {"a", TV_INT, .bind = bind_length};
static const struct tv_scalar_class digits_class = {"a", TV_STR, .bind = bind_digits,
                                                    .kernel = respell_numbers};
static const struct tv_scalar_class require_class = {"ab", TV_NULL, .bind = bind_require,
                                                     .kernel = check_conditions};
static const struct tv_scalar_class row_count_class = {"is", TV_BOOL, .kernel = check_row_counts};
static const struct tv_scalar_class str_class = {"a", TV_STR, .bind = bind_str, .kernel = print_as_sql};
static const struct tv_scalar_class literal_class = {"Sa", TV_NULL, .bind = bind_literal};
static const struct tv_scalar_class date_class = {"a", TV_DATE, .bind = bind_date};
static const struct tv_scalar_class pattern_class = {"s", TV_STR, .kernel = translate_patterns};

static const struct tv_function functions[] = {
    {"length_sql", "x", "the number of items of a list, or of characters of text", TV_SCALAR, 1, 1, 0,
     &length_class, 0},
    {"require", "x, condition", "x, or an error in a row where the condition is false", TV_SCALAR, 2, 2,
     TV_CAN_FAIL, &require_class, 0},
    {"at_most_one_row", "n, subquery", "true, or where n is over 1, an error that quotes the subquery",
     TV_SCALAR, 2, 2, TV_CAN_FAIL, &row_count_class, 0},
    {"quantile_cont", "x, p", "as quantile, with NaN above all numbers", TV_AGGREGATE, 2, 2, TV_ANY_ORDER,
     &tv_quantile_kind, TV_QUANTILE_CONT},
    {"quantile_disc", "x, p",
     "the least number, date or time that at least the share p of the values do not exceed", TV_AGGREGATE, 2,
     2, TV_ANY_ORDER, &tv_quantile_kind, TV_QUANTILE_DISC},
    {"nth_sql", "x, n, order", "as nth, but nulls count too", TV_AGGREGATE, 2, 3,
     TV_TAKES_ORDER | TV_NO_SHARDS, &tv_nth_kind, TV_NTH_ROW},
    {"min_sql", "x", "as min, with NaN above all numbers", TV_AGGREGATE, 1, 1,
     TV_ANY_ORDER | TV_IGNORES_REPEATS, &tv_extreme_kind, TV_LEAST_NAN_LAST},
    {"cummin_sql", "x", "the same for cummin", TV_WINDOW, 1, 1, TV_FRAME_UP_TO_ROW, &tv_carry_kind,
     TV_RUNNING_MIN_NAN_LAST},
    {"roll_min_sql", "x, width", "the same for roll_min", TV_WINDOW, 2, 2, TV_FRAME_LAST_COUNT,
     &tv_carry_kind, TV_RUNNING_MIN_NAN_LAST},
    {"pmin_sql", "x, y", "the same for pmin", TV_SCALAR, 2, 2, TV_CAN_FAIL, &tv_extreme_class,
     TV_ROW_LEAST_NAN_LAST},
    {"str_sql", "x",
     "as str, but a date or time in ISO 8601 with a space, a bool as true or false, and nan and inf",
     TV_SCALAR, 1, 1, TV_PRINTS, &str_class, 0},
    {"date_sql", "x", "as date, but not of a number", TV_SCALAR, 1, 1, TV_CAN_FAIL, &date_class,
     TV_MISFIT_FAILS},
    {"try_date_sql", "x", "the same for try_date", TV_SCALAR, 1, 1, 0, &date_class, TV_MISFIT_IS_NULL},
    {"epoch_sql", "x, n",
     "a date or time as a count of seconds times 10 ^ n since 1970, or the time for such a count", TV_SCALAR,
     2, 2, TV_CAN_FAIL, &epoch_class, 0},
    {"quotient_sql", "x, y", "as quotient for ints, and else x / y; null if y is zero", TV_SCALAR, 2, 2,
     TV_CAN_FAIL, &quotient_class, 0},
    {"round_sql", "x, n", "as round, but a float is scaled and rounded in binary", TV_SCALAR, 2, 2,
     TV_CAN_FAIL, &round_class, 0},
    {"digits_sql", "x", "text without the underscores between its digits; any other value as it is",
     TV_SCALAR, 1, 1, 0, &digits_class, 0},
    {"int_digits_sql", "x",
     "the same, with 0x1F and 0b101 in decimal, and a float halfway between two ints as the even one",
     TV_SCALAR, 1, 1, 0, &digits_class, TV_INT},
    {"literal_sql", "text, x", "the text, as a number if x is one", TV_SCALAR, 2, 2, 0, &literal_class, 0},
    {"upper_sql", "x", "x with one capital for each small letter", TV_SCALAR, 1, 1, TV_CAN_FAIL,
     &tv_case_class, TV_SIMPLE_UPPER},
    {"lower_sql", "x", "x with one small letter for each capital", TV_SCALAR, 1, 1, TV_CAN_FAIL,
     &tv_case_class, TV_SIMPLE_LOWER},
    {"str_pad_sql", "x, length, side, pad", "as str_pad, but it counts characters", TV_SCALAR, 4, 4,
     TV_CAN_FAIL, &tv_pad_by_characters_class, 0},
    {"pattern_sql", "x",
     "the pattern that means what x does in RE2, where \\w, \\d, \\s and \\b know only ASCII", TV_SCALAR, 1,
     1, TV_CAN_FAIL | TV_PRINTS, &pattern_class, 0},
};

const struct tv_family tv_sql_family = {"Behind SQL", TV_COUNT(functions), functions};
