#include "expr/use.h"

#include "column/unify.h"
#include "column/widen.h"
#include "expr/scalar.h"
#include "format/text/values.h"
#include "value/parse.h"

#include <float.h>

#define GENEROUS_SCALE 12

bool tv_use_reads(enum tv_use use, const struct tv_field *field)
{
    static const enum tv_text_kind least[] = {
        [TV_USE_VALUE] = TV_TEXT_VERBATIM, [TV_USE_NUMBER] = TV_TEXT_OPEN, [TV_USE_ORDER] = TV_TEXT_RANKED};
    return tv_field_text_kind(field) >= least[use];
}

static tv_status evaluate_values(const struct tv_bound *bound, const struct tv_scope *scope,
                                 struct tv_vector **out, struct tv_error *err)
{
    TV_AUTO_VECTOR struct tv_vector *text = NULL;
    TV_TRY(tv_scope_evaluate(bound->args[0], scope, &text, err));
    const tv_status status = tv_values_convert(text, scope->n_rows, &bound->args[0]->field, &bound->field,
                                               tv_simd_best(), out, err);
    if (status != TV_ERR_BAD_INPUT) return status;
    err->row = tv_scope_row(scope, err->row);
    return tv_error_prefix(err, "in %s, ", tv_expr_brief(bound->expr).text);
}

static tv_status mark_ordered(struct tv_arena *arena, const struct tv_bound **arg, struct tv_error *err)
{
    struct tv_bound *const copy = tv_arena_copy(arena, *arg, 1, sizeof *copy);
    TV_NEED(*arg = copy, err);
    copy->orders_cut = true;
    return TV_OK;
}

bool tv_bound_orders_cut(const struct tv_bound *bound)
{
    return bound->orders_cut;
}

tv_status tv_bound_use(struct tv_arena *arena, const struct tv_bound **arg, enum tv_use use,
                       struct tv_error *err)
{
    if (use == TV_USE_ORDER && tv_field_is_cut(&(*arg)->field)) return mark_ordered(arena, arg, err);
    if (tv_field_text_kind(&(*arg)->field) == TV_TEXT_PLAIN && !(*arg)->field.text.list) return TV_OK;
    struct tv_field field = (*arg)->field;
    const struct tv_quoted brief = tv_expr_brief((*arg)->expr);
    if (!field.name) field.name = brief.text;
    if (use == TV_USE_ORDER) TV_TRY(tv_field_check_order(&field, err));
    if (!tv_use_reads(use, &field)) return TV_OK;
    struct tv_bound *const call = tv_bound_new_call(arena, (*arg)->expr, arg, 1);
    TV_NEED(call, err);
    call->field = tv_field_of_values(&(*arg)->field);
    call->evaluate = evaluate_values;
    *arg = call;
    return tv_bound_finish(arena, call, err);
}

tv_status tv_bound_as_printed(struct tv_arena *arena, const struct tv_bound **arg, struct tv_error *err)
{
    if ((*arg)->field.type.id != TV_FLOAT || !(*arg)->field.spelling.is_single) return TV_OK;
    struct tv_bound *const call = tv_bound_new_call(arena, (*arg)->expr, arg, 1);
    TV_NEED(call, err);
    call->field = (*arg)->field;
    call->field.spelling.is_single = false;
    call->evaluate = evaluate_values;
    *arg = call;
    return tv_bound_finish(arena, call, err);
}

/* With room for more decimals than the other has. */
static tv_status read_like(struct tv_arena *arena, const struct tv_bound **arg, const struct tv_field *other,
                           struct tv_error *err)
{
    struct tv_bound *const copy = tv_arena_copy(arena, *arg, 1, sizeof *copy);
    TV_NEED(copy, err);
    struct tv_text_facts *const text = &copy->field.text;
    *text = other->text;
    if (text->id == TV_INT) text->id = TV_DEC;
    if (text->id != TV_FLOAT)
        text->scale = text->id == TV_TIME ? TV_TIME_MAX_SCALE : TV_MAX(text->scale, GENEROUS_SCALE);
    text->wide = text->id == TV_DEC;
    copy->can_fail = true;
    *arg = copy;
    TV_TRY(tv_bound_use(arena, arg, TV_USE_ORDER, err));
    if (copy->kind != TV_BOUND_CONSTANT || (*arg)->kind == TV_BOUND_CONSTANT) return TV_OK;
    return tv_fail(err, TV_ERR_TYPE_MISMATCH,
                   "%s is not written like the values of %s, so it has no place in their order",
                   tv_expr_brief(copy->expr).text,
                   tv_quote_text(other->name ? other->name : "the other side").text);
}

