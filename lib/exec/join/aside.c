#include "exec/join/aside.h"

#include "exec/store.h"

struct tv_aside {
    struct tv_op op;
    const struct tv_join *join;
    const bool *is_key;
    struct tv_store *store; /* a batch's position is the number of its first row */
};

struct restorer {
    struct tv_op op;
    struct tv_aside *aside;
};

static tv_status split_off(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                           struct tv_error *err)
{
    (void)local;
    const struct tv_aside *const aside = (const struct tv_aside *)op;
    TV_AUTO_VECTOR struct tv_vector *numbers = batch->columns[--batch->n_columns];
    TV_AUTO_BATCH struct tv_batch others = tv_batch_move(batch);
    TV_NEED(tv_batch_init(batch, others.n_columns, others.n_rows), err);
    for (size_t i = 0; i < others.n_columns; i++) {
        struct tv_vector *const nulls = tv_vector_new(TV_STORE_NONE, others.n_rows);
        batch->columns[i] = aside->is_key[i] ? others.columns[i] : nulls;
        if (aside->is_key[i]) others.columns[i] = nulls;
    }
    /* The residual's errors name them. */
    if (aside->join->residual.predicate && others.origins) batch->origins = tv_vector_retain(others.origins);
    others.position = (uint64_t)numbers->i64[0] - 1;
    TV_TRY(tv_store_add(aside->store, &others, err));
    return next->push(next, batch, err);
}

/* The schema with null columns in place of the keys, or of all but the keys. */
static const struct tv_schema *blanked(const struct tv_aside *aside, bool keys)
{
    struct tv_schema *const schema = tv_schema_copy(aside->join->exec->arena, aside->join->left, 0);
    for (size_t i = 0; schema && i < schema->n_fields; i++)
        if (aside->is_key[i] == keys) schema->fields[i] = (struct tv_field){.name = "", .nullable = true};
    return schema;
}

static void release_store(void *aside)
{
    struct tv_store **const store = &((struct tv_aside *)aside)->store;
    tv_store_free(*store);
    *store = NULL;
}

tv_status tv_flow_set_aside(const struct tv_join *join, struct tv_flow **left, struct tv_aside **out,
                            struct tv_error *err)
{
    static const struct tv_op_class class = {.accepts = TV_ACCEPTS_ENCODED, .process = split_off};
    const struct tv_exec *const exec = join->exec;
    struct tv_aside *const aside = *out = TV_NEW(exec->arena, struct tv_aside);
    bool *const is_key = tv_arena_array(exec->arena, join->left->n_fields, sizeof *is_key);
    TV_NEED(aside && is_key && tv_arena_defer(exec->arena, release_store, aside), err);
    for (size_t k = 0; k < join->left_keys.count; k++)
        is_key[join->left_keys.at[k]] = true;
    if (join->left_asof != TV_NO_COLUMN) is_key[join->left_asof] = true;
    for (size_t i = 0; i < join->residual.n_left; i++)
        is_key[i] |= join->residual.reads[i];
    *aside = (struct tv_aside){{&class}, join, is_key, NULL};
    const struct tv_schema *const keys = blanked(aside, false), *const others = blanked(aside, true);
    TV_NEED(keys && others && (aside->store = tv_store_new(exec, others, TV_ON_DISK)), err);
    TV_TRY(tv_flow_number(exec, left, err));
    return tv_flow_step(exec, left, &aside->op, keys, err);
}

/* Gives `part` the columns and origins of these rows of `stored`. */
static bool fill(const struct tv_aside *aside, const struct tv_batch *stored, const uint32_t *rows,
                 struct tv_batch *part)
{
    TV_AUTO_BATCH struct tv_batch taken = {0};
    if (!tv_batch_take(stored, rows, part->n_rows, &taken)) return false;
    for (size_t i = 0; i < taken.n_columns; i++)
        if (!aside->is_key[i]) part->columns[i] = tv_vector_move(&taken.columns[i]);
    tv_vector_release(part->origins);
    part->origins = tv_vector_move(&taken.origins);
    return true;
}

static tv_status push_without_left(const struct tv_aside *aside, const struct tv_batch *batch, size_t first,
                                   struct tv_receiver *next, struct tv_error *err)
{
    const struct tv_schema *const left = aside->join->left;
    TV_AUTO_BATCH struct tv_batch part = {0};
    TV_NEED(tv_batch_slice(batch, first, batch->n_rows - first, &part), err);
    for (size_t i = 0; i < left->n_fields; i++)
        if (!aside->is_key[i])
            TV_NEED(part.columns[i] =
                        tv_vector_constant(tv_type_storage(&left->fields[i].type), NULL, part.n_rows),
                    err);
    return next->push(next, &part, err);
}

/* `local` is the stored batch that the thread used last. */
static tv_status restore(struct tv_op *op, void *local, struct tv_batch *batch, struct tv_receiver *next,
                         struct tv_error *err)
{
    const struct tv_aside *const aside = ((const struct restorer *)op)->aside;
    struct tv_batch *const stored = local;
    const struct tv_vector *const numbers = batch->columns[aside->join->left->n_fields];
    const size_t n_numbered = batch->n_rows - tv_vector_count_nulls(numbers, batch->n_rows);
    TV_AUTO_FREE uint32_t *rows = tv_alloc(n_numbered, sizeof *rows);
    TV_NEED(rows, err);
    for (size_t first = 0, end = 0; first < n_numbered; first = end) {
        if ((uint64_t)numbers->i64[first] - stored->position >= stored->n_rows)
            TV_TRY(tv_store_find(aside->store, (uint64_t)numbers->i64[first], stored, err));
        for (; end < n_numbered && (uint64_t)numbers->i64[end] - stored->position < stored->n_rows; end++)
            rows[end] = (uint32_t)((uint64_t)numbers->i64[end] - stored->position);
        TV_AUTO_BATCH struct tv_batch part = {0};
        TV_NEED(tv_batch_slice(batch, first, end - first, &part) && fill(aside, stored, rows + first, &part),
                err);
        TV_TRY(next->push(next, &part, err));
    }
    return n_numbered < batch->n_rows ? push_without_left(aside, batch, n_numbered, next, err) : TV_OK;
}

static tv_status finish(struct tv_op *op, struct tv_flow **out, struct tv_error *err)
{
    (void)out, (void)err;
    release_store(((struct restorer *)op)->aside);
    return TV_OK;
}

static void release_local(void *stored)
{
    tv_batch_release(stored);
}

tv_status tv_flow_put_back(struct tv_aside *aside, struct tv_flow **flow, const struct tv_schema *schema,
                           struct tv_error *err)
{
    static const struct tv_op_class class = {.local_size = sizeof(struct tv_batch),
                                             .process = restore,
                                             .rest = finish,
                                             .release_local = release_local};
    struct restorer *const restorer = TV_NEW(aside->join->exec->arena, struct restorer);
    TV_NEED(restorer, err);
    *restorer = (struct restorer){{&class}, aside};
    return tv_flow_step(aside->join->exec, flow, &restorer->op, schema, err);
}
