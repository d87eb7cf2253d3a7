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
};

/* Of bound terms, which may read each other. NULL without memory. */
TV_MUST_CHECK const struct tv_frames *tv_frames_of(struct tv_arena *arena, struct tv_terms terms);

#endif
