#include "column/print.h"
#include "expr/entries.h"
#include "expr/scalar/logic.h"

static tv_status give(struct tv_vector *vector, struct tv_vector **out, struct tv_error *err)
{
    *out = vector;
    TV_NEED(vector, err);
    return TV_OK;
}

static tv_status give_constant(const struct tv_bound *bound, const union tv_cell *cell, size_t n_rows,
                               struct tv_vector **out, struct tv_error *err)
{
    const enum tv_storage storage = tv_type_storage(&bound->field.type);
    if (storage == TV_STORE_NONE) return give(tv_vector_new(storage, n_rows), out, err);
    return give(tv_vector_constant(storage, cell, n_rows), out, err);
}

static tv_status read_column(const struct tv_bound *bound, const struct tv_scope *scope,
                             struct tv_vector **out, struct tv_error *err)
{
    if (bound->field.type.id == TV_NULL) return give_constant(bound, NULL, scope->n_rows, out, err);
    if (!scope->entries) TV_TRY(tv_vector_unpack(&scope->columns[bound->column], err));
    struct tv_vector *const column = scope->entries ? scope->entries : scope->columns[bound->column];
    if (column->storage == TV_STORE_NONE) return give_constant(bound, NULL, scope->n_rows, out, err);
    return give(scope->rows ? tv_vector_take(column, scope->rows, scope->n_rows) : tv_vector_retain(column),
                out, err);
}

tv_status tv_call_fail(const struct tv_call *call, size_t row, size_t n_shown, tv_status status,
                       const char *problem, struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes shown = {0};
    for (size_t i = 0; i < n_shown; i++) {
        if (i > 0) tv_bytes_add_text(&shown, i + 1 == n_shown ? " and " : ", ");
        union tv_cell cell;
        tv_vector_get(call->args[i], row, &cell);
        if (call->args[i]->storage == TV_STORE_STR)
            tv_bytes_add_text(&shown, tv_quote(tv_str_data(&cell.str), tv_str_size(&cell.str)).text);
        else
            tv_print_cell(&shown, &call->bound->args[i]->field, &cell);
    }
    if (n_shown > 0) tv_bytes_add_char(&shown, ' ');
    tv_bytes_add_char(&shown, '\0');
    TV_NEED(!shown.failed, err);
    tv_fail(err, status, "in %s, %s%s", tv_expr_brief(call->bound->expr).text, shown.data, problem);
    err->row = tv_scope_row(call->scope, row);
    return status;
}

static bool inherit_nulls(struct tv_vector *out, const struct tv_vector *arg)
{
    if (arg->form != TV_FLAT || !arg->valid) return true;
    uint8_t *restrict const valid = tv_vector_validity(out);
    const uint8_t *const arg_valid = arg->valid;
    const size_t n_rows = valid ? out->n_rows : 0;
    for (size_t i = 0; i < n_rows; i++)
        valid[i] &= arg_valid[i];
    return valid != NULL;
}

/* Leaves the arguments' values in `args`. */
static tv_status run_kernel(const struct tv_bound *bound, const struct tv_scope *scope,
                            struct tv_vector **args, struct tv_vector **out, struct tv_error *err)
{
    bool varies = false, is_null = false;
    for (size_t i = 0; i < bound->n_args; i++) {
        TV_TRY(tv_scope_evaluate_plain(bound->args[i], scope, &args[i], err));
        varies |= args[i]->form == TV_FLAT;
        is_null |= tv_is_constant_null(args[i]);
    }
    if (is_null) return give_constant(bound, NULL, scope->n_rows, out, err);

    const size_t n_rows = varies ? scope->n_rows : 1;
    TV_AUTO_VECTOR struct tv_vector *values = tv_vector_new(tv_type_storage(&bound->field.type), n_rows);
    TV_NEED(values, err);
    for (size_t i = 0; i < bound->n_args; i++)
        TV_NEED(inherit_nulls(values, args[i]), err);
    TV_TRY(bound->kernel(&(struct tv_call){bound, scope, n_rows, args, values}, err));
    if (values->valid) tv_vector_settle_nulls(values);
    if (n_rows == scope->n_rows) return give(tv_vector_move(&values), out, err);
    union tv_cell cell;
    return give_constant(bound, tv_vector_get(values, 0, &cell) ? &cell : NULL, scope->n_rows, out, err);
}

static tv_status evaluate_rows(const struct tv_bound *bound, const struct tv_scope *scope,
                               struct tv_vector **out, struct tv_error *err)
{
    if (bound->kind == TV_BOUND_COLUMN) return read_column(bound, scope, out, err);
    if (bound->kind == TV_BOUND_CONSTANT)
        return give_constant(bound, bound->field.nullable ? NULL : &bound->cell, scope->n_rows, out, err);
    if (bound->evaluate) return bound->evaluate(bound, scope, out, err);

