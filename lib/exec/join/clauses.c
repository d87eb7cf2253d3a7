#include "exec/join/clauses.h"

#include "column/widen.h"
#include "keys/mix.h"

#include <math.h>

/* Far more than the relative error of a few roundings. */
#define SLACK 0x1p-48

void tv_clause_mark_columns(const struct tv_join_clauses *clauses, bool *reads)
{
    for (size_t side = TV_LEFT; side <= TV_RIGHT; side++) {
        for (size_t i = 0; i < clauses->n_inequalities; i++) {
            const struct tv_inequality *const inequality = &clauses->inequalities[i];
            tv_bound_mark_columns(inequality->operands[side], reads);
            if (inequality->margin) tv_bound_mark_columns(inequality->margin, reads);
        }
        for (size_t k = 0; k < clauses->keys[side].count; k++)
            tv_bound_mark_columns(clauses->keys[side].at[k], reads);
        for (size_t f = 0; f < clauses->filters[side].count; f++)
            tv_bound_mark_columns(clauses->filters[side].at[f], reads);
    }
}

/* After a failure: goes through the rows in steps that double while all is well. */
static tv_status evaluate_in_steps(const struct tv_bound *bound, const struct tv_clause_rows *rows,
                                   struct tv_vector *out, uint8_t *failed, struct tv_error *err)
{
    const size_t n_rows = rows->batch->n_rows;
    TV_AUTO_FREE uint32_t *all = tv_alloc(n_rows, sizeof *all);
    TV_NEED(all, err);
    for (uint32_t i = 0; i < n_rows; i++)
        all[i] = i;
    if (out->values) memset(out->values, 0, n_rows * tv_storage_width(out->storage));
    struct tv_batch some = *rows->batch;
    for (size_t first = 0, step = 1; first < n_rows;) {
        TV_AUTO_VECTOR struct tv_vector *values = NULL;
        some.selection = all + first;
        some.n_selected = TV_MIN(step, n_rows - first);
        if (tv_evaluate(bound, rows->evaluator, &some, &values, err) == TV_OK) {
            TV_NEED(!out->values || tv_vector_place(out, values, some.selection, some.n_selected), err);
            first += some.n_selected;
            step *= 2;
            continue;
        }
        if (err->row >= some.n_selected) return err->status;
        if (step == 1) failed[first++] = 1;
        step = 1;
    }
    return TV_OK;
}

/* Gives flat values, and sets `failed` for the rows that have none. */
static tv_status evaluate(const struct tv_bound *bound, struct tv_clause_rows *rows, struct tv_vector **out,
                          uint8_t *failed, struct tv_error *err)
{
    if (tv_evaluate(bound, rows->evaluator, rows->batch, out, err) == TV_OK) {
        TV_NEED(tv_vector_replace(out, tv_vector_flatten(*out)), err);
        return TV_OK;
    }
    if (err->row >= rows->batch->n_rows) return err->status;
    rows->has_failed = true;
    TV_NEED(tv_vector_replace(
                out, tv_vector_new(tv_type_storage(&tv_bound_field(bound)->type), rows->batch->n_rows)),
            err);
    return evaluate_in_steps(bound, rows, *out, failed, err);
}

tv_status tv_clause_apply_filters(const struct tv_join_clauses *clauses, struct tv_clause_rows *rows,
                                  struct tv_error *err)
{
    const struct tv_bounds filters = clauses->filters[rows->side];
    for (size_t f = 0; f < filters.count; f++) {
        TV_AUTO_VECTOR struct tv_vector *truths = NULL;
        TV_AUTO_FREE uint8_t *failed = tv_alloc_zeroed(rows->batch->n_rows, sizeof *failed);
        TV_NEED(failed, err);
        TV_TRY(evaluate(filters.at[f], rows, &truths, failed, err));
        for (size_t i = 0; i < rows->batch->n_rows; i++)
            if (!failed[i] && (tv_key_is_null(truths, i) || !truths->u8[i])) rows->groups[i] = TV_NULL_ROW;
    }
    return TV_OK;
}

/* Null and NaN compare as false. `nan_passes` is NULL unless the comparison is negated. */
static void rule_out_unordered(const struct tv_vector *values, const struct tv_clause_rows *rows,
                               uint8_t *nan_passes)
{
    const size_t n_rows = rows->batch->n_rows;
    for (size_t i = 0; values->valid && i < n_rows; i++)
        rows->groups[i] |= -(uint32_t)tv_key_is_null(values, i);
    for (size_t i = 0; values->storage == TV_STORE_F64 && i < n_rows; i++) {
        if (!isnan(values->f64[i])) continue;
        if (nan_passes)
            nan_passes[i] = 1;
        else
            rows->groups[i] = TV_NULL_ROW;
    }
}

