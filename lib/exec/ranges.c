#include "exec/ranges.h"

#include "column/size.h"

struct range_source {
    struct tv_source source;
    struct tv_ranges ranges;
    size_t next;
    atomic_size_t n_fetched;
};

struct range {
    size_t first;
    size_t n_items;
};

static tv_status next_range(struct tv_source *base, void *local, bool *found, struct tv_error *err)
{
    (void)err;
    struct range_source *const source = (struct range_source *)base;
    struct range *const range = local;
    *range = (struct range){source->next,
                            TV_MIN(source->ranges.items_per_batch, source->ranges.n_items - source->next)};
    source->next += range->n_items;
    *found = range->n_items > 0;
    return TV_OK;
}

static tv_status fetch_range(struct tv_source *base, void *local, struct tv_receiver *next,
                             struct tv_error *err)
{
    struct range_source *const source = (struct range_source *)base;
    const struct tv_ranges *const ranges = &source->ranges;
    const struct range *const range = local;
    TV_AUTO_BATCH struct tv_batch batch = {0};
    TV_TRY(ranges->fetch(ranges->state, range->first, range->n_items, &batch, err));
    const bool last =
        atomic_fetch_add(&source->n_fetched, range->n_items) + range->n_items == ranges->n_items;
    if (last && ranges->release) ranges->release(ranges->state);
    return next->push(next, &batch, err);
}

tv_status tv_flow_from_ranges(const struct tv_exec *exec, const struct tv_ranges *ranges,
                              const struct tv_schema *schema, struct tv_flow **out, struct tv_error *err)
{
    static const struct tv_source_class class = {
        .local_size = sizeof(struct range), .next_piece = next_range, .decode = fetch_range};
    if (ranges->release) TV_NEED(tv_arena_defer(exec->arena, ranges->release, ranges->state), err);
    if (ranges->release && ranges->n_items == 0) ranges->release(ranges->state);
    struct range_source *const source = TV_NEW(exec->arena, struct range_source);
    TV_NEED(source, err);
    source->source.class = &class;
    source->ranges = *ranges;
    if (ranges->items_per_batch == 0)
        source->ranges.items_per_batch =
            tv_memory_batch_rows(exec->context, schema->n_fields, tv_schema_row_bytes(schema));
    return tv_flow_from_source(exec, &source->source, schema, out, err);
}

struct held_rows {
    struct tv_records records;
    uint32_t *rows;
};

static tv_status fetch_rows(void *state, size_t first, size_t n_rows, struct tv_batch *out,
                            struct tv_error *err)
{
    const struct held_rows *const held = state;
    TV_NEED(tv_records_take(&held->records, NULL, held->rows + first, n_rows, out), err);
    return TV_OK;
}

static void release_rows(void *state)
{
    struct held_rows *const held = state;
    tv_records_release(&held->records);
    tv_free(held->rows);
    held->rows = NULL;
}

size_t tv_records_batch_rows(const struct tv_context *context, const struct tv_records *records)
{
    return tv_memory_batch_rows(context, records->n_slots, tv_records_row_bytes(records));
}

tv_status tv_flow_from_records(const struct tv_exec *exec, struct tv_records *records, uint32_t *rows,
                               size_t n_rows, const struct tv_schema *schema, struct tv_flow **out,
                               struct tv_error *err)
{
    struct held_rows *const held = TV_NEW(exec->arena, struct held_rows);
    if (!held) tv_free(rows);
    TV_NEED(held, err);
    *held = (struct held_rows){tv_records_move(records), rows};
    const size_t step = tv_records_batch_rows(exec->context, &held->records);
    return tv_flow_from_ranges(exec, &(struct tv_ranges){n_rows, step, fetch_rows, release_rows, held},
                               schema, out, err);
}

static tv_status fetch_slice(void *batch, size_t first, size_t n_rows, struct tv_batch *out,
                             struct tv_error *err)
{
    TV_NEED(tv_batch_slice(batch, first, n_rows, out), err);
    return TV_OK;
}

static void release_batch(void *batch)
{
    tv_batch_release(batch);
}

tv_status tv_flow_from_batch(const struct tv_exec *exec, struct tv_batch *batch,
                             const struct tv_schema *schema, struct tv_flow **out, struct tv_error *err)
{
    struct tv_batch *const held = TV_NEW(exec->arena, struct tv_batch);
    TV_NEED(held, err);
    *held = tv_batch_move(batch);
    return tv_flow_from_ranges(exec, &(struct tv_ranges){held->n_rows, 0, fetch_slice, release_batch, held},
                               schema, out, err);
}
