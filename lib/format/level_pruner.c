#include "format/level_pruner.h"

#include "base/memory_manager.h"
#include "base/parallel.h"
#include "base/spool.h"
#include "column/used_levels.h"
#include "format/stream/stream.h"

#define HELD_IN_MEMORY_BYTES ((size_t)64 << 20)

/* What one thread encodes at a time. */
struct slot {
    struct tv_batch batch;
    struct tv_bytes encoded;
    void *local;
};

struct pruner {
    struct tv_writer writer;
    const struct tv_write_request *request;
    tv_writer_opener *open;
    struct tv_used_levels used;
    struct tv_spool *spool; /* for each batch, its size and its frame */

    struct tv_write_request pruned;
    struct tv_writer *inner;
    struct tv_block block; /* for a writer with blocks, the rows since the last one */
    struct slot *slots;
    size_t n_slots;
    size_t n_filled;
};

static tv_status encode(struct tv_writer *base, void *local, struct tv_batch *batch, struct tv_bytes *out,
                        struct tv_error *err)
{
    (void)local;
    const struct pruner *const pruner = (struct pruner *)base;
    TV_NEED(tv_used_levels_mark(&pruner->used, batch), err);
    return tv_stream_encode_batch(pruner->used.schema, batch, out, err);
}

static tv_status emit(struct tv_writer *base, struct tv_bytes *encoded, struct tv_error *err)
{
    struct tv_spool *const spool = ((struct pruner *)base)->spool;
    if (encoded->size == 0) return TV_OK;
    TV_TRY(tv_spool_append(spool, &encoded->size, sizeof encoded->size, NULL, err));
    return tv_spool_append(spool, encoded->data, encoded->size, NULL, err);
}

static tv_status read_batch(const struct pruner *pruner, uint64_t *offset, struct tv_batch *out,
                            struct tv_error *err)
{
    size_t n_bytes = 0;
    TV_TRY(tv_spool_read_at(pruner->spool, *offset, &n_bytes, sizeof n_bytes, err));
    struct tv_buffer *const buffer = tv_buffer_new(n_bytes);
    TV_NEED(buffer, err);
    tv_status status = tv_spool_read_at(pruner->spool, *offset + sizeof n_bytes, buffer->bytes, n_bytes, err);
    if (status == TV_OK) status = tv_stream_decode_batch(pruner->used.schema, buffer, n_bytes, out, err);
    tv_shared_release(&buffer->shared);
    *offset += sizeof n_bytes + n_bytes;
    TV_TRY(status);
    return tv_batch_conform(out, TV_ACCEPTS_ENCODED, err);
}

static tv_status encode_slot(void *argument, size_t index, size_t worker, struct tv_error *err)
{
    (void)worker;
    const struct pruner *const pruner = argument;
    struct slot *const slot = &pruner->slots[index];
    struct tv_writer *const inner = pruner->inner;
    TV_AUTO_BATCH struct tv_batch batch = tv_batch_move(&slot->batch);
    TV_TRY(tv_batch_conform(&batch, inner->class->accepts, err));
    slot->encoded.size = 0;
    TV_TRY(inner->class->encode(inner, slot->local, &batch, &slot->encoded, err));
    TV_NEED(!slot->encoded.failed, err);
    return TV_OK;
}

static tv_status write_slots(struct pruner *pruner, struct tv_error *err)
{
    TV_TRY(tv_parallel_for(pruner->request->context, pruner->n_filled, encode_slot, pruner, err));
    for (size_t i = 0; i < pruner->n_filled; i++)
        TV_TRY(pruner->inner->class->emit(pruner->inner, &pruner->slots[i].encoded, err));
    pruner->n_filled = 0;
    return TV_OK;
}

static tv_status queue(struct pruner *pruner, struct tv_batch *batch, struct tv_error *err)
{
    pruner->slots[pruner->n_filled++].batch = tv_batch_move(batch);
    const bool is_full = pruner->n_filled == pruner->n_slots ||
                         !tv_memory_allows(pruner->request->context, TV_MEMORY_BUFFER, TV_UNKNOWN_BYTES, 0);
    return is_full ? write_slots(pruner, err) : TV_OK;
}

