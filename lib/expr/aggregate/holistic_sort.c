/* A group's records in order. One too large for that is first partitioned, as the groups of a second
 * state. */
#include "base/parallel.h"
#include "expr/aggregate/holistic.h"
#include "keys/mix.h"
#include "keys/sort.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    MIN_PART_BYTES = 32 << 10,
    MAX_PART_BYTES = 1 << 20,
    MAX_PARTS = 1024,
    MAX_DEPTH = 8,
    FEW_RECORDS = 24,
    MAX_PROBES = 64
};

void tv_holistic_scratch_release(struct tv_holistic_scratch *scratch)
{
    tv_bytes_release(&scratch->piece);
    tv_bytes_release(&scratch->bytes);
    tv_bytes_release(&scratch->records);
    tv_bytes_release(&scratch->order);
}

/* Gives the record at *at without its length, and moves past it. */
static tv_str take_record(size_t record_size, const char **at)
{
    const size_t n_head = record_size ? 0 : sizeof(uint32_t);
    const size_t n_bytes = tv_holistic_record_size(record_size, *at);
    const tv_str record = tv_str_view_padded(*at + n_head, n_bytes - n_head);
    *at += n_bytes;
    return record;
}

static tv_status sort_records(const struct tv_holistic *holistic, tv_str *records, size_t n_records,
                              uint32_t *order, struct tv_error *err)
{
    if (n_records > FEW_RECORDS) {
        const struct tv_vector column = {.storage = TV_STORE_STR, .n_rows = n_records, .str = records};
        return tv_sort_rows(holistic->context, &(struct tv_sort_key){&column, false}, 1, n_records, order,
                            err);
    }
    for (uint32_t i = 0; i < n_records; i++) {
        uint32_t place = i;
        for (; place > 0 && tv_str_compare(&records[order[place - 1]], &records[i]) > 0; place--)
            order[place] = order[place - 1];
        order[place] = i;
    }
    return TV_OK;
}

/* Says false if the hashes collide too often, and sorting must tell. `slots` has room for a power of two. */
static bool count_by_hash(const tv_str *records, size_t n_records, uint32_t *slots, size_t n_slots,
                          int64_t *out)
{
    memset(slots, 0xff, n_slots * sizeof *slots);
    *out = 0;
    for (uint32_t i = 0; i < n_records; i++) {
        const tv_str *const record = &records[i];
        const uint64_t head = tv_str_is_long(record) ? tv_hash_long_text(record) : record->words[0];
        const size_t home = tv_mix(TV_MIX_SEED, head, record->words[1]) * TV_MIX_SPREAD >> 32;
        uint32_t *slot = &slots[home & (n_slots - 1)];
        for (size_t probe = 1; *slot != UINT32_MAX && !tv_str_equal(&records[*slot], record); probe++) {
            if (probe == MAX_PROBES) return false;
            slot = &slots[(home + probe) & (n_slots - 1)];
        }
        *out += *slot == UINT32_MAX;
        *slot = i;
    }
    return true;
}

static tv_status visit_whole(const struct tv_holistic_state *held, uint32_t group,
                             const struct tv_holistic_visit *visit, struct tv_error *err)
{
    struct tv_holistic_scratch *const scratch = visit->scratch;
    const size_t record_size = held->holistic->record_size;
    const size_t n_bytes = held->groups[group].n_bytes;
    char *const bytes = tv_bytes_reserve(&scratch->bytes, n_bytes);
    TV_NEED(bytes, err);
    struct tv_holistic_cursor cursor = tv_holistic_open(held, group, &scratch->piece);
    for (size_t n_left = n_bytes; n_left > 0; n_left -= cursor.n_bytes) {
        TV_TRY(tv_holistic_next(&cursor, err));
        memcpy(bytes + n_left - cursor.n_bytes, cursor.piece, cursor.n_bytes);
    }
    size_t n_records = 0;
    for (size_t at = 0; at < n_bytes; n_records++)
        at += tv_holistic_record_size(record_size, bytes + at);
    tv_str *const records = (tv_str *)tv_bytes_reserve(&scratch->records, n_records * sizeof *records);
    const size_t n_slots = visit->n_distinct ? (size_t)4 << (63 - __builtin_clzll(n_records)) : n_records;
    uint32_t *const order = (uint32_t *)tv_bytes_reserve(&scratch->order, n_slots * sizeof *order);
    TV_NEED(records && order, err);
    const char *at = bytes;
    for (size_t i = 0; i < n_records; i++)
        records[i] = take_record(record_size, &at);
    int64_t n_distinct = 0;
    if (!visit->n_distinct || !count_by_hash(records, n_records, order, n_slots, &n_distinct)) {
        TV_TRY(sort_records(held->holistic, records, n_records, order, err));
        if (!visit->n_distinct) return visit->receive(visit->visitor, records, order, n_records, err);
        n_distinct = 1;
        for (size_t i = 1; i < n_records; i++)
            n_distinct += !tv_str_equal(&records[order[i]], &records[order[i - 1]]);
    }
    *visit->n_distinct += n_distinct;
    return TV_OK;
}

