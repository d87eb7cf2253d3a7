#include "expr/literal.h"

#include "expr/grammar.h"
#include "value/layout.h"
#include "value/parse.h"

struct value {
    struct tv_type type;
    union tv_cell cell;
};

struct tv_bound *tv_bound_new_constant(struct tv_arena *arena, const struct tv_expr *expr,
                                       const struct tv_type *type, const union tv_cell *cell)
{
    struct tv_bound constant = {.kind = TV_BOUND_CONSTANT,
                                .expr = expr,
                                .field = {.type = *type, .nullable = !cell},
                                .column = TV_NO_COLUMN,
                                .n_nodes = 1};
    if (cell) constant.cell = *cell;
    return tv_arena_copy(arena, &constant, 1, sizeof constant);
}

static bool read_dec(const char *text, struct value *value)
{
    tv_i128 units = 0;
    unsigned scale = 0;
    if (!tv_parse_dec(text, strlen(text), &units, &scale)) return false;
    value->type = (struct tv_type){.id = TV_DEC, .scale = (uint8_t)scale, .wide = units != (int64_t)units};
    value->cell.i128 = units; /* little-endian, so this sets i64 too */
    return true;
}

/* A float only with an exponent, or with more digits than a dec has. */
static bool read_number(const char *text, struct value *value)
{
    value->type = (struct tv_type){.id = TV_INT};
    if (tv_parse_int(text, strlen(text), &value->cell.i64) || read_dec(text, value)) return true;
    value->type = (struct tv_type){.id = TV_FLOAT};
    return tv_parse_float(text, strlen(text), &value->cell.f64);
}

bool tv_expr_power_of_ten(const struct tv_expr *expr, struct tv_power_of_ten *power)
{
    const bool negated = tv_expr_is_call(expr, "neg");
    if (negated) expr = expr->args[0];
    if (expr->kind != TV_EXPR_NUMBER && expr->kind != TV_EXPR_ARGUMENT) return false;
    struct value value;
    if (!read_dec(expr->kind == TV_EXPR_NUMBER ? expr->text : expr->value, &value)) return false;
    tv_i128 units = value.cell.i128;
    *power = (struct tv_power_of_ten){-value.type.scale, negated != (units < 0)};
    for (; units != 0 && units % 10 == 0; units /= 10)
        power->exponent++;
    return units == 1 || units == -1;
}

static bool read_bool(const char *text, struct value *value)
{
    bool truth = false;
    if (!tv_parse_bool(text, strlen(text), &truth)) return false;
    *value = (struct value){{.id = TV_BOOL}, {.u8 = truth}};
    return true;
}

/* A stamp without an offset is an instant if `utc`. */
static bool read_moment(const char *text, bool utc, struct value *value)
{
    struct tv_parsed_time parsed;
    /* A month or a day may have one digit. */
    if (!tv_parse_iso_time(text, strlen(text), &parsed) &&
        !tv_layout_parse("%Y-%m-%d", text, strlen(text), &parsed))
        return false;
    if (!parsed.has_clock) {
        *value = (struct value){{.id = TV_DATE}, {.i64 = parsed.moment.seconds / TV_SECONDS_PER_DAY}};
        return true;
    }
    value->type =
        (struct tv_type){.id = TV_TIME, .scale = parsed.n_decimals, .utc = utc || parsed.has_offset};
    return tv_moment_to_units(parsed.moment, parsed.n_decimals, &value->cell.i64);
}

static bool read_level(const char *text, const struct tv_type *factor, struct value *value)
{
    const tv_str wanted = tv_str_view(text, strlen(text));
    for (size_t level = 0; level < factor->n_levels; level++) {
        if (!tv_str_equal(&factor->levels[level], &wanted)) continue;
        *value = (struct value){*factor, {.i64 = (int64_t)level}};
        return true;
    }
    return false;
}

static tv_status read_text(struct tv_arena *arena, const char *text, struct value *value,
                           struct tv_error *err)
{
    const size_t n_bytes = strlen(text);
    if (tv_utf8_valid_prefix(text, n_bytes) != n_bytes)
        return tv_fail(err, TV_ERR_BAD_INPUT, "%s is not UTF-8", tv_quote(text, n_bytes).text);
    *value = (struct value){{.id = TV_STR}, {.str = tv_str_view(text, n_bytes)}};
    TV_NEED(tv_str_own(&value->cell.str, arena), err);
    return TV_OK;
}

/* Codes such as 007, +49 and 4E2 are not plain numbers. */
static bool is_plain_number(const char *text)
{
    text += *text == '-';
    return tv_is_digit(text[0]) && !(text[0] == '0' && tv_is_digit(text[1])) && !strchr(text, 'E');
}

/* With nothing to go by, an @argument is what it looks like. */
static bool read_by_looks(const char *text, struct value *value)
{
    return (is_plain_number(text) && read_number(text, value)) || read_bool(text, value) ||
           read_moment(text, false, value);
}

