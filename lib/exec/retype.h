/* Applies --null, --type and --schema to a table that came with types, as they would apply to its text. */
#ifndef TV_EXEC_RETYPE_H
#define TV_EXEC_RETYPE_H

#include "exec/ops.h"

/* It streams, unless some column's type depends on all its values. */
TV_MUST_CHECK tv_status tv_flow_retype(const struct tv_exec *exec, struct tv_flow **flow,
                                       const struct tv_retyping *request, struct tv_error *err);
/* Its first step: makes null the values that equal one of the words. Sets found[c] for a column that had
 * one. */
TV_MUST_CHECK tv_status tv_flow_null_words(const struct tv_exec *exec, struct tv_flow **flow,
                                           struct tv_strings words, atomic_bool *found, struct tv_error *err);

#endif
