/* The arguments that say where a frame starts and ends. */
#ifndef TV_EXPR_FRAME_EDGE_H
#define TV_EXPR_FRAME_EDGE_H

#include "expr/frame.h"

/* Sets both edges from args[first] and the one after it, once the unit and the keys are set. */
TV_MUST_CHECK tv_status tv_frame_bind_edges(const struct tv_group_call *call, size_t first,
                                            struct tv_framed *framed, struct tv_error *err);

#endif