    TV_AUTO_FREE struct tv_vector **args = (struct tv_vector **)tv_alloc_zeroed(bound->n_args, sizeof *args);
    TV_NEED(args, err);
    const tv_status status = run_kernel(bound, scope, args, out, err);
    for (size_t i = 0; i < bound->n_args; i++)
        tv_vector_release(args[i]);
    return status;
}

tv_status tv_scope_evaluate(const struct tv_bound *bound, const struct tv_scope *scope,
                            struct tv_vector **out, struct tv_error *err)
{
    /* With no rows, nothing may fail. */
    if (scope->n_rows == 0) return give(tv_vector_new(tv_type_storage(&bound->field.type), 0), out, err);
    struct tv_answers answers;
    TV_TRY(tv_answers_find(bound, scope, &answers, err));
    return answers.values ? give(tv_answers_expand(&answers, scope), out, err)
                          : evaluate_rows(bound, scope, out, err);
}

tv_status tv_scope_evaluate_plain(const struct tv_bound *bound, const struct tv_scope *scope,
                                  struct tv_vector **out, struct tv_error *err)
{
    TV_AUTO_VECTOR struct tv_vector *values = NULL;
    TV_TRY(tv_scope_evaluate(bound, scope, &values, err));
    return give(values->form == TV_DICTIONARY ? tv_vector_flatten(values) : tv_vector_move(&values), out,
                err);
}

tv_status tv_scope_evaluate_at(const struct tv_bound *bound, const struct tv_scope *scope,
                               const uint32_t *places, size_t n_places, struct tv_vector **out,
                               struct tv_error *err)
{
    if (n_places == scope->n_rows) return tv_scope_evaluate_plain(bound, scope, out, err);
    struct tv_scope part = *scope;
    part.rows = places;
    part.n_rows = n_places;
    if (!scope->rows || bound->kind == TV_BOUND_CONSTANT)
        return tv_scope_evaluate_plain(bound, &part, out, err);

    TV_AUTO_FREE uint32_t *rows = tv_alloc(n_places, sizeof *rows);
    TV_NEED(rows, err);
    for (size_t i = 0; i < n_places; i++)
        rows[i] = scope->rows[places[i]];
    part.rows = rows;
    return tv_scope_evaluate_plain(bound, &part, out, err);
}

tv_status tv_evaluate_first_arg(const struct tv_bound *bound, const struct tv_scope *scope,
                                struct tv_vector **out, struct tv_error *err)
{
    return tv_scope_evaluate(bound->args[0], scope, out, err);
}

/* A null row holds zero, so it is not kept. */
static size_t select_truths(const struct tv_vector *values, struct tv_scope scope, uint32_t *restrict kept)
{
    if (values->storage == TV_STORE_NONE) return 0;
    const uint8_t *const truths = values->u8;
    const size_t step = tv_step(values);
    size_t n_kept = 0;
    for (size_t i = 0; i < scope.n_rows; i++) {
        kept[n_kept] = tv_scope_row(&scope, i);
        n_kept += truths[i * step];
    }
    return n_kept;
}

tv_status tv_select_by_value(const struct tv_bound *bound, const struct tv_scope *scope, uint32_t *kept,
                             size_t *n_kept, struct tv_error *err)
{
    TV_AUTO_VECTOR struct tv_vector *values = NULL;
    TV_TRY(evaluate_rows(bound, scope, &values, err));
    if (values->form == TV_DICTIONARY) TV_NEED(tv_vector_replace(&values, tv_vector_flatten(values)), err);
    *n_kept = select_truths(values, *scope, kept);
    return TV_OK;
}

tv_status tv_scope_select(const struct tv_bound *bound, const struct tv_scope *scope, uint32_t *kept,
                          size_t *n_kept, struct tv_error *err)
{
    *n_kept = 0;
    if (scope->n_rows == 0) return TV_OK;
    struct tv_answers answers;
    TV_TRY(tv_answers_find(bound, scope, &answers, err));
    if (!answers.values)
        return (bound->select ? bound->select : tv_select_by_value)(bound, scope, kept, n_kept, err);
    *n_kept = tv_answers_select(&answers, scope, kept);
    return TV_OK;
}

static struct tv_scope scope_of(struct tv_evaluator *evaluator, const struct tv_batch *batch)
{
    const bool selects_all = batch->n_selected == batch->n_rows;
    return (struct tv_scope){evaluator, batch->columns, NULL, selects_all ? NULL : batch->selection,
                             batch->n_selected};
}

/* Turns the row at fault into its place among the selected rows. */
static tv_status place_failure(tv_status status, const struct tv_scope *scope, struct tv_error *err)
{
    if (status == TV_OK || err->row == TV_NO_ROW || !scope->rows) return status;
    size_t place = 0;
    while (place + 1 < scope->n_rows && scope->rows[place] < err->row)
        place++;
    err->row = place;
    return status;
}

