/* Comparing two tables by key. */
#ifndef TV_EXEC_DIFF_H
#define TV_EXEC_DIFF_H

#include "exec/ops.h"

enum { TV_DIFF_OLD, TV_DIFF_NEW };

/* One side of a comparison: a flow whose first n_own columns are the table's, and where its keys lie. */
struct tv_diff_side {
    struct tv_flow *flow;
    size_t n_own;
    struct tv_columns keys;
    struct tv_columns typed_keys; /* the same before their spellings were settled */
};

/* Gives the keys under `key_names`, then `change`, `column`, `old` and `new`, as tv-diff(1) describes. Any
 * row sets *exec->said_no. */
TV_MUST_CHECK tv_status tv_flow_diff(const struct tv_exec *exec, const struct tv_diff_side sides[2],
                                     const char *const *key_names, struct tv_flow **out,
                                     struct tv_error *err);

#endif
