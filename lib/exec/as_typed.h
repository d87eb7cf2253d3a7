/* Operators for text that stands for values: see column/text_facts.h. For other columns they add no step. */
#ifndef TV_EXEC_AS_TYPED_H
#define TV_EXEC_AS_TYPED_H

#include "exec/ops.h"

/* Replaces each column that the use reads as values by those. */
TV_MUST_CHECK tv_status tv_flow_read_values(const struct tv_exec *exec, struct tv_flow **flow,
                                            enum tv_use use, struct tv_error *err);
/* Adds such values at the end of the flow, and points `columns` at them. */
TV_MUST_CHECK tv_status tv_flow_add_values(const struct tv_exec *exec, struct tv_flow **flow, enum tv_use use,
                                           struct tv_columns *columns, struct tv_error *err);
/* Points verbatim keys at new columns in which equal values have the same text, the first that they had. For
 * a number that may be a version, such as 3.1 and 3.10, a second spelling is an error. */
TV_MUST_CHECK tv_status tv_flow_settle_keys(const struct tv_exec *exec, struct tv_flow **flow,
                                            struct tv_columns *keys, struct tv_error *err);
/* For that, on a live flow: replaces the last column, which has the values of `typed`, by such text. */
TV_MUST_CHECK tv_status tv_flow_respell_live(const struct tv_exec *exec, struct tv_flow **flow, size_t typed,
                                             struct tv_error *err);

#endif
