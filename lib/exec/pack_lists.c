#include "exec/fault.h"
#include "exec/ops.h"
#include "format/json/join.h"
#include "format/stream/lists.h"

struct packer {
    struct tv_op op;
    const struct tv_schema *schema;
};

/* The packed lists stand aside while the other columns are loaded, which would turn them into JSON. */
struct aside {
    struct tv_receiver receiver;
    struct tv_batch lists;
    struct tv_receiver *next;
};

static tv_status put_back(struct tv_receiver *receiver, struct tv_batch *batch, struct tv_error *err)
{
    const struct aside *const aside = (struct aside *)receiver;
    for (size_t i = 0; i < batch->n_columns; i++) {
        struct tv_vector **const column = &batch->columns[i];
        if (!aside->lists.columns[i]) continue;
        TV_NEED(tv_vector_replace(column, tv_vector_retain(aside->lists.columns[i])), err);
        if (batch->n_rows == aside->lists.n_rows) continue;
        /* These are the rows before a bad value. */
        TV_TRY(tv_vector_unpack(column, err));
        TV_NEED(tv_vector_replace(column, tv_vector_slice(*column, 0, batch->n_rows)), err);
    }
    return aside->next->push(aside->next, batch, err);
}

static bool can_lend(const struct tv_field *field, const struct tv_vector *column)
{
    return tv_field_list(field) && column->form == TV_PACKED && column->packed.lend_arrays;
}

static tv_status pack(const struct tv_field *field, const struct tv_batch *batch,
                      const struct tv_vector *column, struct tv_vector **out, struct tv_error *err)
{
    const struct tv_shape *const shape = field->text.list;
    TV_AUTO_ARRAYS struct tv_arrays room = {0};
    TV_AUTO_ARRAYS struct tv_arrays selected = {0};
    const struct tv_array *lent = NULL;
    TV_TRY(column->packed.lend_arrays(column, shape, NULL, &room, &lent, err));
    if (!lent) return TV_OK;
    TV_NEED(tv_arrays_init(&selected, shape->n_nodes), err);
    TV_TRY(tv_json_take(shape, NULL, lent, batch->selection, batch->n_selected, selected.at, err));
    return tv_pack_arrays(field, selected.at, out, err);
}

static tv_status process(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    (void)local;
    const struct tv_field *const fields = ((const struct packer *)op)->schema->fields;
    bool lends = false;
    for (size_t i = 0; i < batch->n_columns; i++)
        lends |= can_lend(&fields[i], batch->columns[i]);
    if (!lends || batch->n_selected == 0) return next->push(next, batch, err);

    TV_AUTO_BATCH struct tv_batch lists = {0};
    TV_NEED(tv_batch_init(&lists, batch->n_columns, batch->n_selected), err);
    for (size_t i = 0; i < batch->n_columns; i++) {
        if (can_lend(&fields[i], batch->columns[i]))
            TV_TRY(pack(&fields[i], batch, batch->columns[i], &lists.columns[i], err));
        if (lists.columns[i])
            TV_NEED(tv_vector_replace(&batch->columns[i], tv_vector_new(TV_STORE_NONE, batch->n_rows)), err);
    }
    return tv_load_and_push(batch, NULL, &(struct aside){{put_back}, lists, next}.receiver, err);
}

tv_status tv_flow_pack_lists(const struct tv_exec *exec, struct tv_flow **flow, struct tv_error *err)
{
    static const struct tv_op_class class = {.accepts = TV_ACCEPTS_ANY, .defers = true, .process = process};
    const struct tv_schema *const schema = (*flow)->schema;
    bool has_lists = false;
    for (size_t i = 0; i < schema->n_fields; i++)
        has_lists |= tv_field_list(&schema->fields[i]) != NULL;
    if (!has_lists) return TV_OK;
    struct packer *const packer = TV_NEW(exec->arena, struct packer);
    TV_NEED(packer, err);
    *packer = (struct packer){{&class}, schema};
    return tv_flow_step(exec, flow, &packer->op, schema, err);
}