static uint64_t first_word(const tv_str *record)
{
    return __builtin_bswap64(tv_load_u64(tv_str_data(record)));
}

/* Sends the words from `low` on, `step` at a time, to successive parts. */
struct partitioner {
    enum tv_holistic_partitioning partitioning;
    unsigned seed;
    uint64_t low;
    uint64_t step;
};

static tv_status measure_words(struct tv_holistic_cursor cursor, size_t n_parts,
                               struct partitioner *partitioner, struct tv_error *err)
{
    uint64_t high = 0;
    partitioner->low = UINT64_MAX;
    while (cursor.run) {
        TV_TRY(tv_holistic_next(&cursor, err));
        for (const char *at = cursor.piece; at < cursor.piece + cursor.n_bytes;) {
            const tv_str record = take_record(cursor.held->holistic->record_size, &at);
            partitioner->low = TV_MIN(partitioner->low, first_word(&record));
            high = TV_MAX(high, first_word(&record));
        }
    }
    partitioner->step = (high - partitioner->low) / n_parts + 1;
    return TV_OK;
}

static tv_status partition(struct tv_holistic_cursor cursor, const struct partitioner *partitioner,
                           struct tv_holistic_state *parts, struct tv_error *err)
{
    enum { AT_ONCE = 1024 };
    while (cursor.run) {
        TV_TRY(tv_holistic_next(&cursor, err));
        const char *const end = cursor.piece + cursor.n_bytes;
        for (const char *at = cursor.piece; at < end;) {
            const char *const start = at;
            uint32_t targets[AT_ONCE];
            size_t n_records = 0;
            for (; n_records < AT_ONCE && at < end; n_records++) {
                const tv_str record = take_record(parts->holistic->record_size, &at);
                const uint64_t word =
                    partitioner->partitioning == TV_HOLISTIC_BY_WORD
                        ? first_word(&record)
                        : XXH3_64bits_withSeed(tv_str_data(&record), tv_str_size(&record), partitioner->seed);
                targets[n_records] = (uint32_t)((word - partitioner->low) / partitioner->step);
            }
            tv_bytes_add(&parts->log, start, (size_t)(at - start));
            TV_TRY(tv_holistic_log(parts, targets, NULL, n_records, err));
        }
    }
    return tv_holistic_seal(parts, err);
}

static tv_status visit_part(const struct tv_holistic_state *held, uint32_t group,
                            const struct tv_holistic_visit *visit, unsigned depth, struct tv_error *err);

/* The parts of a group that had n_bytes. */
struct division {
    const struct tv_holistic_state *parts;
    const struct tv_holistic_visit *visit;
    struct tv_holistic_scratch *scratches; /* by worker */
    uint64_t n_bytes;
    unsigned depth;
};

static tv_status visit_division(void *argument, size_t part, size_t worker, struct tv_error *err)
{
    const struct division *const division = argument;
    struct tv_holistic_visit visit = *division->visit;
    visit.scratch = &division->scratches[worker];
    const bool indivisible = division->parts->groups[part].n_bytes == division->n_bytes;
    return visit_part(division->parts, (uint32_t)part, &visit, indivisible ? MAX_DEPTH : division->depth + 1,
                      err);
}

/* Counts add up in any order. */
static tv_status count_in_parallel(struct division division, size_t n_parts, struct tv_error *err)
{
    const struct tv_context *const context = division.parts->holistic->context;
    TV_AUTO_FREE struct tv_holistic_scratch *scratches =
        tv_alloc_zeroed(context->settings.n_threads, sizeof *scratches);
    TV_NEED(division.scratches = scratches, err);
    const tv_status status = tv_parallel_for(context, n_parts, visit_division, &division, err);
    for (size_t i = 0; i < context->settings.n_threads; i++)
        tv_holistic_scratch_release(&scratches[i]);
    return status;
}

