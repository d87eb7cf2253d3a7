/* A source for any result whose items are numbered, so that ranges of them can be fetched in parallel. */
#ifndef TV_EXEC_RANGES_H
#define TV_EXEC_RANGES_H

#include "column/records.h"
#include "exec/ops.h"

struct tv_ranges {
    size_t n_items;
    size_t items_per_batch; /* 0 for as many rows as a batch should have, without long text */
    /* Fills an empty batch. If that is longer than a batch should be, `items_per_batch` must have been
     * set. */
    tv_status (*fetch)(void *state, size_t first, size_t n_items, struct tv_batch *out, struct tv_error *err);
    /* Optional: frees the result once all has been fetched, and again with the arena, even on failure. */
    void (*release)(void *state);
    void *state;
};

TV_MUST_CHECK tv_status tv_flow_from_ranges(const struct tv_exec *exec, const struct tv_ranges *ranges,
                                            const struct tv_schema *schema, struct tv_flow **out,
                                            struct tv_error *err);

/* How many of the records make a batch. */
size_t tv_records_batch_rows(const struct tv_context *context, const struct tv_records *records);

/* Gives these rows of the records. It takes over both; the list is from tv_alloc. */
TV_MUST_CHECK tv_status tv_flow_from_records(const struct tv_exec *exec, struct tv_records *records,
                                             uint32_t *rows, size_t n_rows, const struct tv_schema *schema,
                                             struct tv_flow **out, struct tv_error *err);

#endif
