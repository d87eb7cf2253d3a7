/* Runs windows over a flow. One that only looks back, over the whole table, streams. Others are computed in
 * memory from the columns that they need, or, where those do not fit, between two sorts. */
#ifndef TV_OPS_WINDOW_WINDOW_H
#define TV_OPS_WINDOW_WINDOW_H

#include "expr/window.h"
#include "ops/ops.h"

struct tv_placed_window {
    const struct tv_window *window;
    const size_t *inputs; /* columns */
};

/* Adds a column at the end for each window, in no particular order. The array lives in the arena. */
TV_MUST_CHECK tv_status tv_flow_windows(const struct tv_exec *exec, struct tv_flow **flow,
                                        struct tv_columns by, struct tv_placed_window *windows,
                                        size_t n_windows, struct tv_error *err);

/* The rest is for the files of this folder. */

struct tv_window_job {
    const struct tv_exec *exec;
    struct tv_columns by;
    const struct tv_placed_window *windows;
    size_t n_windows;
};

/* Adds a window's column to a flow that has each group's rows together, in the window's order. `foreseen` is
 * the column with what the window foresees, or TV_NO_COLUMN. */
TV_MUST_CHECK tv_status tv_flow_scan(const struct tv_exec *exec, struct tv_flow **flow, struct tv_columns by,
                                     struct tv_placed_window placed, size_t foreseen, struct tv_error *err);

/* Gives a column for each window, and the rows' number. If memory is short, it leaves `out` without columns.
 */
TV_MUST_CHECK tv_status tv_windows_in_memory(const struct tv_window_job *job, struct tv_store *store,
                                             struct tv_batch *out, struct tv_error *err);

#endif
