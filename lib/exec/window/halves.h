/* Windows over hundreds of columns that do not fit in memory. Each would sort or page the whole wide table,
 * so they are computed half at a time, on only the columns that the half reads. */
#ifndef TV_EXEC_WINDOW_HALVES_H
#define TV_EXEC_WINDOW_HALVES_H

#include "exec/ops.h"

#define TV_MOST_UNDIVIDED_WINDOWS 8

/* Some of a table's columns, each once. Both lists are in the arena. */
struct tv_narrowing {
    size_t count;
    size_t *columns;
    size_t *numbers; /* for each column of the table: its place from 1, or 0 */
};

TV_MUST_CHECK bool tv_narrowing_init(struct tv_narrowing *narrowing, struct tv_arena *arena,
                                     size_t n_columns);
/* Takes in a column, and gives its place. */
size_t tv_narrowing_place(struct tv_narrowing *narrowing, size_t column);
/* The same for a list. NULL without memory. */
TV_MUST_CHECK const size_t *tv_narrowing_places(struct tv_narrowing *narrowing, struct tv_arena *arena,
                                                const size_t *columns, size_t count);

/* Replaces the table by one that ends with the results of `count` of the job's functions. */
typedef tv_status tv_half_computer(const struct tv_exec *exec, const void *job, size_t first, size_t count,
                                   struct tv_flow **flow, struct tv_error *err);

/* Gives the stored table, for the last time, and a column for each of the job's functions. */
TV_MUST_CHECK tv_status tv_flow_in_halves(const struct tv_exec *exec, struct tv_store *store,
                                          tv_half_computer *compute, const void *job, size_t n_functions,
                                          struct tv_flow **out, struct tv_error *err);

#endif
