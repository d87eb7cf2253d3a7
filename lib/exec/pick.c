/* Chooses, orders and widens columns. */
#include "exec/fault.h"
#include "exec/ops.h"
#include "format/text/values.h"

struct pick {
    struct tv_op op;
    const struct tv_exec *exec;
    const struct tv_schema *input;
    const struct tv_schema *output;
    struct tv_columns columns;
    bool *widened; /* for each output column; NULL if none is */
};

static tv_status pick_column(const struct pick *pick, size_t i, const struct tv_batch *batch,
                             struct tv_nulls *nulls, struct tv_vector **out, struct tv_error *err)
{
    const size_t column = pick->columns.at[i];
    const struct tv_type *const type = &pick->output->fields[i].type;
    if (column == TV_NO_COLUMN) {
        TV_NEED(*out = tv_nulls_get(nulls, tv_type_storage(type), batch->n_rows), err);
        return TV_OK;
    }
    if (pick->widened && pick->widened[i]) {
        const struct tv_field *const field = &pick->input->fields[column];
        const tv_status status =
            tv_values_convert(batch->columns[column], batch->n_rows, field, &pick->output->fields[i],
                              pick->exec->context->settings.simd, out, err);
        const char *const name = field->name[0] ? field->name : pick->output->fields[i].name;
        return status == TV_ERR_OVERFLOW || status == TV_ERR_BAD_INPUT
                   ? tv_error_prefix(err, "in column %s, ", tv_quote_text(name).text)
                   : status;
    }
    *out = tv_vector_retain(batch->columns[column]);
    return TV_OK;
}

static tv_status pick_columns(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_error *err)
{
    (void)local;
    const struct pick *const pick = (const struct pick *)op;
    /* A row that is not selected must not overflow. */
    if (pick->widened) TV_TRY(tv_batch_conform(batch, TV_ACCEPTS_ENCODED, err));
    TV_AUTO_BATCH struct tv_batch other = {0};
    TV_AUTO_NULLS struct tv_nulls nulls = {0};
    TV_NEED(tv_batch_init(&other, pick->columns.count, batch->n_rows), err);
    for (size_t i = 0; i < pick->columns.count; i++)
        TV_TRY(pick_column(pick, i, batch, &nulls, &other.columns[i], err));

    struct tv_vector **const picked = other.columns;
    other.columns = batch->columns;
    other.n_columns = batch->n_columns;
    batch->columns = picked;
    batch->n_columns = pick->columns.count;
    return TV_OK;
}

static tv_status process(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    return tv_change_and_push(((const struct pick *)op)->exec, pick_columns, op, local, batch, next, err);
}

tv_status tv_flow_pick(const struct tv_exec *exec, struct tv_flow **flow, struct tv_columns columns,
                       const struct tv_schema *schema, struct tv_error *err)
{
    static const struct tv_op_class class = {.accepts = TV_ACCEPTS_ANY, .defers = true, .process = process};
    static const struct tv_op_class widening_class = {.accepts = TV_ACCEPTS_ANY, .process = process};
    const struct tv_schema *const input = (*flow)->schema;
    if (!schema) {
        static const struct tv_field nulls = {.name = "", .nullable = true};
        struct tv_schema *const picked = tv_schema_new(exec->arena, columns.count);
        TV_NEED(picked, err);
        for (size_t i = 0; i < columns.count; i++)
            tv_schema_add(picked, columns.at[i] == TV_NO_COLUMN ? &nulls : &input->fields[columns.at[i]]);
        schema = picked;
    }
    struct pick *const pick = TV_NEW(exec->arena, struct pick);
    TV_NEED(pick, err);
    *pick = (struct pick){{&class}, exec, input, schema, columns, NULL};
    for (size_t i = 0; i < columns.count; i++) {
        if (columns.at[i] == TV_NO_COLUMN) continue;
        if (!tv_values_differ(&input->fields[columns.at[i]], &schema->fields[i])) continue;
        if (!pick->widened)
            TV_NEED(pick->widened = tv_arena_array(exec->arena, columns.count, sizeof(bool)), err);
        pick->widened[i] = true;
        pick->op.class = &widening_class;
    }
    return tv_flow_step(exec, flow, &pick->op, schema, err);
}

size_t *tv_first_columns(struct tv_arena *arena, size_t count, size_t extra_capacity)
{
    size_t *const columns = tv_arena_array(arena, count + extra_capacity, sizeof *columns);
    for (size_t i = 0; columns && i < count; i++)
        columns[i] = i;
    return columns;
}

tv_status tv_flow_trim(const struct tv_exec *exec, struct tv_flow **flow, size_t n_columns,
                       struct tv_error *err)
{
    if (n_columns == (*flow)->schema->n_fields) return TV_OK;
    const size_t *const columns = tv_first_columns(exec->arena, n_columns, 0);
    TV_NEED(columns, err);
    return tv_flow_pick(exec, flow, (struct tv_columns){n_columns, columns}, NULL, err);
}