static tv_status settle(struct tv_arena *arena, const struct tv_expr *expr, const struct value *value,
                        const char *literal, const struct tv_bound **out, struct tv_error *err)
{
    struct tv_bound *const constant =
        tv_bound_new_constant(arena, expr, &value->type, value->type.id == TV_NULL ? NULL : &value->cell);
    TV_NEED(constant, err);
    constant->literal = literal;
    *out = constant;
    return TV_OK;
}

static tv_status bind_number(struct tv_arena *arena, const struct tv_expr *expr, const struct tv_bound **out,
                             struct tv_error *err)
{
    const bool negated = expr->kind == TV_EXPR_CALL;
    const char *text = negated ? expr->args[0]->text : expr->text;
    struct value value = {{.id = TV_FLOAT}, {.f64 = negated ? -M_PI : M_PI}};
    if (strcmp(text, "pi") == 0) return settle(arena, expr, &value, NULL, out, err);
    if (negated) text = *text == '-' ? text + 1 : tv_arena_printf(arena, "-%s", text);
    TV_NEED(text, err);
    if (!read_number(text, &value))
        return tv_fail(err, TV_ERR_OVERFLOW, "the number %s is out of range", tv_expr_brief(expr).text);
    if (value.type.id == TV_FLOAT && isnan(value.cell.f64)) value.cell.f64 = NAN;
    return settle(arena, expr, &value, text, out, err);
}

tv_status tv_bind_literal(struct tv_arena *arena, const struct tv_expr *expr, const struct tv_bound **out,
                          struct tv_error *err)
{
    struct value value = {0};
    switch (expr->kind) {
    case TV_EXPR_BOOL:
        value = (struct value){{.id = TV_BOOL}, {.u8 = strcmp(expr->text, "true") == 0}};
        return settle(arena, expr, &value, NULL, out, err);
    case TV_EXPR_NULL:
        return settle(arena, expr, &value, NULL, out, err);
    case TV_EXPR_TEXT:
        TV_TRY(read_text(arena, expr->text, &value, err));
        return settle(arena, expr, &value, expr->text, out, err);
    case TV_EXPR_ARGUMENT:
        if (!read_by_looks(expr->value, &value)) TV_TRY(read_text(arena, expr->value, &value, err));
        return settle(arena, expr, &value, expr->value, out, err);
    default:
        return bind_number(arena, expr, out, err);
    }
}

static tv_status fail_reading(const struct tv_bound *literal, const char *wanted, struct tv_error *err)
{
    const struct tv_quoted text = tv_quote_text(literal->literal);
    if (literal->expr->kind != TV_EXPR_ARGUMENT)
        return tv_fail(err, TV_ERR_TYPE_MISMATCH, "%s is not %s", text.text, wanted);
    return tv_fail(err, TV_ERR_TYPE_MISMATCH, "@%s is %s, which is not %s", literal->expr->text, text.text,
                   wanted);
}

static bool gives_way(const struct tv_bound *literal, enum tv_type_id other)
{
    if (literal->expr->kind == TV_EXPR_ARGUMENT) return other != TV_NULL;
    return literal->expr->kind == TV_EXPR_TEXT &&
           (other == TV_DATE || other == TV_TIME || other == TV_FACTOR);
}

tv_status tv_bound_beside(struct tv_arena *arena, const struct tv_bound **arg, const struct tv_type *other,
                          struct tv_error *err)
{
    const struct tv_expr *const expr = (*arg)->expr;
    struct value value = {0};
    /* As SQL's TIMESTAMP '...', which is an instant beside one, like the bare text. */
    if (other->utc && tv_expr_is_call(expr, "time") && expr->args[0]->kind == TV_EXPR_TEXT &&
        (*arg)->kind == TV_BOUND_CONSTANT && (*arg)->field.type.id == TV_TIME) {
        value = (struct value){(*arg)->field.type, (*arg)->cell};
        value.type.utc = true;
        return settle(arena, expr, &value, NULL, arg, err);
    }
    const char *const text = (*arg)->literal;
    if (!text || !gives_way(*arg, other->id)) return TV_OK;
    if (tv_type_is_number(other)) {
        if (!read_number(text, &value)) return fail_reading(*arg, "a number", err);
    } else if (other->id == TV_BOOL) {
        if (!read_bool(text, &value)) return fail_reading(*arg, "true or false", err);
    } else if (other->id == TV_DATE || other->id == TV_TIME) {
        if (!read_moment(text, other->utc, &value)) {
            fail_reading(*arg, "a date or time", err);
            return tv_hint(err, "write it as \"2024-03-31\" or \"2024-03-31 14:30:00\"");
        }
    } else if (other->id != TV_FACTOR || !read_level(text, other, &value)) {
        TV_TRY(read_text(arena, text, &value, err));
    }
    return settle(arena, (*arg)->expr, &value, NULL, arg, err);
}
