/* Joins of a spilled partition that is too large for memory and that hashing does not divide, as when there
 * are no equal keys. Each adds runs to the result, and may empty the stores. */
#ifndef TV_EXEC_JOIN_SKEWED_H
#define TV_EXEC_JOIN_SKEWED_H

#include "exec/join/table.h"
#include "exec/spill/runs.h"
#include "exec/store.h"

struct tv_spilled_join {
    struct tv_join join; /* of the sides with their rows' numbers, which are their last columns */
    enum tv_join_kind kind;
    const struct tv_schema *joined;
    struct tv_runs *runs;
    size_t budget_bytes;
};

typedef tv_status tv_skewed_join(const struct tv_spilled_join *spilled, struct tv_store *left,
                                 struct tv_store *right, struct tv_error *err);
tv_skewed_join tv_join_in_blocks, tv_join_in_ranges, tv_join_asof_sorted;

/* What they share. */

/* However low the limit, so many rows are joined at once. */
#define TV_FEWEST_BLOCK_ROWS 16

/* What a table of these right rows takes. */
uint64_t tv_spilled_table_bytes(const struct tv_spilled_join *spilled, const struct tv_store *right);
/* Gives as many of a store's batches as fit, from *next on, and advances that. Release `rows` either way. */
TV_MUST_CHECK tv_status tv_spilled_read_block(const struct tv_spilled_join *spilled, struct tv_store *right,
                                              size_t *next, struct tv_records *rows, struct tv_error *err);
/* The same as a table. */
TV_MUST_CHECK tv_status tv_spilled_load_block(const struct tv_spilled_join *spilled, struct tv_store *right,
                                              size_t *next, struct tv_join_table *table,
                                              struct tv_error *err);
/* Joins left rows that are in table order. */
TV_MUST_CHECK tv_status tv_spilled_write_run(const struct tv_spilled_join *spilled,
                                             struct tv_join_table *table, struct tv_store *left,
                                             enum tv_join_kind kind, struct tv_error *err);
/* Adds the result to a store, and counts nothing. */
TV_MUST_CHECK tv_status tv_spilled_probe_into(struct tv_join_table *table, struct tv_store *left,
                                              struct tv_probe_request request, struct tv_store *out,
                                              struct tv_error *err);
/* Makes a run of left rows, in table order, that match nothing. */
TV_MUST_CHECK tv_status tv_spilled_write_unmatched(const struct tv_spilled_join *spilled,
                                                   struct tv_store *left, struct tv_error *err);
/* Empties a store into a new, sorted one. Free *out either way. `columns` live in the arena. */
TV_MUST_CHECK tv_status tv_spilled_sort(const struct tv_exec *exec, struct tv_store *store,
                                        struct tv_columns columns, struct tv_store **out,
                                        struct tv_error *err);

#endif
