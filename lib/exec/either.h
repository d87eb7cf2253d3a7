/* The key of an outer join, as the side that has the row typed it. */
#ifndef TV_EXEC_EITHER_H
#define TV_EXEC_EITHER_H

#include "exec/ops.h"

/* Whether the values in which two keys are compared would print otherwise than they were typed. */
bool tv_keys_lose_spelling(const struct tv_field *left, const struct tv_field *right);
/* For such keys: fills the nulls of the column `left` from the column `right`. */
TV_MUST_CHECK tv_status tv_flow_either(const struct tv_exec *exec, struct tv_flow **flow, size_t left,
                                       size_t right, struct tv_error *err);

#endif
