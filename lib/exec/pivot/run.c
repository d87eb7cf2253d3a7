#include "exec/pivot/run.h"

#include "column/layout_fit.h"
#include "column/text_facts.h"
#include "expr/scalar.h"
#include "value/period.h"

struct runs {
    struct tv_op op;
    struct tv_type type;
    tv_i128 step; /* in the type's units */
    int64_t months;
    size_t batch_rows;
};

static tv_i128 units_at(const struct tv_vector *vector, size_t row)
{
    return vector->storage == TV_STORE_I128 ? vector->i128[row] : vector->i64[row];
}

/* Where in a batch the next value lies. */
struct cursor {
    uint32_t row;
    int64_t n_steps;
};

/* Gives the next value of the cursor's row, or says false past the end of its run. */
TV_INLINE bool next_value(const struct runs *runs, struct tv_vector *const ends[2], struct cursor *cursor,
                          tv_i128 *value)
{
    if (ends[0]->storage == TV_STORE_NONE || (ends[0]->valid && !ends[0]->valid[cursor->row])) return false;
    const tv_i128 first = units_at(ends[0], cursor->row);
    const int64_t n_steps = cursor->n_steps++;
    if (runs->months > 0)
        *value = tv_period_add_months(&runs->type, (int64_t)first, n_steps * runs->months);
    else if (__builtin_mul_overflow(runs->step, n_steps, value) ||
             __builtin_add_overflow(*value, first, value))
        return false;
    return *value <= units_at(ends[1], cursor->row);
}

static bool take_values(const struct runs *runs, const struct tv_batch *batch, struct cursor *cursor,
                        struct tv_batch *out)
{
    struct tv_batch groups = *batch;
    groups.n_columns -= 2;
    TV_AUTO_FREE uint32_t *rows = tv_alloc(runs->batch_rows, sizeof *rows);
    TV_AUTO_VECTOR struct tv_vector *values = tv_vector_new(tv_type_storage(&runs->type), runs->batch_rows);
    if (!rows || !values) return false;
    size_t count = 0;
    for (tv_i128 value = 0; count < runs->batch_rows && cursor->row < batch->n_rows;) {
        if (!next_value(runs, batch->columns + groups.n_columns, cursor, &value)) {
            *cursor = (struct cursor){cursor->row + 1, 0};
            continue;
        }
        if (values->storage == TV_STORE_I128)
            values->i128[count] = value;
        else
            values->i64[count] = (int64_t)value;
        rows[count++] = cursor->row;
    }
    if (count == 0) return true;
    values->n_rows = count;
    return tv_batch_take(&groups, rows, count, out) && tv_batch_add_column(out, tv_vector_move(&values));
}

static tv_status process(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    (void)local;
    for (struct cursor cursor = {0}; cursor.row < batch->n_rows;) {
        TV_AUTO_BATCH struct tv_batch out = {0};
        TV_NEED(take_values((const struct runs *)op, batch, &cursor, &out), err);
        if (out.n_rows > 0) TV_TRY(next->push(next, &out, err));
    }
    return TV_OK;
}

static tv_status bind_step(const struct tv_exec *exec, const struct tv_field *field, const char *text,
                           struct runs *runs, struct tv_error *err)
{
    enum { MAX_MONTHS = 12 * 10000 };
    const bool is_moment = field->type.id == TV_DATE || field->type.id == TV_TIME;
    const struct tv_expr *const argument = tv_arena_copy(
        exec->arena, &(struct tv_expr){TV_EXPR_ARGUMENT, "step", text, .depth = 1}, 1, sizeof *argument);
    const struct tv_bound *number = NULL;
    struct tv_period period = {0};
    tv_i128 units = 0, unit = 1;
    TV_NEED(argument, err);
    TV_TRY(tv_bind(exec->context, exec->arena, argument, &(struct tv_schema){0}, &number, err));
    const struct tv_type *const type = &number->field.type;
    if (type->id == TV_INT || type->id == TV_DEC) {
        const unsigned common = TV_MIN(type->scale, field->type.scale);
        unit = tv_power_of_ten(type->scale - common);
        if (__builtin_mul_overflow(type->wide ? number->cell.i128 : number->cell.i64,
                                   tv_power_of_ten(field->type.scale - common), &units))
            units = 0;
    } else if ((is_moment || field->type.id == TV_NULL) && tv_period_parse(text, strlen(text), &period)) {
        units = period.nanoseconds;
        unit = tv_period_unit_nanoseconds(&field->type);
    }
    runs->step = units / unit;
    runs->months = TV_MIN(period.months, MAX_MONTHS);
    if (units <= 0 && period.months <= 0)
        return tv_fail(err, TV_ERR_USAGE, "--step takes a number above 0%s, not %s",
                       is_moment ? " or a period such as \"1 day\"" : "", tv_quote_text(text).text);
    if (units % unit == 0 || field->type.id == TV_NULL) return TV_OK;
    tv_fail(err, TV_ERR_TYPE_MISMATCH, "a step of %s is finer than the values of %s can be", text,
            tv_quote_text(field->name).text);
    return tv_hint(err, "first give them more decimals, by dec(x, n) or time(x, n)");
}

tv_status tv_flow_runs(const struct tv_exec *exec, struct tv_flow **flow, const struct tv_field *field,
                       const char *step, struct tv_error *err)
{
    static const struct tv_op_class class = {.process = process};
    const enum tv_type_id id = field->type.id;
    if (id != TV_NULL && id != TV_INT && id != TV_DEC && id != TV_DATE && id != TV_TIME) {
        tv_fail(err, TV_ERR_TYPE_MISMATCH, "--step needs ints, decs, dates or times, but %s is %s",
                tv_quote_text(field->name).text, tv_type_name(id));
        return id == TV_FLOAT ? tv_hint(err, "make it exact first, by dec(x, n)")
                              : tv_field_explain_text(field, err);
    }
    struct runs *const runs = TV_NEW(exec->arena, struct runs);
    struct tv_schema *const schema = tv_schema_copy(exec->arena, (*flow)->schema, 0);
    TV_NEED(runs && schema, err);
    *runs = (struct runs){{&class}, field->type, .batch_rows = exec->context->settings.batch_rows};
    TV_TRY(bind_step(exec, field, step, runs, err));
    schema->n_fields -= 2;
    /* A layout that shows months shows any number of them. */
    TV_TRY(tv_layout_fit_step(tv_schema_add(schema, field), (int64_t)TV_MIN(runs->step, INT64_MAX), err));
    return tv_flow_step(exec, flow, &runs->op, schema, err);
}
