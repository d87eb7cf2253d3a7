/* Puts a table's columns in their places among those of a wider one. */
#include "exec/ops.h"

struct placer {
    struct tv_op op;
    const struct tv_schema *schema;
    const size_t *targets;
};

static tv_status process(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    (void)local;
    const struct placer *const placer = (const struct placer *)op;
    TV_AUTO_BATCH struct tv_batch wide = {0};
    TV_AUTO_NULLS struct tv_nulls nulls = {0};
    TV_NEED(tv_batch_init(&wide, placer->schema->n_fields, batch->n_rows), err);
    for (size_t i = 0; i < batch->n_columns; i++)
        wide.columns[placer->targets[i]] = tv_vector_move(&batch->columns[i]);
    for (size_t i = 0; i < wide.n_columns; i++)
        if (!wide.columns[i])
            TV_NEED(wide.columns[i] =
                        tv_nulls_get(&nulls, tv_type_storage(&placer->schema->fields[i].type), wide.n_rows),
                    err);
    wide.origins = tv_vector_move(&batch->origins);
    if (batch->selection) tv_batch_select(&wide, batch->selection, batch->n_selected);
    batch->selection = NULL;
    return next->push(next, &wide, err);
}

tv_status tv_flow_place(const struct tv_exec *exec, struct tv_flow **flow, const size_t *targets,
                        const struct tv_schema *schema, struct tv_error *err)
{
    static const struct tv_op_class class = {.accepts = TV_ACCEPTS_ANY, .defers = true, .process = process};
    const size_t n_own = (*flow)->schema->n_fields;
    struct placer *const placer = TV_NEW(exec->arena, struct placer);
    struct tv_schema *const widened = tv_schema_new(exec->arena, n_own);
    size_t *const picked = tv_arena_array(exec->arena, 2 * n_own, sizeof *picked);
    TV_NEED(placer && widened && picked, err);
    size_t *const places = picked + n_own;
    for (size_t i = 0; i < n_own; i++) {
        if (targets[i] == TV_NO_COLUMN) continue;
        picked[widened->n_fields] = i;
        places[widened->n_fields] = targets[i];
        tv_schema_add(widened, &schema->fields[targets[i]]);
    }
    *placer = (struct placer){{&class}, schema, places};
    TV_TRY(tv_flow_pick(exec, flow, (struct tv_columns){widened->n_fields, picked}, widened, err));
    return tv_flow_step(exec, flow, &placer->op, schema, err);
}
