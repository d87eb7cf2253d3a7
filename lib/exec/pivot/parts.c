/* A row for each part of a text. */
#include "column/text_facts.h"
#include "exec/pivot/pivot.h"
#include "expr/scalar.h"

struct parts {
    struct tv_op op;
    size_t column; /* where the parts go; the text is the last column */
    const char *separator;
    size_t separator_bytes;
    size_t batch_rows;
};

/* Where in a batch the next part starts. */
struct cursor {
    uint32_t row;
    size_t offset;
};

static tv_str next_part(const struct parts *parts, const struct tv_vector *texts, struct cursor *cursor)
{
    const tv_str *const text = &texts->str[cursor->row];
    const char *const start = tv_str_data(text) + cursor->offset;
    const size_t n_left = tv_str_size(text) - cursor->offset;
    const char *const end = memmem(start, n_left, parts->separator, parts->separator_bytes);
    const size_t n_bytes = end ? (size_t)(end - start) : n_left;
    cursor->row += !end;
    cursor->offset = end ? cursor->offset + n_bytes + parts->separator_bytes : 0;
    return tv_str_view_padded(start, n_bytes);
}

static bool take_parts(const struct parts *parts, const struct tv_batch *others, struct tv_vector *texts,
                       struct cursor *cursor, struct tv_batch *out)
{
    TV_AUTO_FREE uint32_t *rows = tv_alloc(parts->batch_rows, sizeof *rows);
    TV_AUTO_VECTOR struct tv_vector *found = tv_vector_new(TV_STORE_STR, parts->batch_rows);
    if (!rows || !found || !tv_vector_keep(found, &texts->shared)) return false;
    if (texts->valid && !tv_vector_validity(found)) return false;
    size_t n_found = 0;
    for (; n_found < parts->batch_rows && cursor->row < others->n_rows; n_found++) {
        rows[n_found] = cursor->row;
        if (texts->valid) found->valid[n_found] = texts->valid[cursor->row];
        found->str[n_found] = next_part(parts, texts, cursor);
    }
    found->n_rows = n_found;
    tv_vector_settle_nulls(found);
    return tv_batch_take(others, rows, n_found, out) &&
           tv_vector_replace(&out->columns[parts->column], tv_vector_move(&found));
}

static tv_status process(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    (void)local;
    const struct parts *const parts = (const struct parts *)op;
    TV_AUTO_VECTOR struct tv_vector *texts = batch->columns[--batch->n_columns];
    TV_NEED(tv_vector_replace(&texts, tv_vector_flatten(texts)) &&
                tv_vector_replace(&batch->columns[parts->column], tv_vector_new(TV_STORE_NONE, 0)),
            err);
    for (struct cursor cursor = {0}; cursor.row < batch->n_rows;) {
        TV_AUTO_BATCH struct tv_batch out = {0};
        TV_NEED(take_parts(parts, batch, texts, &cursor, &out), err);
        TV_TRY(next->push(next, &out, err));
    }
    return TV_OK;
}

tv_status tv_flow_parts(const struct tv_exec *exec, struct tv_flow **flow, size_t column,
                        const char *separator, struct tv_error *err)
{
    static const struct tv_op_class class = {.accepts = TV_ACCEPTS_ENCODED, .process = process};
    const struct tv_field *const field = &(*flow)->schema->fields[column];
    if (field->type.id == TV_NULL) return TV_OK;
    struct parts *const parts = TV_NEW(exec->arena, struct parts);
    const struct tv_bound **const text = TV_NEW(exec->arena, const struct tv_bound *);
    const struct tv_expr *const leaf = tv_expr_leaf(exec->arena, TV_EXPR_COLUMN, field->name);
    struct tv_schema *const schema = tv_schema_copy(exec->arena, (*flow)->schema, 0);
    TV_NEED(parts && text && leaf && schema, err);
    schema->fields[column] = (struct tv_field){.name = field->name,
                                               .type = {.id = TV_STR},
                                               .nullable = field->nullable,
                                               .origin = field->origin,
                                               .text = tv_text_facts_of_piece(field)};
    *parts =
        (struct parts){{&class}, column, separator, strlen(separator), exec->context->settings.batch_rows};
    TV_TRY(tv_bind(exec->context, exec->arena, leaf, (*flow)->schema, text, err));
    TV_TRY(tv_bound_print(exec->arena, text, err));
    TV_TRY(tv_flow_extend(exec, flow, text, 1, err));
    return tv_flow_step(exec, flow, &parts->op, schema, err);
}
