/* Runs functions over frames. Those with the same keys share one sort: in memory, of only the columns that
 * they need, or else of the whole rows, whose needed columns are then read from a store. */
#ifndef TV_EXEC_WINDOW_FRAMES_H
#define TV_EXEC_WINDOW_FRAMES_H

#include "exec/window/window.h"
#include "expr/frame.h"
#include "keys/sort.h"

struct tv_placed_frame {
    const struct tv_framed *framed;
    const size_t *keys; /* columns */
    const size_t *inputs;
};

/* Adds a column at the end for each function, in no particular order. The array lives in the arena. */
TV_MUST_CHECK tv_status tv_flow_frames(const struct tv_exec *exec, struct tv_flow **flow,
                                       struct tv_columns by, struct tv_placed_frame *frames, size_t n_frames,
                                       struct tv_error *err);

/* The rest is for the files of this folder. */

/* Functions with the same keys. */
struct tv_frame_job {
    const struct tv_exec *exec;
    struct tv_window_error *first_error;
    const struct tv_placed_frame *frames;
    size_t n_frames;
    size_t n_by;
    size_t n_keys; /* the groups' keys, then the functions' */
    const struct tv_sort_column *keys;
    /* The columns that the functions read. A page has a column of boundaries, and then these. */
    struct tv_columns paged;
    struct tv_sorted_rows *views; /* of a page, for each function */
};

/* What starts at row b, if row a is before it. The first n_by keys are the groups'. */
enum tv_boundary tv_frame_boundary(const struct tv_sort_key *a_keys, size_t a,
                                   const struct tv_sort_key *b_keys, size_t b, size_t n_by, size_t n_keys);

/* Computes the next results. `numbers` are the rows' in the table, from 0, or if NULL `wide_numbers`, from 1.
 */
TV_MUST_CHECK tv_status tv_frame_compute(const struct tv_frame_job *job, struct tv_frame_walk *walk,
                                         struct tv_vector *out, const uint32_t *numbers,
                                         const int64_t *wide_numbers, struct tv_error *err);

/* Gives a column for each function. If memory is short, it leaves `out` without columns. */
TV_MUST_CHECK tv_status tv_frames_in_memory(const struct tv_frame_job *job, struct tv_store *store,
                                            struct tv_batch *out, struct tv_error *err);
/* Adds a column for each function. */
TV_MUST_CHECK tv_status tv_frames_between_sorts(const struct tv_frame_job *job, struct tv_flow **flow,
                                                struct tv_error *err);

#endif
