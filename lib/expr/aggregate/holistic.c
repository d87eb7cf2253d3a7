#include "expr/aggregate/holistic.h"

enum {
    MIN_LOG_RECORDS = 1 << 16,
    RECORDS_PER_RUN = 48, /* the log grows with the groups, so that runs outweigh their upkeep */
    MIN_SPOOLED_RUN_BYTES = 256,
    MIN_SPOOLED_GROUP_BYTES = 4096, /* smaller groups are left to the operator, which spills saved states */
    PIECE_BYTES = 256 << 10,
    MAX_SAVED_BYTES = 1 << 30,
};

struct tv_holistic_run {
    const char *bytes; /* NULL if the run is in the spool */
    struct extent {
        uint64_t offset;
        uint64_t n_bytes;
    } extent;
    size_t previous; /* of the same group, from 1 */
};

static void free_spool(void *spool)
{
    tv_spool_free(spool);
}

tv_status tv_holistic_init(const struct tv_group_call *call, struct tv_holistic *holistic, size_t record_size,
                           struct tv_error *err)
{
    holistic->base.holds_rows = true;
    holistic->context = call->context;
    holistic->meter = call->meter;
    holistic->record_size = record_size;
    holistic->spool = tv_spool_new(call->context, 0);
    TV_NEED(holistic->spool && tv_arena_defer(call->arena, free_spool, holistic->spool), err);
    return TV_OK;
}

bool tv_holistic_should_spill(const struct tv_holistic *holistic)
{
    return !tv_memory_allows(holistic->context, TV_MEMORY_CACHE, TV_UNKNOWN_BYTES, 0);
}

void *tv_holistic_create(const struct tv_aggregate *aggregate)
{
    struct tv_holistic_state *const held = tv_alloc_zeroed(1, sizeof *held);
    if (held) held->holistic = (const struct tv_holistic *)aggregate;
    return held;
}

void tv_holistic_release(struct tv_holistic_state *held)
{
    tv_free(held->groups);
    tv_free(held->runs);
    tv_arena_release(&held->memory);
    tv_bytes_release(&held->log);
    tv_bytes_release(&held->log_groups);
}

void tv_holistic_destroy(void *state)
{
    if (state) tv_holistic_release(state);
    tv_free(state);
}

bool tv_holistic_grow(void *state, size_t n_groups)
{
    struct tv_holistic_state *const held = state;
    if (n_groups <= held->n_groups) return true;
    if (!tv_reserve(&held->groups, &held->groups_capacity, n_groups, sizeof *held->groups)) return false;
    memset(held->groups + held->n_groups, 0, (n_groups - held->n_groups) * sizeof *held->groups);
    held->n_groups = n_groups;
    return true;
}

static bool add_run(struct tv_holistic_state *held, size_t group, const char *bytes, struct extent extent)
{
    if (held->n_runs == held->runs_capacity &&
        !tv_reserve(&held->runs, &held->runs_capacity, held->n_runs + 1, sizeof *held->runs))
        return false;
    held->runs[held->n_runs++] = (struct tv_holistic_run){bytes, extent, held->groups[group].last_run};
    held->groups[group].last_run = held->n_runs;
    held->groups[group].n_bytes += extent.n_bytes;
    return true;
}

static tv_status spool(const struct tv_holistic *holistic, const char *bytes, size_t n_bytes,
                       struct extent *extent, struct tv_error *err)
{
    extent->n_bytes = n_bytes;
    tv_meter_add(holistic->meter, TV_BYTES_SPILLED, n_bytes);
    return tv_spool_append(holistic->spool, bytes, n_bytes, &extent->offset, err);
}

/* Adds each record's size to its group's place, and first copies it there unless `sorted` is NULL. */
TV_INLINE void place_sized(const struct tv_holistic_state *held, size_t record_size, size_t *places,
                           char *sorted)
{
    const uint32_t *const groups = (const uint32_t *)held->log_groups.data;
    const size_t n_records = held->log_groups.size / sizeof *groups;
    const char *record = held->log.data;
    for (size_t i = 0; i < n_records; i++) {
        const size_t n_bytes = tv_holistic_record_size(record_size, record);
        const size_t place = places[groups[i]];
        if (sorted) memcpy(sorted + place, record, n_bytes);
        places[groups[i]] = place + n_bytes;
        record += n_bytes;
    }
}

