#include "expr/frame/edge.h"

#include "column/text_facts.h"
#include "column/widen.h"
#include "expr/scalar.h"
#include "expr/scalar/decimal.h"
#include "expr/scalar/exact.h"
#include "value/period.h"

#include <inttypes.h>

enum { MAX_MONTHS = 12 * 10000, LEAST_MONTH_DAYS = 28, MOST_MONTH_DAYS = 31 };

static tv_status fail_edge(const struct tv_group_call *call, size_t side, const char *wanted,
                           struct tv_error *err)
{
    return tv_fail(err, TV_ERR_USAGE, "the %s of a frame must be %s, not %s", side == 0 ? "start" : "end",
                   wanted, tv_expr_brief(call->expr->args[TV_OVER_FROM + side]).text);
}

/* A start rounds up and an end down, since no key lies between two steps. Past all keys, it is the limit. */
static tv_i128 to_steps(tv_i128 units, tv_i128 factor, tv_i128 divisor, size_t side)
{
    const tv_i128 limit = tv_power_of_ten(TV_DEC_MAX_DIGITS) / 10 * 17;
    tv_i128 product = 0;
    if (__builtin_mul_overflow(units, factor, &product) || product > limit || product < -limit)
        return units < 0 ? -limit : limit;
    return side == 0 ? -tv_divide_down(-product, divisor).quotient
                     : tv_divide_down(product, divisor).quotient;
}

static tv_status bind_period(const struct tv_group_call *call, const struct tv_bound *given, size_t side,
                             const struct tv_type *key, struct tv_frame_edge *edge, struct tv_error *err)
{
    struct tv_period period;
    if (!tv_period_parse(tv_str_data(&given->cell.str), tv_str_size(&given->cell.str), &period))
        return fail_edge(call, side, "a number or a period such as \"-3 days\"", err);
    edge->months = TV_MAX(-MAX_MONTHS, TV_MIN(period.months, MAX_MONTHS));
    edge->steps = to_steps(period.nanoseconds, 1, tv_period_unit_nanoseconds(key), side);
    return TV_OK;
}

static tv_status bind_distance(const struct tv_group_call *call, const struct tv_bound *given, size_t side,
                               const struct tv_field *key, struct tv_frame_edge *edge, struct tv_error *err)
{
    const struct tv_type *const type = &given->field.type;
    const bool is_moment = key->type.id == TV_DATE || key->type.id == TV_TIME;
    if (type->id == TV_STR ? !is_moment : !is_moment && !tv_type_is_number(&key->type)) {
        tv_fail(err, TV_ERR_TYPE_MISMATCH, "a frame that reaches %s needs %s to order by, but %s is %s",
                tv_expr_brief(call->expr->args[TV_OVER_FROM + side]).text,
                type->id == TV_STR ? "dates or times" : "numbers, dates or times",
                tv_quote_text(key->name).text, tv_type_name(key->type.id));
        return tv_field_explain_text(key, err);
    }
    if (type->id == TV_STR) return bind_period(call, given, side, &key->type, edge, err);
    const tv_i128 units = type->wide ? given->cell.i128 : given->cell.i64;
    if (key->type.id == TV_FLOAT) {
        edge->distance = type->id == TV_FLOAT ? given->cell.f64 : tv_dec_to_float(units, type->scale);
    } else if (type->id == TV_FLOAT) {
        const double steps =
            fmax(-1e38, fmin(given->cell.f64 * (double)tv_power_of_ten(key->type.scale), 1e38));
        edge->steps = (tv_i128)(side == 0 ? ceil(steps) : floor(steps));
    } else {
        const unsigned common = TV_MIN(type->scale, key->type.scale);
        edge->steps = to_steps(units, tv_power_of_ten(key->type.scale - common),
                               tv_power_of_ten(type->scale - common), side);
    }
    return TV_OK;
}

static tv_status bind_edge(const struct tv_group_call *call, const struct tv_bound *given, size_t side,
                           struct tv_framed *framed, struct tv_error *err)
{
    struct tv_frame_edge *const edge = &framed->edges[side];
    const enum tv_type_id id = given->field.type.id;
    const union tv_cell *cell = NULL;
    if (!tv_bound_constant(given, &cell)) {
        tv_fail(err, TV_ERR_UNSUPPORTED, "a frame whose reach differs from row to row is not supported: %s",
                tv_expr_brief(call->expr->args[TV_OVER_FROM + side]).text);
        return tv_hint(err, "give a constant, or join the table with itself");
    }
    if (cell && id == TV_FLOAT && !isfinite(cell->f64)) {
        edge->is_unbounded = side == 0 ? cell->f64 < 0 : cell->f64 > 0;
        return edge->is_unbounded
                   ? TV_OK
                   : fail_edge(call, side, side == 0 ? "finite or -Inf" : "finite or Inf", err);
    }
    if (framed->unit != TV_FRAME_RANGE) {
        if (!cell || id != TV_INT) return fail_edge(call, side, "a whole number", err);
        edge->steps = cell->i64;
        return TV_OK;
    }
    if (!cell || (id != TV_STR && !tv_type_is_number(&given->field.type)))
        return fail_edge(call, side, "a number or a period such as \"-3 days\"", err);
    if (id == TV_INT && cell->i64 == 0) return TV_OK;
    if (framed->n_keys == 0) return fail_edge(call, side, "0 or infinite without a key to order by", err);
    const struct tv_field *const key = &framed->keys[framed->n_keys - 1]->field;
    if (key->type.id == TV_NULL) return TV_OK;
    framed->measures = true;
    return bind_distance(call, given, side, key, edge, err);
}

tv_status tv_frame_bind_edges(const struct tv_group_call *call, size_t first, struct tv_framed *framed,
                              struct tv_error *err)
{
    TV_TRY(bind_edge(call, call->args[first], 0, framed, err));
    return bind_edge(call, call->args[first + 1], 1, framed, err);
}

tv_status tv_framed_mirror(struct tv_arena *arena, const struct tv_expr *call, size_t edge,
                           const struct tv_expr **out, struct tv_error *err)
{
    const struct tv_expr *const given = call->args[edge == 0 ? TV_OVER_TO : TV_OVER_FROM];
    const char *const text = given->kind == TV_EXPR_TEXT ? given->text : given->value;
    struct tv_period period;
    if (!text || !tv_period_parse(text, strlen(text), &period))
        return tv_expr_call(arena, "neg", &given, 1, out, err);
    const int64_t months = -TV_MAX(-MAX_MONTHS, TV_MIN(period.months, MAX_MONTHS));
    const int64_t days = months * ((months < 0) == (edge == 0) ? MOST_MONTH_DAYS : LEAST_MONTH_DAYS);
    const char *const mirrored =
        months != 0 ? tv_arena_printf(arena, "%" PRId64 " days", days)
                    : tv_arena_printf(arena, "%s%s", *text == '-' ? "" : "-", text + (*text == '-'));
    TV_NEED(*out = tv_expr_leaf(arena, TV_EXPR_TEXT, mirrored), err);
    return TV_OK;
}
