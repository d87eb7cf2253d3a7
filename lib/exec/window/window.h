/* Runs windows over a flow. One that only looks back, over the whole table, streams. Others are computed in
 * memory from the columns that they need, or, where those do not fit, between two sorts. */
#ifndef TV_EXEC_WINDOW_WINDOW_H
#define TV_EXEC_WINDOW_WINDOW_H

#include "exec/ops.h"
#include "expr/window.h"

struct tv_placed_window {
    const struct tv_window *window;
    const size_t *inputs; /* columns */
};

/* Adds a column at the end for each window, in no particular order. The array lives in the arena. */
TV_MUST_CHECK tv_status tv_flow_windows(const struct tv_exec *exec, struct tv_flow **flow,
                                        struct tv_columns by, struct tv_placed_window *windows,
                                        size_t n_windows, struct tv_error *err);

/* The rest is for the files of this folder. */

/* Windows do not go through the table in its order, so the earliest bad row is kept until all have run. */
struct tv_window_error {
    pthread_mutex_t lock;
    uint64_t row; /* from 0, or UINT64_MAX */
    struct tv_error error;
};

/* Takes the error of a `run` that failed at this row of the table, and leaves `rows` with those after it. */
void tv_window_error_note(struct tv_window_error *first_error, uint64_t row, struct tv_window_rows *rows,
                          const struct tv_error *err);

/* A step that sets any results that were computed in memory beside their rows, and fails at the first bad
 * row. */
struct tv_attach {
    struct tv_op op;
    const struct tv_exec *exec;
    struct tv_window_error first_error;
    struct tv_batch results;
    size_t n_done;
};

/* It lives in the arena. NULL without memory. */
TV_MUST_CHECK struct tv_attach *tv_attach_new(const struct tv_exec *exec);

/* Row i of `results` goes to rows[i] of `out`, which has its validity. Threads that share the lock may call
 * it at once. */
TV_MUST_CHECK tv_status tv_window_scatter(struct tv_vector *out, pthread_mutex_t *text_lock,
                                          struct tv_vector *results, const uint32_t *rows,
                                          struct tv_error *err);

struct tv_window_job {
    struct tv_window_error *first_error;
    const struct tv_exec *exec;
    struct tv_columns by;
    const struct tv_placed_window *windows;
    size_t n_windows;
};

/* Adds the column of each of the job's windows to a flow that has each group's rows together, in the windows'
 * order. `lookahead_counts` is the column with the counts that a lone window needs ahead, and `number` that
 * with the rows' numbers in the table. Either may be TV_NO_COLUMN, and without numbers a bad row fails at
 * once. */
TV_MUST_CHECK tv_status tv_flow_scan(const struct tv_window_job *job, struct tv_flow **flow,
                                     size_t lookahead_counts, size_t number, struct tv_error *err);

/* The same for one window and a live flow in table order, whose groups are interleaved. */
TV_MUST_CHECK tv_status tv_flow_scan_live(const struct tv_window_job *job, struct tv_flow **flow,
                                          struct tv_placed_window placed, struct tv_error *err);

/* Passes on the rows before err->row, and then fails with that row's origin. */
tv_status tv_fail_after_good_rows(const struct tv_exec *exec, struct tv_batch *batch,
                                  struct tv_receiver *next, struct tv_error *err);

/* Gives a column for each window, and the rows' number. If memory is short, it leaves `out` without
 * columns. */
TV_MUST_CHECK tv_status tv_windows_in_memory(const struct tv_window_job *job, struct tv_store *store,
                                             struct tv_batch *out, struct tv_error *err);

#endif