TV_INLINE void place_records(const struct tv_holistic_state *held, size_t *places, char *sorted)
{
    if (held->n_groups == 1) {
        if (sorted) memcpy(sorted, held->log.data, held->log.size);
        places[0] = held->log.size;
    } else if (held->holistic->record_size == sizeof(uint64_t)) {
        place_sized(held, sizeof(uint64_t), places, sorted);
    } else {
        place_sized(held, held->holistic->record_size, places, sorted);
    }
}

static tv_status sort_log(struct tv_holistic_state *held, struct tv_error *err)
{
    const size_t n_bytes = held->log.size;
    if (n_bytes == 0) return TV_OK;
    TV_AUTO_FREE size_t *places = tv_alloc_zeroed(held->n_groups, sizeof *places);
    TV_NEED(places, err);
    place_records(held, places, NULL);
    size_t n_runs = 0;
    for (size_t group = 0, start = 0; group < held->n_groups; group++) {
        const size_t size = places[group];
        n_runs += size > 0;
        places[group] = start;
        start += size;
    }

    const bool to_spool =
        n_bytes >= n_runs * MIN_SPOOLED_RUN_BYTES && tv_holistic_should_spill(held->holistic);
    TV_AUTO_FREE char *passing = to_spool ? tv_alloc(n_bytes, 1) : NULL;
    char *const sorted = to_spool ? passing : tv_arena_bytes(&held->memory, n_bytes);
    TV_NEED(sorted, err);
    place_records(held, places, sorted);
    struct extent all = {0};
    if (to_spool) TV_TRY(spool(held->holistic, sorted, n_bytes, &all, err));
    for (size_t group = 0, start = 0; group < held->n_groups; start = places[group++]) {
        const struct extent extent = {all.offset + start, places[group] - start};
        TV_NEED(extent.n_bytes == 0 || add_run(held, group, to_spool ? NULL : sorted + start, extent), err);
    }
    held->log.size = held->log_groups.size = 0;
    return TV_OK;
}

tv_status tv_holistic_log(struct tv_holistic_state *held, const uint32_t *groups, const uint8_t *valid,
                          size_t n_rows, struct tv_error *err)
{
    uint32_t *const logged = (uint32_t *)tv_bytes_reserve(&held->log_groups, n_rows * sizeof *groups);
    TV_NEED(logged && !held->log.failed, err);
    size_t n_records = valid ? 0 : n_rows;
    if (!valid) memcpy(logged, groups, n_rows * sizeof *groups);
    for (size_t i = 0; valid && i < n_rows; i++) {
        logged[n_records] = groups[i];
        n_records += valid[i];
    }
    held->log_groups.size += n_records * sizeof *groups;

    const struct tv_context *const context = held->holistic->context;
    const size_t share = tv_memory_grant(context, TV_MEMORY_QUEUE) / context->settings.n_threads;
    const size_t enough = TV_MAX((size_t)MIN_LOG_RECORDS, RECORDS_PER_RUN * held->n_groups);
    const bool full = held->log_groups.size / sizeof *groups >= enough ||
                      held->log.size >= TV_MAX(share, held->n_groups * sizeof(size_t));
    return full ? sort_log(held, err) : TV_OK;
}

tv_status tv_holistic_seal(void *state, struct tv_error *err)
{
    struct tv_holistic_state *const held = state;
    TV_TRY(sort_log(held, err));
    tv_bytes_release(&held->log);
    tv_bytes_release(&held->log_groups);
    held->log = held->log_groups = (struct tv_bytes){0};
    return TV_OK;
}

static bool belongs_in_spool(const struct tv_holistic *holistic, uint64_t n_bytes)
{
    return n_bytes >= MIN_SPOOLED_GROUP_BYTES &&
           (n_bytes > MAX_SAVED_BYTES || !tv_memory_allows(holistic->context, TV_MEMORY_CACHE, 0, n_bytes));
}

static tv_status spool_piece(const struct tv_holistic_state *held, struct tv_bytes *piece,
                             struct tv_bytes *extents, struct tv_error *err)
{
    TV_NEED(!piece->failed, err);
    if (piece->size == 0) return TV_OK;
    struct extent extent;
    TV_TRY(spool(held->holistic, piece->data, piece->size, &extent, err));
    tv_bytes_add(extents, &extent, sizeof extent);
    piece->size = 0;
    return TV_OK;
}