static tv_status queue_block(struct pruner *pruner, struct tv_error *err)
{
    TV_AUTO_BATCH struct tv_batch block = {0};
    TV_TRY(tv_block_finish(&pruner->block, &block, err));
    return queue(pruner, &block, err);
}

static tv_status add_to_blocks(struct pruner *pruner, const struct tv_batch *batch, struct tv_error *err)
{
    for (size_t first = 0; first < batch->n_rows;) {
        TV_TRY(tv_block_fill(&pruner->block, batch, &first, err));
        if (tv_block_is_full(&pruner->block)) TV_TRY(queue_block(pruner, err));
    }
    return TV_OK;
}

static tv_status open_inner(struct pruner *pruner, struct tv_error *err)
{
    struct tv_write_request *const request = &pruner->pruned;
    *request = *pruner->request;
    const size_t n_threads = request->context->settings.n_threads;
    TV_NEED(request->schema = tv_used_levels_schema(&pruner->used, request->arena), err);
    TV_TRY(pruner->open(request, &pruner->inner, err));
    pruner->slots = tv_arena_array(request->arena, n_threads, sizeof *pruner->slots);
    TV_NEED(pruner->slots && tv_block_init(&pruner->block, request->schema, pruner->inner->block), err);
    for (; pruner->n_slots < n_threads; pruner->n_slots++) {
        struct slot *const slot = &pruner->slots[pruner->n_slots];
        TV_NEED(slot->local = tv_arena_array(request->arena, 1, pruner->inner->class->local_size), err);
    }
    return TV_OK;
}

static tv_status finish(struct tv_writer *base, struct tv_error *err)
{
    struct pruner *const pruner = (struct pruner *)base;
    TV_TRY(open_inner(pruner, err));
    for (uint64_t offset = 0; offset < tv_spool_size(pruner->spool);) {
        TV_AUTO_BATCH struct tv_batch batch = {0};
        TV_TRY(read_batch(pruner, &offset, &batch, err));
        TV_NEED(tv_used_levels_recode(&pruner->used, &batch), err);
        TV_TRY(pruner->inner->block.n_rows > 0 ? add_to_blocks(pruner, &batch, err)
                                               : queue(pruner, &batch, err));
    }
    if (pruner->block.n_rows > 0) TV_TRY(queue_block(pruner, err));
    TV_TRY(write_slots(pruner, err));
    return pruner->inner->class->finish(pruner->inner, err);
}

static void release(struct tv_writer *base)
{
    struct pruner *const pruner = (struct pruner *)base;
    for (struct slot *slot = pruner->slots; pruner->n_slots > 0; pruner->n_slots--, slot++) {
        if (pruner->inner->class->release_local) pruner->inner->class->release_local(slot->local);
        tv_batch_release(&slot->batch);
        tv_bytes_release(&slot->encoded);
    }
    if (pruner->inner && pruner->inner->class->release) pruner->inner->class->release(pruner->inner);
    tv_block_release(&pruner->block);
    tv_spool_free(pruner->spool);
}

tv_status tv_open_pruning_levels(tv_writer_opener *open, const struct tv_write_request *request,
                                 struct tv_writer **out, struct tv_error *err)
{
    static const struct tv_writer_class class = {
        .accepts = TV_ACCEPTS_ENCODED, .encode = encode, .emit = emit, .finish = finish, .release = release};
    if (!tv_schema_has_found_levels(request->schema) || tv_write_may_keep_traces(request))
        return open(request, out, err);
    struct pruner *const pruner = TV_NEW(request->arena, struct pruner);
    TV_NEED(pruner, err);
    *pruner = (struct pruner){.writer.class = &class, .request = request, .open = open};
    TV_NEED(tv_used_levels_init(&pruner->used, request->arena, request->schema), err);
    TV_NEED(pruner->spool = tv_spool_new(request->context, HELD_IN_MEMORY_BYTES), err);
    *out = &pruner->writer;
    return TV_OK;
}
