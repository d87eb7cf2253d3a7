/* Merges runs whose keys are too long to keep as fences. One block of each run is held. The block that ends
 * first is taken and replaced, until a piece is large enough; the others give their rows up to that end.
 * Threads read in turn, and sort their pieces in parallel. */
#include "exec/spill/merge.h"

struct cursor {
    size_t next_fence;
    size_t end_fence;
    struct tv_batch block; /* zeroed when all its rows are taken */
    struct tv_sort_key *keys;
    size_t n_taken;
};

struct merge {
    struct tv_source source;
    struct tv_merge_request request;
    const struct tv_context *context;
    struct cursor cursors[TV_MAX_MERGED_RUNS];
};

struct piece {
    struct tv_bytes parts[TV_MAX_MERGED_RUNS]; /* of struct tv_batch, for each run */
};

static void drop_block(struct cursor *cursor)
{
    tv_batch_release(&cursor->block);
    tv_free(cursor->keys);
    cursor->keys = NULL;
    cursor->n_taken = 0;
}

static tv_status refill(const struct tv_merge_request *request, struct cursor *cursor, struct tv_error *err)
{
    if (cursor->n_taken < cursor->block.n_rows) return TV_OK;
    drop_block(cursor);
    if (cursor->next_fence == cursor->end_fence) return TV_OK;
    TV_TRY(tv_merge_read_block(request, cursor->next_fence++, &cursor->block, err));
    TV_NEED(cursor->keys = tv_batch_sort_keys(&cursor->block, request->keys), err);
    return TV_OK;
}

/* Ties go to the earlier run. */
static bool is_before_end(const struct merge *merge, const struct cursor *cursor, size_t row,
                          const struct cursor *other)
{
    return tv_sort_compare(cursor->keys, row, other->keys, other->block.n_rows - 1,
                           merge->request.keys.count) < (int)(cursor < other);
}

static tv_status find_first_to_end(struct merge *merge, struct cursor **out, struct tv_error *err)
{
    *out = NULL;
    for (struct cursor *cursor = merge->cursors; cursor < merge->cursors + merge->request.n_runs; cursor++) {
        TV_TRY(refill(&merge->request, cursor, err));
        if (cursor->block.n_rows > 0 &&
            (!*out || is_before_end(merge, cursor, cursor->block.n_rows - 1, *out)))
            *out = cursor;
    }
    return TV_OK;
}

static size_t count_before_end(const struct merge *merge, const struct cursor *cursor,
                               const struct cursor *other)
{
    size_t low = cursor->n_taken;
    for (size_t high = cursor->block.n_rows; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (is_before_end(merge, cursor, middle, other))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool take_rows(struct cursor *cursor, size_t end, struct tv_bytes *parts)
{
    const size_t first = cursor->n_taken;
    if (end == first) return true;
    struct tv_batch *const part = (struct tv_batch *)tv_bytes_reserve(parts, sizeof *part);
    if (!part) return false;
    parts->size += sizeof *part;
    cursor->n_taken = end;
    return tv_batch_slice(&cursor->block, first, end - first, part);
}

static void empty_piece(void *local)
{
    struct piece *const piece = local;
    for (struct tv_bytes *parts = piece->parts; parts < piece->parts + TV_MAX_MERGED_RUNS; parts++) {
        for (size_t at = 0; at < parts->size; at += sizeof(struct tv_batch))
            tv_batch_release((struct tv_batch *)(parts->data + at));
        tv_bytes_release(parts);
        *parts = (struct tv_bytes){0};
    }
}

static tv_status next_piece(struct tv_source *source, void *local, bool *found, struct tv_error *err)
{
    struct merge *const merge = (struct merge *)source;
    const struct tv_merge_request *const request = &merge->request;
    struct piece *const piece = local;
    struct cursor *first = NULL;
    for (size_t n_bytes = 0; n_bytes < request->piece_bytes / 2;) {
        TV_TRY(find_first_to_end(merge, &first, err));
        if (!first) return TV_OK;
        *found = true;
        n_bytes += tv_fence_fact(request, TV_FENCE_FLAT_BYTES, first->next_fence - 1);
        TV_NEED(take_rows(first, first->block.n_rows, &piece->parts[first - merge->cursors]), err);
    }
    for (size_t run = 0; run < request->n_runs; run++) {
        struct cursor *const cursor = &merge->cursors[run];
        TV_NEED(take_rows(cursor, count_before_end(merge, cursor, first), &piece->parts[run]), err);
    }
    return TV_OK;
}

static tv_status decode(struct tv_source *source, void *local, struct tv_receiver *next, struct tv_error *err)
{
    const struct merge *const merge = (const struct merge *)source;
    struct piece *const piece = local;
    __attribute__((cleanup(tv_table_release))) struct tv_table table = {0};
    TV_NEED(tv_table_init(&table, merge->request.schema), err);
    for (const struct tv_bytes *parts = piece->parts; parts < piece->parts + merge->request.n_runs; parts++) {
        for (size_t at = 0; at < parts->size; at += sizeof(struct tv_batch)) {
            TV_AUTO_BATCH struct tv_batch part = tv_batch_move((struct tv_batch *)(parts->data + at));
            TV_TRY(tv_table_append(&table, &part, err));
        }
    }
    empty_piece(piece);
    return tv_merge_push_sorted(merge->context, &table, merge->request.keys, next, err);
}

static void release(struct tv_source *source)
{
    for (size_t run = 0; run < TV_MAX_MERGED_RUNS; run++)
        drop_block(&((struct merge *)source)->cursors[run]);
}

tv_status tv_flow_merge_in_turn(const struct tv_exec *exec, const struct tv_merge_request *request,
                                struct tv_flow **out, struct tv_error *err)
{
    static const struct tv_source_class class = {.local_size = sizeof(struct piece),
                                                 .next_piece = next_piece,
                                                 .decode = decode,
                                                 .release_local = empty_piece,
                                                 .release = release};
    struct merge *const merge = TV_NEW(exec->arena, struct merge);
    TV_NEED(merge, err);
    *merge = (struct merge){.source = {.class = &class}, .request = *request, .context = exec->context};
    for (size_t fence = 0; fence < request->fences->n_rows; fence++) {
        const uint64_t run = tv_fence_fact(request, TV_FENCE_RUN, fence) - request->first_run;
        if (run >= request->n_runs) continue;
        if (merge->cursors[run].end_fence == 0) merge->cursors[run].next_fence = fence;
        merge->cursors[run].end_fence = fence + 1;
    }
    return tv_flow_from_source(exec, &merge->source, request->schema, out, err);
}
