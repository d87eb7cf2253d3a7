/* As many copies of each row as one of its columns says. */
#include "column/text_facts.h"
#include "exec/calls.h"
#include "exec/pivot/pivot.h"
#include "expr/scalar.h"

struct repeat {
    struct tv_op op;
    size_t column;
    const char *name;
    size_t batch_rows;
};

/* The next copy to make. */
struct cursor {
    uint32_t row;
    int64_t n_made;
};

static bool is_count(const struct tv_vector *counts, size_t row)
{
    return counts->storage != TV_STORE_NONE && (!counts->valid || counts->valid[row]) &&
           counts->i64[row] >= 0;
}

/* Stops at a row that has no count. */
static bool take_copies(const struct repeat *repeat, const struct tv_batch *batch, struct cursor *cursor,
                        struct tv_batch *out)
{
    const struct tv_vector *const counts = batch->columns[repeat->column];
    TV_AUTO_FREE uint32_t *rows = tv_alloc(repeat->batch_rows, sizeof *rows);
    TV_AUTO_VECTOR struct tv_vector *numbers = tv_vector_new(TV_STORE_I64, repeat->batch_rows);
    if (!rows || !numbers) return false;
    size_t n_rows = 0;
    while (n_rows < repeat->batch_rows && cursor->row < batch->n_rows && is_count(counts, cursor->row)) {
        if (cursor->n_made == counts->i64[cursor->row]) {
            *cursor = (struct cursor){cursor->row + 1, 0};
            continue;
        }
        rows[n_rows] = cursor->row;
        numbers->i64[n_rows++] = ++cursor->n_made;
    }
    numbers->n_rows = n_rows;
    return tv_batch_take(batch, rows, n_rows, out) &&
           tv_vector_replace(&out->columns[repeat->column], tv_vector_move(&numbers));
}

static tv_status process(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    (void)local;
    const struct repeat *const repeat = (const struct repeat *)op;
    struct tv_vector **const counts = &batch->columns[repeat->column];
    TV_NEED(tv_vector_replace(counts, tv_vector_flatten(*counts)), err);
    for (struct cursor cursor = {0}; cursor.row < batch->n_rows;) {
        if (!is_count(*counts, cursor.row)) {
            tv_fail(err, TV_ERR_BAD_INPUT, "%s has a null or negative count",
                    tv_quote_text(repeat->name).text);
            return tv_hint(err, "filter out such rows, or give them a count with coalesce or pmax");
        }
        TV_AUTO_BATCH struct tv_batch out = {0};
        TV_NEED(take_copies(repeat, batch, &cursor, &out), err);
        if (out.n_rows > 0) TV_TRY(next->push(next, &out, err));
    }
    return TV_OK;
}

/* Replaces the last column by ints, where a function that needs an int would take it. */
static tv_status read_counts(const struct tv_exec *exec, struct tv_flow **flow, size_t column,
                             struct tv_error *err)
{
    const struct tv_field *const field = &(*flow)->schema->fields[column];
    const struct tv_bound **const counts = TV_NEW(exec->arena, const struct tv_bound *);
    const struct tv_expr *const leaf = tv_expr_leaf(exec->arena, TV_EXPR_COLUMN, field->name);
    TV_NEED(counts && leaf, err);
    TV_TRY(tv_bind(exec->context, exec->arena, leaf, (*flow)->schema, counts, err));
    const tv_status status = tv_bound_expect(exec->arena, leaf, counts, 'i', err);
    if (status == TV_ERR_TYPE_MISMATCH) {
        tv_fail(err, status, "--uncount needs ints, and %s is %s", tv_quote_text(field->name).text,
                tv_field_type_name(field));
        return tv_hint(err, "convert it first, with tv-mutate and int()");
    }
    TV_TRY(status);
    TV_TRY(tv_flow_extend(exec, flow, counts, 1, err));
    return tv_flow_keep_then(exec, flow, column, (struct tv_columns){1, &(size_t){column + 1}}, NULL, err);
}

tv_status tv_flow_repeat(const struct tv_exec *exec, struct tv_flow **flow, size_t column,
                         struct tv_error *err)
{
    static const struct tv_op_class class = {.accepts = TV_ACCEPTS_ENCODED, .process = process};
    const struct tv_field *const field = &(*flow)->schema->fields[column];
    if (field->type.id != TV_INT && field->type.id != TV_NULL) TV_TRY(read_counts(exec, flow, column, err));
    struct repeat *const repeat = TV_NEW(exec->arena, struct repeat);
    struct tv_schema *const schema = tv_schema_copy(exec->arena, (*flow)->schema, 0);
    TV_NEED(repeat && schema, err);
    schema->fields[column] = (struct tv_field){.name = field->name, .type = {.id = TV_INT}};
    *repeat = (struct repeat){{&class}, column, field->name, exec->context->settings.batch_rows};
    return tv_flow_step(exec, flow, &repeat->op, schema, err);
}