static tv_status visit_part(const struct tv_holistic_state *held, uint32_t group,
                            const struct tv_holistic_visit *visit, unsigned depth, struct tv_error *err)
{
    const struct tv_context *const context = held->holistic->context;
    /* Sorting short records takes four times their bytes. */
    const size_t share = tv_memory_grant(context, TV_MEMORY_QUEUE) / 4 / context->settings.n_threads;
    const size_t part_bytes = TV_MAX((size_t)MIN_PART_BYTES, TV_MIN(share, (size_t)MAX_PART_BYTES));
    const uint64_t n_bytes = held->groups[group].n_bytes;
    if (n_bytes == 0) return TV_OK;
    if (visit->partitioning == TV_HOLISTIC_WHOLE || n_bytes <= part_bytes || depth == MAX_DEPTH)
        return visit_whole(held, group, visit, err);

    const size_t n_parts = TV_MIN(4 * n_bytes / part_bytes, (size_t)MAX_PARTS);
    const struct tv_holistic_cursor cursor = tv_holistic_open(held, group, &visit->scratch->piece);
    struct partitioner partitioner = {
        .partitioning = visit->partitioning, .seed = depth, .step = UINT64_MAX / n_parts + 1};
    if (visit->partitioning == TV_HOLISTIC_BY_WORD) TV_TRY(measure_words(cursor, n_parts, &partitioner, err));
    __attribute__((cleanup(tv_holistic_release))) struct tv_holistic_state parts = {.holistic =
                                                                                        held->holistic};
    TV_NEED(tv_holistic_grow(&parts, n_parts), err);
    TV_TRY(partition(cursor, &partitioner, &parts, err));
    struct division division = {&parts, visit, visit->scratch, n_bytes, depth};
    if (visit->n_distinct && depth == 0) return count_in_parallel(division, n_parts, err);
    for (size_t part = 0; part < n_parts; part++)
        TV_TRY(visit_division(&division, part, 0, err));
    return TV_OK;
}

tv_status tv_holistic_visit_sorted(const struct tv_holistic_state *held, uint32_t group,
                                   const struct tv_holistic_visit *visit, struct tv_error *err)
{
    return visit_part(held, group, visit, 0, err);
}

tv_status tv_holistic_count_distinct(const struct tv_holistic_state *held, uint32_t group,
                                     struct tv_holistic_scratch *scratch, int64_t *out, struct tv_error *err)
{
    _Atomic int64_t count = 0;
    const struct tv_holistic_visit visit = {TV_HOLISTIC_BY_HASH, .scratch = scratch, .n_distinct = &count};
    TV_TRY(visit_part(held, group, &visit, 0, err));
    *out = count;
    return TV_OK;
}

struct publisher {
    struct tv_bytes *out;
    bool sized;
    bool repeats;
};

static tv_status write_records(void *visitor, const tv_str *records, const uint32_t *order, size_t n_records,
                               struct tv_error *err)
{
    const struct publisher *const publisher = visitor;
    tv_bytes_add_char(publisher->out, TV_HOLISTIC_RECORDS);
    for (size_t i = 0; i < n_records; i++) {
        const tv_str *const record = &records[order[i]];
        if (!publisher->repeats && i > 0 && tv_str_equal(record, &records[order[i - 1]])) continue;
        const uint32_t n_bytes = (uint32_t)tv_str_size(record);
        if (publisher->sized) tv_bytes_add(publisher->out, &n_bytes, sizeof n_bytes);
        tv_bytes_add(publisher->out, tv_str_data(record), n_bytes);
    }
    TV_NEED(!publisher->out->failed, err);
    return TV_OK;
}

tv_status tv_holistic_publish(const struct tv_holistic_state *held, const uint32_t *groups, size_t n_groups,
                              bool repeats, struct tv_vector **out, struct tv_error *err)
{
    __attribute__((cleanup(tv_holistic_scratch_release))) struct tv_holistic_scratch scratch = {0};
    TV_AUTO_BYTES struct tv_bytes bytes = {0};
    struct publisher publisher = {&bytes, held->holistic->record_size == 0, repeats};
    const struct tv_holistic_visit visit = {TV_HOLISTIC_WHOLE, write_records, &publisher,
                                            .scratch = &scratch};
    TV_AUTO_VECTOR struct tv_vector *saved = tv_vector_new(TV_STORE_STR, n_groups);
    TV_NEED(saved, err);
    for (size_t i = 0; i < n_groups; i++) {
        if (held->groups[groups[i]].n_bytes > TV_STR_MAX_BYTES / 2) {
            tv_fail(err, TV_ERR_CAPACITY, "one group's state of %s is over 1 GiB",
                    held->holistic->base.result.name);
            return tv_hint(err, "use more shards");
        }
        bytes.size = 0;
        TV_TRY(tv_holistic_visit_sorted(held, groups[i], &visit, err));
        TV_NEED(tv_vector_set_text(saved, i, bytes.data, bytes.size), err);
    }
    *out = tv_vector_move(&saved);
    return TV_OK;
}
