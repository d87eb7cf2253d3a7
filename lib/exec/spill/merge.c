/* Merges in parallel. The sorted fences cut the result into pieces; a thread loads the blocks that overlap
 * its piece, keeps the rows between its two fences, and sorts them. */
#include "exec/spill/merge.h"

#include "column/table.h"

#define NO_FENCE SIZE_MAX

struct merge {
    struct tv_source source;
    struct tv_merge_request request;
    const struct tv_context *context;
    size_t next_fence;
    size_t latest[TV_MAX_MERGED_RUNS]; /* of each run, the last fence so far */
};

struct piece {
    size_t first_fence;
    size_t end_fence;
    size_t n_blocks;
    size_t blocks[TV_MAX_MERGED_RUNS * (TV_BLOCKS_PER_PIECE + 1)]; /* fences, by run and then position */
};

static void add_block(const struct tv_merge_request *request, struct piece *piece, size_t fence)
{
    size_t at = piece->n_blocks++;
    for (; at > 0 && tv_fence_fact(request, TV_FENCE_RUN, piece->blocks[at - 1]) >
                         tv_fence_fact(request, TV_FENCE_RUN, fence);
         at--)
        piece->blocks[at] = piece->blocks[at - 1];
    piece->blocks[at] = fence;
}

static tv_status next_piece(struct tv_source *source, void *local, bool *found, struct tv_error *err)
{
    (void)err;
    struct merge *const merge = (struct merge *)source;
    const struct tv_merge_request *const request = &merge->request;
    struct piece *const piece = local;
    piece->first_fence = merge->next_fence;
    piece->n_blocks = 0;
    for (size_t run = 0; run < request->n_runs; run++)
        if (merge->latest[run] != NO_FENCE) add_block(request, piece, merge->latest[run]);
    size_t n_new = 0, n_bytes = 0;
    for (; merge->next_fence < request->fences->n_rows; merge->next_fence++) {
        const uint64_t run = tv_fence_fact(request, TV_FENCE_RUN, merge->next_fence) - request->first_run;
        if (run >= request->n_runs) continue;
        if (n_new == TV_BLOCKS_PER_PIECE * request->n_runs ||
            (n_new >= request->n_runs && n_bytes >= request->piece_bytes))
            break;
        n_new++;
        n_bytes += tv_fence_fact(request, TV_FENCE_FLAT_BYTES, merge->next_fence);
        add_block(request, piece, merge->latest[run] = merge->next_fence);
    }
    piece->end_fence = merge->next_fence;
    *found = n_new > 0;
    return TV_OK;
}

struct block {
    const struct tv_merge_request *request;
    const struct tv_sort_key *fence_keys;
    const struct tv_sort_key *keys;
    size_t fence;
    size_t n_rows;
};

static size_t rows_before(const struct block *block, size_t fence)
{
    const struct tv_merge_request *const request = block->request;
    if (fence == request->fences->n_rows) return block->n_rows;
    if (block->fence >= fence) return 0;
    const uint64_t run = tv_fence_fact(request, TV_FENCE_RUN, block->fence);
    if (run == tv_fence_fact(request, TV_FENCE_RUN, fence)) return block->n_rows;
    const bool wins_ties = run < tv_fence_fact(request, TV_FENCE_RUN, fence);
    size_t low = 0;
    for (size_t high = block->n_rows; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (tv_sort_compare(block->keys, middle, block->fence_keys, fence, request->keys.count) <
            (int)wins_ties)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

tv_status tv_merge_read_block(const struct tv_merge_request *request, size_t fence, struct tv_batch *out,
                              struct tv_error *err)
{
    const struct tv_extent extent = {tv_fence_fact(request, TV_FENCE_OFFSET, fence),
                                     tv_fence_fact(request, TV_FENCE_BYTES, fence)};
    TV_TRY(tv_spill_read(request->spool, request->schema, extent, out, err));
    TV_TRY(tv_batch_conform(out, TV_ACCEPTS_ENCODED, err));
    for (size_t k = 0; k < request->keys.count; k++) {
        struct tv_vector **const key = &out->columns[request->keys.at[k].column];
        TV_NEED(tv_vector_replace(key, tv_vector_flatten(*key)), err);
    }
    return TV_OK;
}

static tv_status load_block(struct block block, const struct piece *piece, struct tv_table *table,
                            struct tv_error *err)
{
    const struct tv_merge_request *const request = block.request;
    TV_AUTO_BATCH struct tv_batch rows = {0};
    TV_TRY(tv_merge_read_block(request, block.fence, &rows, err));
    TV_AUTO_FREE struct tv_sort_key *keys = tv_batch_sort_keys(&rows, request->keys);
    TV_NEED(keys, err);
    block.keys = keys;
    block.n_rows = rows.n_rows;
    const size_t first = rows_before(&block, piece->first_fence);
    TV_AUTO_BATCH struct tv_batch part = {0};
    TV_NEED(tv_batch_slice(&rows, first, rows_before(&block, piece->end_fence) - first, &part), err);
    return tv_table_append(table, &part, err);
}

tv_status tv_merge_push_sorted(const struct tv_context *context, struct tv_table *table,
                               struct tv_sort_columns keys, struct tv_receiver *next, struct tv_error *err)
{
    TV_AUTO_BATCH struct tv_batch rows = {0};
    TV_AUTO_FREE uint32_t *order = NULL;
    TV_TRY(tv_table_finish(table, &rows, err));
    TV_TRY(tv_batch_order(NULL, &rows, keys, &order, err));
    const size_t step =
        tv_memory_batch_rows(context, rows.n_columns, tv_batch_flat_bytes(&rows) / TV_MAX(rows.n_rows, 1));
    for (size_t first = 0; first < rows.n_rows; first += step) {
        TV_AUTO_BATCH struct tv_batch batch = {0};
        TV_NEED(tv_batch_take(&rows, order + first, TV_MIN(step, rows.n_rows - first), &batch), err);
        TV_TRY(next->push(next, &batch, err));
    }
    return TV_OK;
}

static tv_status decode(struct tv_source *source, void *local, struct tv_receiver *next, struct tv_error *err)
{
    const struct merge *const merge = (const struct merge *)source;
    const struct tv_merge_request *const request = &merge->request;
    const struct piece *const piece = local;
    __attribute__((cleanup(tv_table_release))) struct tv_table table = {0};
    TV_AUTO_FREE struct tv_sort_key *fence_keys = tv_batch_sort_keys(request->fences, request->fence_keys);
    TV_NEED(fence_keys && tv_table_init(&table, request->schema), err);
    for (size_t i = 0; i < piece->n_blocks; i++)
        TV_TRY(load_block(
            (struct block){.request = request, .fence_keys = fence_keys, .fence = piece->blocks[i]}, piece,
            &table, err));
    return tv_merge_push_sorted(merge->context, &table, request->keys, next, err);
}

tv_status tv_flow_merge(const struct tv_exec *exec, const struct tv_merge_request *request,
                        struct tv_flow **out, struct tv_error *err)
{
    static const struct tv_source_class class = {
        .local_size = sizeof(struct piece), .next_piece = next_piece, .decode = decode};
    struct merge *const merge = TV_NEW(exec->arena, struct merge);
    TV_NEED(merge, err);
    *merge = (struct merge){.source = {.class = &class}, .request = *request, .context = exec->context};
    for (size_t run = 0; run < request->n_runs; run++)
        merge->latest[run] = NO_FENCE;
    return tv_flow_from_source(exec, &merge->source, request->schema, out, err);
}