tv_status tv_evaluate(const struct tv_bound *bound, struct tv_evaluator *evaluator, struct tv_batch *batch,
                      struct tv_vector **out, struct tv_error *err)
{
    const struct tv_scope scope = scope_of(evaluator, batch);
    return place_failure(tv_scope_evaluate(bound, &scope, out, err), &scope, err);
}

static tv_status select_and_count(const struct tv_bound *predicate, const struct tv_scope *scope,
                                  uint32_t *kept, size_t *n_kept, size_t *n_null, struct tv_error *err)
{
    TV_AUTO_VECTOR struct tv_vector *values = NULL;
    TV_TRY(tv_evaluate_condition(predicate, scope, &values, err));
    *n_kept = select_truths(values, *scope, kept);
    if (tv_is_constant_null(values)) *n_null = scope->n_rows;
    for (size_t i = 0; values->form == TV_FLAT && values->valid && i < scope->n_rows; i++)
        *n_null += !values->valid[i];
    return TV_OK;
}

void tv_bound_mark_columns(const struct tv_bound *bound, bool *reads)
{
    if (bound->column < TV_MANY_COLUMNS) reads[bound->column] = true;
    for (size_t i = 0; bound->column == TV_MANY_COLUMNS && i < bound->n_args; i++)
        tv_bound_mark_columns(bound->args[i], reads);
}

void tv_bound_mark_loads(const struct tv_bound *bound, bool *loads)
{
    if (bound->kind == TV_BOUND_COLUMN || (bound->n_args == 0 && bound->column < TV_MANY_COLUMNS))
        loads[bound->column] = true;
    for (size_t i = 0; i < bound->n_args; i++)
        if (i > 0 || !bound->splits_first || bound->args[0]->kind != TV_BOUND_COLUMN)
            tv_bound_mark_loads(bound->args[i], loads);
}

/* Files often declare columns nullable that hold no null. A call with `select` makes no nulls of its own. */
bool tv_bound_may_be_null(const struct tv_bound *bound, const struct tv_batch *batch)
{
    if (!bound->field.nullable) return false;
    if (bound->kind == TV_BOUND_COLUMN) {
        const struct tv_vector *const column = batch->columns[bound->column];
        return column->form == TV_PACKED || column->storage == TV_STORE_NONE || column->valid;
    }
    bool may = !bound->select;
    for (size_t i = 0; i < bound->n_args && !may; i++)
        may = tv_bound_may_be_null(bound->args[i], batch);
    return may;
}

tv_status tv_evaluate_filter(const struct tv_bound *predicate, struct tv_evaluator *evaluator,
                             struct tv_batch *batch, size_t *n_null, struct tv_error *err)
{
    const struct tv_scope scope = scope_of(evaluator, batch);
    uint32_t *const kept = tv_alloc(scope.n_rows, sizeof *kept);
    TV_NEED(kept, err);
    size_t n_kept = 0;
    if (n_null) *n_null = 0;
    const tv_status status = n_null && tv_bound_may_be_null(predicate, batch)
                                 ? select_and_count(predicate, &scope, kept, &n_kept, n_null, err)
                                 : tv_scope_select(predicate, &scope, kept, &n_kept, err);
    if (status == TV_OK && n_kept < scope.n_rows)
        tv_batch_select(batch, kept, n_kept);
    else
        tv_free(kept);
    return place_failure(status, &scope, err);
}

tv_status tv_evaluate_not_false(const struct tv_bound *predicate, struct tv_evaluator *evaluator,
                                struct tv_batch *batch, uint8_t *is_null, struct tv_error *err)
{
    const struct tv_scope scope = scope_of(evaluator, batch);
    TV_AUTO_VECTOR struct tv_vector *values = NULL;
    TV_TRY(place_failure(tv_scope_evaluate_plain(predicate, &scope, &values, err), &scope, err));
    uint32_t *const kept = tv_alloc(scope.n_rows, sizeof *kept);
    TV_NEED(kept, err);
    static const uint8_t zero = 0;
    const bool is_void = values->storage == TV_STORE_NONE;
    const uint8_t *const truths = is_void ? &zero : values->u8, *const valid =
                                                                    is_void ? &zero : values->valid;
    const size_t step = tv_step(values);
    size_t n_kept = 0;
    for (size_t i = 0; i < scope.n_rows; i++) {
        const uint8_t is_unknown = valid && !valid[i * step];
        const uint32_t row = kept[n_kept] = tv_scope_row(&scope, i);
        is_null[row] |= is_unknown;
        n_kept += truths[i * step] | is_unknown;
    }
    tv_batch_select(batch, kept, n_kept);
    return TV_OK;
}

bool tv_bound_can_fail(const struct tv_bound *bound)
{
    return bound->can_fail;
}
