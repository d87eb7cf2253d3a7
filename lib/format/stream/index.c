#include "format/stream/index.h"

#include "format/stream/batch_frame.h"

/* A column rises if neither bound ever falls from one batch to the next, and batches of nulls come last. */
struct tv_index_column {
    bool falls;
    struct tv_zone last;
};

bool tv_index_init(struct tv_index_builder *index, struct tv_arena *arena, const struct tv_schema *schema)
{
    *index = (struct tv_index_builder){.schema = schema};
    index->columns = tv_arena_array(arena, schema->n_fields, sizeof *index->columns);
    return index->columns != NULL;
}

static bool follows(const struct tv_zone *zone, const struct tv_zone *last, enum tv_storage storage)
{
    if (zone->n_nulls == zone->n_rows) return true;
    if (!zone->has_bounds || last->n_rows == 0) return zone->has_bounds;
    return last->has_bounds && tv_cell_compare(storage, &zone->min, &last->min) >= 0 &&
           tv_cell_compare(storage, &zone->max, &last->max) >= 0;
}

void tv_index_add_batch(struct tv_index_builder *index, uint64_t offset, const struct tv_batch_head *head)
{
    tv_bytes_add(&index->offsets, &offset, sizeof offset);
    for (size_t i = 0; i < index->schema->n_fields; i++) {
        struct tv_index_column *const column = &index->columns[i];
        const enum tv_storage storage = tv_type_storage(&index->schema->fields[i].type);
        const struct tv_zone zone = tv_chunk_zone(&head->chunks[i], storage, head->n_rows);
        column->falls |= !follows(&zone, &column->last, storage);
        column->last = zone;
    }
}

void tv_index_frame_add(struct tv_bytes *out, const struct tv_index_builder *index)
{
    TV_AUTO_BYTES struct tv_bytes head = {0};
    tv_bytes_add(&head, index->offsets.data, index->offsets.size);
    for (size_t i = 0; i < index->schema->n_fields; i++)
        tv_bytes_add_char(&head, (char)!index->columns[i].falls);
    if (index->offsets.failed || head.failed)
        out->failed = true;
    else
        tv_frame_add(out, TV_FRAME_INDEX, head.data, head.size);
}

struct search {
    struct tv_frames frames;
    const struct tv_schema *schema;
    const uint64_t *offsets;
};

/* Moves one end of the range past the batches that the test, a lower or an upper limit, rules out. */
static tv_status bisect(struct search *search, const struct tv_zone_test *test, struct tv_batch_range *range,
                        struct tv_error *err)
{
    const bool lower_limit = test->comparison == TV_GE || test->comparison == TV_GT;
    const enum tv_storage storage = tv_type_storage(&search->schema->fields[test->column].type);
    TV_AUTO_FRAME struct tv_frame frame = {0};
    uint64_t low = range->first;
    uint64_t high = range->end;
    while (low < high) {
        const uint64_t middle = low + (high - low) / 2;
        search->frames.offset = search->offsets[middle];
        TV_TRY(tv_frames_next(&search->frames, &frame, err));
        const struct tv_batch_head *const head = (const struct tv_batch_head *)frame.head.data;
        if (!tv_batch_head_is_sound(&frame.header, head, search->schema->n_fields))
            return tv_fail_damaged(tv_input_name(search->frames.input), "its index", err);
        const struct tv_zone zone = tv_chunk_zone(&head->chunks[test->column], storage, head->n_rows);
        if (zone.n_nulls == zone.n_rows || tv_zone_may_pass(&zone, storage, test) == lower_limit)
            high = middle;
        else
            low = middle + 1;
    }
    *(lower_limit ? &range->first : &range->end) = low;
    return TV_OK;
}

tv_status tv_index_search(struct tv_frames frames, const struct tv_end_head *end,
                          const struct tv_schema *schema, const struct tv_zone_test *tests, size_t n_tests,
                          struct tv_batch_range *out, struct tv_error *err)
{
    TV_AUTO_FRAME struct tv_frame index = {0};
    frames.offset = end->index_offset;
    TV_TRY(tv_frames_next(&frames, &index, err));
    if (index.header.kind != TV_FRAME_INDEX || end->n_batches > index.head.size ||
        index.head.size != tv_aligned(end->n_batches * sizeof(uint64_t) + schema->n_fields))
        return tv_fail_damaged(tv_input_name(frames.input), "its index", err);

    struct search search = {frames, schema, (const uint64_t *)index.head.data};
    const uint8_t *const rises = (const uint8_t *)(search.offsets + end->n_batches);
    *out = (struct tv_batch_range){.end = end->n_batches};
    for (size_t i = 0; i < n_tests; i++) {
        struct tv_zone_test test = tests[i];
        if (!rises[test.column] || test.comparison == TV_NE) continue;
        if (test.comparison == TV_EQ) {
            test.comparison = TV_GE;
            TV_TRY(bisect(&search, &test, out, err));
            test.comparison = TV_LE;
        }
        TV_TRY(bisect(&search, &test, out, err));
    }
    out->offset = out->first < out->end ? search.offsets[out->first] : end->after_batches;
    return TV_OK;
}
