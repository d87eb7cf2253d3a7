#include "exec/store.h"

#include "exec/collect.h"
#include "exec/ranges.h"
#include "exec/spill/spill.h"

struct entry {
    struct tv_batch batch; /* of a spilled entry, only the position */
    struct tv_extent extent;
};

struct tv_store {
    const struct tv_exec *exec;
    const struct tv_schema *schema;
    enum tv_store_place place;
    struct tv_spool *spool;
    pthread_mutex_t lock;
    struct entry *entries;
    size_t n_entries;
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
    for (size_t i = 0; i < store->n_entries; i++)
        tv_batch_release(&store->entries[i].batch);
    tv_free(store->entries);
    tv_spool_free(store->spool);
    store->entries = NULL;
    store->spool = NULL;
    store->n_entries = store->capacity = 0;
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

/* Batches come nearly in order, so an entry's place is near the end. */
static bool insert(struct tv_store *store, const struct entry *entry)
{
    if (!tv_reserve(&store->entries, &store->capacity, store->n_entries + 1, sizeof *store->entries))
        return false;
    size_t at = store->n_entries++;
    for (; at > 0 && store->entries[at - 1].batch.position > entry->batch.position; at--)
        store->entries[at] = store->entries[at - 1];
    store->entries[at] = *entry;
    return true;
}

tv_status tv_store_add(struct tv_store *store, struct tv_batch *batch, struct tv_error *err)
{
    const size_t n_rows = batch->n_selected;
    const uint64_t position = batch->position;
    if (n_rows == 0) return TV_OK;
    TV_TRY(tv_batch_conform(batch, TV_ACCEPTS_ENCODED, err));
    const size_t n_bytes = tv_batch_flat_bytes(batch);
    struct entry entry = {0};
    if (store->place == TV_ON_DISK || !tv_memory_allows(store->exec->context, TV_MEMORY_CACHE, n_bytes, 0))
        TV_TRY(tv_spill_write(store->exec, store->spool, store->schema, batch, &entry.extent, err));
    else
        entry.batch = tv_batch_move(batch);
    entry.batch.position = position;

    pthread_mutex_lock(&store->lock);
    const bool inserted = insert(store, &entry);
    store->n_rows += n_rows;
    store->n_bytes += n_bytes;
    pthread_mutex_unlock(&store->lock);
    if (!inserted) tv_batch_release(&entry.batch);
    TV_NEED(inserted, err);
    return TV_OK;
}

uint64_t tv_store_rows(const struct tv_store *store)
{
    return store->n_rows;
}

size_t tv_store_batches(const struct tv_store *store)
{
    return store->n_entries;
}

uint64_t tv_store_bytes(const struct tv_store *store)
{
    return store->n_bytes;
}

static tv_status lend_entry(void *state, size_t index, size_t one, struct tv_batch *out, struct tv_error *err)
{
    (void)one;
    const struct tv_store *const store = state;
    const struct entry *const entry = &store->entries[index];
    if (entry->extent.n_bytes > 0) return tv_spill_read(store->spool, store->schema, entry->extent, out, err);
    TV_NEED(tv_batch_slice(&entry->batch, 0, entry->batch.n_rows, out), err);
    return TV_OK;
}

static tv_status give_entry(void *state, size_t index, size_t one, struct tv_batch *out, struct tv_error *err)
{
    struct entry *const entry = &((struct tv_store *)state)->entries[index];
    if (entry->extent.n_bytes > 0) return lend_entry(state, index, one, out, err);
    *out = tv_batch_move(&entry->batch);
    return TV_OK;
}

tv_status tv_store_take(struct tv_store *store, size_t index, struct tv_batch *out, struct tv_error *err)
{
    TV_TRY(give_entry(store, index, 1, out, err));
    return tv_batch_conform(out, TV_ACCEPTS_ENCODED, err);
}

tv_status tv_store_find(struct tv_store *store, uint64_t position, struct tv_batch *out, struct tv_error *err)
{
    size_t index = 0;
    for (size_t n_left = store->n_entries; n_left > 1; n_left -= n_left / 2)
        if (store->entries[index + n_left / 2].batch.position <= position) index += n_left / 2;
    tv_batch_release(out);
    TV_TRY(lend_entry(store, index, 1, out, err));
    out->position = store->entries[index].batch.position;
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
    TV_TRY(give_entry(replay->store, index, one, out, err));
    if (--replay->n_left == 0) empty(replay->store);
    return TV_OK;
}

tv_status tv_store_replay(const struct tv_exec *exec, struct tv_store *store, bool last, struct tv_flow **out,
                          struct tv_error *err)
{
    struct tv_ranges entries = {store->n_entries, 1, lend_entry, NULL, store};
    if (last) {
        struct last_replay *const replay = TV_NEW(exec->arena, struct last_replay);
        TV_NEED(replay, err);
        *replay = (struct last_replay){store, store->n_entries};
        entries = (struct tv_ranges){store->n_entries, 1, give_and_close, NULL, replay};
    }
    return tv_flow_from_ranges(exec, &entries, store->schema, out, err);
}

struct filler {
    struct tv_sink sink;
    struct tv_store *store;
};

static tv_status consume(struct tv_sink *sink, void *local, struct tv_batch *batch,
                         struct tv_sink_output *output, struct tv_error *err)
{
    (void)local, (void)output;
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