static tv_status save_spooled(const struct tv_holistic_state *held, uint32_t group, struct tv_vector *saved,
                              size_t row, struct tv_error *err)
{
    TV_AUTO_BYTES struct tv_bytes extents = {0};
    TV_AUTO_BYTES struct tv_bytes piece = {0};
    tv_bytes_add_char(&extents, TV_HOLISTIC_SPOOLED);
    for (size_t at = held->groups[group].last_run; at; at = held->runs[at - 1].previous) {
        const struct tv_holistic_run *const run = &held->runs[at - 1];
        if (run->bytes)
            tv_bytes_add(&piece, run->bytes, run->extent.n_bytes);
        else
            tv_bytes_add(&extents, &run->extent, sizeof run->extent);
        if (piece.size >= PIECE_BYTES) TV_TRY(spool_piece(held, &piece, &extents, err));
    }
    TV_TRY(spool_piece(held, &piece, &extents, err));
    TV_NEED(!extents.failed && tv_saved_set(saved, row, extents.data, extents.size), err);
    return TV_OK;
}

static tv_status save_group(const struct tv_holistic_state *held, uint32_t group, struct tv_vector *saved,
                            size_t row, struct tv_error *err)
{
    const struct tv_holistic_group *const bag = &held->groups[group];
    saved->str[row] = (tv_str){{0, 0}};
    if (bag->n_bytes == 0) return TV_OK;
    bool spooled = belongs_in_spool(held->holistic, bag->n_bytes);
    for (size_t at = bag->last_run; at && !spooled; at = held->runs[at - 1].previous)
        spooled = !held->runs[at - 1].bytes;
    if (spooled) return save_spooled(held, group, saved, row, err);

    char small[sizeof(tv_str)] = {0};
    const size_t n_bytes = 1 + bag->n_bytes;
    char *const bytes = n_bytes <= TV_STR_INLINE_BYTES ? small : tv_arena_bytes(&saved->heap, n_bytes);
    TV_NEED(bytes, err);
    bytes[0] = TV_HOLISTIC_RECORDS;
    /* The runs are linked from the last, and filling from the end keeps the records in order. */
    char *start = bytes + n_bytes;
    for (size_t at = bag->last_run; at; at = held->runs[at - 1].previous) {
        start -= held->runs[at - 1].extent.n_bytes;
        memcpy(start, held->runs[at - 1].bytes, held->runs[at - 1].extent.n_bytes);
    }
    saved->str[row] = tv_str_view_padded(bytes, n_bytes);
    return TV_OK;
}

tv_status tv_holistic_save(void *state, const uint32_t *groups, size_t n_groups, struct tv_vector **out,
                           struct tv_error *err)
{
    TV_TRY(tv_holistic_seal(state, err));
    TV_AUTO_VECTOR struct tv_vector *saved = tv_vector_new(TV_STORE_STR, n_groups);
    TV_NEED(saved, err);
    for (size_t i = 0; i < n_groups; i++)
        TV_TRY(save_group(state, groups[i], saved, i, err));
    *out = tv_vector_move(&saved);
    return TV_OK;
}

/* The size of the longest prefix that is whole records. */
static size_t whole_records(size_t record_size, const char *bytes, size_t n_bytes)
{
    if (record_size) return n_bytes & ~(record_size - 1);
    size_t n_whole = 0;
    while (n_bytes - n_whole >= sizeof(uint32_t) &&
           tv_holistic_record_size(0, bytes + n_whole) <= n_bytes - n_whole)
        n_whole += tv_holistic_record_size(0, bytes + n_whole);
    return n_whole;
}

static tv_status merge_spooled(struct tv_holistic_state *held, uint32_t group, const char *bytes,
                               size_t n_bytes, struct tv_error *err)
{
    const uint64_t n_spooled = tv_spool_size(held->holistic->spool);
    struct extent extent;
    for (; n_bytes >= sizeof extent; bytes += sizeof extent, n_bytes -= sizeof extent) {
        memcpy(&extent, bytes, sizeof extent);
        if (extent.n_bytes == 0 || extent.offset > n_spooled || extent.n_bytes > n_spooled - extent.offset)
            break;
        TV_NEED(add_run(held, group, NULL, extent), err);
    }
    return n_bytes == 0 ? TV_OK : tv_saved_damaged(&held->holistic->base, err);
}

