/* The frames of a window node: which rows of its group a row's expressions read, as offsets from that row. */
#ifndef TV_PLAN_FRAMES_H
#define TV_PLAN_FRAMES_H

#include "column/batch.h"
#include "plan/terms.h"

#define TV_MAX_FRAMES 16
/* No table is this long, so an offset that gets here stands for the end of the group. */
#define TV_UNBOUNDED ((int64_t)1 << TV_ORIGIN_ROW_BITS)

/* The row itself is always read, and has no entry. */
struct tv_frames {
    size_t count;
    struct tv_frame_bounds {
        int64_t first;
        int64_t last;
    } at[TV_MAX_FRAMES];
    /* Calls such as over_range, whose frames lie in an order of their own. Their keys read only the input. */
    size_t n_calls;
    const struct tv_expr *calls[TV_MAX_FRAMES];
};

/* The bare keys of those calls, one call after another. False without memory. */
TV_MUST_CHECK bool tv_frames_keys(struct tv_arena *arena, const struct tv_frames *frames,
                                  struct tv_exprs *out);

/* Of bound terms, which may read each other. NULL without memory. */
TV_MUST_CHECK const struct tv_frames *tv_frames_of(struct tv_arena *arena, struct tv_terms terms);

#endif
