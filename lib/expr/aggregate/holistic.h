/* The state of a holistic aggregate, such as a median, which needs all its values: a bag of records for each
 * group. Records arrive in a log, which a counting sort turns into a run for each group. When memory is
 * short, long runs go to a spool that all the aggregate's states share, and a saved state merely points
 * there; so one group may outgrow memory. */
#ifndef TV_EXPR_AGGREGATE_HOLISTIC_H
#define TV_EXPR_AGGREGATE_HOLISTIC_H

#include "base/memory_manager.h"
#include "base/spool.h"
#include "expr/aggregate/kinds.h"

/* The start of such an aggregate. */
struct tv_holistic {
    struct tv_aggregate base;
    const struct tv_context *context;
    struct tv_meter *meter;
    struct tv_spool *spool;
    size_t record_size; /* or 0 if each record is a 32-bit length and so many bytes */
};

TV_MUST_CHECK tv_status tv_holistic_init(const struct tv_group_call *call, struct tv_holistic *holistic,
                                         size_t record_size, struct tv_error *err);
/* Whether records should go to the spool. They count as a cache, since saving a state copies it. */
bool tv_holistic_should_spill(const struct tv_holistic *holistic);

struct tv_holistic_state {
    const struct tv_holistic *holistic;
    struct tv_holistic_group {
        uint64_t n_bytes;
        size_t last_run; /* from 1 */
    } * groups;
    size_t n_groups;
    size_t groups_capacity;
    struct tv_holistic_run *runs;
    size_t n_runs;
    size_t runs_capacity;
    struct tv_arena memory;
    struct tv_bytes log;        /* append records here, then call tv_holistic_log */
    struct tv_bytes log_groups; /* a uint32_t for each */
};

/* Members of struct tv_aggregate_class. A state starts with a tv_holistic_state. */
void *tv_holistic_create(const struct tv_aggregate *aggregate);
void tv_holistic_destroy(void *state);
bool tv_holistic_grow(void *state, size_t n_groups);
tv_status tv_holistic_save(void *state, const uint32_t *groups, size_t n_groups, struct tv_vector **out,
                           struct tv_error *err);
tv_status tv_holistic_merge(void *state, const uint32_t *groups, const struct tv_vector *saved, size_t n_rows,
                            struct tv_error *err);
tv_status tv_holistic_seal(void *state, struct tv_error *err);
/* All of them, for a class whose state has nothing more. */
#define TV_HOLISTIC_MEMBERS                                                                 \
    .create = tv_holistic_create, .destroy = tv_holistic_destroy, .grow = tv_holistic_grow, \
    .save = tv_holistic_save, .merge = tv_holistic_merge, .seal = tv_holistic_seal

void tv_holistic_release(struct tv_holistic_state *held);

/* Gives the groups of the records just appended: those of n_rows that are `valid`, which may be NULL. */
TV_MUST_CHECK tv_status tv_holistic_log(struct tv_holistic_state *held, const uint32_t *groups,
                                        const uint8_t *valid, size_t n_rows, struct tv_error *err);

/* The first byte of a saved state that is not empty. */
enum tv_holistic_form { TV_HOLISTIC_RECORDS, TV_HOLISTIC_SPOOLED };

/* Reads one group of a sealed state, in pieces of whole records and in no particular order. */
struct tv_holistic_cursor {
    const struct tv_holistic_state *held;
    size_t run;
    uint64_t n_read;         /* of that run */
    struct tv_bytes *buffer; /* for spooled pieces */
    const char *piece;
    size_t n_bytes; /* 0 at the end */
};

struct tv_holistic_cursor tv_holistic_open(const struct tv_holistic_state *held, uint32_t group,
                                           struct tv_bytes *buffer);
TV_MUST_CHECK tv_status tv_holistic_next(struct tv_holistic_cursor *cursor, struct tv_error *err);

/* The size of the record at `at`, with any length before it. */
static inline size_t tv_holistic_record_size(size_t record_size, const char *at)
{
    return record_size ? record_size : sizeof(uint32_t) + (size_t)tv_load_u32(at);
}

/* Receives some of a group's records, without their lengths, in the order records[order[i]] of their
 * bytes. */
typedef tv_status tv_holistic_visitor(void *visitor, const tv_str *records, const uint32_t *order,
                                      size_t n_records, struct tv_error *err);

/* How a group too large to sort at once is partitioned. */
enum tv_holistic_partitioning {
    TV_HOLISTIC_WHOLE,   /* it is not */
    TV_HOLISTIC_BY_HASH, /* equal records come together */
    TV_HOLISTIC_BY_WORD, /* parts follow the order of the records' first 8 bytes, which differ */
};

/* Reusable memory for sorting. A zeroed one is ready. */
struct tv_holistic_scratch {
    struct tv_bytes piece, bytes, records, order;
};

void tv_holistic_scratch_release(struct tv_holistic_scratch *scratch);

struct tv_holistic_visit {
    enum tv_holistic_partitioning partitioning;
    tv_holistic_visitor *receive;
    void *visitor;
    struct tv_holistic_scratch *scratch;
    _Atomic int64_t *n_distinct; /* if not NULL, the records are counted into it, and not received */
};

TV_MUST_CHECK tv_status tv_holistic_visit_sorted(const struct tv_holistic_state *held, uint32_t group,
                                                 const struct tv_holistic_visit *visit, struct tv_error *err);
/* Saves each group's records in order, with or without repeats. */
TV_MUST_CHECK tv_status tv_holistic_publish(const struct tv_holistic_state *held, const uint32_t *groups,
                                            size_t n_groups, bool repeats, struct tv_vector **out,
                                            struct tv_error *err);

/* The number of distinct records in a group of a sealed state. A large one takes all threads. */
TV_MUST_CHECK tv_status tv_holistic_count_distinct(const struct tv_holistic_state *held, uint32_t group,
                                                   struct tv_holistic_scratch *scratch, int64_t *out,
                                                   struct tv_error *err);

#endif