/* With `kept`, the bytes last as long as the state. */
static tv_status merge_records(struct tv_holistic_state *held, uint32_t group, const char *bytes,
                               size_t n_bytes, bool kept, struct tv_error *err)
{
    if (n_bytes == 0 || whole_records(held->holistic->record_size, bytes, n_bytes) != n_bytes)
        return tv_saved_damaged(&held->holistic->base, err);
    struct extent extent = {.n_bytes = n_bytes};
    char *copy = NULL;
    if (kept) {
        copy = (char *)bytes;
    } else if (belongs_in_spool(held->holistic, n_bytes)) {
        TV_TRY(spool(held->holistic, bytes, n_bytes, &extent, err));
    } else {
        TV_NEED(copy = tv_arena_bytes(&held->memory, n_bytes), err);
        memcpy(copy, bytes, n_bytes);
    }
    TV_NEED(add_run(held, group, copy, extent), err);
    return TV_OK;
}

static void release_vector(void *vector)
{
    tv_vector_release(vector);
}

tv_status tv_holistic_merge(void *state, const uint32_t *groups, const struct tv_vector *saved, size_t n_rows,
                            struct tv_error *err)
{
    struct tv_holistic_state *const held = state;
    /* Keeping the vector saves a copy. Not if it borrows its text, which may lie among much else. */
    const bool kept = !saved->owner && !tv_holistic_should_spill(held->holistic);
    if (kept)
        TV_NEED(tv_arena_defer(&held->memory, release_vector, tv_vector_retain((struct tv_vector *)saved)),
                err);
    for (size_t i = 0; i < n_rows; i++) {
        const char *const bytes = tv_str_data(&saved->str[i]);
        const size_t n_bytes = tv_str_size(&saved->str[i]);
        if (n_bytes == 0) continue;
        TV_TRY(bytes[0] == TV_HOLISTIC_RECORDS
                   ? merge_records(held, groups[i], bytes + 1, n_bytes - 1, kept, err)
                   : merge_spooled(held, groups[i], bytes + 1, n_bytes - 1, err));
    }
    return TV_OK;
}

struct tv_holistic_cursor tv_holistic_open(const struct tv_holistic_state *held, uint32_t group,
                                           struct tv_bytes *buffer)
{
    return (struct tv_holistic_cursor){.held = held, .run = held->groups[group].last_run, .buffer = buffer};
}

static tv_status read_piece(struct tv_holistic_cursor *cursor, struct extent extent, struct tv_error *err)
{
    const struct tv_holistic *const holistic = cursor->held->holistic;
    const uint64_t n_left = extent.n_bytes - cursor->n_read;
    for (size_t n_wanted = PIECE_BYTES; cursor->n_bytes == 0; n_wanted *= 2) {
        const size_t n_bytes = TV_MIN(n_wanted, n_left);
        char *const piece = tv_bytes_reserve(cursor->buffer, n_bytes);
        TV_NEED(piece, err);
        TV_TRY(tv_spool_read_at(holistic->spool, extent.offset + cursor->n_read, piece, n_bytes, err));
        cursor->piece = piece;
        cursor->n_bytes = whole_records(holistic->record_size, piece, n_bytes);
        if (cursor->n_bytes == 0 && n_bytes == n_left) return tv_saved_damaged(&holistic->base, err);
    }
    return TV_OK;
}

tv_status tv_holistic_next(struct tv_holistic_cursor *cursor, struct tv_error *err)
{
    cursor->n_bytes = 0;
    if (!cursor->run) return TV_OK;
    const struct tv_holistic_run *const run = &cursor->held->runs[cursor->run - 1];
    if (run->bytes) {
        cursor->piece = run->bytes;
        cursor->n_bytes = run->extent.n_bytes;
    } else {
        TV_TRY(read_piece(cursor, run->extent, err));
    }
    cursor->n_read += cursor->n_bytes;
    if (cursor->n_read == run->extent.n_bytes) {
        cursor->run = run->previous;
        cursor->n_read = 0;
    }
    return TV_OK;
}
