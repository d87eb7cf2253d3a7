#include "expr/group_call.h"

#include "column/print.h"
#include "column/text_facts.h"
#include "column/widen.h"

#include <inttypes.h>

const struct tv_field *tv_group_call_field(const struct tv_group_call *call, size_t arg)
{
    return tv_bound_field(call->args[arg]);
}

struct tv_field tv_group_call_result(const struct tv_group_call *call, struct tv_type type)
{
    return (struct tv_field){.name = call->name, .origin = call->name, .type = type, .nullable = true};
}

struct tv_field tv_group_call_same(const struct tv_group_call *call)
{
    struct tv_field field = *tv_group_call_field(call, 0);
    field.name = field.origin = call->name;
    field.nullable = true;
    return field;
}

tv_status tv_group_call_mismatch(const struct tv_group_call *call, size_t arg, const char *wanted,
                                 struct tv_error *err)
{
    const struct tv_field *const field = tv_group_call_field(call, arg);
    tv_fail(err, TV_ERR_TYPE_MISMATCH, "%s needs %s, but %s is %s", call->expr->function->name, wanted,
            tv_quote_text(field->name).text, tv_type_name(field->type.id));
    if (field->type.id == TV_STR) tv_hint(err, "convert text first, as by parse_number() or parse_date()");
    return tv_field_explain_text(field, err);
}

tv_status tv_group_call_use(const struct tv_group_call *call, size_t arg, enum tv_use use,
                            struct tv_error *err)
{
    return tv_bound_use(call->arena, &call->args[arg], use, err);
}

tv_status tv_group_call_number(const struct tv_group_call *call, size_t arg, struct tv_error *err)
{
    TV_TRY(tv_group_call_use(call, arg, TV_USE_NUMBER, err));
    const struct tv_type *const type = &tv_group_call_field(call, arg)->type;
    if (tv_type_is_number(type) || type->id == TV_BOOL || type->id == TV_NULL) return TV_OK;
    return tv_group_call_mismatch(call, arg, "a number", err);
}

tv_status tv_group_call_measure(const struct tv_group_call *call, size_t arg, struct tv_error *err)
{
    TV_TRY(tv_group_call_use(call, arg, TV_USE_NUMBER, err));
    const enum tv_type_id id = tv_group_call_field(call, arg)->type.id;
    return id == TV_DATE || id == TV_TIME ? TV_OK : tv_group_call_number(call, arg, err);
}

static tv_status bad_constant(const struct tv_group_call *call, size_t arg, const char *wanted,
                              struct tv_error *err)
{
    const struct tv_function *const function = call->expr->function;
    const char *const given = tv_group_call_field(call, arg)->name;
    tv_fail(err, TV_ERR_TYPE_MISMATCH, "argument %zu of %s must be a constant %s, not %s", arg + 1,
            function->name, wanted, tv_quote_text(given).text);
    return tv_hint(err, "the call is %s(%s)", function->name, function->parameters);
}

tv_status tv_group_call_int(const struct tv_group_call *call, size_t arg, int64_t *value,
                            struct tv_error *err)
{
    const union tv_cell *cell;
    if (!tv_bound_constant(call->args[arg], &cell) || !cell ||
        tv_group_call_field(call, arg)->type.id != TV_INT)
        return bad_constant(call, arg, "int", err);
    *value = cell->i64;
    return TV_OK;
}

tv_status tv_group_call_count(const struct tv_group_call *call, size_t arg, int64_t at_least, uint64_t *count,
                              struct tv_error *err)
{
    const union tv_cell *cell;
    if (!tv_bound_constant(call->args[arg], &cell) || !cell ||
        tv_group_call_field(call, arg)->type.id != TV_INT || cell->i64 < at_least) {
        const char *const wanted = tv_arena_printf(call->arena, "int of at least %" PRId64, at_least);
        TV_NEED(wanted, err);
        return bad_constant(call, arg, wanted, err);
    }
    *count = (uint64_t)cell->i64;
    return TV_OK;
}

tv_status tv_group_call_fraction(const struct tv_group_call *call, size_t arg, double *fraction,
                                 struct tv_error *err)
{
    const struct tv_type *const type = &tv_group_call_field(call, arg)->type;
    const union tv_cell *cell;
    if (tv_bound_constant(call->args[arg], &cell) && cell && tv_type_is_number(type)) {
        *fraction = type->id == TV_FLOAT ? cell->f64
                                         : tv_dec_to_float(type->wide ? cell->i128 : cell->i64, type->scale);
        if (*fraction >= 0 && *fraction <= 1) return TV_OK;
    }
    return bad_constant(call, arg, "number from 0 to 1", err);
}

tv_status tv_group_call_text(const struct tv_group_call *call, size_t arg, tv_str *text, struct tv_error *err)
{
    const struct tv_expr *const expr = call->expr->args[arg];
    TV_AUTO_BYTES struct tv_bytes printed = {0};
    const union tv_cell *cell;
    if (expr->kind == TV_EXPR_ARGUMENT)
        tv_bytes_add_text(&printed, expr->value);
    else if (tv_bound_constant(call->args[arg], &cell) && cell)
        tv_print_cell(&printed, tv_group_call_field(call, arg), cell);
    else
        return bad_constant(call, arg, "text", err);
    *text = tv_str_view(printed.data, printed.size);
    TV_NEED(!printed.failed && tv_str_own(text, call->arena), err);
    return TV_OK;
}
