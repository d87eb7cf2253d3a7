#include "exec/join/payload.h"

#include "exec/store.h"

struct tv_payload {
    struct tv_op op;
    const struct tv_join *join;
    const bool *is_probed;
    struct tv_store *store; /* a batch's position is the number of its first row */
};

struct attacher {
    struct tv_op op;
    struct tv_payload *payload;
};

static tv_status detach(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                        struct tv_error *err)
{
    (void)local;
    const struct tv_payload *const payload = (const struct tv_payload *)op;
    TV_AUTO_VECTOR struct tv_vector *numbers = batch->columns[--batch->n_columns];
    TV_AUTO_BATCH struct tv_batch others = tv_batch_move(batch);
    TV_NEED(tv_batch_init(batch, others.n_columns, others.n_rows), err);
    for (size_t i = 0; i < others.n_columns; i++) {
        struct tv_vector *const nulls = tv_vector_new(TV_STORE_NONE, others.n_rows);
        batch->columns[i] = payload->is_probed[i] ? others.columns[i] : nulls;
        if (payload->is_probed[i]) others.columns[i] = nulls;
    }
    /* An error in the residual names its row by the origin. */
    if (payload->join->residual.predicate && others.origins)
        batch->origins = tv_vector_retain(others.origins);
    others.position = (uint64_t)numbers->i64[0] - 1;
    TV_TRY(tv_store_add(payload->store, &others, err));
    return next->push(next, batch, err);
}

/* The schema with null columns in place of the probed columns, or of the payload. */
static const struct tv_schema *with_nulls(const struct tv_payload *payload, bool probed)
{
    struct tv_schema *const schema = tv_schema_copy(payload->join->exec->arena, payload->join->left, 0);
    for (size_t i = 0; schema && i < schema->n_fields; i++)
        if (payload->is_probed[i] == probed)
            schema->fields[i] = (struct tv_field){.name = "", .nullable = true};
    return schema;
}

static void release_store(void *payload)
{
    struct tv_store **const store = &((struct tv_payload *)payload)->store;
    tv_store_free(*store);
    *store = NULL;
}

tv_status tv_flow_detach_payload(const struct tv_join *join, struct tv_flow **left, struct tv_payload **out,
                                 struct tv_error *err)
{
    static const struct tv_op_class class = {.accepts = TV_ACCEPTS_ENCODED, .process = detach};
    const struct tv_exec *const exec = join->exec;
    struct tv_payload *const payload = *out = TV_NEW(exec->arena, struct tv_payload);
    bool *const is_probed = tv_arena_array(exec->arena, join->left->n_fields, sizeof *is_probed);
    TV_NEED(payload && is_probed && tv_arena_defer(exec->arena, release_store, payload), err);
    for (size_t k = 0; k < join->left_keys.count; k++)
        is_probed[join->left_keys.at[k]] = true;
    if (join->asof) is_probed[join->asof->left] = true;
    for (size_t i = 0; i < join->residual.n_left; i++)
        is_probed[i] |= join->residual.reads[i];
    *payload = (struct tv_payload){{&class}, join, is_probed, NULL};
    const struct tv_schema *const keys = with_nulls(payload, false), *const others =
                                                                         with_nulls(payload, true);
    TV_NEED(keys && others && (payload->store = tv_store_new(exec, others, TV_ON_DISK)), err);
    TV_TRY(tv_flow_number(exec, left, err));
    return tv_flow_step(exec, left, &payload->op, keys, err);
}

/* Gives `part` the columns and origins of these rows of `stored`. */
static bool fill(const struct tv_payload *payload, const struct tv_batch *stored, const uint32_t *rows,
                 struct tv_batch *part)
{
    TV_AUTO_BATCH struct tv_batch taken = {0};
    if (!tv_batch_take(stored, rows, part->n_rows, &taken)) return false;
    for (size_t i = 0; i < taken.n_columns; i++)
        if (!payload->is_probed[i]) part->columns[i] = tv_vector_move(&taken.columns[i]);
    tv_vector_release(part->origins);
    part->origins = tv_vector_move(&taken.origins);
    return true;
}

static tv_status push_without_left(const struct tv_payload *payload, const struct tv_batch *batch,
                                   size_t first, struct tv_receiver *next, struct tv_error *err)
{
    const struct tv_schema *const left = payload->join->left;
    TV_AUTO_BATCH struct tv_batch part = {0};
    TV_NEED(tv_batch_slice(batch, first, batch->n_rows - first, &part), err);
    for (size_t i = 0; i < left->n_fields; i++)
        if (!payload->is_probed[i])
            TV_NEED(part.columns[i] =
                        tv_vector_constant(tv_type_storage(&left->fields[i].type), NULL, part.n_rows),
                    err);
    return next->push(next, &part, err);
}

/* `local` is the stored batch that the thread used last. */
static tv_status attach(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                        struct tv_error *err)
{
    const struct tv_payload *const payload = ((const struct attacher *)op)->payload;
    struct tv_batch *const stored = local;
    const struct tv_vector *const numbers = batch->columns[payload->join->left->n_fields];
    const size_t n_numbered = batch->n_rows - tv_vector_count_nulls(numbers, batch->n_rows);
    TV_AUTO_FREE uint32_t *rows = tv_alloc(n_numbered, sizeof *rows);
    TV_NEED(rows, err);
    for (size_t first = 0, end = 0; first < n_numbered; first = end) {
        if ((uint64_t)numbers->i64[first] - stored->position >= stored->n_rows)
            TV_TRY(tv_store_find(payload->store, (uint64_t)numbers->i64[first], stored, err));
        for (; end < n_numbered && (uint64_t)numbers->i64[end] - stored->position < stored->n_rows; end++)
            rows[end] = (uint32_t)((uint64_t)numbers->i64[end] - stored->position);
        TV_AUTO_BATCH struct tv_batch part = {0};
        TV_NEED(tv_batch_slice(batch, first, end - first, &part) &&
                    fill(payload, stored, rows + first, &part),
                err);
        TV_TRY(next->push(next, &part, err));
    }
    return n_numbered < batch->n_rows ? push_without_left(payload, batch, n_numbered, next, err) : TV_OK;
}

static tv_status finish(struct tv_op *op, struct tv_flow **out, struct tv_error *err)
{
    (void)out, (void)err;
    release_store(((struct attacher *)op)->payload);
    return TV_OK;
}

static void release_local(void *stored)
{
    tv_batch_release(stored);
}

tv_status tv_flow_attach_payload(struct tv_payload *payload, struct tv_flow **flow,
                                 const struct tv_schema *schema, struct tv_error *err)
{
    static const struct tv_op_class class = {.local_size = sizeof(struct tv_batch),
                                             .process = attach,
                                             .rest = finish,
                                             .release_local = release_local};
    struct attacher *const attacher = TV_NEW(payload->join->exec->arena, struct attacher);
    TV_NEED(attacher, err);
    *attacher = (struct attacher){{&class}, payload};
    return tv_flow_step(payload->join->exec, flow, &attacher->op, schema, err);
}