tv_status tv_clause_keys(const struct tv_join_clauses *clauses, struct tv_clause_rows *rows,
                         struct tv_vector **out, struct tv_error *err)
{
    const struct tv_bounds keys = clauses->keys[rows->side];
    for (size_t k = 0; k < keys.count; k++) {
        if (tv_evaluate(keys.at[k], rows->evaluator, rows->batch, &out[k], err) != TV_OK) {
            err->row = TV_NO_ROW;
            return err->status;
        }
        TV_NEED(tv_vector_replace(&out[k], tv_vector_flatten(out[k])), err);
        rule_out_unordered(out[k], rows, NULL);
    }
    return TV_OK;
}

void tv_operand_release(struct tv_operand *operand)
{
    tv_vector_release(operand->values);
    tv_free(operand->passes);
}

/* Adds a term to each sum, and moves the sum a little further in `direction`, which is 1 or -1. */
static tv_status add_term(const struct tv_inequality *inequality, const struct tv_bound *term, double sign,
                          double direction, struct tv_clause_rows *rows, struct tv_operand *sums,
                          struct tv_error *err)
{
    const size_t n_rows = rows->batch->n_rows;
    TV_AUTO_VECTOR struct tv_vector *values = NULL;
    TV_TRY(evaluate(term, rows, &values, sums->passes, err));
    rule_out_unordered(values, rows, inequality->holds_for_nan ? sums->passes : NULL);
    if (values->storage == TV_STORE_NONE) return TV_OK;
    const double unit = (double)tv_power_of_ten(tv_bound_field(term)->type.scale);
    for (size_t i = 0; i < n_rows; i++) {
        const double value = values->storage == TV_STORE_F64   ? values->f64[i]
                             : values->storage == TV_STORE_I64 ? (double)values->i64[i] / unit
                                                               : (double)values->i128[i] / unit;
        double *const sum = &sums->values->f64[i];
        *sum += sign * value + direction * fabs(value) * SLACK;
        sums->passes[i] |= !isfinite(*sum);
    }
    return TV_OK;
}

tv_status tv_clause_operand(const struct tv_inequality *inequality, struct tv_clause_rows *rows,
                            struct tv_operand *out, struct tv_error *err)
{
    const size_t n_rows = rows->batch->n_rows;
    const struct tv_bound *const operand = inequality->operands[rows->side];
    TV_NEED(out->passes = tv_alloc_zeroed(n_rows, sizeof *out->passes), err);
    if (!inequality->is_approximate) {
        TV_TRY(evaluate(operand, rows, &out->values, out->passes, err));
        rule_out_unordered(out->values, rows, inequality->holds_for_nan ? out->passes : NULL);
        return TV_OK;
    }
    TV_NEED(out->values = tv_vector_new(TV_STORE_F64, n_rows), err);
    memset(out->values->f64, 0, n_rows * sizeof *out->values->f64);
    const double direction = rows->side == inequality->lesser ? -1 : 1;
    TV_TRY(add_term(inequality, operand, 1, direction, rows, out, err));
    if (!inequality->margin || inequality->margin_side != rows->side) return TV_OK;
    return add_term(inequality, inequality->margin, inequality->negates_margin ? -direction : direction,
                    direction, rows, out, err);
}

void tv_clause_orient(const struct tv_inequality *inequality, const struct tv_clause_rows *rows,
                      const struct tv_operand *operand, uint64_t *words)
{
    const uint64_t flip = inequality->lesser == TV_LEFT ? UINT64_MAX : 0;
    const uint64_t always = rows->side == TV_LEFT ? UINT64_MAX : 0;
    for (size_t i = 0, n_rows = rows->batch->n_rows; i < n_rows; i++)
        words[i] = operand->passes[i] ? always : words[i] ^ flip;
}

bool tv_clause_view_right(const struct tv_batch *right, size_t n_left, struct tv_batch *out)
{
    *out = (struct tv_batch){.n_rows = right->n_rows,
                             .n_columns = n_left + right->n_columns,
                             .columns = tv_alloc_zeroed(n_left + right->n_columns, sizeof *out->columns),
                             .n_selected = right->n_rows};
    for (size_t i = 0; out->columns && i < right->n_columns; i++)
        out->columns[n_left + i] = tv_vector_retain(right->columns[i]);
    if (!out->columns) out->n_columns = 0;
    return out->columns != NULL;
}
