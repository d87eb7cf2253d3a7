/* A summary of each column of a table. */
#ifndef TV_EXEC_DESCRIBE_H
#define TV_EXEC_DESCRIBE_H

#include "exec/ops.h"

/* Gives a row for each column. The columns have names. */
TV_MUST_CHECK tv_status tv_flow_describe(const struct tv_exec *exec, struct tv_flow **flow,
                                         struct tv_error *err);
/* The columns of its result. NULL without memory. */
TV_MUST_CHECK struct tv_schema *tv_description_schema(struct tv_arena *arena);

#endif
