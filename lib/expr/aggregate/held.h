/* The state of an aggregate that holds rows: a bag of records for each group. Records arrive in a log, which
 * a counting sort turns into a run for each group. When memory is short, long runs go to a spool that all
 * the aggregate's states share, and a saved state merely points there; so one group may outgrow memory. */
#ifndef TV_EXPR_AGGREGATE_HELD_H
#define TV_EXPR_AGGREGATE_HELD_H

#include "base/memory_manager.h"
#include "base/spool.h"
#include "expr/aggregate/kinds.h"

/* The start of such an aggregate. */
struct tv_holder {
    struct tv_aggregate base;
    const struct tv_context *context;
    struct tv_meter *meter;
    struct tv_spool *spool;
    size_t record_size; /* or 0 if each record is a 32-bit length and so many bytes */
};

TV_MUST_CHECK tv_status tv_holder_init(const struct tv_group_call *call, struct tv_holder *holder,
                                       size_t record_size, struct tv_error *err);
/* Whether records should go to the spool. They count as a cache, since saving a state copies it. */
bool tv_holder_is_tight(const struct tv_holder *holder);

struct tv_held {
    const struct tv_holder *holder;
    struct tv_held_group {
        uint64_t n_bytes;
        size_t last_run; /* from 1 */
    } * groups;
    size_t n_groups;
    size_t groups_capacity;
    struct tv_held_run *runs;
    size_t n_runs;
    size_t runs_capacity;
    struct tv_arena memory;
    struct tv_bytes log;        /* append records here, then call tv_held_log */
    struct tv_bytes log_groups; /* a uint32_t for each */
};

/* Members of struct tv_aggregate_class. A state starts with a tv_held. */
void *tv_held_create(const struct tv_aggregate *aggregate);
void tv_held_destroy(void *state);
bool tv_held_grow(void *state, size_t n_groups);
tv_status tv_held_save(void *state, const uint32_t *groups, size_t n_groups, struct tv_vector **out,
                       struct tv_error *err);
tv_status tv_held_merge(void *state, const uint32_t *groups, const struct tv_vector *saved, size_t n_rows,
                        struct tv_error *err);
tv_status tv_held_seal(void *state, struct tv_error *err);

void tv_held_release(struct tv_held *held);

/* Gives the groups of the records just appended: those of n_rows that are `valid`, which may be NULL. */
TV_MUST_CHECK tv_status tv_held_log(struct tv_held *held, const uint32_t *groups, const uint8_t *valid,
                                    size_t n_rows, struct tv_error *err);

/* The first byte of a saved state that is not empty. */
enum tv_held_form { TV_HELD_RECORDS, TV_HELD_SPOOLED };

/* Reads one group of a sealed state, in pieces of whole records and in no particular order. */
struct tv_held_cursor {
    const struct tv_held *held;
    size_t run;
    uint64_t n_read;         /* of that run */
    struct tv_bytes *buffer; /* for spooled pieces */
    const char *piece;
    size_t n_bytes; /* 0 at the end */
};

struct tv_held_cursor tv_held_open(const struct tv_held *held, uint32_t group, struct tv_bytes *buffer);
TV_MUST_CHECK tv_status tv_held_next(struct tv_held_cursor *cursor, struct tv_error *err);

/* The size of the record at `at`, with any length before it. */
static inline size_t tv_held_record_size(size_t record_size, const char *at)
{
    return record_size ? record_size : sizeof(uint32_t) + (size_t)tv_load_u32(at);
}

/* Receives some of a group's records, without their lengths, in the order records[order[i]] of their bytes.
 */
typedef tv_status tv_held_visitor(void *visitor, const tv_str *records, const uint32_t *order,
                                  size_t n_records, struct tv_error *err);

/* How a group too large to sort at once is divided. */
enum tv_held_division {
    TV_HELD_WHOLE,   /* it is not */
    TV_HELD_BY_HASH, /* equal records come together */
    TV_HELD_BY_WORD, /* parts follow the order of the records' first 8 bytes, which differ */
};

/* Reusable memory for sorting. A zeroed one is ready. */
struct tv_held_scratch {
    struct tv_bytes piece, bytes, records, order;
};

void tv_held_scratch_release(struct tv_held_scratch *scratch);

struct tv_held_visit {
    enum tv_held_division division;
    tv_held_visitor *receive;
    void *visitor;
    struct tv_held_scratch *scratch;
};

TV_MUST_CHECK tv_status tv_held_visit_sorted(const struct tv_held *held, uint32_t group,
                                             const struct tv_held_visit *visit, struct tv_error *err);
/* Saves each group's records in order, with or without repeats. */
TV_MUST_CHECK tv_status tv_held_publish(const struct tv_held *held, const uint32_t *groups, size_t n_groups,
                                        bool repeats, struct tv_vector **out, struct tv_error *err);

#endif
