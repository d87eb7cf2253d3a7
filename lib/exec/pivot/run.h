/* Runs of numbers, dates or times. */
#ifndef TV_EXEC_PIVOT_RUN_H
#define TV_EXEC_PIVOT_RUN_H

#include "exec/ops.h"

/* The last two columns are the ends of a run of values of `field`. Gives a row for each value, with that in
 * their place; for null ends, none. The step is a number, in days for dates and seconds for times, or a
 * period. */
TV_MUST_CHECK tv_status tv_flow_runs(const struct tv_exec *exec, struct tv_flow **flow,
                                     const struct tv_field *field, const char *step, struct tv_error *err);

#endif
