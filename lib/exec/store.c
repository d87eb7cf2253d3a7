#include "exec/store.h"

#include "exec/collect.h"
#include "exec/ranges.h"
#include "exec/spill/spill.h"

struct chunk {
    struct tv_batch batch; /* of a spilled chunk, only the position */
    struct tv_extent extent;
};

struct tv_store {
    const struct tv_exec *exec;
    const struct tv_schema *schema;
    enum tv_store_place place;
    struct tv_spool *spool;
    pthread_mutex_t lock;
    struct chunk *chunks;
    size_t n_chunks;
    size_t capacity;
    uint64_t n_rows;
    uint64_t n_bytes;
};

struct tv_store *tv_store_new(const struct tv_exec *exec, const struct tv_schema *schema,
                              enum tv_store_place place)
{
    struct tv_store *const store = tv_alloc(1, sizeof *store);
    if (!store) return NULL;
    *store = (struct tv_store){.exec = exec,
                               .schema = schema,
                               .place = place,
                               .spool = tv_spool_new(exec->context, 0),
                               .lock = PTHREAD_MUTEX_INITIALIZER};
    if (store->spool) return store;
    tv_store_free(store);
    return NULL;
}

static void empty(struct tv_store *store)
{
    for (size_t i = 0; i < store->n_chunks; i++)
        tv_batch_release(&store->chunks[i].batch);
    tv_free(store->chunks);
    tv_spool_free(store->spool);
    store->chunks = NULL;
    store->spool = NULL;
    store->n_chunks = store->capacity = 0;
}

void tv_store_free(struct tv_store *store)
{
    if (!store) return;
    empty(store);
    pthread_mutex_destroy(&store->lock);
    tv_free(store);
}

void tv_store_free_at(struct tv_store **store)
{
    tv_store_free(*store);
}

/* Batches come nearly in order, so a chunk's place is near the end. */
static bool insert(struct tv_store *store, const struct chunk *chunk)
{
    if (!tv_reserve(&store->chunks, &store->capacity, store->n_chunks + 1, sizeof *store->chunks))
        return false;
    size_t at = store->n_chunks++;
    for (; at > 0 && store->chunks[at - 1].batch.position > chunk->batch.position; at--)
        store->chunks[at] = store->chunks[at - 1];
    store->chunks[at] = *chunk;
    return true;
}

tv_status tv_store_add(struct tv_store *store, struct tv_batch *batch, struct tv_error *err)
{
    const size_t n_rows = batch->n_selected;
    const uint64_t position = batch->position;
    if (n_rows == 0) return TV_OK;
    TV_TRY(tv_batch_conform(batch, TV_ACCEPTS_ENCODED, err));
    const size_t n_bytes = tv_batch_flat_bytes(batch);
    struct chunk chunk = {0};
    if (store->place == TV_ON_DISK || !tv_memory_allows(store->exec->context, TV_MEMORY_CACHE, n_bytes, 0))
        TV_TRY(tv_spill_write(store->exec, store->spool, store->schema, batch, &chunk.extent, err));
    else
        chunk.batch = tv_batch_move(batch);
    chunk.batch.position = position;

    pthread_mutex_lock(&store->lock);
    const bool inserted = insert(store, &chunk);
    store->n_rows += n_rows;
    store->n_bytes += n_bytes;
    pthread_mutex_unlock(&store->lock);
    if (!inserted) tv_batch_release(&chunk.batch);
    TV_NEED(inserted, err);
    return TV_OK;
}

uint64_t tv_store_rows(const struct tv_store *store)
{
    return store->n_rows;
}

size_t tv_store_batches(const struct tv_store *store)
{
    return store->n_chunks;
}

uint64_t tv_store_bytes(const struct tv_store *store)
{
    return store->n_bytes;
}

static tv_status lend_chunk(void *state, size_t index, size_t one, struct tv_batch *out, struct tv_error *err)
{
    (void)one;
    const struct tv_store *const store = state;
    const struct chunk *const chunk = &store->chunks[index];
    if (chunk->extent.n_bytes > 0) return tv_spill_read(store->spool, store->schema, chunk->extent, out, err);
    TV_NEED(tv_batch_slice(&chunk->batch, 0, chunk->batch.n_rows, out), err);
    return TV_OK;
}

static tv_status give_chunk(void *state, size_t index, size_t one, struct tv_batch *out, struct tv_error *err)
{
    struct chunk *const chunk = &((struct tv_store *)state)->chunks[index];
    if (chunk->extent.n_bytes > 0) return lend_chunk(state, index, one, out, err);
    *out = tv_batch_move(&chunk->batch);
    return TV_OK;
}

tv_status tv_store_take(struct tv_store *store, size_t index, struct tv_batch *out, struct tv_error *err)
{
    TV_TRY(give_chunk(store, index, 1, out, err));
    return tv_batch_conform(out, TV_ACCEPTS_ENCODED, err);
}

tv_status tv_store_find(struct tv_store *store, uint64_t position, struct tv_batch *out, struct tv_error *err)
{
    size_t index = 0;
    for (size_t n_left = store->n_chunks; n_left > 1; n_left -= n_left / 2)
        if (store->chunks[index + n_left / 2].batch.position <= position) index += n_left / 2;
    tv_batch_release(out);
    TV_TRY(lend_chunk(store, index, 1, out, err));
    out->position = store->chunks[index].batch.position;
    return tv_batch_conform(out, TV_ACCEPTS_ENCODED, err);
}

struct last_replay {
    struct tv_store *store;
    atomic_size_t n_left;
};

static tv_status give_and_close(void *state, size_t index, size_t one, struct tv_batch *out,
                                struct tv_error *err)
{
    struct last_replay *const replay = state;
    TV_TRY(give_chunk(replay->store, index, one, out, err));
    if (--replay->n_left == 0) empty(replay->store);
    return TV_OK;
}

tv_status tv_store_replay(const struct tv_exec *exec, struct tv_store *store, bool last, struct tv_flow **out,
                          struct tv_error *err)
{
    struct tv_ranges chunks = {store->n_chunks, 1, lend_chunk, NULL, store};
    if (last) {
        struct last_replay *const replay = TV_NEW(exec->arena, struct last_replay);
        TV_NEED(replay, err);
        *replay = (struct last_replay){store, store->n_chunks};
        chunks = (struct tv_ranges){store->n_chunks, 1, give_and_close, NULL, replay};
    }
    return tv_flow_from_ranges(exec, &chunks, store->schema, out, err);
}

struct filler {
    struct tv_sink sink;
    struct tv_store *store;
};

static tv_status consume(struct tv_sink *sink, void *local, struct tv_batch *batch, struct tv_parcel *parcel,
                         struct tv_error *err)
{
    (void)local, (void)parcel;
    return tv_store_add(((struct filler *)sink)->store, batch, err);
}

tv_status tv_store_fill(struct tv_store *store, struct tv_flow *flow, struct tv_error *err)
{
    static const struct tv_sink_class class = {.accepts = TV_ACCEPTS_ANY, .consume = consume};
    return tv_flow_run(store->exec, flow, &(struct filler){{&class}, store}.sink, err);
}

static void free_store(void *store)
{
    tv_store_free(store);
}

tv_status tv_flow_store(const struct tv_exec *exec, struct tv_flow *flow, struct tv_store **out,
                        struct tv_error *err)
{
    *out = tv_store_new(exec, flow->schema, TV_IN_MEMORY_FIRST);
    TV_NEED(*out && tv_arena_defer(exec->arena, free_store, *out), err);
    return tv_store_fill(*out, flow, err);
}