/* Bytes order numbers only among those of their own width. */
static bool is_misaligned(const struct tv_field *field, const struct tv_bound *other)
{
    double unused = 0;
    const char *const literal = other->literal;
    return tv_field_text_kind(field) == TV_TEXT_ALIGNED && literal && other->expr->kind == TV_EXPR_ARGUMENT &&
           tv_parse_float(literal, strlen(literal), &unused) &&
           strspn(literal, "0123456789") != field->text.scale;
}

tv_status tv_bound_use_in_order(struct tv_arena *arena, const struct tv_bound **args, size_t n_args,
                                struct tv_error *err)
{
    const struct tv_field *open = NULL;
    bool has_number = false;
    for (size_t i = 0; i < n_args; i++) {
        const struct tv_field *const field = &args[i]->field;
        if (tv_field_has_values(field) && !tv_field_is_verbatim(field)) open = field;
        has_number |= tv_type_is_number(&field->type);
        if (!is_misaligned(field, args[n_args - 1 - i])) continue;
        struct tv_field unordered = *field;
        unordered.text.kind = TV_TEXT_UNORDERED;
        return tv_field_check_order(&unordered, err);
    }
    for (size_t i = 0; i < n_args; i++) {
        const bool is_plain = args[i]->field.type.id == TV_STR && args[i]->field.text.kind <= TV_TEXT_ALIGNED;
        /* 10 may be 10% or 1000%. */
        const bool is_refused = has_number && tv_field_text_kind(&args[i]->field) == TV_TEXT_RANKED;
        if (open && is_plain && !tv_bound_is_null(args[i]))
            TV_TRY(read_like(arena, &args[i], open, err));
        else if (!is_refused)
            TV_TRY(tv_bound_use(arena, &args[i], TV_USE_ORDER, err));
    }
    return TV_OK;
}

tv_status tv_bound_meet_single(struct tv_arena *arena, const struct tv_bound **side,
                               const struct tv_bound **constant, struct tv_error *err)
{
    const struct tv_bound *const x = *side, *const given = *constant;
    const struct tv_type *const type = &given->field.type;
    if (x->field.type.id != TV_FLOAT || !x->field.spelling.is_single || given->kind != TV_BOUND_CONSTANT ||
        tv_bound_is_null(given) || !tv_type_is_number(type))
        return TV_OK;
    const double value = type->id == TV_FLOAT
                             ? given->cell.f64
                             : tv_dec_to_float(type->wide ? given->cell.i128 : given->cell.i64, type->scale);
    if (!(fabs(value) <= FLT_MAX)) return TV_OK;
    const double nearest = (float)value;
    const double printed = tv_single_as_printed(nearest);
    union tv_cell cell = {.f64 = nearest};
    if (printed < value) cell.f64 = fmax(value, nextafter(nearest, INFINITY));
    if (printed > value) cell.f64 = fmin(value, nextafter(nearest, -INFINITY));
    struct tv_bound *const raw = tv_arena_copy(arena, x, 1, sizeof *x);
    TV_NEED((*side = raw) && (*constant = tv_bound_new_constant(arena, given->expr, &x->field.type, &cell)),
            err);
    raw->field.spelling.is_single = false;
    return TV_OK;
}

struct tv_field tv_bound_common_text(const struct tv_bound *const *args, size_t n_args)
{
    struct tv_field common = {0};
    for (size_t i = 0; i < n_args; i++)
        if (args[i]->kind != TV_BOUND_CONSTANT || args[i]->field.text.list)
            tv_field_unify(&common, &args[i]->field);
    for (size_t i = 0; i < n_args; i++) {
        const tv_str empty = tv_str_view("[]", 2);
        const bool is_text =
            args[i]->kind == TV_BOUND_CONSTANT && !tv_bound_is_null(args[i]) && !args[i]->field.text.list;
        if (is_text && (args[i]->field.type.id != TV_STR || !tv_str_equal(&args[i]->cell.str, &empty)))
            common.text.list = NULL;
    }
    for (size_t i = 0; i < n_args && tv_field_has_values(&common); i++) {
        const bool is_text = args[i]->kind == TV_BOUND_CONSTANT && !tv_bound_is_null(args[i]);
        if (is_text && !tv_text_is_among_values(args[i]->cell.str, &common))
            common.text = (struct tv_text_facts){.kind = TV_TEXT_UNORDERED};
    }
    return common;
}
